from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._data.interactions import Interactions
from .._kernels.memory import Floats, Indices
from .._ranking.scores import ScoreBlock
from . import losses
from .base import store_parameters
from .docstrings import with_shared_entries
from .factor_model import FactorAttributes
from .factors import carry_over, random_factors
from .feature_weights import feature_weights
from .live.stack import Stack
from .solvers.coupled import CoupledFactors, CoupledSolver
from .solvers.machine import MachineSettings


@with_shared_entries
class PRFM(FactorAttributes[CoupledFactors]):
    """Pairwise ranking factorization machine: latent factors, coupled to a regression on features.

    With y = user vector . item vector, and m a factorization machine on the pair's features, each like p and
    its rival q minimise::

        -a log sigmoid(y_p - y_q) + coupling / 2 ((m_p - y_p)^2 + (m_q - y_q)^2)

    The pair weight a is 1 + sigmoid(m_p - m_q) where m_p > m_q, and else 1 - sigmoid(m_p - m_q); it is held
    constant in the gradient. The regression gives the machine's intercept and user weights the gradient that
    `RankFM` denies them. A pair ranks by y, or by m where its user or item has no history.

    This loss is a reconstruction from the paper's prose and its equation 9: its equations 7, 8 and 10 were not
    available. Triples are taken in batches, and both parts step from the same snapshot.

    Parameters
    ----------
    n_components : int
        The length of each user's and item's vector.
    alpha : float
        Each update pays alpha / 2 times the squared norm of its vectors.
    coupling : float
        How hard the machine pulls on the latent scores. It follows them even at 0.
    pair_weight : bool
        False sets the pair weight to 1.
    sampler : {"adaptive", "uniform"}
        ``"adaptive"`` is the paper's Algorithm 1: it draws the item feature that explains the like, and then a
        rival near the top of that feature's list of items. Without item features it is uniform.
    rank_scale : float or "auto"
        The rival's place r in that list is drawn in proportion to exp(-r / rank_scale). ``"auto"`` is the number
        of items; much less does great harm.
    feature_learning_rate : float
        The same as `learning_rate`, for the machine.
    use_ids : bool
        Add each id as a feature of the machine. Without, as in the paper, its scores are personal only
        through user features. A side without features always has its ids.
    {steps}
    {features}
    {training}

    Attributes
    ----------
    {attributes}
    intercept_ : float
        The machine's.

    References
    ----------
    Guo et al., "Personalized ranking with pairwise Factorization Machines", Neurocomputing 2016.
    """

    n_components: int
    alpha: float
    coupling: float
    pair_weight: bool
    sampler: str
    rank_scale: float | str
    feature_learning_rate: float
    feature_alpha: float
    use_ids: bool
    init_scale: float

    def __init__(
        self,
        n_components: int = 64,
        *,
        alpha: float = 0.025,
        coupling: float = 0.02,
        pair_weight: bool = True,
        sampler: str = "adaptive",
        rank_scale: float | str = "auto",
        feature_learning_rate: float = 0.1,
        use_ids: bool = True,
        user_features: Any = None,
        item_features: Any = None,
        feature_alpha: float = 1.0,
        init_scale: float = 0.01,
        learning_rate: float = 0.15,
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

    def _start(self, interactions: Interactions, rng: np.random.Generator, **chosen: Any) -> CoupledSolver:
        shape, scale = (np.zeros(1, dtype=np.float32), self.n_components), self.init_scale
        latent = replace(random_factors(interactions, *shape, scale, 0, rng), features=(None, None))
        machine = random_factors(interactions, *shape, scale, 0 if self.use_ids else scale, rng)
        if self._continues():
            latent = carry_over(latent, interactions, self._state.latent, self._history)
            machine = carry_over(machine, interactions, self._state.machine, self._history)
            machine = replace(machine, intercepts=self._state.machine.intercepts)
        rank_scale = interactions.n_warm[1] if self.rank_scale == "auto" else self.rank_scale
        return CoupledSolver(
            interactions.select(interactions.signs > 0),
            (latent, MachineSettings(self.learning_rate, self.alpha, None, 0, True, self._adapts)),
            (
                machine,
                MachineSettings(
                    self.feature_learning_rate, self.alpha, self.alpha, self.feature_alpha, self.use_ids, self._adapts
                ),
            ),
            self._loss,
            float(rank_scale) if self.sampler == "adaptive" else None,
            rng,
        )

    def _loss(self, scores: list[Floats], weights: Floats) -> tuple[float, list[Floats]]:
        latent, machine = scores
        lead = machine[:, 0] - machine[:, 1]
        pair_weights = 1 + (2 * (lead > 0).astype(np.float32) - 1) * losses.sigmoid(lead) if self.pair_weight else 1
        ranking, slopes = losses.logistic(latent, weights * pair_weights)
        # The machine's slopes leave out `coupling`, which would only scale all its terms.
        regression, errors = losses.squared_error(machine, latent, weights)
        return ranking + self.coupling * regression, [slopes - np.float32(self.coupling) * errors, errors]

    def _score_pairs(self, state: CoupledFactors, users: Indices, items: Indices) -> Floats:
        return state.pairs(users, items)

    def _score_block(self, state: CoupledFactors, users: Indices, out: Floats) -> None:
        state.block(users, out)

    def _tables(self, state: CoupledFactors) -> tuple[Floats, Floats]:
        return state.tables()

    def _similarity(self, stack: Stack[CoupledFactors]) -> ScoreBlock:
        state = stack.latest.state  # only the machine knows the items without history
        return (state.machine if state.machine.features[1] else state.latent).cosines.block

    @property
    def intercept_(self) -> float:
        return float(self._state.machine.intercepts[0])

    @property
    def feature_weights_(self) -> pd.DataFrame:
        return feature_weights(self._state.machine, self._history)
