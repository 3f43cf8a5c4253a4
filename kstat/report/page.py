"""leaderboard.html: an answer as one page that needs no other file."""

import re
from collections.abc import Sequence

import jinja2

from kstat.report.answers import Answer
from kstat.report.escaping import for_terminal
from kstat.report.overview import SIGNS, not_compared, tables
from kstat.report.page_plots import gallery
from kstat.report.sections import Section

_NUMBER = re.compile(r"[-+<]?\d|-?$|not comparable$")
_TONE = re.compile(r"(?:^|\d )(better|worse|baseline|not.comparable|[▲▼●])(?: \*)?$")
_VERDICTS = {sign: verdict for verdict, sign in SIGNS.items()}
# With the plots, this keeps the page under 2 MB.
_MOST_CELLS = 16_000


def page(answer: Answer) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kstat.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"plain": for_terminal, "classes": _classes}
    sections = tables(answer)
    shown = _fitting(sections)
    return environment.get_template("leaderboard.html").render(
        answer=answer,
        first=shown[0],
        others=shown[1:],
        omitted=len(sections) - len(shown),
        not_compared=not_compared(answer),
        gallery=gallery(answer),
    )


def _fitting(sections: Sequence[Section]) -> Sequence[Section]:
    cells = 0
    for index, section in enumerate(sections):
        cells += len(section.cells) * len(section.headers)
        if index and cells > _MOST_CELLS:
            return sections[:index]
    return sections


def _classes(section: Section) -> list[list[str]]:
    """The CSS classes of the header and of each row, cell by cell."""
    columns = []
    for place, (header, *texts) in enumerate(zip(section.headers, *section.cells, strict=True)):
        names = header != "rank" and (place == 0 or (place == 1 and section.headers[0] == "rank"))
        kind = "name" if names else "n" if all(map(_NUMBER.match, texts)) else ""
        columns.append([kind, *(kind if names else f"{kind} {_tone(t)}".strip() for t in texts)])
    return [[*row] for row in zip(*columns, strict=True)]


def _tone(text: str) -> str:
    match = _TONE.search(text)
    return _VERDICTS.get(match[1], match[1].replace(" ", "-")) if match else ""
