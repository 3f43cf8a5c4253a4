"""Telling the kinds of score files apart."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from kstat.core.errors import InputError
from kstat.readers import roles, score_tables, searches, weka
from kstat.readers.fold_table import FoldTable, ScoreReading
from kstat.readers.sources import read_table

_USUAL = score_tables.USUAL | weka.USUAL


def read_scores(source: Any, reading: ScoreReading) -> FoldTable:
    """A file, `-`, a frame, a mapping of columns or a fitted search."""
    roles.check_roles(reading.columns, roles.SCORE_ROLES)
    search = source if hasattr(source, "get_params") else None
    if search is not None:
        if not hasattr(search, "cv_results_"):
            raise InputError(
                f"This {type(search).__name__} has no cv_results_. Give a fitted search."
            )
        source = pd.DataFrame(search.cv_results_)
    table = read_table(source, lambda cells: _header_score(cells, reading), reading.encoding)
    if weka.is_weka(table):
        return weka.read_weka(table, reading)
    if searches.is_search(table):
        return searches.read_search(table, reading, search)
    return score_tables.read_plain(table, reading)


def _header_score(cells: Sequence[str], reading: ScoreReading) -> int:
    named = roles.count_roles(cells, _USUAL, reading.columns)
    return named + 2 * any(map(searches.SPLIT_SCORE.fullmatch, cells))
