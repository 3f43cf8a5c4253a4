"""Storing batches of folds, all or none. Every verb that logs comes through here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from kstat.analysis.stored_metrics import computed_metrics, given_metrics, summaries_of
from kstat.api.classes import declared_positive, learn_classes
from kstat.api.mirror import publish
from kstat.api.samples import check_labels_agree, shares_samples
from kstat.api.workspace import Workspace
from kstat.core.errors import InputError
from kstat.core.evaluations import Dataset, Evaluation, State
from kstat.core.folds import Batch
from kstat.core.labels import implied_positive
from kstat.core.limits import MAX_VERSION_LENGTH, checked_name
from kstat.core.params import plain_params
from kstat.core.versions import ContradictionError, Plan, candidate, plan, state_after
from kstat.metrics.catalog import METRICS
from kstat.store import evaluations, fold_reads, fold_writes, metrics
from kstat.store.datasets import ensure_dataset, set_positive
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
            ids = [id_ for error in contradictions for id_ in error.evaluation_ids]
            raise ContradictionError(str(contradictions[0]), ids)
    return receipts


def checked(batch: Batch) -> Batch:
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
            for evaluation in evaluations.read_evaluations_by_id(db, error.evaluation_ids):
                save(db, replace(evaluation, state=State.CONFLICTED))
        publish(workspace, error.evaluation_ids)
        raise


def plan_for(db: Session, batch: Batch, target: Evaluation | None) -> Plan:
    if target is None:
        return plan(batch, None, {}, bool)
    keys = [*(fold.key for fold in batch.folds), *batch.failed]
    held = fold_reads.read_digests(db, target.id, keys)
    return plan(batch, target, held, partial(shares_samples, db, target))


def apply(db: Session, evaluation: Evaluation, batch: Batch, todo: Plan) -> Evaluation:
    """Write the plan's folds. The evaluation that it returns is yet to be saved."""
    dataset = learn_classes(db, evaluation.dataset, batch)
    dataset = settle_positive(db, dataset, declared_positive(dataset, batch))
    if dataset.positive != evaluation.dataset.positive:
        (evaluation,) = evaluations.read_evaluations_by_id(db, [evaluation.id])
    n_folds = evaluation.n_folds - len(todo.to_remove) + len(todo.to_store)
    ratio = batch.test_train_ratio or evaluation.test_train_ratio
    evaluation = replace(evaluation, dataset=dataset, n_folds=n_folds, test_train_ratio=ratio)
    if todo.to_remove:
        stored = fold_reads.read_folds(db, [evaluation.id])[evaluation.id]
        gone = set(todo.to_remove)
        fold_writes.remove_folds(db, evaluation.id, [f.id for f in stored if f.key in gone])
    if todo.to_store:
        fold_ids = fold_writes.write_folds(db, evaluation, todo.to_store)
        check_labels_agree(db, evaluation, todo.to_store)
        predicted = {
            fold_id: fold.predictions
            for fold_id, fold in zip(fold_ids, todo.to_store, strict=True)
            if fold.predictions is not None
        }
        computed = computed_metrics([*predicted], [*predicted.values()], dataset.positive)
        metrics.write_fold_metrics(
            db, evaluation, computed | given_metrics(fold_ids, todo.to_store)
        )
    if batch.higher_is_better:
        _record_directions(db, dataset, batch)
    return evaluation


def save(db: Session, evaluation: Evaluation) -> Evaluation:
    """Write the evaluation's next revision. Only a finished one has means."""
    finished = evaluation.state is State.FINISHED
    metrics.write_summaries(db, evaluation, summaries_of(db, evaluation) if finished else {})
    return evaluations.save_evaluation(db, evaluation)


def settle_positive(db: Session, dataset: Dataset, declared: str | None = None) -> Dataset:
    """Fix the positive class. If that changes it, the dataset's stored metrics follow."""
    if declared is None and dataset.positive_declared:
        return dataset
    positive = declared or implied_positive(dataset.true_classes)
    if (positive, bool(declared)) == (dataset.positive, dataset.positive_declared):
        return dataset
    settled = set_positive(db, dataset, positive, bool(declared))
    if positive != dataset.positive:
        _measure_again(db, settled)
    return settled


def _record(db: Session, workspace: Workspace, batch: Batch) -> Receipt:
    dataset = ensure_dataset(db, workspace.experiment, batch.dataset)
    versions = evaluations.read_versions(db, dataset, batch.model)
    todo = plan_for(db, batch, candidate(versions, batch))
    before = todo.target or evaluations.open_evaluation(db, dataset, batch, workspace.git_commit)
    evaluation = apply(db, before, batch, todo)
    evaluation = replace(evaluation, state=state_after(batch, todo))
    if todo.to_store or todo.to_remove or _status(evaluation) != _status(before):
        evaluation = save(db, evaluation)
    replaced = len(set(todo.to_remove).difference(batch.failed))
    return Receipt(
        evaluation,
        added=len(todo.to_store) - replaced,
        replaced=replaced,
        already_held=len(batch.folds) - len(todo.to_store),
        newest=versions[-1].version if todo.target else evaluation.version,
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


def _measure_again(db: Session, dataset: Dataset) -> None:
    for evaluation in evaluations.read_evaluations(db, [dataset]):
        stored = fold_reads.read_folds(db, [evaluation.id])[evaluation.id]
        if folds := [fold for fold in stored if fold.test_set_id is not None]:
            fold_ids = [fold.id for fold in folds]
            rows = fold_reads.read_predictions(db, dataset, folds)
            metrics.remove_fold_metrics(db, evaluation, METRICS, fold_ids)
            metrics.write_fold_metrics(
                db, evaluation, computed_metrics(fold_ids, rows, dataset.positive)
            )
            fold_writes.renew_run_keys(db, evaluation.id)
            save(db, evaluation)


def _status(evaluation: Evaluation) -> tuple[State, float | None]:
    return evaluation.state, evaluation.test_train_ratio
