"""One value for a metric over an evaluation's folds."""

import math
from collections.abc import Sequence

import numpy as np

from kstat.core.arrays import FloatArray
from kstat.core.evaluations import Summary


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
