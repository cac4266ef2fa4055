"""The factorization machines' kernels and samplers, against their definitions."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.special import expit

from sklearn_rank import FM, PRFM, RankFM, _kernels
from sklearn_rank._data.intake import training_interactions
from sklearn_rank._data.tables import read_table
from sklearn_rank._kernels.threads import Workers
from sklearn_rank._models.factors import random_factors
from sklearn_rank._models.solvers import machine as machine_module
from sklearn_rank._models.solvers import samplers
from sklearn_rank._models.solvers.grid import Grid, Places
from sklearn_rank._models.solvers.machine import Machine, MachineSettings

from . import twins

K = 5


@pytest.fixture(params=_kernels.SUPPORTED, autouse=True)
def instructions(request, monkeypatch):
    monkeypatch.setattr(machine_module, "machine", _kernels.load("machine", request.param))
    monkeypatch.setattr(machine_module, "adagrad", _kernels.load("adagrad", request.param))
    monkeypatch.setattr(samplers, "rivals", _kernels.load("rivals", request.param))
    return request.param


class Setting:
    """A machine with random parameters, and the same numbers as dense arrays, users first."""

    def __init__(self, use_ids):
        rng = self.rng = np.random.default_rng(0)
        pairs = np.argwhere(rng.random((6, 12)) < np.linspace(0.2, 0.6, 12))
        features = [rng.normal(size=shape) * (rng.random(shape) < 0.5) for shape in ((6, 3), (12, 5))]
        self.likes = training_interactions(read_table(pairs)).with_features(*features)
        self.grid = Grid(self.likes, Places.deal(self.likes, 1, rng))
        start = replace(random_factors(self.likes, np.zeros(1), K, 0.5, 0.5, rng), intercepts=np.array([0.3]))
        for side in (start.users, start.items, *start.features):
            side.biases[:] = rng.normal(size=side.biases.shape)
        self.machine = Machine(self.grid, self.likes, start, MachineSettings(0.1, 0, 0, 0, use_ids), 1)

        self.halves, orders = (self.machine.users, self.machine.items), (self.grid.user_order, self.grid.item_order)
        self.designs = [
            np.c_[np.eye(len(order))[:, : half.n_ids], design.matrix[order].toarray()]
            for half, design, order in zip(self.halves, self.likes.designs, orders, strict=True)
        ]
        self.bias_cell = -machine_module.machine.N_LANES
        self.parameters = np.concatenate([half.parameters for half in self.halves]).astype(float)
        self.intercept = np.array([0.3])

    def predict(self, users, items):
        rows = np.c_[self.designs[0][users], self.designs[1][items]]
        weights, vectors = self.parameters[:, self.bias_cell], self.parameters[:, :K]
        return twins.factorization_machine(rows, self.intercept, weights, vectors)


def log_sigmoid(values):
    return -np.logaddexp(0, -values)


@pytest.mark.parametrize("use_ids", [True, False])
@pytest.mark.parametrize("name", ["FM", "RankFM", "WARP", "PRFM"])
def test_predictions_and_gradients(name, use_ids):
    setting = Setting(use_ids)
    rng, machine = setting.rng, setting.machine
    users = rng.integers(len(setting.designs[0]), size=30, dtype=np.int32).repeat(2)
    items = rng.integers(len(setting.designs[1]), size=60, dtype=np.int32)
    weights, latent = rng.random(30, dtype=np.float32), rng.standard_normal((30, 2), dtype=np.float32)
    scores = machine.scores(users, items)
    assert_allclose(scores, setting.predict(users, items), atol=1e-5)

    model, definition = {
        "FM": (FM(), lambda p, q: ((p - 1) ** 2 + q**2) / 2),
        "RankFM": (RankFM(), lambda p, q: -log_sigmoid(p - q)),
        "WARP": (RankFM(loss="warp"), lambda p, q: np.maximum(1 + q - p, 0)),
        "PRFM": (PRFM(), lambda p, q: ((p - latent[:, 0]) ** 2 + (q - latent[:, 1]) ** 2) / 2),
    }[name]
    slopes = model._loss([latent, scores.reshape(-1, 2)][name != "PRFM" :], weights)[1][-1].ravel()
    with Workers(3) as workers:
        machine.gather(users, items, slopes, workers)
    found = np.concatenate([half.slopes(slice(0, len(half.parameters))) for half in setting.halves])

    def loss():
        return weights @ definition(*setting.predict(users, items).reshape(-1, 2).T)

    cells = [(row, column) for row in range(len(found)) for column in (*range(K), setting.bias_cell)]
    numeric = twins.numeric_gradient(loss, setting.parameters, cells)
    assert_allclose([found[cell] for cell in cells], numeric, atol=1e-4, rtol=1e-4)
    assert slopes.sum() == pytest.approx(twins.numeric_gradient(loss, setting.intercept, [0])[0], abs=1e-4)

    # Guo et al.'s point: a pairwise loss alone gives these no gradient.
    unreachable = np.abs(np.r_[slopes.sum(), found[: len(machine.users.parameters), setting.bias_cell]])
    assert unreachable.max() < 1e-6 if isinstance(model, RankFM) else unreachable.min() > 1e-3


@pytest.mark.parametrize("pair_weight", [True, False])
def test_prfm_latent_gradient(pair_weight):
    rng = np.random.default_rng(0)
    (latent, machine), weights = rng.normal(size=(2, 20, 2)), rng.random(20)
    lead = machine[:, 0] - machine[:, 1]
    pair_weights = np.where(lead > 0, 1 + expit(lead), 1 - expit(lead)) if pair_weight else 1

    def loss():
        ranking = -pair_weights * log_sigmoid(latent[:, 0] - latent[:, 1])
        return weights @ (ranking + 0.3 / 2 * ((machine - latent) ** 2).sum(axis=1))

    found, (slopes, _) = PRFM(coupling=0.3, pair_weight=pair_weight)._loss([latent, machine], weights)
    assert found == pytest.approx(loss())
    assert_allclose(slopes.ravel(), twins.numeric_gradient(loss, latent, np.ndindex(20, 2)), atol=1e-5)


def test_fitted_prfm_has_user_weights_and_rankfm_has_none(world):
    options = {"max_iter": 3, "user_features": world.user_features, "item_features": world.item_features}
    prfm, rankfm = (model(8, **options).fit(world.interactions) for model in (PRFM, RankFM))
    assert abs(prfm.intercept_) > 1e-3
    assert (prfm.feature_weights_.query("side == 'user'").weight != 0).all()
    assert (rankfm.feature_weights_.query("side == 'user'").weight == 0).all()


@pytest.mark.parametrize("rank_scale", [3.0, 50.0])
def test_adaptive_draws_follow_algorithm_one(rank_scale):
    setting = Setting(use_ids=False)
    grid, n_user_features = setting.grid, setting.designs[0].shape[1]
    sampler = samplers.AdaptiveSampler(grid, setting.likes.designs[1].matrix, setting.machine, rank_scale)
    drawn = np.array([sampler.draw(grid.columns[0][0], seed) for seed in range(3000)])
    of_users, of_items = np.split(setting.parameters, [n_user_features])
    by_likes, p_values = np.argsort(-grid.item_degrees, kind="stable"), []
    for row, (user, item) in enumerate(zip(grid.users, grid.items, strict=True)):
        if setting.designs[1][item].any():
            affinities = of_items[:, setting.bias_cell] + of_items[:, :K] @ (setting.designs[0][user] @ of_users[:, :K])
            likes = grid.items[grid.users == user]
            chances = twins.adaptive_chances(setting.designs[1], likes, item, affinities, by_likes, rank_scale)
            counts = np.bincount(drawn[:, row][drawn[:, row] != item], minlength=len(chances))
            assert counts.sum() > 2900
            assert not counts[likes].any()
            p_values.append(stats.chisquare(counts[chances > 0], counts.sum() * chances[chances > 0]).pvalue)
    assert len(p_values) > 15
    assert min(p_values) > 1e-4


def test_warp_draws_uniformly_among_the_violators(instructions):
    users, items = np.zeros((1, 8), np.float32), np.zeros((8, 8), np.float32)
    users[0, 0], items[:, 0] = 1, [5, 9, 4.5, 7, 3.9, 0, 0, 1]  # item 1 is liked too, so only 2 and 3 will do
    rows, (rivals, draws) = np.zeros(20_000, np.int32), np.empty((2, 20_000), np.int32)
    likes = sparse.csr_array([[1, 1]])
    _kernels.load("rivals", instructions).draw_violators(
        rows, rows, np.int64(likes.indptr), likes.indices, users, items, 3, 0, rivals, draws
    )
    missed = 0.75**3
    assert_allclose(np.bincount(rivals) / len(rows), [missed, 0, (1 - missed) / 2, (1 - missed) / 2], atol=0.01)
    assert_allclose(np.bincount(draws[rivals > 0])[1:] / len(rows), 0.25 * 0.75 ** np.arange(3), atol=0.01)


def test_without_ids_equal_features_score_alike(votes):
    features = np.eye(3)[np.arange(150) % 3]
    for model in (FM, RankFM):
        scores = (
            model(4, use_ids=False, max_iter=3, item_features=features).fit(votes).predict([(0, 1), (0, 4), (0, 2)])
        )
        assert scores[0] == scores[1] != scores[2]
