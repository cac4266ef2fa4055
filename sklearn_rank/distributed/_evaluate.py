"""Metrics over a test set that lies on the workers."""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._data.intake import require_test_rows
from .._data.interactions import Interactions
from .._data.wrappers import unwrap
from .._ranking.scores import Ranker
from ..metrics._names import default_metrics, parse_metrics
from ..metrics._protocol import CANDIDATES, Census, Evaluation, average, check_sample, sample_users
from ._cluster import current_client
from ._frames import Rows
from ._serving import Serving


class Figures(NamedTuple):
    """Of one part of the test users."""

    per_user: pd.DataFrame
    census: Census
    listed: dict[str, np.ndarray]  # for each coverage, `Listed.chances`
    n_items: int


def evaluate(
    estimator: Any,
    X: Any,
    *,
    metrics: str | Iterable[str] | None = None,
    candidates: str = "all",
    exclude_self: bool = False,
    per_user: bool = False,
    max_users: int | None = None,
    random_state: Any = 0,
) -> Any:
    """`sklearn_rank.metrics.evaluate`, with the same figures, for test rows on the current Dask client.

    Parameters
    ----------
    estimator : any fitted recommender, or a pipeline or search that ends in one
    X : Dask frame of (user, item) or (user, item, sign)
        In any order and any partitions. A pipeline's transformers are applied to each partition.
    metrics, candidates, exclude_self, per_user, max_users, random_state
        As in `sklearn_rank.metrics.evaluate`.

    Returns
    -------
    dict or pandas.DataFrame
    """
    CANDIDATES.check("candidates", candidates)
    check_sample(max_users, random_state)
    names = None if metrics is None else [metric.name for metric in parse_metrics(metrics)]
    client, (transformers, model) = current_client(), unwrap(estimator)
    serving, rows = Serving(model, client), Rows(client, X, transformers=transformers)
    rows.header.require_order(getattr((transformers or [model])[0], "feature_names_in_", None))
    require_test_rows(rows.survey.n_given)
    users, parts = rows.survey.users, rows.by_user()
    judged = sample_users(len(users), max_users, random_state)
    options: dict[str, Any] = {"metrics": names or default_metrics(-1 in rows.survey.signs), "candidates": candidates}

    def run(exclude_seen: bool) -> tuple[list[Figures], Census]:
        judge, tasks = partial(_figures, **options, exclude_self=exclude_self, exclude_seen=exclude_seen), []
        for part, (start, stop) in zip(parts.futures, pairwise(parts.bounds), strict=True):
            if (own := judged[start:stop]).any():
                tasks.append(serving.task(users.take(start + np.flatnonzero(own)), judge, part, serving.share(own)))
        found = client.gather(client.compute(tasks))
        return found, Census(*np.sum([figures.census for figures in found], axis=0).tolist())

    found, census = run(exclude_seen=True)
    if census.is_training_score:
        found, _ = run(exclude_seen=False)
    census.warn()
    table = pd.concat([figures.per_user for figures in found])
    for name in found[0].listed:
        share = np.max([figures.listed[name] for figures in found], axis=0).sum() / found[0].n_items
        table[name] = np.where(table[name].isna(), np.nan, share)
    return table if per_user else average({name: values.to_numpy() for name, values in table.items()})


def _figures(ranker: Ranker, test: Interactions, judged: np.ndarray, **options: Any) -> Figures:
    evaluation = Evaluation(ranker.history, test.within(judged, np.ones(len(test.items), dtype=bool)), **options)
    formulas = evaluation.formulas(ranker)
    listed = {each.name: formulas.listed.chances(each.k) for each in evaluation.metrics if each.formula == "coverage"}
    table = pd.DataFrame(formulas.per_user(evaluation.metrics), pd.Index(evaluation.users.ids, name="user"))
    return Figures(table, evaluation.census, listed, formulas.n_items)
