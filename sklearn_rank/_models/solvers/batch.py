"""AdaGrad on exact gradients of a likelihood, which are summed block by block."""

import math

import numpy as np
from scipy import sparse
from scipy.special import expit

from ..._data.interactions import Interactions
from ..._kernels import all_pairs, scoring
from ..._kernels.memory import Floats
from ..._kernels.threads import Workers
from ..factors import Factors
from .grid import Block, Grid, Places
from .likelihood import Likelihood
from .tables import BatchTable, GridSolver

_BLOCK_CELLS = 2**23  # at most, so that Ctrl-C is soon heard


class BatchSolver(GridSolver[BatchTable]):
    """Steps both sides after each block, so that an id moves several times an epoch."""

    def __init__(
        self,
        opinions: Interactions,
        start: Factors,
        likelihood: Likelihood,
        rate: float,
        rng: np.random.Generator,
    ) -> None:
        n_users, n_items = opinions.n_warm
        n_blocks = max(8, math.isqrt(n_users * n_items * likelihood.all_pairs // _BLOCK_CELLS))
        grid = Grid(opinions, Places.deal(opinions, max(min(n_blocks, n_users // 16, n_items // 16), 1), rng))
        users = BatchTable(start.users, grid.user_order, likelihood.alpha, likelihood.bias_alpha)
        items = BatchTable(start.items, grid.item_order, likelihood.alpha, likelihood.bias_alpha)
        super().__init__(len(opinions), users, items, start)
        self.grid = grid
        self._likelihood, self._rate = likelihood, rate
        self._masses, self._targets = likelihood.terms(grid.signed_weights)

    def _descend(self, rng: np.random.Generator, workers: Workers) -> float:
        return self._likelihood.per_row(self.grid.sweep(self._visit, rng, workers), self)

    def _visit(self, block: Block, seed: int) -> float:
        loss = self._gradients(block, for_users=True, for_items=True)
        self.users.step(block.users, self._rate, 1 / len(self.grid.columns))
        self.items.step(block.items, self._rate, 1 / len(self.grid.columns))
        return loss

    def _gradients(self, block: Block, *, for_users: bool, for_items: bool) -> float:
        """Write a block's slopes into the tables, and return its loss."""
        indptr = self.grid.users[block.rows].searchsorted(
            np.arange(block.users.start, block.users.stop + 1, dtype=np.int32)
        )
        rated = indptr, self.grid.items[block.rows], self._masses[block.rows], self._targets[block.rows]
        if not self._likelihood.all_pairs:
            return self._rated_gradients(block, *rated)
        tables = self.users.memory[block.users], self.items.memory[block.items]
        slopes = self.users.slopes[block.users], self.items.slopes[block.items]
        n_components = self.users.view.vectors.shape[2]
        return all_pairs.gradients(
            *rated, block.items.start, self.intercepts, *tables, *slopes, for_users, for_items, n_components
        )

    def _rated_gradients(
        self, block: Block, indptr: np.ndarray, items: np.ndarray, masses: Floats, targets: Floats
    ) -> float:
        users, bias = self.grid.users[block.rows] - block.users.start, self.users.width
        items = items - block.items.start
        of_users, of_items = (
            self.users.memory[block.users, 0].copy(),
            self.items.memory[block.items, 0].copy(),
        )
        offsets = of_users[users, bias] + of_items[items, bias] + self.intercepts[0]
        of_users[:, bias] = 0
        logits = np.empty_like(masses)
        scoring.score_pairs(of_users, of_items, users, items, logits)
        logits += offsets
        of_users[:, bias] = of_items[:, bias] = 1  # so that the products below also sum the biases' slopes
        slopes = sparse.csr_array((masses * expit(logits) - targets, items, indptr), (len(of_users), len(of_items)))
        self.users.slopes[block.users, 0], self.items.slopes[block.items, 0] = (
            slopes @ of_items,
            slopes.T @ of_users,
        )
        return float((masses * np.logaddexp(0, logits) - targets * logits).sum(dtype=np.float64))


class AlternatingSolver(BatchSolver):
    """Paudel et al.'s solver: one step for all items along the full gradient, then one for all users."""

    def _descend(self, rng: np.random.Generator, workers: Workers) -> float:
        self._step_side(self.items, rng, workers)
        return self._likelihood.per_row(self._step_side(self.users, rng, workers), self)

    def _step_side(self, table: BatchTable, rng: np.random.Generator, workers: Workers) -> float:
        for_users, total = table is self.users, np.zeros_like(table.slopes)

        def add(block: Block, seed: int) -> float:
            loss = self._gradients(block, for_users=for_users, for_items=not for_users)
            rows = block.users if for_users else block.items
            total[rows] += table.slopes[rows]
            return loss

        loss = self.grid.sweep(add, rng, workers)
        table.slopes[:] = total
        table.step(slice(None), self._rate, 1)
        return loss
