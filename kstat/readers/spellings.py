"""Labels that may be one class typed in two ways."""

import unicodedata
from collections.abc import Iterable

from kstat.core.errors import InputError
from kstat.core.labels import class_names
from kstat.core.text import Coded
from kstat.readers.table import Table


def refuse_lookalikes(table: Table, columns: Iterable[Coded], fix: str) -> None:
    """Neither merging `Cat` and `cat` nor keeping them apart is safe unasked."""
    places = {value: column for column in columns for value in column.used()}
    name_of = class_names(places)
    first_of: dict[str, str] = {}
    for spelling, name in name_of.items():
        key = " ".join(unicodedata.normalize("NFC", name).casefold().split())
        first = first_of.setdefault(key, spelling)
        if name_of[first] != name:
            one, other = (
                f"{value!r} in {table.locate(int((places[value].texts() == value).argmax()))}"
                for value in (first, spelling)
            )
            raise InputError(
                f"The labels {one} and {other} differ only in case, spacing or the encoding of "
                f"an accent. Spell them alike, or {fix} if they are different classes."
            )
