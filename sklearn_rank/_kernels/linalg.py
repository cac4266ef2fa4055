"""Dense algebra whose bits depend neither on the number of threads nor on the other rows of a batch."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from . import dense
from .memory import Floats, aligned_empty, aligned_zeros, round_up

WIDTH_MULTIPLE = 16

_libraries = cache(ThreadpoolController)
_limiting = threading.RLock()  # the limit is the whole process's, so two threads must not restore each other's


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _limiting, _libraries().limit(limits=1, user_api="blas"):
        yield


def padded(matrix: NDArray[Any], spare: int = 0) -> Floats:
    """An aligned copy, with columns of zeros up to a width that the kernels take."""
    table = aligned_zeros((len(matrix), round_up(matrix.shape[1] + spare, WIDTH_MULTIPLE)))
    table[:, : matrix.shape[1]] = matrix
    return table


def product(left: Floats, right: Floats) -> Floats:
    if left.shape[1] != len(right):
        raise ValueError(f"Matrices of the shapes {left.shape} and {right.shape} have no product.")
    n_columns = right.shape[1]
    if n_columns % WIDTH_MULTIPLE or right.strides[1] != right.itemsize:
        right = padded(right)
    out = (aligned_empty if len(right) else aligned_zeros)((len(left), right.shape[1]))
    dense.multiply(left, right, out, False)
    return out[:, :n_columns]


def principal_axes(gram: NDArray[Any]) -> tuple[Floats, Floats]:
    """The eigenvalues, largest first, and the eigenvectors as columns. Columns of zeros stay where they are."""
    size = len(np.trim_zeros(gram.diagonal(), "b"))
    values, axes = np.zeros(len(gram), dtype=np.float32), np.eye(len(gram), dtype=np.float32)
    with one_blas_thread():
        found = np.linalg.eigh(gram[:size, :size].astype(np.float64))
    values[:size], axes[:size, :size] = found.eigenvalues[::-1].clip(0), found.eigenvectors[:, ::-1]
    return values, axes


def ridge_weights(inputs: Floats, targets: Floats, penalty: float, *, relative: bool = False) -> Floats:
    """A `relative` penalty is a share of each input's sum of squares."""
    gram = penalised_gram(inputs, penalty, relative=relative)
    with one_blas_thread():
        return np.linalg.solve(gram, product(inputs.T, targets)).astype(np.float32)


def penalised_gram(inputs: Floats, penalty: float, *, relative: bool = False) -> NDArray[np.float64]:
    gram = product(inputs.T, inputs).astype(np.float64)
    gram[np.diag_indices_from(gram)] += penalty * gram.diagonal() + 1e-12 if relative else penalty
    return gram
