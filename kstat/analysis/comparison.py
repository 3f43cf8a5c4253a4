"""Each model against a baseline, on each dataset and metric."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from kstat.analysis.criteria import Criterion
from kstat.analysis.duels import Duel, Verdict, judged_duels, refuse_if_unsuited
from kstat.analysis.entries import Entry
from kstat.analysis.obstacles import Obstacle, Unsuited
from kstat.analysis.panels import Panel
from kstat.analysis.question import Question
from kstat.core.errors import InputError
from kstat.core.evaluations import Summary
from kstat.stats.bayesian import posterior
from kstat.stats.outcome import join_notes

FIELDS = (
    *("dataset", "model", "version", "baseline", "metric", "positive", "test", "design"),
    *("pairing", "n_folds", "mean", "sd", "diff", "ci_low", "ci_high", "statistic", "df"),
    *("p_value", "p_adjusted", "verdict", "note"),
)
ROPE_FIELDS = ("p_better", "p_equivalent", "p_worse")


@dataclass(frozen=True)
class Standing:
    """One model's line of a leaderboard."""

    name: str
    duel: Duel | None  # None for the baseline
    row: dict[str, Any]


@dataclass(frozen=True)
class Leaderboard:
    """One dataset and metric, best model first."""

    dataset: str
    criterion: Criterion
    baseline: str
    standings: Sequence[Standing]
    family_size: int


def leaderboards(
    panels: Sequence[Panel], metrics: Sequence[str], question: Question
) -> list[Leaderboard]:
    hypothesis = question.hypothesis
    if question.baseline is None and (hypothesis.margin or hypothesis.alternative != "two-sided"):
        raise InputError(
            "A one-sided test or a margin needs a --baseline that the data did not choose."
        )
    boards = [_leaderboard(p, p.criterion(metric), question) for p in panels for metric in metrics]
    for metric in metrics:
        duels = [s.duel for b in boards if b.criterion.name == metric for s in b.standings]
        refuse_if_unsuited([duel for duel in duels if duel is not None])
    return boards


def summary_or_reason(panel: Panel, name: str, criterion: Criterion) -> Summary | Obstacle:
    try:
        summary = panel.entry(name).summary(criterion)
    except Obstacle as obstacle:
        return obstacle
    return summary or Obstacle(f"{criterion.name} is undefined on every fold of {name}.")


def _leaderboard(panel: Panel, criterion: Criterion, question: Question) -> Leaderboard:
    summaries = {name: summary_or_reason(panel, name, criterion) for name in panel.members}
    means = {n: criterion.sign * s.mean for n, s in summaries.items() if isinstance(s, Summary)}
    # Rounded, so that rounding noise orders accuracy and error rate alike.
    order = sorted(summaries, key=lambda n: (n not in means, -float(f"{means.get(n, 0):.11g}"), n))
    baseline = order[0] if question.baseline is None else question.baseline
    if question.baseline is None:  # the data chose it, so any pair could have been the one shown
        pairs = [(worse, better) for better, worse in combinations(order, 2)]
    else:
        pairs = [(name, baseline) for name in order if name != baseline]
    family = judged_duels(panel, pairs, criterion, question)
    duels = {duel.model: duel for duel in family if duel.baseline == baseline}
    if not pairs and isinstance(reason := summaries[baseline], Unsuited):
        raise InputError(str(reason))
    standings = []
    for name in order:
        row = _row(panel, name, baseline, criterion, summaries[name], question)
        if duel := duels.get(name):
            row |= _duel_fields(duel, criterion, question, row["note"])
        standings.append(Standing(name, duel, row))
    standings.sort(key=lambda s: s.row["verdict"] == Verdict.NOT_COMPARABLE)
    _describe_baseline(standings)
    return Leaderboard(panel.dataset.name, criterion, baseline, standings, len(pairs))


def _row(
    panel: Panel,
    name: str,
    baseline: str,
    criterion: Criterion,
    summary: Summary | Obstacle,
    question: Question,
) -> dict[str, Any]:
    member = panel.members[name]
    row: dict[str, Any] = dict.fromkeys(FIELDS + (() if question.rope is None else ROPE_FIELDS))
    row |= {
        "dataset": panel.dataset.name,
        "model": member.evaluation.model if member.evaluation else name,
        "version": member.evaluation and member.evaluation.version,
        "baseline": baseline,
        "metric": criterion.name,
        "positive": criterion.shown_positive,
        "design": member.layout.design().name if isinstance(member, Entry) else None,
    }
    if isinstance(summary, Obstacle):
        return row | {"verdict": Verdict.NOT_COMPARABLE.value, "note": str(summary)}
    total = len(panel.entry(name).folds)
    if summary.n_folds < total:
        row["note"] = f"Undefined on {total - summary.n_folds} of {total} folds."
    return row | {**vars(summary), "verdict": Verdict.BASELINE.value}


def _duel_fields(
    duel: Duel, criterion: Criterion, question: Question, own_note: str | None
) -> dict[str, Any]:
    outcome, sign = duel.outcome, criterion.sign
    fields: dict[str, Any] = {"verdict": duel.verdict.value, "note": duel.note}
    if duel.match is not None:
        pairing = duel.match.pairing
        fields |= {"design": pairing.model.name, "pairing": pairing.identity.value}
    if outcome is None or outcome.diff is None:
        return fields

    def in_own_units(value: float | None) -> float | None:
        return value and sign * value

    low, high = (in_own_units(end) for end in (outcome.ci_low, outcome.ci_high)[::sign])
    signed = duel.procedure is not None and duel.procedure.signed
    fields |= {
        "test": duel.procedure and duel.procedure.name,
        "pairing": fields.get("pairing", "unpaired"),
        "diff": in_own_units(outcome.diff),
        "ci_low": low,
        "ci_high": high,
        "statistic": in_own_units(outcome.statistic) if signed else outcome.statistic,
        "df": outcome.df,
        "p_value": outcome.p_value,
        "p_adjusted": duel.p_adjusted,
        "note": duel.note
        if "Undefined on" in (duel.note or "")
        else join_notes(own_note, duel.note),
    }
    if question.rope is not None and (chances := posterior(outcome, question.rope)):
        fields |= chances._asdict()
    return fields


def _describe_baseline(standings: Sequence[Standing]) -> None:
    """The baseline's row names the test and pairing too, where its rivals agree on them."""
    for field in ("test", "pairing"):
        values = {standing.row[field] for standing in standings} - {None}
        for standing in standings:
            if standing.duel is None and len(values) == 1:
                (standing.row[field],) = values
