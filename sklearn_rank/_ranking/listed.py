"""What the top-k lists hold, such that a tie at a list's end is not decided by ids."""

import threading
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from .._kernels.memory import Floats
from .engine import TopK


class Listed:
    """Collects the lists of the `counted` users, at several cutoffs.

    Where a list ends inside a tie, each tied item has the same chance of the open places, and those places get evenly
    spaced quantiles of the tied items' degrees.
    """

    def __init__(self, cutoffs: Iterable[int], counted: NDArray[np.bool_], degrees: NDArray[np.intp]) -> None:
        self._counted, self._degrees, self._lock = counted, degrees, threading.Lock()
        self._chances = {k: np.zeros(len(degrees)) for k in cutoffs}
        self._open: dict[int, list[tuple[np.ndarray, ...]]] = {k: [] for k in self._chances}  # users, places, degrees
        self._top = TopK(len(counted), min(max(self._chances, default=-1) + 1, len(degrees)))
        self._by_degree = degrees.argsort() if self._chances else degrees

    def reduce(self, rows: slice, block: Floats) -> None:
        if self._chances:
            self._top.reduce(rows, block)
        scores = self._top.scores[rows]
        for k in self._chances:
            if k < scores.shape[1] and len(cut := np.flatnonzero(scores[:, k - 1] == scores[:, k])):
                self._share_out(k, rows.start + cut, block[cut])

    def _share_out(self, k: int, users: NDArray[np.intp], block: Floats) -> None:
        edges = self._top.scores[users, k - 1, None]
        is_open, tied = self._top.scores[users, :k] == edges, (block == edges).take(self._by_degree, axis=1)
        (owners, columns), (rows, places) = np.divmod(np.flatnonzero(tied), tied.shape[1]), is_open.nonzero()
        n_open, n_tied, items = is_open.sum(axis=1), np.bincount(owners), self._by_degree[columns]
        quantiles = (places - (k - n_open[rows]) + 0.5) / n_open[rows]
        picks = (np.cumsum(n_tied) - n_tied)[rows] + (quantiles * n_tied[rows]).astype(np.intp)
        with self._lock:
            self._open[k].append((users[rows], places, self._degrees[items[picks]]))
            np.maximum.at(self._chances[k], items, (self._counted[users] * n_open / n_tied)[owners])

    def chances(self, k: int) -> NDArray[np.float64]:
        """For each item, its best chance of a place in any one list."""
        lists, chances = self._top.items[:, :k].copy(), np.append(self._chances[k], 0)
        for users, places, _ in self._open[k]:
            lists[users, places] = -1
        chances[lists[self._counted]] = 1
        return chances[:-1]

    def degrees(self, k: int) -> NDArray[np.float64]:
        """Of each user's listed items; a short list ends in NaN."""
        degrees = np.append(self._degrees, np.nan)[self._top.items[:, :k]]
        for users, places, quantiles in self._open[k]:
            degrees[users, places] = quantiles
        return np.asarray(degrees)
