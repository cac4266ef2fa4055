"""What every estimator promises."""

import inspect
import multiprocessing
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from sklearn_rank import LogisticMF, matrix_to_triples
from sklearn_rank.datasets import make_interactions
from sklearn_rank.metrics import evaluate

from .models import CLASSES, MODELS, model_fixture

model = model_fixture()
probabilistic = model_fixture("predict_proba")


def assert_same_lists(first, second):
    assert_frame_equal(first.recommend(), second.recommend(), check_exact=True, check_dtype=False)


def test_every_estimator_is_under_contract():
    assert {type(model) for model in MODELS.values()} == set(CLASSES)


@pytest.mark.parametrize("cls", CLASSES)
def test_docstring_lists_the_parameters(cls):
    owner = next(base for base in cls.__mro__ if "__init__" in vars(base))
    section = inspect.getdoc(owner).split("Parameters\n----------\n")[1].split("\n\n")[0]
    documented = [name for line in re.findall(r"(?m)^(\w[\w, ]*) :", section) for name in line.split(", ")]
    assert sorted(documented) == sorted(inspect.signature(cls).parameters)


def test_documented_attributes_exist(model, votes):
    owner = next(base for base in type(model).__mro__ if "__init__" in vars(base))
    section = inspect.getdoc(owner).split("Attributes\n----------\n")[1].split("\n\n")[0]
    model.fit(votes)
    assert [name for name in re.findall(r"\b(\w+_)(?:,| :)", section) if not hasattr(model, name)] == []


def test_learns_more_than_chance(model, split):
    train, test = split
    found = evaluate(model.fit(train), test, metrics=["auc", "signed_auc", "ndcg@10"])
    assert min(found["signed_auc"], found["auc"]) > 0.55
    assert max(found["signed_auc"], found["auc"]) > 0.64
    assert model.score(test) == found["ndcg@10"]


def test_lists_are_the_best_predictions_of_unseen_items(model, votes):
    lists = model.fit(votes).recommend(k=7)
    assert lists.columns.tolist() == ["user", "item", "score", "rank"]
    assert lists.merge(votes, on=["user", "item"]).empty
    assert_allclose(lists.score, model.predict(lists[["user", "item"]]), rtol=1e-4, atol=1e-5)
    for user in (0, 77):
        unseen = np.setdiff1d(model.items_, votes.item[votes.user == user])
        best = np.sort(model.predict([(user, item) for item in unseen]))[::-1][:7]
        assert_allclose(lists.score[lists.user == user], best, rtol=1e-4, atol=1e-5)
        assert lists["rank"][lists.user == user].tolist() == list(range(1, 8))


def test_lists_do_not_depend_on_k_or_the_batch(model, votes):
    users = np.random.default_rng(0).permutation(model.fit(votes).users_)[:20]
    batch = model.recommend(users, k=5)
    alone = pd.concat([model.recommend([user], k=3) for user in users], ignore_index=True)
    assert_frame_equal(batch[batch["rank"] <= 3].reset_index(drop=True), alone, check_exact=True)


def test_short_lists_are_not_padded(model):
    rows = [("ann", 0, 1), ("ann", 1, -1), ("cy", 4, 1)] + [("bo", item, 1) for item in range(5)]
    model.fit(rows)
    assert sorted(model.recommend(["ann"], items=[1, 2, 3]).item) == [2, 3]
    assert model.recommend().user.value_counts().to_dict() == {"cy": 4, "ann": 3}


def test_a_single_row_is_enough(model):
    assert model.fit([(1, 1)]).recommend(exclude_seen=False).item.tolist() == [1]


def test_unknown_ids_get_the_prior(model, votes):
    scores = model.fit(votes).predict([(-5, 3), (10**6, 3), (3, -5), (3, 10**6), (-5, -5)])
    assert np.isfinite(scores).all()
    assert (scores[0], scores[2]) == (scores[1], scores[3])


def test_every_form_of_input_gives_the_same_model(model, votes):
    expected, pairs = clone(model).fit(votes), votes[["user", "item"]]
    for X, y in [
        (votes.sample(frac=1, random_state=0), None),
        (votes.to_numpy(dtype=float), None),
        (list(votes.itertuples(index=False)), None),
        (pl.from_pandas(votes), None),
        (pd.concat([votes, votes.head(500)]), None),
        (pairs, votes.sign > 0),
        (pairs.to_numpy(), votes.sign.tolist()),
    ]:
        assert_same_lists(clone(model).fit(X, y), expected)


@pytest.mark.parametrize(
    "rename",
    [
        lambda ids: ids.astype("int32"),
        lambda ids: ids + (2**63 - 1000),
        lambda ids: ids.astype("uint64") + np.uint64(2**64 - 1000),
        lambda ids: ids.astype(object) + 2**80,
        lambda ids: ids.map("ñ日{:03}".format),
        lambda ids: ids.map("{:03}".format).astype("category"),
    ],
)
def test_ids_come_back_as_they_went_in(model, votes, rename):
    def renamed(frame):
        return frame.assign(user=rename(frame.user), item=rename(frame.item))

    expected = renamed(clone(model).fit(votes).recommend([3, 4]))
    lists = model.fit(renamed(votes)).recommend(expected.user.unique())
    for column in ("user", "item"):
        assert lists[column].tolist() == expected[column].tolist()
        assert np.asarray(lists[column]).dtype == np.asarray(expected[column]).dtype
    with pytest.raises(ValueError, match=r"integers.*strings|strings.*integers"):
        model.recommend([1 if isinstance(lists.user[0], str) else "1"])


def test_sparse_matrices_give_the_same_model_and_stay_untouched(model, votes):
    expected = clone(model).fit(votes)
    coo = sparse.coo_array((np.r_[votes.sign, 0], (np.r_[votes.user, 0], np.r_[votes.item, 900])))
    csr = coo.tocsr()
    backwards = np.concatenate(
        [np.arange(start, stop)[::-1] for start, stop in zip(csr.indptr, csr.indptr[1:], strict=False)]
    )
    unsorted = sparse.csr_array((csr.data[backwards], csr.indices[backwards].astype(np.int64), csr.indptr), csr.shape)
    for array in (unsorted.data, unsorted.indices, unsorted.indptr):
        array.flags.writeable = False
    for matrix in (coo, sparse.csr_matrix(csr), csr.tocsc(), unsorted, matrix_to_triples(csr)):
        assert_same_lists(clone(model).fit(matrix), expected)
    assert_array_equal(unsorted.indices, csr.indices[backwards])


def test_a_row_of_weight_zero_is_absent(model, votes):
    weights = np.random.default_rng(0).integers(0, 3, len(votes)) * (votes.user != 5) * (votes.item != 7)
    model.fit(votes, sample_weight=weights)
    assert_same_lists(model, clone(model).fit(votes[weights > 0], sample_weight=weights[weights > 0]))
    assert 5 not in model.users_


def test_weight_lifts_a_like(model, votes):
    chosen = (votes.sign > 0) & (votes.item % 10 == 0)
    plain = clone(model).fit(votes).predict(votes)
    heavy = model.fit(votes, sample_weight=1 + 4 * chosen).predict(votes)
    assert (heavy - plain)[chosen].mean() > max((heavy - plain)[~chosen].mean(), 0)


def test_play_counts_as_weights_train(model, split):
    train, test = split
    counts = np.ceil(np.random.default_rng(0).lognormal(1, 1.5, len(train)))
    found = evaluate(model.fit(train, sample_weight=counts), test, metrics=["auc", "signed_auc"]).values()
    assert min(found) > 0.5
    assert max(found) > 0.55


def test_a_like_flipped_to_a_dislike_scores_lower(model, votes):
    if hasattr(model, "max_iter"):
        model.set_params(max_iter=60, n_components=32)
    for row in votes[votes.sign > 0].sample(3, random_state=0).index:
        flipped = votes.assign(sign=votes.sign.mask(votes.index == row, -1))
        pair = votes.loc[[row]]
        assert clone(model).fit(flipped).predict(pair) < clone(model).fit(votes).predict(pair)


def test_no_opinion_is_seen_but_not_liked(model, votes):
    best = clone(model).fit(votes).recommend([0], k=1).item[0]
    model.fit(pd.concat([votes, pd.DataFrame({"user": [0, 999], "item": [best, 999], "sign": 0})]))
    assert best not in model.recommend([0], k=500).item.tolist()
    assert len(model.recommend([999])) == 10


def test_a_second_fit_starts_afresh(model, votes):
    expected = clone(model).fit(votes)
    assert_same_lists(model.fit(votes.head(900).astype({"user": str})).fit(votes), expected)


@pytest.fixture(scope="module")
def many_blocks():
    return make_interactions(900, 700, 170_000, random_state=0).interactions


def test_threads_change_no_bit(model, many_blocks):
    if hasattr(model, "max_iter"):
        model.set_params(max_iter=2)
    one, *others = (clone(model).set_params(n_threads=n).fit(many_blocks) for n in (1, 2, 5, 5))
    for other in others:
        assert_same_lists(one, other)
        assert getattr(one, "loss_curve_", None) == getattr(other, "loss_curve_", None)


def test_survives_pickling_and_memory_mapping(model, votes, tmp_path):
    size = len(pickle.dumps(model.fit(votes)))
    expected = model.predict(votes), model.recommend([1])
    assert len(pickle.dumps(model)) == size, "caches for serving should not be pickled"
    joblib.dump(model, tmp_path / "model")
    for copy in (pickle.loads(pickle.dumps(model)), joblib.load(tmp_path / "model", mmap_mode="r")):
        assert_array_equal(copy.predict(votes), expected[0])
        assert_same_lists(copy, model)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_works_after_fork(model, votes):
    expected = model.set_params(n_threads=2).fit(votes).predict(votes)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(model.fit, (votes,)).get(60).predict(votes), expected)


def test_serves_from_several_threads(model, votes):
    expected = clone(model).fit(votes).recommend()
    with ThreadPoolExecutor(4) as pool:
        lists = pool.map(model.fit(votes).recommend, model.users_.tolist())
    assert_frame_equal(pd.concat(lists, ignore_index=True), expected, check_exact=True)


def test_must_be_fitted_first(model, votes):
    for call in (model.recommend, lambda: model.predict(votes), lambda: model.score(votes)):
        with pytest.raises(NotFittedError):
            call()


def test_every_parameter_is_checked(model, votes):
    for name in model.get_params():
        with pytest.raises((ValueError, TypeError), match=name):
            clone(model).set_params(**{name: -2.5}).fit(votes)


def test_probabilities_are_calibrated_in_the_large(probabilistic, votes):
    model = probabilistic.set_params(max_iter=60).fit(votes)
    pairs = votes
    if 0 in model.classes_:
        pairs = pd.DataFrame({"user": model.users_}).merge(pd.DataFrame({"item": model.items_}), how="cross")
        pairs = pairs.merge(votes, how="left")
    chances, likes = model.predict_proba(pairs), pairs.sign > 0
    assert chances.shape == (len(pairs), len(model.classes_))
    assert_allclose(chances.sum(axis=1), 1)
    assert model.classes_[-1] == 1
    if isinstance(model, LogisticMF):  # a like counts that many times, on top of its part as an unknown pair
        likes = model.confidence * likes
        chances *= (1 + likes.to_numpy())[:, None]
    assert chances[:, -1].sum() == pytest.approx(likes.sum(), rel=0.05)
