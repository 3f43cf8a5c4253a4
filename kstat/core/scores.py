"""Binding scores to named classes, and predicting from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kstat.core.arrays import BoolArray, FloatArray, IntArray
from kstat.core.errors import InputError, listed
from kstat.core.limits import MAX_SCORES_PER_FOLD
from kstat.core.rows import PredictionRows

# Scores that rank the model's own predictions worse than this belong to the other class.
_PLAINLY_REVERSED_AUC = 0.1
# So many rows that run against their predictions are no accident.
_PLAINLY_MANY = 10
_NEARLY_ALWAYS = 0.9


@dataclass(frozen=True, eq=False)
class Scores:
    classes: tuple[str, ...]
    matrix: FloatArray


def score_matrix(rows: PredictionRows) -> FloatArray:
    """The scores as finite numbers, one row per prediction."""
    try:
        matrix = np.array(rows.y_score, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"y_score must hold numbers: {error}.") from error
    if matrix.ndim not in (1, 2) or not matrix.size:
        raise InputError(f"y_score must be a vector or a matrix, but its shape is {matrix.shape}.")
    matrix = matrix.reshape(len(matrix), -1)
    if not np.isfinite(matrix).all():
        row = int(np.argmin(np.isfinite(matrix).all(axis=1)))
        raise InputError(f"The score in {rows.locate(row)} is empty, NaN or infinite.")
    return matrix


def bind_scores(
    matrix: FloatArray, named: Sequence[str] | None, classes: Sequence[str], positive: str | None
) -> Scores:
    """Name the columns. `classes` are all that are known, in scikit-learn's order."""
    width = matrix.shape[1]
    if width == 1 and (named is None or len(named) != 1):
        return Scores((_owner_of_vector(named or classes, positive),), matrix)
    columns = classes if named is None else named
    if len(columns) != width or len(set(columns)) != width:
        raise InputError(
            f"y_score has {width} columns, but the classes are {listed(columns)}. Name each "
            "column's class once, for instance with classes=model.classes_."
        )
    order = sorted(range(width), key=columns.__getitem__)
    return Scores(tuple(columns[column] for column in order), matrix[:, order])


def predict(
    scores: Scores, classes: Sequence[str], threshold: float | None
) -> tuple[list[str], IntArray]:
    """Labels and each row's index among them: the highest score, or one score cut in two."""
    if threshold is not None and not np.isfinite(threshold):
        raise InputError(f"--threshold must be a finite number, not {threshold}.")
    if len(scores.classes) > 1:
        if threshold is not None:
            raise InputError(
                "--threshold cuts a single score, but there is one for each class. "
                "Give the positive class's alone, for instance with --column y_score=NAME."
            )
        # Of tied classes the first in sorted order wins, as in scikit-learn.
        place = {name: index for index, name in enumerate(classes)}
        order = sorted(range(len(scores.classes)), key=lambda c: place[scores.classes[c]])
        return [scores.classes[c] for c in order], scores.matrix[:, order].argmax(axis=1)
    owner, vector = scores.classes[0], scores.matrix[:, 0]
    others = [name for name in classes if name != owner] or (["0"] if owner == "1" else [])
    if len(others) != 1:
        raise InputError(
            f"One score cannot choose among the classes {listed(classes)}. "
            "Add y_pred, or a score for each class."
        )
    if threshold is None:
        if vector.min() < 0 or vector.max() > 1:
            raise InputError(
                f"The scores run from {vector.min():g} to {vector.max():g}, so they are no "
                "probabilities. Say where to cut them with --threshold, or add y_pred."
            )
        threshold = 0.5
    return [others[0], owner], (vector >= threshold).astype(np.intp)


def check_against_predictions(
    scores: Scores, classes: Sequence[str], y_pred: IntArray, bare: bool
) -> None:
    """Refuse scores that plainly belong to other classes. A `bare` vector names no class."""
    if len(scores.classes) > 1:
        _check_columns(scores, classes, y_pred)
        return
    as_owner = y_pred == classes.index(scores.classes[0])
    if bare or min(as_owner.sum(), (~as_owner).sum()) >= _PLAINLY_MANY:
        _check_direction(scores, as_owner)


def _check_direction(scores: Scores, predicted_as_owner: BoolArray) -> None:
    chosen, rest = scores.matrix[predicted_as_owner, 0], scores.matrix[~predicted_as_owner, 0]
    if len(chosen) and len(rest):
        rest = np.sort(rest)
        below = np.searchsorted(rest, chosen, "left") + np.searchsorted(rest, chosen, "right")
        against = below.mean() / 2 / len(rest) < _PLAINLY_REVERSED_AUC
    else:  # one class is always predicted, so only probabilities can tell
        low, high = scores.matrix.min(), scores.matrix.max()
        wrong_side = 0 <= low < high < 0.5 if len(chosen) else 0.5 < low < high <= 1
        against = wrong_side and len(scores.matrix) >= _PLAINLY_MANY
    if against:
        raise InputError(
            f"y_score was taken as the score of {scores.classes[0]}, but it runs against the "
            "predictions. Name its class: call the column proba_<class>, "
            "or pass classes=[<class>]."
        )


def _check_columns(scores: Scores, classes: Sequence[str], y_pred: IntArray) -> None:
    """Refuse columns that are swapped: a threshold or chance does not trade two classes."""
    k = len(classes)
    code_of = {name: code for code, name in enumerate(classes)}
    top = np.array([code_of[name] for name in scores.classes])[scores.matrix.argmax(axis=1)]
    pairs, counts = np.unique(y_pred.astype(np.int64) * k + top, return_counts=True)
    predicted, highest = np.divmod(pairs, k)
    plain = (counts >= _PLAINLY_MANY) & (counts >= _NEARLY_ALWAYS * np.bincount(y_pred)[predicted])
    taken_for = {p: h for p, h in zip(predicted[plain], highest[plain], strict=True) if p != h}
    for name, other in taken_for.items():
        if other in taken_for:
            raise InputError(
                f"Where {classes[name]} is predicted, the score of {classes[other]} is highest, so "
                "the score columns are named in the wrong order. Use classes=model.classes_."
            )


def check_size(scores: Scores, largest_fold: int) -> None:
    if largest_fold * len(scores.classes) > MAX_SCORES_PER_FOLD:
        raise InputError(
            f"A fold has {largest_fold:,} rows of {len(scores.classes):,} scores; the limit is "
            f"{MAX_SCORES_PER_FOLD:,} scores to a fold. Log its predictions without them."
        )


def _owner_of_vector(classes: Sequence[str], positive: str | None) -> str:
    if positive is not None:
        return positive
    if len(classes) != 2:
        raise InputError(
            f"There is one score per row, and the classes are {listed(classes)}. Say whose score "
            "it is with --positive, or give a score for each class."
        )
    return classes[-1]
