"""Floors for default parameters on real data."""

import pytest

from benchmarks.data import hold_out
from sklearn_rank import BPRMF, SMF, TCMF, TCMF1, GAUCOpt, LogisticMF, Popularity
from sklearn_rank.datasets import fetch_movielens, fetch_wiki_vote, load_yelp
from sklearn_rank.metrics import evaluate


@pytest.fixture(scope="module")
def movielens(real_data):
    real_data("ml-1m")
    return hold_out(fetch_movielens("1m", download_if_missing=False).interactions)


@pytest.mark.parametrize(
    ("model", "floors"),
    [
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


@pytest.mark.parametrize("cls", [BPRMF, TCMF1, LogisticMF, SMF])
@pytest.mark.parametrize("folder", ["wiki-elec", "yelp"])
def test_defaults_beat_popularity_on_sparse_data(real_data, folder, cls):
    path = real_data(folder)
    data = load_yelp(path) if folder == "yelp" else fetch_wiki_vote(download_if_missing=False)
    train, test, *_ = hold_out(data.interactions)
    assert cls(random_state=0).fit(train).score(test) > 1.15 * Popularity().fit(train).score(test)
