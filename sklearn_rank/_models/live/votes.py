"""Folding in for any factor model, whatever its loss.

Each row votes for a vector, by a linear map of the other id's vector. An id's vector is the mean of its rows' votes
and of a few votes for what its features predict, plus a term in the logarithm of its number of rows. The maps are a
ridge regression on the model's own fitted ids, so they imitate its training. A mean can be kept up to date from the
new rows alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ..._data.interactions import Interactions
from ..._kernels.linalg import product, ridge_weights
from ..._kernels.memory import Floats
from ..cold import LOGIT_RULE, ColdMap, fit_cold_map
from ..factors import Factors, Side
from .folding import Changes, Folder, Move

_RIDGE = 0.01
_SAMPLE = 8192  # ids, at most, that the maps are fitted to


@dataclass(frozen=True, kw_only=True)
class VoteFolder(Folder):
    unit: float  # the weight of one vote
    prior_votes: float
    cold_maps: tuple[ColdMap | None, ...]
    maps: tuple[Floats, ...]  # for each part

    @classmethod
    def fit(
        cls, history: Interactions, parts: Sequence[Factors], side: int, signs: tuple[int, ...], prior_votes: float
    ) -> "VoteFolder":
        cold_maps = tuple(fit_cold_map(part, history, side, LOGIT_RULE) for part in parts)
        ids = np.flatnonzero(history.warm[side])
        ids = ids[:: -(-len(ids) // _SAMPLE)]
        unit, history = history.mean_weight(), history.holding(None if side else ids.astype(np.int32))
        places = np.full(len(history.warm[side]), -1)
        places[ids] = np.arange(len(ids))
        sampled = places >= 0
        kept = sampled[history.item_codes] if side else np.repeat(sampled, np.diff(history.indptr))
        changes, design = Changes.from_nothing(history.select(kept)), history.designs[side]
        own, matrix = places[changes.ids[side]], design and design.matrix[ids]
        totals = changes.totals(own, len(ids))
        move = Move(changes, own, changes.ids[1 - side], 0 * totals, totals, matrix, matrix, None)
        folder, maps = cls(signs, unit=unit, prior_votes=prior_votes, cold_maps=cold_maps, maps=()), []
        for part, cold_map in zip(parts, cold_maps, strict=True):
            learned = part.sides[side].take(ids)
            targets = learned.flat() - folder._remainder(learned, cold_map, move)
            maps.append(ridge_weights(folder._inputs(part.sides[1 - side], move), targets, _RIDGE, relative=True))
        return replace(folder, maps=tuple(maps))

    def fold(self, own: Sequence[Side], other: Sequence[Side], move: Move) -> list[Side]:
        changes, flipped = move.changes, (move.changes.old_signs * move.changes.signs < 0)
        rest = changes.select(~flipped)
        totals = (move.old_totals + rest.totals(move.own[~flipped], len(move.totals))).clip(0)
        steady = move._replace(changes=rest, own=move.own[~flipped], others=move.others[~flipped], totals=totals)
        sides = [
            side.with_flat(self._remainder(side, cold_map, steady) + product(self._inputs(against, steady), weights))
            for side, against, cold_map, weights in zip(own, other, self.cold_maps, self.maps, strict=True)
        ]
        # Taking a vote out of a mean can move a score either way. A change of mind must move it one way, so it is a
        # step along the other's vector, as long as a like's vote is on average.
        ids, others = move.own[flipped], move.others[flipped]
        steps = (
            (changes.signs * changes.weights)[flipped, None] * len(self.signs) / self.unit / self._votes(totals)[ids]
        )
        for side, against, weights in zip(sides, other, self.maps, strict=True):
            of_likes = weights[: -len(self.signs)].reshape(len(self.signs), -1, weights.shape[1])[-1]
            gain = np.abs(of_likes.diagonal()[: side.vectors.shape[2]]).mean()
            np.add.at(side.vectors[:, 0], ids, gain * steps * against.vectors[others, 0])
        return sides

    def _votes(self, totals: np.ndarray) -> Floats:
        return np.asarray(self.used(totals).sum(axis=1, keepdims=True) / self.unit + self.prior_votes, dtype=np.float32)

    def _remainder(self, own: Side, cold_map: ColdMap | None, move: Move) -> Floats:
        """What the earlier rows and the features give the new mean."""
        before, now = self._votes(move.old_totals), self._votes(move.totals)
        had_rows, rows = before > self.prior_votes, own.flat()
        rows *= had_rows * (before / now)
        if cold_map:
            old, new = (cold_map.predict(design).flat() for design in (move.old_design, move.design))
            rows += (new - had_rows * old) * (self.prior_votes / now)
        return rows

    def _inputs(self, other: Side, move: Move) -> Floats:
        """What the maps multiply: by sign, the changes' share of the mean, and the change in the logarithm."""
        changes, before, now = move.changes, self._votes(move.old_totals), self._votes(move.totals)
        touched, places = np.unique(move.others, return_inverse=True)
        table = np.c_[other.take(touched).flat(), np.ones(len(touched), dtype=np.float32)]
        columns = []
        for sign in self.signs:
            gains = changes.weights * (changes.signs == sign) - changes.old_weights * (changes.old_signs == sign)
            votes = sparse.csr_array((gains / np.float32(self.unit), (move.own, places)), (len(now), len(touched)))
            columns.append(votes @ table / now)
        old_logs, logs = (np.log1p(self.used(totals) / self.unit) for totals in (move.old_totals, move.totals))
        return np.hstack([*columns, logs - old_logs * (before / now)], dtype=np.float32)
