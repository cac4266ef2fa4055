"""The parameters of a factor model, and the base class of the models that have them."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._data.ids import IdIndex
from .._data.interactions import Interactions
from .._kernels.memory import Floats, Indices
from .._ranking.scores import DotProducts
from .training import IterativeRecommender, Solver


class Side(NamedTuple):
    """The users' or the items' parameters. An item has one head for each logit that the model predicts."""

    vectors: Floats  # (ids, heads, components)
    biases: Floats  # (ids, heads)
    squares: Floats  # (ids, heads, any): AdaGrad's memory, from which a warm start goes on


@dataclass(frozen=True)
class Factors:
    """logit[head] = user vector . item vector[head] + user bias + item bias[head] + intercept[head]"""

    users: Side
    items: Side
    intercepts: Floats

    def __reduce__(self) -> tuple[Any, ...]:
        return Factors, (self.users, self.items, self.intercepts)

    @cached_property
    def logits(self) -> list[DotProducts]:
        """For each head. Biases become two more columns, and a last row of zeros is the prior."""

        def table(side: Side, head: int, bias_column: int, intercept: float) -> Floats:
            rows = np.zeros((len(side.vectors) + 1, side.vectors.shape[2] + 2), dtype=np.float32)
            rows[:-1, :-2], rows[:, -2:] = side.vectors[:, head], 1
            rows[:, bias_column] = np.append(side.biases[:, head], 0) + intercept
            return rows

        users = table(self.users, 0, -2, 0)
        return [DotProducts(users, table(self.items, head, -1, value)) for head, value in enumerate(self.intercepts)]


class FactorModel(IterativeRecommender[Factors]):
    """A model that ranks by the logit of its first head, unless it says otherwise."""

    n_components: int
    init_scale: float

    @abstractmethod
    def _solver(self, interactions: Interactions, start: Factors, rng: np.random.Generator) -> Solver[Factors]:
        """The optimiser of the model's objective."""

    def _intercepts(self, interactions: Interactions) -> Floats:
        """The fixed offset of each head."""
        return np.zeros(1, dtype=np.float32)

    def _start(self, interactions: Interactions, rng: np.random.Generator) -> Solver[Factors]:
        intercepts = self._intercepts(interactions)
        users = self._random_side(len(interactions.users), 1, rng)
        items = self._random_side(len(interactions.items), len(intercepts), rng)
        if self._continues():
            fitted = self._state
            if fitted.users.vectors.shape[2] != self.n_components:
                raise ValueError(
                    f"warm_start cannot change n_components from {fitted.users.vectors.shape[2]} to "
                    f"{self.n_components}. Set it back, or set warm_start=False."
                )
            users = _carry_over(users, interactions.users, fitted.users, self._history.users)
            items = _carry_over(items, interactions.items, fitted.items, self._history.items)
        return self._solver(interactions, Factors(users, items, intercepts), rng)

    def _random_side(self, n_ids: int, n_heads: int, rng: np.random.Generator) -> Side:
        vectors = rng.standard_normal((n_ids, n_heads, self.n_components), dtype=np.float32)
        vectors *= self.init_scale
        return Side(vectors, np.zeros((n_ids, n_heads), np.float32), np.zeros((n_ids, n_heads, 1), np.float32))

    def _score_pairs(self, users: Indices, items: Indices) -> Floats:
        return self._state.logits[0].pairs(users, items)

    def _score_state(self, state: Factors, users: Indices, out: Floats) -> None:
        state.logits[0].block(users, out)

    @property
    def user_factors_(self) -> Floats:
        return self._state.users.vectors[:, 0]

    @property
    def item_factors_(self) -> Floats:
        return self._state.items.vectors[:, 0]

    @property
    def user_biases_(self) -> Floats:
        return self._state.users.biases[:, 0]

    @property
    def item_biases_(self) -> Floats:
        return self._state.items.biases[:, 0] + self._state.intercepts[0]


def _carry_over(fresh: Side, ids: IdIndex, fitted: Side, fitted_ids: IdIndex) -> Side:
    """The fitted rows for the ids that have them, and fresh rows for the others."""
    codes = fitted_ids.locate(ids)
    side = fresh._replace(squares=np.zeros((len(ids), *fitted.squares.shape[1:]), dtype=np.float32))
    for new, old in zip(side, fitted, strict=True):
        new[codes >= 0] = old[codes[codes >= 0]]
    return side
