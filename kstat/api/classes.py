"""What a dataset learns of its classes from each batch, and what intake needs of them."""

from collections.abc import Iterable

import numpy as np

from kstat.api.workspace import Workspace
from kstat.core.arrays import IntArray
from kstat.core.counting import count_keys
from kstat.core.errors import InputError
from kstat.core.evaluations import Dataset
from kstat.core.folds import Batch, Fold
from kstat.core.intake import build_folds
from kstat.core.labels import class_names, positive_class
from kstat.core.rows import PredictionRows
from kstat.store.datasets import add_classes, read_datasets
from kstat.store.session import Session


def known_datasets(workspace: Workspace) -> dict[str, Dataset]:
    """The experiment's datasets by name, without creating the store."""
    if not workspace.store.exists():
        return {}
    with workspace.store.reading() as db:
        return {dataset.name: dataset for dataset in read_datasets(db, workspace.experiment)}


def folds_of(
    rows: PredictionRows, dataset: Dataset | None, positive: object, beside: Iterable[str] = ()
) -> tuple[Fold, ...]:
    """Check rows against what is stored of their dataset, and cut them into folds.

    `beside` are the true labels of rows that are logged in the same call.
    """
    if positive is None and dataset is not None and dataset.positive_declared:
        positive = dataset.positive
    stored = frozenset() if dataset is None else dataset.true_classes
    known = stored.union(class_names(beside, stored).values())
    return build_folds(rows, known, positive)


def learn_classes(db: Session, dataset: Dataset, batch: Batch) -> Dataset:
    """Store the classes that the folds name, and which of them are true labels."""
    labels: dict[tuple[str, ...], list[IntArray]] = {}
    for fold in batch.folds:
        if fold.predictions is not None:
            labels.setdefault(fold.predictions.classes, []).append(fold.predictions.y_true)
    names = {name for classes in labels for name in classes}
    if names <= dataset.true_classes:
        return dataset
    true = {
        classes[code]
        for classes, parts in labels.items()
        for code in count_keys(np.concatenate(parts))[0].tolist()
    }
    return add_classes(db, dataset, names, true)


def declared_positive(dataset: Dataset, batch: Batch) -> str | None:
    """The positive class that the batch declares, if it may."""
    if batch.positive is None or not dataset.classes:
        return None
    positive = positive_class(batch.positive, dataset.classes)
    settled = dataset.positive_declared and dataset.positive in dataset.true_classes
    if settled and positive != dataset.positive and not batch.replace:
        raise InputError(
            f"The positive class of {dataset.name} is {dataset.positive}, not {positive}. "
            "Change it for all models with --replace, or for one analysis with "
            "`kstat compare --positive`."
        )
    return positive
