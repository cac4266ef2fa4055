"""Vectors and biases for the ids that have features and no history."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import PolynomialFeatures

from ..._kernels.memory import Indices
from ..factors import Side
from .priors import Regression

_SWEEPS = 30
_PAIRED_FEATURES, _PAIRED_AN_ID = 64, 6  # at most, in all and on average
_PAIR_SCALE = 0.5  # so that a pair needs more ids than a feature to be believed


def predict_cold(side: Side, known: Indices, degrees: NDArray[np.intp], design: sparse.csr_array) -> None:
    """Overwrite the other rows by a ridge regression on the `known` ones, which have these degrees."""
    rest = np.setdiff1d(np.arange(len(side.vectors)), known, assume_unique=True)
    if not len(rest):
        return
    design = _with_pairs(design, known)
    weights = np.sqrt(1 + degrees)  # a vector that is learned from more rows says more
    roots = np.sqrt(weights / weights.mean()).astype(np.float32)
    start = Side.of(np.zeros((design.shape[1], *side.vectors.shape[1:]), dtype=np.float32))
    regression = Regression(sparse.diags_array(roots) @ design[known], start)
    regression.follow(roots[:, None, None] * side.vectors[known], roots[:, None] * side.biases[known], _SWEEPS)
    side.vectors[rest], side.biases[rest] = regression.weights().summed_by(design[rest])


def _with_pairs(design: sparse.csr_array, known: Indices) -> sparse.csr_array:
    """Add the products of the commonest features, since an action comedy is not an action film plus a comedy."""
    counts = np.bincount(design[known].indices, minlength=design.shape[1])
    commonest = np.argsort(-counts, kind="stable")
    commonest = commonest[counts[commonest] < len(known)][:_PAIRED_FEATURES]  # dense columns would multiply the cost
    paired = commonest[np.cumsum(counts[commonest]) <= _PAIRED_AN_ID * len(known)]
    if len(paired) < 2:
        return design
    products = PolynomialFeatures((2, 2), interaction_only=True, include_bias=False).fit_transform(design[:, paired])
    return sparse.csr_array(sparse.hstack([design, _PAIR_SCALE * products], format="csr", dtype=np.float32))
