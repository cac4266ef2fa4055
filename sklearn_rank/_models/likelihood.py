"""The base classes of the models that predict probabilities."""

from abc import abstractmethod
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from .._data.interactions import Interactions
from .._data.parameters import NOT_NEGATIVE, POSITIVE, Rule, one_of
from .._kernels.memory import Floats, Indices
from .factor_model import PriorMeanModel
from .factors import Factors
from .noise import noise_level, occupied_shape
from .rules import RULES
from .solvers.batch import AlternatingSolver, BatchSolver
from .solvers.likelihood import Likelihood, Terms
from .solvers.pointwise import pointwise_solver
from .solvers.tables import GridSolver

EXACT_CELLS = 50_000_000  # up to which solver="auto" sums over all pairs
EXACT_CELLS_A_ROW = 50  # or, on dense data, up to which that is as cheap as sampling
_AUTO_RATES = {"exact": 0.1, "sampled": 0.4, "sgd": 0.4, "alternating": 1.0}


def _by_head(terms: Terms, n_heads: int, opinions: Interactions) -> tuple[Floats, Floats]:
    """The masses, and the targets with a row for each head."""
    masses, targets = terms(opinions.signed_weights())
    return masses, targets[None] if n_heads == 1 else np.maximum([targets, -targets], 0)


def _mass_and_hits(terms: Terms, n_heads: int, opinions: Interactions) -> NDArray[np.float64]:
    masses, targets = _by_head(terms, n_heads, opinions)
    return np.r_[masses.sum(dtype=np.float64), np.maximum(targets, 0).sum(axis=1, dtype=np.float64)]


def _energy(terms: Terms, rates: Floats | None, opinions: Interactions) -> NDArray[np.float64]:
    masses, targets = _by_head(terms, 1 if rates is None else len(rates), opinions)
    return np.r_[np.square(masses if rates is None else targets - rates * masses).sum(dtype=np.float64)]


class LikelihoodModel(PriorMeanModel):
    """A softmax over the model's heads and a fixed logit of 0. A model supplies each rated pair's term."""

    _rules: ClassVar[dict[str, Rule]] = RULES | {
        "alpha": one_of("auto") | NOT_NEGATIVE,
        "learning_rate": one_of("auto") | POSITIVE,
        "solver": one_of("auto", "exact", "sampled", "alternating"),
    }
    _all_pairs: ClassVar[bool] = True
    _outcomes: ClassVar[tuple[int, ...]]  # the sign that each head predicts, then that of the fixed logit
    _noise_multiple: ClassVar[float] = 0.8

    alpha: float | str
    bias_alpha: float
    fit_intercept: bool
    solver: str

    @abstractmethod
    def _terms(self, signed_weights: Floats) -> tuple[Floats, Floats]:
        """The masses and targets of rated pairs, as `Likelihood` defines them."""

    def _learn(self, interactions: Interactions, validation: Interactions | None) -> dict[str, Any]:
        return super()._learn(interactions, validation) | {"classes_": np.sort(self._outcomes)}

    def _choose(self, interactions: Interactions, rng: np.random.Generator) -> dict[str, Any]:
        return {"alpha": self._alpha(interactions), "solver": self._solver_name(interactions)}

    def _learned_signs(self) -> tuple[int, ...]:
        return (-1, 1) if -1 in (*self._outcomes, getattr(self, "dislike_feedback", None)) else (1,)

    def _alpha(self, interactions: Interactions) -> float:
        """L2 on both tables removes each component whose singular value is under alpha. "auto" sets that
        threshold by the largest singular value that noise would reach in a matrix of this shape and energy."""
        if not isinstance(self.alpha, str):
            return self.alpha
        rates = softmax(np.r_[0, self._base_log_odds(interactions)])[1:, None].astype(np.float32)
        # Over all pairs, that of the slopes of a model that knows only the base rates.
        energy = interactions.opinions().summed(partial(_energy, self._terms, rates if self._all_pairs else None))[0]
        energy += self._n_unrated(interactions) * np.square(rates).sum()
        return self._noise_multiple * noise_level(energy, occupied_shape(interactions))

    def _solver_name(self, interactions: Interactions) -> str:
        if self.solver != "auto":
            return self.solver
        n_cells = interactions.n_cells
        return "exact" if n_cells <= max(EXACT_CELLS, EXACT_CELLS_A_ROW * len(interactions)) else "sampled"

    def _n_unrated(self, interactions: Interactions) -> int:
        """The pairs that count without being rated."""
        return (interactions.n_cells - int(interactions.tally.counts[::2].sum())) * self._all_pairs

    def _base_log_odds(self, interactions: Interactions) -> Floats:
        sums = interactions.opinions().summed(partial(_mass_and_hits, self._terms, len(self._outcomes) - 1))
        hits = sums[1:]
        rest = max(sums[0] + self._n_unrated(interactions) - hits.sum(), 0)
        return np.asarray(np.log((hits + 1) / (rest + 1)), dtype=np.float32)

    def _intercepts(self, interactions: Interactions) -> Floats:
        """So that the penalties shrink toward the base rates."""
        return self._base_log_odds(interactions) * np.float32(self.fit_intercept)

    def _solver(
        self, interactions: Interactions, start: Factors, rng: np.random.Generator, **chosen: Any
    ) -> GridSolver[Any]:
        likelihood = Likelihood(self._terms, self._all_pairs, chosen["alpha"], self.bias_alpha)
        rate = _AUTO_RATES[chosen["solver"]] if isinstance(self.learning_rate, str) else self.learning_rate
        problem = interactions.opinions(), start, likelihood, rate
        match chosen["solver"]:
            case "exact":
                return BatchSolver(*problem, rng)
            case "alternating":
                return AlternatingSolver(*problem, rng)
            case _:
                return pointwise_solver(*problem, getattr(self, "n_negatives", 0), rng)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each sign in `classes_`.

        Parameters
        ----------
        X : table of (user, item)
            A third column is ignored. An unknown id gets the model's prior.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
        """
        return self._probabilities(*self._codes(X))

    def _probabilities(self, state: Factors, users: Indices, items: Indices) -> NDArray[np.float64]:
        logits = np.array([*(head.pairs(users, items) for head in state.logits), np.zeros(len(users))])
        return softmax(logits[np.argsort(self._outcomes)], axis=0).T
