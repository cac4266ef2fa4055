from typing import Any

import numpy as np

from .._data.interactions import Interactions
from .._kernels.memory import Floats
from .base import store_parameters
from .docstrings import with_shared_entries
from .factor_model import PriorMeanModel
from .factors import Factors
from .solvers.pairwise import SquaredErrorSolver


@with_shared_entries
class MF(PriorMeanModel):
    """Matrix factorization by squared error, on likes and as many sampled non-likes.

    The score, user vector . item vector + user bias + item bias + 1/2, is regressed on 1 for each like, and on
    0 for an item drawn uniformly from those that the user does not like.

    Parameters
    ----------
    n_components : int
        The length of each user's and item's vector.
    alpha : float
        Each update pays alpha / 2 times the squared norm of its vectors.
    bias_alpha : float
        The same for the biases.
    {steps}
    {features}
    {training}

    Attributes
    ----------
    {attributes}

    References
    ----------
    A baseline in Guo et al., "Personalized ranking with pairwise Factorization Machines", Neurocomputing 2016.
    """

    alpha: float
    bias_alpha: float

    def __init__(
        self,
        n_components: int = 64,
        *,
        alpha: float = 0.025,
        bias_alpha: float = 0.02,
        user_features: Any = None,
        item_features: Any = None,
        feature_alpha: float = 1.0,
        init_scale: float = 0.03,
        learning_rate: float = 0.5,
        optimizer: str = "adagrad",
        max_iter: int = 50,
        tol: float | None = 1e-4,
        early_stopping: bool = False,
        scoring: str = "ndcg@10",
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 10,
        warm_start: bool = False,
        n_threads: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        store_parameters(self, locals())

    def _intercepts(self, interactions: Interactions) -> Floats:
        return np.full(1, 0.5, dtype=np.float32)

    def _solver(
        self, interactions: Interactions, start: Factors, rng: np.random.Generator, **chosen: Any
    ) -> SquaredErrorSolver:
        likes = interactions.select(interactions.signs > 0)
        return SquaredErrorSolver(
            likes,
            start,
            rng,
            rate=self.learning_rate,
            alpha=self.alpha,
            bias_alpha=self.bias_alpha,
            adapts=self._adapts,
        )
