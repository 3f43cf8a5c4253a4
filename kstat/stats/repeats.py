"""One answer from a per-sample test run on each repeat.

Repeats test the same samples again, so pooling them would count the same evidence many times. On
the median p-value see van de Wiel, Berkhof and van Wieringen (2009), Biostatistics 10.
"""

from collections.abc import Mapping
from dataclasses import replace

from kstat.stats.outcome import Outcome, join_notes


def median_repeat(outcomes: Mapping[int, Outcome]) -> tuple[int, Outcome]:
    """The repeat with the median p-value (the larger of the middle two), and its outcome.

    A repeat with no p-value counts as the least significant.
    """

    def weakness(repeat: int) -> tuple[float, float, int]:
        outcome = outcomes[repeat]
        return 2 if outcome.p_value is None else outcome.p_value, -abs(outcome.diff or 0), repeat

    repeat = sorted(outcomes, key=weakness)[len(outcomes) // 2]
    median = outcomes[repeat]
    p_values = [outcome.p_value for outcome in outcomes.values() if outcome.p_value is not None]
    if len(outcomes) == 1 or not p_values:
        return repeat, median
    note = (
        f"Repeat {repeat} has the median p-value of {len(outcomes)} repeats, which run from "
        f"{min(p_values):.3g} to {max(p_values):.3g}."
    )
    identical = all(outcome.identical for outcome in outcomes.values())
    return repeat, replace(median, note=join_notes(note, median.note), identical=identical)
