"""Stochastic descent on a likelihood, at a cost that follows the number of rows."""

import numpy as np

from ..._data.interactions import Interactions
from ..._kernels import pointwise, sampling
from ..._kernels.memory import Floats, Indices
from ..._kernels.threads import Workers
from ..factors import Factors
from .grid import Block, Grid
from .likelihood import Likelihood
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


class PointwiseSolver(RowSolver):
    def __init__(
        self,
        opinions: Interactions,
        start: Factors,
        likelihood: Likelihood,
        rate: float,
        n_negatives: int,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(opinions, start, rng)
        grid, users, items = self.grid, self.users, self.items
        self._likelihood, self._rate = likelihood, rate
        self._masses, self._targets = likelihood.terms(grid.signed_weights)
        self._unrated = UnratedSampler(grid, n_negatives) if likelihood.all_pairs else None
        # Each id pays its penalty once an epoch, in equal parts over its visits.
        drawn = (self._unrated.user_visits, self._unrated.item_visits) if self._unrated else (0, 0)
        for table, visits in ((users, grid.user_degrees + drawn[0]), (items, grid.item_degrees + drawn[1])):
            table.shares[:] = 1 / np.where(visits > 0, visits, 1)[:, None]
        self._data_loss, self._worst_loss = 0.0, _WORST_RATIO * self._loss_of_intercepts()

    def _descend(self, rng: np.random.Generator, workers: Workers) -> float:
        self._data_loss = self.grid.sweep(self._visit, rng, workers)
        return self._likelihood.per_row(self._data_loss, self)

    def has_diverged(self) -> bool:
        # The penalties keep even absurd steps in bounds, so these show in the loss alone.
        return self._data_loss > self._worst_loss or super().has_diverged()

    def _loss_of_intercepts(self) -> float:
        """An upper bound on the loss of a model that has learned nothing."""
        n_unrated = len(self.grid.user_order) * len(self.grid.item_order) * self._likelihood.all_pairs
        rated = np.abs(self._masses).sum(dtype=np.float64) * (1 + np.abs(self.intercepts).max())
        return float(rated + n_unrated * np.log1p(np.exp(self.intercepts).sum()))

    def _visit(self, block: Block, seed: int) -> float:
        at = block.rows
        rows = self.grid.users[at], self.grid.items[at], self._masses[at], self._targets[at]
        if self._unrated:
            rows = self._unrated.extend(rows, block, seed)
        penalties = self._likelihood.alpha, self._likelihood.bias_alpha
        return pointwise.descend(
            *rows, self.intercepts, *self.users.arrays, *self.items.arrays, self._rate, *penalties, False
        )
