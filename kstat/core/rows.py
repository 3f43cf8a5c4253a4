"""Predictions as the user gave them, before any check."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kstat.core.folds import FoldKey


def _row_number(row: int) -> str:
    return f"row {row + 1}"


@dataclass(frozen=True, eq=False)
class PredictionRows:
    """Any number of folds of one model on one dataset.

    Labels, ids, groups and segments are array-likes or `Coded`. `fold`, `repeat` and `n_train`
    are whole numbers: one for all rows, or one per row.
    """

    y_true: Any
    y_pred: Any = None
    y_score: Any = None  # a vector, or a matrix with a column for each of `classes`
    classes: Sequence[Any] | None = None
    threshold: float | None = None
    ids: Any = None
    fold: Any = None
    repeat: Any = None
    n_train: Any = None
    groups: Any = None
    segments: Mapping[str, Any] = field(default_factory=dict)
    measures: Mapping[FoldKey, Mapping[str, float]] = field(default_factory=dict)
    # Where a row (counted from 0) came from, for messages: "line 12 of rbf.csv".
    locate: Callable[[int], str] = _row_number


@dataclass(frozen=True)
class Submission:
    """The rows that a file holds for one model on one dataset."""

    dataset: str
    model: str
    rows: PredictionRows
