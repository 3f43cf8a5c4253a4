"""From a difference and its standard error to an outcome, by Student's t or the normal curve."""

from collections.abc import Sequence
from functools import lru_cache

from scipy import special

from kstat.stats.outcome import NOISE, Hypothesis, Outcome, join_notes


def cdf(x: float, df: float | None) -> float:
    return float(special.ndtr(x) if df is None else special.stdtr(df, x))


@lru_cache(maxsize=256)
def critical_value(tail: float, df: float | None) -> float:
    """The value that is exceeded with probability `tail`."""
    return -float(special.ndtri(tail) if df is None else special.stdtrit(df, tail))


def satterthwaite_df(parts: Sequence[tuple[float, float]]) -> float:
    """The degrees of freedom of a sum of variances, from each (variance, degrees of freedom)."""
    total = sum(variance for variance, _ in parts)
    return float(1 / sum((variance / total) ** 2 / df for variance, df in parts))


def t_outcome(
    diff: float,
    error: float,
    df: float | None,
    hypothesis: Hypothesis,
    scale: float = 1.0,
    note: str | None = None,
) -> Outcome:
    """`scale` is the size of the values that were subtracted; it tells noise from a difference."""
    noise = NOISE * max(scale, abs(diff))
    diff = diff if abs(diff) > noise else 0.0
    excess = diff - hypothesis.margin
    excess = excess if abs(excess) > noise else 0.0
    if error <= noise:
        # Not p = 0.5 on one side: differences that all equal the margin show nothing.
        p_value = hypothesis.p_value(float(excess <= 0), float(excess >= 0))
        if diff:
            note = join_notes("The difference has zero variance, so there is no statistic.", note)
        return Outcome(diff, diff, diff, None, df, p_value, note, not diff, 0.0, df)
    t = excess / error
    p_value = hypothesis.p_value(cdf(-t, df), cdf(t, df))
    reach = critical_value(hypothesis.alpha / 2, df) * error
    return Outcome(diff, diff - reach, diff + reach, t, df, p_value, note, False, error, df)
