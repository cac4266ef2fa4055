"""Recommendation lists by raw id, with their filters."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._data.ids import IdIndex, as_column, encode
from .._data.parameters import integer, one_of
from .._data.tables import read_table
from .engine import Hidden, TopK, hidden_pairs, hidden_selves, scan
from .scores import Ranker

_K = integer(1)
_ON_UNKNOWN = one_of("raise", "popular")


class Recommendations(NamedTuple):
    """The columns of the frame that `recommend` returns."""

    user: NDArray[Any]
    item: NDArray[Any]
    score: NDArray[np.float32]
    rank: NDArray[np.int64]


def recommend(
    ranker: Ranker,
    users: Any,
    k: int,
    *,
    exclude_seen: bool,
    exclude_self: bool,
    items: Any,
    exclude: Any,
    on_unknown: str,
    as_frame: bool,
) -> Any:
    _K.check("k", k)
    _ON_UNKNOWN.check("on_unknown", on_unknown)
    history, n_items = ranker.history, len(ranker.history.items)
    codes, user_ids = _find_users(history.users, users, on_unknown)

    hidden = [Hidden(codes, history.indptr, history.item_codes)] if exclude_seen else []
    if exclude_self:
        hidden.append(hidden_selves(history.items.find(user_ids)))
    allowed = None if items is None else _is_listed(history.items, items)
    if exclude is not None:
        if np.iterable(exclude) and not isinstance(exclude, str) and not hasattr(exclude, "shape"):
            exclude = list(exclude)
        if _holds_pairs(exclude):
            asked, owners = encode(user_ids, "user")
            hidden.append(hidden_pairs(owners, *read_table(exclude).codes_in(asked, history.items)))
        else:
            others = ~_is_listed(history.items, exclude)
            allowed = others if allowed is None else allowed & others

    best = TopK(len(codes), min(k, n_items))
    scan(ranker, codes, n_items, hidden, allowed, best.reduce)
    if on_unknown == "popular":
        best.scores[codes < 0] = np.nan
    filled = best.items >= 0
    rows, ranks = filled.nonzero()
    lists = Recommendations(user_ids[rows], history.items.ids[best.items[filled]], best.scores[filled], ranks + 1)
    return pd.DataFrame(lists._asdict(), copy=False) if as_frame else lists


def _find_users(known: IdIndex, users: Any, on_unknown: str) -> tuple[NDArray[np.int32], NDArray[Any]]:
    """The code of each user who is asked for, and the id to return."""
    if users is None:
        return np.arange(len(known), dtype=np.int32), known.ids
    users = users if isinstance(users, list) else as_column(users, "user")
    codes = known.find(users)
    if not np.count_nonzero(codes < 0):
        return codes, known.ids[codes]
    asked, places = encode(as_column(users, "user"), "user")
    user_ids = asked.ids[places]
    if on_unknown == "raise":
        raise ValueError(
            f"{(codes < 0).sum()} of the users are unknown to the model, such as {user_ids.item(codes.argmin())!r}. "
            "Pass on_unknown='popular' to serve them the most liked items."
        )
    return codes, user_ids


def _is_listed(catalogue: IdIndex, items: Any) -> NDArray[np.bool_]:
    listed = np.zeros(len(catalogue) + 1, dtype=bool)  # the spare cell takes the unknown ids
    listed[catalogue.find(items)] = True
    return listed[:-1]


def _holds_pairs(exclude: Any) -> bool:
    if isinstance(exclude, list):
        return bool(exclude) and isinstance(exclude[0], tuple | list | np.ndarray)
    return getattr(exclude, "shape", ())[1:] not in ((), (1,))
