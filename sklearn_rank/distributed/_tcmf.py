"""`TCMF` on a cluster. Each worker keeps some of the grid's users, and the items' vectors go round."""

from functools import partial
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from .._data.ids import IdIndex
from .._data.interactions import Interactions
from .._kernels.memory import aligned_copy
from .._kernels.threads import Workers
from .._models.factors import Factors
from .._models.solvers.grid import Grid, Places, nested_shifts
from .._models.solvers.likelihood import Likelihood, Terms
from .._models.solvers.pointwise import Descent, LikelihoodSolver, Rows
from .._models.solvers.tables import RowTable
from ._cluster import constant, receive, retried, send, slots, submit
from ._shuffle import Pile, in_turns, regroup
from ._spread import Spread

Arrays = list[Any]  # some rows of a table's `arrays`


class SpreadSolver(LikelihoodSolver):
    """The grid's rows and columns are grouped into a few bands, and a task visits the blocks where two bands cross."""

    def __init__(
        self,
        opinions: Spread,
        start: Factors,
        likelihood: Likelihood,
        rate: float,
        n_negatives: int,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(opinions, start, likelihood, rate, rng)
        self._client = client = opinions.client
        n_blocks = len(self.places.user_bounds) - 1
        self._n_bands = min(1 << (len(slots(client)) - 1).bit_length(), n_blocks)
        self._width = n_blocks // self._n_bands

        # The parts count only the ids with history.
        user_order, item_order = (
            (np.cumsum(warm, dtype=np.int32) - 1)[order]
            for warm, order in zip(opinions.warm, self.places[:2], strict=True)
        )
        ids = IdIndex(np.arange(len(user_order)), "user"), IdIndex(np.arange(len(item_order)), "item")
        shared = constant(client, (*ids, user_order.argsort().astype(np.int32), item_order, self.places.item_bounds))
        homes = np.repeat(in_turns(client, self._n_bands), self._width).tolist()
        hands = regroup(client, opinions.parts, _placed, shared, self.places.user_bounds, homes)
        starts = self.places.user_bounds[:-1] - self.places.user_bounds[: -1 : self._width].repeat(self._width)
        self._hands = [
            submit(client, partial(_blocks, likelihood.terms, self._width, start), hand, shared, near=home)
            for hand, start, home in zip(hands.futures, starts.tolist(), homes, strict=True)
        ]

    def _sweep(self, rng: np.random.Generator, workers: Workers) -> float:
        shifts = nested_shifts(len(self._hands), rng)
        bands = [
            [slice(*ends) for ends in pairwise(bounds[:: self._width].tolist())]
            for bounds in (self.places.user_bounds, self.places.item_bounds)
        ]
        learned, losses = retried(partial(self._attempt, shifts, bands))
        for table, ranges, pieces in zip((self.users, self.items), bands, learned, strict=True):
            for rows, (vectors, scalars) in zip(ranges, pieces, strict=True):
                table.memory[rows], table.scalars[rows] = vectors, scalars
        return float(sum(losses))

    def _attempt(self, shifts: list[int], bands: list[list[slice]]) -> Any:
        client, width, losses = self._client, self._width, []
        homes = in_turns(client, self._n_bands)
        users, items = (
            [send(client, _band(table, rows), home) for rows, home in zip(ranges, homes, strict=True)]
            for table, ranges in zip((self.users, self.items), bands, strict=True)
        )
        for first in range(0, len(shifts), width):
            for band, home in enumerate(homes):
                column = band ^ (shifts[first] // width)
                visit = partial(_visit, self._descent, band * width, shifts[first : first + width])
                hands = self._hands[band * width : (band + 1) * width]
                done = submit(client, visit, users[band], items[column], *hands, near=home)
                users[band], items[column], loss = (submit(client, itemgetter(at), done, near=home) for at in range(3))
                losses.append(loss)
        learned = [[submit(client, itemgetter(0, 1), band) for band in side] for side in (users, items)]
        return receive(client, [learned, losses])


def _band(table: RowTable, rows: slice) -> Arrays:
    return [None if array is None else array[rows] for array in table.arrays]


def _placed(part: Interactions, start: int, shared: tuple[Any, ...]) -> Pile:
    places = shared[2][start : start + len(part.users)]
    return Pile(places.repeat(np.diff(part.indptr)), part.item_codes, part.signs, part.weights)


def _blocks(terms: Terms, width: int, start: int, hand: Interactions, shared: tuple[Any, ...]) -> list[Rows]:
    """One row of the grid, with places that count from the start of their band."""
    *_, item_order, item_bounds = shared
    n_users = len(hand.users)
    grid = Grid(hand, Places(np.arange(n_users, dtype=np.int32), item_order, np.array([0, n_users]), item_bounds))
    grid.users += start
    columns, blocks = (grid.users, grid.items, *terms(grid.signed_weights)), []
    for at, (block,) in enumerate(grid.columns):
        grid.items[block.rows] -= item_bounds[at - at % width]
        blocks.append(tuple(column[block.rows] for column in columns))
    return blocks  # type: ignore[return-value]


def _visit(descent: Descent, first: int, shifts: list[int], users: Arrays, items: Arrays, *hands: list[Rows]) -> Any:
    users, items = (
        [aligned_copy(vectors), aligned_copy(scalars), priors] for vectors, scalars, priors in (users, items)
    )
    visits = (hand[(first + at) ^ shift] for shift in shifts for at, hand in enumerate(hands))
    return users, items, sum(descent.run(rows, users, items) for rows in visits)
