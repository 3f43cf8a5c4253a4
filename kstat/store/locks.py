"""Locks between processes, for work that must not sit inside a transaction on the store.

Each ends with its holder, however that dies.
"""

import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock, Timeout

POLL_SECONDS = 0.02
_KSTAT = int.from_bytes(b"ksta")  # the first half of each advisory lock's number


@contextmanager
def file_lock(beside: Path, waiting: Callable[[], None]) -> Iterator[None]:
    """`waiting` is called for as long as another holds the lock, and may raise to give up."""
    lock = FileLock(beside.with_name(f".{beside.name}.lock"))
    while True:
        try:
            lock.acquire(timeout=POLL_SECONDS, poll_interval=POLL_SECONDS)
            break
        except Timeout:
            waiting()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def advisory_lock(engine: sa.Engine, name: str, waiting: Callable[[], None]) -> Iterator[None]:
    """The same on PostgreSQL, between machines. Held by a transaction, it suits poolers too."""
    attempt = sa.select(sa.func.pg_try_advisory_xact_lock(_KSTAT, zlib.crc32(name.encode()) >> 1))
    with engine.connect().execution_options(isolation_level="READ COMMITTED") as connection:
        while not connection.scalar(attempt):
            time.sleep(POLL_SECONDS)
            waiting()
        yield
