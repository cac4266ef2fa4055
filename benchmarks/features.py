"""What side features do for accuracy, at default parameters: python -m benchmarks.features [section or model ...]"""

import sys
import warnings

import numpy as np
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

import sklearn_rank
from sklearn_rank import PRFM, Popularity, RankFM
from sklearn_rank.datasets import fetch_movielens, load_book_crossing, load_yelp
from sklearn_rank.datasets._files import data_folder
from sklearn_rank.metrics import evaluate, evaluate_scores
from sklearn_rank.model_selection import ColdStartSplit, compare

from . import peers
from .data import Holdout, features_of, movielens, rows_for
from .timing import header, row

MODELS = [
    "MF",
    "BPRMF",
    "MapBPR",
    "GAUCOpt",
    "TCMF",
    "TCMF1",
    "LogisticMF",
    "SMF",
    "FM",
    "RankFM",
    "PRFM",
    "SignedALS",
    "EASE",
]


def seeded(name):
    model = getattr(sklearn_rank, name)()
    return model.set_params(random_state=0) if hasattr(model, "random_state") else model


def prfm():
    data, features = movielens("100k", signed=False), features_of(fetch_movielens("100k"))
    header("`PRFM` on MovieLens 100K, five seeds", "NDCG@10", "AUC", "NDCG@10 after 10 epochs")
    for sampler in ("adaptive", "uniform"):
        figures = []
        for seed in range(5):
            model = PRFM(50, sampler=sampler, random_state=seed, **features).fit(data.train, X_val=data.test)
            figures.append(
                [*evaluate(model, data.test, metrics=["ndcg@10", "auc"]).values(), model.validation_scores_[9]]
            )
        row(sampler, *np.mean(figures, axis=0))


def lightfm_on_cold_items(train, test, features, loss, use_ids):
    users = np.union1d(train[:, 0], test[:, 0])
    warm, cold = (Holdout(train, test, users, np.unique(rows[:, 1])) for rows in (train, test))
    of_users = peers.with_ids(rows_for(features["user_features"], users))
    of_items = rows_for(features["item_features"], np.r_[warm.items, cold.items])
    if use_ids:  # for the warm items alone, so that a cold one gets no random vector
        kept = np.r_[: len(warm.items), of_items.shape[0] : sum(of_items.shape)]
        of_items = peers.with_ids(of_items)[:, kept]
    model = peers.lightfm_model(
        warm.matrix(train), 10, loss, user_features=of_users, item_features=of_items[: len(warm.items)]
    )
    biases, vectors = model.get_item_representations(of_items[len(warm.items) :])
    factors = np.c_[model.get_user_representations(of_users)[1], np.ones(len(users))], np.c_[vectors, biases]
    return evaluate_scores(factors, cold.matrix(test), metrics="ndcg@10")["ndcg@10"]


def cold_start():
    data = fetch_movielens("1m")
    likes, features = data.interactions.assign(rating=1).to_numpy(), features_of(data, ["genres", "year"])
    models = {model.__name__: model(random_state=0, **features) for model in (PRFM, RankFM)}
    header("MovieLens 1M, a fifth cold, five draws", "model", "NDCG@10")
    films = ColdStartSplit("item", random_state=0)
    for name, value in (
        compare(models, likes, cv=films, metrics="ndcg@10", candidates="test", n_jobs=2).to_frame()["ndcg@10"].items()
    ):
        row("films", name, value)
    for loss, use_ids in (("warp", True), ("warp", False), ("bpr", True)):
        runs = (
            delayed(lightfm_on_cold_items)(likes[train], likes[test], features, loss, use_ids)
            for train, test in films.split(likes)
        )
        row(
            "films",
            f"LightFM's {loss.upper()}, {'with' if use_ids else 'without'} item ids",
            np.mean(Parallel(2)(runs)),
        )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*test users are unknown")
        users = ColdStartSplit("user", random_state=0)
        report = compare(models | {"Popularity": Popularity()}, likes, cv=users, metrics="ndcg@10", n_jobs=2)
    for name, value in report.to_frame()["ndcg@10"].items():
        row("users", name, value)


def gains(name, data):
    features = features_of(data)
    header(f"{name}, five splits", "NDCG@10 without features", "with", "ratio")
    for model in (seeded(name) for name in [name for name in MODELS if name in sys.argv] or MODELS):
        pair = {"without": model, "with": clone(model).set_params(**features)}
        without, given = compare(pair, data.interactions, metrics="ndcg@10", n_jobs=2).to_frame()["ndcg@10"]
        row(f"`{type(model).__name__}`", without, given, f"{given / without:.3f}")


SECTIONS = {
    "prfm": prfm,
    "cold_start": cold_start,
    "ml-100k": lambda: gains("MovieLens 100K", fetch_movielens("100k")),
    "ml-1m": lambda: gains("MovieLens 1M", fetch_movielens("1m")),
    "yelp": lambda: gains("Yelp", load_yelp(data_folder(None, "yelp"))),
    "book-crossing": lambda: gains("Book-Crossing", load_book_crossing(data_folder(None, "book-crossing"))),
}

if __name__ == "__main__":
    for section in [name for name in sys.argv[1:] if name not in MODELS] or SECTIONS:
        SECTIONS[section]()
