"""A fitted model's labels and scores, in the order of the dataset's classes."""

from typing import Any

import numpy as np

from kstat.core.arrays import FloatArray, IntArray
from kstat.training.settings import settings


def class_indices(labels: Any, classes: Any, size: int) -> IntArray:
    labels = np.asarray(labels).ravel()
    if len(labels) != size:
        raise ValueError(f"the model gave {len(labels):,} labels for {size:,} rows")
    index = {label: position for position, label in enumerate(classes.tolist())}
    try:
        return np.array([index[label] for label in labels.tolist()], dtype=np.int32)
    except KeyError as error:
        raise ValueError(f"the model gave the label {error}, which is no class of y") from None


def class_scores(model: Any, rows: Any, classes: Any) -> FloatArray | None:
    """Probabilities, else decision values, with a column even for a class that training lacked."""
    if not hasattr(model, "classes_"):
        return None
    known = class_indices(model.classes_, classes, len(model.classes_))
    if hasattr(model, "predict_proba"):
        scores, for_unseen = np.asarray(model.predict_proba(rows), dtype=np.float64), 0.0
    elif hasattr(model, "decision_function") and not _scores_pairs(model, len(known)):
        scores = np.asarray(model.decision_function(rows), dtype=np.float64)
        if len(known) == 2 and scores.shape[1:] in ((), (1,)):
            scores = np.column_stack([-scores, scores])
            if len(classes) == 2:
                return _finite(scores[:, [known.argmax()]])
        for_unseen = min(scores.min(), 0.0) - 1
    else:
        return None
    if scores.shape[1:] != known.shape:
        raise ValueError(f"the model gave scores of shape {scores.shape} for {len(known)} classes")
    aligned = np.full((len(scores), len(classes)), for_unseen)
    aligned[:, known] = scores
    return _finite(aligned)


def _scores_pairs(model: Any, n_classes: int) -> bool:
    """Whether its decision values belong to pairs of classes."""
    if n_classes < 3:
        return False
    chosen = getattr(model, "best_estimator_", model)
    return "ovo" in settings(chosen, "decision_function_shape").values()


def _finite(scores: FloatArray) -> FloatArray:
    if not np.isfinite(scores).all():
        raise ValueError("the model gave scores that are NaN or infinite")
    return scores
