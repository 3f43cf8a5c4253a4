"""Answers that were given, kept for SQL and for MLflow."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from kstat.store.evaluations import now
from kstat.store.session import Session


class Report(NamedTuple):
    id: int
    key: str
    name: str
    created_at: datetime
    document: str


def find_report(db: Session, key: str) -> int | None:
    found: int | None = db.value("SELECT id FROM kstat_reports WHERE key = :key", key=key)
    return found


def read_reports(db: Session, ids: Sequence[int]) -> list[Report]:
    query = "SELECT id, key, name, created_at, document FROM kstat_reports WHERE id IN :ids"
    return [
        Report(id_, key, name, datetime.fromisoformat(str(created)).astimezone(UTC), document)
        for id_, key, name, created, document in db.rows(query, ids=list(ids))
    ]


def write_report(
    db: Session,
    experiment_id: int,
    key: str,
    name: str,
    document: str,
    comparisons: Sequence[Mapping[str, Any]],
) -> int:
    """Store it, unless a report with this key is there."""
    if (found := find_report(db, key)) is not None:
        return found
    (report_id,) = db.new_ids()
    db.insert_one(
        "kstat_reports",
        id=report_id,
        experiment_id=experiment_id,
        key=key,
        name=name,
        created_at=now(),
        document=document,
    )
    rows = [{"report_id": report_id, "position": n, **row} for n, row in enumerate(comparisons)]
    db.insert_rows("kstat_stored_comparisons", rows)
    return report_id
