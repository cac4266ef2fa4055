"""Figures by cost and by activity, for plots and reports."""

from collections.abc import Iterable
from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from .._data.ids import IdIndex
from .._data.interactions import Interactions
from ._protocol import Evaluation, average


def by_cost(model: Any, test: Interactions, costs: Iterable[float], k: int, **options: Any) -> pd.DataFrame:
    """Hits and flops at each `dislike_cost`. The model does not change."""
    twin, names = copy(model), [f"ndcg@{k}", f"ni@{k}"]
    evaluation = Evaluation(twin._ranker().history, test, names, **options)
    points = {cost: average(evaluation.per_user(twin.set_params(dislike_cost=cost)._ranker())) for cost in costs}
    return pd.DataFrame.from_dict(points, orient="index", columns=names).rename_axis("dislike_cost")


def by_activity(history: Interactions, users: np.ndarray, values: np.ndarray) -> pd.DataFrame:
    """The `total` and `count` of a metric, among users with 0, 1, 2 to 3, 4 to 7... training rows; by the least."""
    degrees = np.append(np.diff(history.indptr), 0)[history.users.locate(IdIndex(users, "user"))]
    sums = pd.Series(values).groupby(octave(degrees)).agg(["sum", "count"])
    return sums[sums["count"] > 0].rename(columns={"sum": "total"}).rename_axis("rows")


def octave(counts: np.ndarray) -> np.ndarray:
    """Rounded down to a power of two, or 0."""
    return np.asarray((1 << np.frexp(counts)[1].astype(np.int64)) >> 1)
