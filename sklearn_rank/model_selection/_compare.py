"""Several models on the same splits."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import check_cv
from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

from .._data.interactions import collect
from .._data.ratings import RatingsToSigns
from .._data.signs import are_signs, read_signs
from .._data.tables import Table, read_table
from ..metrics._names import default_metrics, parse_metrics
from ..metrics._protocol import CANDIDATES, check_sample
from ._report import Report
from ._runs import N_GROUPS, Protocol, readers_in, run
from ._splitters import SignedShuffleSplit

_RANKED = {
    "all": "all items that they had no training row for",
    "test": "the items in the test rows",
    "rated": "their own test items",
}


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
    max_users: int | None = None,
    verbose: bool = False,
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
    metrics, candidates, exclude_self, max_users
        As in `evaluate`. Every model gets the same sample of users.
    n_jobs : int, optional
        How many fits run at once, in processes of their own.
    verbose : bool, default=False
        Show a progress bar.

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
    check_sample(max_users, 0)
    table = read_table(X, y)
    reader = _common_reader(estimators.values(), table) if y is None else None
    fitted = None if reader is None else clone(reader).fit(X)
    signs = read_signs(table) if fitted is None or table.values is None else fitted.thresholds_.signs(table)
    names = [
        metric.name
        for metric in parse_metrics(default_metrics(bool((signs < 0).any())) if metrics is None else metrics)
    ]
    splits = list(check_cv(SignedShuffleSplit(random_state=0) if cv is None else cv).split(X, y))

    pairs = collect(table.users, table.items, signs)
    groups = np.random.default_rng(0).permutation(len(pairs.users)) % N_GROUPS
    protocol = Protocol(
        reader,
        names,
        {"candidates": candidates, "exclude_self": exclude_self, "max_users": max_users},
        pairs.users,
        groups,
    )
    tasks = [delayed(run)(estimator, X, y, *split, protocol) for estimator in estimators.values() for split in splits]
    runs = iter(
        list(tqdm(Parallel(n_jobs, return_as="generator")(tasks), total=len(tasks), unit="fit", disable=not verbose))
    )

    counts = len(table), len(pairs.users), len(pairs.items), np.count_nonzero(signs > 0), np.count_nonzero(signs < 0)
    sample = f" in a sample of at most {max_users:,}" if max_users and max_users < len(pairs.users) else ""
    method = (
        f"Every model was fitted to the same {len(splits)} split{'s' * (len(splits) > 1)}, and judged on the "
        f"{np.mean([len(test) for _, test in splits]) / len(table):.0%} of the rows that were held out. "
        f"For each user{sample} "
        f"it ranked {_RANKED[candidates]}. {fitted.thresholds_.describe() if fitted else ''}"
    )
    return Report(
        {name: list(islice(runs, len(splits))) for name in estimators},
        dict(zip(("rows", "users", "items", "likes", "dislikes"), np.array(counts).tolist(), strict=True)),
        pairs.degrees,
        method,
    )


def _common_reader(estimators: Iterable[Any], table: Table) -> RatingsToSigns | None:
    readers = [reader for estimator in estimators for reader in readers_in(estimator)]
    if readers and all(reader.get_params() == readers[0].get_params() for reader in readers):
        return readers[0]
    return None if table.values is None or are_signs(table.values) else RatingsToSigns()
