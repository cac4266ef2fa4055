"""The one pass over blocks of users, behind both lists and metrics."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data.design import cells_of_rows
from .._kernels import ranking
from .._kernels.memory import Floats, Indices, Offsets, aligned_empty, round_up
from .._kernels.threads import Workers
from .scores import COLUMN_MULTIPLE, Ranker

_BLOCK_CELLS = 200_000  # about a core's cache
_MIN_BLOCK_USERS = 24  # fewer would stream a large catalogue from memory too often
_BLOCKS_A_TASK = 8
MAX_LIST_ROWS = 500_000_000  # which take 18 GB as a frame


class Hidden(NamedTuple):
    """Items that are no candidates, in compressed rows; `owners` gives each ranked user's row, or -1."""

    owners: Indices
    indptr: Offsets
    items: Indices


def hidden_pairs(owners: Indices, rows: Indices, items: Indices) -> Hidden:
    """From (row, item) pairs in any order. A pair with an unknown (-1) half hides nothing."""
    known = (rows >= 0) & (items >= 0)
    rows, items = rows[known], items[known]
    order = rows.argsort()
    return Hidden(owners, rows[order].searchsorted(np.arange(owners.max(initial=0) + 2)), items[order])


def hidden_selves(own_items: Indices) -> Hidden:
    """Each user's own node in a social graph, given as an item code or -1."""
    rows = np.arange(len(own_items), dtype=np.int32)
    return hidden_pairs(rows, rows, own_items)


def scan(
    ranker: Ranker,
    users: Indices,
    n_columns: int,
    hidden: Sequence[Hidden],
    allowed: NDArray[np.bool_] | None,
    reduce: Callable[[slice, Floats], None],
) -> None:
    """Pass each block of candidates' scores to `reduce`, with its place among `users`.

    An unknown user (-1) is scored by the items' likes. Columns past the model's items rank last.
    """
    n_items, width = len(ranker.history.items), round_up(n_columns, COLUMN_MULTIPLE)
    height = max(_BLOCK_CELLS // width // 6 * 6, _MIN_BLOCK_USERS)
    mask = None if allowed is None else np.where(allowed, np.float32(0), np.float32(np.nan))
    any_unknown = np.count_nonzero(users < 0)

    def run(first: int) -> None:
        memory = aligned_empty((min(height, len(users) - first), width))
        for start in range(first, min(first + _BLOCKS_A_TASK * height, len(users)), height):
            rows = slice(start, min(start + height, len(users)))
            block = memory[: rows.stop - start]
            ranker.score_block(users[rows], block)
            if any_unknown:
                block[users[rows] < 0, :n_items] = ranker.item_likes()
            if n_columns > n_items:
                block[:, n_items:n_columns] = -np.inf
            block[:, n_columns:] = np.nan
            if mask is not None:
                block[:, :n_columns] += mask
            for owners, indptr, items in hidden:
                ranking.hide(block, owners[rows], indptr, items)
            reduce(rows, block)

    tasks = range(0, len(users), _BLOCKS_A_TASK * height)
    if len(tasks) == 1:
        run(0)
    else:
        with Workers(ranker.n_threads) as workers:
            workers.map(run, tasks)


def best_among(ranker: Ranker, users: Indices, items: Indices, hidden: Sequence[Hidden], k: int) -> "TopK":
    """The top k of a few items, by ascending code. They are scored pair by pair, so the catalogue costs nothing."""
    assert ranker.score_pairs
    best, width = TopK(len(users), max(min(k, len(items)), 1)), round_up(len(items) + 1, COLUMN_MULTIPLE)
    height, with_end = max(_BLOCK_CELLS // width, 1), np.append(items, np.int32(-1))
    for start in range(0, len(users), height):
        rows = slice(start, start + height)
        some = users[rows]
        block = np.full((len(some), width), np.nan, dtype=np.float32)
        scores = ranker.score_pairs(some.repeat(len(items)), np.tile(items, len(some)))
        block[:, : len(items)] = scores.reshape(len(some), len(items))
        if np.count_nonzero(some < 0):
            block[some < 0, : len(items)] = ranker.item_likes()[items]
        for owners, indptr, codes in hidden:
            bounds, cells = cells_of_rows(indptr, owners[rows])
            columns = items.searchsorted(codes[cells]).astype(np.int32)
            columns[with_end[columns] != codes[cells]] = len(items)  # a cell of the padding
            ranking.hide(block, np.arange(len(some), dtype=np.int32), bounds, columns)
        best.reduce(rows, block)
    best.items = with_end[best.items]
    return best


class TopK:
    """Collects the best k columns of each row, best first, ties by column. A short row ends in -1."""

    def __init__(self, n_users: int, k: int) -> None:
        if n_users * k > MAX_LIST_ROWS:
            raise ValueError(
                f"{n_users:,} lists of {k:,} would have more than {MAX_LIST_ROWS:,} rows. Lower k, ask for fewer "
                "at a time, or use sklearn_rank.distributed."
            )
        self.items = np.empty((n_users, k), dtype=np.int32)
        self.scores = np.empty((n_users, k), dtype=np.float32)

    def reduce(self, rows: slice, block: Floats) -> None:
        ranking.top_k(block, self.items[rows], self.scores[rows])


class RankCounts:
    """Collects, for each test like and dislike, how many candidates are above it and tied with it.

    `everything`, `likes` and `dislikes` each hold (above, tied), counted among those candidates. An item ties
    with itself. One that cannot reach the top `depth` may be left at the bottom, uncounted.
    """

    def __init__(self, indptr: Offsets, items: Indices, signs: NDArray[np.int8], depth: int) -> None:
        self.indptr, self.items, self.signs, self.depth = indptr, items, signs, depth
        self.n_candidates = np.empty(len(indptr) - 1, dtype=np.int32)
        self._counts = np.ones((3, 2, len(items)), dtype=np.int32)
        self._counts[:, 0] = depth
        self.everything, self.likes, self.dislikes = self._counts

    def reduce(self, rows: slice, block: Floats) -> None:
        indptr = self.indptr[rows.start : rows.stop + 1]
        ranking.count_ranks(block, indptr, self.items, self.signs, self.depth, self.n_candidates[rows], self._counts)

    def hide_the_rest(self, rows: slice, block: Floats) -> None:
        """Leave only the users' own test items as candidates."""
        indptr = self.indptr[rows.start : rows.stop + 1]
        cells = np.repeat(np.arange(len(block)), np.diff(indptr)), self.items[indptr[0] : indptr[-1]]
        own = block[cells]
        block.fill(np.nan)
        block[cells] = own
