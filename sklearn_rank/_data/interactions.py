"""Interactions as distinct (user, item) pairs, sorted by user and item."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .design import Design, cells_of_rows, fit_design
from .ids import Codes, IdIndex
from .side_features import read_features
from .signs import Signs

MAX_HELD_ROWS = 20_000_000  # of some users, fetched at once from a history that lies elsewhere


class Tally(NamedTuple):
    """Sums over the pairs, each with a cell for the signs -1, 0 and 1."""

    counts: NDArray[np.float64]
    weights: NDArray[np.float64]
    squared_weights: NDArray[np.float64]

    @property
    def has_dislikes(self) -> bool:
        return bool(self.counts[0])


@dataclass(frozen=True)
class Interactions:
    """A users x items matrix of signs in compressed rows. The order of the input rows leaves no trace.

    Code that reaches rows only through `holding`, `summed` and `changed` also works where they lie on a cluster.
    """

    users: IdIndex
    items: IdIndex
    indptr: NDArray[np.int64]
    item_codes: Codes
    signs: Signs
    weights: NDArray[np.float32] | None = None
    designs: tuple[Design | None, Design | None] = (None, None)  # the users' and the items'
    _warm: tuple[NDArray[np.bool_], NDArray[np.bool_]] | None = None

    def __len__(self) -> int:
        return len(self.signs)

    def holding(self, users: Codes | None) -> "Interactions":
        """The same ids, with at least the rows of these users (-1 is nobody), or of all."""
        return self

    def summed(self, function: Callable[["Interactions"], NDArray[Any]]) -> NDArray[Any]:
        """For a function whose values on separate users add up."""
        return function(self)

    def changed(self, function: Callable[["Interactions"], "Interactions"]) -> "Interactions":
        """For a function that treats each user on their own, and keeps the ids."""
        return function(self)

    def opinions(self) -> "Interactions":
        """The likes and dislikes."""
        return self.changed(_opinions) if self.tally.counts[1] else self

    def without(self, pairs: "Interactions") -> "Interactions":
        """Less some of its own pairs, which have the same items."""
        return self.changed(partial(_without, pairs))

    @cached_property
    def tally(self) -> Tally:
        sums = np.zeros((3, 3))
        for sign in (-1, 0, 1):
            if self.weights is None:
                sums[:, sign + 1] = np.count_nonzero(self.signs == sign)
            else:
                own = self.weights[self.signs == sign]
                sums[:, sign + 1] = len(own), own.sum(dtype=np.float64), np.square(own).sum(dtype=np.float64)
        return Tally(*sums)

    @property
    def warm(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which users, and which items, came with rows rather than with features alone."""
        return self._warm or (np.ones(len(self.users), dtype=bool), np.ones(len(self.items), dtype=bool))

    def is_warm(self, side: int, codes: NDArray[Any]) -> NDArray[np.bool_]:
        return self._warm[side][codes] if self._warm else np.ones(len(codes), dtype=bool)

    @property
    def n_warm(self) -> tuple[int, int]:
        users, items = self.warm
        return int(users.sum()), int(items.sum())

    @property
    def n_cells(self) -> int:
        n_users, n_items = self.n_warm
        return n_users * n_items

    def with_features(self, user_features: Any, item_features: Any) -> "Interactions":
        """With a design for each side that has features, and with the ids that have nothing else."""
        if user_features is None and item_features is None:
            return self
        (of_users, users), (of_items, items) = (
            (None, ids) if given is None else fit_design(read_features(given, ids.role), ids)
            for given, ids in ((user_features, self.users), (item_features, self.items))
        )
        return replace(self.among(users, items), designs=(of_users, of_items))

    def among(self, users: IdIndex, items: IdIndex) -> "Interactions":
        """The same pairs, in a matrix with more ids."""
        user_codes, item_codes = users.locate(self.users), items.locate(self.items)
        degrees, warm = np.zeros(len(users), dtype=np.int64), (np.zeros(len(users), bool), np.zeros(len(items), bool))
        degrees[user_codes], (warm[0][user_codes], warm[1][item_codes]) = np.diff(self.indptr), self.warm
        codes = self.item_codes if len(items) == len(self.items) else item_codes.take(self.item_codes)
        return Interactions(users, items, np.r_[0, np.cumsum(degrees)], codes, self.signs, self.weights, _warm=warm)

    def require_described(self, users: IdIndex, items: IdIndex) -> None:
        for design, known, ids in zip(self.designs, (self.users, self.items), (users, items), strict=True):
            if design and design.n_positions is not None:
                design.require_rows_for(ids.take(known.locate(ids) < 0))

    def with_rows(self, indptr: NDArray[np.int64], items: Codes, signs: Signs, weights: Any) -> "Interactions":
        """The same ids with other pairs, whose codes count only the items with history."""
        codes = np.flatnonzero(self.warm[1]).astype(np.int32).take(items)
        return Interactions(self.users, self.items, indptr, codes, signs, weights, self.designs, self._warm)

    def within_items(self, items: IdIndex) -> "Interactions":
        """The pairs whose item is among these, with these as the items."""
        codes = items.locate(self.items)[self.item_codes]
        return replace(self, items=items, item_codes=codes).select(codes >= 0)

    def within(self, users: NDArray[np.bool_], items: NDArray[np.bool_]) -> "Interactions":
        """The pairs of some users with some items, in a matrix of just those, without features."""
        inside = np.repeat(users, np.diff(self.indptr))
        inside[inside] = items[self.item_codes[inside]]
        return replace(self.select(inside), designs=(None, None), _warm=(users, items)).without_cold()

    def without_cold(self) -> "Interactions":
        """The same pairs, in a matrix of only the ids with history."""
        users, items = self.warm
        if users.all() and items.all():
            return self
        of_users, of_items = (
            design and replace(design, matrix=design.matrix[np.flatnonzero(warm)])
            for design, warm in zip(self.designs, self.warm, strict=True)
        )
        indptr, codes = np.r_[0, self.indptr[1:][users]], (np.cumsum(items, dtype=np.int32) - 1).take(self.item_codes)
        ids = self.users.take(users), self.items.take(items)
        return Interactions(*ids, indptr, codes, self.signs, self.weights, (of_users, of_items))

    def user_codes(self) -> Codes:
        return np.repeat(np.arange(len(self.users), dtype=np.int32), np.diff(self.indptr))

    def all_weights(self) -> NDArray[np.float32]:
        return np.ones(len(self), dtype=np.float32) if self.weights is None else self.weights

    def mean_weight(self) -> float:
        return float(self.tally.weights.sum() / len(self)) if len(self) else 1.0

    def signed_weights(self) -> NDArray[np.float32]:
        return self.signs.astype(np.float32) if self.weights is None else self.signs * self.weights

    @cached_property
    def item_degrees(self) -> NDArray[np.intp]:
        return np.bincount(self.item_codes, minlength=len(self.items))

    @property
    def degrees(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        return np.diff(self.indptr), self.item_degrees

    @cached_property
    def item_likes(self) -> NDArray[np.float32]:
        return np.bincount(self.item_codes, self.signs > 0, len(self.items)).astype(np.float32)

    def select(self, keep: NDArray[np.bool_]) -> "Interactions":
        """Some of the pairs, with the same ids."""
        if keep.all():
            return self
        rows = np.flatnonzero(keep)
        return replace(
            self,
            indptr=rows.searchsorted(self.indptr),
            item_codes=self.item_codes.take(rows),
            signs=self.signs.take(rows),
            weights=None if self.weights is None else self.weights.take(rows),
        )


def _opinions(pairs: Interactions) -> Interactions:
    return pairs.select(pairs.signs != 0)


def _without(gone: Interactions, pairs: Interactions) -> Interactions:
    bounds, cells = cells_of_rows(pairs.indptr, pairs.users.locate(gone.users))
    keys = np.repeat(np.arange(len(gone.users)), np.diff(bounds)) << 32 | pairs.item_codes[cells]
    kept = np.ones(len(pairs), dtype=bool)
    kept[cells] = ~np.isin(keys, gone.user_codes().astype(np.int64) << 32 | gone.item_codes, assume_unique=True)
    return pairs.select(kept)


def collect(
    by_user: tuple[IdIndex, Codes],
    by_item: tuple[IdIndex, Codes],
    signs: Signs,
    weights: NDArray[np.float32] | None = None,
) -> Interactions:
    """Sort rows into pairs. A repeated pair gets the sign of its summed signs and its largest weight."""
    (users, user_codes), (items, item_codes) = by_user, by_item
    # Sorting one packed key is several times faster than sorting indices, the more so in 32 bits.
    shift = len(items).bit_length() + 2
    key_type: Any = np.uint32 if len(users).bit_length() + shift <= 32 else np.uint64
    keys: Any = user_codes.astype(key_type)
    keys <<= shift - 2
    keys |= item_codes.view(np.uint32)
    keys <<= 2
    keys |= (signs + 1).view(np.uint8)
    if (keys[:-1] <= keys[1:]).all():  # as many files are
        weights = None if weights is None else weights.copy()
    elif weights is None:
        keys.sort()
    else:
        order = keys.argsort()
        keys, weights = keys.take(order), weights.take(order)
    signs = (keys.astype(np.int8) & 3) - 1
    keys >>= 2

    is_new = keys[1:] != keys[:-1]
    if not is_new.all():
        starts = np.flatnonzero(np.r_[True, is_new])
        keys = keys[starts]
        signs = np.sign(np.add.reduceat(signs, starts, dtype=np.int64)).astype(np.int8)
        weights = None if weights is None else np.maximum.reduceat(weights, starts)
    indptr = keys.searchsorted(np.arange(len(users) + 1, dtype=key_type) << (shift - 2))
    keys &= (1 << (shift - 2)) - 1
    return Interactions(users, items, indptr, keys.astype(np.int32), signs, weights)
