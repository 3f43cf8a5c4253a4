"""Which version of a model a batch of folds belongs to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from kstat.core.errors import InputError
from kstat.core.evaluations import Evaluation, State
from kstat.core.folds import Batch, Fold, FoldKey, describe_fold


class ContradictionError(InputError):
    """A batch disagrees with folds that a version holds; those versions become conflicted."""

    def __init__(self, message: str, evaluation_ids: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.evaluation_ids = evaluation_ids


@dataclass(frozen=True)
class Plan:
    target: Evaluation | None  # None opens a version
    to_store: tuple[Fold, ...]
    to_remove: tuple[FoldKey, ...] = ()


def candidate(versions: Sequence[Evaluation], batch: Batch) -> Evaluation | None:
    """The version that the batch would join, of the model's versions from oldest to newest."""
    if batch.version is None:
        return next((v for v in reversed(versions) if v.params == batch.params), None)
    named = next((v for v in versions if v.version == batch.version), None)
    if named is not None and batch.params and named.params != batch.params:
        raise InputError(
            f"{named.name} on {batch.dataset} has the params {dict(named.params)}, not "
            f"{dict(batch.params)}. Log other params under another --version."
        )
    return named


def next_version(versions: Sequence[Evaluation]) -> tuple[int, str]:
    """The next version's number, and its name unless the user gives one."""
    number = max((version.version_number for version in versions), default=0) + 1
    taken = {version.version for version in versions}
    return number, next(name for name in map(str, count(number)) if name not in taken)


def plan(
    batch: Batch,
    target: Evaluation | None,
    held: Mapping[FoldKey, str],
    shares_samples: Callable[[Fold], bool],
) -> Plan:
    """What to do with the batch, given the digests of those of its folds that `target` holds.

    `shares_samples` tells whether a fold has a sample in common with the stored one of its number.
    """
    if target is None:
        return Plan(None, batch.folds)
    # A fold that had a result and now failed contradicts it too.
    changed = [f.key for f in batch.folds if held.get(f.key, f.digest) != f.digest]
    changed += [key for key in batch.failed if key in held]
    if not changed or batch.replace:
        differing = tuple(fold for fold in batch.folds if held.get(fold.key) != fold.digest)
        return Plan(target, differing, tuple(changed))

    where = f"{target.name} on {batch.dataset}"
    unnumbered = [fold for fold in batch.folds if not fold.numbered and fold.predictions]
    if unnumbered and not shares_samples(unnumbered[0]):
        raise InputError(
            f"{where} holds a fold with other samples than these, and neither has a number of "
            "its own. Number each fold with --fold; for a new test set, name a new --version."
        )
    if batch.version is None and len(held) == target.n_folds:
        return Plan(None, batch.folds)
    raise ContradictionError(
        f"{where} already holds other results for {describe_fold(changed[0])}, so it is now "
        "marked conflicted. To correct its folds, log them with --replace; to keep a re-run "
        "apart, give all its folds a new --version; if this is another repeat, give --repeat.",
        [target.id],
    )


def state_after(batch: Batch, todo: Plan) -> State:
    """The state of the version that a call has logged to."""
    target = todo.target
    if batch.failed:
        return State.INCOMPLETE
    if target is None:
        return State.FINISHED
    if target.state is State.CONFLICTED:
        return State.FINISHED if batch.replace else State.CONFLICTED
    # Only a batch with all of its folds and more shows that what was missing is there now.
    covered = len(batch.folds) - len(todo.to_store) + len(todo.to_remove) == target.n_folds
    started = target.n_folds or target.state is State.INCOMPLETE
    return State.FINISHED if covered and todo.to_store and started else target.state
