"""The commands that ask questions of stored results."""

from typing import Annotated

import typer

import kstat
from kstat.cli import questions as q
from kstat.cli.options import Where, option
from kstat.report.result import Result


def compare(
    where: Where,
    models: q.Models = None,
    baseline: q.AnyBaseline = None,
    test: q.Test = None,
    adjust: q.Adjust = "holm",
    alternative: q.Alternative = "two-sided",
    margin: q.Margin = 0.0,
    rope: q.Rope = None,
) -> Result:
    """Compare models with a baseline, and publish a leaderboard.

    Example: kstat compare --baseline rbf --metric accuracy --metric f1_macro
    """
    return kstat.compare(
        models,
        baseline=baseline,
        test=test,
        adjust=adjust,
        alternative=alternative,
        margin=margin,
        rope=rope,
        **where,
    )


def rank(
    where: Where, models: q.Models = None, test: q.Test = None, adjust: q.Adjust = "holm"
) -> Result:
    """Rank models across datasets: net wins, Friedman, Wilcoxon.

    Example: kstat rank --metric accuracy --metric kappa
    """
    return kstat.rank(models, test=test, adjust=adjust, **where)


def consensus(
    where: Where, baseline: q.Baseline, models: q.Models = None, adjust: q.Adjust = "holm"
) -> Result:
    """Cross three methods with five criteria, and take the majority.

    Example: kstat consensus --baseline rbf
    """
    return kstat.consensus(models, baseline=baseline, adjust=adjust, **where)


def gate(
    where: Where,
    model: q.Model,
    baseline: q.Baseline,
    min_gain: Annotated[float | None, option("The gain to be shown. Default: 0.", "X")] = None,
    not_worse_than: Annotated[float | None, option("Or the loss to be ruled out.", "X")] = None,
    allow_unverified: Annotated[
        bool, option("Accept folds that pair without sample ids.", None, "--allow-unverified")
    ] = False,
    test: q.Test = None,
) -> Result:
    """Exit 0 only if a model is shown good enough on every dataset.

    Exits 1 if that is not shown, and 3 if the results cannot decide it.

    Example: kstat gate rbf --baseline poly --not-worse-than 0.05
    """
    return kstat.gate(
        model,
        baseline=baseline,
        min_gain=min_gain,
        not_worse_than=not_worse_than,
        allow_unverified=allow_unverified,
        test=test,
        **where,
    )


def diff(
    where: Where,
    baseline: Annotated[str, typer.Argument(metavar="BASELINE", help="NAME or NAME@VERSION.")],
    model: q.Model,
    dataset: q.Datasets = None,
    by: Annotated[str | None, option("A logged segment, group or y_true.", "SEGMENT")] = None,
    repeat: q.Repeat = None,
) -> Result:
    """Show which samples a model fixed and which it broke.

    As CSV it lists every sample that changed.

    Example: kstat diff rbf linear --by y_true
    """
    return kstat.diff(baseline, model, dataset=dataset, by=by, repeat=repeat, **where)


def show(where: Where, model: q.Model) -> Result:
    """Show one model: metrics with intervals, confusion, bias and variance.

    Example: kstat show rbf
    """
    return kstat.show(model, **where)


def power(
    where: Where,
    models: q.Models = None,
    baseline: q.AnyBaseline = None,
    effect: Annotated[float | None, option("A difference that must be found.", "X")] = None,
    error_rate: Annotated[float | None, option("Size a test set for this error rate.", "P")] = None,
    width: Annotated[float | None, option("The total width of its interval.", "W")] = None,
    test: q.Test = None,
    alternative: q.Alternative = "two-sided",
) -> Result:
    """Show how small a difference the study can detect.

    Example: kstat power --baseline rbf --effect 0.03
    """
    return kstat.power(
        models,
        baseline=baseline,
        effect=effect,
        error_rate=error_rate,
        width=width,
        test=test,
        alternative=alternative,
        **where,
    )
