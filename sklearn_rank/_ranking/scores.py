"""What the engine needs of a model, and the usual ways to supply it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._data.interactions import Interactions
from .._kernels import scoring
from .._kernels.memory import Floats, Indices, aligned_zeros, round_up

COLUMN_MULTIPLE = 64  # a block's rows are padded to this, so that kernels need no remainder loops

# Writes the scores of some users into the first columns of a block, and may scribble on the padding.
ScoreBlock = Callable[[Indices, Floats], None]


class Ranker(NamedTuple):
    """The scoring protocol: all that lists and metrics know of a model."""

    history: Interactions
    score_block: ScoreBlock
    n_threads: int | None
    score_pairs: Callable[[Indices, Indices], Floats] | None = None
    popular: Callable[[], Floats] | None = None  # each item's likes, where `history` holds only some of the users

    def item_likes(self) -> Floats:
        return self.popular() if self.popular else self.history.item_likes


class DotProducts:
    """Scores that are a user's vector times an item's. The last row of each table serves unknown ids (-1)."""

    def __init__(self, user_vectors: Floats, item_vectors: Floats) -> None:
        self.user_vectors = user_vectors
        self.item_vectors = item_vectors

    def __reduce__(self) -> tuple[Any, ...]:
        return DotProducts, (self.user_vectors, self.item_vectors)

    @cached_property
    def _item_panels(self) -> Floats:
        """The known items in transposed panels, the order in which the product reads them."""
        items, width = self.item_vectors[:-1], 2 * scoring.N_LANES
        n_whole, n_left = divmod(len(items), width)
        panels = aligned_zeros((round_up(len(items), width) // width, items.shape[1], width))
        panels[:n_whole] = items[: n_whole * width].reshape(n_whole, width, items.shape[1]).swapaxes(1, 2)
        panels[n_whole:, :, :n_left] = items[n_whole * width :].T
        return panels

    def with_users(self, user_vectors: Floats) -> "DotProducts":
        products = DotProducts(user_vectors, self.item_vectors)
        products._item_panels = self._item_panels
        return products

    def block(self, users: Indices, out: Floats) -> None:
        scoring.score_rows(self.user_vectors.take(users, axis=0), self._item_panels, out)

    def pairs(self, users: Indices, items: Indices) -> Floats:
        scores = np.empty(len(users), dtype=np.float32)
        scoring.score_pairs(self.user_vectors, self.item_vectors, users, items, scores)
        return scores
