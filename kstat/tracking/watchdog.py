"""Notices when MLflow does not answer, whichever driver or retry loop is doing the waiting."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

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


def wait_for_silence() -> None:
    """Returns once a call has left this process idle for `patience` seconds."""
    idle: dict[object, float] = {}
    while all(seconds < patience for seconds in idle.values()):
        used = time.process_time()
        time.sleep(_TICK)
        step = 0 if time.process_time() - used > _BUSY * _TICK else _TICK
        idle = {call: idle.get(call, start) + step for call, start in _calls.copy().items()}
