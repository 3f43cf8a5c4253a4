"""The higher mean wins: the "cross-validation" method of Wang and Hu (2008). It is no test."""

import numpy as np

from kstat.core.arrays import FloatArray
from kstat.stats.outcome import NOISE, Hypothesis, Outcome


def mean_difference(differences: FloatArray, hypothesis: Hypothesis, scale: float = 1.0) -> Outcome:
    hypothesis.refuse_margin("mean")
    hypothesis.refuse_one_sided("mean", "corrected-t")
    values = np.asarray(differences, dtype=np.float64)
    values = values[np.isfinite(values)]
    if not len(values):
        return Outcome(None, note="Undefined on every fold.")
    diff, noise = float(values.mean()), NOISE * scale
    return Outcome(
        diff if abs(diff) > noise else 0.0,
        note="The higher mean wins; no test was made.",
        identical=bool(np.abs(values).max() <= noise),
    )
