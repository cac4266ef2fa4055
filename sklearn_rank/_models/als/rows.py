"""Interactions as one side sees them, cut into tasks."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._data.interactions import Interactions
from ..._data.signs import Signs
from ..._kernels import least_squares
from ..._kernels.memory import Floats, Indices, Offsets, round_up

Scales = tuple[float, float, float]  # what a unit of weight counts, for the signs -1, 0 and 1

_ID_COST = 30  # in entries
_TASK_COST, _MAX_TASKS = 100_000, 1024


class Rows(NamedTuple):
    """For each user, or each item, its entries on the other side."""

    indptr: Offsets
    others: Indices
    weights: Floats | None
    signs: Signs

    @classmethod
    def by_user(cls, pairs: Interactions) -> "Rows":
        return cls(pairs.indptr, pairs.item_codes, pairs.weights, pairs.signs)

    @classmethod
    def by_item(cls, pairs: Interactions) -> "Rows":
        indptr = pairs.indptr.astype(np.int32) if len(pairs) < 2**31 else pairs.indptr  # or SciPy widens every index

        def columns(values: NDArray[Any]) -> Any:
            return sparse.csr_array((values, pairs.item_codes, indptr), (len(pairs.users), len(pairs.items))).tocsc()

        signs, weights = columns(pairs.signs), None if pairs.weights is None else columns(pairs.weights).data
        return cls(signs.indptr.astype(np.int64), signs.indices.astype(np.int32, copy=False), weights, signs.data)

    def masses(self, scales: Scales) -> Floats:
        """How much each id's entries count in all."""
        masses = np.empty(len(self.indptr) - 1, dtype=np.float32)
        least_squares.masses(self.indptr, self.weights, self.signs, scales, masses)
        return masses

    def tasks(self) -> list[slice]:
        """Ranges of ids of about equal cost. They depend on the data alone, not on the threads."""
        costs = self.indptr + _ID_COST * np.arange(len(self.indptr))
        n_tasks = min(round_up(costs[-1] // _TASK_COST, 4) or 1, _MAX_TASKS)
        return [
            slice(*ends) for ends in pairwise(np.unique(costs.searchsorted(np.linspace(0, costs[-1], n_tasks + 1))))
        ]


class Against(NamedTuple):
    """The fixed side of a step, as `least_squares.solve` describes it. With `offsets`, the loss is logistic."""

    scales: Scales
    table: Floats
    offsets: Floats | None
    curvatures: Floats
    spreads: Floats

    def solve(
        self,
        rows: Rows,
        ids: slice,
        vectors: Floats,
        penalties: Floats,
        priors: Floats | None,
        n_steps: int,
        inertias: Floats | None = None,
    ) -> float:
        """Improve the `vectors` of some ids in place, and return their loss."""
        return least_squares.solve(
            rows.indptr[ids.start : ids.stop + 1],
            rows.others,
            rows.weights,
            rows.signs,
            *self,
            penalties,
            inertias,
            priors,
            n_steps,
            vectors,
        )


def noise_level(rows: tuple[Rows, Rows]) -> float:
    """The largest singular value of a random matrix of 1 and -1, with this shape and this many entries."""
    weights, n_entries = rows[0].weights, len(rows[0].others)
    unevenness = (
        1 if weights is None else np.square(weights).mean(dtype=np.float64) ** 0.5 / weights.mean(dtype=np.float64)
    )
    # A heavy entry soon saturates, so uneven weights add less noise than their size suggests.
    return float(unevenness**0.5 * sum(np.sqrt(n_entries / np.count_nonzero(np.diff(side.indptr))) for side in rows))
