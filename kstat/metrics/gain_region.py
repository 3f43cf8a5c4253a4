"""How much information gain can go with a given accuracy, precision, recall or F1.

For two classes, after Wang and Hu (2008). With the class shares fixed, a classifier is a point
(TPR, FPR) of the unit square, and each of these metrics is constant along straight lines.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kstat.core.arrays import FloatArray
from kstat.core.errors import InputError, unknown
from kstat.metrics.confusion import Cells
from kstat.metrics.counts import FoldCounts
from kstat.metrics.labels import information_gain

_Line = tuple[FloatArray | float, FloatArray | float, FloatArray | float]
# For the metric's value v and the positives' share s: (a, b, c) with a TPR + b FPR = c.
_LEVEL_LINES: dict[str, Callable[[FloatArray, float], _Line]] = {
    "accuracy": lambda v, s: (s, s - 1, v + s - 1),
    "precision": lambda v, s: (s * (1 - v), v * (s - 1), 0.0),
    "recall": lambda v, s: (1.0, 0.0, v),
    "f1": lambda v, s: (s * (2 - v), v * (s - 1), v * s),
}
_POINTS = 201
# Shares become the counts of a test set this large.
_ROWS = 10**12


class Region(NamedTuple):
    value: FloatArray
    least_gain: FloatArray
    most_gain: FloatArray


def gain_region(metric: str, positive_share: float) -> Region:
    if metric not in _LEVEL_LINES:
        raise unknown("metric for the gain's region", metric, _LEVEL_LINES)
    if not 0 < positive_share < 1:
        raise InputError(f"The positives' share must lie between 0 and 1; got {positive_share}.")
    value = np.linspace(0, 1, _POINTS)
    tpr, fpr = _points_on(_LEVEL_LINES[metric](value, positive_share))
    gains = _gain(tpr.ravel(), fpr.ravel(), positive_share).reshape(tpr.shape)
    meets_chance = ((tpr - fpr).min(axis=0) <= 0) & ((tpr - fpr).max(axis=0) >= 0)
    return Region(value, np.where(meets_chance, 0.0, gains.min(axis=0)), gains.max(axis=0))


@np.errstate(divide="ignore", invalid="ignore")
def _points_on(lines: _Line) -> tuple[FloatArray, FloatArray]:
    """TPR and FPR from end to end of each line's stretch in the square: points x lines."""
    a, b, c = np.broadcast_arrays(*lines)
    origin, heading = np.array([a, b]) * c / (a * a + b * b), np.array([-b, a])
    edges = np.sort([-origin / heading, (1 - origin) / heading], axis=0)
    enters = np.where(heading == 0, -np.inf, edges[0]).max(axis=0)
    leaves = np.where(heading == 0, np.inf, edges[1]).min(axis=0)
    along = np.linspace(enters, leaves, _POINTS)
    tpr, fpr = (origin[:, None] + heading[:, None] * along).clip(0, 1)
    return tpr, fpr


def _gain(tpr: FloatArray, fpr: FloatArray, share: float) -> FloatArray:
    size = len(tpr)
    rates = np.column_stack((1 - fpr, fpr, 1 - tpr, tpr))
    counts = (rates * np.repeat([1 - share, share], 2) * _ROWS).astype(np.int64).ravel()
    true, predicted = np.tile([0, 0, 1, 1], size), np.tile([0, 1, 0, 1], size)
    cells = Cells(("0", "1"), np.arange(size).repeat(4), true, predicted, counts)
    return information_gain(FoldCounts(cells, size))
