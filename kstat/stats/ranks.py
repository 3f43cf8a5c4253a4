"""Ranks in which values that differ only by rounding noise are tied."""

import numpy as np

from kstat.core.arrays import FloatArray, IntArray
from kstat.core.errors import InputError


def midranks(values: FloatArray, noise: float) -> tuple[FloatArray, IntArray]:
    """Ranks from 1 for the lowest, with ties sharing their mean; and the size of each tie."""
    order = values.argsort()
    tie = (np.diff(values[order], prepend=-np.inf) > noise).cumsum() - 1
    sizes = np.bincount(tie)
    ranks = np.empty(len(values))
    ranks[order] = (sizes.cumsum() - (sizes - 1) / 2)[tie]
    return ranks, sizes


def finite_scores(scores: FloatArray) -> FloatArray:
    numbers = np.asarray(scores, dtype=np.float64)
    if not numbers.size or not np.isfinite(numbers).all():
        raise InputError("Ranking needs a score for every model on each of one or more datasets.")
    return numbers
