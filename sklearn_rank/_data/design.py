"""Side features as a model learns from them: aligned with its ids, and on a scale that suits its penalties."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .ids import IdIndex
from .side_features import RawFeatures, read_features


@dataclass(frozen=True)
class Design:
    """A row for each of a model's ids, and a column for each feature that varies among those with history.

    `matrix` = (raw[:, columns] - centres) / scales, in the rows that have features.
    """

    matrix: sparse.csr_array
    columns: NDArray[np.intp]
    centres: NDArray[np.float64]
    scales: NDArray[np.float64]
    n_raw_columns: int
    transformer: Any
    column_names: list[Any] | None
    n_positions: int | None  # the rows of a matrix whose row i described id i

    def names(self) -> NDArray[Any]:
        """Of all raw columns."""
        try:
            names = self.column_names or self.transformer.get_feature_names_out()
        except AttributeError:
            names = [f"x{column}" for column in range(self.n_raw_columns)]
        return np.asarray(names, dtype=object)

    def locate(self, other: "Design") -> NDArray[np.intp]:
        """For each column of another design, the column here that has its name, or -1."""
        places = {name: place for place, name in enumerate(self.names()[self.columns])}
        return np.array([places.get(name, -1) for name in other.names()[other.columns]], dtype=np.intp)

    def read_more(self, given: Any, role: str) -> RawFeatures:
        """Features that come after the fit, through its transformer."""
        raw = read_features(given, role, "passthrough" if self.transformer is None else self.transformer)
        if raw.by_position:
            raise ValueError(
                f"{role}_features that come after the fit must say which ids they describe. Pass "
                "SideFeatures(matrix, ids=...) or SideFeatures(frame, id_column=...)."
            )
        names = raw.column_names, self.column_names
        if raw.matrix.shape[1] != self.n_raw_columns or (all(names) and names[0] != names[1]):
            raise ValueError(
                f"{role}_features has the columns {names[0] or raw.matrix.shape[1]}, but the model was fitted on "
                f"{names[1] or self.n_raw_columns}. Pass the same columns, in the same order."
            )
        return raw

    def rows_of(self, raw: RawFeatures, ids: IdIndex) -> sparse.csr_array:
        """The scaled features of some ids; empty for those that have none."""
        scaled = _select_columns(raw.matrix, self.columns)
        if len(centred := np.flatnonzero(self.centres)):
            offsets = sparse.csr_array((self.centres[centred], centred, [0, len(centred)]), (1, len(self.columns)))
            scaled = scaled - sparse.csr_array((np.diff(raw.matrix.indptr) > 0)[:, None].astype(float)) @ offsets
        scaled.data /= self.scales[scaled.indices]
        return rows_at(scaled.astype(np.float32).sorted_indices(), raw.ids.locate(ids))

    def require_rows_for(self, ids: IdIndex) -> None:
        """Refuse ids that a matrix given by position cannot describe."""
        if self.n_positions is None or not len(ids):
            return
        for raw in (ids.ids.item(-1), ids.ids.item(0)):
            if ids.is_text or not 0 <= raw < self.n_positions:
                raise ValueError(
                    f"Row i of {ids.role}_features describes id i, so its {self.n_positions} rows do not cover the "
                    f"{ids.role} {raw!r}. If ids start at 1, or are not row numbers, say which id each row "
                    "describes: SideFeatures(matrix, ids=...)."
                )


def rows_at(matrix: sparse.csr_array, rows: NDArray[Any]) -> sparse.csr_array:
    """Some rows of a matrix, in which -1 gives an empty one."""
    indptr, cells = cells_of_rows(matrix.indptr, rows)
    return sparse.csr_array((matrix.data[cells], matrix.indices[cells], indptr), (len(rows), matrix.shape[1]))


def cells_of_rows(indptr: NDArray[Any], rows: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where some compressed rows would start on their own, and where their cells are now. Row -1 is empty."""
    starts = indptr[rows]
    sizes = np.where(rows >= 0, indptr[rows + 1] - starts, 0)
    bounds = np.zeros(len(rows) + 1, dtype=np.int64)
    np.cumsum(sizes, out=bounds[1:])
    return bounds, np.repeat(starts - bounds[:-1], sizes) + np.arange(bounds[-1])


def fit_design(raw: RawFeatures, with_history: IdIndex) -> tuple[Design, IdIndex]:
    """The design, and the ids of its rows: those with history, and those with features alone."""
    empty = np.empty(0)
    design = Design(
        raw.matrix,
        empty.astype(np.intp),
        empty,
        empty,
        raw.matrix.shape[1],
        raw.transformer,
        raw.column_names,
        len(raw.ids) if raw.by_position else None,
    )
    design.require_rows_for(with_history)
    rows = raw.ids.locate(with_history)
    if rows.max() < 0:
        role = with_history.role
        raise ValueError(
            f"No id in {role}_features, such as {raw.ids.ids.item(0)!r}, is among the {role}s of the interactions, "
            f"such as {with_history.ids.item(0)!r}. Check the id column, and that the two sides are not swapped."
        )
    known = raw.matrix[rows[rows >= 0]]
    design = replace(design, **_scaling(known[np.flatnonzero(np.diff(known.indptr))], len(with_history)))
    ids = with_history.union(raw.ids)
    return replace(design, matrix=design.rows_of(raw, ids)), ids


def _scaling(matrix: sparse.csr_array, n_ids: int) -> dict[str, Any]:
    """Centre the columns without zeros, bring each within [-1, 1], and give the average row a length of 1."""
    used = np.unique(matrix.indices).astype(np.intp)
    by_column = _select_columns(matrix, used).tocsc()
    starts, counts = by_column.indptr[:-1], np.diff(by_column.indptr)
    is_full = counts == matrix.shape[0]
    centres = np.where(is_full, np.add.reduceat(by_column.data, starts) / counts, 0)
    varies = np.maximum.reduceat(by_column.data, starts) > np.minimum.reduceat(by_column.data, starts)
    centres[~varies] = 0
    values = by_column.data - np.repeat(centres, counts)
    scales = np.maximum.reduceat(np.abs(values), starts)
    kept = varies | (counts < n_ids)
    energies = np.add.reduceat((values / np.repeat(scales, counts)) ** 2, starts)
    length = np.sqrt(energies[kept].sum() / max(matrix.shape[0], 1))
    return {"columns": used[kept], "centres": centres[kept], "scales": scales[kept] * length}


def _select_columns(matrix: sparse.csr_array, columns: NDArray[np.intp]) -> sparse.csr_array:
    """In time that follows the stored cells, however many columns the matrix has."""
    if len(columns) == matrix.shape[1]:
        return matrix.copy()
    places = columns.searchsorted(matrix.indices)
    kept = np.append(columns, -1)[places] == matrix.indices
    indptr = np.r_[0, np.cumsum(kept)][matrix.indptr]
    return sparse.csr_array((matrix.data[kept], places[kept], indptr), (matrix.shape[0], len(columns)))
