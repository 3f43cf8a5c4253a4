"""Losses of predicted probabilities, row by row. `truth` marks each row's true column."""

import numpy as np

from kstat.core.arrays import BoolArray, FloatArray

# As in scikit-learn, a certain mistake costs about 36 instead of infinity.
_EPSILON = float(np.finfo(np.float64).eps)


def log_loss(probabilities: FloatArray, truth: BoolArray) -> FloatArray:
    given = np.einsum("ij,ij->i", probabilities, truth)
    logs: FloatArray = np.log(np.minimum(np.maximum(given, _EPSILON), 1 - _EPSILON))
    return -logs


def brier(probabilities: FloatArray, truth: BoolArray | FloatArray) -> FloatArray:
    """Brier (1950), Monthly Weather Review 78; halved for two classes, as in scikit-learn."""
    errors = probabilities - truth
    squares: FloatArray = np.einsum("ij,ij->i", errors, errors)
    return squares / 2 if probabilities.shape[1] == 2 else squares
