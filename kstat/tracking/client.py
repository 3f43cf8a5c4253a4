"""MLflow's client, made safe to open from many processes and quick to give up on."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from functools import cache
from pathlib import Path

import sqlalchemy as sa
from mlflow import MlflowClient
from mlflow.entities import Experiment
from mlflow.exceptions import MlflowException

from kstat.core.errors import TrackingError
from kstat.store.locks import advisory_lock, file_lock
from kstat.tracking.address import Address
from kstat.tracking.watchdog import awaiting, watched

_LOCK_SECONDS = 120
# A database file that has changed within this time may be in the middle of its creation.
_SETTLING_SECONDS = 5


def connect(address: Address) -> MlflowClient:
    """A client, whose calls are cut short if they are made under `helper.call` and get no answer.

    A database that has no MLflow tables yet gets them.
    """
    if not address.is_database:
        return watched(MlflowClient(address.uri))
    engine = engine_for(address)
    # This fails at once on a database that is down, where MLflow would retry for 100 s.
    ready = not address.is_missing and _has_tables(engine)
    with nullcontext() if ready else _creation_lock(address, engine):
        if address.file and not ready:
            _create_file(address.file, engine)
        with awaiting():
            return watched(MlflowClient(address.resolved_uri))


def engine_for(address: Address) -> sa.Engine:
    url = sa.make_url(address.resolved_uri)
    if "@" in (url.host or ""):  # a driver's error would quote half of the password
        raise TrackingError("its URL is not valid; in a password, write @ as %40")
    patient = {"timeout": _LOCK_SECONDS} if address.file else {}  # the watchdog decides
    return sa.create_engine(url, poolclass=sa.NullPool, connect_args=patient)


def open_experiment(client: MlflowClient, address: Address, name: str) -> Experiment:
    """The experiment of that name, created if there is none. It may be a deleted one."""
    if experiment := client.get_experiment_by_name(name):
        return experiment
    try:
        return client.get_experiment(client.create_experiment(name, address.artifact_root))
    except MlflowException:
        if experiment := client.get_experiment_by_name(name):  # another process was quicker
            return experiment
        raise


def deadline(seconds: float, complaint: str) -> Callable[[], None]:
    """A function that raises once the seconds have passed."""
    end = time.monotonic() + seconds

    def check() -> None:
        if time.monotonic() > end:
            raise TrackingError(complaint)

    return check


@cache
def empty_database() -> sqlite3.Connection:
    """A backend to copy. MLflow takes a second to make one, and a kill meanwhile ruins it."""
    in_memory = "file:kstat?mode=memory&cache=shared"
    db = sqlite3.connect(in_memory, isolation_level=None, uri=True)
    MlflowClient(f"sqlite:///{in_memory}&uri=true")
    # MLflow adds its default experiment again, with a folder that suits whoever opens it.
    db.execute("DELETE FROM experiments")
    return db


def _has_tables(engine: sa.Engine) -> bool:
    from mlflow.store.tracking.dbmodels.models import SqlRun

    with awaiting():
        return set(SqlRun.metadata.tables) <= set(sa.inspect(engine).get_table_names())


def _creation_lock(address: Address, engine: sa.Engine) -> AbstractContextManager[None]:
    """Processes that create one backend together leave it broken."""
    waiting = deadline(_LOCK_SECONDS, "another process is still creating its tables")
    if address.file:
        address.file.parent.mkdir(parents=True, exist_ok=True)
        return file_lock(address.file, waiting)
    if address.scheme == "postgresql":
        return advisory_lock(engine, "create MLflow's tables", waiting)
    return nullcontext()


def _create_file(file: Path, engine: sa.Engine) -> None:
    if not file.exists():
        draft = file.with_name(f".{file.name}.new")
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(draft)) as copy:
            empty_database().backup(copy)
        if file.exists():
            draft.unlink()
        else:
            draft.replace(file)
    # The user's own MLflow, which knows nothing of the lock, may be creating it just now.
    while not _has_tables(engine) and 0 <= time.time() - file.stat().st_mtime < _SETTLING_SECONDS:
        time.sleep(0.2)
