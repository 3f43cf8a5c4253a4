"""Plain tables of scores: a row per fold, a row per fold and metric, or a column per model."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from kstat.core.arrays import FloatArray
from kstat.core.errors import InputError, listed
from kstat.core.titles import name_key
from kstat.metrics import aliases
from kstat.metrics.catalog import direction, find_metric
from kstat.readers import roles
from kstat.readers.fold_table import FoldTable, Measure, ScoreReading, twice
from kstat.readers.keys import KEY_ROLES, Found
from kstat.readers.table import INDEX, SUMMARY_NAME, Table, log

USUAL = roles.usual_names(roles.SCORE_ROLES, of_scores=True)
_DECIMAL = re.compile(r"[+-]?\d+([.,]\d+)?")
_SUMMARY_COLUMNS = 2  # a mean and a spread
_NAMELESS = ("score", "value", "result", "testscore")


def read_plain(table: Table, reading: ScoreReading) -> FoldTable:
    chosen = _tidymodels(table) | dict(reading.columns)
    found = roles.assign_roles(table, USUAL, chosen, taken=[".estimator"])
    if "metric" in found and "value" in found:
        return _by_metric(table, found, reading)
    found = {role: names for role, names in found.items() if role not in ("metric", "value")}
    free = [n for n in table.names if not any(n in names for names in found.values())]
    if "model" not in found and reading.model is None and not _names_metrics(free, reading):
        return _by_model(table, found, free)
    return FoldTable("a row per fold", table, found, measures_of(table, free, reading))


def measures_of(
    table: Table, names: Iterable[str], reading: ScoreReading, prefix: str = ""
) -> list[Measure]:
    """The columns of numbers. A word in one that is known to be a metric is an error."""
    titles = {name: name.removeprefix(prefix) for name in names}
    return [
        _measure(title, table.numbers(name), _has_percent_signs(table, name), reading)
        for name, title in titles.items()
        if table.holds_numbers(name) or _is_wanted(table, name, title, reading)
    ]


def _measure(title: str, values: FloatArray, scaled: bool, reading: ScoreReading) -> Measure:
    name = aliases.metric_name(title)
    if aliases.says_percent(title) and aliases.is_at_most_one(name) and not scaled:
        values = values / 100
    nameless = name_key(title) in _NAMELESS and title not in reading.metrics.values()
    return Measure("" if nameless else title, name, values)


def _is_wanted(table: Table, name: str, title: str, reading: ScoreReading) -> bool:
    asked = map(name_key, [*reading.metrics.values(), *reading.higher_is_better])
    if name_key(title) in asked:
        return True
    # `error` and `time` may hold messages and dates.
    is_kstats = find_metric(aliases.metric_name(title)) is not None
    return is_kstats or (_is_metric(title) and _has_a_number(table, name))


def _has_a_number(table: Table, name: str) -> bool:
    return not np.isnan(table.parsed(name)[0]).all()


def _has_percent_signs(table: Table, name: str) -> bool:
    return any(value.endswith("%") for value in table.text(name).values)


def _is_metric(title: str) -> bool:
    return direction(aliases.metric_name(title)) is not None


def _names_metrics(names: Iterable[str], reading: ScoreReading) -> bool:
    """Whether the columns are metrics, not models. A model may be called MAP, but not most."""
    asked = {*map(name_key, reading.metrics.values()), *_NAMELESS}
    known = [_is_metric(name) for name in names]
    return any(name_key(n) in asked for n in names) or (any(known) and not reading.metrics)


def _tidymodels(table: Table) -> dict[str, str]:
    if not {"id", ".metric", ".estimate"} <= set(table.names):
        return {}
    folds = {"repeat": "id", "fold": "id2"} if "id2" in table.names else {"fold": "id"}
    return {**folds, "metric": ".metric", "value": ".estimate"}


def _by_metric(table: Table, found: Mapping[str, list[str]], reading: ScoreReading) -> FoldTable:
    keyed = [table.text(name).codes for role in KEY_ROLES for name in found.get(role, ())]
    _, first, fold_of_row = np.unique(
        [np.zeros(len(table), dtype=int), *keyed], axis=1, return_index=True, return_inverse=True
    )
    order = np.argsort(first)
    fold_of_row = np.argsort(order)[fold_of_row.ravel()]
    titles, values = table.filled(found["metric"][0]), table.numbers(found["value"][0])
    scaled = _has_percent_signs(table, found["value"][0])
    measures = []
    for code, title in enumerate(titles.values):
        rows = np.flatnonzero(titles.codes == code)
        folds = fold_of_row[rows]
        if (counts := np.bincount(folds)).max() > 1:
            one, other = rows[folds == counts.argmax()][:2].tolist()
            raise twice(f"One fold has two values of {title}", (table, one), (table, other))
        column = np.full(len(first), np.nan)
        column[folds] = values[rows]
        measures.append(_measure(title, column, scaled, reading))
    return FoldTable("a row per fold and metric", table.take(first[order]), found, measures)


def _by_model(table: Table, found: Found, free: list[str]) -> FoldTable:
    first = next(iter(table.columns))
    if "dataset" not in found and first in (INDEX, *free) and not table.holds_numbers(first):
        found, free = {**found, "dataset": [first]}, [name for name in free if name != first]
    remarks = [name for name in free if not _has_a_number(table, name)]
    free = [name for name in free if name not in remarks]
    if not free or not found.keys() & KEY_ROLES:
        raise InputError(
            f"{table.source} does not say which model it is of. Name it with --model, or its "
            "column with --column model=NAME. A table with a column of plain numbers for each "
            f"model needs one for the dataset or the fold. Its columns: {listed(table.names)}."
        )
    if all(_DECIMAL.fullmatch(name) for name in free):
        raise InputError(f"{table.source} has no header that names its models: {listed(free)}.")
    for name in free[-_SUMMARY_COLUMNS:]:
        if SUMMARY_NAME.fullmatch(name_key(name)):
            raise InputError(
                f"The column {name!r} of {table.source} looks like a total of the others. Remove "
                "it, or rename it if it is a model."
            )
    values = np.concatenate([table.numbers(name) for name in free])
    rows = np.tile(np.arange(len(table)), len(free))
    models = pd.Series(np.repeat(free, len(table)))
    long = table.take(rows)
    long = replace(long, columns={**long.columns, "(model)": models})
    kind = f"a column for each of {listed(free)}"
    if remarks:
        log.warning("%s: left out %s, which holds no numbers.", table.source, listed(remarks))
    return FoldTable(kind, long, {**found, "model": ["(model)"]}, [Measure("", "", values)])
