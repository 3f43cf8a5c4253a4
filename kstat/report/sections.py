"""A table as people read it, before it is written in any format."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Section:
    """All of it is plain text; each format escapes it."""

    title: str
    headers: Sequence[str] = ()
    cells: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()
