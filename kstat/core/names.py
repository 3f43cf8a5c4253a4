"""The names by which users pick models, versions and datasets."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from kstat.core.errors import unknown
from kstat.core.evaluations import Evaluation

Names = str | Iterable[str] | None


class Reference(NamedTuple):
    """`rbf` or `rbf@2`."""

    model: str
    version: str | None

    def __str__(self) -> str:
        return self.model if self.version is None else f"{self.model}@{self.version}"

    def matches(self, evaluation: Evaluation) -> bool:
        return evaluation.model == self.model and self.version in (None, evaluation.version)


def several(names: Names) -> list[Any]:
    """One name or many, as a list without repeats."""
    return [] if names is None else [names] if isinstance(names, str) else [*dict.fromkeys(names)]


def parse_reference(
    text: str, evaluations: Collection[Evaluation], kind: str = "model"
) -> Reference:
    """Matched against what is stored, since a model's own name may hold an @."""
    models = {evaluation.model for evaluation in evaluations}
    if text in models:
        return Reference(text, None)
    for evaluation in evaluations:
        if evaluation.name == text:
            return Reference(evaluation.model, evaluation.version)
    model = text.rpartition("@")[0]
    if model in models:
        raise unknown("version", text, (e.name for e in evaluations if e.model == model))
    raise unknown(kind, text, models)
