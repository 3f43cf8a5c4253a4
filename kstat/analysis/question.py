"""What the user asks of the stored results."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kstat.core.errors import InputError, unknown
from kstat.stats.adjust import ADJUSTMENTS
from kstat.stats.outcome import Hypothesis

# By (true, predicted), or as the command line spells them: TRUE:PREDICTED=X.
Costs = Mapping[tuple[object, object], float] | Sequence[str] | str | None


@dataclass(frozen=True)
class Question:
    models: Sequence[str] = ()
    baseline: str | None = None
    datasets: Sequence[str] = ()
    metrics: Sequence[str] = ()
    test: str | None = None
    hypothesis: Hypothesis = field(default_factory=Hypothesis)
    adjust: str = "holm"
    rope: float | None = None
    repeat: int | None = None
    positive: object = None
    costs: Costs = None
    test_train_ratio: float | None = None

    def __post_init__(self) -> None:
        if self.adjust not in ADJUSTMENTS:
            raise unknown("adjustment", self.adjust, ADJUSTMENTS)
        if self.rope is not None and not 0 <= self.rope < math.inf:
            raise InputError(f"--rope must be 0 or more, in the metric's units; got {self.rope}.")
