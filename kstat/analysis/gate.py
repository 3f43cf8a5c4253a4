"""Whether a comparison is enough to let a model through."""

from enum import IntEnum

import numpy as np

from kstat.analysis.duels import Duel, Verdict
from kstat.analysis.matches import Match
from kstat.analysis.procedures import suits
from kstat.analysis.sample_tests import agreement
from kstat.analysis.trials import Trial
from kstat.core.design import Identity, Kind
from kstat.stats.tango import p_above_margin


class Decision(IntEnum):
    """As exit statuses; the highest of several decides."""

    PASSED = 0
    NOT_SHOWN = 1
    UNDECIDABLE = 3


def decide(duel: Duel, alpha: float, allow_unverified: bool) -> tuple[Decision, str | None]:
    """With the reason, if the duel's own note does not give it."""
    p_value = duel.p_value
    if p_value is None:
        return Decision.UNDECIDABLE, None
    if not allow_unverified and (not duel.match or duel.match.pairing.identity is not Identity.IDS):
        why = "The pairing is not verified by sample ids. Log them, or add --allow-unverified."
        return Decision.UNDECIDABLE, why
    if duel.match and (missing := _whats_missing(duel.match)):
        return Decision.UNDECIDABLE, missing
    if p_value >= alpha:
        return Decision.NOT_SHOWN, None
    if (doubt := _score_test(duel)) >= alpha:
        why = f"Too few samples differ to trust that p-value: Tango's score test gives {doubt:.3f}."
        return Decision.NOT_SHOWN, why
    return Decision.PASSED, None


def _whats_missing(match: Match) -> str | None:
    if stale := [entry.name for entry in (match.model, match.baseline) if entry.staleness]:
        return (
            f"A gate needs the same {stale[0]} on every dataset; name its version, or a --dataset."
        )
    if match.has_uneven_seeds:
        return "A gate needs every seed on every test set."
    if match.design.kind is not Kind.LEAVE_ONE_OUT and np.isnan(match.differences).any():
        return "A gate needs the metric on every fold; stratify the folds, or use fewer."
    return None


def _score_test(duel: Duel) -> float:
    """A second p-value for a margin on plain accuracy, where the jackknife is easily too sure."""
    match = duel.match
    if match is None or duel.verdict is Verdict.IDENTICAL or not match.hypothesis.margin:
        return 0.0
    if match.has_seeds or match.design.kind is not Kind.ONE_TEST_SET or not suits("mcnemar", match):
        return 0.0
    table = agreement(match, Trial([0], [0]))
    return p_above_margin(table[1], table[2], sum(table), match.hypothesis.margin)
