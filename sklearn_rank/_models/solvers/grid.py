"""Users and items cut into n x n blocks.

The blocks on one diagonal share no user and no item, so threads update them without locks. The grid and each
block's seed depend on the data and `random_state` alone, so any number of threads gives the same bits.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._data.interactions import Interactions
from ..._kernels import layout, sampling
from ..._kernels.memory import Floats, Indices, Offsets
from ..._kernels.threads import Workers

_BLOCK_ROWS = 5_000  # fewer, and calling the kernel costs as much as running it
_BLOCK_ITEMS = 64  # fewer, and rivals drawn inside a block no longer stand for the catalogue
_CACHED_ITEMS = 4_096  # whose vectors stay in a core's cache


class Block(NamedTuple):
    rows: slice
    users: slice
    items: slice


def blocks_for_rows(interactions: Interactions) -> int:
    """The size of grid for a solver whose work follows the number of rows."""
    n_users, n_items = interactions.n_warm
    wanted = min(max(8, n_items // _CACHED_ITEMS, int((len(interactions) / 200_000) ** 0.5)), 64)
    possible = min(int((len(interactions) / _BLOCK_ROWS) ** 0.5), n_items // _BLOCK_ITEMS, n_users)
    return 1 << (max(min(wanted, possible), 1).bit_length() - 1)


class Places(NamedTuple):
    """The code at each place, and the places where blocks begin. A block's ids are thus adjacent in memory."""

    user_order: Indices
    item_order: Indices
    user_bounds: Offsets
    item_bounds: Offsets

    @classmethod
    def deal(cls, interactions: Interactions, n_blocks: int, rng: np.random.Generator) -> "Places":
        """For the users and items with history."""
        user_degrees, item_degrees = interactions.degrees
        user_hands = [rng.permutation(hand) for hand in _deal(interactions.warm[0], user_degrees, n_blocks, rng)]
        item_hands = [np.sort(hand) for hand in _deal(interactions.warm[1], item_degrees, n_blocks, rng)]
        user_bounds, item_bounds = (np.cumsum([0, *map(len, hands)]) for hands in (user_hands, item_hands))
        return cls(np.concatenate(user_hands), np.concatenate(item_hands), user_bounds, item_bounds)


class Grid:
    """Rows sorted by item block, then by user, then by item. `users` and `items` give the places of each row."""

    def __init__(self, interactions: Interactions, places: Places) -> None:
        self.user_order, self.item_order, user_bounds, item_bounds = places
        user_degrees, item_degrees = interactions.degrees
        self.user_degrees, self.item_degrees = user_degrees[self.user_order], item_degrees[self.item_order]
        item_places = np.zeros(len(interactions.items), dtype=np.int32)
        item_places[self.item_order] = np.arange(len(self.item_order))
        item_blocks = (item_bounds.searchsorted(item_places, side="right") - 1).astype(np.int32)
        starts: Offsets = np.r_[0, np.cumsum(self.item_degrees)][item_bounds]

        self.users: Indices = np.empty(len(interactions), dtype=np.int32)
        self.items: Indices = np.empty(len(interactions), dtype=np.int32)
        self.signed_weights: Floats = np.empty(len(interactions), dtype=np.float32)
        layout.deal_rows(
            interactions.indptr,
            interactions.item_codes,
            interactions.signed_weights(),
            self.user_order,
            item_places,
            item_blocks,
            starts.copy(),
            self.users,
            self.items,
            self.signed_weights,
        )

        self.columns: list[list[Block]] = []
        for column in range(len(item_bounds) - 1):
            users = self.users[starts[column] : starts[column + 1]]
            rows = _slices(starts[column] + users.searchsorted(user_bounds.astype(np.int32)))
            items = _slices(item_bounds)[column]
            self.columns.append([Block(*pair, items) for pair in zip(rows, _slices(user_bounds), strict=True)])

    def normalise_weights(self) -> None:
        """For losses in which only their ratios matter, so that step sizes do not depend on their unit."""
        self.signed_weights /= np.abs(self.signed_weights).mean(dtype=np.float64)

    def visits(self) -> tuple[Floats, Floats]:
        """The weight of each user's and item's updates in an epoch, if every row has a uniform rival."""
        users, items = np.zeros(len(self.user_order)), np.zeros(len(self.item_order))
        for start in range(0, len(self.users), size := max(len(users), len(items), 2**18)):  # bincount widens its input
            rows = slice(start, start + size)
            users += np.bincount(self.users[rows], np.abs(self.signed_weights[rows]), len(users))
            items += np.bincount(self.items[rows], np.abs(self.signed_weights[rows]), len(items))
        return users.astype(np.float32), (items + items.mean()).astype(np.float32)

    def draw_rivals(self, block: Block, seed: int) -> Indices:
        """For each row of a block, one of its items that the user has not given that sign; or the row's own."""
        rows = self.users[block.rows], self.items[block.rows], self.signed_weights[block.rows]
        rivals = np.empty_like(rows[1])
        sampling.draw_rivals(*rows, block.items.start, block.items.stop - block.items.start, seed, rivals)
        return rivals

    def sweep(self, visit: Callable[[Block, int], float], rng: np.random.Generator, workers: Workers) -> float:
        """Call `visit(block, seed)` on every block, a diagonal at a time, and add up the results."""
        size, total = len(self.columns), 0.0
        for shift, seeds in zip(rng.permutation(size), rng.integers(2**63, size=(size, size)).tolist(), strict=True):
            diagonal = [(column[(at + shift) % size], seeds[at]) for at, column in enumerate(self.columns)]
            total += sum(workers.map(lambda task: visit(*task), diagonal))
        return total


def nested_shifts(n_blocks: int, rng: np.random.Generator) -> list[int]:
    """An order of the diagonals (column, column ^ shift), for a power of two of blocks.

    However the grid is cut into halves, quarters and so on, each piece is finished before its ids are needed
    elsewhere. So machines can each take a piece at a time, and get the bits of one machine.
    """
    return list(np.arange(n_blocks) ^ rng.integers(n_blocks))


def _deal(warm: NDArray[np.bool_], degrees: Offsets, n_hands: int, rng: np.random.Generator) -> list[Indices]:
    """Deal codes out back and forth in order of degree, so that the hands are alike and equally costly."""
    shuffled = rng.permutation(np.flatnonzero(warm)).astype(np.int32)
    by_degree = shuffled[np.argsort(-degrees[shuffled], kind="stable")]
    return [
        np.r_[by_degree[hand :: 2 * n_hands], by_degree[2 * n_hands - 1 - hand :: 2 * n_hands]]
        for hand in range(n_hands)
    ]


def _slices(bounds: Offsets) -> list[slice]:
    return list(map(slice, bounds[:-1].tolist(), bounds[1:].tolist()))
