"""Connections and transactions, and the one place where driver errors become kstat's."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import sqlalchemy as sa

from kstat.core.errors import InputError, NothingToCompareError, StoreError
from kstat.store.location import Location
from kstat.store.session import Session

SCHEMA_VERSION = "0001"
VERSION_TABLE = "kstat_alembic_version"
_CONNECT_SECONDS = 10

# A child forked during another thread's transaction would inherit SQLite's record of that lock,
# and wait for it for ever. So threads take turns, and a fork waits for its turn too.
_sqlite_turn = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_sqlite_turn.acquire,
        after_in_parent=_sqlite_turn.release,
        after_in_child=_sqlite_turn.release,
    )

_ADVICE = {
    "locked": "Another program is holding it; try again, or raise KSTAT_LOCK_TIMEOUT.",
    "lock timeout": "Another program is holding it; try again, or raise KSTAT_LOCK_TIMEOUT.",
    "disk": "Check the free space on its disk; earlier results are intact.",
    "no space": "Check the free space on its disk; earlier results are intact.",
    "readonly": "The file or its folder is read-only; earlier results are intact.",
    "not a database": "Name a kstat store, or a new file, with --db.",
    "unable to open": "Check the path and its permissions.",
    "connection": "Check that the server is running and that --db names it.",
}


class Store:
    """A results store. Nothing is opened until the first transaction."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self.postgres = location.file is None
        self._engines: dict[int, sa.Engine] = {}  # by process: a fork must not share connections
        self._checked = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self.location,)

    @property
    def engine(self) -> sa.Engine:
        """Its connections are in autocommit mode; `reading` and `writing` begin transactions."""
        pid = os.getpid()
        if pid not in self._engines:
            self._engines[pid] = engine = self._new_engine()
            weakref.finalize(self, _dispose, engine, pid)
        return self._engines[pid]

    def exists(self) -> bool:
        return self._checked or self.schema_version() is not None

    def schema_version(self) -> str | None:
        if self.location.file is not None and not self.location.file.exists():
            return None
        with self.connection() as connection:
            return stored_version(self._session(connection))

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """One consistent view of the store. Keep it short: on SQLite, writers wait for it."""
        self.check(create=False)
        begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" if self.postgres else "BEGIN"
        with self.connection() as connection, self.transaction(connection, begin) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """All or nothing, one writer at a time. The first use creates the store."""
        self.check(create=True)
        with self.connection() as connection, self.transaction(connection) as session:
            if self.postgres:
                session.run(f"SET LOCAL lock_timeout = {int(_lock_seconds() * 1000)}")
                session.run("SELECT next_id FROM kstat_counter FOR UPDATE")
            yield session

    @contextmanager
    def connection(self) -> Iterator[sa.Connection]:
        engine = self.engine
        driver_error = engine.dialect.loaded_dbapi.Error
        try:
            with nullcontext() if self.postgres else _sqlite_turn, engine.connect() as connection:
                yield connection
        except (sa.exc.DBAPIError, driver_error) as error:
            cause = str(getattr(error, "orig", error)).strip().split("\n")[0]
            advice = next((text for sign, text in _ADVICE.items() if sign in cause.lower()), "")
            # Not chained: a driver's error may quote the connection string.
            raise StoreError(f"Cannot use the store {self.location}: {cause}. {advice}") from None

    @contextmanager
    def transaction(self, connection: sa.Connection, begin: str = "") -> Iterator[Session]:
        session = self._session(connection)
        session.run(begin or ("BEGIN" if self.postgres else "BEGIN IMMEDIATE"))
        try:
            yield session
            session.run("COMMIT")
        except BaseException:
            # SQLite may have rolled back already, and a server may be gone.
            with suppress(connection.dialect.loaded_dbapi.Error):
                session.run("ROLLBACK")
            raise

    def check(self, create: bool) -> None:
        """Refuse a store that this kstat cannot use."""
        if self._checked:
            return
        version = self.schema_version()
        if version is None and not create:
            raise NothingToCompareError(
                f"There are no results in {self.location}. Store some with `kstat log` or "
                "`kstat demo`, or name another store with --db."
            )
        if version is None:
            from kstat.store.upgrades import upgrade

            upgrade(self)
        elif version != SCHEMA_VERSION:
            refuse_newer(self.location, version)
            raise StoreError(
                f"The store {self.location} has schema {version}, and this kstat uses "
                f"{SCHEMA_VERSION}. Run `kstat db upgrade`."
            )
        self._checked = True

    def _session(self, connection: sa.Connection) -> Session:
        driver: Any = connection.connection.driver_connection
        return Session(
            driver.cursor(binary=True) if self.postgres else driver.cursor(), self.postgres
        )

    def _new_engine(self) -> sa.Engine:
        if (file := self.location.file) is not None:
            seconds = _lock_seconds()
            return sa.create_engine(
                "sqlite://",
                creator=lambda: sqlite3.connect(file, timeout=seconds, check_same_thread=False),
                poolclass=sa.QueuePool,
                isolation_level="AUTOCOMMIT",
            )
        try:
            url = sa.make_url(str(self.location.url))
            if "@" in (url.host or ""):  # the server's answer would quote half of the password
                raise ValueError
            return sa.create_engine(
                url.set(query={"connect_timeout": str(_CONNECT_SECONDS), **url.query}),
                isolation_level="AUTOCOMMIT",
                pool_pre_ping=True,  # a fit can outlast an idle connection
                max_overflow=-1,
                use_native_hstore=False,
                # A plan prepared for a small table would be kept when it has grown.
                connect_args={"prepare_threshold": None, "client_encoding": "utf8"},
            )
        except (ValueError, sa.exc.ArgumentError):
            raise InputError(
                f"{self.location} is no valid URL. In a password, write @ as %40."
            ) from None
        except ImportError:
            raise StoreError(
                'PostgreSQL needs kstat\'s postgres extra: pip install ".[postgres]" in its folder.'
            ) from None


def stored_version(session: Session) -> str | None:
    """The schema version, read without importing Alembic."""
    present = session.value(
        "SELECT 1 FROM pg_tables WHERE tablename = :name "
        "AND schemaname = ANY(current_schemas(false))"
        if session.postgres
        else "SELECT 1 FROM sqlite_master WHERE name = :name",
        name=VERSION_TABLE,
    )
    return session.value(f"SELECT version_num FROM {VERSION_TABLE}") if present else None


def refuse_newer(location: Location, version: str) -> None:
    if version > SCHEMA_VERSION:
        raise StoreError(
            f"The store {location} was written by a newer kstat: it has schema {version}, and "
            f"this kstat knows up to {SCHEMA_VERSION}. Upgrade kstat."
        )


def _lock_seconds() -> float:
    setting = os.environ.get("KSTAT_LOCK_TIMEOUT", "60")
    try:
        return float(setting)
    except ValueError:
        raise InputError(f"KSTAT_LOCK_TIMEOUT is a number of seconds, not {setting!r}.") from None


def _dispose(engine: sa.Engine, owner_pid: int) -> None:
    engine.dispose(close=os.getpid() == owner_pid)
