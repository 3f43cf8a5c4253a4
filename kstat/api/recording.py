"""Storing batches of folds, all or none. Every verb that logs comes through here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from kstat.api.classes import declared_positive, learn_classes
from kstat.api.consistency import (
    check_same_score_class,
    is_k_fold,
    shares_samples,
    with_checked_labels,
)
from kstat.api.measuring import save, settle_positive, store_metrics
from kstat.api.mirror import publish
from kstat.api.workspace import Workspace
from kstat.core.errors import InputError
from kstat.core.evaluations import Completion, Dataset, Evaluation
from kstat.core.folds import Batch
from kstat.core.limits import MAX_VERSION_LENGTH, checked_name
from kstat.core.params import plain_params
from kstat.core.versions import (
    ContradictionError,
    Plan,
    after_batch,
    after_call,
    after_contradiction,
    candidate,
    plan,
)
from kstat.store import evaluations, fold_reads, fold_writes, metrics
from kstat.store.datasets import ensure_dataset, recount_classes
from kstat.store.session import Session


@dataclass(frozen=True)
class Receipt:
    """What became of a batch."""

    evaluation: Evaluation
    added: int
    replaced: int
    already_held: int
    newest: str  # the model's newest version, which its bare name means


def record(workspace: Workspace, batches: Sequence[Batch]) -> list[Receipt]:
    """Store the batches in one transaction. The caller publishes them."""
    batches = [checked(batch) for batch in batches]
    receipts, contradictions = [], []
    with recording(workspace) as db:
        for batch in batches:
            try:
                receipts.append(_record(db, workspace, batch))
            except ContradictionError as error:
                contradictions.append(error)  # the rest are tried, so that each gets marked
        if contradictions:
            folds = {id_: keys for error in contradictions for id_, keys in error.folds.items()}
            raise ContradictionError(str(contradictions[0]), folds)
    return receipts


def checked(batch: Batch) -> Batch:
    """With its names and params in the form that is stored."""
    version = batch.version
    return replace(
        batch,
        dataset=checked_name("dataset", batch.dataset),
        model=checked_name("model", batch.model),
        params=plain_params(batch.params),
        version=None if version is None else checked_name("version", version, MAX_VERSION_LENGTH),
        higher_is_better={checked_name("metric", k): v for k, v in batch.higher_is_better.items()},
    )


@contextmanager
def recording(workspace: Workspace) -> Iterator[Session]:
    """A write in which a contradiction stores nothing, but marks its versions conflicted."""
    try:
        with workspace.store.writing() as db:
            yield db
    except ContradictionError as error:
        with workspace.store.writing() as db:
            for evaluation in evaluations.read_evaluations_by_id(db, error.folds):
                marked = after_contradiction(evaluation.completion, error.folds[evaluation.id])
                save(db, replace(evaluation, completion=marked))
        publish(workspace, error.folds)
        raise


def plan_for(db: Session, batch: Batch, target: Evaluation | None) -> Plan:
    if target is None:
        return plan(batch, None, {}, bool)
    check_same_score_class(db, target, batch)
    keys = [*(fold.key for fold in batch.folds), *batch.failed]
    held = fold_reads.read_digests(db, target.id, keys)
    return plan(batch, target, held, partial(shares_samples, db, target))


def apply(db: Session, evaluation: Evaluation, batch: Batch, planned: Plan) -> Evaluation:
    """Write the plan's folds. The evaluation that it returns is yet to be saved."""
    dataset, was_k_fold = evaluation.dataset, False
    if planned.to_remove:
        was_k_fold = is_k_fold(db, evaluation)
        stored = fold_reads.read_folds(db, [evaluation.id])[evaluation.id]
        gone = set(planned.to_remove)
        fold_writes.remove_folds(db, evaluation.id, [f.id for f in stored if f.key in gone])
        dataset = recount_classes(db, dataset)
    dataset = learn_classes(db, dataset, batch)
    dataset = settle_positive(db, dataset, declared_positive(dataset, batch))
    if dataset.positive != evaluation.dataset.positive:  # it was measured again, and so revised
        (evaluation,) = evaluations.read_evaluations_by_id(db, [evaluation.id])
    evaluation = replace(
        evaluation,
        dataset=dataset,
        completion=after_batch(evaluation.completion, batch),
        n_folds=evaluation.n_folds - len(planned.to_remove) + len(planned.to_store),
        test_train_ratio=batch.test_train_ratio or evaluation.test_train_ratio,
    )
    if planned.to_store:
        fold_ids = fold_writes.write_folds(db, evaluation, planned.to_store)
        evaluation = with_checked_labels(db, evaluation, planned.to_store)
        store_metrics(db, evaluation, fold_ids, planned.to_store)
    if was_k_fold and len(batch.folds) < evaluation.n_folds and not is_k_fold(db, evaluation):
        raise InputError(
            f"These folds are other splits than the rest of {evaluation.name} on {dataset.name}, "
            "so replacing would blend two runs. Log them as a new --version."
        )
    if batch.higher_is_better:
        _record_directions(db, dataset, batch)
    return evaluation


def _record(db: Session, workspace: Workspace, batch: Batch) -> Receipt:
    dataset = ensure_dataset(db, workspace.experiment, batch.dataset)
    versions = evaluations.read_versions(db, dataset, batch.model)
    planned = plan_for(db, batch, candidate(versions, batch))
    before = planned.target or evaluations.open_evaluation(db, dataset, batch, workspace.git_commit)
    evaluation = apply(db, before, batch, planned)
    evaluation = replace(evaluation, completion=after_call(evaluation, batch))
    if planned.to_store or planned.to_remove or _status(evaluation) != _status(before):
        evaluation = save(db, evaluation)
    replaced = len(set(planned.to_remove).difference(batch.failed))
    return Receipt(
        evaluation,
        added=len(planned.to_store) - replaced,
        replaced=replaced,
        already_held=len(batch.folds) - len(planned.to_store),
        newest=versions[-1].version if planned.target else evaluation.version,
    )


def _record_directions(db: Session, dataset: Dataset, batch: Batch) -> None:
    stored = metrics.read_directions(db, dataset.experiment_id)
    for name, higher in batch.higher_is_better.items():
        if stored.get(name) not in (None, higher) and not batch.replace:
            raise InputError(
                f"In this experiment {'lower' if higher else 'higher'} is better for {name}. "
                "To turn that round for all its models, add --replace."
            )
    metrics.write_directions(db, dataset.experiment_id, batch.higher_is_better)


def _status(evaluation: Evaluation) -> tuple[Completion, float | None]:
    return evaluation.completion, evaluation.test_train_ratio
