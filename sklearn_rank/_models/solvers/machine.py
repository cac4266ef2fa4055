"""A second-order factorization machine on a user's and an item's features, concatenated.

Its prediction splits into intercept + user's part + item's part + user's vector . item's vector. So each id is
embedded once for a batch of rows, and the batch's slopes go back to the features once: a row costs two dot
products however many features it has.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._data.design import Design
from ..._data.interactions import Interactions
from ..._kernels import adagrad, machine, scoring
from ..._kernels.memory import Floats, Indices, aligned_empty, aligned_zeros, compressed, round_up
from ..._kernels.threads import Workers
from ..factors import Factors, Side, is_bounded
from .grid import Grid
from .priors import RIDGE, feature_costs

_STEP_ROWS = 2048  # of one task, whose slopes then stay in the cache
_FLOOR = 0.1  # under AdaGrad's sums, so that an id does not take full steps on next to no evidence
_FEATURE_DRAG = 5.0  # how many times slower than its ids a feature learns, beside them
_MAX_FEATURE_STEP = 0.05  # times its visits in a batch


class MachineSettings(NamedTuple):
    rate: float
    alpha: float  # paid at each visit
    bias_alpha: float | None  # None leaves the machine without weights
    feature_alpha: float
    use_ids: bool
    adapts: bool = True  # by AdaGrad


class Half:
    """The users' or the items' half. Its parameters are a row for each id with history, then for each feature."""

    def __init__(
        self,
        order: Indices,
        design: Design | None,
        start: Side,
        feature_start: Side | None,
        visits: Floats,
        score_cell: int,
        settings: MachineSettings,
    ) -> None:
        self._order, self._score_cell, self._settings, self._design = order, score_cell, settings, design
        self._n_components = start.vectors.shape[2]
        self._width = round_up(self._n_components, machine.N_LANES)
        features = design.matrix if design else sparse.csr_array((len(start.vectors), 0), dtype=np.float32)
        self.n_ids = len(order) if settings.use_ids or not features.shape[1] else 0
        ids = sparse.csr_array(
            (np.ones(self.n_ids, np.float32), (order[: self.n_ids], np.arange(self.n_ids))),
            (features.shape[0], self.n_ids),
        )
        self._whole = sparse.hstack([ids, features], format="csr")
        self._rows, self._columns = compressed(self._whole[order]), compressed(self._whole[order].tocsc())

        step, n_parameters = self._width + machine.N_LANES, self._whole.shape[1]
        self.parameters, self._squares = aligned_zeros((n_parameters, step)), aligned_zeros((n_parameters, step))
        self.embeddings, self._pulls = aligned_zeros((len(order), step)), aligned_zeros((len(order), step))
        self._norms = np.zeros(n_parameters, dtype=np.float32)
        # A feature pays what its ids would for the same contribution, and something on top.
        energies = features[order].power(2)
        shared_visits = visits @ energies + RIDGE * visits.mean()
        self._row_penalties = np.r_[visits[: self.n_ids], settings.feature_alpha * shared_visits].astype(np.float32)
        self._column_penalties = np.where(
            np.arange(step) < self._width, settings.alpha, settings.bias_alpha or 0
        ).astype(np.float32)
        self._load(start, feature_start)
        if self.n_ids:
            # A feature's slope sums those of its ids. Stepping by their mean keeps it from running ahead of them.
            # Nor may a step overshoot, as it would for a feature with a great many visits.
            by_ids = _FEATURE_DRAG * _FLOOR**0.5 * (energies.sum(axis=0) + RIDGE)
            floors = (by_ids + settings.rate * shared_visits / _MAX_FEATURE_STEP) ** 2
            np.maximum(self._squares[self.n_ids :], floors[:, None], out=self._squares[self.n_ids :])

    def _side(self, table: Floats, bias_cell: int, squares: Floats) -> Side:
        return Side(table[:, None, : self._n_components], table[:, self._width + bias_cell, None], squares[:, None])

    def _load(self, start: Side, feature_start: Side | None) -> None:
        """A `Side` holds embeddings, so an id's own parameters are what its features leave to explain."""
        own = self._side(self.parameters[: self.n_ids], 0, self._squares[: self.n_ids])
        embedded = self._side(self.embeddings[: self.n_ids], self._score_cell, self._squares[: self.n_ids])
        target = Side(*(array[self._order[: self.n_ids]] for array in start))
        if feature_start:
            self._side(self.parameters[self.n_ids :], 0, self._squares[self.n_ids :]).copy_from(feature_start)
        own.copy_from(target._replace(vectors=0 * target.vectors, biases=0 * target.biases))
        self._embed_all()
        own.vectors[:] = target.vectors - embedded.vectors
        self._embed_all()  # the vectors' interactions are part of the score
        own.biases[:] = target.biases - embedded.biases
        self._embed_all()

    def _embed_all(self) -> None:
        machine.squared_norms(self.parameters, self._norms)
        self.embed(slice(0, len(self._order)))

    def embed(self, rows: slice) -> None:
        indptr, features, values = self._rows
        arrays = indptr[rows.start : rows.stop + 1], features, values, self.parameters, self._norms
        machine.embed(*arrays, self._score_cell, self.embeddings[rows])

    def gather(self, rows: slice, own: Indices, others: Indices, slopes: Floats, other: "Half") -> None:
        machine.gather_pulls(
            own, others, slopes, other.embeddings, rows.start, self.embeddings[rows], self._pulls[rows]
        )

    def slopes(self, rows: slice) -> Floats:
        indptr, ids, values = self._columns
        slopes = aligned_empty(self.parameters[rows].shape)
        machine.back_propagate(
            indptr[rows.start : rows.stop + 1], ids, values, self._pulls, self.parameters[rows], slopes
        )
        if self._settings.bias_alpha is None:
            slopes[:, self._width] = 0
        return slopes

    def step(self, rows: slice) -> None:
        tables = self.parameters[rows], self._squares[rows], self.slopes(rows)
        penalties = self._row_penalties[rows], self._column_penalties
        adagrad.step(*tables, None, *penalties, self._settings.rate, _FLOOR, self._settings.adapts)
        machine.squared_norms(self.parameters[rows], self._norms[rows])

    def sides(self) -> tuple[Side, Side | None]:
        """Every id's embedding, and the features' parameters."""
        embeddings = np.empty((self._whole.shape[0], self.parameters.shape[1]), dtype=np.float32)
        machine.embed(*compressed(self._whole), self.parameters, self._norms, self._score_cell, embeddings)
        squares = np.zeros_like(embeddings)
        squares[self._order[: self.n_ids]] = self._squares[: self.n_ids]
        features = self._side(self.parameters[self.n_ids :].copy(), 0, self._squares[self.n_ids :].copy())
        return self._side(embeddings, self._score_cell, squares), features if self._design else None


class Machine:
    """Takes users and items by their places in a grid."""

    def __init__(
        self, grid: Grid, likes: Interactions, start: Factors, settings: MachineSettings, n_batches: int
    ) -> None:
        halves = zip(
            (grid.user_order, grid.item_order),
            likes.designs,
            (start.users, start.items),
            start.features,
            grid.visits(),
            feature_costs(likes, settings.feature_alpha) if settings.use_ids else (settings.feature_alpha,) * 2,
            strict=True,
        )
        self.users, self.items = (
            Half(
                order,
                design if features else None,
                side,
                features,
                visits / np.float32(n_batches),
                cell,
                settings._replace(feature_alpha=cost),
            )
            for cell, (order, design, side, features, visits, cost) in enumerate(halves, start=1)
        )
        self.intercept = float(start.intercepts[0])
        self._has_intercept = settings.bias_alpha is not None

    def scores(self, users: Indices, items: Indices) -> Floats:
        scores = np.empty(len(users), dtype=np.float32)
        scoring.score_pairs(self.users.embeddings, self.items.embeddings, users, items, scores)
        scores += self.intercept - 1
        return scores

    def gather(self, users: Indices, items: Indices, slopes: Floats, workers: Workers) -> None:
        def gather(half: Half, rows: slice) -> None:
            own, others, other = (users, items, self.items) if half is self.users else (items, users, self.users)
            half.gather(rows, own, others, slopes, other)

        self._in_parts(gather, "embeddings", workers)

    def step(self, users: Indices, items: Indices, slopes: Floats, workers: Workers) -> None:
        """One AdaGrad step against the slopes of a batch of pairs' predictions."""
        self.gather(users, items, slopes, workers)
        self._in_parts(Half.step, "parameters", workers)
        self._in_parts(Half.embed, "embeddings", workers)
        if self._has_intercept:  # for a squared error, half of Newton's step
            self.intercept -= float(slopes.mean(dtype=np.float64)) / 2

    def _in_parts(self, work: Callable[[Half, slice], None], table: str, workers: Workers) -> None:
        """Each row is written by one task, in one order, so the number of parts changes no bit."""
        tasks = []
        for half in (self.users, self.items):
            n_rows = len(getattr(half, table))
            size = -(-n_rows // ((workers.n_threads + 1) // 2))
            size = min(size, _STEP_ROWS) if work is Half.step else size
            tasks += [(half, slice(start, min(start + size, n_rows))) for start in range(0, n_rows, size)]
        workers.map(lambda task: work(*task), tasks)

    def has_diverged(self) -> bool:
        return not is_bounded(self.users.parameters, self.items.parameters)

    def state(self) -> Factors:
        users, user_features = self.users.sides()
        items, item_features = self.items.sides()
        return Factors(users, items, np.array([self.intercept], dtype=np.float32), (user_features, item_features))
