"""The adaptive sampler of Guo et al."""

from typing import Any

import numpy as np
from scipy import sparse

from ..._kernels import rivals
from ..._kernels.memory import Indices, compressed
from .grid import Block, Grid
from .machine import Machine


class AdaptiveSampler:
    """Draws a rival from the feature that best explains a like, near the top of that feature's list of items.

    A list holds all items, by falling value and then by falling likes, but only those with the feature are stored.
    """

    def __init__(self, grid: Grid, design: sparse.csr_array, machine: Machine, rank_scale: float) -> None:
        self._grid, self._machine = grid, machine
        design = design[grid.item_order]
        self._by_item = compressed(design)
        tie_order = np.argsort(-grid.item_degrees, kind="stable").astype(np.int32)
        indptr, ranks, values = compressed(design[tie_order].tocsc())
        features = np.repeat(np.arange(len(indptr) - 1), np.diff(indptr))
        members = tie_order[ranks[np.lexsort((-values, features))]]
        n_positive = np.bincount(features[values > 0], minlength=len(indptr) - 1).astype(np.int32)
        absent_before = (ranks - (np.arange(len(ranks)) - indptr[features])).astype(np.int32)
        self._lists: dict[str, Any] = {
            "list_indptr": indptr,
            "members": members,
            "n_positive": n_positive,
            "absent_before": absent_before,
            "tie_order": tie_order,
            "rank_scale": rank_scale,
        }

    def draw(self, block: Block, seed: int) -> Indices:
        users, items, half = self._grid.users[block.rows], self._grid.items[block.rows], self._machine.items
        drawn, (indptr, features, values) = np.empty_like(items), self._by_item
        model = half.parameters[half.n_ids :], self._machine.users.embeddings
        rivals.draw_adaptive(users, items, indptr, features, values, *model, seed=seed, rivals_out=drawn, **self._lists)
        return drawn
