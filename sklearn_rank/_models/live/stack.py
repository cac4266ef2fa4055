"""A fitted model as layers of users: the fit, and above it the users that later updates touched."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from ..._data.design import cells_of_rows, rows_at
from ..._data.ids import Codes, IdIndex, as_column, encode
from ..._data.interactions import Interactions
from ..._kernels.memory import Floats
from ..factors import Factors, Side
from .folding import Folder

_SHRINKAGE = 4  # a layer is this many times smaller than the one below, or they merge


class Parts(Protocol):
    """What a model has learned: factor models, which alone have a row for each user, and anything else."""

    @property
    def parts(self) -> tuple[Factors, ...]: ...

    def with_parts(self, parts: Sequence[Factors], history: Interactions) -> Self:
        """The same model for the ids of another history."""


State = TypeVar("State", bound=Parts)


class Snapshot(NamedTuple, Generic[State]):
    """Some users, and every item."""

    history: Interactions
    state: State


class Layer(NamedTuple):
    """Some users' whole histories, among the items of that time, and their rows of each part."""

    history: Interactions
    sides: tuple[Side, ...]

    def size(self) -> int:
        return len(self.history) + len(self.history.users)


class Ledger(NamedTuple):
    """What an update would otherwise have to read from the whole history."""

    n_pairs: int
    item_likes: Floats
    item_totals: np.ndarray  # summed weights, with a column for each of the signs -1, 0 and 1
    folders: tuple[Folder, Folder]


@dataclass(frozen=True)
class Stack(Generic[State]):
    """A user is served from the newest layer that has them. Only `latest` has the items."""

    latest: Snapshot[State]
    n_fitted: int  # pairs, at the last full fit
    earlier: tuple[Layer, ...] = ()
    ledger: Ledger | None = None  # from the first update on

    def __reduce__(self) -> tuple[Any, ...]:
        return Stack, (self.latest, self.n_fitted, self.earlier, self.ledger)

    @cached_property
    def folders(self) -> dict[int, Folder]:
        """By side. Before any update they are made on first use."""
        return dict(enumerate(self.ledger.folders)) if self.ledger else {}

    @cached_property
    def whole(self) -> Snapshot[State]:
        return self.snapshot(self._merged(0), serving=False) if self.earlier else self.latest

    def n_pairs(self) -> int:
        return self.ledger.n_pairs if self.ledger else len(self.latest.history)

    def item_likes(self) -> Floats:
        return self.ledger.item_likes if self.ledger else self.latest.history.item_likes

    def has_rows_without_opinion(self) -> bool:
        return bool(self.ledger.item_totals[:, 1].any() if self.ledger else self.latest.history.tally.counts[1])

    def knows(self, users: IdIndex) -> np.ndarray:
        return np.asarray(np.any([layer.history.users.locate(users) >= 0 for layer in self.layers], axis=0))

    def covering(self, users: Any) -> Snapshot[State]:
        """A snapshot that has those of these users who are known; all for None."""
        if not self.earlier or users is None or "whole" in vars(self):
            return self.whole
        asked = users if isinstance(users, IdIndex) else encode(as_column(users, "user"), "user")[0]
        # One of the fit's own users keeps the type of the ids, and the snapshot from being empty.
        anchor = self.earlier[0].history.users.take(np.zeros(1, dtype=int))
        return self.snapshot(self.gather(anchor.union(asked.take(self.knows(asked)))), serving=True)

    def gather(self, users: IdIndex, lowest: int = 0, *, with_rows: bool = True) -> Layer:
        """These users among the present items. One who is unknown has no rows, and zeros for vectors."""
        latest = self.latest.history
        wanted, found = np.ones(len(users), dtype=bool), []
        degrees, warm = np.zeros(len(users), dtype=np.int64), np.zeros(len(users), dtype=bool)
        sides = tuple(side.take(np.full(len(users), -1)) for side in self.layers[-1].sides)
        design = latest.designs[0]
        matrix = design and rows_at(design.matrix, np.full(len(users), -1))
        for (history, own), item_codes in zip(self.layers[lowest:][::-1], self._item_codes[::-1], strict=False):
            rows = np.where(wanted, history.users.locate(users), -1)
            places = np.flatnonzero(rows >= 0)
            if not len(places):
                continue
            wanted[places], warm[places] = False, history.is_warm(0, rows[places])
            if with_rows:
                bounds, cells = cells_of_rows(history.indptr, rows[places])
                degrees[places] = np.diff(bounds)
                found.append((history, item_codes, places, cells))
            for side, source in zip(sides, own, strict=True):
                for table, array in zip(side, source, strict=True):
                    table[places] = array[rows[places]]
            if history.designs[0]:
                matrix = matrix + rows_at(history.designs[0].matrix, rows)

        indptr = np.r_[0, np.cumsum(degrees)]
        codes, signs = np.empty(indptr[-1], dtype=np.int32), np.empty(indptr[-1], dtype=np.int8)
        weights = np.ones(len(signs), dtype=np.float32) if latest.weights is not None else None
        for history, item_codes, places, cells in found:
            into = cells_of_rows(indptr, places)[1]
            codes[into] = history.item_codes[cells] if item_codes is None else item_codes[history.item_codes[cells]]
            signs[into] = history.signs[cells]
            if weights is not None and history.weights is not None:
                weights[into] = history.weights[cells]
        designs = design and replace(design, matrix=matrix), latest.designs[1]
        return Layer(
            Interactions(users, latest.items, indptr, codes, signs, weights, designs, (warm, latest.warm[1])), sides
        )

    def pushed(self, snapshot: Snapshot[State], ledger: Ledger | None) -> "Stack[State]":
        """With a new top layer. Merging those of like size costs a row a few copies in all."""
        stack = Stack(snapshot, self.n_fitted, self.layers, ledger)
        lowest, size = len(stack.earlier), stack.layers[-1].size()
        while lowest and _SHRINKAGE * size > stack.earlier[lowest - 1].size():
            lowest -= 1
            size += stack.earlier[lowest].size()
        if lowest == len(stack.earlier):
            return stack
        return Stack(
            stack.snapshot(stack._merged(lowest), serving=False), self.n_fitted, stack.earlier[:lowest], ledger
        )

    @cached_property
    def layers(self) -> tuple[Layer, ...]:
        return *self.earlier, Layer(self.latest.history, tuple(part.users for part in self.latest.state.parts))

    @cached_property
    def _item_codes(self) -> list[Codes | None]:
        """For each layer, the present code of its items, where that differs."""
        items = self.latest.history.items
        return [None if len(old.items) == len(items) else items.locate(old.items) for old, _ in self.layers]

    def _merged(self, lowest: int) -> Layer:
        return self.gather(reduce(IdIndex.union, (layer.history.users for layer in self.layers[lowest:])), lowest)

    def snapshot(self, layer: Layer, *, serving: bool) -> Snapshot[State]:
        state = self.latest.state
        parts = [
            part.with_users(side) if serving else replace(part, users=side)
            for part, side in zip(state.parts, layer.sides, strict=True)
        ]
        return Snapshot(layer.history, state.with_parts(parts, layer.history))
