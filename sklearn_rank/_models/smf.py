from typing import Any

import numpy as np

from .._kernels import scoring
from .._kernels.memory import Floats, Indices
from .base import store_parameters
from .docstrings import with_shared_entries
from .factors import Factors
from .likelihood import LikelihoodModel


@with_shared_entries
class SMF(LikelihoodModel):
    """Softmax matrix factorization of likes, dislikes and unknown pairs.

    Each item has two vectors and two biases. A pair's logits are user vector . like vector + like bias + user
    bias, the same with the dislike vector and bias, and 0 for unknown. The model maximises their softmax
    likelihood over all users x items, and ranks by P(like) - `dislike_cost` P(dislike).

    Parameters
    ----------
    n_components : int
        The length of each user's and item's vector.
    {likelihood}
    {all_pairs}
    dislike_cost : float
        How many hits a flop costs. It acts at ranking time, so changing it needs no refit.
    {features}
    {training}

    Attributes
    ----------
    {attributes}
    {likelihood_attributes}
    dislike_factors_, dislike_biases_ : ndarray
        The items' second vectors and biases.

    References
    ----------
    Paudel, Haas and Bernstein, "Fewer Flops at the Top", RecSys 2017.
    """

    _outcomes = (1, -1, 0)

    def __init__(
        self,
        n_components: int = 64,
        *,
        alpha: float | str = "auto",
        bias_alpha: float = 1.0,
        fit_intercept: bool = True,
        solver: str = "auto",
        n_negatives: int = 5,
        dislike_cost: float = 1.0,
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
        return np.abs(signed_weights), signed_weights

    def _score_pairs(self, state: Factors, users: Indices, items: Indices) -> Floats:
        dislike, _, like = self._probabilities(state, users, items).T
        return (like - self._checked("dislike_cost") * dislike).astype(np.float32)

    def _score_block(self, state: Factors, users: Indices, out: Floats) -> None:
        dislike_logits = np.zeros_like(out)
        state.logits[0].block(users, out)
        state.logits[1].block(users, dislike_logits)
        scoring.net_preference(out, dislike_logits, self._checked("dislike_cost"))

    @property
    def dislike_factors_(self) -> Floats:
        return self._state.items.vectors[:, 1]

    @property
    def dislike_biases_(self) -> Floats:
        return self._state.items.biases[:, 1] + self._state.intercepts[1]
