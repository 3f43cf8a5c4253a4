"""Experiments, datasets and their classes."""

from collections.abc import Iterable
from dataclasses import replace

from kstat.core.evaluations import Dataset
from kstat.store.session import Session

_SELECT = """
    SELECT d.id, x.id, x.name, d.name, d.positive, d.positive_declared
    FROM kstat_experiments x JOIN kstat_datasets d ON d.experiment_id = x.id"""


def experiment_names(db: Session) -> list[str]:
    """The experiments that hold results, the one written to last at the end."""
    return [
        name
        for (name,) in db.rows("""
            SELECT x.name FROM kstat_experiments x
            JOIN kstat_datasets d ON d.experiment_id = x.id
            JOIN kstat_stored_evaluations e ON e.dataset_id = d.id
            GROUP BY x.name ORDER BY MAX(e.id)""")
    ]


def read_datasets(db: Session, experiment: str) -> list[Dataset]:
    return _read(db, "x.name = :experiment", experiment=experiment)


def read_datasets_by_id(db: Session, ids: Iterable[int]) -> list[Dataset]:
    return _read(db, "d.id IN :ids", ids=list(ids))


def find_dataset(db: Session, experiment: str, name: str) -> Dataset | None:
    found = _read(db, "x.name = :experiment AND d.name = :name", experiment=experiment, name=name)
    return found[0] if found else None


def ensure_experiment(db: Session, name: str) -> int:
    found: int | None = db.value("SELECT id FROM kstat_experiments WHERE name = :name", name=name)
    if found is None:
        (found,) = db.new_ids()
        db.insert_one("kstat_experiments", id=found, name=name)
    return found


def ensure_dataset(db: Session, experiment: str, name: str) -> Dataset:
    if found := find_dataset(db, experiment, name):
        return found
    experiment_id = ensure_experiment(db, experiment)
    (dataset_id,) = db.new_ids()
    db.insert_one(
        "kstat_datasets",
        id=dataset_id,
        experiment_id=experiment_id,
        name=name,
        positive_declared=False,
        relabelled=False,
    )
    return read_datasets_by_id(db, [dataset_id])[0]


def add_classes(db: Session, dataset: Dataset, names: Iterable[str], true: set[str]) -> Dataset:
    """Give new classes their codes, and note which have now been seen as true labels."""
    new = sorted(set(names).difference(dataset.classes))
    db.insert_rows(
        "kstat_classes",
        [
            {"dataset_id": dataset.id, "code": code, "name": name, "is_true": False}
            for code, name in enumerate(new, start=len(dataset.classes))
        ],
    )
    if newly_true := list(true - dataset.true_classes):
        db.run(
            "UPDATE kstat_classes SET is_true = TRUE WHERE dataset_id = :id AND name IN :names",
            id=dataset.id,
            names=newly_true,
        )
    return replace(
        dataset, classes=(*dataset.classes, *new), true_classes=dataset.true_classes | true
    )


def recount_classes(db: Session, dataset: Dataset) -> Dataset:
    """After folds were removed: a label that only they had is a true class no longer."""
    db.run(
        """UPDATE kstat_classes SET is_true = code IN (
            SELECT c.y_true FROM kstat_stored_evaluations e
            JOIN kstat_stored_folds f ON f.evaluation_id = e.id
            JOIN kstat_stored_cells c ON c.fold_id = f.id
            WHERE e.dataset_id = :id) WHERE dataset_id = :id""",
        id=dataset.id,
    )
    return read_datasets_by_id(db, [dataset.id])[0]


def set_positive(db: Session, dataset: Dataset, positive: str | None, declared: bool) -> Dataset:
    db.run(
        "UPDATE kstat_datasets SET positive = :positive, positive_declared = :declared "
        "WHERE id = :id",
        id=dataset.id,
        positive=positive,
        declared=declared,
    )
    return replace(dataset, positive=positive, positive_declared=declared)


def is_relabelled(db: Session, dataset: Dataset) -> bool:
    """Whether any of its samples has been logged with two different true labels."""
    return bool(db.value("SELECT relabelled FROM kstat_datasets WHERE id = :id", id=dataset.id))


def _read(db: Session, condition: str, **parameters: object) -> list[Dataset]:
    found = []
    for row in db.rows(f"{_SELECT} WHERE {condition} ORDER BY d.id", **parameters):
        dataset_id, experiment_id, experiment, name, positive, declared = row
        classes = db.rows(
            "SELECT name, is_true FROM kstat_classes WHERE dataset_id = :id ORDER BY code",
            id=dataset_id,
        )
        found.append(
            Dataset(
                dataset_id,
                experiment_id,
                experiment,
                name,
                tuple(label for label, _ in classes),
                frozenset(label for label, is_true in classes if is_true),
                positive,
                bool(declared),
            )
        )
    return found
