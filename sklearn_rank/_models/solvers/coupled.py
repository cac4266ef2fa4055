"""PRFM's two parts: how they are learned together, and which of them scores a pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._data.interactions import Interactions
from ..._kernels.memory import Floats, Indices, round_up
from ..._ranking.scores import COLUMN_MULTIPLE, DotProducts
from ..factors import Factors
from .machine import MachineSettings
from .samplers import AdaptiveSampler
from .triples import Loss, TripleSolver


@dataclass(frozen=True)
class CoupledFactors:
    """The latent factors score the pairs whose user and item have history, and the machine all others."""

    latent: Factors
    machine: Factors
    warm_users: NDArray[np.bool_]  # each ends in False, for unknown ids (-1)
    warm_items: NDArray[np.bool_]

    def __reduce__(self) -> tuple[Any, ...]:
        return CoupledFactors, (self.latent, self.machine, self.warm_users, self.warm_items)

    @classmethod
    def of(cls, latent: Factors, machine: Factors, history: Interactions) -> "CoupledFactors":
        return cls(latent, machine, *(np.append(warm, False) for warm in history.warm))

    @property
    def parts(self) -> tuple[Factors, ...]:
        return self.latent, self.machine

    def with_parts(self, parts: Sequence[Factors], history: Interactions) -> "CoupledFactors":
        return self.of(parts[0], parts[1], history)

    def tables(self) -> tuple[Floats, Floats]:
        """A row for each user and item, whose dot products are the scores."""
        latent, machine = self.latent.logits[0], self.machine.logits[0]
        users, items = self.warm_users[:, None], self.warm_items[:, None]
        if not any(self.machine.features):
            return latent.user_vectors, latent.item_vectors
        return (
            np.hstack([latent.user_vectors * users, machine.user_vectors * users, machine.user_vectors * ~users]),
            np.hstack([latent.item_vectors * items, machine.item_vectors * ~items, machine.item_vectors]),
        )

    @cached_property
    def _for_cold_items(self) -> tuple[NDArray[np.intp], DotProducts]:
        cold, machine = np.flatnonzero(~self.warm_items), self.machine.logits[0]
        return cold[:-1], DotProducts(machine.user_vectors, machine.item_vectors[cold])

    def pairs(self, users: Indices, items: Indices) -> Floats:
        scores, cold = self.latent.logits[0].pairs(users, items), ~(self.warm_users[users] & self.warm_items[items])
        scores[cold] = self.machine.logits[0].pairs(users[cold], items[cold])
        return scores

    def block(self, users: Indices, out: Floats) -> None:
        self.latent.logits[0].block(users, out)
        cold_items, for_cold_items = self._for_cold_items
        if len(cold_items):
            scores = np.empty((len(users), round_up(len(cold_items), COLUMN_MULTIPLE)), dtype=np.float32)
            for_cold_items.block(users, scores)
            out[:, cold_items] = scores[:, : len(cold_items)]
        if (cold := ~self.warm_users[users]).any():
            scores = out[cold]
            self.machine.logits[0].block(users[cold], scores)
            out[cold] = scores


class CoupledSolver(TripleSolver):
    def __init__(
        self,
        likes: Interactions,
        latent: tuple[Factors, MachineSettings],
        machine: tuple[Factors, MachineSettings],
        loss: Loss,
        rank_scale: float | None,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(likes, loss, rng)
        self._latent, self._machine = self._add_machine(*latent), self._add_machine(*machine)
        if rank_scale and (design := likes.designs[1]) and design.matrix.shape[1]:
            self.draw = AdaptiveSampler(self.grid, design.matrix, self._machine, rank_scale).draw

    def state(self) -> CoupledFactors:
        return CoupledFactors.of(self._latent.state(), self._machine.state(), self._likes)
