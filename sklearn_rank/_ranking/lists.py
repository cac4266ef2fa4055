"""Recommendation lists by raw id, with their filters."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._data.ids import IdIndex, as_column, encode
from .._data.interactions import Interactions
from .._data.parameters import integer, one_of
from .._data.tables import read_table
from .._kernels import ranking
from .._kernels.memory import round_up
from .engine import Hidden, TopK, best_among, hidden_pairs, hidden_selves, scan
from .scores import COLUMN_MULTIPLE, Ranker, ScoreBlock

_K = integer(1)
_PAIR_COST = 24  # of scoring one pair alone, in cells of a block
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
    usable: NDArray[np.bool_] | None = None,
) -> Any:
    """A user who is not `usable` is served as unknown, but their items still count as seen."""
    _K.check("k", k)
    _ON_UNKNOWN.check("on_unknown", on_unknown)
    history, n_items = ranker.history, len(ranker.history.items)
    own, user_ids = _find_users(history.users, users)
    codes = own if usable is None else np.where(usable[own], own, np.int32(-1))
    if on_unknown == "raise" and np.count_nonzero(codes < 0):
        raise ValueError(
            f"{(codes < 0).sum()} of the users are unknown to the model, such as {user_ids.item(codes.argmin())!r}. "
            "Pass on_unknown='popular' to serve them the most liked items, or give recommend_from their likes of "
            "known items, or their features."
        )

    hidden = []
    if exclude_seen:
        seen = history.holding(None if users is None else own)
        hidden.append(Hidden(own, seen.indptr, seen.item_codes))
    if exclude_self:
        hidden.append(hidden_selves(history.items.find(user_ids)))
    listed = None if items is None else history.items.find(items)
    allowed = None if listed is None else _as_mask(listed, n_items)
    if (exclude := as_excluded(exclude)) is not None:
        if _holds_pairs(exclude):
            asked, owners = encode(user_ids, "user")
            hidden.append(hidden_pairs(owners, *read_table(exclude).codes_in(asked, history.items)))
        else:
            others = ~_as_mask(history.items.find(exclude), n_items)
            allowed = others if allowed is None else allowed & others

    if listed is not None and allowed is not None and len(listed) * _PAIR_COST < n_items:
        best = best_among(ranker, codes, np.flatnonzero(allowed).astype(np.int32), hidden, k)
    else:
        best = TopK(len(codes), min(k, n_items))
        scan(ranker, codes, n_items, hidden, allowed, best.reduce)
    if on_unknown == "popular":
        best.scores[codes < 0] = np.nan
    lists = _flatten(best, user_ids, history.items)
    return pd.DataFrame(lists._asdict(), copy=False) if as_frame else lists


def recommend_one(history: Interactions, score_block: ScoreBlock, user: int, k: int) -> Recommendations:
    """The plain case of `recommend` for one known user, whose time is otherwise mostly Python's."""
    n_items, codes = len(history.items.ids), np.array((user,), np.int32)
    k = min(k, n_items)
    block = np.empty((1, round_up(n_items, COLUMN_MULTIPLE)), np.float32)
    items, scores = np.empty(k, np.int32), np.empty(k, np.float32)
    score_block(codes, block)
    history = history.holding(codes)
    seen = history.item_codes[history.indptr.item(user) : history.indptr.item(user + 1)]
    if (size := ranking.top_k_of_one(block, n_items, seen, items, scores)) < k:
        items, scores = items[:size], scores[:size]
    return Recommendations(
        history.users.ids[user : user + 1].repeat(size), history.items.ids.take(items), scores, np.arange(1, size + 1)
    )


def similar_items(ranker: Ranker, items: Any, k: int) -> pd.DataFrame:
    """From a ranker whose blocks have a row for each item, not for each user."""
    _K.check("k", k)
    catalogue = ranker.history.items
    codes = find_known(catalogue, items)
    best = TopK(len(codes), min(k, len(catalogue)))
    scan(ranker, codes, len(catalogue), [hidden_selves(codes)], None, best.reduce)
    columns = _flatten(best, catalogue.ids[codes], catalogue)
    return pd.DataFrame(dict(zip(("item", "similar", "score", "rank"), columns, strict=True)), copy=False)


def find_known(known: IdIndex, ids: Any) -> NDArray[np.int32]:
    """The codes of some ids, or of all for None. An unknown id is an error."""
    if ids is None:
        return np.arange(len(known), dtype=np.int32)
    ids = as_column(ids, known.role)
    codes = known.find(ids)
    if (codes < 0).any():
        raise ValueError(
            f"{(codes < 0).sum()} of the {known.role}s are unknown to the model, such as "
            f"{np.asarray(ids).item(codes.argmin())!r}. Bring them in with partial_fit first."
        )
    return codes


def _flatten(best: TopK, owners: NDArray[Any], catalogue: IdIndex) -> Recommendations:
    filled = best.items >= 0
    rows, ranks = filled.nonzero()
    return Recommendations(owners[rows], catalogue.ids[best.items[filled]], best.scores[filled], ranks + 1)


def _find_users(known: IdIndex, users: Any) -> tuple[NDArray[np.int32], NDArray[Any]]:
    """The code of each user who is asked for, and the id to return."""
    if users is None:
        return np.arange(len(known), dtype=np.int32), known.ids
    users = users if isinstance(users, list) else as_column(users, "user")
    codes = known.find(users)
    if not np.count_nonzero(codes < 0):
        return codes, known.ids[codes]
    asked, places = encode(as_column(users, "user"), "user")
    return codes, asked.ids[places]


def _as_mask(codes: NDArray[np.int32], n_items: int) -> NDArray[np.bool_]:
    listed = np.zeros(n_items + 1, dtype=bool)  # the spare cell takes the unknown ids
    listed[codes] = True
    return listed[:-1]


def as_excluded(exclude: Any) -> Any:
    """In a form that can be read more than once."""
    is_plain = np.iterable(exclude) and not isinstance(exclude, str) and not hasattr(exclude, "shape")
    return list(exclude) if is_plain else exclude


def _holds_pairs(exclude: Any) -> bool:
    if isinstance(exclude, list):
        return bool(exclude) and isinstance(exclude[0], tuple | list | np.ndarray)
    return getattr(exclude, "shape", ())[1:] not in ((), (1,))
