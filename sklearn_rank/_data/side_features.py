"""Side features as users give them, read into one row of numbers for each id."""

import hashlib
import pickle
from copy import copy
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, clone

from .encoder import FeatureEncoder
from .ids import Codes, IdIndex, as_column, encode
from .tables import as_pandas, checked_coo, take_rows

_MAX_ROWS = 200_000_000
_KEPT_CELLS = 1_000_000


class SideFeatures(BaseEstimator):
    """Features of users or items by raw id, for a model's `user_features` or `item_features`.

    The order of the rows is irrelevant. Rows that repeat an id, such as one row for each tag, merge.

    Parameters
    ----------
    table : pandas or polars frame, or sparse or dense matrix
    id_column : str, optional
        The frame's column of ids. Without it, or `ids`, the frame's index must be named.
    ids : array-like, optional
        The id of each row.
    transformer : scikit-learn transformer, optional
        From the table, less its ids, to numbers. It is cloned and fitted with the model, and its parameters
        can be searched as ``item_features__transformer__...``. By default a frame goes through
        `FeatureEncoder`, and a matrix is taken as it is.

    Examples
    --------
    >>> from sklearn_rank import BPRMF
    >>> films = pd.DataFrame({"film": ["old", "older", "new"], "genres": ["Noir", "Epic", "Epic|Noir"]})
    >>> model = BPRMF(item_features=SideFeatures(films, id_column="film")).fit([(1, "old"), (2, "older")])
    >>> model.items_.tolist()
    ['new', 'old', 'older']
    """

    def __init__(self, table: Any, id_column: Any = None, ids: Any = None, transformer: Any = None) -> None:
        self.table = table
        self.id_column = id_column
        self.ids = ids
        self.transformer = transformer

    def __sklearn_clone__(self) -> Self:
        # Nothing writes to the table, so a search need not copy it for each fit.
        return type(self)(self.table, self.id_column, self.ids, clone(self.transformer, safe=False))

    def __repr__(self) -> str:
        options = {"id_column": self.id_column, "transformer": self.transformer}
        shown = "".join(f", {name}={value!r}" for name, value in options.items() if value is not None)
        return f"SideFeatures(<{type(self.table).__name__} {getattr(self.table, 'shape', '')}>{shown})"


@dataclass(frozen=True)
class RawFeatures:
    """A row of numbers for each id, in the order of the ids."""

    ids: IdIndex
    matrix: sparse.csr_array
    transformer: Any  # fitted, or None
    column_names: list[Any] | None
    by_position: bool  # whether row i described id i


def read_features(given: Any, role: str, fitted_transformer: Any = None) -> RawFeatures:
    """From anything that `user_features` or `item_features` accepts."""
    name = f"{role}_features"
    spec = given if isinstance(given, SideFeatures) else SideFeatures(given)
    frame = as_pandas(spec.table)
    table = _as_matrix(spec.table, name) if frame is None else frame
    ids, table = _split_off_ids(spec, table, name)
    by_position = ids is None
    index, codes = encode(np.arange(table.shape[0]) if by_position else as_column(ids, role), role)
    if len(codes) != table.shape[0] or not len(codes):
        raise ValueError(f"{name} has {table.shape[0]} rows and {len(codes)} ids. It needs rows, and an id for each.")

    order = np.argsort(codes, kind="stable")
    table, transformer = take_rows(table, order), fitted_transformer
    if transformer is None:
        transformer = FeatureEncoder() if spec.transformer is None and frame is not None else spec.transformer
    if transformer is None or (isinstance(transformer, str) and transformer == "passthrough"):
        transformer = None
    elif fitted_transformer is None:
        transformer, table = _fit_transform(clone(transformer), table)
    else:
        table = transformer.transform(table)
    names = list(table.columns) if hasattr(table, "columns") else None
    matrix = _finite_numbers(table, index.ids[codes[order]], name)
    return RawFeatures(index, _merged(matrix, codes[order], len(index)), transformer, names, by_position)


@dataclass(frozen=True)
class _Encoding:
    """Equal to another with the same content and parameters."""

    digest: str
    encoder: FeatureEncoder = field(compare=False)
    table: pd.DataFrame = field(compare=False)


@lru_cache(maxsize=4)
def _encoded(job: _Encoding) -> tuple[FeatureEncoder, sparse.csr_array]:
    return job.encoder, job.encoder.fit_transform(job.table)


def _fit_transform(transformer: Any, table: Any) -> tuple[Any, Any]:
    """Every fit of a search brings the same table, so what our own encoder made of the last few is kept."""
    if type(transformer) is FeatureEncoder and isinstance(table, pd.DataFrame) and table.size <= _KEPT_CELLS:
        content = [(name, str(column.dtype), column.tolist()) for name, column in table.items()]
        digest = hashlib.sha256(pickle.dumps((transformer.get_params(), content))).hexdigest()
        encoder, matrix = _encoded(_Encoding(digest, transformer, table))
        return copy(encoder), matrix.copy()
    return transformer, transformer.fit_transform(table)


def _as_matrix(table: Any, name: str) -> Any:
    if sparse.issparse(table) and table.shape[0] > _MAX_ROWS:
        raise ValueError(
            f"{name} has {table.shape[0]:,} rows, and the limit is {_MAX_ROWS:,}. Keep the rows in use, and say which "
            "ids they describe: SideFeatures(matrix, ids=...)."
        )
    matrix = checked_coo(table).tocsr() if sparse.issparse(table) else np.asarray(table)
    if matrix.ndim != 2 and not (matrix.ndim == 1 and matrix.dtype.kind in "OUT"):  # texts, for a vectorizer
        raise ValueError(
            f"{name} must be a matrix with a row for each id, a frame or a SideFeatures, but got "
            f"{type(table).__name__} of shape {matrix.shape}."
        )
    return matrix


def _split_off_ids(spec: SideFeatures, table: Any, name: str) -> tuple[Any, Any]:
    """The id of each row, or None where they go by position; and the rest of the table."""
    is_frame = isinstance(table, pd.DataFrame)
    if spec.id_column is not None:
        if spec.ids is not None:
            raise ValueError(f"{name} was given both id_column and ids. Leave one out.")
        if is_frame and spec.id_column in table.columns:
            return table[spec.id_column], table.drop(columns=spec.id_column)
        if not is_frame or table.index.name != spec.id_column:
            raise ValueError(
                f"{name} has no column {spec.id_column!r}, only {list(getattr(table, 'columns', []))}. "
                "Name one of them, or pass ids=."
            )
    if spec.ids is not None or not is_frame:
        return spec.ids, table
    if table.index.name is None:
        raise ValueError(
            f"{name} is a frame that does not say which ids its rows describe. Pass "
            f"SideFeatures(frame, id_column=...), with one of {list(table.columns)}, or name its index."
        )
    return table.index, table


def _finite_numbers(table: Any, row_ids: NDArray[Any], name: str) -> sparse.csr_array:
    try:
        matrix = sparse.csr_array(table if sparse.issparse(table) else np.asarray(table, dtype=float), dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must come out as a matrix of numbers: {error}. Pass raw columns as a frame in SideFeatures."
        ) from None
    if matrix.ndim != 2 or matrix.shape[0] != len(row_ids):
        raise ValueError(
            f"The transformer of {name} turned {len(row_ids)} rows into shape {matrix.shape}. To apply a text "
            "vectorizer to a frame, name its column: make_column_transformer((vectorizer, 'column'))."
        )
    if not np.isfinite(matrix.data).all():
        at = np.isfinite(matrix.data).argmin()
        raise ValueError(
            f"{name} has NaN or inf for id {row_ids.item(matrix.indptr.searchsorted(at, 'right') - 1)!r}, in column "
            f"{matrix.indices[at]}. Fill it in, or pass a frame in SideFeatures, which accepts empty cells."
        )
    return matrix


def _merged(matrix: sparse.csr_array, codes: Codes, n_ids: int) -> sparse.csr_array:
    """One row an id. Where rows of one id differ in a cell, it gets the mean of those that are not zero."""
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if n_ids == len(codes):
        return matrix
    cells = matrix.tocoo()
    at, shape = (codes[cells.row], cells.col), (n_ids, matrix.shape[1])
    merged, counts = (sparse.csr_array((values, at), shape) for values in (cells.data, np.ones(cells.nnz)))
    merged.data /= counts.data
    return merged
