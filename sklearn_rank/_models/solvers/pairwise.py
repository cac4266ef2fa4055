"""Stochastic descent on pairwise ranking losses."""

from typing import NamedTuple

import numpy as np

from ..._data.interactions import Interactions
from ..._kernels import pairwise, sampling
from ..._kernels.threads import Workers
from ..factors import Factors
from .grid import Block
from .tables import RowSolver


class PairwiseSettings(NamedTuple):
    """The trailing arguments of the kernel. Penalties are paid at each update, not once an epoch."""

    rate: float
    user_alpha: float
    item_alpha: float
    rival_alpha: float
    bias_alpha: float
    hinge: bool
    learn_biases: bool


class PairwiseSolver(RowSolver):
    """Sets each like above, and each dislike below, a rival that the user has not given the same sign."""

    def __init__(
        self, opinions: Interactions, start: Factors, settings: PairwiseSettings, rng: np.random.Generator
    ) -> None:
        super().__init__(opinions, start, rng)
        self._settings = settings
        if opinions.weights is not None:  # only their ratios matter, so the step sizes need not depend on their unit
            self.grid.signed_weights /= opinions.weights.mean(dtype=np.float64)

    def epoch(self, rng: np.random.Generator, workers: Workers) -> float:
        return self.grid.sweep(self._visit, rng, workers) / len(self.grid.users)

    def _visit(self, block: Block, seed: int) -> float:
        grid, at = self.grid, block.rows
        users, items, weights = grid.users[at], grid.items[at], grid.signed_weights[at]
        rivals = np.empty_like(items)
        sampling.draw_rivals(
            users, items, weights, block.items.start, block.items.stop - block.items.start, seed, rivals
        )
        return pairwise.descend(users, items, rivals, weights, *self.arrays, **self._settings._asdict())
