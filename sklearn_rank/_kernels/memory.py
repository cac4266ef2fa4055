"""The arrays that kernels take."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Indices = NDArray[np.int32]
Offsets = NDArray[np.int64]

_FLOATS_A_LINE = 16


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def compressed(matrix: Any) -> tuple[Offsets, Indices, Floats]:
    """The arrays of a CSR or CSC matrix."""
    return (
        np.asarray(matrix.indptr, np.int64),
        np.asarray(matrix.indices, np.int32),
        np.asarray(matrix.data, np.float32),
    )


def side_by_side(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """Two columns; several times quicker than `np.stack` or `np.repeat`."""
    rows = np.empty((len(first), 2), dtype=first.dtype)
    rows[:, 0], rows[:, 1] = first, second
    return rows


def aligned_empty(shape: tuple[int, ...]) -> Floats:
    """An array that starts on a cache line, so that no vector load straddles two."""
    size = math.prod(shape)
    memory = np.empty(size + _FLOATS_A_LINE, dtype=np.float32)
    start = -memory.__array_interface__["data"][0] // memory.itemsize % _FLOATS_A_LINE
    return memory[start : start + size].reshape(shape)


def aligned_zeros(shape: tuple[int, ...]) -> Floats:
    array = aligned_empty(shape)
    array.fill(0)
    return array


def aligned_copy(array: Floats) -> Floats:
    copy = aligned_empty(array.shape)
    copy[:] = array
    return copy
