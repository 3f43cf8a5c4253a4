"""Checks of new folds against the samples that an evaluation already holds."""

from collections.abc import Sequence

import numpy as np

from kstat.core.design import Identity, identity_of
from kstat.core.errors import InputError
from kstat.core.evaluations import Evaluation
from kstat.core.folds import Fold
from kstat.core.intake import two_labels
from kstat.store.datasets import is_relabelled
from kstat.store.evaluations import note_positions
from kstat.store.fold_reads import read_folds
from kstat.store.session import Session
from kstat.store.test_sets import read_test_sets, sample_names


def shares_samples(db: Session, evaluation: Evaluation, fold: Fold) -> bool:
    """Whether the fold has a sample in common with the stored fold of the same number."""
    stored = next(f for f in read_folds(db, [evaluation.id])[evaluation.id] if f.key == fold.key)
    if stored.test_set_id is None or fold.predictions is None:
        return True
    test_set = read_test_sets(db, [stored.test_set_id])[stored.test_set_id]
    ids = fold.predictions.ids
    if ids is None or test_set.samples is None or (fold.counts_rows and test_set.counts_rows):
        return fold.label_sequence == test_set.label_sequence
    return not set(ids).isdisjoint(sample_names(db, evaluation.dataset, test_set.samples))


def check_labels_agree(db: Session, evaluation: Evaluation, written: Sequence[Fold]) -> None:
    """Refuse an evaluation in which an id has two true labels, unless its ids are positions."""
    dataset = evaluation.dataset
    # Nearly always neither holds, and logging a fold then reads none of the others.
    if not any(fold.counts_rows for fold in written) and not is_relabelled(db, dataset):
        return
    folds = read_folds(db, [evaluation.id])[evaluation.id]
    test_sets = read_test_sets(db, {fold.test_set_id for fold in folds if fold.test_set_id})
    by_ids = identity_of(folds, test_sets) is Identity.IDS
    note_positions(db, evaluation, not by_ids)
    if not by_ids:
        return
    samples = np.concatenate([t.samples for t in test_sets.values() if t.samples is not None])
    y_true = np.concatenate([test_set.y_true for test_set in test_sets.values()])
    if (rows := two_labels(samples, y_true)) is not None:
        (name,) = sample_names(db, dataset, samples[rows[:1]])
        first, second = (dataset.classes[code] for code in y_true[rows])
        raise InputError(
            f"Sample {name} would have two true labels in {evaluation.name} on {dataset.name}: "
            f"{first} and {second}. An id must name the same sample in every fold; if a label "
            "was corrected, log all folds again as a new --version."
        )
