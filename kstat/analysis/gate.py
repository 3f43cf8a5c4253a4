"""Whether a comparison is enough to let a model through."""

from enum import IntEnum

from kstat.analysis.duels import Duel
from kstat.core.design import Identity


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
    return Decision.PASSED if p_value < alpha else Decision.NOT_SHOWN, None
