from typing import Any

import numpy as np

from .._kernels.memory import Floats
from .base import store_parameters
from .docstrings import with_shared_entries
from .likelihood import LikelihoodModel


@with_shared_entries
class LogisticMF(LikelihoodModel):
    """Logistic matrix factorization for implicit feedback, with extra confidence in the likes.

    With F = user vector . item vector + user bias + item bias, it maximises the sum, over all users x items,
    of c r F - (1 + c r) log(1 + exp(F)), and ranks by F. Here c is the confidence, and r is the row's weight
    for a like and 0 otherwise. `classes_` is (0, 1); the odds of a like are c times its rate.

    Parameters
    ----------
    n_components : int
        The length of each user's and item's vector.
    {likelihood}
    {all_pairs}
    confidence : float
        How many unknown pairs a like outweighs.
    dislike_feedback : {0, -1}
        The r of a dislike. At -1 a dislike's term has no bound, and only the penalties hold its score: this
        is the setting that matches the "MF" of Paudel et al.
    {features}
    {training}

    Attributes
    ----------
    {attributes}
    {likelihood_attributes}

    References
    ----------
    Johnson, "Logistic Matrix Factorization for Implicit Feedback Data", 2014, as the baseline "MF" in
    Paudel, Haas and Bernstein, "Fewer Flops at the Top", RecSys 2017.
    """

    _outcomes = (1, 0)
    _noise_multiple = 0.7

    confidence: float
    dislike_feedback: int

    def __init__(
        self,
        n_components: int = 64,
        *,
        alpha: float | str = "auto",
        bias_alpha: float = 1.0,
        fit_intercept: bool = True,
        solver: str = "auto",
        n_negatives: int = 5,
        confidence: float = 2.0,
        dislike_feedback: int = 0,
        user_features: Any = None,
        item_features: Any = None,
        feature_alpha: float = 1.0,
        init_scale: float = 0.03,
        learning_rate: float | str = "auto",
        max_iter: int = 30,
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

    def _terms(self, signed_weights: Floats) -> tuple[Floats, Floats]:
        feedback = signed_weights if self.dislike_feedback else np.maximum(signed_weights, 0)
        targets = np.float32(self.confidence) * feedback
        return 1 + targets, targets
