"""New rows and features, matched to the users and items that they touch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Generic

import numpy as np
from scipy import sparse

from ..._data.design import Design, rows_at
from ..._data.ids import IdIndex
from ..._data.interactions import Interactions, collect
from ..._data.side_features import RawFeatures
from ..factors import Side
from .folding import Changes, Folder, Move, totals_by_sign
from .stack import Layer, Ledger, Snapshot, Stack, State

Features = tuple[RawFeatures | None, RawFeatures | None]


def read_later_features(history: Interactions, user_features: Any, item_features: Any) -> Features:
    def read(given: Any, design: Design | None, role: str) -> RawFeatures | None:
        if given is not None and not design:
            raise ValueError(
                f"The model was fitted without {role}_features, so it cannot use any. Set them, and fit again."
            )
        return design.read_more(given, role) if design and given is not None else None

    return read(user_features, history.designs[0], "user"), read(item_features, history.designs[1], "item")


class Update(Generic[State]):
    """The touched users before and after, among the items old and new."""

    def __init__(self, stack: Stack[State], batch: Interactions, features: Features, *, forget: bool = False) -> None:
        """With `forget`, the users start without the rows that the model has of them."""
        self._stack, self._features = stack, features
        users, new_items = (_union(ids, raw) for ids, raw in zip((batch.users, batch.items), features, strict=True))
        known, self._sides = stack.gather(users, with_rows=not forget)
        items = known.items.union(new_items)
        self._old_items = known.items.locate(items)
        of_users, of_items = known.designs
        if items is not known.items:
            of_items = of_items and replace(of_items, matrix=rows_at(of_items.matrix, self._old_items))
            known = replace(known.among(users, items), designs=(of_users, of_items))
        self._before = known
        after, self.changes = _overlay(known, batch)
        warm = (known.warm[0] & (not forget)) | (np.diff(after.indptr) > 0), known.warm[1] | (after.item_degrees > 0)
        designs = _replace_rows(of_users, features[0], users), _replace_rows(of_items, features[1], items)
        self.history = replace(after, designs=designs, _warm=warm)

    def require_described(self) -> None:
        """Refuse new ids that the fit's matrices by position do not reach, unless their features came too."""
        is_new = ~self._stack.knows(self.history.users), self._old_items < 0
        for design, raw, ids, new in zip(
            self.history.designs, self._features, (self.history.users, self.history.items), is_new, strict=True
        ):
            if design:
                design.require_rows_for(ids.take(new & (raw.ids.locate(ids) < 0) if raw else new))

    def n_pairs(self) -> int:
        """Of the whole model, afterwards."""
        return self._stack.n_pairs() + len(self.history) - len(self._before)

    def served(self, folder: Folder) -> tuple[Snapshot[State], np.ndarray]:
        """The users alone move. Returns also who among them has any row or feature to go by."""
        state, move = self._stack.latest.state, self._user_move()
        sides = folder.fold(self._sides, [part.items for part in state.parts], move)
        usable = folder.used(move.totals).sum(axis=1) > 0
        if move.design is not None:
            usable |= np.diff(move.design.indptr) > 0
        return self._stack.snapshot(Layer(self.history, tuple(sides)), serving=True), usable

    def folded(self, ledger: Ledger) -> Stack[State]:
        """Users move, then items, and then users again, since an item that is new had no vector at first."""
        state, (user_folder, item_folder) = self._stack.latest.state, ledger.folders
        items = [part.items.take(self._old_items) for part in state.parts]
        item_totals = np.where(self._old_items[:, None] >= 0, ledger.item_totals[self._old_items], 0)
        touched, item_move = self._item_move(item_totals)
        user_move, old_items = self._user_move(), [side.take(touched) for side in items]

        users = user_folder.fold(self._sides, items, user_move)
        new_items = item_folder.after(self._sides, users, user_move).fold(old_items, users, item_move)
        for side, moved in zip(items, new_items, strict=True):
            side.vectors[touched], side.biases[touched] = moved.vectors, moved.biases
        user_folder = user_folder.after(old_items, new_items, item_move)
        users = user_folder.fold(self._sides, items, user_move)

        item_totals[touched] = item_move.totals
        likes = np.where(self._old_items >= 0, ledger.item_likes[self._old_items], np.float32(0))
        was_liked = (self.changes.old_signs > 0) & (self.changes.old_weights > 0)
        np.add.at(likes, self.changes.ids[1], (self.changes.signs > 0).astype(np.float32) - was_liked)
        folders = user_folder, item_folder.after(self._sides, users, user_move)
        ledger = Ledger(self.n_pairs(), likes, item_totals, folders)
        return self._pushed(users, items, ledger)

    def whole_history(self) -> Interactions:
        items = [part.items.take(self._old_items) for part in self._stack.latest.state.parts]
        return self._pushed(self._sides, items, None).whole.history

    def _pushed(self, users: Sequence[Side], items: Sequence[Side], ledger: Ledger | None) -> Stack[State]:
        state = self._stack.latest.state
        parts = [replace(part, users=u, items=i) for part, u, i in zip(state.parts, users, items, strict=True)]
        return self._stack.pushed(Snapshot(self.history, state.with_parts(parts, self.history)), ledger)

    def _user_move(self) -> Move:
        old, new = (
            totals_by_sign(pairs.user_codes(), pairs.signs, pairs.weights, len(pairs.users))
            for pairs in (self._before, self.history)
        )
        before, now = (_matrix(pairs.designs[0], slice(None)) for pairs in (self._before, self.history))
        return Move(self.changes, *self.changes.ids, old, new, before, now, self.history)

    def _item_move(self, totals: np.ndarray) -> tuple[np.ndarray, Move]:
        users, items = self.changes.ids
        described = self._features[1] and self.history.items.locate(self._features[1].ids)
        touched = np.unique(items if described is None else np.r_[items, described])
        own, old = touched.searchsorted(items), totals[touched]
        new = (old + self.changes.totals(own, len(touched))).clip(0)
        before, now = (_matrix(pairs.designs[1], touched) for pairs in (self._before, self.history))
        return touched, Move(self.changes, own, users, old, new, before, now, None)


def _matrix(design: Design | None, rows: Any) -> sparse.csr_array | None:
    return design.matrix[rows] if design else None


def _union(ids: IdIndex, features: RawFeatures | None) -> IdIndex:
    return ids.union(features.ids) if features else ids


def _replace_rows(design: Design | None, raw: RawFeatures | None, ids: IdIndex) -> Design | None:
    if not (design and raw):
        return design
    kept = np.where(raw.ids.locate(ids) < 0, np.arange(len(ids)), -1)
    return replace(design, matrix=rows_at(design.matrix, kept) + design.rows_of(raw, ids))


def _overlay(old: Interactions, batch: Interactions) -> tuple[Interactions, Changes]:
    """A new row replaces the pair's old one, unless it has no opinion: that can only raise the weight."""
    users, items = old.users.locate(batch.users)[batch.user_codes()], old.items.locate(batch.items)[batch.item_codes]
    old_users = old.user_codes()
    old_keys, keys = (u.astype(np.int64) * len(old.items) + i for u, i in ((old_users, old.item_codes), (users, items)))
    places = old_keys.searchsorted(keys)
    places[np.append(old_keys, -1)[places] != keys] = len(old)
    old_signs, old_weights = (
        np.append(old.signs, np.int8(0))[places],
        np.append(old.all_weights(), np.float32(0))[places],
    )
    signs = np.where(batch.signs != 0, batch.signs, old_signs)
    weights = np.where(batch.signs != 0, batch.all_weights(), np.maximum(old_weights, batch.all_weights()))

    kept = np.ones(len(old) + 1, dtype=bool)
    kept[places] = False
    columns: Any = zip(
        (old_users, old.item_codes, old.signs, old.all_weights()), (users, items, signs, weights), strict=True
    )
    all_users, all_items, all_signs, all_weights = (np.concatenate([before[kept[:-1]], new]) for before, new in columns)
    weighted = old.weights is not None or batch.weights is not None
    after = collect((old.users, all_users), (old.items, all_items), all_signs, all_weights if weighted else None)
    changed = (signs != old_signs) | (weights != old_weights)
    ids = users[changed], items[changed]
    return after, Changes(ids, old_signs[changed], old_weights[changed], signs[changed], weights[changed])
