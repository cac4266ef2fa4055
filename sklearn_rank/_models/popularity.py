from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._data.interactions import Interactions
from .._kernels.memory import Floats, Indices
from .._ranking.scores import ScoreBlock
from .base import Recommender
from .factors import Factors
from .live.stack import Snapshot, Stack


class ItemScores(NamedTuple):
    scores: Floats
    parts: tuple[Factors, ...] = ()

    def with_parts(self, parts: Sequence[Factors], history: Interactions) -> "ItemScores":
        return self


class Popularity(Recommender[ItemScores]):
    """Recommend the most liked items to everyone: the baseline that a model must beat.

    An item's score is the summed weight of its likes, and 0 for an unknown item.

    Parameters
    ----------
    n_threads : int, optional
        Threads for ranking. By default, the cores that this process may use.

    Attributes
    ----------
    users_, items_ : ndarray
        The ids, in ascending order.
    item_scores_ : ndarray of shape (n_items,)

    Examples
    --------
    >>> Popularity().fit([("ann", "tea"), ("bo", "tea"), ("bo", "jam")]).predict([("cy", "tea")])
    array([2.], dtype=float32)
    """

    _refits_at = np.inf

    def __init__(self, *, n_threads: int | None = None) -> None:
        self.n_threads = n_threads

    def _learn(self, interactions: Interactions, validation: Interactions | None) -> dict[str, Any]:
        likes = np.bincount(interactions.item_codes, interactions.signed_weights().clip(0), len(interactions.items))
        return {"_state": ItemScores(likes.astype(np.float32))}

    def _after_update(self, stack: Stack[ItemScores]) -> Stack[ItemScores]:
        assert stack.ledger
        likes = ItemScores(stack.ledger.item_totals[:, 2].astype(np.float32))
        return replace(stack, latest=Snapshot(stack.latest.history, likes))

    def _score_pairs(self, state: ItemScores, users: Indices, items: Indices) -> Floats:
        return np.where(items >= 0, state.scores[items], np.float32(0))

    def _score_block(self, state: ItemScores, users: Indices, out: Floats) -> None:
        out[:, : len(state.scores)] = state.scores

    def _similarity(self, stack: Stack[ItemScores]) -> ScoreBlock:
        history = stack.whole.history
        values = (history.signs > 0) / np.sqrt(history.item_likes.clip(1))[history.item_codes]
        likes = sparse.csr_array((values, history.item_codes, history.indptr), (len(history.users), len(history.items)))
        by_item = likes.T.tocsr()

        def cosines(items: Indices, out: Floats) -> None:
            out[:, : likes.shape[1]] = (by_item[items] @ likes).toarray()

        return cosines

    @property
    def item_scores_(self) -> Floats:
        return self._stack.latest.state.scores
