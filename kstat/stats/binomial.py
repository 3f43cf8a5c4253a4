"""Proportions: the two-sample binomial test, and intervals.

The test is as in Dietterich (1998), Neural Computation 10. Wilson (1927), Journal of the American
Statistical Association 22. Newcombe (1998), Statistics in Medicine 17, method 10.
"""

import math

from kstat.core.errors import InputError
from kstat.stats.outcome import Hypothesis, Outcome
from kstat.stats.student import cdf, critical_value


def binomial(
    model_right: int,
    model_n: int,
    baseline_right: int,
    baseline_n: int,
    hypothesis: Hypothesis,
    shared_test_set: bool = False,
) -> Outcome:
    """A pooled z-test of two accuracies, with Newcombe's interval for their difference."""
    hypothesis.refuse_margin("binomial")
    model_low, model_high = wilson_interval(model_right, model_n, hypothesis.alpha)
    baseline_low, baseline_high = wilson_interval(baseline_right, baseline_n, hypothesis.alpha)
    model, baseline = float(model_right / model_n), float(baseline_right / baseline_n)
    diff = model - baseline
    pooled = (model_right + baseline_right) / (model_n + baseline_n)
    error = math.sqrt(pooled * (1 - pooled) * (1 / model_n + 1 / baseline_n))
    z = diff / error if error else None
    note = "binomial ignores that both models saw the same samples; mcnemar uses that pairing."
    return Outcome(
        diff,
        ci_low=diff - math.hypot(model - model_low, baseline_high - baseline),
        ci_high=diff + math.hypot(model_high - model, baseline - baseline_low),
        statistic=z,
        p_value=1.0 if z is None else hypothesis.p_value(cdf(-z, None), cdf(z, None)),
        note=note if shared_test_set else None,
        identical=shared_test_set and z is None,
        standard_error=error or None,
    )


def wilson_interval(successes: int, n: int, alpha: float) -> tuple[float, float]:
    if n < 1 or not 0 <= successes <= n:
        raise InputError(f"{successes} of {n} is no proportion.")
    z = critical_value(alpha / 2, None)
    reach = z * math.sqrt(successes / n * (n - successes) + z * z / 4)
    centre, total = successes + z * z / 2, n + z * z
    return (
        float((centre - reach) / total) if successes else 0.0,
        float((centre + reach) / total) if successes < n else 1.0,
    )
