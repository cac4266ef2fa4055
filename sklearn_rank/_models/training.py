"""The one training loop: epochs, progress, validation, stopping and divergence."""

import math
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np
from tqdm.auto import tqdm

from .._data.holdout import make_rng, split_for_validation
from .._data.interactions import Interactions
from .._kernels.threads import Workers
from .._ranking.scores import Ranker
from ..metrics._names import parse_metrics
from ..metrics._protocol import Evaluation
from .base import Recommender
from .cold import LOGIT_RULE, ColdRule, fill_cold
from .live.folding import Folder
from .live.stack import State
from .live.votes import VoteFolder

Learned = TypeVar("Learned", covariant=True)


class Solver(Protocol[Learned]):
    def epoch(self, rng: np.random.Generator, workers: Workers) -> float:
        """Make one pass, and return its loss."""

    def has_diverged(self) -> bool:
        """Whether the last epoch left numbers that no useful model has."""

    def state(self) -> Learned:
        """A copy of the parameters as they stand."""


class _Patience:
    """Counts the epochs since a figure last rose by more than a margin."""

    def __init__(self) -> None:
        self.best = -math.inf
        self.idle = 0

    def record(self, figure: float, margin: float) -> None:
        self.idle = 0 if figure > self.best + margin else self.idle + 1
        self.best = max(self.best, figure)


class IterativeRecommender(Recommender[State]):
    """A model that is learned in epochs. It supplies a solver."""

    _cold_rule: ClassVar[ColdRule] = LOGIT_RULE
    _prior_votes: ClassVar[float] = 4  # see `live.votes`

    max_iter: int
    tol: float | None
    early_stopping: bool
    scoring: str
    validation_fraction: float
    n_iter_no_change: int
    random_state: Any
    verbose: bool

    loss_curve_: list[float]
    validation_scores_: list[float]

    @abstractmethod
    def _start(self, interactions: Interactions, rng: np.random.Generator, **chosen: Any) -> Solver[State]:
        """A solver at its starting point: the fitted state where `_continues()`, else a random one."""

    def _choose(self, interactions: Interactions, rng: np.random.Generator) -> dict[str, Any]:
        """What parameters that may be "auto" come to. These go to `_start`, and become fitted attributes."""
        return {}

    def _learned_signs(self) -> tuple[int, ...]:
        return (1,)

    def _folder(self, history: Interactions, state: State, side: int) -> Folder:
        return VoteFolder.fit(history, state.parts, side, self._learned_signs(), self._prior_votes)

    def _learn(self, interactions: Interactions, validation: Interactions | None) -> dict[str, Any]:
        history = interactions  # with the rows that early stopping holds out

        def state_so_far() -> State:
            state = solver.state()
            # Without ids, a machine needs no help with those that have no history.
            for part in state.parts if getattr(self, "use_ids", True) else ():
                fill_cold(part, history, self._cold_rule)
            return state

        parse_metrics(self.scoring, to_maximise=True)
        seed = int(make_rng(self.random_state).integers(2**63))
        if self.early_stopping and validation is None:
            # A warm start must hold out the same rows again, or it would validate on rows that it has learned.
            seed = getattr(self, "_seed", seed) if self._continues() else seed
            interactions, validation = split_for_validation(interactions, self.validation_fraction, make_rng([seed, 1]))
        judge = None if validation is None else self._judge(interactions, validation)
        chosen = self._choose(interactions, make_rng([seed, 0]))
        solver = self._start(interactions, make_rng([seed, 0]), **chosen)

        losses = list(self.loss_curve_) if self._continues() else []
        scores = list(self.validation_scores_) if self._continues() else []
        patience, best = _Patience(), None
        progress = tqdm(total=self.max_iter, desc=type(self).__name__, unit="epoch", disable=not self.verbose)
        with progress, Workers(self.n_threads) as workers:
            for epoch in range(len(losses) + 1, len(losses) + 1 + self.max_iter):
                losses.append(self._checked_epoch(solver, epoch, make_rng([seed, 2, epoch]), workers))
                shown = {"loss": losses[-1]}
                if judge:
                    state = state_so_far()
                    scores.append(judge(state))
                    shown[self.scoring] = scores[-1]
                if self.early_stopping:
                    best = state if scores[-1] > patience.best else best
                    patience.record(scores[-1], self.tol or 0)
                else:
                    patience.record(-losses[-1], (self.tol or 0) * abs(losses[-1]))
                progress.set_postfix(shown, refresh=False)
                progress.update()
                if self.tol is not None and patience.idle >= self.n_iter_no_change:
                    break
        return {f"{name}_": value for name, value in chosen.items()} | {
            "_state": state_so_far() if best is None else best,
            "_seed": seed,
            "n_iter_": len(losses),
            "loss_curve_": losses,
            "validation_scores_": scores,
        }

    def _checked_epoch(self, solver: Solver[State], epoch: int, rng: np.random.Generator, workers: Workers) -> float:
        loss = solver.epoch(rng, workers)
        if not math.isfinite(loss) or solver.has_diverged():
            culprit = "learning_rate" if hasattr(self, "learning_rate") else "init_scale"
            raise ValueError(
                f"{type(self).__name__} diverged in epoch {epoch} at {culprit}={getattr(self, culprit)!r}, with a "
                f"loss of {loss:.3g}. Lower it, or raise alpha."
            )
        return loss

    def _judge(self, interactions: Interactions, validation: Interactions) -> Callable[[State], float]:
        evaluation = Evaluation(interactions, validation, self.scoring)

        def judge(state: State) -> float:
            ranker = Ranker(interactions, partial(self._score_block, state), self.n_threads)
            values = evaluation.per_user(ranker)[self.scoring]
            if np.isnan(values).all():
                raise ValueError(
                    f"scoring={self.scoring!r} is undefined on the validation rows: no user there has "
                    f"{evaluation.metrics[0].kind.needs}. Validate on more rows, or by another metric."
                )
            return float(np.nanmean(values))

        return judge
