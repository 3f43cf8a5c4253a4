"""How often kstat's tests find a difference that is not there, and one that is.

    python -m benchmarks.false_alarms [--scale 0.1]

Prints the tables of docs/statistics.md. Exits 1 if a design that is held to 6.5% exceeds it.
"""

import argparse
import logging
import math
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.simulation import studies
from benchmarks.simulation.analyses import (
    HYPOTHESIS,
    LABEL_METRICS,
    TESTS,
    Fitted,
    check_against_compare,
)
from benchmarks.simulation.learners import LEARNERS, Learner
from benchmarks.simulation.studies import BASELINE_SHIFT, BETTER_SHIFT, Task

LIMIT = 6.5
# Data sets. With 4,000, the limit lies 4.4 standard errors above 5%.
_HELD, _OTHER, _POWER = 4000, 2000, 1000
_CHECKED_STUDIES, _CHECKED_FITS = 2, 3

Rates = dict[tuple[str, str, str], float]  # in %, by test, metric and learner


@dataclass(frozen=True)
class Design:
    name: str
    draw: Callable[[np.random.Generator, float], list[Task]]
    defaults: dict[str, str]  # kstat's test for each metric
    naive: dict[str, Sequence[str]] = field(default_factory=dict)  # the metrics of other tests
    held: bool = False  # its defaults must stay within the limit

    @property
    def tests(self) -> dict[str, Sequence[str]]:
        chosen = self.defaults.items()
        return {test: [m for m, t in chosen if t == test] for _, test in chosen} | self.naive

    def studies(self, shift: float, count: int) -> Iterator[list[Task]]:
        """Seeded by its name, so that no design's figures depend on the others."""
        random = np.random.default_rng([zlib.crc32(self.name.encode()), shift != BASELINE_SHIFT])
        return (self.draw(random, shift) for _ in range(count))


def _k_fold(repeats: int, folds: int, held: bool = False) -> Design:
    draw = partial(studies.cross_validation, repeats=repeats, folds=folds)
    defaults = dict.fromkeys(LABEL_METRICS, "corrected-t")
    return Design(f"{repeats} x {folds}-fold", draw, defaults, {"paired-t": LABEL_METRICS}, held)


def _rows(name: str, held: bool = False, **settings: float) -> Design:
    defaults = {"accuracy": "mcnemar", "f1": "jackknife", "roc_auc": "delong"}
    return Design(name, partial(studies.one_test_set, rows=300, **settings), defaults, held=held)


def _seeds(model: int, baseline: int, **naive: Sequence[str]) -> Design:
    name = f"{model} seeds" + (f" against {baseline}" if baseline != model else " each")
    draw = partial(studies.one_test_set, rows=2000, seeds=(model, baseline))
    defaults = dict.fromkeys(LABEL_METRICS, "jackknife")
    return Design(name, draw, defaults, naive, held=min(model, baseline) >= 5)


def _groups(count: int) -> Design:
    draw = partial(studies.one_test_set, rows=300, n_groups=count)
    defaults = dict.fromkeys(LABEL_METRICS, "jackknife")
    return Design(f"{count} groups", draw, defaults, {"mcnemar": ["accuracy"]}, held=True)


DESIGNS = (
    _k_fold(10, 10),
    _k_fold(15, 2, held=True),
    _rows("One test set", held=True),
    _rows("One test set, 5% positive", held=True, positive_share=0.05),
    _seeds(3, 3),
    _seeds(5, 5, **{"paired-t": LABEL_METRICS, "mcnemar": ["accuracy"]}),
    _seeds(10, 5),
    _seeds(5, 1),
    _groups(30),
    _groups(10),
)


def fit(learner: Learner, tasks: Sequence[Task]) -> Fitted:
    return Fitted(tasks, [task.predictions(learner) for task in tasks])


def check(design: Design) -> None:
    """That the learners are scikit-learn's, and the p-values those of `kstat.compare`."""
    for tasks in design.studies(BASELINE_SHIFT, _CHECKED_STUDIES):
        for learner in LEARNERS:
            learner.check(*(array[:_CHECKED_FITS] for array in islice(tasks[0], 3)))
            check_against_compare(fit(learner, tasks), design.defaults)


def rates(design: Design, shift: float, count: int) -> Rates:
    """Verdicts of either sign where the blocks are equal; else only those of the right sign."""
    found: Counter[tuple[str, str, str]] = Counter()
    cells = [(test, metric) for test, metrics in design.tests.items() for metric in metrics]
    for tasks in design.studies(shift, count):
        for learner in LEARNERS:
            fitted = fit(learner, tasks)
            for test, metric in cells:
                outcome = TESTS[test](fitted, metric)
                decided = outcome.p_value is not None and outcome.p_value < HYPOTHESIS.alpha
                counts = decided and (shift == BASELINE_SHIFT or outcome.diff > 0)
                found[test, metric, learner.name] += counts
    return {cell: 100 * times / count for cell, times in found.items()}


def false_alarm_lines(design: Design, found: Rates, count: int) -> Iterator[str]:
    error = 100 * math.sqrt(HYPOTHESIS.alpha * (1 - HYPOTHESIS.alpha) / count)
    for test, metrics in design.tests.items():
        title = f"naive: {test}" if test in design.naive else f"`{test}`"
        figures = _figures(found, test, metrics, _marked)
        yield _line(design.name, title, " / ".join(metrics), *figures, f"{error:.1f}")


def power_lines(design: Design, found: Rates) -> Iterator[str]:
    for test, metrics in design.tests.items():
        if test not in design.naive:
            figures = _figures(found, test, metrics, "{:.0f}".format)
            yield _line(design.name, f"`{test}`", " / ".join(metrics), *figures)


def _figures(
    found: Rates, test: str, metrics: Sequence[str], show: Callable[[float], str]
) -> list[str]:
    return [" / ".join(show(found[test, m, learner.name]) for m in metrics) for learner in LEARNERS]


def _marked(rate: float) -> str:
    return f"**{rate:.1f}**" if rate > LIMIT else f"{rate:.1f}"


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _header(*last: str) -> str:
    numbers = [*(learner.name for learner in LEARNERS), *last]
    return f"{_line('Design', 'Test', 'Metric', *numbers)}\n|---|---|---|{'--:|' * len(numbers)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scale", type=float, default=1.0, help="a factor on the data sets")
    scale = parser.parse_args().scale
    logging.getLogger("kstat").setLevel(logging.WARNING)
    for design in DESIGNS:
        check(design)

    missed = []
    print(f"False alarms in %, bold above {LIMIT}\n\n{_header('SE')}")
    for design in DESIGNS:
        count = math.ceil(scale * (_HELD if design.held else _OTHER))
        found = rates(design, BASELINE_SHIFT, count)
        print(*false_alarm_lines(design, found, count), sep="\n", flush=True)
        worst = max(rate for (test, *_), rate in found.items() if test not in design.naive)
        if design.held and worst > LIMIT:
            missed.append(f"{design.name} ({worst:.1f}%)")

    count = math.ceil(scale * _POWER)
    print(f"\nPower in %, with an SE of at most {50 / math.sqrt(count):.1f}\n\n{_header()}")
    for design in DESIGNS:
        print(*power_lines(design, rates(design, BETTER_SHIFT, count)), sep="\n", flush=True)
    if missed:
        raise SystemExit(f"Above {LIMIT}%: {', '.join(missed)}")


if __name__ == "__main__":
    with threadpool_limits(1):  # the matrices are too small to gain from threads
        main()
