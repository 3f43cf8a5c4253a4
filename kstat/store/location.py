"""Where a store is: a SQLite file or a PostgreSQL database."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from kstat.core.errors import InputError, without_passwords

_SQLITE_URL = re.compile(r"sqlite(\+\w+)?:///")
_POSTGRES_URL = re.compile(r"postgres(ql)?(\+\w+)?://")


@dataclass(frozen=True, repr=False)
class Location:
    file: Path | None  # absolute, so that a change of directory does not move the store
    url: str | None

    @classmethod
    def parse(cls, db: str | os.PathLike[str]) -> "Location":
        text = os.fspath(db)
        if postgres := _POSTGRES_URL.match(text):
            return cls(None, f"postgresql+psycopg://{text[postgres.end() :]}")
        path = _SQLITE_URL.sub("", text, count=1)
        if "://" in path or path == ":memory:":
            raise InputError(f"A store is a file's path or a postgresql:// URL, not {text}.")
        return cls(Path(path).expanduser().resolve(), None)

    def __repr__(self) -> str:
        return without_passwords(str(self.file or self.url)).replace("+psycopg://", "://")
