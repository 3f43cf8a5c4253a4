"""Resampling designs: which rows train and which test, in each fold."""

import copy
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn import model_selection

from kstat.core.arrays import IntArray
from kstat.core.errors import InputError, unknown
from kstat.training.problem import Problem

Pairs = Iterator[tuple[IntArray, IntArray]]  # training rows, test rows

_REPEATS_BY_FOLDS = re.compile(r"([0-9]+)x([0-9]+)")
_MAX_SEED = 2**32 - 1


def _k_fold(labels: IntArray, seed: int, folds: int, repeats: int) -> Pairs:
    if folds > len(labels):
        raise InputError(f"{folds} folds need as many samples or groups; there are {len(labels)}.")
    splitter = (
        model_selection.RepeatedStratifiedKFold
        if np.bincount(labels).max() >= folds
        else model_selection.RepeatedKFold
    )
    yield from splitter(n_splits=folds, n_repeats=repeats, random_state=seed).split(labels, labels)


def _hold_out(labels: IntArray, seed: int, repeats: int, test_size: float) -> Pairs:
    counts = np.unique(labels, return_counts=True)[1]
    room = min(test_size, 1 - test_size) * len(labels)
    splitter = (
        model_selection.StratifiedShuffleSplit
        if counts.min() > 1 and room >= len(counts)
        else model_selection.ShuffleSplit
    )
    yield from splitter(repeats, test_size=test_size, random_state=seed).split(labels, labels)


def _leave_one_out(labels: IntArray, seed: int) -> Pairs:
    yield from model_selection.LeaveOneOut().split(labels)


def _bootstrap(labels: IntArray, seed: int, repeats: int) -> Pairs:
    random, size = np.random.RandomState(seed), len(labels)
    while repeats:
        drawn = np.bincount(random.randint(size, size=size), minlength=size)
        if not drawn.all():  # a draw that leaves nothing out has no test set
            repeats -= 1
            yield np.repeat(np.arange(size), drawn), np.flatnonzero(drawn == 0)


# Each design's function, and the options that it takes with their defaults.
_DESIGNS: dict[str, tuple[Callable[..., Pairs], dict[str, Any]]] = {
    "k-fold": (_k_fold, {"folds": 10, "repeats": 10}),
    "hold-out": (_hold_out, {"repeats": 30, "test_size": 0.1}),
    "leave-one-out": (_leave_one_out, {}),
    "bootstrap": (_bootstrap, {"repeats": 100}),
}
_SPELLINGS = {"strict": "15x2", "kfold": "k-fold", "holdout": "hold-out", "loo": "leave-one-out"}


@dataclass(frozen=True)
class Design:
    description: str
    seed: int
    split: Callable[[Problem], Iterable[tuple[Any, Any]]]


def checked_design(cv: Any, seed: int, **options: Any) -> Design:
    """`cv` is a name, a number of folds, a scikit-learn splitter, or (train, test) pairs."""
    if not _is_whole(seed) or not 0 <= seed <= _MAX_SEED:
        raise InputError(f"seed must be a whole number from 0 to {_MAX_SEED:,}, not {seed!r}.")
    seed = int(seed)
    given = {name: value for name, value in options.items() if value is not None}
    if isinstance(cv, str):
        return _named(cv, seed, given)
    if given:
        raise InputError(f"{min(given)} goes with a named design, such as cv='k-fold'.")
    if _is_whole(cv):
        _check_option("folds", cv)
        return Design(f"{cv}-fold, unshuffled", seed, lambda problem: _unshuffled(cv, problem))
    if isinstance(cv, type):
        raise InputError(f"cv is a class. Give an instance: {cv.__name__}().")
    if hasattr(cv, "split"):
        return Design(type(cv).__name__, seed, lambda problem: _by_splitter(cv, seed, problem))
    if isinstance(cv, Iterable):
        return Design("given splits", seed, lambda problem: cv)
    raise InputError(f"cv must be a design's name, a number, a splitter or splits, not {cv!r}.")


def _named(name: str, seed: int, given: dict[str, Any]) -> Design:
    spelt, fixed = _SPELLINGS.get(name, name), {}
    if shape := _REPEATS_BY_FOLDS.fullmatch(spelt):
        spelt, fixed = "k-fold", {"repeats": int(shape[1]), "folds": int(shape[2])}
    if spelt not in _DESIGNS:
        raise unknown("design", name, [*_DESIGNS, "strict", "5x2"])
    draw, defaults = _DESIGNS[spelt]
    for option in given:
        if fixed or option not in defaults:
            raise InputError(f"The design {name} takes no {option}.")
    options = defaults | fixed | given
    for option, value in options.items():
        _check_option(option, value)

    def split(problem: Problem) -> Pairs:
        if problem.groups is None:
            return draw(problem.labels.codes, seed, **options)
        return _by_group(lambda labels: draw(labels, seed, **options), problem)

    settings = (f"{option}={value}" for option, value in (options | {"seed": seed}).items())
    return Design(f"{spelt}({', '.join(settings)})", seed, split)


def _by_group(draw: Callable[[IntArray], Pairs], problem: Problem) -> Pairs:
    """Resample whole groups, stratified by the commonest class of each."""
    assert problem.groups is not None
    _, group_of_row = np.unique(problem.groups.codes, return_inverse=True)
    size = group_of_row.max() + 1
    if size < 2:
        raise InputError("All samples are in one group, so none can be held out.")
    cells, counts = np.unique([group_of_row, problem.labels.codes], axis=1, return_counts=True)
    by_group_then_count = cells[:, np.lexsort((-counts, cells[0]))]
    commonest = by_group_then_count[1, np.searchsorted(by_group_then_count[0], np.arange(size))]

    def rows(groups: IntArray) -> IntArray:
        times = np.bincount(groups, minlength=size)[group_of_row]
        return np.repeat(np.arange(len(group_of_row)), times)

    for train, test in draw(commonest):
        yield rows(train), rows(test)


def _unshuffled(folds: int, problem: Problem) -> Pairs:
    """What a number means to scikit-learn, but keeping groups whole."""
    grouped = problem.groups is not None
    splitter = model_selection.StratifiedGroupKFold if grouped else model_selection.StratifiedKFold
    return _by_splitter(splitter(folds), 0, problem)


def _by_splitter(splitter: Any, seed: int, problem: Problem) -> Pairs:
    # On a copy, so that a generator inside it starts from the same state on the next call.
    splitter = copy.deepcopy(splitter)
    if getattr(splitter, "random_state", seed) is None:
        splitter.random_state = seed
    yield from splitter.split(problem.data.X, problem.data.y, problem.given_groups)


def _check_option(name: str, value: Any) -> None:
    if name == "test_size":
        if not (isinstance(value, Real) and 0 < float(value) < 1):
            raise InputError(f"test_size must be a share between 0 and 1, not {value!r}.")
        return
    least = 2 if name == "folds" else 1
    if not _is_whole(value) or value < least:
        raise InputError(f"{name} must be a whole number, at least {least}, not {value!r}.")


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)
