"""A fitted model cut up by users, so that a task gets only its users' vectors and rows, and a worker the items once."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import dask
import numpy as np
from distributed import Client

from .._data.ids import IdIndex
from .._data.outline import Outline
from .._data.wrappers import unwrap
from .._models.base import Recommender
from .._models.live.stack import Layer, Stack
from .._ranking.scores import Ranker
from ._cluster import constant
from ._spread import Spread


class Catalogue(NamedTuple):
    """All of a model but its users. One of them stays, to keep the type of their ids."""

    model: Recommender[Any]
    item_degrees: np.ndarray
    item_likes: np.ndarray

    def ranker(self, layer: Layer | None = None, rows: list[Any] | None = None) -> Ranker:
        """For the users of a layer that came without its items; and, if they lie on the cluster, without their rows."""
        stack = self.model._stack
        snapshot, items = stack.latest, stack.latest.history
        if layer:
            history = layer.history
            history = replace(
                history,
                items=items.items,
                designs=(history.designs[0], items.designs[1]),
                _warm=(history.warm[0], items.warm[1]),
            )
            if rows:
                history = history.with_rows(history.indptr, *rows)
            vars(history)["item_degrees"] = self.item_degrees
            snapshot = stack.snapshot(layer._replace(history=history), serving=True)
        return self.model._ranker_of(stack, snapshot)._replace(popular=self.item_likes.view)


class Serving:
    def __init__(self, estimator: Any, client: Client | None, *, needs_rows: bool = True) -> None:
        model = unwrap(estimator)[1]
        if not isinstance(model, Recommender):
            raise TypeError(f"Expected a fitted sklearn_rank model, but got {type(model).__name__}.")
        self._client, self._stack = client, Stack(model._stack.whole, 0)
        self.history = history = model._history
        self._with_rows = not isinstance(history, Outline)
        self._spread = Spread.require(history) if isinstance(history, Outline) and needs_rows else None

        self._anchor = history.users.take(np.zeros(1, dtype=int))
        light = copy(model)
        light.set_params(**{name: None for name in ("user_features", "item_features") if hasattr(model, name)})
        light.n_threads = 1  # Dask has the threads
        light._fitted = Stack(self._stack.snapshot(self._stack.gather(self._anchor, with_rows=False), serving=False), 0)
        self.catalogue = Catalogue(light, history.item_degrees, history.item_likes)
        self._shared = self.share(self.catalogue)

    def share(self, value: Any) -> Any:
        """As an argument of tasks."""
        return constant(self._client, value) if self._client else dask.delayed(value, traverse=False, pure=False)

    def task(self, users: IdIndex, function: Callable[..., Any], *arguments: Any) -> Any:
        """The delayed `function(ranker, *arguments)`, with a ranker for these users alone."""
        known = self._anchor.union(users.take(self.history.users.locate(users) >= 0))
        history, sides = self._stack.gather(known, with_rows=self._with_rows)
        no_items = history.items.take(np.zeros(0, dtype=int))
        history = replace(history, items=no_items, designs=(history.designs[0], None), _warm=(history.warm[0],) * 2)
        rows = None
        if self._spread:
            codes = self.history.users.locate(known)
            history = replace(history, indptr=np.r_[0, np.cumsum(self._spread.degrees_of(codes))])
            rows = self._spread.rows_of(codes)
        run = dask.delayed(partial(_run, function), pure=False)
        return run(self._shared, self.share(Layer(history, sides)), rows, *arguments)


def _run(function: Callable[..., Any], catalogue: Catalogue, layer: Layer, rows: Any, *arguments: Any) -> Any:
    return function(catalogue.ranker(layer, rows), *arguments)
