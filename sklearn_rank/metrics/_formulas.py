"""Each metric, for every user at once, from rank counts. NaN marks a user for whom it is undefined.

An item with `above` candidates over it and `tied` level with it, itself included, is equally likely to be at
each of the positions above, ..., above + tied - 1. Every formula is the expected value under that rule.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._ranking.engine import RankCounts
from .._ranking.listed import Listed
from ._names import Metric

PerUser = NDArray[np.float64]


def _ratio(top: NDArray[Any], bottom: NDArray[Any]) -> PerUser:
    return np.divide(top, bottom, out=np.full(len(top), np.nan), where=bottom > 0)


class Positions(NamedTuple):
    """Where some of the test likes, or dislikes, stand, counted from one end of the list."""

    users: NDArray[np.intp]
    before: NDArray[np.int32]
    tied: NDArray[np.int32]
    own_before: NDArray[np.int32]  # among the items of the same sign
    own_tied: NDArray[np.int32]
    per_user: NDArray[np.intp]  # how many items of that sign each user has in all

    def within(self, k: int) -> "Positions":
        rows = np.flatnonzero(self.before < k)
        return Positions._make([*(column[rows] for column in self[:-1]), self.per_user])

    def total(self, values: NDArray[Any]) -> PerUser:
        return np.bincount(self.users, values, len(self.per_user)).astype(np.float64)

    def summed(self, gains: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each item, the gains of the positions that it may take, summed. Later positions gain nothing."""
        running = np.r_[0, np.cumsum(gains)]
        return running[np.minimum(self.before + self.tied, len(gains))] - running[self.before]

    def hits(self, k: int) -> PerUser:
        near = self.within(k)
        return near.total(np.minimum(k - near.before, near.tied) / near.tied)

    def first_hit(self, k: int, *, reciprocal: bool) -> PerUser:
        """The chance of a hit in the first k, or the expected reciprocal rank of the first one."""
        near = self.within(k)
        first = near.own_before == 0
        users, rows = np.unique(near.users[first], return_index=True)
        before, tied, hits = (column[first][rows] for column in (near.before, near.tied, near.own_tied))
        found, none_yet = np.where(self.per_user > 0, 0, np.nan), np.ones(len(users))
        while len(users):
            here = none_yet * hits / tied
            found[users] += here / (before + 1) if reciprocal else here
            go_on = (tied > hits) & (before + 1 < k)
            users, before, tied, hits = users[go_on], before[go_on] + 1, tied[go_on] - 1, hits[go_on]
            none_yet = (none_yet - here)[go_on]
        return found

    def pairs_in_order(self, n_candidates: NDArray[np.int32]) -> PerUser:
        """Pairs of one of these items and a candidate of another kind that comes later; a tie counts half."""
        others_before = (self.before - self.own_before) + (self.tied - self.own_tied) / 2
        return self.per_user * (n_candidates - self.per_user) - self.total(others_before)


class Formulas:
    """One method for each metric, under the metric's name."""

    def __init__(self, counts: RankCounts, listed: Listed, n_columns: int, n_items: int) -> None:
        """Of the columns, `n_items` are candidates."""
        self._counts, self.listed, self._n_columns, self.n_items = counts, listed, n_columns, n_items
        self._users = np.repeat(np.arange(len(counts.n_candidates)), np.diff(counts.indptr))

    def per_user(self, metrics: list[Metric]) -> dict[str, PerUser]:
        def apply(metric: Metric) -> PerUser:
            formula = getattr(self, metric.formula)
            values: PerUser = formula(metric.k) if metric.k else formula()
            return -values if metric.negated else values

        return {metric.name: apply(metric) for metric in metrics}

    def _from_top(self, sign: int, among: NDArray[np.int32]) -> Positions:
        rows = np.flatnonzero(self._counts.signs == sign)
        users = self._users[rows]
        per_user = np.bincount(users, minlength=len(self._counts.n_candidates))
        return Positions._make([users, *self._counts.everything.take(rows, 1), *among.take(rows, 1), per_user])

    @cached_property
    def _likes(self) -> Positions:
        return self._from_top(1, self._counts.likes)

    @cached_property
    def _dislikes(self) -> Positions:
        return self._from_top(-1, self._counts.dislikes)

    @cached_property
    def _dislikes_from_bottom(self) -> Positions:
        top = self._dislikes
        return top._replace(
            before=self._counts.n_candidates[top.users] - top.before - top.tied,
            own_before=(top.per_user[top.users] - top.own_before - top.own_tied).astype(np.int32),
        )

    @cached_property
    def _n_opinions(self) -> NDArray[np.intp]:
        return self._likes.per_user + self._dislikes.per_user

    def _ranks(self, k: int) -> NDArray[np.float64]:
        return np.arange(1.0, min(k, self._n_columns) + 1)

    def auc(self) -> PerUser:
        likes, n_candidates = self._likes, self._counts.n_candidates
        return _ratio(likes.pairs_in_order(n_candidates), likes.per_user * (n_candidates - likes.per_user))

    def signed_auc(self) -> PerUser:
        above, tied = self._counts.dislikes[:, self._counts.signs > 0]
        return 1 - _ratio(self._likes.total(above + tied / 2), self._likes.per_user * self._dislikes.per_user)

    def gauc(self) -> PerUser:
        n_candidates = self._counts.n_candidates
        top, bottom = (
            _ratio(side.pairs_in_order(n_candidates), n_candidates - side.per_user)
            for side in (self._likes, self._dislikes_from_bottom)
        )
        return _ratio(top + bottom, self._n_opinions)

    def ndcg(self, k: int) -> PerUser:
        near, discounts = self._likes.within(k), 1 / np.log2(self._ranks(k) + 1)
        ideal = np.r_[0, np.cumsum(discounts)][np.minimum(near.per_user, k)]
        return _ratio(near.total(near.summed(discounts) / near.tied), ideal)

    def precision(self, k: int) -> PerUser:
        return _ratio(self._likes.hits(k), k * (self._likes.per_user > 0))

    def recall(self, k: int) -> PerUser:
        return _ratio(self._likes.hits(k), self._likes.per_user)

    def map(self, k: int) -> PerUser:
        near = self._likes.within(k)
        reciprocals = near.summed(1 / self._ranks(k))
        # Each tied position that an item passes holds another like with this chance.
        chance = (near.own_tied - 1) / np.maximum(near.tied - 1, 1)
        passed = np.minimum(k - near.before, near.tied) - (near.before + 1) * reciprocals
        precisions = ((near.own_before + 1) * reciprocals + chance * passed) / near.tied
        return _ratio(near.total(precisions), np.minimum(near.per_user, k))

    def mrr(self, k: int) -> PerUser:
        return self._likes.first_hit(k, reciprocal=True)

    def hit_rate(self, k: int) -> PerUser:
        return self._likes.first_hit(k, reciprocal=False)

    def ni(self, k: int) -> PerUser:
        return _ratio(self._dislikes.hits(k), k * (self._n_opinions > 0))

    def bottom_precision(self, k: int) -> PerUser:
        return _ratio(self._dislikes_from_bottom.hits(k), k * (self._dislikes.per_user > 0))

    def bottom_hit_rate(self, k: int) -> PerUser:
        return self._dislikes_from_bottom.first_hit(k, reciprocal=False)

    def item_degree(self, k: int) -> PerUser:
        degrees = np.sort(self.listed.degrees(k), axis=1)
        rows, lengths = np.arange(len(degrees)), np.isfinite(degrees).sum(axis=1)
        medians = (degrees[rows, (lengths - 1) // 2] + degrees[rows, lengths // 2]) / 2
        return np.where(self._n_opinions > 0, medians, np.nan)

    def coverage(self, k: int) -> PerUser:
        """One figure for all lists, repeated for each user who stands behind it."""
        return np.where(self._n_opinions > 0, self.listed.chances(k).sum() / self.n_items, np.nan)
