from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics as sk

from kstat.core.folds import Predictions
from kstat.metrics.catalog import METRICS
from kstat.metrics.curves import auc_scores, curves
from kstat.metrics.gain_region import gain_region
from kstat.metrics.measure import measure
from tests.metrics.samples import fold_of, random_fold, value


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("k", [2, 3])
def test_points_equal_scikit_learns(k, tied):
    fold = random_fold(np.random.default_rng(k), k, tied=tied)
    for code, name in enumerate(fold.classes):
        true, score = fold.y_true == code, fold.scores[:, code]
        found = curves(fold, name)
        fpr, tpr, _ = sk.roc_curve(true, score, drop_intermediate=False)
        assert np.array(found.roc()) == approx(np.array([fpr, tpr]))
        precision, recall, _ = sk.precision_recall_curve(true, score)
        assert np.array(found.precision_recall()) == approx(np.array([recall, precision])[:, ::-1])
        if not tied:
            assert found.break_even() == approx(true[np.argsort(-score)[: true.sum()]].mean())


@pytest.mark.parametrize("seed", range(8))
def test_the_cost_curve_is_the_lowest_of_all_lines(seed):
    fold = random_fold(np.random.default_rng(seed), n=60, tied=seed % 2)
    fold = replace(fold, scores=fold.scores + fold.y_true[:, None] * seed / 8)
    fpr, tpr, _ = sk.roc_curve(fold.y_true, fold.scores[:, 1], drop_intermediate=False)
    x = np.linspace(0, 1, 2001)
    lowest = (np.outer(1 - x, fpr) + np.outer(x, 1 - tpr)).min(axis=1)
    assert np.abs(np.interp(x, *curves(fold, "b").cost()) - lowest).max() < 1e-12
    assert value("expected_cost", fold) == approx(np.trapezoid(lowest, x), abs=1e-6)


def test_a_lone_score_serves_the_other_class_only_if_there_are_two():
    assert curves(fold_of("ab", scores=[0.1, 0.9], columns="b"), "a").roc().y.tolist() == [0, 1, 1]
    assert curves(fold_of("abc", scores=[0.1, 0.9, 0.2], columns="b"), "a") is None
    assert curves(fold_of("bb", scores=[0.1, 0.9], columns="b"), "b") is None
    assert curves(fold_of("ab"), "a") is None


@pytest.mark.parametrize("columns", [[0], [1], [0, 1]])
@pytest.mark.parametrize("name", "ab")
def test_scores_for_delong_have_the_folds_auc(columns, name):
    rng = np.random.default_rng(0)
    fold = random_fold(rng, columns=columns)
    fold = replace(fold, scores=rng.normal(size=fold.scores.shape))
    is_positive, scores = auc_scores(fold, name)
    assert (is_positive == (fold.y_true == "ab".index(name))).all()
    assert sk.roc_auc_score(is_positive, scores) == approx(value("roc_auc", fold))
    assert auc_scores(random_fold(rng, k=3), name) is None


@pytest.mark.parametrize("name", ["accuracy", "precision", "recall", "f1"])
def test_the_gains_region_holds_every_classifier_and_is_no_larger(name):
    true = np.repeat([1, 0], [20, 80])
    folds = [
        Predictions(("n", "p"), true, np.repeat([1, 0, 1, 0], [tp, 20 - tp, fp, 80 - fp]))
        for tp, fp in product(range(21), range(81))
    ]
    x, gain = measure([METRICS[name], METRICS["information_gain"]], folds, "p").values()
    region = gain_region(name, 0.2)
    checked = 0
    for level, least, most in zip(*region, strict=True):
        gains = gain[np.isclose(x, level)]
        assert ((gains >= least - 1e-4) & (gains <= most + 1e-9)).all()
        checked += len(gains)
        # At these levels, the classifiers at the ends of the line have whole counts.
        if np.isclose(level, [0, 0.5, 1] if name != "f1" else [0, 0.4, 1]).any():
            assert gains.max() == approx(most, abs=1e-6)
    assert checked > 50
    assert region.most_gain[-1] == approx(0.721928, abs=1e-6)  # H(0.2)


def test_with_even_classes_the_least_gain_is_fanos_bound():
    accuracy, least, _ = gain_region("accuracy", 0.5)
    a = accuracy[1:-1]
    assert least[1:-1] == approx(1 + a * np.log2(a) + (1 - a) * np.log2(1 - a), abs=1e-9)
