"""The critical difference of mean ranks, and the bars of its diagram.

Nemenyi (1963), Distribution-free multiple comparisons, as in Demšar (2006), Journal of Machine
Learning Research 7.
"""

import math

import numpy as np
from scipy import special

from kstat.core.arrays import BoolArray, FloatArray

# The integrand is smooth and dies away within these limits, so a plain sum is good to 1e-10.
_STEP = 0.05
_GRID = np.arange(-10, 10, _STEP)
_WIDEST_RANGE = 20.0
_HALVINGS = 45


def critical_difference(n_models: int, n_datasets: int, alpha: float) -> float | None:
    """Mean ranks that lie further apart differ significantly. None with nothing to rank."""
    if n_models < 2 or n_datasets < 1:
        return None
    return _range_quantile(1 - alpha, n_models) * math.sqrt(
        n_models * (n_models + 1) / (12 * n_datasets)
    )


def level_groups(mean_ranks: FloatArray, differs: BoolArray) -> list[tuple[int, ...]]:
    """The models under each bar, best first: the longest stretches with no significant pair.

    `differs` is models x models. A bar covers every model whose rank lies within it.
    """
    ranks, differs = np.asarray(mean_ranks), np.asarray(differs)
    order, levels = ranks.argsort(kind="stable"), np.unique(ranks)
    groups: list[tuple[int, ...]] = []
    for start, low in enumerate(levels):
        group: tuple[int, ...] = ()
        for high in levels[start:]:
            covered = order[(ranks[order] >= low) & (ranks[order] <= high)]
            if differs[np.ix_(covered, covered)].any():
                break
            group = tuple(covered.tolist())
        if len(group) > 1 and not (groups and group[-1] in groups[-1]):
            groups.append(group)
    return groups


def _range_quantile(probability: float, k: int) -> float:
    """A quantile of the range of k standard normal values; scipy.stats is slow to import."""
    density, below = np.exp(-(_GRID**2) / 2) / math.sqrt(2 * math.pi), special.ndtr(_GRID)
    low, high = 0.0, _WIDEST_RANGE
    for _ in range(_HALVINGS):
        width = (low + high) / 2
        within = k * _STEP * density @ (below - special.ndtr(_GRID - width)) ** (k - 1)
        low, high = (width, high) if within < probability else (low, width)
    return high
