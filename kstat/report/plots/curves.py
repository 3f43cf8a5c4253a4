"""ROC, precision-recall and cost curves."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from kstat.analysis.mean_curves import CurveSet, MeanCurve
from kstat.report.numbers import mean_and_sd
from kstat.report.plots import canvas
from kstat.report.plots.canvas import Plot


class _Look(NamedTuple):
    x: str
    y: str
    guide: tuple[list[float], list[float]]
    legend: str
    note: str


_LOOKS = {
    "roc": _Look(
        "false positive rate",
        "true positive rate",
        ([0, 1], [0, 1]),
        "roc_auc",
        "The grey line is chance.",
    ),
    "pr": _Look(
        "recall",
        "precision",
        ([0, 1], [0, 1]),
        "average_precision · break_even",
        "A marker is the break-even point, where precision equals recall.",
    ),
    "cost": _Look(
        "probability cost of the positives",
        "normalised expected cost",
        ([0, 0.5, 1], [0, 0.5, 0]),
        "expected_cost",
        "A curve is the lower envelope of the cost lines of all thresholds; lower is better. The "
        "grey line is the better of always and never saying positive.",
    ),
}
_SPREAD = "A line is the mean over folds, and its band one sd."
_MEAN_OF_CLASSES = "Each class stands against the rest; --positive picks one."
_MOST_COST_LINES = 40
# Past this many models, their bands or cost lines would hide each other's.
_FEW = 3


def draw_curves(kind: str, sets: Sequence[CurveSet], left_out: Sequence[str]) -> Plot:
    look, alone = _LOOKS[kind], len(sets) == 1
    styles = canvas.model_styles(name for found in sets for name in found.models.found)
    labels = [[_label(*item) for item in found.models.found.items()] for found in sets]
    key_width = canvas.extent([look.legend, *(t for texts in labels for t in texts)])[0] + 0.7
    key_height = max(sum(canvas.extent([t])[1] + 0.02 for t in texts) for texts in labels) + 0.35
    spread = any(c.sd is not None for found in sets for c in found.models.found.values())
    notes = [
        " ".join(
            [_SPREAD] * spread
            + [look.note]
            + [_MEAN_OF_CLASSES] * any(found.subject is None for found in sets)
        ),
        *canvas.caveats([found.models for found in sets], left_out),
    ]
    width = 4.3 if alone else max(3.3, key_width + 0.5)
    panel = (width + key_width, max(4.1, key_height + 0.8)) if alone else (width, 3.3 + key_height)
    figure, panels = canvas.sheet(len(sets), 4 if len(sets) in (4, 7, 8) else 3, panel, notes)
    for axes, found, texts in zip(panels, sets, labels, strict=True):
        models = found.models.found
        handles = [_draw(axes, kind, c, styles[n], len(models) <= _FEW) for n, c in models.items()]
        top = 1 if kind != "cost" else min(max(axes.dataLim.y1 * 1.15, 0.01), 0.52)
        axes.plot(*look.guide, color=canvas.PALE, linewidth=1, zorder=1)
        axes.set(xlim=(-0.015, 1.015), ylim=(-0.015 * top, 1.015 * top))
        axes.set(xlabel=look.x, ylabel=look.y)
        subject = f"{found.subject} against the rest" if found.subject else "mean over classes"
        canvas.title(axes, [found.models.dataset, found.models.design, subject], width - 0.6)
        axes.legend(
            handles,
            texts,
            title=look.legend,
            alignment="left",
            loc="upper left",
            bbox_to_anchor=(1.02, 1) if alone else (-0.04, -0.19),
            handlelength=2.6,
        )
    return figure


def _label(name: str, found: MeanCurve) -> str:
    numbers = " · ".join(mean_and_sd(vars(summary), 3) for summary in found.summaries.values())
    shown = canvas.wrapped(name, 34)
    return f"{shown}\n{numbers}" if len(shown) + len(numbers) > 38 else f"{numbers}  {shown}"


def _draw(axes: Axes, kind: str, found: MeanCurve, style: dict[str, Any], few: bool) -> Line2D:
    (x, y), colour = found.curve, style["color"]
    line = {"color": colour, "linestyle": style["linestyle"]}
    if found.sd is not None:
        low, high = (y - found.sd).clip(0, 1), (y + found.sd).clip(0, 1)
        axes.fill_between(x, low, high, color=colour, alpha=0.15 if few else 0.06, linewidth=0)
    if kind == "roc" and y[0] > 0:
        x, y = np.r_[0, x], np.r_[0, y]
    steps = kind == "pr" and found.source is not None
    axes.plot(x, y, drawstyle="steps-pre" if steps else "default", **line)
    if kind == "cost" and found.source is not None and few:
        ends = np.column_stack(found.source.cost_lines())
        segments = [[(0, a), (1, b)] for a, b in ends[:: len(ends) // _MOST_COST_LINES + 1]]
        faint = LineCollection(segments, colors=colour, alpha=0.2, linewidths=0.6, zorder=1)
        axes.add_collection(faint, autolim=False)
    if kind != "pr":
        return Line2D([], [], **line)
    even = found.summaries["break_even"].mean
    return axes.plot(even, even, markeredgecolor="white", markersize=7, zorder=3, **style)[0]
