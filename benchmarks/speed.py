"""Speed beside the peers: make bench [ONLY="section ..."]

Ours is timed through the public call, from raw rows. The peers get their matrices ready made.
"""

import math
import os
import platform
import sys
import tempfile
import time
import warnings
from functools import partial
from unittest.mock import patch

import implicit.evaluation
import irspack
import lightfm.evaluation
import numpy as np
import pandas as pd
import polars as pl
import pyarrow
import recometrics
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import sklearn_rank
from sklearn_rank import (
    BPRMF,
    EASE,
    MF,
    PRFM,
    SMF,
    TCMF,
    TCMF1,
    GAUCOpt,
    LogisticMF,
    RankFM,
    RatingsToSigns,
    SignedALS,
    read_interactions,
)
from sklearn_rank.datasets import fetch_movielens, make_interactions
from sklearn_rank.metrics import evaluate, evaluate_scores, ranking_scorer
from sklearn_rank.metrics._protocol import Evaluation
from sklearn_rank.model_selection import SignedShuffleSplit

from . import peers
from .cluster import cluster
from .data import features_of, movielens, rows_for
from .scale import growth, scale
from .timing import header, race, report

EPOCHS = 20
CUT = "ndcg precision recall map mrr hit_rate ni bottom_precision bottom_hit_rate item_degree coverage"
EVERY_METRIC = ["auc", "signed_auc", "gauc", *(f"{name}@10" for name in CUT.split())]


def fit(model, rows, **parameters):
    settings = {"max_iter": EPOCHS, "tol": None, "n_threads": 1, "random_state": 0} | parameters
    return model(peers.FACTORS, **settings).fit(rows)


def bpr():
    data = movielens(signed=False)
    matrix, dataset = data.matrix(data.train), peers.cornac_rows(data.train)
    times = race(
        {
            "ours": lambda: fit(BPRMF, data.train),
            "rusket": lambda: peers.rusket_bpr(matrix, EPOCHS),
            "Cornac": lambda: peers.cornac_bpr(dataset, EPOCHS),
            "implicit": lambda: peers.implicit_bpr(matrix, EPOCHS),
        }
    )
    targets = {"rusket": 2.5, "implicit": 6}
    report("`BPRMF`, an epoch, per row", times.pop("ours"), times, targets, per=EPOCHS * len(data.train))


def als():
    likes, signed = movielens(signed=False), movielens(signed=True)
    matrix, n_rows = likes.matrix(likes.train), len(likes.train)
    features = features_of(fetch_movielens("1m"), ["genres", "year"])
    times = race(
        {
            "likes": lambda: fit(SignedALS, likes.train, alpha=0.44),
            "features": lambda: fit(SignedALS, likes.train, alpha=0.44, **features),
            "signed": lambda: fit(SignedALS, signed.train, alpha=0.44),
            "irspack": lambda: peers.irspack_als(matrix, EPOCHS),
            "implicit": lambda: peers.implicit_als(matrix, 1.5, 30, peers.FACTORS, EPOCHS),
        }
    )
    others, per = {name: times[name] for name in ("irspack", "implicit")}, EPOCHS * n_rows
    report("`SignedALS`, an epoch, per row", times["likes"], others, {"irspack": 2}, per=per)
    report("the same with features", times["features"], {"irspack": times["irspack"]}, {"irspack": 2}, per=per)
    report("both halves, on signed rows", times["signed"], {"irspack": times["irspack"]}, {"irspack": 1}, per=per)

    models = {alpha: SignedALS(alpha=alpha, n_threads=1, random_state=0) for alpha in ("auto", 0.44)}
    times = race({alpha: partial(model.fit, likes.train) for alpha, model in models.items()})
    report('`SignedALS(alpha="auto")`, a fit', times["auto"], {"a fixed alpha": times[0.44]}, {"a fixed alpha": 1 / 4})

    times = race(
        {
            "ours": lambda: EASE(n_threads=1).fit(likes.train),
            "irspack": irspack.DenseSLIMRecommender(matrix, 1000).learn,
        }
    )
    report("`EASE`, a fit", times.pop("ours"), times, {"irspack": 2})


def time_to_accuracy():
    """Each fits for the fewest epochs, of those tried, that reach the mark."""
    data, mark = movielens(signed=False), 0.386
    seen, test = data.matrix(data.train), data.matrix(data.test)

    def judge_rusket(model):
        return evaluate_scores((model.user_factors, model.item_factors), test, seen, metrics="ndcg@10")["ndcg@10"]

    contenders = {
        "ours": (
            lambda n: fit(BPRMF, data.train, max_iter=n),
            lambda model: model.score(data.test),
            range(50, 101, 10),
        ),
        "rusket": (partial(peers.rusket_bpr, seen), judge_rusket, (125, 150, 175, 200)),
    }
    times = dict.fromkeys(contenders, math.nan)
    for name, (train, judge, epochs) in contenders.items():
        for n_epochs in epochs:
            started = time.perf_counter()
            model = train(n_epochs)
            seconds = time.perf_counter() - started
            if judge(model) >= mark:
                times[name] = seconds
                break
    report(f"`BPRMF`, time to NDCG@10 {mark}", times.pop("ours"), times, {"rusket": 5})


def two_class():
    data = movielens(signed=False)
    matrix, models = data.matrix(data.train), (TCMF, GAUCOpt, MF)
    contenders = {model: partial(fit, model, data.train) for model in models}
    times = race(contenders | {"peer": lambda: peers.implicit_logistic(matrix, EPOCHS)})
    for model in models:
        peer = "implicit's logistic MF"
        job = f"`{model.__name__}`, an epoch, per row"
        report(job, times[model], {peer: times["peer"]}, {peer: 4}, per=EPOCHS * len(data.train))


def machines():
    data, features = movielens(signed=False), features_of(fetch_movielens("1m"), ["genres", "year"])
    matrix, ids = data.matrix(data.train), {"user_features": data.users, "item_features": data.items}
    theirs = {name: peers.with_ids(rows_for(features[name], ids[name])) for name in features}
    ours = {
        "`PRFM`": (PRFM, "bpr", 10),
        "`RankFM`": (RankFM, "bpr", 10),
        "WARP": (partial(RankFM, loss="warp"), "warp", 5),
    }
    contenders = {name: partial(fit, model, data.train, **features) for name, (model, *_) in ours.items()}
    contenders |= {loss: partial(peers.lightfm_model, matrix, EPOCHS, loss, **theirs) for loss in ("bpr", "warp")}
    times = race(contenders, rounds=1)  # LightFM takes over a minute a fit
    for name, (_, loss, target) in ours.items():
        job, peer = f"{name} with features, an epoch, per row", f"LightFM's {loss.upper()}"
        report(job, times[name], {peer: times[loss]}, {peer: target}, per=EPOCHS * len(data.train))


def bare_products(n_users, n_items, tile):
    """An epoch's three products for one head, by BLAS: scores, and from them both gradients."""
    users, items = (np.full((n, peers.FACTORS), 0.01, dtype=np.float32) for n in (n_users, n_items))
    scores = np.empty((tile, n_items), dtype=np.float32)
    for start in range(0, n_users, tile):
        some = users[start : start + tile]
        block = np.matmul(some, items.T, out=scores[: len(some)])
        _ = block @ items, block.T @ some


def all_pairs():
    data = movielens(signed=False)
    shape, heads = (len(np.unique(data.train[:, side])) for side in (0, 1)), {TCMF1: 1, LogisticMF: 1, SMF: 2}
    products = partial(bare_products, *shape)
    tiles = {tile: lambda tile=tile: [products(tile) for _ in range(EPOCHS)] for tile in (256, 1024)}
    times = race({model: partial(fit, model, data.train, solver="exact") for model in heads} | tiles)
    for model, n_heads in heads.items():
        peer, bare = "its products alone", n_heads * min(times[tile] for tile in tiles)
        report(f"`{model.__name__}`, an exact epoch", times[model], {peer: bare}, {peer: 1 / 1.5}, per=EPOCHS)


def ranking():
    data = movielens(signed=False)
    seen, test, users = data.matrix(data.train), data.matrix(data.test), np.arange(len(data.users))
    ours, theirs, als = fit(BPRMF, data.train), peers.implicit_bpr(seen, 5), peers.irspack_als(seen, 3)
    signed = fit(SignedALS, movielens(signed=True).train, alpha=0.44)
    quick, light, mapper = (
        peers.rusket_bpr(seen, 5),
        peers.lightfm_model(seen, 1),
        irspack.utils.IDMapper(users, range(seen.shape[1])),
    )

    times = race(
        {
            "ours": ours.recommend,
            "signed": signed.recommend,
            "implicit": lambda: theirs.recommend(users, seen, N=10),
            "irspack": lambda: mapper.recommend_for_known_user_batch(als, users, 10, n_threads=1),
        },
        rounds=7,
    )
    beside = times.pop("signed")
    report("top 10 for all users", times.pop("ours"), times, {"implicit": 4})
    report("the same, signed `SignedALS`", beside, {"implicit": times["implicit"]}, {})

    own_row = seen[5]
    times = race(
        {
            "ours": lambda: ours.recommend([6], as_frame=False),
            "signed": lambda: signed.recommend([6], as_frame=False),
            "rusket": lambda: quick.recommend_items(5, 10),
            "implicit": lambda: theirs.recommend(5, own_row, N=10),
        },
        rounds=7,
        repeat=500,
    )
    beside = times.pop("signed")
    report("top 10 for one user", times.pop("ours"), times, {"rusket": 1})
    report("the same, signed `SignedALS`", beside, {"rusket": times["rusket"]}, {})

    times = race(
        {
            "ours": lambda: ours.score(data.test),
            "signed": lambda: signed.score(movielens(signed=True).test),
            "implicit": lambda: implicit.evaluation.ndcg_at_k(theirs, seen, test, 10, False, num_threads=1),
            "irspack": lambda: irspack.Evaluator(test, cutoff=10, n_threads=1).get_score(als),
        },
        rounds=7,
    )
    beside = times.pop("signed")
    report("NDCG@10", times.pop("ours"), times, {"implicit": 4})
    report("the same, signed `SignedALS`", beside, {"implicit": times["implicit"]}, {})

    factors = theirs.user_factors, theirs.item_factors
    times = race(
        {
            "ours": lambda: evaluate(ours, data.test, metrics=EVERY_METRIC, per_user=True),
            "LightFM's AUC": lambda: lightfm.evaluation.auc_score(light, test, seen, check_intersections=False),
            "recometrics": lambda: recometrics.calc_reco_metrics(
                seen, test, *factors, 10, all_metrics=True, nthreads=1
            ),
        }
    )
    report("all 14 metrics", times.pop("ours"), times, {"LightFM's AUC": 15})


def splitting():
    large = make_interactions(100_000, 20_000, 10**7, random_state=0).interactions.sample(frac=1, random_state=0)
    for job, rows in (("a split, per million rows", movielens(signed=True).train), ("the same, of ten million", large)):
        seconds = race({0: lambda rows=rows: next(SignedShuffleSplit(random_state=0).split(rows))})[0]
        report(job, seconds * 1e6 / len(rows), {"the limit": 0.3}, {"the limit": 1})


def reading():
    pyarrow.set_cpu_count(os.cpu_count())  # pandas uses every core too
    rows = make_interactions(100_000, 20_000, 10**7, random_state=0).interactions.sample(frac=1, random_state=0)
    rows = rows.assign(sign=3.5 + rows.sign, timestamp=10**9 + rows.index)
    for ids, table in (
        ("integer", rows),
        ("string", rows.assign(user="u" + rows.user.astype(str), item="i" + rows.item.astype(str))),
    ):
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            pl.from_pandas(table).write_csv(file.name)
            times = race({"ours": partial(read_interactions, file.name), "pandas": partial(pd.read_csv, file.name)})
        report(f"reading ten million CSV rows, {ids} ids", times.pop("ours"), times, {"pandas": 1})


def search():
    """All that is neither a model's own fitting nor ranking: ids, checks, signs, features, splits and copies."""
    data, useful = fetch_movielens("1m"), []

    def timed(function):
        def call(*arguments):
            started = time.perf_counter()
            result = function(*arguments)
            useful.append(time.perf_counter() - started)
            return result

        return call

    model = SignedALS(max_iter=8, user_features=data.user_features, item_features=data.item_features, n_threads=2)
    grid = {"n_components": [16, 32, 48, 64], "alpha": [0.25, 0.35, 0.45, 0.55, 0.65], "dislike_weight": [0.5, 1]}
    searcher = GridSearchCV(
        make_pipeline(RatingsToSigns(), model),
        {f"signedals__{name}": values for name, values in grid.items()},
        scoring=ranking_scorer("ndcg@10"),
        cv=SignedShuffleSplit(random_state=0),
    )
    with (
        patch.object(SignedALS, "_learn", timed(SignedALS._learn)),
        patch.object(Evaluation, "per_user", timed(Evaluation.per_user)),
    ):
        whole = race({0: partial(searcher.fit, data.interactions)}, rounds=1)[0]
    report(
        "a search of 40 x 5 fits: all but training and ranking",
        whole - sum(useful),
        {"the whole": whole},
        {"the whole": 5},
    )


def threads():
    data = movielens(signed=False)
    model = fit(BPRMF, data.train)
    jobs = {
        "`BPRMF` fit": lambda n: fit(BPRMF, data.train, n_threads=n),
        "`SignedALS` fit": lambda n: fit(SignedALS, movielens(signed=True).train, alpha=0.44, n_threads=n),
        "`TCMF1` fit": lambda n: fit(TCMF1, data.train, n_threads=n),
        "top 10 for all users": lambda n: model.set_params(n_threads=n).recommend(),
    }
    for job, run in jobs.items():
        times = race({n: partial(run, n) for n in (1, 2)}, rounds=5)
        report(f"{job}, two threads", times[2], {"one thread": times[1]}, {"one thread": 1.7})


SECTIONS = [
    bpr,
    time_to_accuracy,
    als,
    two_class,
    machines,
    all_pairs,
    ranking,
    splitting,
    threads,
    reading,
    search,
    growth,
    scale,
    cluster,
]

if __name__ == "__main__":
    known = {section.__name__: section for section in SECTIONS}
    if not set(sys.argv[1:]) <= set(known):
        sys.exit(f"Choose sections from: {' '.join(known)}")
    if os.environ.get("RAYON_NUM_THREADS") != "1":
        sys.exit("Run this with `make bench`, which holds every library to one thread.")
    print(f"{platform.machine()}, {os.cpu_count()} cores, {sklearn_rank.instruction_set()} kernels")
    warnings.filterwarnings("ignore", "TCMF learns likes against dislikes")  # every row is a like here
    header("job", "ours", "against", "speed-up", "target")
    for name in sys.argv[1:] or known:
        known[name]()
