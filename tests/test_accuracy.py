"""Floors for default parameters on real data."""

import pytest

from benchmarks.data import features_of, hold_out
from sklearn_rank import BPRMF, EASE, PRFM, SMF, TCMF, TCMF1, GAUCOpt, LogisticMF, Popularity, RankFM, SignedALS
from sklearn_rank.datasets import fetch_movielens, fetch_wiki_vote, load_yelp
from sklearn_rank.metrics import evaluate
from sklearn_rank.model_selection import ColdStartSplit


@pytest.fixture(scope="module")
def movielens(real_data):
    real_data("ml-1m")
    return hold_out(fetch_movielens("1m", download_if_missing=False).interactions)


@pytest.mark.parametrize(
    ("model", "floors"),
    [
        (SignedALS(dislike_cost=0), {"ndcg@10": 0.38}),
        (SignedALS(dislike_cost=1), {"ndcg@10": 0.36, "neg_ni@10": -0.044, "gauc": 0.69}),
        (BPRMF(), {"ndcg@10": 0.31}),
        (TCMF1(), {"ndcg@10": 0.31}),
        (TCMF1(solver="sampled"), {"ndcg@10": 0.31}),
        (LogisticMF(), {"ndcg@10": 0.31}),
        (SMF(dislike_cost=0), {"ndcg@10": 0.31}),
        (SMF(), {"gauc": 0.64}),
        (TCMF(), {"ndcg@10": 0.10, "signed_auc": 0.745}),
        (GAUCOpt(), {"gauc": 0.64}),
    ],
    ids=repr,
)
def test_signed_movielens(movielens, model, floors):
    found = evaluate(model.set_params(random_state=0).fit(movielens[0]), movielens[1], metrics=list(floors))
    print(model, found)
    assert all(found[name] >= floor for name, floor in floors.items()), found


@pytest.mark.parametrize("cls", [SignedALS, BPRMF, TCMF1, LogisticMF, SMF])
@pytest.mark.parametrize("folder", ["wiki-elec", "yelp"])
def test_defaults_beat_popularity_on_sparse_data(real_data, folder, cls):
    path = real_data(folder)
    data = load_yelp(path) if folder == "yelp" else fetch_wiki_vote(download_if_missing=False)
    train, test, *_ = hold_out(data.interactions)
    assert cls(random_state=0).fit(train).score(test) > 1.15 * Popularity().fit(train).score(test)


def test_ease(movielens):
    assert EASE().fit(movielens.train).score(movielens.test) > 0.355


@pytest.fixture(scope="module")
def small_movielens(real_data):
    real_data("ml-100k")
    return fetch_movielens("100k", download_if_missing=False)


def test_prfm_with_the_papers_features(small_movielens):
    train, test, *_ = hold_out(small_movielens.interactions, signed=False)
    found = evaluate(PRFM(50, random_state=0, **features_of(small_movielens)).fit(train), test)
    assert found["ndcg@10"] >= 0.39
    assert found["auc"] >= 0.93


@pytest.mark.filterwarnings("ignore:.*test users are unknown")
@pytest.mark.parametrize("cls", [SignedALS, BPRMF, TCMF1, RankFM, PRFM])
@pytest.mark.parametrize(("side", "candidates", "gain"), [("user", "all", 1), ("item", "test", 3)])
def test_cold_ids_beat_popularity(small_movielens, cls, side, candidates, gain):
    likes = small_movielens.interactions[["user", "item"]].to_numpy()
    train, test = (likes[rows] for rows in next(ColdStartSplit(side, random_state=0).split(likes)))
    ours, popular = (
        evaluate(model.fit(train), test, candidates=candidates)["ndcg@10"]
        for model in (cls(random_state=0, **features_of(small_movielens)), Popularity())
    )
    assert ours > gain * popular
