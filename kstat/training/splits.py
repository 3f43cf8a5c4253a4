"""A design's splits, drawn once for all models and kept on disk, so that any number of them fit."""

import hashlib
import logging
import os
import pickle
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from kstat.core.arrays import IntArray
from kstat.core.errors import InputError
from kstat.core.folds import FoldKey
from kstat.training.designs import Design
from kstat.training.problem import Problem

logger = logging.getLogger("kstat")


@dataclass(frozen=True, eq=False)
class Split:
    test: IntArray
    listed_train: IntArray | None  # None for all other rows in order, which need no listing
    n_train: int  # in distinct samples

    def train(self, size: int) -> IntArray:
        if self.listed_train is not None:
            return self.listed_train
        return np.delete(np.arange(size), self.test)


class Splits:
    """The splits of one dataset. `spool` is a temporary file, which datasets can share."""

    def __init__(self, design: Design, problem: Problem, spool: IO[bytes]) -> None:
        self._spool = spool
        self._offsets: list[int] = []
        self.largest = 0  # the most row numbers that one split lists
        digest, numbering = hashlib.sha256(), _Numbering(len(problem.labels))
        splits_a_group = False
        spool.seek(0, os.SEEK_END)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                for pair in design.split(problem):
                    split = _checked(pair, len(problem.labels), len(self._offsets))
                    self._offsets.append(spool.tell())
                    pickle.dump(split, spool)
                    listed = b"" if split.listed_train is None else split.listed_train.tobytes()
                    digest.update(b"%d %d " % (len(split.test), len(listed)))
                    digest.update(split.test.tobytes() + listed)
                    self.largest = max(self.largest, len(split.test) + len(listed) // 8)
                    numbering.add(split.test)
                    splits_a_group = splits_a_group or _splits_a_group(split, problem)
            except ValueError as error:
                raise InputError(f"Cannot split {problem.name}: {error}") from error
        if not self._offsets:
            raise InputError(f"cv gives no splits of {problem.name}. A generator works only once.")
        for message in dict.fromkeys(str(warning.message) for warning in caught):
            logger.warning(f"Splitting {problem.name}: {message}")
        if splits_a_group:
            logger.warning(
                f"{design.description} puts rows of one group in both the training and the test "
                f"set of {problem.name}. A named design, such as cv='k-fold', keeps groups whole."
            )
        self.fingerprint = digest.hexdigest()
        self.keys = numbering.keys()

    def __getitem__(self, index: int) -> Split:
        self._spool.seek(self._offsets[index])
        split: Split = pickle.load(self._spool)
        return split


class _Numbering:
    """A repeat ends when a sample is tested again."""

    def __init__(self, size: int) -> None:
        self._tested = np.zeros(size, dtype=bool)
        self._keys: list[FoldKey] = []
        self._partitions = True

    def add(self, test: IntArray) -> None:
        repeat, number = self._keys[-1] if self._keys else (0, -1)
        if self._tested[test].any():
            self._partitions &= bool(self._tested.all())
            self._tested[:] = False
            repeat, number = repeat + 1, -1
        self._tested[test] = True
        self._keys.append((repeat, number + 1))

    def keys(self) -> list[FoldKey]:
        # Random splits may miss each other by chance; each is a repeat all the same.
        return self._keys if self._partitions else [(i, 0) for i in range(len(self._keys))]


def _checked(pair: Any, size: int, index: int) -> Split:
    if not isinstance(pair, Iterable):
        raise ValueError("cv must list (train, test) pairs. For fold numbers, use PredefinedSplit.")
    train, test = (_rows(rows, size, index) for rows in pair)
    trained, tested = np.bincount(train, minlength=size), np.bincount(test, minlength=size)
    if tested.max() > 1:
        raise ValueError(f"split {index} tests row {tested.argmax()} twice.")
    if (shared := trained[test] > 0).any():
        raise ValueError(f"split {index} both trains and tests on row {test[shared.argmax()]}.")
    is_the_rest = np.array_equal(train, np.flatnonzero(tested == 0))
    return Split(test, None if is_the_rest else train, int(np.count_nonzero(trained)))


def _rows(given: Any, size: int, index: int) -> IntArray:
    rows = np.asarray(given)
    if rows.dtype == bool and rows.shape == (size,):
        rows = np.flatnonzero(rows)
    if not rows.size:
        raise ValueError(f"split {index} has an empty training or test set.")
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= size:
        raise ValueError(f"split {index} must list row positions from 0 to {size - 1}.")
    return rows.astype(np.int64)


def _splits_a_group(split: Split, problem: Problem) -> bool:
    if problem.groups is None:
        return False
    groups = problem.groups.codes
    return bool(np.isin(groups[split.test], groups[split.train(len(groups))]).any())
