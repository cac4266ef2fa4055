"""Descent of factorization machines on batches of (user, like, rival) triples."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..._data.interactions import Interactions
from ..._kernels import rivals
from ..._kernels.memory import Floats, Indices, side_by_side
from ..._kernels.threads import Workers
from ..factors import Factors
from .grid import Block, Grid, Places
from .machine import Machine, MachineSettings

# From each machine's scores of (like, rival) and the triples' weights: the loss, and its slope along each score.
Loss = Callable[[list[Floats], Floats], tuple[float, list[Floats]]]

_CHUNK_ROWS = 16_384  # of one task
_MAX_BATCHES = 16


class Chunk(NamedTuple):
    """Some of a batch's likes: their rows in the grid, and copies of those that lie together in memory."""

    rows: slice
    users: Indices
    items: Indices
    weights: Floats


# From some likes and a seed: their rivals, and the triples' weights.
Sampler = Callable[[Chunk, int], tuple[Indices, Floats]]


class TripleSolver:
    """Each batch is every n-th like, scored against a snapshot; then every machine takes one step."""

    def __init__(self, likes: Interactions, loss: Loss, rng: np.random.Generator) -> None:
        self.grid, self._likes, self._loss = Grid(likes, Places.deal(likes, 1, rng)), likes, loss
        self.grid.normalise_weights()
        # A step visits every id, so sparse data gets fewer batches.
        n_ids = len(self.grid.user_order) + len(self.grid.item_order)
        stride = min(max(len(likes) // n_ids, 4), _MAX_BATCHES, len(likes))
        span = _CHUNK_ROWS * stride
        self._batches = [
            [self._chunk(slice(at, at + span, stride)) for at in range(first, len(likes), span)]
            for first in range(stride)
        ]
        self._indptr = np.r_[0, np.cumsum(self.grid.user_degrees)]
        self.draw: Callable[[Block, int], Indices] = self.grid.draw_rivals
        self.machines: list[Machine] = []

    def _chunk(self, rows: slice) -> Chunk:
        return Chunk(
            rows, self.grid.users[rows].copy(), self.grid.items[rows].copy(), self.grid.signed_weights[rows].copy()
        )

    def _add_machine(self, start: Factors, settings: MachineSettings) -> Machine:
        self.machines.append(Machine(self.grid, self._likes, start, settings, len(self._batches)))
        return self.machines[-1]

    def _sampler(self, rng: np.random.Generator, workers: Workers) -> Sampler:
        """For one epoch. Here all its rivals are drawn at once."""
        everything = self.grid.columns[0][0]
        chunk = max(_CHUNK_ROWS, len(self.grid.item_order))  # a task sets up a cell for each item
        bounds = np.unique(np.r_[self._indptr[self.grid.users[::chunk]], len(self._likes)]).tolist()
        blocks = [everything._replace(rows=slice(*ends)) for ends in pairwise(bounds)]
        seeds = rng.integers(2**63, size=len(blocks)).tolist()
        drawn = np.concatenate(workers.map(lambda task: self.draw(*task), list(zip(blocks, seeds, strict=True))))
        return lambda chunk, seed: (drawn[chunk.rows], chunk.weights)

    def epoch(self, rng: np.random.Generator, workers: Workers) -> float:
        sampler, total = self._sampler(rng, workers), 0.0
        for batch in rng.permutation(len(self._batches)):
            chunks = [(chunk, int(rng.integers(2**63))) for chunk in self._batches[batch]]
            losses, *parts = zip(*workers.map(partial(self._slopes, sampler), chunks), strict=True)
            users, items, *slopes = map(np.concatenate, parts)
            for machine, own in zip(self.machines, slopes, strict=True):
                machine.step(users, items, own, workers)
            total += sum(losses)
        return total / len(self._likes)

    def _slopes(self, sampler: Sampler, task: tuple[Chunk, int]) -> tuple[Any, ...]:
        """The loss; then for the like and the rival of each row in turn: user, item, each machine's slope."""
        chunk, seed = task
        against, weights = sampler(chunk, seed)
        users, items = side_by_side(chunk.users, chunk.users).ravel(), side_by_side(chunk.items, against).ravel()
        with np.errstate(all="ignore"):  # divergence is reported after the epoch
            scores = [machine.scores(users, items).reshape(-1, 2) for machine in self.machines]
            loss, slopes = self._loss(scores, weights * (items[::2] != items[1::2]))
        return loss, users, items, *(each.ravel() for each in slopes)

    def has_diverged(self) -> bool:
        return any(machine.has_diverged() for machine in self.machines)


class MachineSolver(TripleSolver):
    """One machine, with uniform rivals."""

    def __init__(
        self, likes: Interactions, start: Factors, settings: MachineSettings, loss: Loss, rng: np.random.Generator
    ) -> None:
        super().__init__(likes, loss, rng)
        self._machine = self._add_machine(start, settings)

    def state(self) -> Factors:
        return self._machine.state()


class WarpSolver(MachineSolver):
    """Draws until a rival comes too close, and weights it by the rank that the number of draws suggests."""

    def __init__(
        self,
        likes: Interactions,
        start: Factors,
        settings: MachineSettings,
        loss: Loss,
        max_draws: int,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(likes, start, settings, loss, rng)
        self._max_draws, n_items = max_draws, len(self.grid.item_order)
        ranks = n_items / np.arange(max_draws + 1).clip(1)
        self._weight_of_draws = (np.log1p(ranks) / np.log1p(n_items)).astype(np.float32)

    def _sampler(self, rng: np.random.Generator, workers: Workers) -> Sampler:
        return self._violators

    def _violators(self, chunk: Chunk, seed: int) -> tuple[Indices, Floats]:
        users, items = chunk.users, chunk.items
        against, n_draws = np.empty_like(items), np.empty_like(items)
        tables = self._machine.users.embeddings, self._machine.items.embeddings
        rivals.draw_violators(
            users, items, self._indptr, self.grid.items, *tables, self._max_draws, seed, against, n_draws
        )
        return against, chunk.weights * self._weight_of_draws.take(n_draws)
