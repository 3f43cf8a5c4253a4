"""Arrays as the bytes that the store keeps."""

import numpy as np

from kstat.core.arrays import FloatArray, IntArray


def pack_codes(codes: IntArray) -> bytes:
    return codes.astype("<i4", copy=False).tobytes()


def unpack_codes(packed: bytes) -> IntArray:
    return np.frombuffer(packed, dtype="<i4")


def pack_scores(scores: FloatArray) -> bytes:
    return scores.astype("<f8", copy=False).tobytes()


def unpack_scores(packed: bytes, columns: int) -> FloatArray:
    return np.frombuffer(packed, dtype="<f8").reshape(-1, columns)
