"""Stochastic descent on a likelihood, at a cost that follows the number of rows."""

from abc import abstractmethod
from functools import partial, singledispatch
from typing import Any, NamedTuple

import numpy as np

from ..._data.interactions import Interactions
from ..._kernels import pointwise, sampling
from ..._kernels.memory import Floats, Indices
from ..._kernels.threads import Workers
from ..factors import Factors
from .grid import Block, Grid, nested_shifts
from .likelihood import Likelihood, Terms
from .tables import RowSolver

Rows = tuple[Indices, Indices, Floats, Floats]  # users, items, masses, targets

_SLOTS_AN_ITEM = 4  # on average, in the pool that items are drawn from
_WORST_RATIO = 4  # to the loss of a model that has learned nothing


class UnratedSampler:
    """Stands in for all unrated pairs with a few, each weighted by the inverse of its chance.

    Chances grow with both degrees, as the pairs' slopes do, which keeps the weighted slopes alike in size.
    """

    def __init__(self, grid: Grid, n_negatives: int) -> None:
        n_blocks, n_draws = len(grid.columns), n_negatives * len(grid.users)
        activity = grid.user_degrees + grid.user_degrees.mean() / 4
        self.user_visits = n_draws * activity / activity.sum()
        self._draws = (self.user_visits / n_blocks).astype(np.float32)

        slots = 1 + np.rint((_SLOTS_AN_ITEM - 1) * grid.item_degrees / grid.item_degrees.mean()).astype(np.int64)
        self._pools: dict[int, Indices] = {}
        self._inverse_chances = np.empty(len(slots), dtype=np.float32)
        for items in (column[0].items for column in grid.columns):
            self._pools[items.start] = np.repeat(np.arange(items.stop - items.start, dtype=np.int32), slots[items])
            self._inverse_chances[items] = slots[items].sum() / slots[items]
        self.item_visits = n_draws / n_blocks / self._inverse_chances

    def extend(self, rated: Rows, block: Block, seed: int) -> Rows:
        draws = self._draws[block.users]
        room = len(rated[0]) + int(draws.sum(dtype=np.float64)) + len(draws) + 1
        users, items = np.empty((2, room), dtype=np.int32)
        masses, targets = np.empty((2, room), dtype=np.float32)
        candidates = block.items.start, self._pools[block.items.start], self._inverse_chances[block.items]
        size = sampling.add_unrated(*rated, block.users.start, draws, *candidates, seed, users, items, masses, targets)
        return users[:size], items[:size], masses[:size], targets[:size]


class Descent(NamedTuple):
    """What a kernel call needs beside rows and tables."""

    intercepts: Floats
    rate: float
    alpha: float
    bias_alpha: float

    def run(self, rows: Rows, users: Any, items: Any) -> float:
        """Each side is the `arrays` of its table."""
        arguments: Any = *rows, self.intercepts, *users, *items, self.rate, self.alpha, self.bias_alpha, False
        return pointwise.descend(*arguments)


class LikelihoodSolver(RowSolver):
    """All but where the rows lie."""

    def __init__(
        self, opinions: Interactions, start: Factors, likelihood: Likelihood, rate: float, rng: np.random.Generator
    ) -> None:
        super().__init__(opinions, start, rng)
        self._likelihood = likelihood
        self._descent = Descent(self.intercepts, rate, likelihood.alpha, likelihood.bias_alpha)
        self._degrees = [degrees[order] for degrees, order in zip(opinions.degrees, self.places[:2], strict=True)]
        self._share_penalties((0, 0))
        # An upper bound on the loss of a model that has learned nothing.
        rated = opinions.summed(partial(_mass, likelihood.terms))[0] * (1 + np.abs(self.intercepts).max())
        unrated = opinions.n_cells * likelihood.all_pairs * np.log1p(np.exp(self.intercepts).sum())
        self._data_loss, self._worst_loss = 0.0, _WORST_RATIO * float(rated + unrated)

    @abstractmethod
    def _sweep(self, rng: np.random.Generator, workers: Workers) -> float:
        """Visit every block, and return the summed loss."""

    def _share_penalties(self, drawn: tuple[Any, Any]) -> None:
        """Each id pays its penalty once an epoch, in equal parts over its rows and the draws of it."""
        for table, degrees, draws in zip((self.users, self.items), self._degrees, drawn, strict=True):
            table.shares[:] = 1 / np.where(degrees + draws > 0, degrees + draws, 1)[:, None]

    def _descend(self, rng: np.random.Generator, workers: Workers) -> float:
        self._data_loss = self._sweep(rng, workers)
        return self._likelihood.per_row(self._data_loss, self)

    def has_diverged(self) -> bool:
        # The penalties keep even absurd steps in bounds, so these show in the loss alone.
        return self._data_loss > self._worst_loss or super().has_diverged()


class PointwiseSolver(LikelihoodSolver):
    def __init__(
        self,
        opinions: Interactions,
        start: Factors,
        likelihood: Likelihood,
        rate: float,
        n_negatives: int,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(opinions, start, likelihood, rate, rng)
        self.grid = Grid(opinions, self.places)
        self._masses, self._targets = likelihood.terms(self.grid.signed_weights)
        self._unrated = UnratedSampler(self.grid, n_negatives) if likelihood.all_pairs else None
        if self._unrated:
            self._share_penalties((self._unrated.user_visits, self._unrated.item_visits))

    def _sweep(self, rng: np.random.Generator, workers: Workers) -> float:
        if self._unrated:
            return self.grid.sweep(self._visit, rng, workers)
        columns = self.grid.columns
        return sum(
            sum(workers.map(self._visit, [column[at ^ shift] for at, column in enumerate(columns)]))
            for shift in nested_shifts(len(columns), rng)
        )

    def _visit(self, block: Block, seed: int = 0) -> float:
        at = block.rows
        rows = self.grid.users[at], self.grid.items[at], self._masses[at], self._targets[at]
        if self._unrated:
            rows = self._unrated.extend(rows, block, seed)
        return self._descent.run(rows, self.users.arrays, self.items.arrays)


@singledispatch
def pointwise_solver(opinions: Interactions, *settings: Any) -> LikelihoodSolver:
    """`sklearn_rank.distributed` registers its own."""
    return PointwiseSolver(opinions, *settings)


def _mass(terms: Terms, opinions: Interactions) -> np.ndarray:
    return np.array([np.abs(terms(opinions.signed_weights())[0]).sum(dtype=np.float64)])
