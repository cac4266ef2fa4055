"""The base classes of the models that rank by dot products."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .._data.ids import as_column
from .._data.interactions import Interactions
from .._kernels.memory import Floats, Indices
from .._ranking.lists import find_known
from .._ranking.scores import ScoreBlock
from .factors import Factors, carry_over, random_factors
from .feature_weights import feature_weights
from .live.stack import Snapshot, Stack, State
from .solvers.tables import GridSolver
from .training import IterativeRecommender, Solver


class FactorAttributes(IterativeRecommender[State]):
    """The public view of a model's factors: those of its first part, where it has several."""

    @property
    def _factors(self) -> Factors:
        return self._state.parts[0]

    @property
    def _adapts(self) -> bool:
        return getattr(self, "optimizer", "adagrad") == "adagrad"

    def _tables(self, state: State) -> tuple[Floats, Floats]:
        products = state.parts[0].logits[0]
        return products.user_vectors, products.item_vectors

    def _similarity(self, stack: Stack[State]) -> ScoreBlock:
        return stack.latest.state.parts[0].cosines.block

    def user_vectors(self, users: Any = None) -> pd.DataFrame:
        """Vectors by raw id. A user's dot product with a row of `item_vectors` is the pair's score, biases included.

        For a model with probabilities that is the like's logit, and for `SignedALS` the score of its seen half.

        Parameters
        ----------
        users : id or list of ids, optional
            By default, every user of the model.

        Returns
        -------
        pandas.DataFrame
            Indexed by id.
        """
        users = None if users is None else as_column(users, "user")
        return self._vectors(self._stack.covering(users), 0, users)

    def item_vectors(self, items: Any = None) -> pd.DataFrame:
        """The items' counterpart of `user_vectors`.

        Parameters
        ----------
        items : id or list of ids, optional
            By default, every item of the model.

        Returns
        -------
        pandas.DataFrame
            Indexed by id.
        """
        return self._vectors(self._stack.latest, 1, items)

    def _vectors(self, snapshot: Snapshot[State], side: int, ids: Any) -> pd.DataFrame:
        known = (snapshot.history.users, snapshot.history.items)[side]
        codes = find_known(known, ids)
        return pd.DataFrame(self._tables(snapshot.state)[side][codes], pd.Index(known.ids[codes], name=known.role))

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


class FactorModel(FactorAttributes[Factors]):
    """A model that ranks by the logit of its first head, unless it says otherwise."""

    n_components: int
    init_scale: float
    learning_rate: Any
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

    def _score_pairs(self, state: Factors, users: Indices, items: Indices) -> Floats:
        return state.logits[0].pairs(users, items)

    def _score_block(self, state: Factors, users: Indices, out: Floats) -> None:
        state.logits[0].block(users, out)

    @property
    def feature_weights_(self) -> pd.DataFrame:
        return feature_weights(self._state, self._history)


class PriorMeanModel(FactorModel):
    """A plain factor model, in which features are the prior mean of each vector and bias."""

    _shrinks_to_features: ClassVar[bool] = True

    @abstractmethod
    def _solver(
        self, interactions: Interactions, start: Factors, rng: np.random.Generator, **chosen: Any
    ) -> GridSolver[Any]:
        """The optimiser of the model's objective."""

    def _start(self, interactions: Interactions, rng: np.random.Generator, **chosen: Any) -> Solver[Factors]:
        start = self._starting_factors(interactions, rng)
        solver = self._solver(interactions, start, rng, **chosen)
        solver.use_features(interactions, start, self.feature_alpha if self._shrinks_to_features else np.inf)
        return solver
