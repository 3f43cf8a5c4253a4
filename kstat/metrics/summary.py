"""One value for a metric over an evaluation's folds."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from kstat.core.arrays import FloatArray
from kstat.core.evaluations import Summary
from kstat.core.folds import Predictions
from kstat.metrics.catalog import Metric
from kstat.metrics.counts import Costs
from kstat.metrics.measure import measure, pooled


def summarise(values: FloatArray | Sequence[float]) -> Summary | None:
    """The unweighted mean and the sample sd of the defined values; None if there are none."""
    numbers = np.asarray(values, dtype=np.float64)
    numbers = numbers[~np.isnan(numbers)]
    n = len(numbers)
    if not n:
        return None
    # Measured from one of the values, so that equal values have exactly that mean and an sd of 0.
    offsets = numbers - numbers[0]
    shift = float(offsets.sum()) / n
    offsets -= shift
    sd = math.sqrt(float(offsets @ offsets) / (n - 1)) if n > 1 else None
    return Summary(float(numbers[0]) + shift, sd, n)


def summarise_pooled(
    metrics: Iterable[Metric],
    folds: Sequence[Predictions],
    positive: str | None,
    costs: Costs | None = None,
) -> dict[str, Summary | None]:
    """For leave-one-out, where most metrics mean nothing on a fold: their values on all rows."""
    return {
        name: None if np.isnan(value) else Summary(float(value), None, len(folds))
        for name, (value,) in measure(metrics, [pooled(folds)], positive, costs).items()
    }
