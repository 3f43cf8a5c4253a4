"""Which of a source's columns of numbers are stored, under what name, scale and direction."""

from collections import Counter
from dataclasses import replace

import numpy as np

from kstat.core.arrays import BoolArray
from kstat.core.errors import InputError, listed, unknown
from kstat.core.titles import name_key
from kstat.metrics import aliases
from kstat.metrics.catalog import direction, find_metric
from kstat.readers.fold_table import FoldTable, Measure, ScoreReading
from kstat.readers.table import log

_ROUNDING = 1e-6


def choose_measures(folds: FoldTable, reading: ScoreReading) -> list[Measure]:
    """Those asked for, or else all whose direction is known. Each comes with its direction."""
    source = folds.table.source
    asked = [_asked_for(folds, name, title) for name, title in reading.metrics.items()]
    measures = [_directed(measure, reading) for measure in asked or folds.measures]
    for name in reading.higher_is_better:
        if not any(_answers_to(measure, name) for measure in (*measures, *folds.measures)):
            raise unknown("metric", name, (m.title or m.name for m in measures if m.name))
    if not asked:
        measures = [m for m in measures if not m.only_on_request and not np.isnan(m.values).all()]
    undirected = [measure.name for measure in measures if measure.higher_is_better is None]
    if not measures or "" in undirected:
        raise InputError(
            f"{source} does not say what its numbers measure. Name it, as in --metric accuracy."
            if measures
            else f"{source} has no column of scores. Its columns: {listed(folds.table.names)}."
        )
    if undirected and (asked or len(undirected) == len(measures)):
        raise InputError(
            f"{source}: is a higher or a lower {listed(undirected)} better? Say which with "
            "--higher-is-better NAME or --lower-is-better NAME. If it is one of kstat's metrics, "
            f"name that, as in --metric accuracy={undirected[0]}."
        )
    if undirected:
        log.info(
            "%s: left out %s. To store one, give --higher-is-better or --lower-is-better NAME.",
            source,
            listed(undirected),
        )
    measures = [measure for measure in measures if measure.higher_is_better is not None]
    _refuse_namesakes(source, measures)
    return _scaled(folds, measures, reading.percent)


def has_result(folds: FoldTable, chosen: list[Measure]) -> BoolArray:
    """False for a failed fold. One with any score has run, even if it lacks the chosen ones."""
    known = [
        m for m in folds.measures if m.higher_is_better is not None or direction(m.name) is not None
    ]
    scores = [m for m in (*chosen, *known) if not aliases.is_timing(m.name)] or chosen
    return np.asarray(~np.isnan([measure.values for measure in scores]).all(axis=0))


def _asked_for(folds: FoldTable, name: str, title: str) -> Measure:
    exact = [measure for measure in folds.measures if measure.title == title]
    alike = [measure for measure in folds.measures if _answers_to(measure, title)]
    nameless = [measure for measure in folds.measures if not measure.title]
    matching = exact or alike or nameless
    if not matching:
        known = (measure.title for measure in folds.measures)
        raise InputError(f"{folds.table.source}: {unknown('metric', title, known)}")
    _refuse_namesakes(folds.table.source, [replace(measure, name=name) for measure in matching])
    measure = replace(matching[0], only_on_request=False)
    if name == title and (exact or alike):
        return measure
    return replace(measure, name=aliases.metric_name(name))


def _answers_to(measure: Measure, name: str) -> bool:
    keys = {name_key(name), name_key(aliases.metric_name(name))}
    return bool(keys & {name_key(measure.title), name_key(measure.name)} - {""})


def _directed(measure: Measure, reading: ScoreReading) -> Measure:
    given = [up for name, up in reading.higher_is_better.items() if _answers_to(measure, name)]
    if metric := find_metric(measure.name):
        if {*given, measure.higher_is_better} - {None, metric.higher_is_better}:
            better = "higher" if metric.higher_is_better else "lower"
            raise InputError(
                f"A {better} {measure.name} is always better. If these numbers are something "
                "else, store them under another name with --metric NAME=COLUMN."
            )
        return replace(measure, higher_is_better=metric.higher_is_better)
    if given:
        return replace(measure, higher_is_better=given[0], only_on_request=False)
    if measure.higher_is_better is None:
        return replace(measure, higher_is_better=direction(measure.name))
    return measure


def _refuse_namesakes(source: str, measures: list[Measure]) -> None:
    name, count = Counter(measure.name for measure in measures).most_common(1)[0]
    if count > 1:
        one, other, *_ = (
            measure.title or measure.name for measure in measures if measure.name == name
        )
        raise InputError(
            f"{source}: both {one!r} and {other!r} could be {name}. "
            f"Choose with --metric {name}=COLUMN."
        )


def _scaled(folds: FoldTable, measures: list[Measure], percent: bool) -> list[Measure]:
    """Shares as fractions, so that they compare with those that kstat computes."""
    shares = [measure for measure in measures if aliases.is_at_most_one(measure.name)]
    large = [measure for measure in shares if (measure.values > 1 + _ROUNDING).any()]
    in_percent = (large or shares) if percent else []
    if in_percent:
        log.info("%s: divided %s by 100.", folds.table.source, listed(m.name for m in in_percent))
    scaled = [replace(m, values=m.values / 100) if m in in_percent else m for m in measures]
    for measure in scaled:
        wrong, fix = np.isinf(measure.values), "Leave the cell empty if the fold failed."
        if not wrong.any() and aliases.is_at_most_one(measure.name):
            wrong = np.abs(measure.values) > 1 + _ROUNDING
            fix = "It cannot exceed 1." + (
                "" if percent else " If it is in percent, add --percent."
            )
        if wrong.any():
            row = int(wrong.argmax())
            raise InputError(
                f"{measure.name} is {measure.values[row]:g} in {folds.table.locate(row)}. {fix}"
            )
    return scaled
