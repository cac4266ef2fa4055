from typing import Any

import numpy as np

from .._kernels.memory import Floats
from .base import store_parameters
from .docstrings import with_shared_entries
from .likelihood import LikelihoodModel


@with_shared_entries
class TCMF1(LikelihoodModel):
    """Logistic matrix factorization of likes against all other pairs.

    With F = user vector . item vector + user bias + item bias, it maximises the sum, over all users x items,
    of [like] F - log(1 + exp(F)), and ranks by F. A dislike counts as an unknown pair does, so `classes_` is
    (0, 1).

    Parameters
    ----------
    n_components : int
        The length of each user's and item's vector.
    {likelihood}
    {all_pairs}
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

    _outcomes = (1, 0)

    def __init__(
        self,
        n_components: int = 64,
        *,
        alpha: float | str = "auto",
        bias_alpha: float = 1.0,
        fit_intercept: bool = True,
        solver: str = "auto",
        n_negatives: int = 5,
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
        return np.abs(signed_weights), np.maximum(signed_weights, 0)
