from dataclasses import astuple, replace

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics as sk

from kstat.metrics.bias_variance import brier_decomposition, zero_one_decomposition
from tests.metrics.samples import fold_of, random_fold


@pytest.mark.parametrize(
    ("predicted", "loss", "bias", "variance", "net_variance"),
    [
        ("110", 2 / 3, 1, 1 / 3, -1 / 3),
        ("112", 1, 1, 1 / 3, 0),
        ("001", 1 / 3, 0, 1 / 3, 1 / 3),
        ("01", 1 / 2, 1 / 2, 1 / 2, 0),
    ],
)
def test_one_sample_by_hand(predicted, loss, bias, variance, net_variance):
    rows = fold_of("0" * len(predicted), predicted)
    found = zero_one_decomposition(np.full(len(predicted), 7), rows)
    assert astuple(found) == approx((loss, bias, variance, net_variance, 1))


def test_samples_tested_once_drop_out():
    rows = fold_of("aab", "aaa", [0.9, 0.5, 0.5], "a")
    assert astuple(zero_one_decomposition(np.array([3, 3, 9]), rows)) == (0, 0, 0, 0, 1)
    found = brier_decomposition(np.array([3, 3, 9]), rows)
    assert astuple(found) == approx((0.13, 0.09, 0.04, 0.04, 1))
    assert zero_one_decomposition(np.arange(3), rows) is None
    assert brier_decomposition(np.zeros(3, int), replace(rows, scores=rows.scores * 9)) is None


@pytest.mark.parametrize("seed", range(4))
def test_the_parts_add_up_to_the_loss(seed):
    rng = np.random.default_rng(seed)
    samples = rng.permutation(np.arange(100) % 20)
    rows = replace(random_fold(rng, n=100), y_true=samples % 2)
    found = zero_one_decomposition(samples, rows)
    assert found.loss == approx(sk.zero_one_loss(rows.y_true, rows.y_pred))
    # With two classes, variance adds on unbiased samples and subtracts on biased ones.
    wrong = np.bincount(samples, rows.y_true != rows.y_pred) / 5
    assert found.bias == approx((wrong > 0.5).mean())
    assert found.net_variance == approx(np.where(wrong > 0.5, wrong - 1, wrong).mean())
    found = brier_decomposition(samples, rows)
    assert found.bias + found.variance == approx(
        sk.brier_score_loss(rows.y_true, rows.scores[:, 1])
    )
