"""Squaring the store's record with what MLflow holds, when the record cannot be trusted."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from kstat.store.publications import Entry
from kstat.tracking.runs import FoundRun


@dataclass
class Corrections:
    remove: list[str] = field(default_factory=list)  # ids of runs in MLflow
    record: list[Entry] = field(default_factory=list)
    forget: list[Entry] = field(default_factory=list)


def corrections(
    entries: Sequence[Entry], found: Iterable[FoundRun], families: Collection[str]
) -> Corrections:
    """Keep one run for each entry, and none besides of the store's own `families`.

    Parents must come before their folds. A recorded run that is nowhere to be found was deleted
    for good, and stays so.
    """
    by_key: dict[str, list[FoundRun]] = defaultdict(list)
    for run in found:
        by_key[run.key].append(run)
    result, kept_ids = Corrections(), set()
    parents: dict[int | None, str | None] = {}
    for entry in entries:
        candidates = by_key.get(entry.key, [])
        kept = min(
            (run for run in candidates if not run.removed),
            key=lambda run: (run.deleted, run.run_id != entry.run_id, not run.finished, run.run_id),
            default=None,
        )
        if kept is None:
            lost = entry.in_doubt or any(run.run_id == entry.run_id for run in candidates)
            if lost:
                result.forget.append(entry)
            if entry.fold_id is None:
                parents[entry.evaluation_id] = None if lost else entry.run_id
            continue
        kept_ids.add(kept.run_id)
        settled = entry.settled if kept.run_id == entry.run_id else None
        if entry.fold_id is None:
            parents[entry.evaluation_id] = kept.run_id
        if entry.fold_id is not None or entry.report_id is not None:
            parent = None if entry.fold_id is None else parents[entry.evaluation_id]
            settled = 0 if kept.deleted or (kept.finished and kept.parent == parent) else None
        if (kept.run_id, settled) != (entry.run_id, entry.settled):
            result.record.append(entry._replace(run_id=kept.run_id, settled=settled))
    ours = {*families, *(entry.key for entry in entries)}
    result.remove = [
        run.run_id
        for runs in by_key.values()
        for run in runs
        if not run.deleted and run.run_id not in kept_ids and (run.removed or run.family in ours)
    ]
    return result
