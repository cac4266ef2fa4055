import numpy as np
from numpy.typing import NDArray

from .memory import Floats, Indices, Offsets

Scales = tuple[float, float, float]

def masses(
    indptr: Offsets, weights: Floats | None, signs: NDArray[np.int8], scales: Scales, masses_out: Floats
) -> None:
    """Each row's sum of its entries' weights, each times the scale of its sign: -1, 0 or 1."""

def solve(
    indptr: Offsets,
    others: Indices,
    weights: Floats | None,
    signs: NDArray[np.int8],
    scales: Scales,
    table: Floats,
    offsets: Floats | None,
    curvatures: Floats,
    spreads: Floats,
    penalties: Floats,
    inertias: Floats | None,
    priors: Floats | None,
    n_steps: int,
    vectors: Floats,
) -> float:
    """Move each vector x toward the minimum of its loss, and return the summed losses after that.

    The loss is (sum(curvatures * x^2) + penalty * |x - prior|^2) / 2, plus a term for each entry, times its part of
    `masses`. With s = x . table[other], the term is (s - 1)^2 / 2. Given offsets, it is instead the sign's logistic
    loss at s + offsets[other]; the steps then minimise, and the result is, an upper bound.

    `spreads` is the mean square of each column over the entries, and preconditions the steps. With `inertias`,
    sum(curvatures * x^2) gives way to sum((curvatures + inertia * spreads) * (x - its start)^2), which stands for
    entries that were learned earlier. Rows of `table` and `vectors` are a multiple of 8 cells.
    """
