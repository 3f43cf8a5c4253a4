"""Predictions with scores, and what a figure or a page shows of them."""

import html
import re

import numpy as np
import pandas as pd
from matplotlib.text import Text

from tests.results import k_fold, log

ODD_NAMES = ["$x^$", "_hidden", "<script>alert(1)</script>", "核函数"]


def scored(skill=1.5, noise=0, classes=("0", "1"), **design):
    """A k-fold whose probabilities favour the true class by `skill`."""
    frame = k_fold(classes=classes, **design)
    truth = frame.y_true.to_numpy()[:, None] == np.array(classes)
    odds = np.exp(np.random.default_rng(noise).normal(size=truth.shape) + skill * truth)
    chances = pd.DataFrame(odds / odds.sum(axis=1, keepdims=True), columns=list(classes))
    return frame.assign(y_pred=chances.idxmax(axis=1)).join(chances.add_prefix("proba_"))


def log_models(names, dataset="data", **design):
    """Each model is more skilled than the one before. Returns their rows."""
    frames = {name: scored(0.5 + n, n, **design) for n, name in enumerate(names)}
    for name, frame in frames.items():
        log(frame, name, dataset)
    return frames


def texts(figure):
    """All that is written on it, with each text on one line."""
    return [" ".join(text.get_text().split()) for text in figure.findobj(Text) if text.get_text()]


def legend(axes):
    return [" ".join(text.get_text().split()) for text in axes.get_legend().get_texts()]


def page_tables(page):
    """Each table's rows of cells, the header first."""
    return [
        [
            [_plain(cell) for cell in re.findall(r"<t[dh] .*?</t[dh]>", row)]
            for row in re.findall("<tr>.*?</tr>", table)
        ]
        for table in re.findall("<table>.*?</table>", page, re.DOTALL)
    ]


def page_plots(page):
    """The texts of each plot, by its title."""
    return {
        title: [_plain(text) for text in re.findall("<text.*?</text>", svg)]
        for title, svg in re.findall('aria-label="(.*?)">(.*?)</figure>', page, re.DOTALL)
    }


def _plain(markup):
    return html.unescape(re.sub("<.*?>", "", markup))
