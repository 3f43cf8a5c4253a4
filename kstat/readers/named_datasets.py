"""Datasets that a study names instead of giving a file: `sklearn:wine`, `openml:61`."""

from http.client import HTTPException
from typing import Any

from sklearn import datasets

from kstat.core.errors import InputError, unknown

_BUNDLED = ("breast_cancer", "digits", "iris", "wine")


def is_named(source: str) -> bool:
    return source.startswith(("sklearn:", "openml:"))


def load_named(source: str, target: str | None) -> tuple[Any, str]:
    """The dataset's columns by name, and its target: the one given, else the publisher's."""
    publisher, _, name = source.partition(":")
    frame, target = (_bundled if publisher == "sklearn" else _from_openml)(name, target)
    return dict(frame.items()), target


def _bundled(name: str, target: str | None) -> tuple[Any, str]:
    if name not in _BUNDLED:
        raise unknown("scikit-learn dataset", name, _BUNDLED)
    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    return bunch.data.assign(target=bunch.target_names[bunch.target]), target or "target"


def _from_openml(number: str, target: str | None) -> tuple[Any, str]:
    if not (number.isascii() and number.isdecimal()):
        raise InputError(f"openml: takes a dataset's number, as in openml:61, not {number!r}.")
    try:
        bunch = datasets.fetch_openml(
            data_id=int(number), target_column=target or "default-target", as_frame=True
        )
    except (OSError, HTTPException, ValueError, KeyError) as error:
        raise InputError(
            f"openml:{number} cannot be fetched: {error}. Check the number, the target and the "
            "connection, or download the dataset and give its path."
        ) from error
    if len(bunch.target_names) != 1:
        raise InputError(f"OpenML names no single target for dataset {number}. Give `target`.")
    return bunch.frame, bunch.target_names[0]
