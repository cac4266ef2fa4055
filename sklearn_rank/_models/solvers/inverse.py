"""The inverse of a penalised Gram matrix, in place and on threads, with the same bits on any number of them."""

from functools import partial

import numpy as np
from scipy import sparse

from ..._kernels import dense, item_weights
from ..._kernels.linalg import WIDTH_MULTIPLE, one_blas_thread, product
from ..._kernels.memory import Floats, aligned_empty, aligned_zeros, compressed, round_up
from ..._kernels.threads import Workers

_BLOCK = 192


def inverse_gram(matrix: sparse.csr_array, penalty: float, workers: Workers) -> Floats:
    """(matrix.T @ matrix + penalty * I)^-1, as if columns of zeros brought its size to a multiple of 16."""
    n_columns = matrix.shape[1]
    size = round_up(n_columns, WIDTH_MULTIPLE)
    gram, arrays = aligned_zeros((size, size)), (*compressed(matrix.tocsc()), *compressed(matrix))
    workers.map(
        lambda first: item_weights.add_gram(*arrays, first, min(first + 32, n_columns), gram), range(0, n_columns, 32)
    )
    gram[np.diag_indices(size)] += penalty

    blocks = [slice(start, min(start + _BLOCK, size)) for start in range(0, size, _BLOCK)]
    for pivot in blocks:
        _sweep(gram, pivot, blocks[::-1], workers)
    workers.map(partial(_mirror, gram), blocks)
    return np.negative(gram, out=gram)


def _sweep(lower: Floats, pivot: slice, blocks: list[slice], workers: Workers) -> None:
    """Goodnight's sweep on a lower triangle. Once every block has been the pivot, it holds minus the inverse."""
    corner = np.tril(lower[pivot, pivot]).astype(np.float64)
    with one_blas_thread():
        root = np.linalg.inv(np.linalg.cholesky(corner))  # raises where rounding has undone the penalty
        inverse = (root.T @ root).astype(np.float32)
    across = aligned_empty((len(inverse), len(lower)))
    across[:, : pivot.stop] = lower[pivot, : pivot.stop]
    for rows in blocks:  # a block at a time, the transposition stays in the cache
        if rows.start > pivot.start:
            across[:, rows] = lower[rows, pivot].T

    def update(rows: slice) -> None:
        if rows != pivot:
            factors = product(across[:, rows].T, inverse)
            dense.multiply(-factors, across[:, : rows.stop], lower[rows, : rows.stop], True)
            if rows.start > pivot.start:
                lower[rows, pivot] = factors
            else:
                lower[pivot, rows] = factors.T

    workers.map(update, blocks)
    lower[pivot, pivot] = -inverse


def _mirror(lower: Floats, rows: slice) -> None:
    lower[: rows.start, rows] = lower[rows, : rows.start].T
    lower[rows, rows] = np.tril(lower[rows, rows]) + np.tril(lower[rows, rows], -1).T
