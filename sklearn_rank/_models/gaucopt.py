from typing import Any

import numpy as np

from .._data.interactions import Interactions
from .base import store_parameters
from .docstrings import with_shared_entries
from .factor_model import PriorMeanModel
from .factors import Factors
from .solvers.pairwise import PairwiseSettings, PairwiseSolver


@with_shared_entries
class GAUCOpt(PriorMeanModel):
    """Matrix factorization for the generalised AUC: likes at the top, dislikes at the bottom.

    With s = user vector . item vector, each like p minimises max(0, 1 - (s_p - s_q)) against an item q drawn
    from the user's non-likes, and each dislike n minimises max(0, 1 - (s_q - s_n)) against one drawn from the
    non-dislikes. There are no biases.

    Parameters
    ----------
    n_components : int
        The length of each user's and item's vector.
    alpha : float
        Each update pays alpha / 2 times the squared norm of its three vectors.
    {steps}
    {features}
    {training}

    Attributes
    ----------
    {attributes}

    References
    ----------
    The baseline GAUC-OPT in Paudel, Haas and Bernstein, "Fewer Flops at the Top", RecSys 2017.
    """

    def __init__(
        self,
        n_components: int = 64,
        *,
        alpha: float = 0.1,
        user_features: Any = None,
        item_features: Any = None,
        feature_alpha: float = 1.0,
        init_scale: float = 0.01,
        learning_rate: float = 0.5,
        optimizer: str = "adagrad",
        max_iter: int = 40,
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

    def _learned_signs(self) -> tuple[int, ...]:
        return -1, 1

    def _solver(
        self, interactions: Interactions, start: Factors, rng: np.random.Generator, **chosen: Any
    ) -> PairwiseSolver:
        settings = PairwiseSettings(
            self.learning_rate,
            self.alpha,
            self.alpha,
            self.alpha,
            bias_alpha=0,
            hinge=True,
            learn_biases=False,
            adapts=self._adapts,
        )
        return PairwiseSolver(interactions.opinions(), start, settings, rng)
