"""The first half: implicit ALS on every row, whatever its sign.

Before each step both tables turn to the principal axes of the fixed one, which changes no score. There the sum over
all pairs is diagonal, and a row's own entries nearly so, and one or two conjugate-gradient steps solve a vector.
"""

from typing import NamedTuple

import numpy as np

from ..._data.interactions import Interactions
from ..._kernels.linalg import padded, principal_axes, product
from ..._kernels.memory import Floats
from ..._kernels.threads import Workers
from ..factors import Factors, Side
from ..solvers.priors import Regression, feature_costs
from .rows import Against, Scales, SideRows, Step, Unknowns, sign_noise

_PENALTY_POWER = 0.6  # of an id's mass; at 0 or 1 the best alpha varies widely, and does less well
_SEEN_SHARE = 0.05  # the weight of the seen pairs over that of all pairs, at confidence="auto"


class SeenObjective(NamedTuple):
    """(Every pair's score^2 + scale * weight * (a seen pair's score - 1)^2 + penalty * |vector - prior|^2) / 2"""

    scales: Scales
    unit_penalties: tuple[float, float]  # of a user and of an item with a mass of 1
    trusts: tuple[float, float]  # the share of its features' prediction that is an id's prior

    @classmethod
    def of(
        cls,
        pairs: Interactions,
        rows: tuple[SideRows, SideRows],
        alpha: float,
        confidence: float,
        dislike_weight: float,
        feature_alpha: float,
    ) -> "SeenObjective":
        # A model that has seen no dislike has no opinion half, so a later one would act as a like.
        unscaled = dislike_weight * pairs.tally.has_dislikes, 1.0, 1.0
        scale = confidence * len(pairs) / float(rows[0].masses(unscaled).sum(dtype=np.float64))
        scales, penalty = (scale * unscaled[0], scale, scale), alpha * confidence * sign_noise(pairs)
        users, items = (
            penalty / float(np.mean(side.masses(scales) ** _PENALTY_POWER, dtype=np.float64)) for side in rows
        )
        return cls(scales, (users, items), trusts(pairs, feature_alpha))

    def penalties(self, side: int, masses: Floats) -> Floats:
        return np.asarray(self.unit_penalties[side] * masses**_PENALTY_POWER, dtype=np.float32)


def trusts(pairs: Interactions, feature_alpha: float) -> tuple[float, float]:
    users, items = feature_costs(pairs, feature_alpha)
    return 1 / (1 + users), 1 / (1 + items)


def auto_confidence(pairs: Interactions) -> float:
    return max(_SEEN_SHARE * pairs.n_cells / len(pairs), 1.0)


class SeenHalf:
    """For interactions in which every id has history."""

    def __init__(
        self, pairs: Interactions, rows: tuple[SideRows, SideRows], start: Factors, objective: SeenObjective
    ) -> None:
        self._rows, self._tasks = rows, [side.tasks() for side in rows]
        self._masses = [side.masses(objective.scales) for side in rows]
        self._n_components = start.users.vectors.shape[2]
        self.tables = [padded(side.vectors[:, 0]) for side in start.sides]
        self._gram = product(self.tables[0].T, self.tables[0])  # of the side that is fixed next
        self.objective = objective
        self._regressions = [
            Regression(design.matrix, weights, masses**_PENALTY_POWER + 1e-30) if design and weights else None
            for design, weights, masses in zip(pairs.designs, start.features, self._masses, strict=True)
        ]

    def epoch(self, workers: Workers) -> float:
        """Users come last, so that theirs are the vectors that folding in would give them."""
        return self._step(1, workers) + self._step(0, workers)

    def _step(self, side: int, workers: Workers) -> float:
        """Solve one side. Returns the items' penalty, or for the users the rest of the loss."""
        own, other = self.tables[side], self.tables[1 - side]
        means = self._feature_means(side)
        curvatures, axes = principal_axes(self._gram)
        shares = self._masses[1 - side] / self._masses[1 - side].sum(dtype=np.float64).astype(np.float32)

        def turn(ids: slice) -> Floats:
            other[ids] = turned = product(other[ids], axes)
            return product(shares[None, ids], np.square(turned, out=turned))[0]

        spreads = np.sum(workers.map(turn, self._tasks[1 - side]), axis=0)
        against = Against(self.objective.scales, other, None, curvatures, spreads)
        penalties = self.objective.penalties(side, self._masses[side])
        to_priors = axes[: self._n_components] * np.float32(self.objective.trusts[side])

        def unknowns(ids: slice) -> Unknowns:
            own[ids] = product(own[ids], axes)
            return Unknowns(own[ids], penalties[ids], None if means is None else product(means[ids], to_priors))

        loss = self._rows[side].solve(Step(against, 1, only_penalty=side == 1), unknowns, workers)
        grams = workers.map(lambda ids: product(own[ids].T, own[ids]), self._tasks[side])
        self._gram = sum(grams[1:], grams[0].astype(np.float64))
        for regression in filter(None, self._regressions):
            regression.rotate(axes[: self._n_components, : self._n_components])
        return loss

    def _feature_means(self, side: int) -> Floats | None:
        if regression := self._regressions[side]:
            regression.follow(*self._side(side)[:2])
            return regression.means()[0][:, 0]
        return None

    def _side(self, side: int) -> Side:
        return Side.of(self.tables[side][:, None, : self._n_components])

    def factors(self) -> Factors:
        """A view, which the next epoch changes."""
        of_users, of_items = (regression.weights() if regression else None for regression in self._regressions)
        return Factors(self._side(0), self._side(1), np.zeros(1, dtype=np.float32), (of_users, of_items))
