"""The nine kernels of Wang and Hu's study (2008). Each has one parameter, `d`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from kstat.core.arrays import FloatArray

# Entries of a Gram matrix computed at once: few enough to stay in the processor's cache.
_BLOCK_ENTRIES = 2**16


@dataclass(frozen=True)
class BuiltInKernel:
    """A kernel that libsvm can also compute itself, without holding a Gram matrix."""

    default: float | None
    gram: Callable[[FloatArray, FloatArray, Any], FloatArray]
    svc_options: Callable[[Any], dict[str, Any]]


@dataclass(frozen=True)
class ProductKernel:
    """The product, over the features, of a factor of u = x - z that is 1 at u = 0."""

    default: float
    factor: Callable[[FloatArray, float], FloatArray]

    def gram(self, left: FloatArray, right: FloatArray, d: float) -> FloatArray:
        gram = np.ones((len(left), len(right)))
        step = max(1, _BLOCK_ENTRIES // len(right))
        for x, z in zip(left.T, right.T, strict=True):
            for start in range(0, len(left), step):
                rows = slice(start, start + step)
                gram[rows] *= self.factor(x[rows, None] - z, d)
        return gram

    def svc_options(self, d: float) -> dict[str, Any]:
        return {"kernel": "precomputed"}


Kernel = BuiltInKernel | ProductKernel


def _poly(left: FloatArray, right: FloatArray, d: float) -> FloatArray:
    base = left @ right.T
    base += 1
    gram = base.copy()
    for _ in range(int(d) - 1):  # several times faster than a power
        gram *= base
    return gram


def _rbf(left: FloatArray, right: FloatArray, d: float) -> FloatArray:
    exponent = left @ (2 * d * right.T)
    exponent -= d * np.square(left).sum(axis=1)[:, None]
    exponent -= d * np.square(right).sum(axis=1)
    gram: FloatArray = np.exp(exponent, out=exponent)
    return gram


def _sech(u: FloatArray, d: float) -> FloatArray:
    decay = np.exp(-d * np.abs(u))  # 1 / cosh would overflow on the way to 0
    factor: FloatArray = 2 * decay / (1 + decay * decay)
    return factor


KERNELS: dict[str, Kernel] = {
    "linear": BuiltInKernel(None, lambda x, z, d: x @ z.T, lambda d: {"kernel": "linear"}),
    "poly": BuiltInKernel(
        3,
        _poly,
        lambda d: {"kernel": "poly", "gamma": 1, "coef0": 1, "degree": int(d)},
    ),
    "sigmoid": BuiltInKernel(
        1,
        lambda x, z, d: np.tanh(x @ z.T + d),
        lambda d: {"kernel": "sigmoid", "gamma": 1, "coef0": d},
    ),
    "rbf": BuiltInKernel(1, _rbf, lambda d: {"kernel": "rbf", "gamma": d}),
    "triangle": ProductKernel(3, lambda u, d: np.maximum(1 - d * np.abs(u), 0)),
    "cauchy": ProductKernel(3, lambda u, d: 1 / (1 + d * u * u)),
    "laplace": ProductKernel(3, lambda u, d: np.exp(-d * np.abs(u))),
    "sech": ProductKernel(3, _sech),
    "sinc2": ProductKernel(3, lambda u, d: np.square(np.sinc(d / np.pi * u))),
}
