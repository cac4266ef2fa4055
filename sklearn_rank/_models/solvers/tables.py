"""Working copies of the factors, in the grid's order and in the layout that a kernel wants."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

import numpy as np

from ..._data.design import Design
from ..._data.interactions import Interactions
from ..._kernels import adagrad, all_pairs, pairwise
from ..._kernels.memory import Floats, Indices, aligned_zeros, round_up
from ..._kernels.threads import Workers
from ..factors import Factors, Side, is_bounded
from .grid import Places, blocks_for_rows
from .priors import RIDGE, Regression, feature_costs, half_squares


class Table(ABC):
    """One side's ids with history. `memory` goes to the kernels, and `view` shows the same numbers."""

    def __init__(self, start: Side, order: Indices, memory: Floats, view: Side) -> None:
        self.order, self.memory, self.view, self._n_ids = order, memory, view, len(start.vectors)
        view.copy_from(Side(*(array[order] for array in start)))
        self.regression: Regression | None = None
        self._trust = 0.0
        self.prior_memory: Floats | None = None  # laid out as `memory`

    @abstractmethod
    def _prior_biases(self, prior_memory: Floats) -> Floats:
        """Where the kernel looks for them."""

    def use_features(self, design: Design, start: Side, trust: float) -> None:
        """Regress the rows on their features, and let the penalties pull toward that share of the prediction."""
        self.regression, self._trust = Regression(design.matrix[self.order], start), trust
        if trust:
            self.prior_memory = aligned_zeros(self.memory.shape)
            self._publish(self.regression)

    def update_prior(self) -> None:
        if self.regression:
            self.regression.follow(self.view.vectors, self.view.biases)
            self._publish(self.regression)

    def _publish(self, regression: Regression) -> None:
        if self.prior_memory is not None:
            vectors, biases = regression.means()
            np.multiply(vectors, self._trust, out=self.prior_memory[..., : vectors.shape[2]])
            np.multiply(biases, self._trust, out=self._prior_biases(self.prior_memory))

    def sides(self) -> tuple[Side, Side | None]:
        """Every id's parameters, zeros for those without history; and the features'."""
        side = Side(*(np.zeros((self._n_ids, *array.shape[1:]), dtype=np.float32) for array in self.view))
        for whole, learned in zip(side, self.view, strict=True):
            whole[self.order] = learned
        return side, self.regression.weights() if self.regression else None

    def penalty(self, alpha: float, bias_alpha: float) -> float:
        """On the rows' distances from their priors, and on the priors and their weights."""
        own = half_squares(self.view.vectors, self.view.biases, alpha, bias_alpha)
        if not self.regression:
            return own
        # At the regression's optimum, those three terms add up to this.
        explained = half_squares(*self.regression.means(), alpha, bias_alpha)
        return own - self._trust * (explained + RIDGE * half_squares(*self.regression.weights()[:2], alpha, bias_alpha))


class RowTable(Table):
    """For row-by-row kernels: padded vectors, and beside them a bias, an AdaGrad sum, a share and a prior bias."""

    def __init__(self, start: Side, order: Indices) -> None:
        _, n_heads, n_components = start.vectors.shape
        vectors = aligned_zeros((len(order), n_heads, round_up(n_components, pairwise.N_LANES)))
        self.scalars = aligned_zeros((len(order), n_heads, 4))
        self.shares = self.scalars[..., 2]
        view = Side(vectors[..., :n_components], self.scalars[..., 0], self.scalars[..., 1:2])
        super().__init__(start, order, vectors, view)

    def _prior_biases(self, prior_memory: Floats) -> Floats:
        return self.scalars[..., 3]

    @property
    def arrays(self) -> tuple[Floats, Floats, Floats | None]:
        return self.memory, self.scalars, self.prior_memory


class BatchTable(Table):
    """For whole gradients: a padded vector and then the bias in each row, with an AdaGrad sum for every cell."""

    def __init__(self, start: Side, order: Indices, alpha: float, bias_alpha: float) -> None:
        _, n_heads, n_components = start.vectors.shape
        self.width = round_up(n_components, all_pairs.N_LANES)
        shape = len(order), n_heads, self.width + all_pairs.N_LANES
        table, self.squares, self.slopes = aligned_zeros(shape), aligned_zeros(shape), aligned_zeros(shape)
        self._penalties = np.tile(np.where(np.arange(shape[2]) < self.width, alpha, bias_alpha), n_heads).astype(
            np.float32
        )
        super().__init__(start, order, table, Side(table[..., :n_components], table[..., self.width], self.squares))

    def _prior_biases(self, prior_memory: Floats) -> Floats:
        return prior_memory[..., self.width]

    def step(self, rows: slice, rate: float, share: float) -> None:
        """Move some rows against their slopes, paying a share of the penalty."""

        def flat(array: Floats) -> Floats:
            return array[rows].reshape(-1, len(self._penalties))

        table, priors = flat(self.memory), None if self.prior_memory is None else flat(self.prior_memory)
        shares = np.full(len(table), share, dtype=np.float32)
        adagrad.step(table, flat(self.squares), flat(self.slopes), priors, shares, self._penalties, rate, 1e-12)


AnyTable = TypeVar("AnyTable", bound=Table)


class GridSolver(ABC, Generic[AnyTable]):
    """The part of the `Solver` protocol that does not depend on the objective."""

    def __init__(self, n_rows: int, users: AnyTable, items: AnyTable, start: Factors) -> None:
        self.n_rows, self.users, self.items, self.intercepts = n_rows, users, items, start.intercepts

    @abstractmethod
    def _descend(self, rng: np.random.Generator, workers: Workers) -> float:
        """One pass over the rows, with the priors fixed. Returns the loss."""

    def use_features(self, opinions: Interactions, start: Factors, feature_alpha: float) -> None:
        """Pay alpha / 2 (|row - prior|^2 + cost |prior|^2), in which the best prior is a share of the regression."""
        sides = (self.users, self.items), opinions.designs, start.features, feature_costs(opinions, feature_alpha)
        for table, design, weights, cost in zip(*sides, strict=True):
            if design and weights:
                table.use_features(design, weights, 1 / (1 + cost))

    def epoch(self, rng: np.random.Generator, workers: Workers) -> float:
        loss = self._descend(rng, workers)
        if not self.has_diverged():
            workers.map(Table.update_prior, [table for table in (self.users, self.items) if table.regression])
        return loss

    def has_diverged(self) -> bool:
        return not all(is_bounded(table.memory, table.view.biases) for table in (self.users, self.items))

    def state(self) -> Factors:
        users, user_features = self.users.sides()
        items, item_features = self.items.sides()
        return Factors(users, items, self.intercepts, (user_features, item_features))


class RowSolver(GridSolver[RowTable]):
    """A solver that steps after each row."""

    def __init__(self, opinions: Interactions, start: Factors, rng: np.random.Generator) -> None:
        self.places = Places.deal(opinions, blocks_for_rows(opinions), rng)
        tables = RowTable(start.users, self.places.user_order), RowTable(start.items, self.places.item_order)
        super().__init__(len(opinions), *tables, start)
