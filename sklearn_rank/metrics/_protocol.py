"""The rules of an evaluation: who is judged, on which candidates, and which test pairs count."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import UndefinedMetricWarning

from .._data.holdout import make_rng
from .._data.interactions import Interactions
from .._data.parameters import SEED, integer, one_of
from .._kernels import ranking
from .._kernels.memory import Floats, Indices
from .._ranking.engine import Hidden, RankCounts, TopK, hidden_selves, scan
from .._ranking.scores import Ranker
from ._formulas import Formulas, PerUser
from ._names import Metric, default_metrics, parse_metrics

CANDIDATES = one_of("all", "test", "rated")


class NaNScoreError(ValueError):
    """A score is NaN, so it has no rank."""


class Evaluation:
    """Test rows, matched once to a training history. It then judges any scores for that history."""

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
    ) -> None:
        CANDIDATES.check("candidates", candidates)
        self.metrics = parse_metrics(default_metrics(bool((test.signs < 0).any())) if metrics is None else metrics)
        history.require_described(test.users, test.items)
        tested_items = test.item_degrees > 0  # of all test users, so that a sample keeps its candidates
        test = _sample_users(test, max_users, random_state)
        self.users = test.users
        self._only_rated = candidates == "rated"
        self._users = history.users.locate(test.users)
        if (n_unknown := np.count_nonzero(self._users < 0)) > len(self._users) / 2:
            warnings.warn(
                f"{n_unknown} of {len(self._users)} test users are unknown to the model and get the most liked "
                "items, so these figures say little about the model. Unless that is the aim, split with "
                "SignedShuffleSplit: cv=5 on rows sorted by user holds out whole users.",
                stacklevel=2,
            )

        # Test items that the model does not know get columns of their own, after its catalogue.
        columns = history.items.locate(test.items)
        n_new = np.count_nonzero(columns < 0)
        columns[columns < 0] = len(history.items) + np.arange(n_new)
        self._degrees = np.r_[history.item_degrees, np.zeros(n_new, dtype=np.intp)]
        self._allowed = ((self._degrees > 0) | whole_catalogue) & (candidates == "all")
        self._allowed[columns[tested_items]] = True

        self._test = replace(test, item_codes=columns.take(test.item_codes))
        self._hidden: list[Hidden] = []
        self._exclude_seen(Hidden(self._users, history.indptr, history.item_codes))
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

    def _exclude_seen(self, seen: Hidden) -> None:
        trained_on = self._overlap(seen)
        if trained_on.all():
            warnings.warn(
                "Every test pair was also trained on, so nothing is excluded and this is a training score.",
                stacklevel=3,
            )
            return
        if trained_on.any():
            warnings.warn(
                f"{trained_on.sum()} of {len(trained_on)} test pairs were also trained on, and are left out. "
                "The splitters in sklearn_rank.model_selection keep all rows of a pair on one side.",
                stacklevel=3,
            )
        self._exclude(seen, trained_on)

    def per_user(self, ranker: Ranker) -> dict[str, PerUser]:
        """Each metric for each test user, from one pass over the scores."""
        n_columns = len(self._degrees)

        def deepest(reads: str) -> int:
            return min(max((m.k or n_columns for m in self.metrics if m.kind.reads == reads), default=0), n_columns)

        depth = np.iinfo(np.int32).max if deepest("all ranks") else max(deepest("top ranks"), 1)
        counts = RankCounts(self._test.indptr, self._test.item_codes, self._test.signs, depth)
        lists = TopK(len(self._users), deepest("lists"))

        def score_block(users: Indices, out: Floats) -> None:
            ranker.score_block(users, out)
            _refuse_nan(out[:, : len(ranker.history.items)], users, ranker.history)

        def reduce(rows: slice, block: Floats) -> None:
            if self._only_rated:
                counts.hide_the_rest(rows, block)
            counts.reduce(rows, block)
            if lists.items.size:
                lists.reduce(rows, block)

        allowed = None if self._allowed.all() else self._allowed
        scan(ranker._replace(score_block=score_block), self._users, n_columns, self._hidden, allowed, reduce)
        formulas = Formulas(counts, lists.items, self._degrees, int(self._allowed.sum()))
        return {metric.name: _apply(formulas, metric) for metric in self.metrics}

    def means(self, ranker: Ranker) -> dict[str, float]:
        return average(self.per_user(ranker))

    def frame(self, ranker: Ranker) -> pd.DataFrame:
        return pd.DataFrame(self.per_user(ranker), index=pd.Index(self.users.ids, name="user"))


def _sample_users(test: Interactions, max_users: int | None, random_state: Any) -> Interactions:
    check_sample(max_users, random_state)
    if max_users is None or len(test.users) <= max_users:
        return test
    chosen = np.zeros(len(test.users), dtype=bool)
    chosen[make_rng(random_state).choice(len(chosen), max_users, replace=False)] = True
    return test.within(chosen, np.ones(len(test.items), dtype=bool))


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


def _apply(formulas: Formulas, metric: Metric) -> PerUser:
    formula = getattr(formulas, metric.formula)
    values: PerUser = formula(metric.k) if metric.k else formula()
    return -values if metric.negated else values
