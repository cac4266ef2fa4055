"""One model on one split, reduced to what a report needs."""

import time
import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from .._data.ids import IdIndex
from .._data.interactions import collect
from .._data.ratings import RatingsToSigns
from .._data.signs import read_signs
from .._data.tables import read_table, take_rows
from .._data.wrappers import unwrap
from ..metrics._breakdowns import by_activity, by_cost
from ..metrics._estimators import ranker_and_rows
from ..metrics._protocol import Evaluation, average

HITS, FLOPS, COVERAGE, DEGREE = CHARTED = "ndcg@10", "ni@10", "coverage@10", "item_degree@10"
N_GROUPS = 2000  # more users than this are resampled in random groups, which gives the same intervals sooner
_COSTS = 0, 0.5, 1, 2


class Protocol(NamedTuple):
    """What all runs share."""

    reader: RatingsToSigns | None
    metrics: list[str]
    options: dict[str, Any]
    users: IdIndex
    groups: np.ndarray  # of each user


class Run(NamedTuple):
    scores: dict[str, float]
    n_users: dict[str, int]
    shares: np.ndarray  # (2, metrics, groups): what each group of users adds to each mean, and to its weight of 1
    charted: dict[str, float]
    activity: pd.DataFrame
    costs: pd.DataFrame | None


def readers_in(estimator: Any) -> list[RatingsToSigns]:
    return [part for part in estimator.get_params(deep=True).values() if isinstance(part, RatingsToSigns)]


def run(estimator: Any, X: Any, y: Any, train: np.ndarray, test_rows: np.ndarray, protocol: Protocol) -> Run:
    """Each large thing is an argument of its own, which joblib's Dask backend then sends only once."""
    split = train, test_rows
    reader, metrics, options, users, groups = protocol
    X_train, X_test = (take_rows(X, rows) for rows in split)
    y_train, y_test = (None if y is None else np.asarray(y)[rows] for rows in split)
    if reader is not None:
        reader = clone(reader).fit(X_train)
        if not readers_in(estimator):
            X_train = reader.transform(X_train)
    truth = read_signs(read_table(X_test if reader is None else reader.transform(X_test), y_test))

    started = time.perf_counter()
    fitted = clone(estimator).fit(X_train, y_train)
    fit_time = time.perf_counter() - started
    ranker, table = ranker_and_rows(fitted, X_test, y_test)
    test, model = collect(table.users, table.items, truth), unwrap(fitted)[1]
    evaluation = Evaluation(ranker.history, test, [*metrics, *CHARTED], **options)
    per_user = evaluation.per_user(ranker)

    n_users = {name: int(np.count_nonzero(~np.isnan(values))) for name, values in per_user.items()}
    own_groups = groups[users.locate(evaluation.users)]
    shares = [
        [np.bincount(own_groups, part(per_user[name]), groups.max() + 1) / max(n_users[name], 1) for name in metrics]
        for part in (np.nan_to_num, np.isfinite)
    ]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the first evaluation has said what there is to say
        charted = average({name: per_user[name] for name in CHARTED})
        has_curve = hasattr(model, "dislike_cost") and (test.signs < 0).any()
        costs = by_cost(model, test, sorted({*_COSTS} - {model.dislike_cost}), 10, **options) if has_curve else None
    if costs is not None:
        costs.loc[model.dislike_cost] = charted[HITS], charted[FLOPS]
    return Run(
        average({name: per_user[name] for name in metrics}) | {"fit_time": fit_time},
        {name: n_users[name] for name in metrics},
        np.array(shares),
        charted,
        by_activity(ranker.history, evaluation.users.ids, per_user[HITS]),
        costs,
    )
