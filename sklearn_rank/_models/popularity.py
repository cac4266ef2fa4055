from typing import Any

import numpy as np

from .._data.interactions import Interactions
from .._kernels.memory import Floats, Indices
from .base import Recommender


class Popularity(Recommender):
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

    item_scores_: Floats

    def __init__(self, *, n_threads: int | None = None) -> None:
        self.n_threads = n_threads

    def _learn(self, interactions: Interactions, validation: Interactions | None) -> dict[str, Any]:
        likes = np.bincount(interactions.item_codes, interactions.signed_weights().clip(0), len(interactions.items))
        return {"item_scores_": likes.astype(np.float32)}

    def _score_pairs(self, users: Indices, items: Indices) -> Floats:
        return np.where(items >= 0, self.item_scores_[items], np.float32(0))

    def _score_block(self, users: Indices, out: Floats) -> None:
        out[:, : len(self.item_scores_)] = self.item_scores_
