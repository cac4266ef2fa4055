"""Takes any table of interactions apart into columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from .ids import Codes, IdIndex, as_column, encode


@dataclass
class Table:
    """Rows of (user, item) or (user, item, value), as they came. Columns are checked when first used."""

    columns: list[Any]
    names: list[str] | None

    def __len__(self) -> int:
        return len(self.columns[0])

    @cached_property
    def users(self) -> tuple[IdIndex, Codes]:
        return encode(self.columns[0], "user")

    @cached_property
    def items(self) -> tuple[IdIndex, Codes]:
        return encode(self.columns[1], "item")

    @cached_property
    def values(self) -> NDArray[Any] | None:
        """The third column, as booleans or finite numbers."""
        return as_numbers(self.columns[2], "sign or rating") if len(self.columns) == 3 else None

    def codes_in(self, users: IdIndex, items: IdIndex) -> tuple[Codes, Codes]:
        """Each row's user and item among other ids, or -1."""
        return users.locate(self.users[0])[self.users[1]], items.locate(self.items[0])[self.items[1]]

    def take(self, rows: NDArray[Any]) -> "Table":
        return Table([column[rows] for column in self.columns], self.names)

    def require_order(self, fitted_names: Any) -> None:
        """Refuse columns that `fit` saw in another order: they go by position."""
        expected = [] if fitted_names is None else list(fitted_names)
        for position, name in enumerate(self.names or []):
            if name in expected and expected[position : position + 1] != [name]:
                raise ValueError(
                    f"Columns go by position, and fit saw {expected}, but got {self.names}. "
                    f"Reorder them: X[{[known for known in expected if known in (self.names or [])]}]."
                )


def read_table(X: Any, y: Any = None, *, accept_sparse: bool = False) -> Table:
    """The one reader of interactions. `y`, where given, becomes the third column."""
    if accept_sparse and y is None and sparse.issparse(X):
        return Table(_stored_cells(X), None)
    refuse_sparse(X)
    columns, names = _columns(X)
    if len(columns) not in (2, 3):
        example = f"X[{names[:3]}]" if names and len(names) > 3 else "X[:, :3]"
        raise ValueError(
            f"X must have the columns (user, item) or (user, item, sign), but has {len(columns)}"
            f"{f': {names[:8]}' if names else ''}. Select them in that order, as in {example}."
        )
    if y is not None:
        if len(columns) == 3:
            raise ValueError("Signs were given twice, as y and as the third column of X. Leave one out.")
        columns.append(one_a_row(y, len(columns[0]), "y"))
    return Table(columns, names)


def as_pandas(X: Any) -> pd.DataFrame | None:
    """A frame of any library as a pandas frame, and None for anything else."""
    if isinstance(X, pd.DataFrame):
        return X
    if isinstance(X, pd.Series):
        return X.to_frame()
    if isinstance(frame := nw.from_native(X, eager_only=True, pass_through=True), nw.DataFrame):
        return pd.DataFrame(frame.to_dict(as_series=False))  # to_pandas would need pyarrow
    return None


def take_rows(X: Any, rows: NDArray[np.intp]) -> Any:
    """Some rows of a table, in the same kind of table."""
    if isinstance(X, pd.DataFrame):
        return X.iloc[rows]
    if isinstance(frame := nw.from_native(X, eager_only=True, pass_through=True), nw.DataFrame):
        return frame[rows].to_native()
    return X[rows] if hasattr(X, "shape") else [X[row] for row in rows]


def refuse_sparse(X: Any) -> None:
    if sparse.issparse(X):
        raise TypeError(
            "A sparse matrix cannot be split, scored or given labels by row, because slicing its rows "
            "renumbers the users. Convert it first: X = sklearn_rank.matrix_to_triples(X)."
        )


def one_a_row(values: Any, n_rows: int, name: str) -> NDArray[Any]:
    array = np.asarray(values)
    if array.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(f"{name} must have one value for each of the {n_rows} rows, but has shape {array.shape}.")
    return array.reshape(n_rows)


def as_numbers(column: Any, what: str) -> NDArray[Any]:
    """A column as booleans or finite numbers."""
    values = np.asarray(column)
    if values.dtype.kind not in "biuf":
        values = values.astype(object)
        try:
            is_boolean = pd.api.types.infer_dtype(values, skipna=False) == "boolean"
            values = np.where(pd.isna(values), np.nan, values).astype(bool if is_boolean else np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"Each {what} must be a number or a boolean: {error}. Map it to one.") from None
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        row = np.isfinite(values).argmin()
        raise ValueError(
            f"The {what} in row {row} is {values[row]}, but NaN and inf have no meaning here. "
            "Drop such rows, or fill them in."
        )
    return values


def matrix_to_triples(matrix: Any) -> pd.DataFrame:
    """Turn a sparse users x items matrix into rows, which splitters and scorers can slice.

    Parameters
    ----------
    matrix : SciPy sparse matrix or array
        Row and column numbers become the ids. Stored zeros are left out.

    Returns
    -------
    pandas.DataFrame
        With the columns ``user``, ``item`` and ``value``.

    Examples
    --------
    >>> from scipy.sparse import csr_array
    >>> matrix_to_triples(csr_array([[1, 0], [0, -1]]))
       user  item  value
    0     0     0      1
    1     1     1     -1
    """
    return pd.DataFrame(dict(zip(("user", "item", "value"), _stored_cells(matrix), strict=True)))


def checked_coo(matrix: Any) -> Any:
    """A copy of a sparse matrix as coordinates. SciPy's conversions trust indices, so they are checked first."""
    if not sparse.issparse(matrix) or matrix.ndim != 2:
        raise TypeError(
            f"Expected a two-dimensional sparse matrix, but got {type(matrix).__name__}. "
            "Convert it with scipy.sparse.csr_array."
        )
    try:
        # SciPy's own check passes over pointers that end at 0.
        if hasattr(matrix, "indptr") and (matrix.indptr[1:] < matrix.indptr[:-1]).any():
            raise ValueError("indptr must not fall")
        copy = matrix.copy()
        if hasattr(copy, "check_format"):
            copy.check_format(full_check=True)
        cells = copy.tocoo(copy=False)
        return sparse.coo_array((cells.data, cells.coords), shape=matrix.shape)
    except ValueError as error:
        raise ValueError(
            f"The sparse matrix of shape {matrix.shape} has an index out of range ({error}). Build it again."
        ) from None


def _stored_cells(matrix: Any) -> list[Any]:
    cells = checked_coo(matrix)
    stored = cells.data != 0
    return [cells.row[stored].astype(np.int64), cells.col[stored].astype(np.int64), cells.data[stored]]


def _from_narwhals(column: Any) -> Any:
    if column.dtype in (nw.String, nw.Categorical, nw.Enum) and len(column) and not column.null_count():
        # Coding the strings where they are saves making a Python object of each.
        column = column.cast(nw.String)
        distinct = column.unique().to_list()
        codes = column.replace_strict(distinct, range(len(distinct)), return_dtype=nw.Int32)
        return pd.Categorical.from_codes(codes.to_numpy(), distinct)
    # NumPy has no 128-bit integers.
    return as_column(column.to_list() if column.dtype in (nw.Int128, nw.UInt128) else column.to_numpy(), "")


def _columns(X: Any) -> tuple[list[Any], list[str] | None]:
    if isinstance(X, pd.DataFrame):
        names = list(X.columns)
        columns = [column.array for _, column in X.items()]
        return columns, names if all(isinstance(name, str) for name in names) else None
    if isinstance(frame := nw.from_native(X, eager_only=True, pass_through=True), nw.DataFrame):
        return [_from_narwhals(column) for column in frame.iter_columns()], frame.columns
    array = np.asarray(X) if hasattr(X, "__array__") else np.array(X, dtype=object)
    if array.dtype.names:
        return [array[name] for name in array.dtype.names], list(array.dtype.names)
    if array.shape == (0,):
        array = array.reshape(0, 2)
    if array.ndim != 2:
        raise ValueError(
            f"X must be a table with one (user, item) or (user, item, sign) in every row, but got "
            f"{type(X).__name__} of shape {array.shape}. Reshape your data, or pass a data frame."
        )
    return list(array.T), None
