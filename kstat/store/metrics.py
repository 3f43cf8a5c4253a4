"""Fold metrics, and each evaluation's summary of them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np

from kstat.core.arrays import FloatArray, IntArray
from kstat.core.evaluations import Evaluation, Summary
from kstat.store.session import Session

# The ids of the folds to which a metric applies, and its values there; NaN is undefined.
FoldValues = tuple[IntArray, FloatArray]


def read_directions(db: Session, experiment_id: int) -> dict[str, bool | None]:
    """Each metric that the experiment has stored, and whether an import said higher is better."""
    query = "SELECT name, higher_is_better FROM kstat_metrics WHERE experiment_id = :id"
    return {name: None if up is None else bool(up) for name, up in db.rows(query, id=experiment_id)}


def write_directions(db: Session, experiment_id: int, directions: Mapping[str, bool]) -> None:
    for name, metric_id in _metric_ids(db, experiment_id, directions).items():
        query = "UPDATE kstat_metrics SET higher_is_better = :up WHERE id = :id"
        db.run(query, id=metric_id, up=directions[name])


def write_fold_metrics(
    db: Session, evaluation: Evaluation, metrics: Mapping[str, FoldValues]
) -> None:
    if not metrics:
        return
    metric_ids = _metric_ids(db, evaluation.dataset.experiment_id, metrics)
    names = sorted(metrics, key=metric_ids.__getitem__)
    values = np.concatenate([metrics[name][1] for name in names])
    db.insert(
        "kstat_stored_metrics",
        evaluation_id=np.full(len(values), evaluation.id),
        metric_id=np.repeat([metric_ids[n] for n in names], [len(metrics[n][0]) for n in names]),
        fold_id=np.concatenate([metrics[name][0] for name in names]),
        value=np.where(np.isfinite(values), values, np.array(None)),
    )


def remove_fold_metrics(
    db: Session, evaluation: Evaluation, names: Iterable[str], fold_ids: Sequence[int]
) -> None:
    db.run(
        """DELETE FROM kstat_stored_metrics WHERE evaluation_id = :id AND fold_id IN :folds
           AND metric_id IN (SELECT id FROM kstat_metrics WHERE name IN :names)""",
        id=evaluation.id,
        folds=list(fold_ids),
        names=list(names),
    )


def read_fold_metrics(
    db: Session, evaluation: Evaluation, names: Iterable[str] | None = None
) -> dict[str, FoldValues]:
    """Those of the metrics that the evaluation has stored, or all of them; fold ids ascend."""
    known = _known_ids(db, evaluation.dataset.experiment_id)
    name_of = {known[name]: name for name in (known if names is None else names) if name in known}
    rows = db.rows(
        """SELECT metric_id, fold_id, value FROM kstat_stored_metrics
           WHERE evaluation_id = :id AND metric_id IN :metrics ORDER BY metric_id, fold_id""",
        id=evaluation.id,
        metrics=[*name_of],
    )
    found: dict[str, FoldValues] = {}
    for metric_id, group in groupby(rows, key=itemgetter(0)):
        _, fold_ids, values = zip(*group, strict=True)
        found[name_of[metric_id]] = np.array(fold_ids), np.array(values, dtype=np.float64)
    return found


def write_summaries(db: Session, evaluation: Evaluation, summaries: Mapping[str, Summary]) -> None:
    """Replace all of the evaluation's summaries."""
    db.run("DELETE FROM kstat_summaries WHERE evaluation_id = :id", id=evaluation.id)
    if not summaries:  # as after each fold of a running block
        return
    metric_ids = _metric_ids(db, evaluation.dataset.experiment_id, summaries)
    db.insert_rows(
        "kstat_summaries",
        [
            {"evaluation_id": evaluation.id, "metric_id": metric_ids[name], **vars(summary)}
            for name, summary in summaries.items()
        ],
    )


def read_summaries(db: Session, evaluation_id: int) -> dict[str, Summary]:
    rows = db.rows(
        """SELECT m.name, s.mean, s.sd, s.n_folds
           FROM kstat_summaries s JOIN kstat_metrics m ON m.id = s.metric_id
           WHERE s.evaluation_id = :id ORDER BY m.id""",
        id=evaluation_id,
    )
    return {name: Summary(*values) for name, *values in rows}


def _known_ids(db: Session, experiment_id: int) -> dict[str, int]:
    query = "SELECT name, id FROM kstat_metrics WHERE experiment_id = :id ORDER BY id"
    return dict(db.rows(query, id=experiment_id))


def _metric_ids(db: Session, experiment_id: int, names: Iterable[str]) -> dict[str, int]:
    wanted = list(names)
    known = _known_ids(db, experiment_id) if wanted else {}
    if new := [name for name in wanted if name not in known]:
        ids = db.new_ids(len(new))
        db.insert("kstat_metrics", id=ids, experiment_id=[experiment_id] * len(new), name=new)
        known.update(zip(new, ids, strict=True))
    return {name: known[name] for name in wanted}
