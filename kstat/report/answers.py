"""A result that answers "which is better?", and can be stored and published."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kstat.report.result import Result
from kstat.report.sections import Section


@dataclass(frozen=True, repr=False, kw_only=True)
class Answer(Result):
    verb: str  # compare, rank or consensus
    headline: str  # the verdict in a sentence
    method: str  # in plain words
    command: str  # that gives this answer again
    alpha: float
    latex: str | None = None
    compared: bool = True  # False if nothing could be
    # The revision of each evaluation that it is about, by id.
    revisions: Mapping[str, int]

    @property
    def exit_status(self) -> int:
        return 0 if self.compared else 3

    def to_latex(self) -> str:
        return self.latex or super().to_latex()

    def to_document(self) -> str:
        """Stores keep this text, so a field that is added needs a default."""
        return json.dumps(vars(self), default=vars, ensure_ascii=False, allow_nan=False)

    @classmethod
    def from_document(cls, document: str) -> "Answer":
        values: dict[str, Any] = json.loads(document)
        values["sections"] = [Section(**section) for section in values["sections"]]
        values.update({name: tuple(values[name]) for name in ("fields", "rows", "sections")})
        return cls(**values)
