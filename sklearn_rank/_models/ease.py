from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from .._data.interactions import Interactions
from .._data.parameters import POSITIVE, one_of
from .._kernels import item_weights
from .._kernels.linalg import WIDTH_MULTIPLE
from .._kernels.memory import Floats, Indices, Offsets, aligned_zeros, compressed, round_up
from .._kernels.threads import Workers
from .._ranking.scores import ScoreBlock
from .base import Recommender, store_parameters
from .cold import MEAN_RULE, ColdMap
from .explanations import feature_names, history_names, locate_pair, strongest
from .factors import Factors, Side
from .live.folding import Folder
from .live.stack import Stack
from .noise import noise_level
from .rules import RULES
from .solvers.inverse import inverse_gram

MAX_ITEMS = 30_000  # 3.6 GB of weights
_MAX_USER_FEATURES = 2_000
_NOISE_MULTIPLE = 1.7


@dataclass(frozen=True)
class ItemWeights:
    """Scores are the users' inputs times the weights, which have a row for each item and then each user feature."""

    history: Interactions
    weights: Floats
    values: Floats  # the input that a unit of weight gives, for the signs -1, 0 and 1
    user_columns: NDArray[np.intp]  # of the users' design
    feature_value: float
    parts: tuple[Factors, ...] = ()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "arrays"}

    def with_parts(self, parts: Sequence[Factors], history: Interactions) -> "ItemWeights":
        return replace(self, history=history)

    def inputs(self) -> sparse.csr_array:
        history, design = self.history, self.history.designs[0]
        values = self.values[history.signs + 1] * np.sqrt(history.all_weights())
        matrix = sparse.csr_array(
            (values, history.item_codes, history.indptr), (len(history.users), len(history.items)), copy=True
        )
        matrix.eliminate_zeros()
        if not design:
            return matrix
        features = self.feature_value * design.matrix[:, self.user_columns]
        return sparse.hstack([matrix, features], format="csr").sorted_indices()

    @cached_property
    def arrays(self) -> tuple[Offsets, Indices, Floats, Floats]:
        return *compressed(self.inputs()), self.weights


class EASE(Recommender[ItemWeights]):
    """Steck's item-to-item model: the strongest baseline on small catalogues.

    With X the users x items matrix of likes, each the square root of its weight, the weights B minimise
    ``|X - X B|^2 + alpha |B|^2`` with a diagonal of zeros, and the scores are X B. It has a closed form. Time grows
    with the cube of the catalogue, and memory with its square, so more than 30,000 items are refused.
    `partial_fit` fits again on all rows.

    Parameters
    ----------
    alpha : float or "auto"
        ``"auto"`` scales it to the noise level of the data.
    dislike_value : float
        A dislike's entry in X, where a like's is 1. Near 0.5 it gives more hits, and more flops.
    user_features, item_features : matrix, frame or SideFeatures, optional
        Item features are more rows of X, and the 2,000 commonest user features more columns. An id with features
        and no interactions is scored from its features.
    feature_alpha : float
        The features' entries in X are divided by its square root.
    n_threads : int, optional
        By default, the cores that this process may use, capped by ``OMP_NUM_THREADS``. It changes no result.

    Attributes
    ----------
    users_, items_ : ndarray
        The ids, in ascending order.
    item_weights_ : ndarray of shape (n_items, n_items)
        What a like of the row's item adds to the score of the column's.
    alpha_ : float
        The penalty that was used.

    References
    ----------
    Steck, "Embarrassingly Shallow Autoencoders for Sparse Data", WWW 2019.

    Examples
    --------
    >>> likes = [("ann", "tea"), ("ann", "jam"), ("bo", "tea"), ("cy", "egg")]
    >>> EASE().fit(likes).recommend(["bo"], k=1).item.tolist()
    ['jam']
    """

    _rules = RULES | {"alpha": one_of("auto") | POSITIVE, "feature_alpha": POSITIVE}
    _refits_at = 0

    alpha: float | str
    dislike_value: float
    feature_alpha: float

    def __init__(
        self,
        *,
        alpha: float | str = "auto",
        dislike_value: float = 0.0,
        user_features: Any = None,
        item_features: Any = None,
        feature_alpha: float = 3.0,
        n_threads: int | None = None,
    ) -> None:
        store_parameters(self, locals())

    def _learn(self, interactions: Interactions, validation: Interactions | None) -> dict[str, Any]:
        if len(interactions.items) > MAX_ITEMS:
            raise ValueError(
                f"EASE holds a weight for every pair of items, which for {len(interactions.items):,} items is "
                f"{4e-9 * len(interactions.items) ** 2:,.1f} GB. Keep at most {MAX_ITEMS:,} items, or use SignedALS."
            )
        pairs = interactions.without_cold()
        (of_users, of_items), n_items = pairs.designs, len(pairs.items)
        counts = np.bincount(of_users.matrix.indices) if of_users else np.empty(0)
        columns = np.sort(np.argsort(-counts, kind="stable")[:_MAX_USER_FEATURES])
        values = np.array([self.dislike_value, 0, 1], dtype=np.float32) / np.float32(pairs.mean_weight() ** 0.5)
        state = ItemWeights(pairs, np.empty(0, dtype=np.float32), values, columns, self.feature_alpha**-0.5)
        matrix = state.inputs()
        alpha = self._alpha(matrix[:, :n_items] if of_users else matrix)
        if of_items:
            tags = sparse.csr_array(state.feature_value * of_items.matrix.T)
            tags.resize(tags.shape[0], matrix.shape[1])
            matrix = sparse.vstack([matrix, tags], format="csr")

        with Workers(self.n_threads) as workers:
            try:
                weights = inverse_gram(matrix, alpha, workers)
            except np.linalg.LinAlgError:
                raise ValueError(f"alpha={alpha:g} is lost to rounding beside this many rows. Raise it.") from None
        weights /= -weights.diagonal().copy()
        np.fill_diagonal(weights, 0)
        weights = _with_cold_items(weights, interactions, len(columns))
        return {"_state": replace(state, history=interactions, weights=weights), "alpha_": alpha}

    def _alpha(self, matrix: sparse.csr_array) -> float:
        """The square of the largest singular value that noise would reach in a matrix of this shape and energy."""
        if not isinstance(self.alpha, str):
            return self.alpha
        energy = np.square(matrix.data).sum(dtype=np.float64)
        return _NOISE_MULTIPLE * noise_level(energy, matrix.shape) ** 2

    def _folder(self, history: Interactions, state: ItemWeights, side: int) -> Folder:
        return Folder((-1, 1) if state.values[0] else (1,))

    def _score_pairs(self, state: ItemWeights, users: Indices, items: Indices) -> Floats:
        scores = np.empty(len(users), dtype=np.float32)
        item_weights.score_pairs(*state.arrays, users, items, scores)
        return scores

    def _score_block(self, state: ItemWeights, users: Indices, out: Floats) -> None:
        item_weights.score_rows(*state.arrays, users, out)

    def _similarity(self, stack: Stack[ItemWeights]) -> ScoreBlock:
        weights, n_items = stack.latest.state.weights, len(stack.latest.history.items)

        def block(items: Indices, out: Floats) -> None:
            out[:, :n_items] = weights[:n_items, items].T  # columns, which items without history have too

        return block

    def explain(self, user: Any, item: Any, k: int | None = 10) -> pd.DataFrame:
        """The user's rows and features that add most to a pair's score, or take most from it.

        Parameters
        ----------
        user, item : id
        k : int or None, default=10
            None gives them all, and they then add up to the score.

        Returns
        -------
        pandas.DataFrame
            With ``kind`` (like, dislike or user_feature), ``source`` (an item's id or a feature's name) and
            ``contribution``, the largest in size first.
        """
        state = self._state
        own, _, item_code = locate_pair(state.history, user, item)
        inputs, n_items = replace(state, history=own).inputs().toarray()[0], len(own.items)
        shares = inputs * state.weights[: len(inputs), item_code]
        frames = [history_names(own).assign(contribution=shares[own.item_codes])]
        if design := own.designs[0]:
            frames.append(feature_names(design, "user", state.user_columns).assign(contribution=shares[n_items:]))
        return strongest(frames, k)

    @property
    def item_weights_(self) -> Floats:
        return self._state.weights[: len(self.items_), : len(self.items_)]


def _with_cold_items(weights: Floats, history: Interactions, n_features: int) -> Floats:
    """An item without history gets the column that its features predict, and a row of zeros."""
    warm, design = history.warm[1], history.designs[1]
    if warm.all() or not design:
        return weights
    n_warm, rows = history.n_warm[1], np.r_[np.flatnonzero(warm), len(warm) + np.arange(n_features)]
    learned = weights[: len(rows), :n_warm]
    cold_map = ColdMap.fit(
        design.matrix[np.flatnonzero(warm)], Side.of(learned.T[:, None]), history.item_degrees[warm], MEAN_RULE
    )
    whole = aligned_zeros((len(warm) + n_features, round_up(len(warm), WIDTH_MULTIPLE)))
    whole[np.ix_(rows, warm)] = learned
    whole[np.ix_(rows, ~warm)] = cold_map.predict(design.matrix[np.flatnonzero(~warm)]).vectors[:, 0].T
    return whole
