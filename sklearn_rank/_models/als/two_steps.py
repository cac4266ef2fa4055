"""The two halves together: how they are learned, and how they score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from ..._data.interactions import Interactions
from ..._kernels import scoring
from ..._kernels.linalg import padded
from ..._kernels.memory import Floats, Indices, aligned_empty, round_up
from ..._kernels.threads import Workers
from ..._ranking.scores import COLUMN_MULTIPLE
from ..factors import Factors, is_bounded
from .opinion import OpinionHalf, OpinionObjective
from .seen import SeenHalf, SeenObjective

_SOFTNESS = 0.03  # for an item of the mean length


@dataclass(frozen=True)
class Opinion:
    factors: Factors
    objective: OpinionObjective
    link: tuple[float, float]  # the slope and intercept that calibrate its logits
    softness: float  # how unsure a seen score is, for each unit of its item's length


@dataclass(frozen=True)
class TwoSteps:
    """Without dislikes there is no second step, and the score is the seen half's."""

    seen: Factors
    objective: SeenObjective
    opinion: Opinion | None

    @property
    def parts(self) -> tuple[Factors, ...]:
        return (self.seen, self.opinion.factors) if self.opinion else (self.seen,)

    def with_parts(self, parts: Sequence[Factors], history: Interactions) -> "TwoSteps":
        return TwoSteps(parts[0], self.objective, self.opinion and replace(self.opinion, factors=parts[1]))

    def like_chances(self, users: Indices, items: Indices) -> np.ndarray:
        if not self.opinion:
            return np.ones(len(users))
        slope, intercept = self.opinion.link
        return np.asarray(expit(slope * self.opinion.factors.logits[0].pairs(users, items).astype(float) + intercept))

    def pairs(self, users: Indices, items: Indices, dislike_cost: float) -> Floats:
        return self.combine(
            *(part.logits[0].pairs(users, items) for part in self.parts), items=items, dislike_cost=dislike_cost
        )

    def combine(self, *halves: np.ndarray, items: Indices, dislike_cost: float) -> Floats:
        """Scores, from those of each half."""
        if not self.opinion:
            return halves[0]
        scores, logits = (padded(half[None]) for half in halves)
        lengths = padded(np.broadcast_to(self.seen.item_lengths[items], (1, len(halves[0]))))[0]
        scoring.two_steps(scores, logits, lengths, self.opinion.softness, *self.opinion.link, dislike_cost)
        return scores[0, : len(halves[0])]

    def block(self, users: Indices, out: Floats, dislike_cost: float) -> None:
        self.seen.logits[0].block(users, out)
        if self.opinion:
            logits = aligned_empty(out.shape)
            self.opinion.factors.logits[0].block(users, logits)
            width = round_up(len(self.seen.items.vectors), COLUMN_MULTIPLE)  # a block may have columns for other items
            scoring.two_steps(
                out, logits, self.seen.item_lengths[:width], self.opinion.softness, *self.opinion.link, dislike_cost
            )


class TwoStepSolver:
    """The halves know only the ids with history; the state has a row for every id."""

    def __init__(self, interactions: Interactions, seen: SeenHalf, opinion: OpinionHalf | None) -> None:
        self._seen, self._opinion, self._n_rows = seen, opinion, len(interactions)
        self._places = [np.where(warm, np.cumsum(warm) - 1, -1) for warm in interactions.warm]

    def epoch(self, rng: np.random.Generator, workers: Workers) -> float:
        loss = self._seen.epoch(workers)
        if self._opinion and not self.has_diverged():
            loss += self._opinion.epoch(self._seen.factors(), workers)
        return loss / self._n_rows

    def has_diverged(self) -> bool:
        return not is_bounded(*(half.tables[1] for half in (self._seen, self._opinion) if half))

    def state(self) -> TwoSteps:
        def whole(factors: Factors) -> Factors:
            return replace(
                factors, users=factors.users.take(self._places[0]), items=factors.items.take(self._places[1])
            )

        half, seen = self._opinion, self._seen.factors()
        softness = _SOFTNESS / max(float(seen.item_lengths[:-COLUMN_MULTIPLE].mean()), 1e-6)
        opinion = Opinion(whole(half.factors()), half.objective, half.link(), softness) if half else None
        return TwoSteps(whole(seen), self._seen.objective, opinion)
