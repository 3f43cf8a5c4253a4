"""Matching the titles of columns. Light to import, since comparisons match metrics by it too."""

import unicodedata


def name_key(name: str) -> str:
    """What is left of a name without case, spacing and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))
