import numpy as np
import pytest
from sklearn import model_selection as ms

from kstat.core import evaluations
from kstat.core.pairing import Layout, pair

Y = np.arange(120) % 2


def layout(test_ids, keys=None, ids=True):
    """Folds with these samples, numbered 0, 1, ... unless `keys` are given."""
    distinct, folds = {}, []
    for index, samples in enumerate(map(np.sort, test_ids)):
        test_set = distinct.setdefault(
            samples.tobytes(),
            evaluations.TestSet(
                len(distinct) + 1,
                str(Y[samples]),
                Y[samples],
                samples if ids else None,
                str(samples[0]),
                str(samples[-1]),
                counts_rows=samples.tolist() == list(range(len(samples))),
            ),
        )
        key = (0, index) if keys is None else keys[index]
        folds.append(
            evaluations.StoredFold(
                index, 1, *key, None, len(samples), test_set.id, True, False, None
            )
        )
    return Layout(sorted(folds, key=lambda fold: fold.key), {t.id: t for t in distinct.values()})


def splits(cv, n=120):
    return [test for _, test in cv.split(Y[:n], Y[:n])]


TEN_BY_TEN = splits(ms.RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=0))
SHUFFLED = [TEN_BY_TEN[index] for index in np.random.default_rng(0).permutation(100)]
SEEDS = [(seed, fold) for seed in range(3) for fold in range(10)]


@pytest.mark.parametrize(
    ("folds", "name", "ratio"),
    [
        (layout(TEN_BY_TEN), "10 x 10-fold", 1 / 9),
        (layout(SHUFFLED), "10 x 10-fold", 1 / 9),
        (layout(TEN_BY_TEN[:10] * 3, SEEDS), "10-fold, 3 seeds", 1 / 9),
        (
            layout(splits(ms.RepeatedKFold(n_splits=10, n_repeats=10, random_state=0), 20)),
            "10 x 10-fold",
            1 / 9,
        ),
        (layout(splits(ms.KFold(5))), "5-fold", None),
        (layout(splits(ms.TimeSeriesSplit(5))), "5-fold", None),
        (layout(splits(ms.ShuffleSplit(7, random_state=0))), "7 splits", None),
        (layout(TEN_BY_TEN[:-1]), "99 splits", None),
        (layout(TEN_BY_TEN[:30], SEEDS, ids=False), "3 x 10 splits", None),
        (layout(splits(ms.LeaveOneOut())), "leave-one-out", None),
        (layout(TEN_BY_TEN[:1]), "one test set", None),
        (layout([np.arange(12)] * 3, [(0, 0), (1, 0), (2, 0)]), "one test set, 3 seeds", None),
        (layout([np.arange(12)] * 3), "3 splits", None),
    ],
)
def test_the_design_and_what_it_implies_of_the_training_size(folds, name, ratio):
    assert folds.design().name == name
    assert pair(folds, folds, ("a", "b")).derived_ratio == pytest.approx(ratio)
