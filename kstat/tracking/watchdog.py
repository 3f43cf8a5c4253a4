"""Notices when MLflow does not answer, whichever driver or retry loop is doing the waiting."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

T = TypeVar("T")

_TICK = 0.25
# A process that uses more of a core than this is working, however slow the machine.
_BUSY = 0.01

_calls: dict[object, float] = {}  # the seconds from which the count of each call under way starts
patience = float("inf")


@contextmanager
def awaiting(allowance: float = 0) -> Iterator[None]:
    """Marks a call to MLflow, which may take `allowance` seconds more than any other."""
    call = object()
    _calls[call] = -allowance
    try:
        yield
    finally:
        del _calls[call]


def watched(target: T) -> T:
    """The target, with each call of a method marked as a call to MLflow."""
    return cast(T, _Watched(target))


class _Watched:
    def __init__(self, target: object) -> None:
        self._target = target

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._target, name)
        return awaiting()(member) if callable(member) else member


def wait_for_silence() -> None:
    """Returns once a call has left this process idle for `patience` seconds."""
    idle: dict[object, float] = {}
    while all(seconds < patience for seconds in idle.values()):
        used = time.process_time()
        time.sleep(_TICK)
        step = 0 if time.process_time() - used > _BUSY * _TICK else _TICK
        idle = {call: idle.get(call, start) + step for call, start in _calls.copy().items()}
