"""Side features in a plain factor model: the regression that predicts each vector and bias, and what it costs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._data.interactions import Interactions
from ..._kernels import ridge
from ..._kernels.linalg import one_blas_thread, penalised_gram, product
from ..._kernels.memory import Floats, compressed, round_up
from ..factors import Side

RIDGE = 4.0  # for a design whose average row has length 1: a feature needs a few ids to be believed
_DENSE_FEATURES = 16, 2048  # fewer are as quick by sweeps, and more make the inverse slow
_FEW_ROWS = 10  # an id on the other side, at which features pay double


def feature_costs(opinions: Interactions, feature_alpha: float) -> tuple[float, float]:
    """`feature_alpha` for the users' and for the items' features.

    A feature makes one direction cheap for all its ids, and every id on the other side must then estimate its
    own part along it. Where those ids have few rows they fit noise, so the feature pays more.
    """
    of_users, of_items = (
        feature_alpha * (1 + _FEW_ROWS * n_others / len(opinions)) for n_others in opinions.n_warm[::-1]
    )
    return of_users, of_items


class Regression:
    """A ridge regression from features to vectors and biases, which can follow them as they are learned.

    It minimises sum(importance * |row - features @ weights|^2) + penalty * |weights|^2, by sweeps that each cost
    one pass over the stored features; or, for dense features such as embeddings, exactly, by matrix products.
    """

    def __init__(
        self, design: sparse.csr_array, start: Side, importances: NDArray[Any] | None = None, penalty: float = RIDGE
    ) -> None:
        self._roots = None if importances is None else np.sqrt(importances / importances.mean(), dtype=np.float32)
        if self._roots is not None:
            design = sparse.diags_array(self._roots) @ design
        self._shape, self._penalty = start.vectors.shape[1:], penalty
        self._weights, self._dense = self._packed(start.vectors, start.biases), None
        n_ids, n_features = design.shape
        if _DENSE_FEATURES[0] <= n_features <= _DENSE_FEATURES[1] and 2 * design.nnz > n_ids * n_features:
            matrix = design.toarray()
            with one_blas_thread():
                self._dense = matrix, np.linalg.inv(penalised_gram(matrix, penalty)).astype(np.float32)
            self._means: Floats = product(matrix, self._weights)
        else:
            self._columns, self._means = compressed(design.tocsc()), design @ self._weights

    def _packed(self, vectors: Floats, biases: Floats) -> Floats:
        n_rows, n_heads, n_components = vectors.shape
        rows = np.zeros((n_rows, n_heads, round_up(n_components + 1, 8)), dtype=np.float32)
        rows[..., :n_components], rows[..., n_components] = vectors, biases
        return rows.reshape(n_rows, n_heads * rows.shape[2])

    def _unpacked(self, packed: Floats) -> tuple[Floats, Floats]:
        n_heads, n_components = self._shape
        rows = packed.reshape(len(packed), n_heads, packed.shape[1] // n_heads)
        return rows[..., :n_components], rows[..., n_components]

    def follow(self, vectors: Floats, biases: Floats, n_sweeps: int = 1) -> None:
        targets = self._packed(vectors, biases)
        if self._roots is not None:
            targets *= self._roots[:, None]
        if self._dense:
            matrix, inverse = self._dense
            self._weights = product(inverse, product(matrix.T, targets))
            self._means = product(matrix, self._weights)
            return
        residuals = np.subtract(targets, self._means, out=self._means)
        for _ in range(n_sweeps):
            ridge.sweep(*self._columns, self._penalty, residuals, self._weights)
        np.subtract(targets, residuals, out=self._means)

    def means(self) -> tuple[Floats, Floats]:
        """The vectors and biases that the features predict."""
        return self._unpacked(self._means if self._roots is None else self._means / self._roots[:, None])

    def rotate(self, axes: Floats) -> None:
        """Follow a rotation of the first head's vectors."""
        for table in (self._weights, self._means):
            table[:, : len(axes)] = product(table[:, : len(axes)], axes)

    def weights(self) -> Side:
        return Side.of(*(part.copy() for part in self._unpacked(self._weights)))


def half_squares(vectors: Floats, biases: Floats, alpha: float, bias_alpha: float) -> float:
    # Not np.dot: BLAS would give other bits on other thread counts.
    norms = np.einsum("ijk,ijk->i", vectors, vectors).sum(dtype=np.float64)
    return float(alpha * norms + bias_alpha * np.square(biases, dtype=np.float64).sum()) / 2
