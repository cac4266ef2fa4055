import warnings
from typing import Any

import numpy as np

from .._data.interactions import Interactions
from .._data.parameters import one_of
from .._kernels.memory import Floats
from .base import store_parameters
from .docstrings import with_shared_entries
from .likelihood import LikelihoodModel


@with_shared_entries
class TCMF(LikelihoodModel):
    """Two-class matrix factorization: logistic regression of likes against dislikes.

    With F = user vector . item vector + user bias + item bias, it maximises the sum, over the likes and
    dislikes only, of [like] F - log(1 + exp(F)), and ranks by F. It predicts whether a user would like an
    item, not whether they would meet it: its lists have the fewest flops, and fewer hits. It needs dislikes.

    Parameters
    ----------
    n_components : int
        The length of each user's and item's vector.
    {likelihood}
    solver : {"sgd", "alternating"}
        ``"sgd"`` steps after each row. ``"alternating"`` is the paper's: the full gradient, for items and
        users in turn.
    {features}
    {training}

    Attributes
    ----------
    {attributes}
    {likelihood_attributes}

    References
    ----------
    Paudel, Haas and Bernstein, "Fewer Flops at the Top", RecSys 2017.
    """

    _rules = LikelihoodModel._rules | {"solver": one_of("sgd", "alternating")}
    _all_pairs = False
    _outcomes = (1, -1)
    _noise_multiple = 0.38
    _prior_votes = 128  # with no unrated pairs to push against, its vectors grow slowly with their rows

    def __init__(
        self,
        n_components: int = 64,
        *,
        alpha: float | str = "auto",
        bias_alpha: float = 2.0,
        fit_intercept: bool = True,
        solver: str = "sgd",
        user_features: Any = None,
        item_features: Any = None,
        feature_alpha: float = 1.0,
        init_scale: float = 0.05,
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

    def _learn(self, interactions: Interactions, validation: Interactions | None) -> dict[str, Any]:
        if not interactions.tally.has_dislikes:
            warnings.warn(
                "TCMF learns likes against dislikes, and there are none. Use TCMF1 for likes alone.", stacklevel=3
            )
        return super()._learn(interactions, validation)

    @staticmethod
    def _terms(signed_weights: Floats) -> tuple[Floats, Floats]:
        return np.abs(signed_weights), np.maximum(signed_weights, 0)
