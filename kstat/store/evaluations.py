"""Reading, opening and updating evaluations."""

import json
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from kstat.core.evaluations import Dataset, Evaluation, State
from kstat.core.folds import Batch
from kstat.core.versions import next_version
from kstat.store.datasets import read_datasets_by_id
from kstat.store.session import Session

_SELECT = """
    SELECT id, uid, dataset_id, model, version, version_number, params, state, n_folds, revision,
           created_at, git_commit, test_train_ratio, recipe
    FROM kstat_stored_evaluations"""


def now() -> str:
    return datetime.now(UTC).isoformat(sep=" ", timespec="milliseconds")


def read_evaluations(db: Session, datasets: Sequence[Dataset]) -> list[Evaluation]:
    """All versions of all models on the datasets, oldest first."""
    ids = [dataset.id for dataset in datasets]
    return _built(db.rows(f"{_SELECT} WHERE dataset_id IN :ids ORDER BY id", ids=ids), datasets)


def read_evaluations_by_id(db: Session, ids: Iterable[int]) -> list[Evaluation]:
    """Those of the evaluations that still exist, oldest first."""
    rows = db.rows(f"{_SELECT} WHERE id IN :ids ORDER BY id", ids=list(ids))
    return _built(rows, read_datasets_by_id(db, {row[2] for row in rows}))


def read_versions(db: Session, dataset: Dataset, model: str) -> list[Evaluation]:
    """One model's versions, oldest first."""
    query = f"{_SELECT} WHERE dataset_id = :id AND model = :model ORDER BY id"
    return _built(db.rows(query, id=dataset.id, model=model), [dataset])


def open_evaluation(
    db: Session, dataset: Dataset, batch: Batch, git_commit: str | None, recipe: str | None = None
) -> Evaluation:
    """The model's next version, with no folds yet."""
    number, name = next_version(read_versions(db, dataset, batch.model))
    (evaluation_id,) = db.new_ids()
    db.insert_one(
        "kstat_stored_evaluations",
        id=evaluation_id,
        uid=uuid.uuid4().hex,
        dataset_id=dataset.id,
        model=batch.model,
        version=batch.version or name,
        version_number=number,
        params=json.dumps(batch.params, ensure_ascii=False),
        state=State.UNFINISHED.value,
        n_folds=0,
        ids_are_positions=False,
        revision=0,
        created_at=now(),
        git_commit=git_commit,
        recipe=recipe,
    )
    return _built(db.rows(f"{_SELECT} WHERE id = :id", id=evaluation_id), [dataset])[0]


def save_evaluation(db: Session, evaluation: Evaluation) -> Evaluation:
    """Write its state, fold count and ratio as its next revision."""
    saved = replace(evaluation, revision=evaluation.revision + 1)
    db.run(
        """UPDATE kstat_stored_evaluations
           SET state = :state, n_folds = :n_folds, test_train_ratio = :ratio, revision = :revision
           WHERE id = :id""",
        id=saved.id,
        state=saved.state.value,
        n_folds=saved.n_folds,
        ratio=saved.test_train_ratio,
        revision=saved.revision,
    )
    return saved


def note_positions(db: Session, evaluation: Evaluation, ids_are_positions: bool) -> None:
    """Tell the views whether the evaluation's ids name samples."""
    query = "UPDATE kstat_stored_evaluations SET ids_are_positions = :flag WHERE id = :id"
    db.run(query, id=evaluation.id, flag=ids_are_positions)


def _built(rows: Iterable[tuple[Any, ...]], datasets: Sequence[Dataset]) -> list[Evaluation]:
    by_id = {dataset.id: dataset for dataset in datasets}
    return [
        Evaluation(
            id=row[0],
            uid=row[1],
            dataset=by_id[row[2]],
            model=row[3],
            version=row[4],
            version_number=row[5],
            params=json.loads(row[6]),
            state=State(row[7]),
            n_folds=row[8],
            revision=row[9],
            created_at=datetime.fromisoformat(str(row[10])).astimezone(UTC),
            git_commit=row[11],
            test_train_ratio=row[12],
            recipe=row[13],
        )
        for row in rows
    ]
