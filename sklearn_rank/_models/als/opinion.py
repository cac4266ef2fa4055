"""The second half: logistic matrix factorization of likes against dislikes, by alternating Newton-like steps.

An id's row is its vector and then its bias, scaled so that one penalty suits both. Its prior is a regression on its
taste, which is the direction of its seen vector, plus a share of what its features add to that.
"""

from collections.abc import Callable
from functools import partial
from operator import call
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from ..._data.interactions import Interactions
from ..._kernels.linalg import padded, product, ridge_weights
from ..._kernels.memory import Floats
from ..._kernels.threads import Workers
from ..factors import Factors, Side
from ..solvers.priors import Regression
from .rows import Against, Scales, SideRows, Step, Unknowns, sign_noise
from .seen import trusts

_PENALTY_POWER = 0.25  # of an id's mass
_SPARSE_MARGIN = 2.5  # the noise level is an asymptote, which sparse data exceeds
_TASTE_RIDGE = 3.0
_TASTE_SAMPLE = 8192  # ids, at most, that the regression on tastes is fitted to
_LINK_SAMPLE = 20_000  # rows
_LINK_PRIOR = 5.0  # holds the link at (1, 0) where there are few rows


class OpinionObjective(NamedTuple):
    """scale * weight * each opinion's logistic loss + penalty * |row - prior|^2 / 2"""

    scales: Scales
    unit_penalties: tuple[float, float]  # of a user and of an item without opinions
    bias_unit: float  # a bias over the last cell of its row
    trusts: tuple[float, float]

    @classmethod
    def of(
        cls, pairs: Interactions, rows: tuple[SideRows, SideRows], alpha: float, bias_alpha: float, feature_alpha: float
    ) -> "OpinionObjective":
        dislikes, _, likes = pairs.tally.counts / len(pairs)
        # The noise in a logistic loss's slopes has the variance p (1 - p).
        deviation = float(likes * dislikes / (likes + dislikes)) ** 0.5
        penalty = max(alpha * (sign_noise(pairs) + _SPARSE_MARGIN) * deviation, bias_alpha)
        scales = 1 / pairs.mean_weight(), 0.0, 1 / pairs.mean_weight()
        unit = cls(scales, (1, 1), (penalty / bias_alpha) ** 0.5, trusts(pairs, feature_alpha))
        users, items = (penalty / float(unit.penalties(0, side.masses(scales)).mean()) for side in rows)
        return unit._replace(unit_penalties=(users, items))

    def penalties(self, side: int, masses: np.ndarray) -> Floats:
        return np.asarray(self.unit_penalties[side] * (1 + masses) ** _PENALTY_POWER, dtype=np.float32)

    def rows_of(self, side: Side) -> Floats:
        return padded(np.c_[side.vectors[:, 0], side.biases / np.float32(self.bias_unit)])

    def side_of(self, rows: Floats, n_components: int) -> Side:
        return Side.of(rows[:, None, :n_components], rows[:, n_components, None] * np.float32(self.bias_unit))

    def against(self, other: Side, intercept: float, spreads: Floats) -> Against:
        table = padded(other.vectors[:, 0], spare=1)
        table[:, other.vectors.shape[2]] = self.bias_unit
        return Against(self.scales, table, other.biases[:, 0] + np.float32(intercept), np.zeros_like(spreads), spreads)

    def spreads(self, other: Side, masses: Floats) -> Floats:
        """Each column's mean square over the entries, in the table that `against` makes."""
        sample = taste_sample(len(masses))
        table = self.against(Side(*(array[sample] for array in other)), 0, masses[:1]).table
        shares = masses[None, sample] + np.float32(1e-3)
        return np.asarray(product(shares, np.square(table))[0] / shares.sum())


def fit_tastes(seen: Floats, rows: Floats) -> Floats:
    """The weights that `from_tastes` needs to predict these rows."""
    inputs = padded(seen, spare=1)
    inputs *= _inverse_norms(seen)
    inputs[:, seen.shape[1]] = 1
    return ridge_weights(inputs, rows, _TASTE_RIDGE)[: seen.shape[1] + 1]


def from_tastes(seen: Floats, weights: Floats) -> Floats:
    rows = product(seen, weights[:-1])
    rows *= _inverse_norms(seen)
    rows += weights[-1]
    return rows


def taste_sample(n_ids: int) -> slice:
    return slice(None, None, -(-n_ids // _TASTE_SAMPLE))


def _inverse_norms(vectors: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", vectors, vectors)[:, None].clip(1e-12) ** -0.5)


class OpinionHalf:
    """For interactions in which every id has history."""

    def __init__(
        self, pairs: Interactions, rows: tuple[SideRows, SideRows], start: Factors, objective: OpinionObjective
    ) -> None:
        self._rows = rows
        self._link_sample = rows[0].opinions(-(-int(pairs.tally.counts[::2].sum()) // _LINK_SAMPLE))
        self._masses = [side.masses(objective.scales) for side in rows]
        self._n_components, self._intercepts = start.users.vectors.shape[2], start.intercepts
        self.tables, self.objective = [objective.rows_of(side) for side in start.sides], objective
        self._regressions = [
            Regression(design.matrix, weights) if design and weights else None
            for design, weights in zip(pairs.designs, start.features, strict=True)
        ]

    def epoch(self, seen: Factors, workers: Workers) -> float:
        return self._step(1, seen.items.vectors[:, 0], workers) + self._step(0, seen.users.vectors[:, 0], workers)

    def _step(self, side: int, seen: Floats, workers: Workers) -> float:
        own, penalties = self.tables[side], self.objective.penalties(side, self._masses[side])
        jobs: list[Callable[[], Any]] = [partial(self._prior, side, seen), partial(self._against, 1 - side)]
        (weights, added), against = workers.map(call, jobs)

        def unknowns(ids: slice) -> Unknowns:
            priors = from_tastes(seen[ids], weights)
            if added is not None:
                priors += added[ids]
            return Unknowns(own[ids], penalties[ids], priors)

        return self._rows[side].solve(Step(against, 2, only_penalty=side == 1), unknowns, workers)

    def _prior(self, side: int, seen: Floats) -> tuple[Floats, Floats | None]:
        """The weights of the tastes, and what the features add."""
        own, regression, sample = self.tables[side], self._regressions[side], taste_sample(len(seen))
        if not regression:
            return fit_tastes(seen[sample], own[sample]), None
        trust = np.float32(self.objective.trusts[side])
        weights = fit_tastes(
            seen[sample], own[sample] - trust * self.objective.rows_of(Side.of(*regression.means()))[sample]
        )
        regression.follow(*self.objective.side_of(own - from_tastes(seen, weights), self._n_components)[:2])
        return weights, trust * self.objective.rows_of(Side.of(*regression.means()))

    def _against(self, side: int) -> Against:
        return self.objective.against(
            other := self._side(side), self._intercepts[0], self.objective.spreads(other, self._masses[side])
        )

    def _side(self, side: int) -> Side:
        return self.objective.side_of(self.tables[side], self._n_components)

    def factors(self) -> Factors:
        """A view, which the next epoch changes."""
        of_users, of_items = (regression.weights() if regression else None for regression in self._regressions)
        return Factors(self._side(0), self._side(1), self._intercepts, (of_users, of_items))

    def link(self) -> tuple[float, float]:
        """The slope and intercept that calibrate the logits, without holding any row out.

        One Newton step on a row's two ids, less that row, gives the logit that it would have had as a test row.
        """
        sample = self._link_sample
        ids, weights = (sample.own, sample.others), self.objective.scales[2] * sample.weights.astype(np.float64)
        likes, items, users = sample.signs > 0, self._against(1), self._against(0)
        assert items.offsets is not None
        logits = np.einsum("ij,ij->i", self.tables[0][ids[0]], items.table[ids[1]]) + items.offsets[ids[1]]
        chances = expit(logits)
        curvatures, leverages = chances * (1 - chances), np.zeros(len(likes))
        for side, other in enumerate((items, users)):
            masses = self._masses[side][ids[side], None]
            of_the_rest = (np.maximum(masses - weights[:, None], 0) * curvatures.mean()).astype(np.float32)
            stiffness = self.objective.penalties(side, masses) + of_the_rest * other.spreads
            leverages += (np.square(other.table[ids[1 - side]]) / stiffness).sum(axis=1)
        return _platt(logits + weights * (chances - likes) * leverages, likes)


def _platt(logits: np.ndarray, likes: np.ndarray) -> tuple[float, float]:
    inputs, start = np.stack([logits, np.ones_like(logits)]), np.array([1.0, 0.0])
    link = np.zeros(2)  # from here Newton's steps do not overshoot
    for _ in range(8):
        chances = expit(link[0] * logits + link[1])
        slope = (inputs * (chances - likes)).sum(axis=1) + _LINK_PRIOR * (link - start)
        curvature = np.einsum("ij,kj->ik", inputs * (chances * (1 - chances)), inputs) + _LINK_PRIOR * np.eye(2)
        link -= np.linalg.solve(curvature, slope)
    return max(float(link[0]), 0.1), float(link[1])
