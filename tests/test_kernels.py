"""Each kernel against its NumPy twin, on every instruction set that this processor runs."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.special import softmax

from sklearn_rank import _kernels
from sklearn_rank._data.intake import training_interactions
from sklearn_rank._data.tables import read_table
from sklearn_rank._kernels.memory import compressed, round_up
from sklearn_rank._kernels.threads import Workers, count_threads
from sklearn_rank._models.factors import Side
from sklearn_rank._models.solvers.grid import Grid, Places
from sklearn_rank._models.solvers.priors import Regression

from . import twins


@pytest.fixture(params=_kernels.SUPPORTED)
def load(request):
    return lambda kernel: _kernels.load(kernel, request.param)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def floats(rng, *shape, scale=0.5):
    return rng.normal(0, scale, shape).astype(np.float32)


def codes(rng, limit, size):
    return rng.integers(limit, size=size, dtype=np.int32)


def row_tables(rng, n_heads, width, squares=None, priors=False):
    tables = []
    for n_ids, heads in ((9, 1), (14, n_heads)):
        scalars = np.abs(floats(rng, n_ids, heads, 4))
        scalars[..., twins.SQUARES] = scalars[..., twins.SQUARES] if squares is None else squares
        tables += [floats(rng, n_ids, heads, width), scalars, floats(rng, n_ids, heads, width) if priors else None]
    return tables


def doubles(arrays):
    return [None if array is None else array.astype(np.float64) for array in arrays]


def assert_steps_follow_gradient(before, after, step, loss):
    for start, end in zip(before, after, strict=True):
        if start is None:
            continue
        is_scalars = start.shape[2] == 4
        cells = [cell for cell in np.ndindex(start.shape) if cell[2] == twins.BIAS or not is_scalars]
        moved = [(start[cell] - end[cell]) / step for cell in cells]
        assert_allclose(moved, twins.numeric_gradient(loss, start, cells), atol=0.01, rtol=0.01)


@pytest.mark.parametrize("hinge", [False, True])
@pytest.mark.parametrize(("n_rows", "width"), [(0, 8), (3, 8), (101, 24)])
@pytest.mark.parametrize("adapts", [False, True])
def test_pairwise_matches_twin(load, rng, adapts, hinge, n_rows, width):
    kernel = load("pairwise")
    rows = codes(rng, 9, n_rows), codes(rng, 14, n_rows), codes(rng, 14, n_rows), floats(rng, n_rows, scale=1)
    tables = row_tables(rng, 1, width, priors=hinge)
    expected, settings = doubles(tables), (0.2, 0.03, 0.05, 0.07, 0.11, hinge, not hinge, adapts)
    loss = twins.pairwise(kernel.N_LANES, *rows, *expected, *settings)
    assert kernel.descend(*rows, *tables, *settings) == pytest.approx(loss, rel=1e-5)
    for table, twin in zip(tables, expected, strict=True):
        if table is not None:
            assert_allclose(table, twin, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("hinge", [False, True])
def test_pairwise_gradient(load, rng, hinge):
    rows = codes(rng, 9, 20), codes(rng, 14, 20), codes(rng, 14, 20), floats(rng, 20, scale=1)
    tables = row_tables(rng, 1, 8, squares=1e8)  # so that every step is rate / 1e4
    U, _, _, V, scalars, _ = before = doubles(tables)
    load("pairwise").descend(*rows, *tables, 1.0, 0, 0, 0, 0, hinge, True)
    assert_steps_follow_gradient(before, tables, 1e-4, lambda: twins.pairwise_loss(*rows, U, V, scalars, hinge)[0])


def pointwise_rows(rng, n_rows, n_heads):
    masses = np.abs(floats(rng, n_rows, scale=1))
    return codes(rng, 9, n_rows), codes(rng, 14, n_rows), masses, floats(rng, n_rows), floats(rng, n_heads)


@pytest.mark.parametrize(("n_heads", "squared"), [(1, False), (2, False), (1, True)])
@pytest.mark.parametrize(("n_rows", "width"), [(0, 8), (3, 8), (101, 24)])
@pytest.mark.parametrize("adapts", [False, True])
def test_pointwise_matches_twin(load, rng, adapts, n_heads, squared, n_rows, width):
    kernel, rows, tables = (
        load("pointwise"),
        pointwise_rows(rng, n_rows, n_heads),
        row_tables(rng, n_heads, width, priors=n_rows > 3),
    )
    expected = doubles(tables)
    loss = twins.pointwise(kernel.N_LANES, *rows, *expected, 0.2, 0.3, 0.5, squared, adapts)
    assert kernel.descend(*rows, *tables, 0.2, 0.3, 0.5, squared, adapts) == pytest.approx(loss, rel=1e-5)
    for table, twin in zip(tables, expected, strict=True):
        if table is not None:
            assert_allclose(table, twin, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize(("n_heads", "squared"), [(1, False), (2, False), (1, True)])
def test_pointwise_gradient(load, rng, n_heads, squared):
    rows, tables = pointwise_rows(rng, 20, n_heads), row_tables(rng, n_heads, 8, squares=1e8)
    before = doubles(tables)
    load("pointwise").descend(*rows, *tables, 1.0, 0, 0, squared)
    assert_steps_follow_gradient(
        before, tables, 1e-4, lambda: twins.pointwise_loss(*rows, *before[:2], *before[3:5], squared)[0]
    )


@pytest.mark.parametrize("n_heads", [1, 2])
@pytest.mark.parametrize(("n_users", "n_items", "k", "scale"), [(1, 1, 1, 0.5), (7, 5, 3, 8), (103, 205, 37, 0.3)])
def test_all_pairs_matches_twin_and_gradient(load, rng, n_heads, n_users, n_items, k, scale):
    kernel = load("all_pairs")
    width = round_up(k, kernel.N_LANES)
    used = (np.arange(width + kernel.N_LANES) < k) | (np.arange(width + kernel.N_LANES) == width)
    tables = [floats(rng, *shape, len(used), scale=scale) * used for shape in ((n_users, 1), (n_items, n_heads))]
    is_rated = rng.random((n_users, n_items)) < 0.2
    masses = np.where(is_rated, np.abs(floats(rng, n_users, n_items)), 1)
    targets, intercepts = is_rated * floats(rng, n_users, n_items), floats(rng, n_heads) - 2
    rated = sparse.csr_array(is_rated)
    rows = rated.indptr.astype(np.int64), rated.indices + np.int32(50), masses[is_rated], targets[is_rated]

    slopes = [np.full_like(table, np.nan) for table in tables]
    loss = kernel.gradients(*rows, 50, intercepts, *tables, *slopes, True, True, k)
    exact = doubles(tables)
    twin_loss, *twin_slopes = twins.all_pairs(masses, targets, intercepts, *exact, width)
    assert loss == pytest.approx(twin_loss, rel=1e-5)
    for table, found, twin in zip(exact, slopes, twin_slopes, strict=True):
        assert_allclose(found, twin, atol=2e-4, rtol=1e-4)
        cells = [(0, 0, 0), (-1, -1, k - 1), (-1, -1, width)]
        numeric = twins.numeric_gradient(
            lambda: twins.all_pairs(masses, targets, intercepts, *exact, width)[0], table, cells
        )
        assert_allclose([found[cell] for cell in cells], numeric, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("has_priors", [False, True])
@pytest.mark.parametrize("adapts", [False, True])
def test_adagrad_matches_twin(load, rng, adapts, has_priors):
    table, slopes, priors = floats(rng, 3, 5, 32)
    squares, by_row, by_column = floats(rng, 5, 32) ** 2, floats(rng, 5) ** 2, floats(rng, 32) ** 2
    gradient = slopes + np.outer(by_row, by_column) * (table - has_priors * priors)
    expected_squares = squares + adapts * gradient**2
    expected = table - 0.3 * gradient / np.sqrt(expected_squares + 0.1) ** adapts
    load("adagrad").step(table, squares, slopes, priors if has_priors else None, by_row, by_column, 0.3, 0.1, adapts)
    assert_allclose(table, expected, atol=1e-6)
    assert_allclose(squares, expected_squares, rtol=1e-5)


def test_ridge_sweeps_reach_the_closed_form(load, rng):
    design, targets = floats(rng, 30, 6) * (rng.random((30, 6)) < 0.5) * (np.arange(6) != 2), floats(rng, 30, 40)
    residuals, weights = targets.copy(), np.zeros((6, 40), np.float32)
    for _ in range(30):
        load("ridge").sweep(*compressed(sparse.csc_array(design)), 0.7, residuals, weights)
    assert_allclose(weights, np.linalg.solve(design.T @ design + 0.7 * np.eye(6), design.T @ targets), atol=1e-5)
    assert_allclose(residuals, targets - design @ weights, atol=1e-5)


@pytest.mark.parametrize("depth", [1, 18, 66])
def test_scoring_matches_twin(load, rng, depth):
    kernel, users, items = load("scoring"), floats(rng, 13, depth), floats(rng, 96, depth)
    items[95] = items[0]
    users[12] = users[0]
    scores, pairs = np.empty((13, 96), np.float32), np.empty(40, np.float32)
    panels, alone = (
        np.ascontiguousarray(items.reshape(-1, 2 * kernel.N_LANES, depth).swapaxes(1, 2)),
        floats(rng, 1, 96),
    )
    kernel.score_rows(users, panels, scores)
    kernel.score_rows(users[:1], panels, alone)
    assert_array_equal(alone, scores[:1])
    assert_allclose(scores, users @ items.T, atol=1e-5)
    assert_array_equal(scores[:, 95], scores[:, 0])
    assert_array_equal(scores[12], scores[0])
    u, i = codes(rng, 13, 40) - 1, codes(rng, 5, 40) - 1
    kernel.score_pairs(users, items, u, i, pairs)
    assert_allclose(pairs, scores[u, i], atol=1e-5)


def test_net_preference_matches_twin(load, rng):
    like, dislike = floats(rng, 2, 3, 64, scale=20)
    chances = softmax(np.array([like, dislike, 0 * like], dtype=float), axis=0)
    load("scoring").net_preference(like, dislike, 0.7)
    assert_allclose(like, chances[0] - 0.7 * chances[1], rtol=1e-4, atol=1e-30)


def awkward_scores(rng, n_rows, n_columns):
    """Ties, infinities and hidden cells, from none in the first row to all in the last."""
    scores = floats(rng, n_rows, n_columns)
    scores[::2] = scores[::2].round(1)
    scores[1::3, ::7], scores[1::3, 3::50] = -np.inf, np.inf
    scores[rng.random(scores.shape) < np.linspace(0, 1, n_rows)[:, None]] = np.nan
    return scores


@pytest.mark.parametrize(("n_columns", "k"), [(64, 1), (64, 64), (640, 10), (640, 65), (1280, 1000)])
def test_top_k_matches_twin(load, rng, n_columns, k):
    scores = awkward_scores(rng, 30, n_columns)
    items, best = np.empty((30, k), np.int32), np.empty((30, k), np.float32)
    load("ranking").top_k(scores, items, best)
    assert_array_equal(items, twins.top_k(scores, k))
    assert_array_equal(best, np.where(items < 0, np.nan, np.take_along_axis(scores, items, axis=1)))


@pytest.mark.parametrize("depth", [5, 10**9])
@pytest.mark.parametrize("share", [0.02, 0.9])
def test_count_ranks_matches_twin(load, rng, depth, share):
    scores = awkward_scores(rng, 12, 1280)
    test = sparse.csr_array(~np.isnan(scores) & (rng.random(scores.shape) < share))
    signs = rng.choice(np.int8([-1, 0, 1, 1]), test.nnz)
    n_candidates, counts = np.empty(12, np.int32), np.full((3, 2, test.nnz), -1, np.int32)
    load("ranking").count_ranks(scores, test.indptr.astype(np.int64), test.indices, signs, depth, n_candidates, counts)
    assert_array_equal(n_candidates, (~np.isnan(scores)).sum(axis=1))
    for row, own in enumerate(map(slice, test.indptr, test.indptr[1:])):
        expected = twins.count_ranks(scores[row], test.indices[own], signs[own])
        owed = ((expected[0, 0] < depth) & (signs[own] != 0)) | (counts[0, 0, own] >= 0)
        assert_array_equal(counts[..., own][..., owed], expected[..., owed])


def test_hiding_matches_twin(load, rng):
    seen, test = sparse.csr_array(rng.random((4, 64)) < 0.3), sparse.csr_array(rng.random((5, 64)) < 0.5)
    owners = np.int32([3, -1, 0, 0, 2])
    expected, hidden = seen.toarray()[owners] & (owners >= 0)[:, None], (owners, np.int64(seen.indptr), seen.indices)
    scores, found = floats(rng, 5, 64), np.empty(test.nnz, np.uint8)
    load("ranking").hide(scores, *hidden)
    load("ranking").find_hidden(np.int64(test.indptr), test.indices, *hidden, 64, found)
    assert_array_equal(np.isnan(scores), expected)
    assert_array_equal(found, expected[test.toarray()])


def test_rivals_are_uniform_over_items_without_that_sign():
    n_users, rivals = 4000, np.empty(12000, np.int32)
    users, items = np.repeat(np.arange(n_users, dtype=np.int32), 3), np.tile(np.int32([20, 21, 24]), n_users)
    _kernels.sampling.draw_rivals(users, items, np.tile(np.float32([1, 2, -1]), n_users), 20, 6, 7, rivals)
    for column, allowed in ((0, [22, 23, 24, 25]), (2, [20, 21, 22, 23, 25])):
        drawn, counts = np.unique(rivals[column::3], return_counts=True)
        assert drawn.tolist() == allowed
        assert stats.chisquare(counts).pvalue > 0.001


def test_a_user_who_likes_everything_gets_no_rival():
    items, rivals = np.arange(5, dtype=np.int32), np.empty(5, np.int32)
    _kernels.sampling.draw_rivals(0 * items, items, np.ones(5, np.float32), 0, 5, 0, rivals)
    assert_array_equal(rivals, items)


def test_sampled_pairs_have_the_masses_of_all_pairs():
    rated = np.int32([10, 10, 12]), np.int32([5, 7, 6]), np.float32([2, 3, 4]), np.float32([2, 0, -4])
    pool = np.int32([0, 0, 0, 1, 2, 2])
    (users, items), (masses, targets) = np.empty((2, 20), np.int32), np.empty((2, 20), np.float32)
    total = np.zeros((2, 3, 3))
    for seed in range(10_000):
        draws, inverse_chances = np.float32([4.5, 0.7, 3]), np.float32([2, 6, 3])
        size = _kernels.sampling.add_unrated(
            *rated, 10, draws, 5, pool, inverse_chances, seed, users, items, masses, targets
        )
        for sums, values in zip(total, (masses, targets), strict=True):
            np.add.at(sums, (users[:size] - 10, items[:size] - 5), values[:size] / 10_000)
    assert_allclose(total[0], [[2, 1, 3], [1, 1, 1], [1, 4, 1]], rtol=0.08)
    assert_allclose(total[1], [[2, 0, 0], [0, 0, 0], [0, -4, 0]], atol=1e-3)


def test_grid_visits_each_row_once_in_blocks_that_share_nothing(votes, rng):
    pairs = training_interactions(read_table(votes))
    grid, visits = Grid(pairs, Places.deal(pairs, 4, rng)), []
    with Workers(1) as workers:
        grid.sweep(lambda block, seed: visits.append(block) or 0, rng, workers)
    rows = []
    for block in visits:
        users, items = grid.users[block.rows], grid.items[block.rows]
        assert set(users) <= set(range(block.users.start, block.users.stop))
        assert set(items) <= set(range(block.items.start, block.items.stop))
        assert (np.diff(users * 1000 + items) > 0).all()
        rows += zip(grid.user_order[users], grid.item_order[items], grid.signed_weights[block.rows], strict=True)
    assert sorted(rows) == sorted(map(tuple, votes.assign(item=votes.item.rank(method="dense") - 1).to_numpy()))
    for diagonal in (visits[at : at + 4] for at in range(0, 16, 4)):
        assert len({block.users.start for block in diagonal}) == len({block.items.start for block in diagonal}) == 4


def test_workers_keep_order_and_pass_errors_on():
    with Workers(3) as workers:
        assert workers.map(abs, range(0, -50, -1)) == list(range(50))
        with pytest.raises(ZeroDivisionError):
            workers.map(lambda number: 1 / number, range(20, -20, -1))


def test_omp_num_threads_caps_the_default_only(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (count_threads(None), count_threads(3)) == (1, 3)


@pytest.mark.parametrize(("forced", "expected"), [("baseline", "scoring_baseline"), ("neon", "set it to one of")])
def test_the_environment_forces_an_instruction_set(forced, expected):
    code = "from sklearn_rank._kernels import scoring; print(scoring.__name__)"
    environment = os.environ | {"SKLEARN_RANK_SIMD": forced}
    result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert expected in result.stdout + result.stderr


@pytest.mark.parametrize("shape", [(1, 1, 16), (200, 300, 48), (7, 600, 80)])
def test_dense_product(load, rng, shape):
    n_rows, depth, n_columns = shape
    left, right, out = (
        floats(rng, depth, n_rows).T,
        floats(rng, depth, 96)[:, :n_columns],
        floats(rng, n_rows, n_columns),
    )
    expected = out + left.astype(float) @ right
    load("dense").multiply(left, right, out, True)
    assert_allclose(out, expected, atol=1e-4)
    load("dense").multiply(left, right, out, False)
    assert_allclose(out, left.astype(float) @ right, atol=1e-4)


@pytest.mark.parametrize("width", [8, 48, 104])
@pytest.mark.parametrize("kind", ["squared", "logistic", "inertia"])
def test_least_squares(load, rng, width, kind):
    indptr = np.cumsum([0, 0, 1, 5, 32, 33, 250])
    others, weights = codes(rng, 40, indptr[-1]), np.abs(floats(rng, indptr[-1]))
    signs, scales, masses = rng.integers(-1, 2, indptr[-1], dtype=np.int8), (1.5, 0, 2), floats(rng, 6)
    load("least_squares").masses(indptr, weights, signs, scales, masses)
    table, offsets, priors, vectors = floats(rng, 40, width), floats(rng, 40), *floats(rng, 2, 6, width)
    curvatures, spreads, penalties, inertias = (1 + np.abs(floats(rng, size)) for size in (width, width, 6, 6))
    offsets, scaled = offsets if kind == "logistic" else None, weights * np.take(scales, signs + 1)
    start, inertias = vectors.copy(), inertias if kind == "inertia" else None
    arguments = indptr, others, weights, signs, scales, table, offsets, curvatures, spreads, penalties, inertias, priors
    losses = [load("least_squares").solve(*arguments, 60, vectors) for _ in range(60 if kind == "logistic" else 1)]

    expected_loss = 0
    for row, at in enumerate(map(slice, indptr, indptr[1:])):
        held = curvatures + (0 if inertias is None else inertias[row] * spreads)
        pull = penalties[row] * priors[row] + (0 if inertias is None else held * start[row])
        labels = () if offsets is None else (signs[at], offsets[others[at]])
        x, loss = twins.row_minimum(table[others[at]].astype(float), scaled[at], held + penalties[row], pull, *labels)
        assert masses[row] == pytest.approx(scaled[at].sum())
        assert_allclose(vectors[row], x, atol=1e-3)
        expected_loss += loss + (curvatures @ x**2 + penalties[row] * np.square(x - priors[row]).sum()) / 2
    assert kind == "inertia" or losses[-1] == pytest.approx(expected_loss, rel=1e-3)
    assert np.diff(losses).max(initial=0) < 1e-3


def test_two_steps_keeps_the_order_below_zero(load, rng):
    seen, logits = np.linspace(-2, 2, 640, dtype=np.float32).reshape(2, -1), floats(rng, 2, 320, scale=3)
    scores, ordered, lengths = seen.copy(), seen.copy(), np.abs(floats(rng, 320))
    load("scoring").two_steps(scores, logits, lengths, 0.1, 0.9, 0.2, 0.5)
    assert_allclose(
        scores, twins.two_steps(seen.astype(float), logits, lengths, 0.1, 0.9, 0.2, 0.5), rtol=1e-3, atol=1e-9
    )
    load("scoring").two_steps(ordered, 0 * logits, 0 * lengths, 0, 1, 0, 0)
    assert (np.diff(ordered.ravel()) > 0).all()


def test_item_weights(load, rng):
    matrix = sparse.csr_array(floats(rng, 30, 20) * (rng.random((30, 20)) < 0.3))
    gram, kernel = np.zeros((20, 20), dtype=np.float32), load("item_weights")
    kernel.add_gram(*compressed(matrix.tocsc()), *compressed(matrix), 0, 20, gram)
    assert_allclose(gram, np.tril((matrix.T @ matrix).toarray()), atol=1e-5)

    weights, users, items = floats(rng, 20, 16), np.int32([4, -1, 29]), np.int32([15, 2, -1])
    expected = (matrix @ weights)[users] * (users >= 0)[:, None]
    rows, cells = floats(rng, 3, 64), floats(rng, 3)
    kernel.score_rows(*compressed(matrix), weights, users, rows)
    kernel.score_pairs(*compressed(matrix), weights, users, items, cells)
    assert_allclose(rows[:, :16], expected, atol=1e-5)
    assert_allclose(cells, [expected[0, 15], 0, 0], atol=1e-5)


@pytest.mark.parametrize("n_features", [5, 40])
def test_regression_reaches_the_ridge_solution_by_sweeps_and_by_products(rng, n_features):
    design, vectors, biases, importances = (
        floats(rng, 90, n_features),
        floats(rng, 90, 1, 3),
        floats(rng, 90, 1),
        rng.uniform(1, 3, 90),
    )
    regression = Regression(sparse.csr_array(design), Side.of(floats(rng, n_features, 1, 3)), importances, 2)
    regression.follow(vectors, biases, 50)
    weighted = design.T * importances / importances.mean()
    expected = np.linalg.solve(weighted @ design + 2 * np.eye(n_features), weighted @ np.c_[vectors[:, 0], biases])
    assert_allclose(regression.weights().flat(), expected, atol=1e-4)
    assert_allclose(Side.of(*regression.means()).flat(), design @ expected, atol=1e-4)
