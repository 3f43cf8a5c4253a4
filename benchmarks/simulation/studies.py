"""Simulated studies of one learner on two blocks of features: the model's and the baseline's.

A block has 5 Gaussian features of variance 1, whose means are higher for positives by the block's
shift. Given the label, the blocks are independent. With equal shifts, each null holds exactly.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.simulation.learners import CUT, Learner
from kstat.core.arrays import BoolArray, FloatArray, IntArray
from kstat.core.folds import Predictions

BASELINE_SHIFT, BETTER_SHIFT = 0.7, 0.9
CLASSES, POSITIVE = ("0", "1"), "1"
_FEATURES, _SAMPLES, _POSITIVE_SHARE = 5, 300, 0.4
_LABELS = np.arange(_SAMPLES) < _SAMPLES * _POSITIVE_SHARE


class Task(NamedTuple):
    """What one side fits and predicts. The first axis is its folds or seeds, but for `groups`."""

    x_train: FloatArray
    y_train: BoolArray
    x_test: FloatArray
    y_test: BoolArray
    ids: IntArray
    groups: IntArray | None = None

    def predictions(self, learner: Learner) -> list[Predictions]:
        scores = learner.scores(self.x_train, self.y_train, self.x_test)
        columns = self.y_test.astype(np.int64), (scores > CUT).astype(np.int64), scores[..., None]
        return [Predictions(CLASSES, *fold, (POSITIVE,)) for fold in zip(*columns, strict=True)]


def cross_validation(random: Generator, shift: float, repeats: int, folds: int) -> list[Task]:
    """Stratified. The null: averaged over training sets, the learner does as well on each block."""
    by_class = (random.random((repeats, _SAMPLES)) + _LABELS).argsort(axis=1)
    dealt = by_class.reshape(repeats, -1, folds).mT
    test = dealt.reshape(repeats * folds, -1)
    others = [np.delete(np.arange(folds), fold) for fold in range(folds)]
    train = dealt[:, others].reshape(repeats * folds, -1)
    blocks = (_shifted(_noise(random, _SAMPLES), _LABELS, s) for s in (shift, BASELINE_SHIFT))
    return [Task(x[train], _LABELS[train], x[test], _LABELS[test], test) for x in blocks]


def one_test_set(
    random: Generator,
    shift: float,
    rows: int,
    seeds: tuple[int, int] | None = None,
    n_groups: int | None = None,
    positive_share: float = _POSITIVE_SHARE,
) -> list[Task]:
    """With equal shifts both sides have the very same training data, and their own test block.

    Without seeds they are then one fit, so the two fitted models are exactly equally good. A seed
    trains on its own random half, so with seeds the expected scores over seeds are exactly equal.
    A group shares its label and half of each feature's variance.
    """
    groups = None if n_groups is None else _uneven_groups(random, rows, n_groups)
    y = random.random(n_groups or rows) < positive_share
    y = y if groups is None else y[groups]
    training_noise = _noise(random, _SAMPLES)
    tasks = []
    for own_shift, fits in zip((shift, BASELINE_SHIFT), seeds or (1, 1), strict=True):
        train = np.arange(_SAMPLES)[None]
        if seeds:
            train = random.random((fits, _SAMPLES)).argsort(axis=1)[:, : _SAMPLES // 2]
        noise = _noise(random, rows)
        if n_groups:
            noise = (noise + _noise(random, n_groups)[groups]) / 2**0.5
        tested = _shifted(noise, y, own_shift), y, np.arange(rows)
        x = _shifted(training_noise, _LABELS, own_shift)
        tasks.append(
            Task(x[train], _LABELS[train], *(np.stack([a] * fits) for a in tested), groups)
        )
    return tasks


def _uneven_groups(random: Generator, rows: int, n_groups: int) -> IntArray:
    """Sizes are about exponential, so a few groups hold many of the rows."""
    sizes = 1 + random.multinomial(rows - n_groups, random.dirichlet(np.ones(n_groups)))
    return np.arange(n_groups).repeat(sizes)


def _noise(random: Generator, rows: int) -> FloatArray:
    return random.standard_normal((rows, _FEATURES), dtype=np.float32)


def _shifted(noise: FloatArray, y: BoolArray, shift: float) -> FloatArray:
    return noise + np.float32(shift) * y[:, None]
