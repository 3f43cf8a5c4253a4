"""The command line that asks a question again."""

import shlex
from collections.abc import Mapping

from kstat.analysis.question import Question
from kstat.core.names import several
from kstat.core.text import as_text
from kstat.stats.outcome import Hypothesis


def command_line(verb: str, question: Question, experiment: str | None) -> str:
    """Without the options that have their usual values."""
    hypothesis, costs = question.hypothesis, question.costs or ()
    if isinstance(costs, Mapping):
        costs = [f"{as_text(t)}:{as_text(p)}={cost}" for (t, p), cost in costs.items()]
    settings = [
        ("baseline", question.baseline, None),
        *(("dataset", name, None) for name in question.datasets),
        *(("metric", name, None) for name in question.metrics),
        ("test", question.test, None),
        ("alpha", hypothesis.alpha, Hypothesis.alpha),
        ("adjust", question.adjust, Question.adjust),
        ("alternative", hypothesis.alternative, Hypothesis.alternative),
        ("margin", hypothesis.margin, Hypothesis.margin),
        ("rope", question.rope, None),
        ("repeat", question.repeat, None),
        ("positive", question.positive, None),
        *(("cost", cost, None) for cost in several(costs)),
        ("test-train-ratio", question.test_train_ratio, None),
        ("experiment", experiment, None),
    ]
    options = [(f"--{name}", as_text(value)) for name, value, usual in settings if value != usual]
    return shlex.join(["kstat", verb, *question.models, *(word for o in options for word in o)])
