"""`kstat sync` and `ui`."""

from collections.abc import Callable
from typing import Annotated

import kstat
from kstat.cli.options import Where, option
from kstat.report.result import Result


def sync(where: Where) -> Result:
    """Bring MLflow up to date, after an outage or --no-publish, or fill a new server.

    Covers every experiment unless one is named.

    Example: kstat sync --tracking-uri http://localhost:5000
    """
    return kstat.sync(**where)


def ui(
    where: Where,
    show: Callable[[Result], None],
    port: Annotated[int | None, option("Default: 5000, else any that is free.", "N")] = None,
) -> None:
    """Start MLflow's UI on this store, and print the links to the models and the leaderboard.

    It opens the experiment used last unless one is named, and runs until Ctrl-C.

    Example: kstat ui
    """
    kstat.ui(port=port, ready=show, **where)
