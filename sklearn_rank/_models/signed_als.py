import warnings
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from .._data.interactions import Interactions
from .._data.parameters import POSITIVE, one_of
from .._kernels.memory import Floats, Indices
from .._kernels.threads import Workers
from .als.explain import contributions
from .als.folding import ALSFolder
from .als.opinion import OpinionHalf, OpinionObjective
from .als.path import choose_alpha
from .als.rows import both_sides
from .als.seen import SeenHalf, SeenObjective, auto_confidence
from .als.two_steps import TwoSteps, TwoStepSolver
from .base import store_parameters
from .cold import MEAN_RULE
from .docstrings import with_shared_entries
from .explanations import locate_pair, strongest
from .factor_model import FactorAttributes
from .factors import Factors, carry_over, random_factors
from .feature_weights import feature_weights
from .live.stack import Stack
from .live.update import Update
from .rules import RULES

_FAINTEST = 1e-4  # length of a vector
_EPOCHS_FROM = 0.1  # of all pairs, held by the users that an update touches


@with_shared_entries
class SignedALS(FactorAttributes[TwoSteps]):
    """The model to start with: a user first meets an item, and then likes or dislikes it.

    A pair's score is P(seen) * (P(like | seen) - dislike_cost * P(dislike | seen)). The seen half is implicit
    alternating least squares on every row, since a dislike too shows what a user meets. The opinion half is a
    smaller logistic factor model of the likes against the dislikes, in which each vector shrinks toward what its
    seen vector predicts. Without dislikes the model is the seen half alone.

    Parameters
    ----------
    n_components : int
        The length of each vector of the seen half.
    alpha : float or "auto"
        The seen half's penalty, as a share of the noise level of the data: useful values are 0.2 to 0.9.
        ``"auto"`` chooses it on a slice of the training rows, which can more than double the time of a fit.
    confidence : float or "auto"
        The seen pairs' mean weight, where every pair also pulls its score to 0 with weight 1. ``"auto"`` is 0.05 over
        the density of the data, and at least 1.
    dislike_weight : float
        What a dislike counts in the seen half, where any other row counts 1.
    dislike_cost : float
        How many hits a flop costs. It acts at ranking time, so changing it needs no refit.
    opinion_components : int
        The length of each vector of the opinion half.
    opinion_alpha : float
        Their penalty, as a multiple of the noise level.
    bias_alpha : float
        The penalty on the opinion half's biases.
    {features}
    {training}

    Attributes
    ----------
    {attributes}
    alpha_, confidence_ : float
        The values that were used.
    classes_ : ndarray
        The sign of each column of `predict_proba`.

    Notes
    -----
    The factors are the seen half's, which has no biases. `feature_weights_` has a column `half`.

    Examples
    --------
    >>> votes = [("ann", "tea", 1), ("ann", "jam", 1), ("ann", "egg", -1), ("bo", "tea", 1)]
    >>> SignedALS(random_state=0).fit(votes).recommend(["bo"]).item.tolist()
    ['jam', 'egg']
    """

    _cold_rule = MEAN_RULE
    _rules = RULES | {
        "alpha": one_of("auto") | POSITIVE,
        "bias_alpha": POSITIVE,
        "confidence": one_of("auto") | POSITIVE,
    }

    n_components: int
    alpha: float | str
    confidence: float | str
    dislike_weight: float
    opinion_components: int
    opinion_alpha: float
    bias_alpha: float
    feature_alpha: float
    init_scale: float
    alpha_: float

    def __init__(
        self,
        n_components: int = 128,
        *,
        alpha: float | str = "auto",
        confidence: float | str = "auto",
        dislike_weight: float = 0.7,
        dislike_cost: float = 0.25,
        opinion_components: int = 31,
        opinion_alpha: float = 0.8,
        bias_alpha: float = 1.25,
        user_features: Any = None,
        item_features: Any = None,
        feature_alpha: float = 1.5,
        init_scale: float = 0.05,
        max_iter: int = 16,
        tol: float | None = 1e-4,
        early_stopping: bool = False,
        scoring: str = "ndcg@10",
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 3,
        warm_start: bool = False,
        n_threads: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        store_parameters(self, locals())

    def _learn(self, interactions: Interactions, validation: Interactions | None) -> dict[str, Any]:
        fitted = super()._learn(interactions, validation)
        if fitted["_state"].seen.item_lengths.max() < _FAINTEST:
            warnings.warn(
                f"alpha={fitted['alpha_']:g} has shrunk the seen half to nothing. It is a share of the noise level, "
                "useful from 0.2 to 0.9; the weight of a seen pair is called confidence.",
                stacklevel=4,
            )
        return fitted

    def _choose(self, interactions: Interactions, rng: np.random.Generator) -> dict[str, Any]:
        confidence = auto_confidence(interactions) if isinstance(self.confidence, str) else self.confidence
        if not isinstance(self.alpha, str) or self._continues():
            return {"alpha": self.alpha_ if isinstance(self.alpha, str) else self.alpha, "confidence": confidence}
        pairs = interactions.without_cold()
        start = self._starting_factors(pairs, 0, 0, rng)
        with Workers(self.n_threads) as workers:
            alpha = choose_alpha(pairs, start, self._seen_objective(confidence), rng, workers)
        return {"alpha": alpha, "confidence": confidence}

    def _start(self, interactions: Interactions, rng: np.random.Generator, **chosen: Any) -> TwoStepSolver:
        pairs = interactions.without_cold()
        rows, start = both_sides(pairs), self._starting_factors(pairs, 0, 0, rng)
        seen = SeenHalf(pairs, rows, start, self._seen_objective(chosen["confidence"])(pairs, rows, chosen["alpha"]))

        opinion = None
        if pairs.tally.has_dislikes:
            dislikes, _, likes = pairs.tally.weights
            log_odds = np.log((likes + pairs.mean_weight()) / (dislikes + pairs.mean_weight()))
            objective = OpinionObjective.of(pairs, rows, self.opinion_alpha, self.bias_alpha, self.feature_alpha)
            opinion = OpinionHalf(pairs, rows, self._starting_factors(pairs, 1, log_odds, rng), objective)
        return TwoStepSolver(interactions, seen, opinion)

    def _seen_objective(self, confidence: float) -> Callable[..., SeenObjective]:
        return partial(
            SeenObjective.of,
            confidence=confidence,
            dislike_weight=self.dislike_weight,
            feature_alpha=self.feature_alpha,
        )

    def _starting_factors(self, pairs: Interactions, half: int, intercept: float, rng: np.random.Generator) -> Factors:
        name = ("n_components", "opinion_components")[half]
        fresh = random_factors(pairs, np.full(1, intercept, np.float32), getattr(self, name), self.init_scale, 0, rng)
        if self._continues() and half < len(self._state.parts):
            return carry_over(fresh, pairs, self._state.parts[half], self._history, name)
        return fresh

    def _take_in(self, update: Update[TwoSteps], stack: Stack[TwoSteps]) -> None:
        """Where the touched users hold many rows, epochs cost about what folding in does, and do better."""
        if len(update.history) < _EPOCHS_FROM * update.n_pairs():
            return super()._take_in(update, stack)
        self._check_parameters()
        history, twin = update.whole_history(), copy(self)
        twin.set_params(warm_start=True, max_iter=2, early_stopping=False, verbose=False)
        return self._keep(twin._learn(history, None), history, stack.n_fitted)

    def _folder(self, history: Interactions, state: TwoSteps, side: int) -> ALSFolder:
        return ALSFolder.fit(history, state, side)

    def _score_pairs(self, state: TwoSteps, users: Indices, items: Indices) -> Floats:
        return state.pairs(users, items, self._checked("dislike_cost"))

    def _score_block(self, state: TwoSteps, users: Indices, out: Floats) -> None:
        state.block(users, out, self._checked("dislike_cost"))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probabilities of a dislike and of a like, given that the user rates the item.

        Parameters
        ----------
        X : table of (user, item)
            A third column is ignored. An unknown id gets the model's prior.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            A model that was fitted without dislikes gives every like the probability 1.
        """
        likes = TwoSteps.like_chances(*self._codes(X))
        return np.column_stack([1 - likes, likes])

    def explain(self, user: Any, item: Any, k: int | None = 10) -> pd.DataFrame:
        """The user's rows, and the features, that add most to a pair's score, or take most from it.

        Parameters
        ----------
        user, item : id
        k : int or None, default=10
            None gives them all.

        Returns
        -------
        pandas.DataFrame
            With ``kind`` (like, dislike, seen, user_feature or item_feature) and ``source`` (an item's id or a
            feature's name); ``seen`` and ``opinion``, what it adds to the seen half's score and to the log-odds of
            a like; and ``contribution``, what the score would lose without those two. The largest in size is first.
        """
        stack = self._stack
        history, state = stack.covering(user)
        own, *pair = locate_pair(history, user, item)
        users, items = (cast(ALSFolder, self._folder_of(stack, side)) for side in (0, 1))
        frames = list(contributions(state, own, pair[0], pair[1], (users, items), bool(history.warm[1][pair[1]])))
        halves = [part.logits[0].pairs(*np.array(pair, dtype=np.int32)[:, None]) for part in state.parts]
        score = partial(
            state.combine, items=np.array(pair[1:], dtype=np.int32), dislike_cost=self._checked("dislike_cost")
        )
        for frame in frames:
            without = (half - frame[name].to_numpy() for half, name in zip(halves, ("seen", "opinion"), strict=False))
            frame["contribution"] = score(*halves) - score(*without)
            frame["opinion"] *= state.opinion.link[0] if state.opinion else 1
        return strongest(frames, k)

    @property
    def classes_(self) -> NDArray[np.int64]:
        check_is_fitted(self)
        return np.array([-1, 1])

    @property
    def feature_weights_(self) -> pd.DataFrame:
        halves = zip(("seen", "opinion"), self._state.parts, strict=False)
        return pd.concat(
            [feature_weights(part, self._history).assign(half=name) for name, part in halves], ignore_index=True
        )
