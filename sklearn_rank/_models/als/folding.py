"""New rows for `SignedALS`.

A user is solved afresh, from all their rows. An item may have millions, so it takes a Newton step on the new ones,
with a parabola around its old vector standing for the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from ..._data.interactions import Interactions
from ..._kernels.linalg import padded, principal_axes, product
from ..._kernels.memory import Floats
from ..cold import MEAN_RULE, ColdMap, fit_cold_map
from ..factors import Side
from ..live.folding import Folder, Move
from .opinion import OpinionObjective, fit_tastes, from_tastes, taste_sample
from .rows import Against, Rows, Scales
from .seen import SeenObjective
from .two_steps import TwoSteps

_STEPS = 12
_OPINION_ROUNDS = 6
_TYPICAL_CURVATURE = 0.2  # of a logistic loss


class OpinionPrior(NamedTuple):
    side: int
    objective: OpinionObjective
    intercept: float
    tastes: Floats
    features: Side | None  # their weights, times their trust
    spreads: Floats  # of the other side

    def of(self, seen: Floats, design: sparse.csr_array | None) -> Floats:
        rows = from_tastes(seen, self.tastes)
        return rows + self.objective.rows_of(Side.of(*self.features.summed_by(design))) if self.features else rows


@dataclass(frozen=True, kw_only=True)
class ALSFolder(Folder):
    side: int
    objective: SeenObjective
    features: Side | None  # their weights in the seen half, times their trust
    gram: np.ndarray  # of the other side's seen vectors
    newcomers: Floats  # the part of it that the ids which were new in the last update added
    moments: Floats  # the same, averaged over the rows rather than summed over the ids
    opinion: OpinionPrior | None
    cold_maps: tuple[ColdMap | None, ...]

    @classmethod
    def fit(cls, history: Interactions, state: TwoSteps, side: int) -> "ALSFolder":
        def trusted(weights: Side | None, trust: float) -> Side | None:
            return weights and weights.with_flat(np.float32(trust) * weights.flat())

        others, degrees = np.flatnonzero(history.warm[1 - side]), history.degrees[1 - side].astype(np.float32)
        table = padded(state.seen.sides[1 - side].vectors[others, 0])
        opinion = None
        if half := state.opinion:
            factors, design = half.factors, history.designs[side]
            ids = np.flatnonzero(history.warm[side])[taste_sample(history.n_warm[side])]
            features = trusted(factors.features[side], half.objective.trusts[side])
            rows = half.objective.rows_of(factors.sides[side].take(ids))
            if features and design:
                rows -= half.objective.rows_of(Side.of(*features.summed_by(design.matrix[ids])))
            tastes = fit_tastes(state.seen.sides[side].vectors[ids, 0], rows)
            spreads = half.objective.spreads(factors.sides[1 - side], degrees)
            opinion = OpinionPrior(side, half.objective, float(factors.intercepts[0]), tastes, features, spreads)
        return cls(
            (-1, 0, 1) if opinion else (0, 1),
            side=side,
            objective=state.objective,
            features=trusted(state.seen.features[side], state.objective.trusts[side]),
            gram=product(table.T, table).astype(np.float64),
            newcomers=np.zeros((table.shape[1],) * 2, dtype=np.float32),
            moments=product(table.T, table * (degrees[others, None] / len(history)).astype(np.float32)),
            opinion=opinion,
            cold_maps=tuple(fit_cold_map(part, history, side, MEAN_RULE) for part in state.parts),
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_axes"}

    @cached_property
    def _axes(self) -> tuple[Floats, Floats, Floats]:
        """The curvatures, the axes and the spreads."""
        curvatures, axes = principal_axes(self.gram)
        return curvatures, axes, np.einsum("ij,ij->j", axes, product(self.moments, axes)).clip(0)

    def after(self, old: Sequence[Side], new: Sequence[Side], move: Move) -> Self:
        had_rows, has_rows = (totals.sum(axis=1) > 0 for totals in (move.old_totals, move.totals))
        before, now, newcomers = (
            product(table.T, table)
            for table in map(
                padded,
                (old[0].vectors[had_rows, 0], new[0].vectors[had_rows, 0], new[0].vectors[has_rows & ~had_rows, 0]),
            )
        )
        return replace(self, gram=self.gram + now - before + newcomers, newcomers=newcomers)

    def fold(self, own: Sequence[Side], other: Sequence[Side], move: Move) -> list[Side]:
        # The weight that the parabola stands for: none, where all rows are at hand.
        earlier = move.old_totals * (move.history is None)
        seen_rows, opinion_rows, touched = self._rows(move)
        sides = [self._fold_seen(own[0], other[0].take(touched), seen_rows, earlier, move)]
        if self.opinion:
            priors = (
                self.opinion.of(s.vectors[:, 0], d) for s, d in ((own[0], move.old_design), (sides[0], move.design))
            )
            sides.append(
                _fold_opinion(self.opinion, own[1], other[1].take(touched), opinion_rows, earlier, move, *priors)
            )
        cold = np.flatnonzero(~self.used(move.totals).any(axis=1))
        for side, cold_map in zip(sides, self.cold_maps, strict=True):
            side.vectors[cold], side.biases[cold] = 0, 0
            if cold_map and len(cold) and move.design is not None:
                side.vectors[cold], side.biases[cold], _ = cold_map.predict(move.design[cold])
        return sides

    def _rows(self, move: Move) -> tuple[Rows, Rows, np.ndarray]:
        """What each half learns from, and the other side's ids that those rows count."""
        if (history := move.history) is not None:
            indptr, others, signs = history.indptr, history.item_codes, history.signs
            gains = opinions = history.all_weights()
        else:
            changes, order = move.changes, np.argsort(move.own, kind="stable")
            indptr = move.own[order].searchsorted(np.arange(len(move.totals) + 1))
            others, signs = move.others[order], changes.signs[order]
            gains = (changes.weights - changes.old_weights).clip(0)[order]
            opinions = np.where(signs == changes.old_signs[order], gains, changes.weights[order])
        touched, places = np.unique(others, return_inverse=True)
        rows = Rows(indptr, places.astype(np.int32), opinions, signs)
        return rows._replace(weights=gains), rows, touched

    def _fold_seen(self, own: Side, other: Side, rows: Rows, earlier: np.ndarray, move: Move) -> Side:
        curvatures, axes, spreads = self._axes
        n_components = own.vectors.shape[2]
        before, now = (_masses(totals, self.objective.scales) for totals in (earlier, move.totals))
        penalties = self.objective.penalties(self.side, now)
        kept = (self.objective.penalties(self.side, before) / penalties.clip(1e-30))[:, None]
        start = own.vectors[:, 0] * (before > 0)[:, None]
        # A newcomer pulls down all that it has not seen, which no row says.
        pulls = product(start, self.newcomers[:n_components, :n_components])
        priors = kept * start - pulls / penalties.clip(1e-30)[:, None]
        if self.features:
            old, new = (self.features.summed_by(design)[0][:, 0] for design in (move.old_design, move.design))
            priors += new - kept * old
        table, vectors, priors = (product(part, axes[:n_components]) for part in (other.vectors[:, 0], start, priors))
        against = Against(self.objective.scales, table, None, curvatures, spreads)
        against.solve(rows, slice(0, len(now)), vectors, penalties, priors, _STEPS, before)
        return Side.of(product(vectors, axes.T)[:, None, :n_components])


def _masses(totals: np.ndarray, scales: Scales) -> Floats:
    return np.asarray((totals * scales).sum(axis=1), dtype=np.float32)


def _fold_opinion(
    prior: OpinionPrior,
    own: Side,
    other: Side,
    rows: Rows,
    earlier: np.ndarray,
    move: Move,
    old_priors: Floats,
    priors: Floats,
) -> Side:
    objective, had_rows = prior.objective, (earlier.sum(axis=1) > 0)[:, None]
    against = objective.against(other, prior.intercept, prior.spreads)
    before, penalties = (
        objective.penalties(prior.side, _masses(totals, objective.scales)) for totals in (earlier, move.totals)
    )
    priors = priors + had_rows * (before / penalties)[:, None] * (objective.rows_of(own) - old_priors)
    vectors = padded(np.where(had_rows, objective.rows_of(own), priors))
    inertias = np.float32(_TYPICAL_CURVATURE) * _masses(earlier, objective.scales)
    # A second round would move the parabola of the earlier rows along with the vector.
    for _ in range(1 if earlier.any() else _OPINION_ROUNDS):
        against.solve(rows, slice(0, len(vectors)), vectors, penalties, priors, _STEPS // 2, inertias)
    return objective.side_of(vectors, own.vectors.shape[2])
