"""Stochastic descent on each opinion and a rival item that is drawn for it."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ..._data.interactions import Interactions
from ..._kernels import pairwise, pointwise
from ..._kernels.memory import Floats, Indices, side_by_side
from ..._kernels.threads import Workers
from ..factors import Factors
from .grid import Block, Grid
from .tables import RowSolver


class RivalSolver(RowSolver):
    """Draws for each row an item that its user has not given the same sign. Penalties are paid at each update."""

    def __init__(self, opinions: Interactions, start: Factors, rng: np.random.Generator) -> None:
        super().__init__(opinions, start, rng)
        self.grid = Grid(opinions, self.places)
        self.grid.normalise_weights()

    @abstractmethod
    def _step(self, users: Indices, items: Indices, rivals: Indices, signed_weights: Floats) -> float: ...

    def _descend(self, rng: np.random.Generator, workers: Workers) -> float:
        return self.grid.sweep(self._visit, rng, workers) / len(self.grid.users)

    def _visit(self, block: Block, seed: int) -> float:
        grid, at = self.grid, block.rows
        return self._step(grid.users[at], grid.items[at], grid.draw_rivals(block, seed), grid.signed_weights[at])


class PairwiseSettings(NamedTuple):
    """The trailing arguments of the kernel."""

    rate: float
    user_alpha: float
    item_alpha: float
    rival_alpha: float
    bias_alpha: float
    hinge: bool
    learn_biases: bool
    adapts: bool


class PairwiseSolver(RivalSolver):
    """Sets each like above, and each dislike below, its rival."""

    def __init__(
        self, opinions: Interactions, start: Factors, settings: PairwiseSettings, rng: np.random.Generator
    ) -> None:
        super().__init__(opinions, start, rng)
        self._settings = settings._asdict()

    def _step(self, users: Indices, items: Indices, rivals: Indices, signed_weights: Floats) -> float:
        tables = *self.users.arrays, *self.items.arrays
        return pairwise.descend(users, items, rivals, signed_weights, *tables, **self._settings)


class SquaredErrorSolver(RivalSolver):
    """Regresses each like on 1, and its rival on 0."""

    def __init__(self, likes: Interactions, start: Factors, rng: np.random.Generator, **settings: Any) -> None:
        """The settings are the kernel's."""
        super().__init__(likes, start, rng)
        self._settings = settings
        self.users.shares[:] = self.items.shares[:] = 1

    def _step(self, users: Indices, items: Indices, rivals: Indices, signed_weights: Floats) -> float:
        return pointwise.descend(
            side_by_side(users, users).ravel(),
            side_by_side(items, rivals).ravel(),
            side_by_side(signed_weights, signed_weights * (rivals != items)).ravel(),
            np.tile(np.array([1, 0], dtype=np.float32), len(users)),
            self.intercepts,
            *self.users.arrays,
            *self.items.arrays,
            **self._settings,
            squared=True,
        )
