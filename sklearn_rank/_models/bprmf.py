from typing import Any

import numpy as np

from .._data.interactions import Interactions
from .base import store_parameters
from .docstrings import with_shared_entries
from .factor_model import PriorMeanModel
from .factors import Factors
from .solvers.pairwise import PairwiseSettings, PairwiseSolver


@with_shared_entries
class BPRMF(PriorMeanModel):
    """Matrix factorization by Bayesian personalised ranking: likes above everything else.

    With s = user vector . item vector + item bias, each like p minimises -log sigmoid(s_p - s_q), against an
    item q drawn uniformly from those that the user does not like. A dislike is just "not a like".

    Parameters
    ----------
    n_components : int
        The length of each user's and item's vector.
    alpha : float
        Each update pays alpha / 2 times the squared norm of its three vectors.
    positive_alpha, negative_alpha : float, optional
        Replace `alpha` for the liked item and for the drawn item.
    bias_alpha : float
        The same for the two items' biases.
    {steps}
    {features}
    {training}

    Attributes
    ----------
    {attributes}

    References
    ----------
    Rendle et al., "BPR: Bayesian Personalized Ranking from Implicit Feedback", UAI 2009.
    """

    alpha: float
    positive_alpha: float | None
    negative_alpha: float | None
    bias_alpha: float

    def __init__(
        self,
        n_components: int = 64,
        *,
        alpha: float = 0.015,
        positive_alpha: float | None = None,
        negative_alpha: float | None = None,
        bias_alpha: float = 0.01,
        user_features: Any = None,
        item_features: Any = None,
        feature_alpha: float = 1.0,
        init_scale: float = 0.01,
        learning_rate: float = 0.8,
        optimizer: str = "adagrad",
        max_iter: int = 100,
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

    def _solver(
        self, interactions: Interactions, start: Factors, rng: np.random.Generator, **chosen: Any
    ) -> PairwiseSolver:
        settings = PairwiseSettings(
            rate=self.learning_rate,
            user_alpha=self.alpha,
            item_alpha=self.alpha if self.positive_alpha is None else self.positive_alpha,
            rival_alpha=self.alpha if self.negative_alpha is None else self.negative_alpha,
            bias_alpha=self.bias_alpha,
            hinge=False,
            learn_biases=True,
            adapts=self._adapts,
        )
        return PairwiseSolver(interactions.select(interactions.signs > 0), start, settings, rng)
