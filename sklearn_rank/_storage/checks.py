"""Kernels trust their indices and shapes, so a loaded model must agree with itself before any runs on it."""

from typing import Any

import numpy as np

from .._data.interactions import Interactions
from .._data.outline import Outline
from .._kernels.linalg import WIDTH_MULTIPLE
from .._kernels.memory import round_up
from .._models.als.folding import ALSFolder
from .._models.ease import ItemWeights
from .._models.factors import Side
from .schema import MODELS


def require_consistent(model: Any) -> None:
    _require(type(model) in MODELS, "model")
    stack = model._stack
    history, state = stack.latest
    for layer in stack.layers:
        _check_history(layer.history)
        _require((history.items.locate(layer.history.items) >= 0).all(), "items")
        for side, part in zip(layer.sides, state.parts, strict=True):
            _check_side(side, len(layer.history.users), 1, part.items.vectors.shape[2])
    for part in state.parts:
        _require(part.intercepts.shape in ((1,), (2,)), "intercepts")
        _check_side(part.items, len(history.items), len(part.intercepts), part.items.vectors.shape[2])
    if isinstance(state, ItemWeights):
        _check_history(state.history)
        n_rows, width = state.weights.shape
        _require(
            len(state.history.users) == len(history.users) and len(state.history.items) == len(history.items), "ids"
        )
        _require(n_rows >= len(history.items) + len(state.user_columns), "weights")
        _require(width >= len(history.items) and width % WIDTH_MULTIPLE == 0, "weights")
    for folder in stack.folders.values():
        if isinstance(folder, ALSFolder):
            widths = [round_up(part.items.vectors.shape[2] + at, WIDTH_MULTIPLE) for at, part in enumerate(state.parts)]
            _require(folder.gram.shape == folder.moments.shape == (widths[0],) * 2, "sums")
            _require(not folder.opinion or folder.opinion.spreads.shape == (widths[1],), "sums")


def _check_history(history: Interactions) -> None:
    indptr, n_items = history.indptr, len(history.items)
    _require(indptr.shape == (len(history.users) + 1,) and indptr[0] == 0 and indptr[-1] == len(history), "rows")
    _require(indptr.dtype == np.int64 and (indptr[1:] >= indptr[:-1]).all(), "rows")
    if isinstance(history, Outline):
        _require(history.item_degrees.shape == history.item_likes.shape == (n_items,), "counts")
    else:
        codes = history.item_codes
        _require(codes.shape == history.signs.shape == (len(history),), "rows")
        _require(history.weights is None or history.weights.shape == codes.shape, "weights")
        _require(codes.min(initial=0) >= 0 and codes.max(initial=0) < n_items, "items")
        _require(history.signs.min(initial=0) >= -1 and history.signs.max(initial=0) <= 1, "signs")
        _require(np.isin(np.flatnonzero(codes[1:] <= codes[:-1]) + 1, indptr).all(), "rows")
    for ids, warm, design in zip((history.users, history.items), history.warm, history.designs, strict=True):
        _require(warm.dtype == bool and warm.shape == ids.ids.shape == (len(ids),), "ids")
        _require((ids.ids[1:] > ids.ids[:-1]).all(), "ids")
        if design:
            _require(design.matrix.shape == (len(ids), len(design.columns)), "features")
            _require(design.columns.shape == design.centres.shape == design.scales.shape, "features")


def _check_side(side: Side, n_ids: int, n_heads: int, n_components: int) -> None:
    _require(side.vectors.shape == (n_ids, n_heads, n_components), "vectors")
    _require(side.biases.shape == side.squares.shape[:2] == (n_ids, n_heads), "biases")


def _require(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(f"its {what} do not fit the rest")
