"""The frame that `explain` returns."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._data.design import Design
from .._data.interactions import Interactions
from .._data.parameters import integer, one_of
from .._ranking.lists import find_known

_KINDS = np.array(["dislike", "seen", "like"], dtype=object)


def locate_pair(history: Interactions, user: Any, item: Any) -> tuple[Interactions, int, int]:
    """That user's history alone, and the codes of the user and the item."""
    if np.ndim(user) or np.ndim(item):
        raise ValueError(f"explain takes one user and one item, but got {user!r} and {item!r}. Call it for each pair.")
    codes, (item_code,) = find_known(history.users, [user]), find_known(history.items, [item])
    history = history.holding(codes)
    rows, design = slice(*history.indptr[codes[0] : codes[0] + 2]), history.designs[0]
    own = Interactions(
        history.users.take(codes),
        history.items,
        np.array([0, rows.stop - rows.start]),
        history.item_codes[rows],
        history.signs[rows],
        None if history.weights is None else history.weights[rows],
        (design and replace(design, matrix=design.matrix[codes]), history.designs[1]),
    )
    return own, int(codes[0]), int(item_code)


def history_names(own: Interactions) -> pd.DataFrame:
    return pd.DataFrame(
        {"kind": _KINDS[own.signs + 1], "source": pd.Series(own.items.ids[own.item_codes], dtype=object)}
    )


def feature_names(design: Design, role: str, columns: NDArray[Any]) -> pd.DataFrame:
    return pd.DataFrame(
        {"kind": f"{role}_feature", "source": pd.Series(design.names()[design.columns[columns]], dtype=object)}
    )


def strongest(frames: list[pd.DataFrame], k: int | None) -> pd.DataFrame:
    (one_of(None) | integer(1)).check("k", k)
    sources = pd.concat([frame for frame in frames if len(frame)] or frames[:1])
    sources = sources[sources.contribution != 0].sort_values("contribution", key=abs, ascending=False, kind="stable")
    return sources.iloc[:k].reset_index(drop=True)
