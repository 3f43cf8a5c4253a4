"""Storing and removing folds, with their predictions and confusion cells."""

import json
import os
from collections.abc import Sequence

import numpy as np

from kstat.core.arrays import FloatArray, IntArray
from kstat.core.evaluations import Dataset, Evaluation, TestSet
from kstat.core.folds import Fold, Predictions
from kstat.core.labels import sorted_classes
from kstat.metrics.confusion import count_cells
from kstat.store.packing import pack_codes, pack_scores
from kstat.store.session import Session
from kstat.store.test_sets import Coding, ensure_test_sets


def write_folds(db: Session, evaluation: Evaluation, folds: Sequence[Fold]) -> range:
    """Store folds whose classes the evaluation's dataset knows, and return their ids."""
    dataset = evaluation.dataset
    code_of = {name: code for code, name in enumerate(dataset.classes)}
    fold_ids = db.new_ids(len(folds))
    codings = _codings(dict(zip(fold_ids, folds, strict=True)), code_of)
    test_sets = dict(zip(codings, ensure_test_sets(db, dataset, [*codings.values()]), strict=True))
    shown = {fold_id: _shown_class(dataset, coding.rows) for fold_id, coding in codings.items()}
    salt = os.urandom(16).hex()
    db.insert_rows(
        "kstat_stored_folds",
        [
            {
                "id": fold_id,
                "evaluation_id": evaluation.id,
                "repeat": fold.repeat,
                "number": fold.number,
                "n_train": fold.n_train,
                "n_test": fold.n_test,
                "test_set_id": test_sets[fold_id].id if fold_id in test_sets else None,
                "in_logged_order": fold.in_logged_order,
                "has_groups": fold.predictions is not None and fold.predictions.groups is not None,
                "score_class": code_of.get(shown.get(fold_id) or ""),
                "digest": fold.digest,
                "run_key": f"{salt}-{fold_id}",
            }
            for fold_id, fold in zip(fold_ids, folds, strict=True)
        ],
    )
    if codings:
        arrays = [_arrays(fold_id, coding, code_of) for fold_id, coding in codings.items()]
        db.insert_rows("kstat_fold_arrays", arrays)
        scores = [_shown_scores(coding.rows, shown[fold_id]) for fold_id, coding in codings.items()]
        _write_rows(db, codings, [*test_sets.values()], scores, dataset.classes)
    return fold_ids


def remove_folds(db: Session, evaluation_id: int, fold_ids: list[int]) -> None:
    for table in ("kstat_stored_predictions", "kstat_stored_cells", "kstat_fold_arrays"):
        db.run(f"DELETE FROM {table} WHERE fold_id IN :ids", ids=fold_ids)
    db.run(
        "DELETE FROM kstat_stored_metrics WHERE evaluation_id = :evaluation AND fold_id IN :ids",
        evaluation=evaluation_id,
        ids=fold_ids,
    )
    db.run("DELETE FROM kstat_stored_folds WHERE id IN :ids", ids=fold_ids)


def renew_run_keys(db: Session, evaluation_id: int) -> None:
    """Have the mirror make the folds' runs anew, since MLflow cannot take a metric back."""
    db.run(
        "UPDATE kstat_stored_folds SET run_key = run_key || 'r' WHERE evaluation_id = :id",
        id=evaluation_id,
    )


def _codings(folds: dict[int, Fold], code_of: dict[str, int]) -> dict[int, Coding]:
    codings = {}
    classes: tuple[str, ...] = ()
    codes = np.empty(0, dtype=np.int32)
    for fold_id, fold in folds.items():
        if (rows := fold.predictions) is not None:
            if rows.classes is not classes:
                classes = rows.classes
                codes = np.array([code_of[name] for name in classes], dtype=np.int32)
            codings[fold_id] = Coding(fold, rows, codes[rows.y_true], codes[rows.y_pred])
    return codings


def _shown_class(dataset: Dataset, rows: Predictions) -> str | None:
    """Whose score the SQL row holds; with more than two classes, each row's predicted one's."""
    if len(rows.score_classes) not in (1, 2):
        return None
    if dataset.positive in rows.score_classes:
        return dataset.positive
    return sorted_classes(rows.score_classes)[-1]


def _shown_scores(rows: Predictions, shown: str | None) -> FloatArray | None:
    if rows.scores is None:
        return None
    if shown is not None:
        return rows.scores[:, rows.score_classes.index(shown)]
    column_of = {name: column for column, name in enumerate(rows.score_classes)}
    columns = np.array([column_of.get(name, -1) for name in rows.classes])[rows.y_pred]
    return np.where(columns < 0, np.nan, rows.scores[np.arange(len(rows)), columns])


def _arrays(fold_id: int, coding: Coding, code_of: dict[str, int]) -> dict[str, object]:
    rows = coding.rows
    attributes = None
    if rows.groups is not None or rows.segments:
        groups = None if rows.groups is None else rows.groups.tolist()
        segments = {name: values.tolist() for name, values in rows.segments.items()}
        attributes = json.dumps({"groups": groups, "segments": segments}, separators=(",", ":"))
    score_classes = np.array([code_of[name] for name in rows.score_classes])
    return {
        "fold_id": fold_id,
        "y_pred": pack_codes(coding.y_pred),
        "score_classes": None if rows.scores is None else pack_codes(score_classes),
        "scores": None if rows.scores is None else pack_scores(rows.scores),
        "attributes": attributes,
    }


def _write_rows(
    db: Session,
    codings: dict[int, Coding],
    test_sets: Sequence[TestSet],
    scores: Sequence[FloatArray | None],
    classes: tuple[str, ...],
) -> None:
    sizes = [len(test_set.y_true) for test_set in test_sets]
    fold_ids, fold = np.array([*codings]), np.repeat(np.arange(len(sizes)), sizes)
    sample = np.concatenate([_sample_keys(test_set) for test_set in test_sets])
    y_true = np.concatenate([coding.y_true for coding in codings.values()])
    y_pred = np.concatenate([coding.y_pred for coding in codings.values()])
    columns = {"fold_id": fold_ids[fold], "sample": sample, "y_true": y_true, "y_pred": y_pred}
    if any(vector is not None for vector in scores):
        y_score = np.concatenate(
            [np.full(n, np.nan) if v is None else v for v, n in zip(scores, sizes, strict=True)]
        )
        absent = np.isnan(y_score)
        columns["y_score"] = np.where(absent, np.array(None), y_score) if absent.any() else y_score
    in_key_order = np.argsort((fold << 32) + sample, kind="stable")
    db.insert("kstat_stored_predictions", **{k: v[in_key_order] for k, v in columns.items()})

    cells = count_cells(classes, fold, y_true, y_pred)
    db.insert(
        "kstat_stored_cells",
        fold_id=fold_ids[cells.fold],
        y_true=cells.true,
        y_pred=cells.predicted,
        n=cells.n,
    )


def _sample_keys(test_set: TestSet) -> IntArray:
    return np.arange(-len(test_set.y_true), 0) if test_set.samples is None else test_set.samples
