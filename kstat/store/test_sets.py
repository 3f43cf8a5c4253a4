"""Test sets, each stored once, and the numbers that stand for sample ids."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from kstat.core.arrays import IntArray, TextArray
from kstat.core.counting import rank_keys
from kstat.core.evaluations import Dataset, StoredFold, TestSet
from kstat.core.folds import Fold, Predictions
from kstat.store.packing import pack_codes, unpack_codes
from kstat.store.session import Session


@dataclass(frozen=True, eq=False)
class Coding:
    """A fold's labels as its dataset's class codes."""

    fold: Fold
    rows: Predictions
    y_true: IntArray
    y_pred: IntArray


def read_test_sets(db: Session, folds: Iterable[StoredFold]) -> dict[int, TestSet]:
    """The folds' test sets by id; a fold with scores only has none."""
    ids = list({fold.test_set_id for fold in folds} - {None})
    return {found.id: found for _, found in _read(db, "id IN :ids", ids=ids)}


def ensure_test_sets(db: Session, dataset: Dataset, folds: Sequence[Coding]) -> list[TestSet]:
    """The test set of each fold. Only the first model to use one pays for looking up its ids."""
    distinct = {str(coding.fold.fingerprint): coding for coding in folds}
    condition = "dataset_id = :id AND fingerprint IN :keys"
    known = dict(_read(db, condition, id=dataset.id, keys=[*distinct]))
    new = {key: coding for key, coding in distinct.items() if key not in known}
    if new:
        numbers = iter(_number_samples(db, dataset, [*new.values()]))
        for test_set_id, (key, coding) in zip(db.new_ids(len(new)), new.items(), strict=True):
            ids = coding.rows.ids
            known[key] = TestSet(
                test_set_id,
                str(coding.fold.label_sequence),
                coding.y_true,
                samples=None if ids is None else next(numbers),
                first_id=None if ids is None else ids[0],
                last_id=None if ids is None else ids[-1],
                counts_rows=coding.fold.counts_rows,
            )
        db.insert_rows("kstat_test_sets", [_row(dataset, key, known[key]) for key in new])
    return [known[str(coding.fold.fingerprint)] for coding in folds]


def sample_names(db: Session, dataset: Dataset, numbers: IntArray) -> TextArray:
    """The id that each of the dataset's sample numbers stands for."""
    wanted, places = rank_keys(numbers)
    if not len(wanted):
        return np.array([], dtype=object)
    first, last = int(wanted[0]), int(wanted[-1])
    select = "SELECT name FROM kstat_samples WHERE dataset_id = :id AND number"
    # Reading a row in passing costs about half of what looking one up does.
    if last - first < 2 * len(wanted):
        query = f"{select} BETWEEN :first AND :last ORDER BY number"
        rows, places = db.rows(query, id=dataset.id, first=first, last=last), numbers - first
    else:
        rows = db.rows(
            f"{select} IN :wanted ORDER BY number", id=dataset.id, wanted=wanted.tolist()
        )
    return np.array([name for (name,) in rows], dtype=object)[places]


def _number_samples(db: Session, dataset: Dataset, folds: Sequence[Coding]) -> list[IntArray]:
    """The sample numbers of each fold that has ids; new ids get the next free ones."""
    named = [(fold.rows.ids, fold.y_true) for fold in folds if fold.rows.ids is not None]
    if not named:
        return []
    place_of: dict[str, int] = {}
    places = np.array(
        [place_of.setdefault(n, len(place_of)) for ids, _ in named for n in ids.tolist()]
    )
    names = [*place_of]
    y_true = np.concatenate([labels for _, labels in named])
    labels = np.empty(len(names), dtype=np.int32)
    labels[places] = y_true
    numbers = np.full(len(names), -1)
    last = db.value("SELECT MAX(number) FROM kstat_samples WHERE dataset_id = :id", id=dataset.id)
    if last is not None and (
        known := db.rows(
            "SELECT name, number, first_label FROM kstat_samples "
            "WHERE dataset_id = :id AND name IN :names",
            id=dataset.id,
            names=names,
        )
    ):
        found = [place_of[row[0]] for row in known]
        numbers[found], labels[found] = [row[1] for row in known], [row[2] for row in known]
    if len(new := (numbers < 0).nonzero()[0]):
        numbers[new] = np.arange(len(new)) + (0 if last is None else last + 1)
        db.insert(
            "kstat_samples",
            dataset_id=np.full(len(new), dataset.id),
            number=numbers[new],
            name=np.array(names, dtype=object)[new],
            first_label=labels[new],
        )
    if (labels[places] != y_true).any():
        db.run("UPDATE kstat_datasets SET relabelled = TRUE WHERE id = :id", id=dataset.id)
    ends = accumulate((len(ids) for ids, _ in named), initial=0)
    return [numbers[places[start:stop]] for start, stop in pairwise(ends)]


def _row(dataset: Dataset, fingerprint: str, test_set: TestSet) -> dict[str, object]:
    return {
        "id": test_set.id,
        "dataset_id": dataset.id,
        "fingerprint": fingerprint,
        "label_sequence": test_set.label_sequence,
        "first_id": test_set.first_id,
        "last_id": test_set.last_id,
        "counts_rows": test_set.counts_rows,
        "y_true": pack_codes(test_set.y_true),
        "samples": None if test_set.samples is None else pack_codes(test_set.samples),
    }


def _read(db: Session, condition: str, **parameters: object) -> list[tuple[str, TestSet]]:
    rows = db.rows(
        "SELECT fingerprint, id, label_sequence, y_true, samples, first_id, last_id, counts_rows "
        f"FROM kstat_test_sets WHERE {condition}",
        **parameters,
    )
    found = []
    for fingerprint, id_, sequence, y_true, packed, first, last, counts in rows:
        samples = None if packed is None else unpack_codes(packed)
        test_set = TestSet(id_, sequence, unpack_codes(y_true), samples, first, last, bool(counts))
        found.append((fingerprint, test_set))
    return found
