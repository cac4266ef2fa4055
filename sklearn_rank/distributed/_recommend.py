"""Lists for all users, as a lazy frame."""

from contextlib import suppress
from functools import partial
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from .._data.ids import IdIndex, as_column, encode
from .._ranking import lists
from .._ranking.scores import Ranker
from ._cluster import current_client, slots
from ._serving import Serving

_PARTITION_ROWS = 500_000
_PARTITION_USERS = 20_000


def recommend(
    estimator: Any,
    users: Any = None,
    k: int = 10,
    *,
    exclude_seen: bool = True,
    exclude_self: bool = False,
    items: Any = None,
    exclude: Any = None,
    on_unknown: str = "raise",
) -> dd.DataFrame:
    """Each user's best items, as a Dask frame that is computed when it is used, as by ``to_parquet``.

    Parameters
    ----------
    estimator : any fitted recommender, or a pipeline or search that ends in one
        Without a Dask client, the lists are computed on this machine's threads.
    users : list of ids or Dask series, optional
        By default, every user of the model.
    k, exclude_seen, exclude_self, items, exclude, on_unknown
        As in the method `recommend`.

    Returns
    -------
    dask.dataframe.DataFrame
        With ``user``, ``item``, ``score`` and ``rank``. Each user has one list, in ascending order of ids.
    """
    client = None
    with suppress(ValueError):
        client = current_client()
    serving = Serving(estimator, client, needs_rows=exclude_seen)
    known, catalogue = serving.history.users, serving.history.items
    users = users.unique().compute() if isinstance(users, dd.Series) else users
    asked = known if users is None else encode(as_column(users, "user"), "user")[0]
    options = {
        "k": k,
        "exclude_seen": exclude_seen,
        "exclude_self": exclude_self,
        "items": None if items is None else as_column(items, "item"),
        "exclude": lists.as_excluded(exclude),
        "on_unknown": on_unknown,
        "as_frame": True,
    }
    # Errors come now, not in the middle of writing a file.
    unknown = asked.ids[known.locate(asked) < 0]
    empty = lists.recommend(serving.catalogue.ranker(), unknown[: None if on_unknown == "raise" else 0], **options)
    types = {"user": _type_of(asked if len(unknown) else known), "item": _type_of(catalogue)}

    size = max(min(_PARTITION_ROWS // min(k, len(catalogue)), _PARTITION_USERS), 1)
    n_partitions = max(-(-len(asked) // size), min(len(slots(client)) if client else 1, len(asked)), 1)
    shared, tasks = serving.share(options), []
    for codes in np.array_split(np.arange(len(asked)), n_partitions):
        some = asked.take(codes)
        tasks.append(serving.task(some, partial(_lists, types), serving.share(some), shared))
    with dask.config.set({"dataframe.convert-string": False}):  # which would turn very large integers into text
        return dd.from_delayed(tasks, meta=empty.astype(types), verify_meta=False)


def _type_of(index: IdIndex) -> Any:
    return pd.Series(index.ids[:1]).dtype if index.is_text else index.ids.dtype


def _lists(types: dict[str, Any], ranker: Ranker, users: IdIndex, options: dict[str, Any]) -> pd.DataFrame:
    return lists.recommend(ranker, users.ids, **options).astype(types)
