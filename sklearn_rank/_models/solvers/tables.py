"""Working copies of the factors, in the grid's order and in the layout that a kernel wants."""

from typing import Generic, TypeVar

import numpy as np

from ..._data.interactions import Interactions
from ..._kernels import all_pairs, pairwise
from ..._kernels.memory import Floats, Indices, aligned_zeros, round_up
from ..factors import Factors, Side
from .grid import Grid, blocks_for_rows

_MAX_PARAMETER = 1e3  # no useful logit is made of terms this large


class Table:
    """`memory` goes to the kernels. `view` shows the same numbers as a `Side`."""

    def __init__(self, start: Side, order: Indices, memory: Floats, view: Side) -> None:
        self.order, self.memory, self.view = order, memory, view
        view.vectors[:], view.biases[:] = start.vectors[order], start.biases[order]
        if start.squares.shape[1:] == view.squares.shape[1:]:  # another solver's memory is of no use
            view.squares[:] = start.squares[order]

    def side(self) -> Side:
        places = self.order.argsort()
        return Side(*(array[places] for array in self.view))

    def largest(self) -> float:
        return float(np.max([self.memory.max(), -self.memory.min(), np.abs(self.view.biases).max()]))

    def penalty(self, alpha: float, bias_alpha: float) -> float:
        vectors, biases = self.view.vectors, self.view.biases
        # Not np.dot: BLAS would give other bits on other thread counts.
        norms = np.einsum("ijk,ijk->i", vectors, vectors).sum(dtype=np.float64)
        return float(alpha * norms + bias_alpha * np.square(biases, dtype=np.float64).sum()) / 2


class RowTable(Table):
    """For row-by-row kernels: padded vectors, and beside them a bias, one AdaGrad sum and a penalty share."""

    def __init__(self, start: Side, order: Indices) -> None:
        n_ids, n_heads, n_components = start.vectors.shape
        vectors = aligned_zeros((n_ids, n_heads, round_up(n_components, pairwise.N_LANES)))
        self.scalars = aligned_zeros((n_ids, n_heads, 4))
        self.shares = self.scalars[..., 2]
        view = Side(vectors[..., :n_components], self.scalars[..., 0], self.scalars[..., 1:2])
        super().__init__(start, order, vectors, view)


class BatchTable(Table):
    """For whole gradients: a padded vector and then the bias in each row, with an AdaGrad sum for every cell."""

    def __init__(self, start: Side, order: Indices, alpha: float, bias_alpha: float) -> None:
        n_ids, n_heads, n_components = start.vectors.shape
        self.width = round_up(n_components, all_pairs.N_LANES)
        shape = n_ids, n_heads, self.width + all_pairs.N_LANES
        table, self.squares, self.slopes = aligned_zeros(shape), aligned_zeros(shape), aligned_zeros(shape)
        self._penalties = np.where(np.arange(shape[2]) < self.width, alpha, bias_alpha).astype(np.float32)
        super().__init__(start, order, table, Side(table[..., :n_components], table[..., self.width], self.squares))

    def step(self, rows: slice, rate: float, share: float) -> None:
        """Move some rows against their slopes, paying a share of the penalty."""
        all_pairs.adagrad(self.memory[rows], self.squares[rows], self.slopes[rows], self._penalties * share, rate)


AnyTable = TypeVar("AnyTable", bound=Table)


class GridSolver(Generic[AnyTable]):
    """The part of the `Solver` protocol that does not depend on the objective."""

    def __init__(self, grid: Grid, users: AnyTable, items: AnyTable, intercepts: Floats) -> None:
        self.grid, self.users, self.items, self.intercepts = grid, users, items, intercepts

    def has_diverged(self) -> bool:
        return not (self.users.largest() < _MAX_PARAMETER and self.items.largest() < _MAX_PARAMETER)

    def state(self) -> Factors:
        return Factors(self.users.side(), self.items.side(), self.intercepts)


class RowSolver(GridSolver[RowTable]):
    """A solver that steps after each row."""

    def __init__(self, opinions: Interactions, start: Factors, rng: np.random.Generator) -> None:
        grid = Grid(opinions, blocks_for_rows(opinions), rng)
        users, items = RowTable(start.users, grid.user_order), RowTable(start.items, grid.item_order)
        super().__init__(grid, users, items, start.intercepts)
        self.arrays = users.memory, users.scalars, items.memory, items.scalars
