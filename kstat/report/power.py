"""How a study's power reads."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from kstat.report.formats import cell
from kstat.report.sections import Section

_HEADERS = {
    "smallest_significant": "significant from",
    "smallest_detectable": "detectable from",
    "floor_significant": "floor: significant",
    "floor_detectable": "floor: detectable",
    "repeats_needed": "repeats needed",
    "samples_needed": "samples needed",
}


def power_sections(rows: Sequence[Mapping[str, Any]], alpha: float) -> list[Section]:
    columns = [name for name in _HEADERS if any(row[name] is not None for row in rows)]
    sections = []
    for _, group in groupby(rows, key=lambda row: (row["dataset"], row["metric"])):
        members = list(group)
        first = members[0]
        title = [first["dataset"], first["design"], first["metric"], f"against {first['baseline']}"]
        sections.append(
            Section(
                " · ".join(filter(None, title)),
                ["model", "diff", *(_HEADERS[name] for name in columns)],
                [[row["model"], *(_text(row[n]) for n in ("diff", *columns))] for row in members],
                [f"{row['model']}: {row['note']}" for row in members if row["note"]],
            )
        )
    legend = (
        f"Significant: an observed difference this large has p below {alpha:g}, unadjusted. "
        "Detectable: a true difference this large is found 80% of the time."
    )
    floor = "No number of repeats gets below the floor."
    return [*sections, Section("", notes=[legend, *[floor] * ("floor_significant" in columns)])]


def _text(value: float | None) -> str:
    return f"{value:.3g}" if isinstance(value, float) else cell(value)
