"""Rows regrouped, so that each part has all the rows of a range of ids."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from dask.sizeof import sizeof
from distributed import Client, Future
from numpy.typing import NDArray

from .._data.ids import Codes, IdIndex
from .._data.interactions import Interactions, collect
from .._data.signs import Signs
from .._kernels.memory import Floats, Offsets
from ._cluster import slots, submit

PART_ROWS = 4_000_000  # sorting a part takes about 40 bytes a row
MAX_PARTS = 2048  # a shuffle has a task for each pair of parts


class Pile(NamedTuple):
    """Rows in any order. `own` is the side that they are grouped by."""

    own: Codes
    others: Codes
    signs: Signs
    weights: Floats | None

    def take(self, rows: NDArray[np.intp]) -> "Pile":
        return Pile._make(None if column is None else column.take(rows) for column in self)


class Parts(NamedTuple):
    futures: list[Future]
    bounds: Offsets  # the code of each part's first id, and then the end


@sizeof.register(Interactions)
def _size(pairs: Interactions) -> int:
    """Dask places and spills by this."""
    return int(sizeof([pairs.indptr, pairs.item_codes, pairs.signs, pairs.weights]))


def count_parts(client: Client, n_rows: int) -> int:
    if n_rows > MAX_PARTS * PART_ROWS:
        raise ValueError(f"There are {n_rows:,} rows, and the limit is {MAX_PARTS * PART_ROWS:,}. Pass a sample.")
    n_threads = len(slots(client))
    return min(n_threads * max(-(-n_rows // PART_ROWS // n_threads), 2), MAX_PARTS)


def even_bounds(indptr: Offsets, n_parts: int) -> Offsets:
    """Where ranges of ids with about equally many rows begin, and where the last ends."""
    inner = indptr.searchsorted(np.linspace(0, indptr[-1], n_parts + 1)[1:-1])
    return np.unique(np.r_[0, inner, len(indptr) - 1])


def regroup(
    client: Client,
    sources: Parts,
    pile: Callable[..., Pile],
    shared: Future,
    bounds: Offsets,
    homes: Sequence[str],
) -> Parts:
    """An `Interactions` for each range of `bounds`, near its home.

    `pile(source, its bound, shared)` gives a source's rows, as codes in the two `IdIndex` that `shared` starts with.
    """
    dealt = [
        submit(client, _deal, pile, source, start, shared, bounds)
        for source, start in zip(sources.futures, sources.bounds.tolist(), strict=False)
    ]
    built = [
        submit(client, _build, shared, *ends, *client.map(itemgetter(at), dealt, pure=False), near=homes[at])
        for at, ends in enumerate(pairwise(bounds.tolist()))
    ]
    return Parts(built, bounds)


def in_turns(client: Client, n_parts: int) -> list[str]:
    addresses = slots(client)
    return [addresses[at % len(addresses)] for at in range(n_parts)]


def _deal(pile: Callable[..., Pile], source: Any, start: int, shared: Any, bounds: Offsets) -> list[Pile]:
    rows, n_parts = pile(source, start, shared), len(bounds) - 1
    parts = np.repeat(np.arange(n_parts, dtype=np.min_scalar_type(n_parts)), np.diff(bounds)).take(rows.own)
    order = parts.argsort(kind="stable")  # a radix sort, for such small numbers
    return [rows.take(some) for some in np.split(order, np.cumsum(np.bincount(parts, minlength=n_parts))[:-1])]


def _build(shared: tuple[IdIndex, IdIndex], start: int, stop: int, *piles: Pile) -> Interactions:
    own, others, signs, weights = joined(*piles)
    return collect((shared[0].take(np.arange(start, stop)), own - start), (shared[1], others), signs, weights)


def joined(*pieces: Sequence[Any]) -> list[Any]:
    """Column by column; one that is None stays so."""
    return [None if column[0] is None else np.concatenate(column) for column in zip(*pieces, strict=True)]
