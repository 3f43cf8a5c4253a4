"""Fonts for names in scripts that matplotlib's own font lacks."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

USUAL = "DejaVu Sans"


def fallback_fonts(text: str) -> tuple[list[str], str]:
    """The installed families that the text needs, and the characters that none of them has."""
    usual = font_manager.get_font(font_manager.findfont(USUAL))
    lacking = {c for c in set(text) if c.isprintable() and not usual.get_char_index(ord(c))}
    families = []
    for path in _font_files() if lacking else ():
        with suppress(OSError, RuntimeError):  # a font that FreeType cannot use
            font = FT2Font(path)
            if held := {c for c in lacking if font.get_char_index(ord(c))}:
                families.append(_registered(path))
                lacking -= held
        if not lacking:
            break
    return families, "".join(sorted(lacking))


def _font_files() -> Iterator[str]:
    """Plain sans-serif fonts first. Matplotlib's list misses any that is newer than its cache."""
    known = (f.fname for f in font_manager.fontManager.ttflist if "Last Resort" not in f.name)
    paths = {*known, *font_manager.findSystemFonts()}
    yield from sorted(paths, key=lambda p: ("Bold" in p or "Italic" in p, "Sans" not in p, p))


@cache
def _registered(path: str) -> str:
    font_manager.fontManager.addfont(path)
    return font_manager.ttfFontProperty(FT2Font(path)).name
