"""The CSV files of a run.

Cells are escaped once per class or test set and then joined, since a study has millions of them.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from kstat.core.folds import Predictions
from kstat.core.labels import sorted_classes
from kstat.report.escaping import for_spreadsheet

# With more classes a matrix is mostly zeros, so its cells are listed instead.
MAX_MATRIX_CLASSES = 100

_NEEDS_CARE = re.compile(r"""[",\r\n]|\0[-=+@\t]""")
_NEEDS_QUOTES = re.compile(r"""[",\r\n]""")


def fold_files(rows: Predictions) -> dict[str, bytes]:
    y_true, y_pred = rows.y_true.tolist(), rows.y_pred.tolist()
    label = _labels(rows.classes).__getitem__
    columns: list[tuple[str, Iterable[str]]] = []
    if rows.ids is not None:
        columns.append(("sample_id", _cells(rows.ids.tolist())))
    columns += [("y_true", map(label, y_true)), ("y_pred", map(label, y_pred))]
    if rows.scores is not None:
        kind = "proba" if rows.scores.min() >= 0 and rows.scores.max() <= 1 else "score"
        for name, scores in zip(rows.score_classes, rows.scores.T.tolist(), strict=True):
            columns.append((f"{kind}_{name}", map(repr, scores)))
    if rows.groups is not None:
        columns.append(("group", _cells(rows.groups.tolist())))
    columns += [(name, _cells(values.tolist())) for name, values in rows.segments.items()]
    names, cells = zip(*columns, strict=True)
    return {
        "predictions.csv": _table(_cells(names), zip(*cells, strict=True)),
        **confusion_file(rows.classes, Counter(zip(y_true, y_pred, strict=True))),
    }


def confusion_file(
    classes: tuple[str, ...], counts: Mapping[tuple[int, int], int]
) -> dict[str, bytes]:
    """A row for each true class and a column for each predicted one."""
    labels, order = _labels(classes), _order(classes)
    if len(classes) > MAX_MATRIX_CLASSES:
        header = ["y_true", "y_pred", "n"]
        rows = [[labels[t], labels[p], str(n)] for (t, p), n in sorted(counts.items())]
    else:
        header = ["true \\ predicted", *(labels[code] for code in order)]
        rows = [[labels[t], *(str(counts.get((t, p), 0)) for p in order)] for t in order]
    return {"confusion_matrix.csv": _table(header, rows)}


def _table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> bytes:
    return "\n".join([",".join(header), *map(",".join, rows), ""]).encode()


def _cells(texts: Sequence[str]) -> Sequence[str]:
    if not _NEEDS_CARE.search("\0" + "\0".join(texts)):
        return texts
    return [
        '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
        for text in map(for_spreadsheet, texts)
    ]


@lru_cache(maxsize=8)
def _labels(classes: tuple[str, ...]) -> Sequence[str]:
    return _cells(classes)


@lru_cache(maxsize=8)
def _order(classes: tuple[str, ...]) -> list[int]:
    code_of = {name: code for code, name in enumerate(classes)}
    return [code_of[name] for name in sorted_classes(classes)]
