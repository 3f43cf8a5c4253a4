import numpy as np
import pytest
from pytest import approx
from scipy import stats

from kstat.core.errors import InputError
from kstat.stats.corrected_t import corrected_error
from kstat.stats.outcome import Hypothesis
from kstat.stats.power import (
    floors,
    repeats_needed,
    sample_size,
    smallest_detectable,
    smallest_significant,
)

SD = float(np.std([0.02, 0.01, 0.03, -0.01, 0.02, 0, 0.04, 0.01, -0.02, 0.03], ddof=1))
PLAIN = Hypothesis()


def test_the_papers_sample_size():
    assert sample_size(0.1, 0.05) == 554
    with pytest.raises(InputError, match="--error-rate"):
        sample_size(10, 0.05)


def test_repeats_do_not_pass_the_floor():
    found = [smallest_significant(corrected_error(SD, n, 1 / 9), n - 1, PLAIN) for n in (10, 100)]
    assert found == approx([0.0196, 0.0130], abs=5e-5)
    significant, detectable = floors(SD, 1 / 9, PLAIN)
    assert significant == approx(0.0123, abs=5e-5)
    assert detectable == approx((1.959964 + 0.841621) * SD / 3)
    assert repeats_needed(detectable * 0.999, SD, 10, 1 / 9, PLAIN) is None


@pytest.mark.parametrize("df", [1, 2.5, 9, 10**7])
@pytest.mark.parametrize(("alpha", "alternative"), [(0.05, "better"), (1e-6, "two-sided")])
def test_the_detectable_difference_is_found_four_times_in_five(df, alpha, alternative):
    rng = np.random.default_rng(0)
    effect = smallest_detectable(0.5, df, Hypothesis(alpha, alternative))
    t = rng.normal(effect, 0.5, 100_000) / (0.5 * np.sqrt(rng.chisquare(df, 100_000) / df))
    critical = stats.t.isf(alpha / 2 if alternative == "two-sided" else alpha, df)
    assert (t > critical).mean() == approx(0.8, abs=0.005)


@pytest.mark.parametrize("effect", [0.018, 0.02, 0.025])
def test_the_repeats_needed_are_the_fewest_that_suffice(effect):
    def power(n):
        shift = effect / (SD * np.sqrt(1 / n + 1 / 9))
        return stats.nct.sf(stats.t.isf(0.025, n - 1), n - 1, shift)

    repeats = repeats_needed(effect, SD, 10, 1 / 9, PLAIN)
    assert power(10 * repeats - 10) < 0.8 <= power(10 * repeats)
