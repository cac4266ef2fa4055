"""Several models on the same splits."""

import time
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import check_cv
from sklearn.utils.parallel import Parallel, delayed

from .._data.interactions import collect
from .._data.ratings import RatingsToSigns
from .._data.signs import are_signs, read_signs
from .._data.tables import Table, read_table, take_rows
from ..metrics._estimators import ranker_and_rows
from ..metrics._names import default_metrics, parse_metrics
from ..metrics._protocol import CANDIDATES, Evaluation, average
from ._report import Report
from ._splitters import SignedShuffleSplit, Split


def compare(
    estimators: Mapping[str, Any],
    X: Any,
    y: Any = None,
    *,
    cv: Any = None,
    metrics: str | Iterable[str] | None = None,
    n_jobs: int | None = None,
    candidates: str = "all",
    exclude_self: bool = False,
) -> Report:
    """Fit every model on the same splits, and judge them against the same test signs.

    Parameters
    ----------
    estimators : dict of name to estimator
        Recommenders, or pipelines or searches that end in one. They are cloned.
    X : table of (user, item), (user, item, sign) or (user, item, rating)
        Ratings become signs by one rule, fitted to each split's training rows: the `RatingsToSigns` that the
        pipelines agree on, or else the default one. It gives the test signs for all models, and the training
        signs for those without their own.
    y : array-like, optional
        The signs, where `X` has two columns.
    cv : splitter or iterable of splits, optional
        By default, ``SignedShuffleSplit(random_state=0)``.
    metrics, candidates, exclude_self
        As in `evaluate`.
    n_jobs : int, optional
        How many fits run at once, in processes of their own.

    Returns
    -------
    Report

    Examples
    --------
    >>> from sklearn_rank import Popularity
    >>> from sklearn_rank.datasets import make_interactions
    >>> votes = make_interactions(100, 80, 3000, random_state=0).interactions
    >>> compare({"popular": Popularity()}, votes, metrics=["auc"]).to_frame().columns.tolist()
    ['auc', 'auc_std', 'fit_time', 'fit_time_std']
    """
    if not isinstance(estimators, Mapping) or not estimators:
        raise ValueError(f"Pass the models as a dict by name, such as {{'bpr': BPRMF()}}, not {estimators!r}.")
    CANDIDATES.check("candidates", candidates)
    table = read_table(X, y)
    reader = _common_reader(estimators.values(), table) if y is None else None
    if metrics is None:
        signs = read_signs(table if reader is None else read_table(clone(reader).fit_transform(X)))
        metrics = default_metrics(bool((signs < 0).any()))
    options = [metric.name for metric in parse_metrics(metrics)], candidates, exclude_self

    splits = list(check_cv(SignedShuffleSplit(random_state=0) if cv is None else cv).split(X, y))
    runs = pd.MultiIndex.from_product([list(estimators), range(len(splits))], names=["model", "split"])
    scores, n_users = zip(
        *Parallel(n_jobs)(
            delayed(_run)(estimators[name], X, y, splits[split], reader, options) for name, split in runs
        ),
        strict=True,
    )
    return Report(pd.DataFrame(scores, index=runs), pd.DataFrame(n_users, index=runs))


def _readers_in(estimator: Any) -> list[RatingsToSigns]:
    return [part for part in estimator.get_params(deep=True).values() if isinstance(part, RatingsToSigns)]


def _common_reader(estimators: Iterable[Any], table: Table) -> RatingsToSigns | None:
    readers = [reader for estimator in estimators for reader in _readers_in(estimator)]
    if readers and all(reader.get_params() == readers[0].get_params() for reader in readers):
        return readers[0]
    return None if table.values is None or are_signs(table.values) else RatingsToSigns()


def _run(
    estimator: Any,
    X: Any,
    y: Any,
    split: Split,
    reader: RatingsToSigns | None,
    options: tuple[list[str], str, bool],
) -> tuple[dict[str, float], dict[str, int]]:
    X_train, X_test = (take_rows(X, rows) for rows in split)
    y_train, y_test = (None if y is None else np.asarray(y)[rows] for rows in split)
    if reader is not None:
        reader = clone(reader).fit(X_train)
        if not _readers_in(estimator):
            X_train = reader.transform(X_train)
    truth = read_signs(read_table(X_test if reader is None else reader.transform(X_test), y_test))

    started = time.perf_counter()
    fitted = clone(estimator).fit(X_train, y_train)
    fit_time = time.perf_counter() - started
    ranker, table = ranker_and_rows(fitted, X_test, y_test)
    per_user = Evaluation(ranker.history, collect(table.users, table.items, truth), *options).per_user(ranker)
    n_users = {name: int(np.count_nonzero(~np.isnan(values))) for name, values in per_user.items()}
    return average(per_user) | {"fit_time": fit_time}, n_users
