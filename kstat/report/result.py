"""What every verb returns: flat rows for programs, and sections for people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from kstat.core.errors import unknown
from kstat.report import formats
from kstat.report.sections import Section

if TYPE_CHECKING:
    import pandas as pd

Row = Mapping[str, Any]


@dataclass(frozen=True, repr=False, kw_only=True)
class Result:
    """`rows` are what JSON, CSV and `to_frame` give. An undefined value is None."""

    fields: tuple[str, ...]
    rows: tuple[Row, ...]
    sections: tuple[Section, ...]
    extra: Mapping[str, Any] = field(default_factory=dict)  # stands beside `rows` in JSON

    @classmethod
    def of(
        cls, fields: Sequence[str], rows: Sequence[Row], title: str = "", notes: Sequence[str] = ()
    ) -> "Result":
        """A result that shows its rows as they are."""
        cells = [[formats.cell(row[name]) for name in fields] for row in rows]
        section = Section(title, fields, cells, notes)
        return cls(fields=tuple(fields), rows=tuple(rows), sections=(section,))

    @property
    def exit_status(self) -> int:
        return 0

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(list(self.rows), columns=list(self.fields))

    def to_json(self) -> str:
        return formats.as_json({"rows": list(self.rows), **self.extra})

    def to_csv(self) -> str:
        return formats.as_csv(self.fields, [[row[n] for n in self.fields] for row in self.rows])

    def to_markdown(self) -> str:
        return formats.as_markdown(self.sections)

    def to_latex(self) -> str:
        return formats.as_latex(self.sections)

    def to_html(self) -> str:
        return f'<!doctype html>\n<meta charset="utf-8">\n{self._repr_html_()}'

    def render(self, format: str) -> str:
        """The result as `table`, `json`, `csv`, `markdown`, `latex` or `html` text."""
        if format not in formats.NAMES:
            raise unknown("format", format, formats.NAMES)
        return f"{self}\n" if format == "table" else str(getattr(self, f"to_{format}")())

    def __repr__(self) -> str:
        return formats.as_table(self.sections)

    def _repr_html_(self) -> str:
        return formats.as_html(self.sections)
