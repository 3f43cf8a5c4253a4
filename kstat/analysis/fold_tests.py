"""Tests on the differences of fold metrics."""

from dataclasses import replace

import numpy as np

from kstat.analysis.matches import Match
from kstat.core.arrays import FloatArray
from kstat.core.design import Kind
from kstat.stats import corrected_t, five_by_two
from kstat.stats.mean import mean_difference
from kstat.stats.outcome import Outcome, join_notes


def corrected(match: Match) -> Outcome:
    ratio, given = match.required_ratio(), match.question.test_train_ratio
    outcome = corrected_t.corrected_t(match.differences, ratio, match.hypothesis, match.scale)
    outcome, note = _unless_tied_by_chance(match, outcome), None
    if ratio != match.ratio:
        note = "The test sets are draws from one small pool, so they count for little more than it."
    elif given and not np.isclose(given, ratio, rtol=0.01):
        note = f"The logged sizes give a ratio of {ratio:.3g}; --test-train-ratio was not needed."
    return replace(outcome, note=join_notes(outcome.note, note)) if note else outcome


def paired(match: Match) -> Outcome:
    outcome = corrected_t.paired_t(match.differences, match.hypothesis, match.scale)
    return _unless_tied_by_chance(match, outcome)


def mean(match: Match) -> Outcome:
    differences = match.differences
    if match.design.kind is Kind.LEAVE_ONE_OUT:  # its value is pooled, not a mean over folds
        ours, theirs = match.model.summary(match.criterion), match.baseline.summary(match.criterion)
        gain = ours.mean - theirs.mean if ours and theirs else np.nan
        pooled = mean_difference(np.array([match.criterion.sign * gain]), match.hypothesis)
        return replace(pooled, identical=pooled.identical and not np.nansum(np.abs(differences)))
    return mean_difference(differences, match.hypothesis, match.scale)


def five_by_two_t(match: Match) -> Outcome:
    return five_by_two.five_by_two_t(_by_repeat(match), match.hypothesis, match.scale)


def five_by_two_f(match: Match) -> Outcome:
    return five_by_two.five_by_two_f(_by_repeat(match), match.hypothesis, match.scale)


def _unless_tied_by_chance(match: Match, outcome: Outcome) -> Outcome:
    """Zero variance gives p = 0, but counts on a few folds are often equal: one sample each."""
    if outcome.standard_error != 0 or outcome.p_value or not outcome.diff:
        return outcome
    if not match.baseline.has_predictions:
        return outcome
    hypothesis, signs = match.hypothesis, float(np.isfinite(match.differences).sum())
    if match.criterion.counts_right_rows:
        tested = sum(match.baseline.folds[f[0]].n_test or 0 for f in match.design.splits.values())
        signs = max(signs, round(abs(outcome.diff - hypothesis.margin) * tested))
    p_value = hypothesis.p_value(0.5**signs, 0.5**signs)
    if p_value < hypothesis.alpha:
        return outcome
    note = "The folds' differences are equal, but too few to rule out chance: p is the sign test's."
    return Outcome(outcome.diff, p_value=p_value, note=note)


def _by_repeat(match: Match) -> FloatArray:
    """Repeats x folds, in the baseline's numbering."""
    design = match.design
    first_folds = [[design.splits[key][0] for key in keys] for keys in design.repeats.values()]
    return match.differences[design.split_of_fold[first_folds]]
