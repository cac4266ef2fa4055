"""alpha="auto": a walk along the seen half's penalty, judged on a slice of the training rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..._data.holdout import sample_of_users
from ..._data.interactions import Interactions
from ..._kernels.threads import Workers
from ..._ranking.scores import DotProducts, Ranker
from ...metrics._protocol import Evaluation
from ..factors import Factors
from .rows import both_sides
from .seen import SeenHalf, SeenObjective

USUAL_ALPHA = 0.44
_MAX_STEPS = 4
# A step, and the share that it must gain. Fewer rows and epochs both flatter a high penalty.
_DIRECTIONS = (1 / 1.3, -0.012), (1.3, 0.04)
_FIRST_EPOCHS, _STEP_EPOCHS = 7, 3
_METRIC = "ndcg@20"
_HELD_OUT = 0.15  # of a judged user's rows
_JUDGED_ITEMS = 4096  # at most: the most seen, which fill the tops of lists.
_FEWEST_ROWS = 1000  # held out, to tell penalties apart


def choose_alpha(
    pairs: Interactions,
    start: Factors,
    objective: Callable[..., SeenObjective],
    rng: np.random.Generator,
    workers: Workers,
) -> float:
    """Every id of `pairs` has history."""
    head = np.zeros(len(pairs.items), dtype=bool)
    head[np.argsort(-pairs.item_degrees, kind="stable")[:_JUDGED_ITEMS]] = True
    judged, own = sample_of_users(pairs, rng)
    held_out = rng.random(len(own), dtype=np.float32) < _HELD_OUT
    everyone = np.ones(len(own.users), dtype=bool)
    seen, test = (own.select(rows).within(everyone, head) for rows in (~held_out, held_out))
    if len(test) < _FEWEST_ROWS:
        return USUAL_ALPHA
    training = pairs.without(own.select(held_out))
    evaluation = Evaluation(seen, replace(test, signs=np.ones_like(test.signs)), _METRIC)
    rows = both_sides(training)

    def walk(start: Factors, alpha: float, n_epochs: int) -> tuple[Factors, float]:
        half = SeenHalf(training, rows, start, objective(training, rows, alpha))
        for _ in range(n_epochs):
            half.epoch(workers)
        users, items = (
            np.pad(table[kept], ((0, 1), (0, 0))) for table, kept in zip(half.tables, (judged, head), strict=True)
        )
        scores = evaluation.per_user(Ranker(seen, DotProducts(users, items).block, workers.n_threads))[_METRIC]
        return half.factors(), float(np.nanmean(scores))

    start, _ = walk(start, USUAL_ALPHA, _FIRST_EPOCHS - _STEP_EPOCHS)
    usual_score = walk(start, USUAL_ALPHA, _STEP_EPOCHS)[1]
    for step, margin in _DIRECTIONS:
        # The first neighbours get as many epochs as the usual value had, so that convergence is not taken for a gain.
        alpha, factors, best = USUAL_ALPHA, start, usual_score
        for _ in range(_MAX_STEPS):
            factors, score = walk(factors, alpha * step, _STEP_EPOCHS)
            if score <= (1 + margin) * best:
                break
            alpha, best = alpha * step, score
        if alpha != USUAL_ALPHA:
            return alpha
    return USUAL_ALPHA
