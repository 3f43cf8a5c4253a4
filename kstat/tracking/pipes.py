"""Messages between kstat and its helper process.

The pipes are unbuffered, since a buffer's lock could be held by another thread at a fork.
"""

import pickle
from typing import IO, Any


def send(pipe: IO[bytes], message: object) -> None:
    data = pickle.dumps(message)
    rest = memoryview(len(data).to_bytes(8) + data)
    while rest:
        rest = rest[pipe.write(rest) :]


def receive(pipe: IO[bytes]) -> Any:
    return pickle.loads(_read(pipe, int.from_bytes(_read(pipe, 8))))


def _read(pipe: IO[bytes], size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        if not (part := pipe.read(min(size - len(data), 1 << 16))):
            raise EOFError
        data += part
    return data
