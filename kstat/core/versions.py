"""Which version of a model a batch of folds belongs to."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from kstat.core.errors import InputError
from kstat.core.evaluations import Completion, Evaluation
from kstat.core.folds import Batch, Fold, FoldKey, describe_fold


class ContradictionError(InputError):
    """A batch disagrees with folds that a version holds; those versions become conflicted."""

    def __init__(self, message: str, folds: Mapping[int, Sequence[FoldKey]] | None = None) -> None:
        super().__init__(message)
        self.folds = folds or {}  # by evaluation id


@dataclass(frozen=True)
class Plan:
    target: Evaluation | None  # None opens a version
    to_store: tuple[Fold, ...]
    to_remove: tuple[FoldKey, ...] = ()


def candidate(versions: Sequence[Evaluation], batch: Batch) -> Evaluation | None:
    """The version that the batch would join, of the model's versions from oldest to newest."""

    def alike(version: Evaluation) -> bool:
        # As text, since max_features=1 is another model than max_features=1.0.
        return json.dumps(version.params) == json.dumps(batch.params)

    if batch.version is None:
        return next((v for v in versions[::-1] if alike(v) and v.imported == batch.imported), None)
    named = next((v for v in versions if v.version == batch.version), None)
    if named is not None and batch.params and not alike(named):
        ours, theirs = (
            {k: v for k, v in a.items() if k not in b or json.dumps(b[k]) != json.dumps(v)}
            for a, b in ((named.params, batch.params), (batch.params, named.params))
        )
        raise InputError(
            f"{named.name} on {batch.dataset} has the params {ours}, not {theirs}. Log other "
            "params under another --version."
        )
    if named is not None and named.imported != batch.imported:
        raise InputError(
            f"{named.name} on {batch.dataset} cannot hold both predictions and imported scores. "
            "Name another --version."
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
        {target.id: changed},
    )


def after_batch(before: Completion, batch: Batch) -> Completion:
    """Only the very folds that were contradicted, or that failed, can mend a version."""
    logged = {fold.key for fold in batch.folds}
    settled = logged.union(batch.failed) if batch.replace else set()
    failed = (before.failed - logged).union(batch.failed)
    return replace(before, contradicted=before.contradicted - settled, failed=failed)


def after_call(stored: Evaluation, batch: Batch) -> Completion:
    """A call that brings every fold of a version has said all there is, as a first one would."""
    before = stored.completion
    return before if len(batch.folds) < stored.n_folds else _with_blocks(before, {})


def while_writing(stored: Evaluation, block: str, replaced: bool) -> Completion:
    before = stored.completion
    blocks = {**before.blocks, block: stored.revision + 1}
    return replace(before, running=True, replacing=before.replacing or replaced, blocks=blocks)


def after_block(stored: Evaluation, block: str, since: int) -> Completion:
    """A block resumes those that fell silent before it began, not those that worked beside it."""
    blocks = stored.completion.blocks
    return _with_blocks(
        stored.completion,
        {other: at for other, at in blocks.items() if other != block and at > since},
    )


def _with_blocks(before: Completion, blocks: Mapping[str, int]) -> Completion:
    running = bool(blocks)
    return replace(before, running=running, replacing=before.replacing and running, blocks=blocks)


def check_resumable(stored: Evaluation, header: Batch) -> None:
    """Skipping the folds that it holds would keep the older run's beside the newer one's."""
    if stored.completion.replacing and not header.replace:
        raise InputError(
            f"{stored.name} on {header.dataset} was being replaced when its run stopped, so it "
            "holds folds of two runs. Resume it with replace=True, or name a new version."
        )


def after_contradiction(before: Completion, folds: Sequence[FoldKey]) -> Completion:
    return replace(before, contradicted=before.contradicted.union(folds))
