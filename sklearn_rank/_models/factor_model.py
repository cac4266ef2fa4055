"""The base classes of the models that rank by dot products."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .._data.interactions import Interactions
from .._kernels.memory import Floats, Indices
from .factors import Factors, carry_over, random_factors
from .feature_weights import feature_weights
from .solvers.tables import GridSolver
from .training import IterativeRecommender, Solver


class FactorAttributes(ABC):
    """The public view of a model's fitted factors."""

    @property
    @abstractmethod
    def _factors(self) -> Factors: ...

    @property
    def user_factors_(self) -> Floats:
        return self._factors.users.vectors[:, 0]

    @property
    def item_factors_(self) -> Floats:
        return self._factors.items.vectors[:, 0]

    @property
    def user_biases_(self) -> Floats:
        return self._factors.users.biases[:, 0]

    @property
    def item_biases_(self) -> Floats:
        return self._factors.items.biases[:, 0] + self._factors.intercepts[0]


class FactorModel(FactorAttributes, IterativeRecommender[Factors]):
    """A model that ranks by the logit of its first head, unless it says otherwise."""

    n_components: int
    init_scale: float
    feature_alpha: Any

    def _intercepts(self, interactions: Interactions) -> Floats:
        """Each head's offset, to start with."""
        return np.zeros(1, dtype=np.float32)

    def _starting_factors(
        self, interactions: Interactions, rng: np.random.Generator, feature_scale: float = 0
    ) -> Factors:
        intercepts = self._intercepts(interactions)
        fresh = random_factors(interactions, intercepts, self.n_components, self.init_scale, feature_scale, rng)
        return carry_over(fresh, interactions, self._state, self._history) if self._continues() else fresh

    def _score_pairs(self, users: Indices, items: Indices) -> Floats:
        return self._state.logits[0].pairs(users, items)

    def _score_state(self, state: Factors, users: Indices, out: Floats) -> None:
        state.logits[0].block(users, out)

    @property
    def _factors(self) -> Factors:
        return self._fitted

    @property
    def feature_weights_(self) -> pd.DataFrame:
        return feature_weights(self._fitted, self._history)


class PriorMeanModel(FactorModel):
    """A plain factor model, in which features are the prior mean of each vector and bias."""

    _shrinks_to_features: ClassVar[bool] = True

    @abstractmethod
    def _solver(self, interactions: Interactions, start: Factors, rng: np.random.Generator) -> GridSolver[Any]:
        """The optimiser of the model's objective."""

    def _start(self, interactions: Interactions, rng: np.random.Generator) -> Solver[Factors]:
        start = self._starting_factors(interactions, rng)
        solver = self._solver(interactions, start, rng)
        solver.use_features(interactions, start, self.feature_alpha if self._shrinks_to_features else np.inf)
        return solver
