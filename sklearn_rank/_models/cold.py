"""Vectors and biases for the ids that have features and no history."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import PolynomialFeatures

from .._data.interactions import Interactions
from .factors import Factors, Side
from .solvers.priors import RIDGE, Regression

_SWEEPS = 30
_PAIRED_FEATURES, _PAIRED_AN_ID = 64, 6  # at most, in all and on average
_PAIR_SCALE = 0.5  # so that a pair needs more ids than a feature to be believed


class ColdRule(NamedTuple):
    degree_power: float  # of what an id counts in the regression
    ridge: float


# Where scores are logits, a vector that more rows made says more. Where they are chances, it is only larger.
LOGIT_RULE, MEAN_RULE = ColdRule(0.5, RIDGE), ColdRule(0, RIDGE / 2)


class ColdMap(NamedTuple):
    """A ridge regression from the features, and from products of the commonest, to vectors and biases.

    The products are there because an action comedy is not an action film plus a comedy.
    """

    paired: NDArray[np.intp]
    weights: Side

    @classmethod
    def fit(cls, design: sparse.csr_array, learned: Side, degrees: NDArray[np.intp], rule: ColdRule) -> "ColdMap":
        counts = np.bincount(design.indices, minlength=design.shape[1])
        commonest = np.argsort(-counts, kind="stable")
        commonest = commonest[counts[commonest] < len(degrees)][:_PAIRED_FEATURES]  # dense columns multiply the cost
        paired = commonest[np.cumsum(counts[commonest]) <= _PAIRED_AN_ID * len(degrees)]
        design = _with_pairs(design, paired)
        start = Side.of(np.zeros((design.shape[1], *learned.vectors.shape[1:]), dtype=np.float32))
        regression = Regression(design, start, (1 + degrees) ** rule.degree_power, rule.ridge)
        regression.follow(learned.vectors, learned.biases, _SWEEPS)
        return cls(paired, regression.weights())

    def predict(self, design: sparse.csr_array) -> Side:
        return Side.of(*self.weights.summed_by(_with_pairs(design, self.paired)))


def fit_cold_map(factors: Factors, history: Interactions, side: int, rule: ColdRule) -> ColdMap | None:
    """For the users (0) or the items (1), from those with history; None where that side has no features."""
    design, known = history.designs[side], np.flatnonzero(history.warm[side])
    if not (design and factors.features[side]):
        return None
    return ColdMap.fit(design.matrix[known], factors.sides[side].take(known), history.degrees[side][known], rule)


def fill_cold(factors: Factors, history: Interactions, rule: ColdRule) -> None:
    """Overwrite the rows of the ids without history by what their features predict."""
    for side, (rows, design) in enumerate(zip(factors.sides, history.designs, strict=True)):
        cold = np.flatnonzero(~history.warm[side])
        if len(cold) and design and (cold_map := fit_cold_map(factors, history, side, rule)):
            rows.vectors[cold], rows.biases[cold], _ = cold_map.predict(design.matrix[cold])


def _with_pairs(design: sparse.csr_array, paired: NDArray[np.intp]) -> sparse.csr_array:
    if len(paired) < 2:
        return design
    if not design.shape[0]:  # scikit-learn wants a row
        return sparse.csr_array((0, design.shape[1] + math.comb(len(paired), 2)), dtype=np.float32)
    products = PolynomialFeatures((2, 2), interaction_only=True, include_bias=False).fit_transform(design[:, paired])
    return sparse.csr_array(sparse.hstack([design, _PAIR_SCALE * products], format="csr", dtype=np.float32))
