"""Options that mean the same in every command of analysis."""

from typing import Annotated, Any

import typer

from kstat.cli.options import option

Models = Annotated[
    list[str] | None,
    typer.Argument(metavar="MODEL", help="NAME or NAME@VERSION. Default: all."),
]
Model = Annotated[str, typer.Argument(metavar="MODEL", help="NAME or NAME@VERSION.")]
Baseline = Annotated[str, option("The model to compare with.", "MODEL")]
AnyBaseline = Annotated[
    str | None, option("The model to compare with. Default: the best.", "MODEL")
]
Datasets = Annotated[list[str] | None, option("Only this dataset; repeatable.", "NAME")]
Metrics = Annotated[list[str] | None, option("The metric to judge by; repeatable.", "NAME")]
Test = Annotated[str | None, option("The test. Default: the one that suits the design.", "NAME")]
Alpha = Annotated[float, option("The significance level.", "X")]
Adjust = Annotated[str, option("holm, bonferroni, bh or none.", "NAME")]
Alternative = Annotated[str, option("two-sided, better or worse.", "NAME")]
Margin = Annotated[float, option("Test against this gain instead of 0.", "X")]
Rope = Annotated[float | None, option("Add the chances of a difference beyond or within ±X.", "X")]
Repeat = Annotated[int | None, option("Use only this repeat.", "N")]
Positive = Annotated[str | None, option("The positive class, for this question only.", "LABEL")]
Costs = Annotated[
    list[str] | None, option("A cost, for the metric cost; repeatable.", "TRUE:PREDICTED=X")
]
Ratio = Annotated[
    str | None, option("Test size over training size, where none was logged: 1/9.", "R")
]


def question_options(
    *,
    dataset: Datasets = None,
    metric: Metrics = None,
    alpha: Alpha = 0.05,
    repeat: Repeat = None,
    positive: Positive = None,
    cost: Costs = None,
    test_train_ratio: Ratio = None,
) -> dict[str, Any]:
    return dict(locals())
