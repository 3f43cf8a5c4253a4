"""Which stored evaluations a question is about."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from kstat.core.errors import NothingToCompareError, listed, unknown
from kstat.core.evaluations import Dataset, Evaluation
from kstat.core.names import Reference, parse_reference
from kstat.store.datasets import experiment_names, read_datasets
from kstat.store.evaluations import read_evaluations
from kstat.store.session import Session


@dataclass(frozen=True)
class Lineup:
    """The evaluation that each name means on one dataset; None where it has no results."""

    dataset: Dataset
    entries: dict[str, Evaluation | None]


def stored_evaluations(db: Session, experiment: str, datasets: Sequence[str]) -> list[Evaluation]:
    """All versions on the named datasets, or on all; oldest first."""
    stored = {dataset.name: dataset for dataset in read_datasets(db, experiment)}
    if not stored:
        others = experiment_names(db)
        advice = (
            f"Name another with --experiment: {listed(others)}" if others else "Use `kstat log`"
        )
        raise NothingToCompareError(f"The experiment {experiment} holds no results. {advice}.")
    for name in datasets:
        if name not in stored:
            raise unknown("dataset", name, stored)
    return read_evaluations(db, [stored[name] for name in datasets or stored])


def lineups(
    evaluations: Sequence[Evaluation], models: Sequence[str], baseline: str | None, keep_empty: bool
) -> list[Lineup]:
    """The named models, or all, and the baseline, on each dataset that has any of them.

    A bare name means the newest version, whatever its state.
    """
    named = [parse_reference(text, evaluations) for text in models]
    base = [] if baseline is None else [parse_reference(baseline, evaluations, "baseline")]
    by_dataset: dict[int, list[Evaluation]] = {}
    for evaluation in evaluations:
        by_dataset.setdefault(evaluation.dataset.id, []).append(evaluation)
    found = []
    for _, versions in sorted(by_dataset.items()):
        everyone = [Reference(model, None) for model in dict.fromkeys(v.model for v in versions)]
        entries = {str(ref): _newest(ref, versions) for ref in (*base, *(named or everyone))}
        if not named and base and base[0].version is not None:
            # The pinned baseline may be the newest version, which would then stand twice.
            pinned = entries[str(base[0])]
            entries = {n: e for n, e in entries.items() if e is not pinned or n == str(base[0])}
        if keep_empty or any(entries.values()):
            found.append(Lineup(versions[0].dataset, entries))
    return found


def left_behind(evaluations: Sequence[Evaluation]) -> dict[int, Evaluation]:
    """By id, those whose params or label have since been replaced on another dataset, and by what.

    A retraining that stops between two datasets leaves them, and no unfinished version.
    """

    def kind(e: Evaluation) -> tuple[str, str, str | None]:
        return e.model, json.dumps(e.params), None if e.version.isdecimal() else e.version

    newest = {(e.dataset.id, e.model): e for e in evaluations}
    successors: dict[object, Evaluation] = {}
    for earlier in evaluations:
        later = newest[earlier.dataset.id, earlier.model]
        if kind(later) != kind(earlier) and later.id >= successors.get(kind(earlier), later).id:
            successors[kind(earlier)] = later
    return {
        e.id: successors[kind(e)] for e in newest.values() if successors.get(kind(e), e).id > e.id
    }


def _newest(reference: Reference, versions: Sequence[Evaluation]) -> Evaluation | None:
    return next((version for version in reversed(versions) if reference.matches(version)), None)
