"""Read-only SQL on past results."""

import logging
import math
from decimal import Decimal
from typing import Any, Unpack

from kstat.api.workspace import Where, Workspace
from kstat.report.result import Result
from kstat.store.queries import run_query


def sql(query: str, **where: Unpack[Where]) -> Result:
    """Run one SELECT on the store. The views hold every experiment."""
    if where.get("experiment"):
        logging.getLogger("kstat").warning(
            "--experiment does not filter a query; add WHERE experiment = '...'."
        )
    names, rows = run_query(Workspace.resolve(**where).store, query)
    fields: list[str] = []
    for name in names:  # `SELECT a.mean, b.mean` must keep both
        spellings = (name, *(f"{name}_{n}" for n in range(2, len(names) + 2)))
        fields.append(next(spelling for spelling in spellings if spelling not in fields))
    return Result.of(fields, [dict(zip(fields, map(_plain, row), strict=True)) for row in rows])


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):  # PostgreSQL's sums and means of integers
        value = int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value.hex() if isinstance(value, bytes) else value
