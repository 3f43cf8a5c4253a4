"""KernelSVC on many folds of one dataset, without computing a kernel value twice.

Each fold scales the rows by its own training set, but most folds scale most columns alike. The
caches are keyed by the scaled values themselves and hold functions of those values only, and a
kernel value depends on its two rows only. So nothing passes from one fold to another, nor from a
test row to the model.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.spatial.distance import squareform
from sklearn.svm import _libsvm

from kstat.core.arrays import FloatArray, IntArray
from kstat.training.kernels import Kernel, ProductKernel
from kstat.training.preparation import Scaling, as_numbers, find_categories
from kstat.training.svm import KernelSVC

_FACTOR_CACHE_BYTES = 224 * 2**20
_GRAM_CACHE_BYTES = 64 * 2**20


def fits_the_cache(model: KernelSVC, rows: int, columns: int) -> bool:
    """Columns are met in turn, so a cache that lacks room for one of them never has any."""
    gram_bytes, has_factors = 8 * rows * rows, isinstance(model.checked_kernel()[0], ProductKernel)
    factor_bytes = columns * gram_bytes // 2 if has_factors else 0
    return gram_bytes <= _GRAM_CACHE_BYTES and factor_bytes <= _FACTOR_CACHE_BYTES


class KernelFolds:
    def __init__(self, model: KernelSVC, X: Any, y: Any) -> None:
        self._model = model
        self._categories = find_categories(X)
        self._numbers = as_numbers(X, self._categories)
        self._y = y
        self._gram = _cached_gram(*model.checked_kernel(), size=len(y))

    def fit(self, train: IntArray, test: IntArray) -> tuple[Any, FloatArray]:
        """The fitted solver, and the test rows in the form that it takes."""
        scaling = Scaling.learn(self._numbers[train], self._categories, self._model.scale)
        against_training = self._gram(scaling.apply(self._numbers).T.tobytes()).take(train, axis=1)
        gram, labels = against_training[train], self._y[train]
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) == 2 and self._model.class_weight is None:
            solver = _TwoClassSolver(gram, classes, codes, self._model.C)
        else:
            solver = self._model.solver(kernel="precomputed").fit(gram, labels)
        return solver, against_training[test]


class _TwoClassSolver:
    """What SVC does, without its checks of the input, which take longer than a small fit."""

    def __init__(self, gram: FloatArray, classes: Any, codes: IntArray, C: float) -> None:
        self.classes_ = classes
        _libsvm.set_verbosity_wrap(0)
        self._support, _, _, weights, intercept, *_ = _libsvm.fit(
            gram, codes.astype(np.float64), kernel="precomputed", C=C
        )
        # libsvm's own values are positive for the first class.
        self._weights, self._intercept = -weights[0], -intercept[0]

    def decision_function(self, rows: FloatArray) -> Any:
        return (rows[:, self._support] * self._weights).sum(axis=1) + self._intercept

    def predict(self, rows: FloatArray) -> Any:
        return self.classes_[(self.decision_function(rows) >= 0).astype(np.intp)]


def _cached_gram(kernel: Kernel, d: float, size: int) -> Callable[[bytes], FloatArray]:
    """The function from the bytes of the scaled columns to the Gram matrix of all rows."""
    gram_bytes = 8 * size * size

    @lru_cache(maxsize=2 * _FACTOR_CACHE_BYTES // gram_bytes)
    def factor_above_diagonal(column: bytes) -> Any:
        values, codes = np.unique(np.frombuffer(column), return_inverse=True)
        factors = kernel.gram(values[:, None], values[:, None], d)
        return squareform(factors.take(codes, axis=1)[codes], checks=False)

    @lru_cache(maxsize=_GRAM_CACHE_BYTES // gram_bytes)
    def gram(scaled: bytes) -> FloatArray:
        columns = np.frombuffer(scaled).reshape(-1, size)
        if not isinstance(kernel, ProductKernel):
            # An overflow would send libsvm into a search without end.
            return np.asarray_chkfinite(kernel.gram(columns.T, columns.T, d))
        product = np.ones(size * (size - 1) // 2)
        for column in columns:
            product *= factor_above_diagonal(column.tobytes())
        matrix: FloatArray = squareform(product)
        np.fill_diagonal(matrix, 1)
        return matrix

    return gram
