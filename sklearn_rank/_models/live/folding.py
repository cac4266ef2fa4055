"""What an update does to one side, and what a model must supply to follow it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from ..._data.interactions import Interactions
from ..._data.signs import Signs
from ..._kernels.memory import Floats, Indices
from ..factors import Side


class Changes(NamedTuple):
    """The pairs that are new, or whose sign or weight is. A pair that is new had the weight 0."""

    ids: tuple[Indices, Indices]  # users and items
    old_signs: Signs
    old_weights: Floats
    signs: Signs
    weights: Floats

    @classmethod
    def from_nothing(cls, pairs: Interactions) -> "Changes":
        weights = pairs.all_weights()
        return cls((pairs.user_codes(), pairs.item_codes), pairs.signs, np.zeros_like(weights), pairs.signs, weights)

    def select(self, keep: np.ndarray) -> "Changes":
        ids = self.ids[0][keep], self.ids[1][keep]
        return Changes(ids, self.old_signs[keep], self.old_weights[keep], self.signs[keep], self.weights[keep])

    def totals(self, own: np.ndarray, n_ids: int) -> np.ndarray:
        """What each id gains, as in `totals_by_sign`."""
        return totals_by_sign(own, self.signs, self.weights, n_ids) - totals_by_sign(
            own, self.old_signs, self.old_weights, n_ids
        )


def totals_by_sign(codes: np.ndarray, signs: Signs, weights: Floats | None, n_ids: int) -> np.ndarray:
    """Each id's summed weights, with a column for each of the signs -1, 0 and 1."""
    return np.bincount(3 * codes.astype(np.intp) + signs + 1, weights, 3 * n_ids).reshape(n_ids, 3).astype(np.float64)


class Move(NamedTuple):
    """The touched ids of one side."""

    changes: Changes
    own: np.ndarray  # each change's place among them
    others: Indices  # and its code on the other side
    old_totals: np.ndarray
    totals: np.ndarray
    old_design: sparse.csr_array | None
    design: sparse.csr_array | None
    history: Interactions | None  # all their rows; only users have that at hand


@dataclass(frozen=True)
class Folder:
    """Moves one side's vectors, with the other side's fixed. This one is for models that have none."""

    signs: tuple[int, ...] = (-1, 0, 1)  # of the rows that it learns from

    def fold(self, own: Sequence[Side], other: Sequence[Side], move: Move) -> list[Side]:
        """The touched ids' new rows of each part."""
        return list(own)

    def after(self, old: Sequence[Side], new: Sequence[Side], move: Move) -> Self:
        """The folder to use once the other side has made this move."""
        return self

    def used(self, totals: np.ndarray) -> np.ndarray:
        """The columns of the signs that it learns from."""
        return totals[:, np.add(self.signs, 1)]
