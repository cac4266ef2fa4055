"""The rules of an evaluation: who is judged, on which candidates, and which test pairs count."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.exceptions import UndefinedMetricWarning

from .._data.holdout import make_rng
from .._data.interactions import Interactions
from .._data.parameters import SEED, integer, one_of
from .._kernels import ranking
from .._kernels.memory import Floats, Indices
from .._ranking.engine import Hidden, RankCounts, hidden_selves, scan
from .._ranking.listed import Listed
from .._ranking.scores import Ranker
from ._formulas import Formulas, PerUser
from ._names import default_metrics, parse_metrics

CANDIDATES = one_of("all", "test", "rated")


class NaNScoreError(ValueError):
    """A score is NaN, so it has no rank."""


class Census(NamedTuple):
    """The counts behind an evaluation's warnings. Those of separate users add up."""

    n_users: int
    n_unknown: int
    n_pairs: int
    n_trained_on: int

    @property
    def is_training_score(self) -> bool:
        return self.n_trained_on == self.n_pairs

    def warn(self) -> None:
        if self.n_unknown > self.n_users / 2:
            warnings.warn(
                f"{self.n_unknown} of {self.n_users} test users are unknown to the model and get the most liked "
                "items, so these figures say little about the model. Unless that is the aim, split with "
                "SignedShuffleSplit: cv=5 on rows sorted by user holds out whole users.",
                stacklevel=3,
            )
        if self.is_training_score:
            warnings.warn(
                "Every test pair was also trained on, so nothing is excluded and this is a training score.",
                stacklevel=3,
            )
        elif self.n_trained_on:
            warnings.warn(
                f"{self.n_trained_on} of {self.n_pairs} test pairs were also trained on, and are left out. "
                "The splitters in sklearn_rank.model_selection keep all rows of a pair on one side.",
                stacklevel=3,
            )


class Evaluation:
    """Test rows, matched once to a training history. It then judges any scores for that history.

    Where the rows are some users' part of a test set, and have all its items, `exclude_seen` says what holds for the
    whole; and the caller warns.
    """

    def __init__(
        self,
        history: Interactions,
        test: Interactions,
        metrics: str | Iterable[str] | None,
        candidates: str = "all",
        exclude_self: bool = False,
        *,
        max_users: int | None = None,
        random_state: Any = 0,
        whole_catalogue: bool = False,
        exclude_seen: bool | None = None,
    ) -> None:
        CANDIDATES.check("candidates", candidates)
        self.metrics = parse_metrics(default_metrics(bool((test.signs < 0).any())) if metrics is None else metrics)
        history.require_described(test.users, test.items)
        # Of all test users, so that a sample keeps its candidates.
        tested_items = (test.item_degrees > 0) | (exclude_seen is not None)
        if not (judged := sample_users(len(test.users), max_users, random_state)).all():
            test = test.within(judged, np.ones(len(test.items), dtype=bool))
        self.users = test.users
        self._only_rated = candidates == "rated"
        self._users = history.users.locate(test.users)

        # Test items that the model does not know get columns of their own, after its catalogue.
        columns = history.items.locate(test.items)
        n_new = np.count_nonzero(columns < 0)
        columns[columns < 0] = len(history.items) + np.arange(n_new)
        self._degrees = np.r_[history.item_degrees, np.zeros(n_new, dtype=np.intp)]
        self._allowed = ((self._degrees > 0) | whole_catalogue) & (candidates == "all")
        self._allowed[columns[tested_items]] = True

        self._test = replace(test, item_codes=columns.take(test.item_codes))
        self._hidden: list[Hidden] = []
        held = history.holding(self._users)
        trained_on = self._overlap(seen := Hidden(self._users, held.indptr, held.item_codes))
        n_unknown, n_trained_on = (int(np.count_nonzero(flags)) for flags in (self._users < 0, trained_on))
        self.census = Census(len(self._users), n_unknown, len(test), n_trained_on)
        if exclude_seen is None:
            self.census.warn()
            exclude_seen = not self.census.is_training_score
        if exclude_seen:
            self._exclude(seen, trained_on)
        if exclude_self:
            in_test = test.items.locate(test.users)
            selves = hidden_selves(np.where(in_test >= 0, columns[in_test], history.items.locate(test.users)))
            self._exclude(selves, self._overlap(selves))

    def _overlap(self, hidden: Hidden) -> np.ndarray:
        found = np.empty(len(self._test), dtype=np.uint8)
        ranking.find_hidden(self._test.indptr, self._test.item_codes, *hidden, len(self._degrees), found)
        return found.view(bool)

    def _exclude(self, hidden: Hidden, overlap: np.ndarray) -> None:
        self._hidden.append(hidden)
        self._test = self._test.select(~overlap)

    def per_user(self, ranker: Ranker) -> dict[str, PerUser]:
        """Each metric for each test user."""
        return self.formulas(ranker).per_user(self.metrics)

    def formulas(self, ranker: Ranker) -> Formulas:
        """From one pass over the scores."""
        n_columns = len(self._degrees)

        def cutoffs(reads: str) -> list[int]:
            return [metric.k for metric in self.metrics if metric.kind.reads == reads]

        depth = np.iinfo(np.int32).max if cutoffs("all ranks") else min(max(cutoffs("top ranks"), default=1), n_columns)
        counts = RankCounts(self._test.indptr, self._test.item_codes, self._test.signs, depth)
        listed = Listed(cutoffs("lists"), np.diff(self._test.opinions().indptr) > 0, self._degrees)

        def score_block(users: Indices, out: Floats) -> None:
            ranker.score_block(users, out)
            _refuse_nan(out[:, : len(ranker.history.items)], users, ranker.history)

        def reduce(rows: slice, block: Floats) -> None:
            if self._only_rated:
                counts.hide_the_rest(rows, block)
            counts.reduce(rows, block)
            listed.reduce(rows, block)

        allowed = None if self._allowed.all() else self._allowed
        scan(ranker._replace(score_block=score_block), self._users, n_columns, self._hidden, allowed, reduce)
        return Formulas(counts, listed, n_columns, int(self._allowed.sum()))

    def means(self, ranker: Ranker) -> dict[str, float]:
        return average(self.per_user(ranker))

    def frame(self, ranker: Ranker) -> pd.DataFrame:
        return pd.DataFrame(self.per_user(ranker), index=pd.Index(self.users.ids, name="user"))


def sample_users(n_users: int, max_users: int | None, random_state: Any) -> np.ndarray:
    """A mask of those to judge."""
    check_sample(max_users, random_state)
    if max_users is None or n_users <= max_users:
        return np.ones(n_users, dtype=bool)
    chosen = np.zeros(n_users, dtype=bool)
    chosen[make_rng(random_state).choice(n_users, max_users, replace=False)] = True
    return chosen


def check_sample(max_users: int | None, random_state: Any) -> None:
    (one_of(None) | integer(1)).check("max_users", max_users)
    SEED.check("random_state", random_state)


def average(per_user: dict[str, PerUser]) -> dict[str, float]:
    """Each metric's mean over the users for whom it is defined."""
    means = {}
    for metric in parse_metrics(per_user):
        values = per_user[metric.name]
        defined = values[~np.isnan(values)]
        if not len(defined):
            warnings.warn(
                f"{metric.name} is NaN, because no user has {metric.kind.needs}.",
                UndefinedMetricWarning,
                stacklevel=2,
            )
        means[metric.name] = float(defined.mean()) if len(defined) else np.nan
    return means


def _refuse_nan(scores: Floats, users: Indices, history: Interactions) -> None:
    if np.isnan(scores.max()):
        row, item = np.argwhere(np.isnan(scores))[0]
        raise NaNScoreError(
            f"The score of user {history.users.ids.item(users[row])!r} for item {history.items.ids.item(item)!r} "
            "is NaN, which has no rank. Refit the model, or use -inf to put an item last."
        )
