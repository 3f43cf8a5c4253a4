"""kstat's tests on a simulated study, without the cost of a store, and the same through one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

import kstat
from benchmarks.harness import scratch
from benchmarks.simulation.studies import POSITIVE, Task
from kstat.core.arrays import FloatArray
from kstat.core.folds import Predictions
from kstat.metrics.catalog import METRICS
from kstat.metrics.measure import measure
from kstat.metrics.omission import jackknife_blocks, without_each_block
from kstat.stats.corrected_t import corrected_t, paired_t
from kstat.stats.delong import delong
from kstat.stats.jackknife import Omissions, jackknife
from kstat.stats.mcnemar import mcnemar
from kstat.stats.outcome import Hypothesis, Outcome

HYPOTHESIS = Hypothesis()
LABEL_METRICS = ("accuracy", "f1")


@dataclass
class Fitted:
    """One learner's predictions in one study: the model's side, then the baseline's."""

    tasks: Sequence[Task]
    sides: Sequence[Sequence[Predictions]]

    @cached_property
    def values(self) -> list[dict[str, FloatArray]]:
        return [measure(map(METRICS.get, LABEL_METRICS), side, POSITIVE) for side in self.sides]

    def differences(self, metric: str) -> FloatArray:
        return self.values[0][metric] - self.values[1][metric]


def _corrected_t(fitted: Fitted, metric: str) -> Outcome:
    task = fitted.tasks[0]
    ratio = task.y_test.size / task.y_train.size
    return corrected_t(fitted.differences(metric), ratio, HYPOTHESIS)


def _paired_t(fitted: Fitted, metric: str) -> Outcome:
    return paired_t(fitted.differences(metric), HYPOTHESIS)


def _mcnemar(fitted: Fitted, metric: str) -> Outcome:
    """On the first seed, if there are several."""
    ours, theirs = (side[0].y_true == side[0].y_pred for side in fitted.sides)
    return mcnemar((theirs & ~ours).sum(), (ours & ~theirs).sum(), len(ours), HYPOTHESIS)


def _delong(fitted: Fitted, metric: str) -> Outcome:
    scores = (side[0].scores[:, 0] for side in fitted.sides)
    return delong(fitted.tasks[0].y_test[0], *scores, HYPOTHESIS)


def _jackknife(fitted: Fitted, metric: str) -> Outcome:
    blocks = jackknife_blocks(METRICS[metric], len(fitted.sides[0][0]), fitted.tasks[0].groups)
    omissions = []
    for side, values in zip(fitted.sides, fitted.values, strict=True):
        omitted = [without_each_block(METRICS[metric], seed, blocks, POSITIVE) for seed in side]
        omissions.append(Omissions(values[metric], np.mean(omitted, axis=0)))
    return jackknife(*omissions, None if blocks is None else np.bincount(blocks), HYPOTHESIS)


TESTS: dict[str, Callable[[Fitted, str], Outcome]] = {
    "corrected-t": _corrected_t,
    "paired-t": _paired_t,
    "mcnemar": _mcnemar,
    "delong": _delong,
    "jackknife": _jackknife,
}


def check_against_compare(fitted: Fitted, defaults: dict[str, str]) -> None:
    """`kstat.compare` must choose these tests for these metrics, and give the same p-values."""
    with scratch():
        for name, task, side in zip(("model", "baseline"), fitted.tasks, fitted.sides, strict=True):
            _log(name, task, side)
        rows = kstat.compare(baseline="baseline", metric=[*defaults], publish=False).rows
    stored = {row["metric"]: row for row in rows if row["model"] == "model"}
    for metric, test in defaults.items():
        row, p_value = stored[metric], TESTS[test](fitted, metric).p_value
        both = np.array([p_value, row["p_value"]], dtype=float)
        if row["test"] != test or not np.isclose(*both, rtol=1e-6, atol=0, equal_nan=True):
            raise SystemExit(f"The simulation's {test} gives p = {p_value}; compare gives {row}.")


def _log(name: str, task: Task, side: Sequence[Predictions]) -> None:
    """With no training size, so that kstat finds the ratio by itself."""
    seeded = (task.ids == task.ids[0]).all()
    with kstat.evaluation(name, publish=False) as evaluation:
        for number, (ids, fold) in enumerate(zip(task.ids, side, strict=True)):
            evaluation.log_fold(
                0 if seeded else number,
                fold.y_true,
                fold.y_pred,
                repeat=number if seeded else None,
                ids=ids,
                y_score=fold.scores[:, 0],
                groups=task.groups,
            )
