"""Quick readings of columns of text in which nothing needs a second look. Each gives None or False otherwise."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from .._kernels import cells
from .._kernels.threads import Workers


def as_integers(column: pa.ChunkedArray) -> np.ndarray | None:
    out = np.empty(len(column), dtype=np.int64)
    return out if _every_chunk(column, cells.read_integers, out.__getitem__) else None


def as_decimals(column: pa.ChunkedArray) -> np.ndarray | None:
    out = np.empty(len(column), dtype=np.float64)
    return out if _every_chunk(column, cells.read_decimals, out.__getitem__) else None


def are_bare(column: pa.ChunkedArray, other: str = "") -> bool:
    return _every_chunk(column, cells.are_bare, lambda _: other.encode())


def _every_chunk(column: pa.ChunkedArray, kernel: Callable[..., bool], argument: Callable[[slice], Any]) -> bool:
    if column.type != pa.large_string() or column.null_count:
        return False
    starts = np.cumsum([0, *map(len, column.chunks)])

    def run(number: int) -> bool:
        chunk = column.chunk(number)
        _, offsets, text = chunk.buffers()
        bounds = np.frombuffer(offsets, np.int64, len(chunk) + 1, 8 * chunk.offset)
        return kernel(bounds, np.frombuffer(text or b"", np.uint8), argument(slice(*starts[number : number + 2])))

    with Workers(pa.cpu_count()) as workers:
        return all(workers.map(run, np.flatnonzero(np.diff(starts)).tolist()))
