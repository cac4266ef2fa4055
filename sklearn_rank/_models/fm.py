from typing import Any

import numpy as np

from .._data.interactions import Interactions
from .._kernels.memory import Floats, side_by_side
from . import losses
from .base import store_parameters
from .docstrings import with_shared_entries
from .factors import Factors
from .machines import MachineModel
from .solvers.machine import MachineSettings
from .solvers.triples import MachineSolver


@with_shared_entries
class FM(MachineModel):
    """A factorization machine by squared error, on likes and as many sampled non-likes.

    The score is a second-order factorization machine on the user's and the item's features, concatenated. It is
    regressed on 1 for each like, and on 0 for an item drawn uniformly from those that the user does not like.

    Parameters
    ----------
    n_components : int
        The length of each user's and item's vector.
    alpha : float
        Each update pays alpha / 2 times the squared norm of its vectors.
    bias_alpha : float
        The same for the biases.
    use_ids : bool
        Add each id as a feature of its own. Without, as in the paper, ids with the same features score alike.
        A side without features always has its ids.
    {steps}
    {features}
        ``"auto"`` is 20 beside ids, and 1 without them.
    {training}

    Attributes
    ----------
    {attributes}

    References
    ----------
    Rendle, "Factorization Machines", ICDM 2010, as a baseline in
    Guo et al., "Personalized ranking with pairwise Factorization Machines", Neurocomputing 2016.
    """

    def __init__(
        self,
        n_components: int = 64,
        *,
        alpha: float = 0.035,
        bias_alpha: float = 0.01,
        use_ids: bool = True,
        user_features: Any = None,
        item_features: Any = None,
        feature_alpha: float | str = "auto",
        init_scale: float = 0.01,
        learning_rate: float = 0.1,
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
        self, likes: Interactions, start: Factors, settings: MachineSettings, rng: np.random.Generator
    ) -> MachineSolver:
        return MachineSolver(likes, start, settings, self._loss, rng)

    def _loss(self, scores: list[Floats], weights: Floats) -> tuple[float, list[Floats]]:
        loss, slopes = losses.squared_error(
            scores[0], side_by_side(np.ones_like(weights), np.zeros_like(weights)), weights
        )
        return loss, [slopes]
