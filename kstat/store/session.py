"""Statements within one transaction, spelled once for both databases.

They go straight to the driver's cursor: SQLAlchemy's own layer would double what logging a fold
costs. Write parameters as `:name`, and a list as `IN :name`.
"""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

_LIST = re.compile(r"\bIN :(\w+)")
_PARAMETER = re.compile(r"(?<!:):(\w+)")
# Long enough to hide the cost of a statement, and within SQLite's 32,766 variables.
_ROWS_PER_STATEMENT = 100
# Bounds the memory of the Python objects that a driver needs.
_ROWS_PER_CHUNK = 100_000


class Session:
    def __init__(self, cursor: Any, postgres: bool) -> None:
        self._cursor = cursor
        self.postgres = postgres
        self.rows_inserted = 0  # in bulk
        self._next_id = 0

    def run(self, sql: str, /, **parameters: Any) -> None:
        lone = []
        for name, value in parameters.items():
            if isinstance(value, list):
                if len(value) == 1:  # as when one fold is logged; `=` is much the quicker
                    lone.append(name)
                    parameters[name] = value[0]
                elif not self.postgres:
                    parameters[name] = json.dumps(value)
        self._cursor.execute(_translated(sql, self.postgres, *lone), parameters)

    def rows(self, sql: str, /, **parameters: Any) -> list[tuple[Any, ...]]:
        self.run(sql, **parameters)
        found: list[tuple[Any, ...]] = self._cursor.fetchall()
        return found

    def value(self, sql: str, /, **parameters: Any) -> Any:
        """The first column of the first row, or None."""
        found = self.rows(sql, **parameters)
        return found[0][0] if found else None

    def lock_counter(self) -> None:
        """Become the one writer, as a writing transaction on SQLite is from its start."""
        lock = " FOR UPDATE" if self.postgres else ""
        self._next_id = self.value(f"SELECT next_id FROM kstat_counter{lock}")

    def new_ids(self, count: int = 1) -> range:
        assert self._next_id, "only the writer hands out ids"
        self._next_id += count
        self.run("UPDATE kstat_counter SET next_id = :next_id", next_id=self._next_id)
        return range(self._next_id - count, self._next_id)

    def insert_one(self, table: str, /, **values: Any) -> None:
        places = ", ".join(f":{name}" for name in values)
        self.run(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({places})", **values)

    def insert_rows(self, table: str, rows: Sequence[Mapping[str, Any]]) -> None:
        if len(rows) == 1:  # as for each fold of a training loop; COPY takes two round trips
            self.insert_one(table, **rows[0])
        elif rows:
            self.insert(table, **{name: [row[name] for row in rows] for name in rows[0]})

    def insert(self, table: str, /, **columns: Any) -> None:
        """Bulk-insert columns of equal length, each a sequence or an array."""
        into = f"{table} ({', '.join(columns)})"
        arrays = [*columns.values()]
        self.rows_inserted += len(arrays[0])
        if not self.postgres:
            for chunk in _chunks(arrays):
                self._insert_values(into, len(arrays), list(chain.from_iterable(_rows(chunk))))
            return
        with self._cursor.copy(f"COPY {into} FROM STDIN") as copy:
            if len(arrays[0]) >= _ROWS_PER_CHUNK and all(map(_is_numeric, arrays)):
                for chunk in _chunks(arrays):
                    copy.write(_as_copy_text(chunk))
            else:
                for row in chain.from_iterable(map(_rows, _chunks(arrays))):
                    copy.write_row(row)

    def _insert_values(self, into: str, width: int, values: Sequence[Any]) -> None:
        insert, row = f"INSERT INTO {into} VALUES", f"({','.join('?' * width)})"
        step = width * _ROWS_PER_STATEMENT
        whole = len(values) - len(values) % step
        if whole:
            self._cursor.executemany(
                f"{insert} {','.join([row] * _ROWS_PER_STATEMENT)}",
                (values[start : start + step] for start in range(0, whole, step)),
            )
        if rest := values[whole:]:
            self._cursor.execute(f"{insert} {','.join([row] * (len(rest) // width))}", rest)


def _chunks(columns: Sequence[Any]) -> Iterator[list[Any]]:
    for start in range(0, len(columns[0]), _ROWS_PER_CHUNK):
        yield [column[start : start + _ROWS_PER_CHUNK] for column in columns]


def _rows(columns: Sequence[Any]) -> Iterable[tuple[Any, ...]]:
    return zip(*(c.tolist() if isinstance(c, np.ndarray) else c for c in columns), strict=True)


def _is_numeric(column: Any) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind in "if"


def _as_copy_text(columns: Sequence[Any]) -> bytes:
    """Far less work than row by row, once that outweighs importing Arrow."""
    import pyarrow as pa
    from pyarrow import csv

    text, table = io.BytesIO(), pa.table(columns, names=[""] * len(columns))
    csv.write_csv(table, text, csv.WriteOptions(include_header=False, delimiter="\t"))
    return text.getvalue()


@cache
def _translated(sql: str, postgres: bool, *lone: str) -> str:
    among = "= ANY(:{})" if postgres else "IN (SELECT value FROM json_each(:{}))"
    sql = _LIST.sub(lambda found: ("= :{}" if found[1] in lone else among).format(found[1]), sql)
    return _PARAMETER.sub(r"%(\1)s", sql) if postgres else sql
