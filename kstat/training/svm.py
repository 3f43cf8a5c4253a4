"""A support vector classifier with any of the nine kernels."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from kstat.core.errors import InputError, unknown
from kstat.training.kernels import KERNELS, Kernel, ProductKernel
from kstat.training.preparation import Preparation

_ROWS_PREDICTED_AT_ONCE = 2_000


class KernelSVC(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """libsvm's classifier with the kernels of Wang and Hu's study (2008).

    It takes frames with text columns and gaps, and prepares them as Weka's SMO does.

    kernel: linear, poly, sigmoid, rbf, triangle, cauchy, laplace, sech or sinc2.
    d: the kernel's parameter; None is the paper's. For sigmoid it is the offset.
    scale: whether each feature is scaled to the training rows' 0..1.
    C and class_weight are those of scikit-learn's SVC.
    """

    def __init__(
        self,
        kernel: str = "rbf",
        *,
        C: float = 1.0,
        d: float | None = None,
        scale: bool = True,
        class_weight: Any = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.d = d
        self.scale = scale
        self.class_weight = class_weight

    def checked_kernel(self) -> tuple[Kernel, Any]:
        """The kernel and its parameter, if the settings are valid."""
        if self.kernel not in KERNELS:
            raise unknown("kernel", str(self.kernel), KERNELS)
        if not (_is_number(self.C) and self.C > 0):
            raise InputError(f"C must be a number above 0, not {self.C!r}.")
        kernel, d = KERNELS[self.kernel], self.d
        if d is None:
            return kernel, kernel.default
        if kernel.default is None:
            raise InputError(f"The {self.kernel} kernel has no parameter d.")
        if not _is_number(d) or (d <= 0 and self.kernel != "sigmoid"):
            raise InputError(f"d must be a number above 0, not {d!r}.")
        if self.kernel == "poly" and d != int(d):
            raise InputError(f"d is the degree of the poly kernel: a whole number, not {d!r}.")
        return kernel, d

    def solver(self, **kernel_options: Any) -> SVC:
        # The seed is unused, but without one SVC draws from numpy's global generator.
        return SVC(C=self.C, class_weight=self.class_weight, random_state=0, **kernel_options)

    def fit(self, X: Any, y: Any) -> Self:
        kernel, d = self.checked_kernel()
        self.preparation_ = Preparation(self.scale).fit(X)
        validate_data(self, X, y, skip_check_array=True)
        rows = self.preparation_.transform(X)
        self.training_rows_ = rows if isinstance(kernel, ProductKernel) else None
        self.svc_ = self.solver(**kernel.svc_options(d)).fit(self._solver_input(rows), y)
        self.classes_ = self.svc_.classes_
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._in_batches(self.svc_.predict, X)

    def decision_function(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._in_batches(self.svc_.decision_function, X)

    def _in_batches(self, method: Callable[[Any], Any], X: Any) -> Any:
        rows = self.preparation_.transform(X)
        batches = gen_batches(len(rows), _ROWS_PREDICTED_AT_ONCE)
        return np.concatenate([method(self._solver_input(rows[batch])) for batch in batches])

    def _solver_input(self, rows: Any) -> Any:
        if self.training_rows_ is None:
            return rows
        kernel, d = self.checked_kernel()
        return kernel.gram(rows, self.training_rows_, d)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
