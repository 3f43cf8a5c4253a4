"""Whether a gain in accuracy on one test set lies above a margin.

Tango (1998), Equivalence test and confidence interval for the difference in proportions for the
paired-sample design, Statistics in Medicine 17. It takes the variance that the margin implies, so
a handful of discordant samples cannot pass for a precise estimate.
"""

import math

from kstat.stats.student import cdf


def p_above_margin(baseline_only: int, model_only: int, n: int, margin: float) -> float:
    """One-sided, with a continuity correction of one sample."""
    if abs(margin) >= 1:
        return float(margin > 0)
    b, c = baseline_only, model_only
    # The likeliest share of samples that only the baseline gets right, if the gain is the margin.
    linear = (2 * n - c + b) * margin - b - c
    discriminant = max(linear**2 + 8 * n * b * margin * (1 - margin), 0)
    share = (math.sqrt(discriminant) - linear) / (4 * n)
    variance = n * (2 * share + margin * (1 - margin))
    return cdf(-(c - b - n * margin - 1) / math.sqrt(variance), None) if variance > 0 else 1.0
