"""Evaluation of another library's model, from its scores or factors."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.ids import IdIndex
from .._data.intake import held_out_interactions
from .._data.interactions import Interactions, collect
from .._data.tables import Table, checked_coo
from .._kernels.memory import Floats, Indices
from .._ranking.scores import DotProducts, Ranker, ScoreBlock
from ._protocol import Evaluation


def evaluate_scores(
    scores: Any,
    test: Any,
    seen: Any = None,
    *,
    metrics: str | Iterable[str] | None = None,
    candidates: str = "all",
    exclude_self: bool = False,
    per_user: bool = False,
    max_users: int | None = None,
    random_state: Any = 0,
    n_threads: int | None = None,
) -> Any:
    """Judge any model's scores with the engine behind `evaluate`.

    Parameters
    ----------
    scores : array of shape (n_users, n_items), or a tuple of user and item factors
        Higher ranks first. Factors have shapes (n_users, k) and (n_items, k), and are multiplied in float32.
    test : sparse matrix of shape (n_users, n_items)
        1 for a test like, -1 for a test dislike.
    seen : sparse matrix of shape (n_users, n_items), optional
        Every stored cell, a stored zero too, is left out of the candidates.
    metrics, candidates, exclude_self, per_user, max_users, random_state
        As in `evaluate`. Here ``candidates="all"`` means every column.
    n_threads : int, optional
        By default, the cores that this process may use.

    Returns
    -------
    dict or pandas.DataFrame
        As from `evaluate`; users are row numbers.

    Examples
    --------
    >>> from scipy.sparse import csr_array
    >>> test = csr_array([[1, -1, 0, 1, 0, -1]])
    >>> evaluate_scores([[6, 5, 4, 3, 2, 1]], test, metrics=["auc", "gauc", "ni@2"])
    {'auc': 0.75, 'gauc': 0.6875, 'ni@2': 0.5}
    """
    are_factors = isinstance(scores, tuple | list) and len(scores) == 2 and np.ndim(scores[0]) == 2
    shape, score_block = _from_factors(*scores) if are_factors else _from_array(np.asarray(scores))
    cells = _cells(test, shape, "test")
    stored = cells.data != 0
    held_out = held_out_interactions(Table([cells.row[stored], cells.col[stored], cells.data[stored]], None))
    history = _history(None if seen is None else _cells(seen, shape, "seen"), shape)
    evaluation = Evaluation(
        history,
        held_out,
        metrics,
        candidates,
        exclude_self,
        max_users=max_users,
        random_state=random_state,
        whole_catalogue=True,
    )
    ranker = Ranker(history, score_block, n_threads)
    return evaluation.frame(ranker) if per_user else evaluation.means(ranker)


def _cells(matrix: Any, shape: tuple[int, ...], name: str) -> Any:
    cells = checked_coo(matrix)
    if cells.shape != shape:
        raise ValueError(f"{name} has shape {cells.shape}, but the scores have {shape}. Both must be users x items.")
    return cells


def _history(seen: Any, shape: tuple[int, ...]) -> Interactions:
    rows, columns = (np.empty(0, np.int32),) * 2 if seen is None else (axis.astype(np.int32) for axis in seen.coords)
    users, items = IdIndex(np.arange(shape[0]), "user"), IdIndex(np.arange(shape[1]), "item")
    return collect((users, rows), (items, columns), np.ones(len(rows), dtype=np.int8))


def _from_factors(*factors: Any) -> tuple[tuple[int, ...], ScoreBlock]:
    tables = [np.asarray(table, dtype=np.float32) for table in factors]
    if any(table.ndim != 2 for table in tables) or tables[0].shape[1] != tables[1].shape[1]:
        raise ValueError(
            "A tuple of scores must hold factors of shapes (n_users, k) and (n_items, k), "
            f"but got {[table.shape for table in tables]}."
        )
    products = DotProducts(*(np.pad(np.ascontiguousarray(table), ((0, 1), (0, 0))) for table in tables))
    return (len(tables[0]), len(tables[1])), products.block


def _from_array(scores: NDArray[Any]) -> tuple[tuple[int, ...], ScoreBlock]:
    if scores.ndim != 2 or scores.dtype.kind not in "biuf":
        raise ValueError(
            "scores must be a dense users x items array of numbers, or a tuple of user and item factors, "
            f"but got shape {scores.shape} and dtype {scores.dtype}."
        )

    def score_block(users: Indices, out: Floats) -> None:
        rows, block = scores[users], out[:, : scores.shape[1]]
        with np.errstate(all="ignore"):
            block[:] = rows
            is_exact = np.array_equal(block.astype(rows.dtype), rows) or np.isnan(block).any()
        if not is_exact:  # rounding could invent ties, so keep the order alone
            order = rows.argsort(axis=1)
            ascending = np.take_along_axis(rows, order, axis=1)
            ranks = np.zeros(rows.shape, dtype=np.int32)
            np.cumsum(ascending[:, 1:] != ascending[:, :-1], axis=1, out=ranks[:, 1:])
            # Read as float32, consecutive integers from here up are consecutive normal numbers.
            np.put_along_axis(block, order, (ranks + 2**23).view(np.float32), axis=1)

    return scores.shape, score_block
