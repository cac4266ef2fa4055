"""Interactions as one side sees them, cut into tasks."""

from collections.abc import Callable
from functools import singledispatch
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._data.interactions import Interactions
from ..._data.signs import Signs
from ..._kernels import least_squares
from ..._kernels.memory import Floats, Indices, Offsets, round_up
from ..._kernels.threads import Workers
from ..noise import noise_level, occupied_shape

Scales = tuple[float, float, float]  # what a unit of weight counts, for the signs -1, 0 and 1

_ID_COST = 30  # in entries
_TASK_COST, _MAX_TASKS = 100_000, 1024


class Unknowns(NamedTuple):
    """Some ids' vectors, which a step improves in place, and what holds them."""

    vectors: Floats
    penalties: Floats
    priors: Floats | None

    def half_penalty(self) -> float:
        distances = self.vectors if self.priors is None else self.vectors - self.priors
        return float((np.einsum("ij,ij->i", distances, distances) * self.penalties).sum(dtype=np.float64)) / 2


class Step(NamedTuple):
    against: "Against"
    n_steps: int  # of conjugate gradients
    only_penalty: bool

    def take(self, rows: "Rows", ids: slice, unknowns: Unknowns) -> float:
        """Returns the ids' own penalty, or else their whole loss."""
        loss = self.against.solve(rows, ids, *unknowns, self.n_steps)
        return unknowns.half_penalty() if self.only_penalty else loss


class Entries(NamedTuple):
    own: NDArray[np.intp]
    others: Indices
    weights: Floats
    signs: Signs


class SideRows(Protocol):
    """What the halves need of one side's rows, wherever those lie."""

    def tasks(self) -> list[slice]: ...

    def masses(self, scales: Scales) -> Floats: ...

    def opinions(self, stride: int) -> Entries: ...

    def solve(self, step: Step, unknowns: Callable[[slice], Unknowns], workers: Workers) -> float: ...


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
        return tasks_of(self.indptr)

    def opinions(self, stride: int, first: int = 0) -> Entries:
        """Every n-th like or dislike."""
        cells = np.flatnonzero(self.signs)[first::stride]
        weights = np.ones(len(cells), dtype=np.float32) if self.weights is None else self.weights[cells]
        return Entries(self.indptr.searchsorted(cells, "right") - 1, self.others[cells], weights, self.signs[cells])

    def solve(self, step: Step, unknowns: Callable[[slice], Unknowns], workers: Workers) -> float:
        """Take the step for every id. `unknowns` is asked once for each, by ranges."""
        return sum(workers.map(lambda ids: step.take(self, ids, unknowns(ids)), self.tasks()))


@singledispatch
def both_sides(pairs: Interactions) -> tuple[SideRows, SideRows]:
    """By user and by item. `sklearn_rank.distributed` registers its own."""
    return Rows.by_user(pairs), Rows.by_item(pairs)


def tasks_of(indptr: Offsets) -> list[slice]:
    """Ranges of ids of about equal cost. They depend on the data alone, not on the threads."""
    costs = indptr + _ID_COST * np.arange(len(indptr))
    n_tasks = min(round_up(costs[-1] // _TASK_COST, 4) or 1, _MAX_TASKS)
    return [slice(*ends) for ends in pairwise(np.unique(costs.searchsorted(np.linspace(0, costs[-1], n_tasks + 1))))]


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


def sign_noise(pairs: Interactions) -> float:
    """The noise level of a matrix of 1 and -1, with this shape and this many entries."""
    unevenness = (pairs.tally.squared_weights.sum() / len(pairs)) ** 0.5 / pairs.mean_weight()
    # A heavy entry soon saturates, so uneven weights add less noise than their size suggests.
    return float(unevenness**0.5 * noise_level(len(pairs), occupied_shape(pairs)))
