"""A history whose rows lie on the workers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import dask
import numpy as np
from distributed import Client
from numpy.typing import NDArray

from .._data.design import cells_of_rows
from .._data.ids import Codes, IdIndex
from .._data.interactions import MAX_HELD_ROWS, Interactions, Tally
from .._data.outline import Outline
from ._cluster import added, combined, constant, submit
from ._shuffle import Parts, joined


@dataclass(frozen=True, kw_only=True)
class Spread(Outline):
    """The parts know only the ids with history."""

    parts: Parts = field(repr=False)

    @classmethod
    def of(cls, users: IdIndex, items: IdIndex, parts: Parts) -> "Spread":
        client = parts.futures[0].client
        degrees = client.map(_degrees, parts.futures, pure=False)
        sums = combined(client, added, client.map(_counts, parts.futures, pure=False)).result()
        item_degrees, item_likes = sums[9:].reshape(2, len(items))
        return cls(
            users,
            items,
            np.r_[0, np.cumsum(np.concatenate(client.gather(degrees)))],
            item_degrees=item_degrees.astype(np.intp),
            item_likes=item_likes.astype(np.float32),
            tally=Tally(*sums[:9].reshape(3, 3)),
            parts=parts,
        )

    @staticmethod
    def require(history: Outline) -> "Spread":
        if not isinstance(history, Spread) or history.parts.futures[0].client.status != "running":
            history.refuse_detached()
        return history

    @property
    def client(self) -> Client:
        return self.require(self).parts.futures[0].client

    def summed(self, function: Callable[[Interactions], NDArray[Any]]) -> NDArray[Any]:
        return np.asarray(combined(self.client, added, self._map(function)).result())

    def changed(self, function: Callable[[Interactions], Interactions]) -> "Spread":
        warm = self.without_cold()
        return self.of(warm.users, warm.items, self.parts._replace(futures=self._map(function))).with_ids_of(self)

    def _map(self, function: Callable[[Interactions], Any]) -> list[Any]:
        shared = constant(self.client, function)
        return [submit(self.client, _apply, shared, part) for part in self.parts.futures]

    def holding(self, users: Codes | None) -> Interactions:
        users = None if users is None else np.unique(users[users >= 0])
        if users is None or self.degrees_of(users).sum() > MAX_HELD_ROWS:
            raise ValueError(
                f"The training rows lie on the cluster, and only some users' are fetched, up to {MAX_HELD_ROWS:,} "
                "rows. For all users or for many, use sklearn_rank.distributed.recommend or "
                "sklearn_rank.distributed.evaluate."
            )
        return self.filled(users, *self.client.compute(self.rows_of(users)).result())

    @cached_property
    def _places(self) -> np.ndarray:
        """Each user's code among those with history."""
        return np.cumsum(self.warm[0]) - 1

    def rows_of(self, users: Codes) -> Any:
        """For some users by ascending codes, the delayed items, signs and weights."""
        places = self._places[users[self.is_warm(0, users)]]
        bounds, pieces = self.parts.bounds, []
        for at, some in enumerate(np.split(places, places.searchsorted(bounds[1:-1]))):
            if len(some) or not at:
                pieces.append(dask.delayed(partial(_fetch, some - bounds[at]), pure=False)(self.parts.futures[at]))
        return dask.delayed(joined, pure=False)(*pieces)


def _apply(function: Callable[[Interactions], Any], part: Interactions) -> Any:
    return function(part)


def _degrees(part: Interactions) -> np.ndarray:
    return np.diff(part.indptr)


def _counts(part: Interactions) -> np.ndarray:
    # Not by the part's own properties, which would keep a cell for each item in each part.
    degrees, likes = (np.bincount(part.item_codes, weights, len(part.items)) for weights in (None, part.signs > 0))
    return np.concatenate([*part.tally, degrees, likes])


def _fetch(users: np.ndarray, part: Interactions) -> list[Any]:
    cells = cells_of_rows(part.indptr, users)[1]
    return [None if column is None else column[cells] for column in (part.item_codes, part.signs, part.weights)]
