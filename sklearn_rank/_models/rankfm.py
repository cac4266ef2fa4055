from typing import Any

import numpy as np

from .._data.interactions import Interactions
from .._data.parameters import NOT_NEGATIVE, one_of
from .._kernels.memory import Floats
from . import losses
from .base import store_parameters
from .docstrings import with_shared_entries
from .factors import Factors
from .machines import MachineModel
from .solvers.machine import MachineSettings
from .solvers.triples import MachineSolver, WarpSolver


@with_shared_entries
class RankFM(MachineModel):
    """A factorization machine that ranks likes above other items, by the BPR or the WARP loss.

    The score s is a second-order factorization machine on the user's and the item's features, concatenated. BPR
    minimises -log sigmoid(s_p - s_q) for each like p and an item q drawn uniformly from the user's non-likes.
    WARP draws until s_q > s_p - 1, and minimises 1 + s_q - s_p, weighted by log(1 + items / draws) over
    log(1 + items). Whatever is the same in s_p and s_q cancels, so the intercept and the users' weights stay 0.

    Parameters
    ----------
    n_components : int
        The length of each user's and item's vector.
    loss : {"bpr", "warp"}
        WARP is slower, and usually better at the top of the list.
    max_draws : int
        The most items that WARP tries for one like.
    alpha : float or "auto"
        Each update pays alpha / 2 times the squared norm of its vectors. ``"auto"`` is 0.018 for BPR and 0.07 for
        WARP, whose slopes are steeper.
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
    A baseline in Guo et al., "Personalized ranking with pairwise Factorization Machines", Neurocomputing 2016.
    Weston, Bengio and Usunier, "WSABIE", IJCAI 2011.
    """

    _rules = MachineModel._rules | {"alpha": one_of("auto") | NOT_NEGATIVE}

    loss: str
    max_draws: int

    def __init__(
        self,
        n_components: int = 64,
        *,
        loss: str = "bpr",
        max_draws: int = 10,
        alpha: float | str = "auto",
        bias_alpha: float = 0.01,
        use_ids: bool = True,
        user_features: Any = None,
        item_features: Any = None,
        feature_alpha: float | str = "auto",
        init_scale: float = 0.01,
        learning_rate: float = 0.12,
        optimizer: str = "adagrad",
        max_iter: int = 60,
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

    def _alpha(self) -> float:
        return {"bpr": 0.018, "warp": 0.07}[self.loss] if self.alpha == "auto" else self.alpha

    def _solver(
        self, likes: Interactions, start: Factors, settings: MachineSettings, rng: np.random.Generator
    ) -> MachineSolver:
        if self.loss == "bpr":
            return MachineSolver(likes, start, settings, self._loss, rng)
        return WarpSolver(likes, start, settings, self._loss, self.max_draws, rng)

    def _loss(self, scores: list[Floats], weights: Floats) -> tuple[float, list[Floats]]:
        loss, slopes = (losses.logistic if self.loss == "bpr" else losses.hinge)(scores[0], weights)
        return loss, [slopes]
