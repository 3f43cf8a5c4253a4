"""Labels that may be one class typed in two ways."""

import unicodedata
from collections.abc import Iterable

from kstat.core.errors import InputError
from kstat.core.labels import class_names
from kstat.core.text import Coded
from kstat.readers.numbers import MISSING_MARKS
from kstat.readers.table import Table, log, name_key


def refuse_lookalikes(table: Table, columns: Iterable[Coded], fix: str) -> None:
    """Neither merging `Cat` and `cat` nor keeping them apart is safe unasked."""
    places = {value: column for column in columns for value in column.used()}
    name_of = class_names(places)
    first_of: dict[str, str] = {}
    for spelling, name in name_of.items():
        key = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
        first = first_of.setdefault(key, spelling)
        if name_of[first] != name:
            one, other = (
                f"{value!r} in {table.locate(int((places[value].texts() == value).argmax()))}"
                for value in (first, spelling)
            )
            raise InputError(
                f"The labels {one} and {other} differ only in case, spacing or the form of "
                f"a letter. Spell them alike, or {fix} if they are different classes."
            )


def warn_of_strays(table: Table, y_true: Coded, y_pred: Coded) -> None:
    """A prediction that is never true may be a rare class, but `NA` or `cat.` seldom is."""
    true = y_true.used()
    name_of = class_names([*true, *y_pred.used()])
    classes = {name_of[spelling] for spelling in true}
    keys = {name_key(name) for name in classes if not name_key(name).isdecimal()}
    for label in y_pred.used():
        if name_of[label] in classes:
            continue
        if label.lower() in MISSING_MARKS or name_key(label) in keys:
            log.warning(
                "The prediction %r, first in %s, is no true label and counts as wrong.",
                label,
                table.locate(int((y_pred.texts() == label).argmax())),
            )
            return
