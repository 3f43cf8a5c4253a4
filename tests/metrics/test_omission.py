import numpy as np
import pytest
from numpy.testing import assert_allclose

from kstat.metrics.catalog import METRICS, find_metric
from kstat.metrics.measure import measure
from kstat.metrics.omission import jackknife_blocks, without_each_block
from tests.metrics.samples import fold_of, random_fold, rows_of

ALL = [*METRICS.values(), find_metric("f2_macro")]
COSTS = {("a", "b"): 3.5}


def check_against_brute_force(fold, blocks, positive):
    block = np.arange(len(fold)) if blocks is None else blocks
    rests = [rows_of(fold, block != left_out) for left_out in range(block.max() + 1)]
    expected = measure(ALL, rests, positive, COSTS)
    for metric in ALL:
        found = without_each_block(metric, fold, blocks, positive, COSTS)
        assert_allclose(found, expected[metric.name], atol=1e-12, err_msg=metric.name)


@pytest.mark.parametrize("n_blocks", [None, 2, 5, 14])
@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize(
    ("k", "columns", "positive"),
    [(2, None, "a"), (2, [0], "b"), (2, [1], None), (3, [1], "b"), (3, [], "c"), (6, None, "a")],
)
def test_omissions_equal_brute_force(n_blocks, tied, k, columns, positive):
    rng = np.random.default_rng([k, n_blocks or 0])
    fold = random_fold(rng, k, 14, columns, tied)
    blocks = n_blocks and rng.permutation(14).astype(np.int8) % n_blocks
    check_against_brute_force(fold, blocks, positive)


@pytest.mark.parametrize("blocks", [None, np.array([0, 1, 1, 2])])
@pytest.mark.parametrize("true", ["abbb", "baaa", "aaaa"])
def test_leaving_out_the_last_of_a_class(true, blocks):
    check_against_brute_force(fold_of(true, "abab", [0.9, 0.2, 0.9, 0.4], "a"), blocks, "a")


def test_nothing_is_left_without_the_only_block():
    fold = random_fold(np.random.default_rng(0))
    for metric in ALL:
        assert np.isnan(without_each_block(metric, fold, np.zeros(len(fold), int), "a")).all()


def test_only_slow_metrics_have_their_blocks_merged():
    groups = np.arange(1000) // 2
    for name in ("f1", "roc_auc", "log_loss"):
        assert jackknife_blocks(METRICS[name], 1000, None) is None
        assert jackknife_blocks(METRICS[name], 1000, groups) is groups
    assert jackknife_blocks(METRICS["average_precision"], 1000, None) is None
    merged = jackknife_blocks(METRICS["average_precision"], 1000, groups)
    assert np.bincount(merged).tolist() == [10] * 100
    assert (merged[::2] == merged[1::2]).all()


def test_merged_blocks_are_the_same_every_time_and_follow_no_pattern_of_the_ids():
    blocks = jackknife_blocks(METRICS["expected_cost"], 10_000, None)
    assert (blocks == jackknife_blocks(METRICS["expected_cost"], 10_000, None)).all()
    for label in (np.arange(10_000) % 2, np.arange(10_000) < 5_000):
        assert np.abs(np.bincount(blocks, label) - 50).max() < 25
