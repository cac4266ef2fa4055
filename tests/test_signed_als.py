"""`SignedALS` and `EASE` against their definitions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_rank import EASE, SideFeatures, SignedALS
from sklearn_rank.datasets import make_interactions
from sklearn_rank.metrics import evaluate
from sklearn_rank.model_selection import SignedShuffleSplit

from .test_features import parity


def dense(votes, values):
    return sparse.coo_array((np.asarray(values, dtype=float), (votes.user, votes.item))).toarray()


def test_the_seen_half_is_at_the_minimum_of_its_objective(votes):
    weights = np.random.default_rng(0).uniform(0.5, 2, len(votes))
    model = SignedALS(6, alpha=0.3, confidence=4, max_iter=300, tol=None, random_state=0).fit(
        votes, sample_weight=weights
    )
    masses = weights * np.where(votes.sign < 0, 0.7, 1)
    users, items, seen = model.user_factors_, model.item_factors_, dense(votes, masses / masses.mean())
    scores = users @ items.T
    slopes = scores + 4 * seen * (scores - 1)
    noise = np.sqrt(len(votes) / np.array(seen.shape)).sum() * np.mean(np.square(weights / weights.mean())) ** 0.25
    for own, pulls, totals in ((users, slopes @ items, seen.sum(axis=1)), (items, slopes.T @ users, seen.sum(axis=0))):
        penalties = 0.3 * 4 * noise * totals**0.6 / np.mean(totals**0.6)
        assert_allclose(pulls, -penalties[:, None] * own, atol=0.02)
        assert np.abs(pulls).mean() > 1


def test_without_dislikes_it_is_the_seen_half_alone(votes):
    signed, likes = (
        SignedALS(8, alpha=0.4, dislike_weight=1, tol=None, random_state=0).fit(rows)
        for rows in (votes, votes[["user", "item"]])
    )
    assert_array_equal(signed.item_factors_, likes.item_factors_)
    expected = (likes.user_factors_[votes.user] * likes.item_factors_[votes.item]).sum(axis=1)
    assert_allclose(likes.predict(votes), expected, atol=1e-5)
    assert (likes.predict_proba(votes) == [0, 1]).all()


@pytest.fixture(scope="module")
def larger():
    rows = make_interactions(1500, 600, 90_000, random_state=0).interactions
    train, test = (rows.iloc[part] for part in next(SignedShuffleSplit(random_state=0).split(rows)))
    return SignedALS(32, random_state=0).fit(train), train, test


def test_dislike_cost_trades_hits_for_flops_without_a_refit(larger):
    model, _, test = larger
    free, dear = (evaluate(model.set_params(dislike_cost=cost), test) for cost in (0, 3))
    assert dear["ni@10"] < 0.6 * free["ni@10"]
    assert dear["ndcg@10"] < free["ndcg@10"]
    assert_array_equal(model.predict(test) > 0, model.predict_proba(test)[:, 1] > 3 / 4)


@pytest.mark.parametrize("opinion_alpha", [0.6, 0.8, 3])
def test_probabilities_are_calibrated_on_test_rows(larger, opinion_alpha):
    _, train, test = larger
    chances = SignedALS(32, opinion_alpha=opinion_alpha, random_state=0).fit(train).predict_proba(test)[:, 1]
    assert_allclose(
        (test.sign > 0).groupby(pd.qcut(chances, 5), observed=True).mean(),
        pd.Series(chances).groupby(pd.qcut(chances, 5), observed=True).mean(),
        atol=0.05,
    )


def test_auto_reports_an_alpha_that_gives_the_same_model(larger):
    model, train, _ = larger
    assert_array_equal(SignedALS(32, alpha=model.alpha_, random_state=0).fit(train).item_factors_, model.item_factors_)


def test_auto_raises_the_penalty_where_there_is_only_popularity_to_learn():
    rng = np.random.default_rng(0)
    rows = np.argwhere(rng.random((1500, 400)) < 0.3 / np.arange(1, 401) ** 0.5)
    assert SignedALS(64, random_state=0).fit(rows).alpha_ > 0.6


def test_an_alpha_that_leaves_nothing_is_named(votes):
    with pytest.warns(UserWarning, match="alpha=40 has shrunk.*confidence"):
        SignedALS(8, alpha=40).fit(votes)


def test_folding_in_a_known_user_gives_their_own_list(larger):
    model, train, _ = larger
    rows = train[train.user < 100]
    found, expected = model.set_params(dislike_cost=0.25).recommend_from(rows), model.recommend(np.unique(rows.user))
    assert len(found.merge(expected, on=["user", "item"])) > 0.95 * len(expected)


def test_an_explanation_adds_up(world, votes):
    model = SignedALS(8, user_features=world.user_features, max_iter=40, random_state=0).fit(votes)
    sources = model.explain(3, 17, k=None)
    assert sources.seen.sum() == pytest.approx(
        model.user_vectors(3).to_numpy()[0] @ model.item_vectors(17).to_numpy()[0], abs=2e-3
    )
    assert set(sources.kind) == {"like", "dislike", "user_feature"}
    assert sources.contribution.abs().is_monotonic_decreasing
    assert model.explain(3, 17, k=4).equals(sources.head(4))
    own = sources[sources.kind != "user_feature"].merge(votes[votes.user == 3], left_on="source", right_on="item")
    assert ((own.kind == "like") == (own.sign > 0)).all()


def test_every_opinion_speaks_for_the_users_taste_and_against_the_other(groups):
    model = SignedALS(8, random_state=0).fit(groups[0])
    own, other = (model.explain(0, item, k=None) for item in (2, 3))
    assert set(own.kind) == {"like", "dislike"}
    assert (own.opinion > 0).all()
    assert (other.opinion < 0).all()


def test_features_explain_an_item_without_history(groups):
    films = pd.DataFrame({"film": range(82), "kind": ["even", "odd"] * 41})
    model = SignedALS(8, item_features=SideFeatures(films, "film"), random_state=0).fit(groups[0])
    for film, name, sign in ((80, "kind=even", 1), (81, "kind=odd", -1)):
        feature = model.explain(0, film, k=None).query("kind == 'item_feature'")
        assert feature.source.tolist() == [name]
        assert sign * feature.opinion.item() > 0


@pytest.mark.parametrize("cls", [SignedALS, EASE])
@pytest.mark.parametrize(
    ("pair", "message"), [((900, 1), "users are unknown"), ((1, 900), "items are unknown"), (([1, 2], 1), "one user")]
)
def test_explain_needs_a_known_pair(cls, votes, pair, message):
    with pytest.raises(ValueError, match=message):
        cls().fit(votes.head(2000)).explain(*pair)


def steck(matrix, alpha):
    inverse = np.linalg.inv(matrix.T @ matrix + alpha * np.eye(matrix.shape[1]))
    return np.eye(len(inverse)) - inverse / inverse.diagonal()


@pytest.mark.parametrize("dislike_value", [0, 0.5, -1])
def test_ease_is_the_closed_form(dislike_value):
    votes = make_interactions(300, 450, 15_000, random_state=0).interactions  # several blocks, the last one short
    model = EASE(alpha=20, dislike_value=dislike_value).fit(votes)
    matrix = dense(votes, np.where(votes.sign > 0, 1, dislike_value))[:, model.items_]
    assert_allclose(model.item_weights_, steck(matrix, 20), atol=2e-5)


def test_ease_takes_item_features_as_rows_and_user_features_as_inputs(votes):
    model = EASE(alpha=20, user_features=parity(200), item_features=parity(150), feature_alpha=4).fit(votes)
    inputs = np.c_[dense(votes, votes.sign > 0), parity(200) / 2]
    expected = inputs @ steck(np.r_[inputs, np.c_[parity(150).T / 2, np.zeros((2, 2))]], 20)
    assert_allclose(model.predict(votes), expected[votes.user, votes.item], atol=1e-4)
    assert model.explain(3, 17, k=None).contribution.sum() == pytest.approx(expected[3, 17], abs=1e-4)


def test_ease_refuses_what_it_cannot_hold_or_solve(votes):
    with pytest.raises(ValueError, match=r"1,000,000 items is 4,000.0 GB.*SignedALS"):
        EASE().fit(np.c_[np.zeros(10**6, dtype=int), np.arange(10**6)])
    with pytest.raises(ValueError, match="lost to rounding"):
        EASE(alpha=1e-9).fit(votes[votes.user < 20])
