"""Metrics, against their definitions and against scikit-learn."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array, csr_array
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import Ridge
from sklearn.metrics import ndcg_score, roc_auc_score

from sklearn_rank import BPRMF, Popularity
from sklearn_rank.metrics import evaluate, evaluate_scores, ranking_scorer

CUT = ["ndcg", "precision", "recall", "map", "mrr", "hit_rate", "ni", "bottom_precision", "bottom_hit_rate"]


def names(k):
    return ["auc", "signed_auc", "gauc", *(f"{name}@{k}" for name in CUT)]


def of_one_order(signs, k):
    """The textbook metrics of one list without ties, in the order of `names`."""
    like, dislike = signs > 0, signs < 0

    def before(first, second):
        pairs = [a < b for a in np.flatnonzero(first) for b in np.flatnonzero(second)]
        return np.mean(pairs) if pairs else np.nan

    ranks, best = np.flatnonzero(like[:k]) + 1, min(like.sum(), k)
    parts = [(like.sum(), before(like, ~like)), (dislike.sum(), before(~dislike, dislike))]
    top = [np.nan] * 6
    if best:
        ndcg = sum(1 / np.log2(ranks + 1)) / sum(1 / np.log2(np.arange(best) + 2))
        precisions = sum((at + 1) / rank for at, rank in enumerate(ranks))
        top = [
            ndcg,
            len(ranks) / k,
            len(ranks) / like.sum(),
            precisions / best,
            max(1 / ranks, default=0),
            len(ranks) > 0,
        ]
    bottom = [dislike[-k:].sum() / k, dislike[-k:].any()] if dislike.any() else [np.nan] * 2
    gauc = sum(n * share for n, share in parts if n) / np.count_nonzero(signs)
    return [parts[0][1], before(like, dislike), gauc, *top, dislike[:k].sum() / k, *bottom]


@given(
    st.lists(st.tuples(st.sampled_from([-np.inf, 0, 1, 2]), st.integers(-1, 1)), min_size=1, max_size=6).filter(
        lambda cells: any(sign for _, sign in cells)
    ),
    st.integers(1, 7),
)
def test_ties_get_the_mean_over_all_their_orders(cells, k):
    scores, signs = np.array(cells).T
    groups = [itertools.permutations(signs[scores == score]) for score in np.unique(scores)[::-1]]
    expected = np.mean([of_one_order(np.concatenate(order), k) for order in itertools.product(*groups)], axis=0)
    for subset in (slice(None), slice(3, 10)):  # top-k metrics alone take a shorter path
        found = evaluate_scores([scores], csr_array([signs]), metrics=names(k)[subset], per_user=True)
        np.testing.assert_allclose(found.iloc[0], expected[subset], atol=1e-12)


def test_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    scores, signs = rng.normal(size=(300, 900)).round(1), rng.choice([-1, 0, 1], (300, 900), p=[0.05, 0.9, 0.05])
    for k in (1, 10, 100):
        found = evaluate_scores(scores, csr_array(signs), metrics=f"ndcg@{k}")
        assert found[f"ndcg@{k}"] == pytest.approx(ndcg_score(signs > 0, scores, k=k))
    found = evaluate_scores(scores, csr_array(signs), metrics=["auc", "signed_auc"], per_user=True)
    for user in (0, 150, 299):
        rated = signs[user] != 0
        assert found.auc[user] == pytest.approx(roc_auc_score(signs[user] > 0, scores[user]))
        assert found.signed_auc[user] == pytest.approx(roc_auc_score(signs[user, rated], scores[user, rated]))


def ranked(*lists):
    return -np.argsort(lists, axis=1)


@pytest.mark.parametrize(
    ("scores", "signs", "expected"),
    [
        (
            [[6, 5, 4, 3, 2, 1]],
            [[1, -1, 0, 1, 0, -1]],
            {
                "ndcg@2": 0.613147,
                "ni@2": 0.5,
                "auc": 0.75,
                "signed_auc": 0.75,
                "gauc": 0.6875,
                "bottom_precision@2": 0.5,
            },
        ),
        (
            ranked([1, 6, 2, 7, 8, 3, 9, 10, 4, 5], [4, 1, 5, 6, 2, 7, 3, 8, 9, 10]),
            [[1] * 5 + [0] * 5, [1] * 3 + [0] * 7],
            {"ndcg@5": 0.493182, "ndcg@10": 0.731869, "precision@5": 0.4, "recall@5": 0.533333, "map@10": 0.532540},
        ),
        ([[1] * 10], [[1, 1] + [0] * 8], {"precision@3": 0.2, "auc": 0.5}),
        ([[3, 2, 1]], [[1, 0, 0]], {"precision@10": 0.1, "recall@10": 1, "ndcg@10": 1, "ndcg@999999999": 1}),
        ([[1 + 1e-12, 1, 1e300]], [[1, 0, 0]], {"auc": 0.5}),
        ([[2**60 + 1, 2**60]], [[1, 0]], {"auc": 1}),
    ],
)
def test_known_values(scores, signs, expected):
    assert evaluate_scores(scores, csr_array(signs), metrics=list(expected)) == pytest.approx(expected, abs=1e-6)


def test_every_stored_cell_of_seen_is_excluded():
    seen = coo_array(([0.0], ([0], [0])), shape=(1, 3))
    assert evaluate_scores([[3, 2, 1]], csr_array([[0, 1, 0]]), seen, metrics="precision@1") == {"precision@1": 1}


def test_estimators_scores_and_factors_agree(split):
    train, test = split
    model, metrics = BPRMF(8, max_iter=10, random_state=0).fit(train), [*names(5), "coverage@5", "item_degree@5"]
    seen, held_out = (
        csr_array((rows.sign, (model.users_.searchsorted(rows.user), model.items_.searchsorted(rows.item))), (200, 150))
        for rows in split
    )
    factors = np.c_[model.user_factors_, np.ones(200)], np.c_[model.item_factors_, model.item_biases_]
    expected = evaluate(model, test, metrics=metrics)
    for scores in (factors, factors[0] @ factors[1].T):
        assert evaluate_scores(scores, held_out, seen, metrics=metrics) == pytest.approx(expected, rel=1e-4)
    assert evaluate(model, pd.concat([test, test[::-1]]), metrics=metrics) == expected
    assert evaluate(model, test, metrics=metrics, per_user=True).mean().to_dict() == pytest.approx(expected)

    lists = model.recommend(test.user.unique(), k=5)
    assert expected["coverage@5"] == pytest.approx(lists.item.nunique() / 150)
    degrees = lists.item.map(train.item.value_counts())
    assert expected["item_degree@5"] == pytest.approx(degrees.groupby(lists.user).median().mean())


@pytest.fixture(scope="module")
def model():
    """Ranks a, b, c, d. The user x has seen only d."""
    return Popularity().fit([*zip("pqrpqp", "aaabbc", [1] * 6, strict=True), ("x", "d", -1)])


@pytest.mark.parametrize(
    ("rows", "options", "mrr"),
    [
        ([("x", "c")], {}, 1 / 3),
        ([("x", "new")], {}, 1 / 4),
        ([("x", "new", 1), ("p", "newer", -1)], {}, (1 / 4 + 1 / 5) / 2),
        ([("x", "c", 1), ("r", "b", -1)], {"candidates": "test"}, 1 / 2),
        ([("x", "c", 1), ("r", "b", -1)], {"candidates": "rated"}, 1),
        ([("x", "c", 1), ("x", "a", 0)], {"candidates": "rated"}, 1 / 2),
        ([("x", "c"), ("stranger", "d")], {}, (1 / 3 + 1 / 4) / 2),
    ],
)
def test_who_is_ranked_against_what(model, rows, options, mrr):
    assert evaluate(model, rows, metrics="mrr@9", **options)["mrr@9"] == pytest.approx(mrr)


def test_exclude_self():
    model, rows = Popularity().fit([(2, 1), (3, 1), (3, 2), (1, 4)]), [(1, 2), (1, 1), (3, 3)]
    assert evaluate(model, rows[:1], metrics="mrr@5") == {"mrr@5": 0.5}
    assert evaluate(model, rows, metrics=["mrr@5", "recall@1"], exclude_self=True) == {"mrr@5": 1, "recall@1": 1}


def test_warnings(model):
    with pytest.warns(UserWarning, match="2 of 3 test users.*SignedShuffleSplit"):
        evaluate(model, [("x", "a"), ("y", "a"), ("z", "a")])
    with pytest.warns(UserWarning, match="1 of 2 test pairs"):
        assert evaluate(model, [("r", "a"), ("r", "b")], metrics="recall@1") == {"recall@1": 1}
    with pytest.warns(UserWarning, match="training score"):
        assert evaluate(model, [("q", "a"), ("q", "b")], metrics="recall@1") == {"recall@1": 0.5}
    with pytest.warns(UndefinedMetricWarning, match="no user has both a test like and a test dislike"):
        assert np.isnan(evaluate(model, [("x", "a")], metrics="signed_auc")["signed_auc"])


def test_a_user_with_only_dislikes_counts_where_that_is_enough(model):
    frame = evaluate(model, [("x", "a", -1), ("r", "b", 1)], metrics=["ndcg@1", "ni@1", "gauc"], per_user=True)
    np.testing.assert_array_equal(frame.loc[["x", "r"]], [[np.nan, 1, 0], [1, 0, 1]])


def test_nan_scores_are_never_a_number():
    model = Popularity().fit([(1, 1), (2, 2), (3, 3)])
    model.item_scores_[2] = np.nan
    with pytest.raises(ValueError, match="user 1 for item 3 is NaN"):
        evaluate(model, [(1, 2)])
    for scores in ([[1.1, np.nan]], ([[np.inf]], [[1], [0]])):
        with pytest.raises(ValueError, match="NaN"):
            evaluate_scores(scores, csr_array([[1, 0]]))
    with pytest.warns(UserWarning, match="NaN"):
        scores = ranking_scorer(["auc", "neg_ni@5"])(model, [(1, 2)])
    assert pd.Series(scores).isna().to_dict() == {"auc": True, "neg_ni@5": True}


def test_scorers(model):
    rows = [("x", "a", -1), ("x", "b", 1)]
    scorer = pickle.loads(pickle.dumps(ranking_scorer(["neg_ni@2", "mrr@2"])))
    assert scorer(model, rows, sample_weight=[9, 1]) == {"neg_ni@2": -0.5, "mrr@2": 0.5}
    assert ranking_scorer("mrr@2")(model, [row[:2] for row in rows], [-1, 1]) == 0.5


@pytest.mark.parametrize(
    ("metrics", "message"),
    [("ni@5", "neg_ni@5"), ("item_degree@5", "neg_item_degree@5"), ([], "No metric")]
    + [(name, "Unknown metric") for name in ("ndcg", "ndcg@0", "auc@5", "neg_ndcg@5", "f1", 3)],
)
def test_bad_metric_names(metrics, message):
    with pytest.raises(ValueError, match=message):
        ranking_scorer(metrics)


def test_bad_arguments(model):
    one = csr_array([[1, 0]])
    for call, message in [
        (lambda: model.score(one), "matrix_to_triples"),
        (lambda: evaluate(model, [("x", "a", 4)]), "RatingsToSigns"),
        (lambda: evaluate(model, []), "no test rows"),
        (lambda: evaluate(model, [("x", "a")], candidates="some"), "candidates"),
        (lambda: evaluate(Ridge(), [("x", "a")]), "evaluate_scores"),
        (lambda: evaluate_scores([[1, 2, 3]], one), "shape"),
        (lambda: evaluate_scores([[1, 2]], [[1, 0]]), "sparse"),
        (lambda: evaluate_scores(([[1, 2]], [[1], [2]]), one), "factors"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()


def test_a_sample_of_users_keeps_their_figures(split):
    model, test = Popularity().fit(split[0].query("item > 9")), split[1]
    everyone, sample = (evaluate(model, test, per_user=True, max_users=n) for n in (None, 30))
    assert len(sample) == 30
    assert sample.equals(everyone.loc[sample.index])
    assert ranking_scorer("auc", max_users=30)(model, test) == pytest.approx(sample.auc.mean())
    assert not sample.index.equals(evaluate(model, test, per_user=True, max_users=30, random_state=1).index)
    with pytest.raises(ValueError, match="max_users"):
        ranking_scorer("auc", max_users=0)
