"""New users, rows and features after a fit."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import sklearn_rank
from sklearn_rank import BPRMF, TCMF, Popularity, RatingsToSigns, SideFeatures, SignedALS
from sklearn_rank.model_selection import SignedShuffleSplit

from .models import model_fixture, train_longer
from .test_contract import assert_same_lists
from .test_features import parity, with_features

model = model_fixture()
featured = model_fixture("item_features")
with_vectors = model_fixture("item_vectors")


def share_in_taste(lists):
    return ((lists.user + lists.item) % 2 == 0).mean()


def test_new_users_get_lists_of_their_taste(featured, groups):
    rows = np.concatenate(groups)
    model = train_longer(featured).fit(rows[rows[:, 0] < 100])
    before, new = pickle.dumps(model), rows[rows[:, 0] >= 100]
    lists = model.recommend_from(new, k=5)
    assert lists.user.unique().tolist() == list(range(100, 120))
    assert share_in_taste(lists) > 0.95
    assert lists.merge(pd.DataFrame(new[:, :2], columns=["user", "item"])).empty
    assert pickle.dumps(model) == before


def test_a_session_gets_the_same_list_alone_or_in_a_batch_and_under_any_id(model, votes):
    rows = votes[votes.user < 4]
    batch = model.fit(votes).recommend_from(rows)
    alone = [model.recommend_from(own.assign(user=10**6)).assign(user=user) for user, own in rows.groupby("user")]
    assert_frame_equal(pd.concat(alone, ignore_index=True), batch, check_exact=True)


def test_a_session_takes_the_filters_and_passes_over_unknown_items(model, votes):
    model.fit(votes)
    rows = [(900, 1, 1), (900, 2, -1), (900, 5000, 1)]
    assert sorted(model.recommend_from(rows, items=[1, 2, 3, 4, 5], exclude=[(900, 4)]).item) == [3, 5]
    assert sorted(model.recommend_from(rows, items=[1, 2], exclude_seen=False, as_frame=False).item) == [1, 2]
    with pytest.raises(ValueError, match=r"integers.*strings"):
        model.recommend_from([(900, "1")])


def test_a_user_with_nothing_usable_is_unknown(model, votes):
    with pytest.raises(ValueError, match=r"unknown.*900"):
        model.fit(votes).recommend_from([(900, 5000)])
    popular = model.recommend([900], on_unknown="popular")
    assert_frame_equal(model.recommend_from([(900, 5000)], on_unknown="popular"), popular)


@pytest.mark.parametrize("cls", [BPRMF, SignedALS])
def test_a_model_of_likes_never_takes_a_dislike_for_one(cls, votes):
    model = cls(8, random_state=0).fit(votes[votes.sign > 0])
    best = model.recommend([900], on_unknown="popular").item[0]
    lists = model.recommend_from([(900, best, -1)], on_unknown="popular")
    assert lists.score.isna().all()
    assert best not in lists.item.tolist()
    alone, beside = (model.recommend_from(rows, exclude=[7]) for rows in ([(900, 3, 1)], [(900, 3, 1), (900, 7, -1)]))
    assert_frame_equal(alone, beside)


def test_features_alone_serve_as_they_would_have_in_the_fit(featured, groups):
    model = train_longer(with_features(featured, parity(122), parity(82))).fit(groups[0])
    later = SideFeatures(parity(2), ids=[500, 501])
    lists, expected = model.recommend_from(None, user_features=later), model.recommend([120, 121])
    assert share_in_taste(lists) > 0.9
    assert_allclose(lists.score, expected.score, atol=1e-5)
    model.partial_fit(None, user_features=later, item_features=later)
    assert_allclose(
        model.predict([(500, 0), (0, 501), (501, 500)]), model.predict([(120, 0), (0, 81), (121, 80)]), atol=1e-5
    )


def test_later_features_replace_an_ids_row(featured, groups):
    model = train_longer(with_features(featured, items=parity(82))).fit(groups[0])
    model.partial_fit(None, item_features=SideFeatures(parity(2), ids=[81, 80]))
    assert model.recommend([0, 1], items=[80, 81], k=1).item.tolist() == [81, 80]


def test_later_features_go_through_the_fitted_transformer_and_outlast_a_refit(groups):
    films = pd.DataFrame({"film": range(80), "kind": ["even", "odd"] * 40})
    model = SignedALS(8, item_features=SideFeatures(films, "film"), random_state=0).fit(groups[1])
    model.partial_fit(None, item_features=SideFeatures(pd.DataFrame({"kind": ["odd", "even"], "id": [91, 90]}), "id"))
    assert model.partial_fit(groups[0]).recommend([0, 1], items=[90, 91], k=1).item.tolist() == [90, 91]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"item_features": parity(2)}, "must say which ids"),
        ({"item_features": SideFeatures(np.ones((1, 3)), ids=[7])}, "has the columns 3.*fitted on 2"),
        ({"user_features": SideFeatures(parity(1), ids=[7])}, "fitted without user_features"),
        ({"X": [(0, 80)]}, "80 rows do not cover the item 80"),
        ({"X": [(0, 1, 1), (0, 2, 0)]}, "ambiguous"),
        ({"X": [(0, 1, 5)]}, "RatingsToSigns"),
        ({"X": [("0", 1)]}, "integers.*strings"),
    ],
)
def test_a_bad_update_is_named_and_changes_nothing(groups, arguments, message):
    model = SignedALS(4, item_features=parity(80), random_state=0).fit(groups[0])
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.partial_fit(**{"X": None} | arguments)
    assert pickle.dumps(model) == before


def test_updates_bring_in_users_and_items(featured, groups):
    rows = np.concatenate(groups)
    late = (rows[:, 0] < 4) | (rows[:, 1] < 4)  # the lowest ids, so that every code shifts
    model = train_longer(featured).fit(rows[~late])
    for some in np.array_split(rows[late], 60):
        model.partial_fit(some)
    assert share_in_taste(model.recommend(range(4), k=5)) > 0.9
    assert share_in_taste(model.recommend(range(4, 120), items=range(4), k=1, exclude_seen=False)) > 0.9
    assert model.recommend(k=80).merge(pd.DataFrame(rows[:, :2], columns=["user", "item"])).empty
    assert (model.users_.tolist(), model.items_.tolist()) == (list(range(120)), list(range(80)))


def test_a_dislike_replaces_a_like(model, votes):
    likes = votes[votes.sign > 0].sample(8, random_state=0)
    before = model.fit(votes).predict(likes)
    assert_allclose(model.partial_fit(likes).predict(likes), before, atol=0.01)
    assert (model.partial_fit(likes.assign(sign=-1)).predict(likes) < before).all()


def test_layers_serve_what_the_merged_model_does(model, world, votes):
    if hasattr(model, "item_features"):
        model.set_params(user_features=world.user_features, item_features=world.item_features)
    model.fit(votes[votes.user > 5])
    for rows in ([(3, 4, 1), (9, 900, -1)], [(3, -7, 1)], [(77, 4, 1)], [(-1, 4, 1)]):
        model.partial_fit(rows, sample_weight=2)
    users, pairs = [77, 3, -1, 9, 150, 5555], [(3, 900), (150, -7), (5555, 2)]
    layered = model.recommend(iter(users), on_unknown="popular"), model.predict(pairs)
    copy = pickle.loads(pickle.dumps(model))
    assert -1 in model.users_  # which merges the layers
    assert_frame_equal(model.recommend(users, on_unknown="popular"), layered[0], check_exact=True)
    assert_array_equal(model.predict(pairs), layered[1])
    assert_same_lists(copy.partial_fit([(9, 9, 1)]), model.partial_fit([(9, 9, 1)]))


pairs = st.tuples(st.sampled_from("abcdefgh"), st.integers(0, 9))


@given(st.lists(st.dictionaries(pairs, st.sampled_from([-1, 0, 1]), max_size=4), max_size=12))
def test_the_history_is_the_last_opinion_of_each_pair(updates):
    expected = {(user, item): (item + 2) % 3 - 1 for user in "cdxyz" for item in range(3, 8)}
    model = Popularity().fit([(*pair, sign) for pair, sign in expected.items()])
    for update in updates:
        model.partial_fit([(*pair, sign) for pair, sign in update.items()])
        expected |= {pair: sign or expected.get(pair, 0) for pair, sign in update.items()}
    for user in {user for user, _ in expected}:
        assert set(model.recommend([user], k=99).item) == {i for _, i in expected if (user, i) not in expected}
    likes = [sum(sign > 0 for (_, i), sign in expected.items() if i == item) for item in model.items_]
    assert model.item_scores_.tolist() == likes


def test_a_small_update_leaves_the_fit_where_it_is(votes):
    model = SignedALS(8, random_state=0).fit(votes)
    fitted = model._stack.latest.history
    for user in range(1000, 1030):
        model.partial_fit([(user, 3, 1), (user, 4, -1)])
        model.recommend([user, 5])
    assert model._stack.earlier[0].history is fitted
    assert len(model._stack.earlier) <= 4
    assert "whole" not in vars(model._stack)


def test_the_first_update_and_a_doubling_are_full_fits(model, votes):
    assert_same_lists(clone(model).partial_fit(votes), clone(model).fit(votes))
    assert_same_lists(clone(model).fit(votes.head(3000)).partial_fit(votes.iloc[3000:]), model.fit(votes))


def test_updates_from_several_threads_are_all_kept_while_others_serve(votes):
    model, done = SignedALS(8, random_state=0).fit(votes), threading.Event()

    def serve():
        while not done.is_set():
            assert len(model.recommend([0, 1])) + len(model.recommend_from([(7, 1)])) == 30

    with ThreadPoolExecutor(5) as pool:
        servers = [pool.submit(serve) for _ in range(2)]
        try:
            list(pool.map(lambda new: model.partial_fit([(new, 1, 1), (new, new, 1)]), range(-20, 0)))
        finally:
            done.set()
        for server in servers:
            server.result()
    assert model.users_[:20].tolist() == model.items_[:20].tolist() == list(range(-20, 0))


def test_similar_items_share_a_taste(model, groups):
    found = train_longer(model).fit(groups[0]).similar_items([5, 2], k=8)
    assert found.columns.tolist() == ["item", "similar", "score", "rank"]
    assert found.item.tolist() == [5] * 8 + [2] * 8
    assert (found.item != found.similar).all()
    assert ((found.item + found.similar) % 2 == 0).mean() > 0.9
    assert found.score[:8].is_monotonic_decreasing
    assert len(model.similar_items(k=500)) == 80 * 79
    with pytest.raises(ValueError, match="items are unknown to the model, such as 99"):
        model.similar_items([1, 99])


def test_vectors_rank_as_the_model_does(with_vectors, world, votes):
    likes = votes[(votes.sign > 0) & (votes.item != 9) & (votes.user != 9)]
    model = with_features(with_vectors, world.user_features, world.item_features).fit(likes)
    users, items = model.user_vectors([9, 3]), model.item_vectors()
    assert (users.index.tolist(), items.index.tolist()) == ([9, 3], model.items_.tolist())
    for user, scores in (users @ items.T).iterrows():
        assert scores.corr(pd.Series(model.predict([(user, item) for item in items.index])), "spearman") > 0.99


def test_functions_see_through_pipelines_and_searches(votes):
    stars = votes.assign(sign=3 + 2 * votes.sign)
    pipeline = make_pipeline(RatingsToSigns(3), SignedALS(8, random_state=0))
    search = GridSearchCV(pipeline, {"signedals__alpha": [0.4]}, cv=SignedShuffleSplit(1, random_state=0)).fit(stars)
    model, rows, signs = (
        SignedALS(8, alpha=0.4, random_state=0).fit(votes),
        [(900, 1, 5), (900, 2, 1)],
        [(900, 1, 1), (900, 2, -1)],
    )
    assert_frame_equal(sklearn_rank.recommend_from(search, rows, k=3), model.recommend_from(signs, k=3))
    assert sklearn_rank.partial_fit(search, rows) is search
    assert_frame_equal(sklearn_rank.recommend(search, [900]), model.partial_fit(signs).recommend([900]))
    assert_frame_equal(sklearn_rank.similar_items(search, [1]), model.similar_items([1]))
    assert_frame_equal(sklearn_rank.explain(search, 900, 3), model.explain(900, 3))
    with pytest.raises(TypeError, match="SignedALS and EASE"):
        sklearn_rank.explain(TCMF(2).fit(votes), 1, 1)


def test_must_be_fitted_first(model):
    for call in (lambda: model.recommend_from([(1, 1)]), model.similar_items):
        with pytest.raises(NotFittedError):
            call()
