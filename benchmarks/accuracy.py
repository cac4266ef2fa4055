"""`SignedALS` and `EASE` beside tuned peers: python -m benchmarks.accuracy [section or model ...]

One evaluator judges all. The peers are tuned on the test rows, which favours them; ours run at their defaults.
"""

import sys
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.base import clone

from sklearn_rank import EASE, RankFM, SignedALS
from sklearn_rank.datasets import fetch_movielens
from sklearn_rank.metrics import evaluate, evaluate_scores
from sklearn_rank.model_selection import ColdStartSplit, SignedShuffleSplit

from . import peers
from .data import DATA_SETS, Holdout, features_of, movielens, published_split, signed_holdout
from .features import MODELS, lightfm_on_cold_items, seeded
from .timing import header, row

BOTH = ["ndcg@10", "ni@10"]
COSTS = [0, 0.1, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4, 6]
PLOT = Path(__file__).parent.parent / "docs/images/hits-against-flops.png"


def ours(**parameters):
    return SignedALS(random_state=0, **parameters)


def verdict(job, value, target, *, lower=False):
    met = value <= target if lower else round(value, 3) >= round(target, 3)  # targets have three decimals
    row(job, value, f"{'at most ' * lower}{target:.4g}{' MISSED' * (not met)}")


def judge_peer(scores, data, metrics=BOTH):
    return evaluate_scores(scores, data.matrix(data.test), data.matrix(data.train), metrics=metrics)


def valued(data, dislike):
    """The training matrix, with this value for a dislike."""
    matrix = data.matrix(data.train)
    matrix.data[matrix.data < 0] = dislike
    matrix.eliminate_zeros()
    return matrix


def tuned_als(data):
    """The best of nine settings of implicit's ALS on the likes, around those that suit this density."""
    likes = valued(data, 0)
    confidence = 1 + 0.03 * np.prod(likes.shape) / likes.nnz
    noise = np.sqrt(likes.nnz / np.array(likes.shape)).sum()
    grid = [(c * confidence, r * c * confidence * noise) for c, r in product((0.5, 1, 2.5), (0.4, 0.7, 1.1))]
    found = {setting: judge_peer(peers.implicit_als(likes, *setting), data) for setting in grid}
    best = max(found, key=lambda setting: found[setting]["ndcg@10"])
    return best, found[best]


def frontier(data):
    model = ours().fit(data.train)
    return pd.DataFrame(
        [evaluate(model.set_params(dislike_cost=cost), data.test, metrics=BOTH) for cost in COSTS], COSTS
    )


def flops_at(curve, ndcg):
    """Between the two costs on either side of that NDCG; NaN where the curve does not reach it."""
    falling = curve.loc[curve["ndcg@10"].idxmax() :][::-1]
    return float(np.interp(ndcg, falling["ndcg@10"], falling["ni@10"], right=np.nan))


def flops():
    figure = Figure(figsize=(10, 4), layout="constrained")
    targets = {"MovieLens 1M": (0.362, 0.044, 0.70), "WikiVote": (0.157, 0.0026, 0.79)}
    for axes, (name, (level, most_flops, gauc)) in zip(figure.subplots(1, 2), targets.items(), strict=True):
        data = signed_holdout(name)
        curve, (setting, _) = frontier(data), tuned_als(data)
        ease = (30, 100, 300, 1000, 3000)
        penalty = max(ease, key=lambda p: judge_peer(peers.irspack_ease(valued(data, 0), p), data)["ndcg@10"])
        curves = {
            "`SignedALS`, by dislike_cost": curve,
            "implicit's ALS, by a dislike's weight": pd.DataFrame(
                {w: judge_peer(peers.implicit_als(valued(data, w), *setting), data) for w in (0, -1, -2, -4)}
            ).T,
            "irspack's EASE, by a dislike's value": pd.DataFrame(
                {v: judge_peer(peers.irspack_ease(valued(data, v), penalty), data) for v in (0.5, 0.25, 0, -0.25, -0.5)}
            ).T,
        }
        header(name, "setting", "NDCG@10", "NI@10")
        for label, points in curves.items():
            axes.plot(points["ni@10"], points["ndcg@10"], "o-", label=label.replace("`", ""), markersize=4)
            for value, point in points.iterrows():
                row(label, f"{value:g}", *point[BOTH])
        axes.set(title=name, xlabel="flops: NI@10 (lower is better)", ylabel="hits: NDCG@10")
        axes.grid(alpha=0.3)
        header(name, "measured", "target")
        if name == "MovieLens 1M":
            verdict("NDCG@10 at dislike_cost=0", curve.loc[0, "ndcg@10"], 0.38)
        verdict(f"NI@10 where NDCG@10 is {level}", flops_at(curve, level), most_flops, lower=True)
        verdict("GAUC at dislike_cost=1", evaluate(ours(dislike_cost=1).fit(data.train), data.test)["gauc"], gauc)
    axes.legend(loc="lower right")
    figure.savefig(PLOT, dpi=110)


def wiki_splits():
    """WikiVote has a few dozen flops in all, so one split does not settle a gain."""
    whole = signed_holdout("WikiVote")
    rows = np.r_[whole.train, whole.test]
    header("WikiVote, split", "ALS's NDCG@10", "its NI@10", "ours at that NDCG", "ratio")
    for number, (train, test) in enumerate(SignedShuffleSplit(test_size=0.2, random_state=0).split(rows), 1):
        data = Holdout(rows[train], rows[test], whole.users, whole.items)
        ndcg, theirs = tuned_als(data)[1].values()
        found = flops_at(frontier(data), ndcg)
        row(str(number), ndcg, theirs, found, f"{found / theirs:.2f}")


def untuned():
    header(
        "data", "`SignedALS()` NDCG@10", "NI@10", "implicit's best of nine", "NI@10", "ratio (target 0.98)", "alpha_"
    )
    for name in DATA_SETS:
        data = signed_holdout(name)
        model, theirs = ours().fit(data.train), tuned_als(data)[1]
        found = evaluate(model, data.test, metrics=BOTH)
        row(
            name,
            *found.values(),
            *theirs.values(),
            f"{found['ndcg@10'] / theirs['ndcg@10']:.2f}",
            f"{model.alpha_:.2f}",
        )


def likes_only():
    data, features = movielens(signed=False), features_of(fetch_movielens("1m"))
    header("MovieLens 1M, every rating a like", "NDCG@10", "target")
    for name, model, target in [
        ("`SignedALS`", ours(), 0.428),
        ("`SignedALS` with features", ours(**features), 0.432),
        ("`EASE`", EASE(), 0.436),
        ('`RankFM(loss="warp")`', RankFM(loss="warp", random_state=0), 0.402),
    ]:
        verdict(name, model.fit(data.train).score(data.test), target)


def cold_films():
    data = fetch_movielens("1m")
    likes, features = data.interactions.assign(rating=1).to_numpy(), features_of(data, ["genres", "year"])
    draws = [(likes[train], likes[test]) for train, test in ColdStartSplit("item", random_state=0).split(likes)]
    theirs = np.mean([lightfm_on_cold_items(train, test, features, "warp", False) for train, test in draws])
    header(f"cold films, five draws; LightFM has {theirs:.4f}", "NDCG@10", "target")
    found = [evaluate(ours(**features).fit(train), test, metrics="ndcg@10", candidates="test") for train, test in draws]
    verdict("`SignedALS`", np.mean([draw["ndcg@10"] for draw in found]), 1.05 * theirs)


def published():
    header("the publishers' splits, dislike_cost=0", "NDCG@20", "target")
    for name, target in (("amazon-music", 0.19), ("kuairand", 0.073)):
        train, test = published_split(name)
        verdict(name, evaluate(ours(dislike_cost=0).fit(train), test, metrics="ndcg@20")["ndcg@20"], target)


def ndcg_of_lists(lists, data, test):
    """Items that are not listed tie below those that are, and so add nothing to the top 10."""
    users = np.unique(test[:, 0])
    lists, scores = lists[lists.user.isin(users)], np.zeros((len(users), len(data.items)))
    scores[users.searchsorted(lists.user), data.items.searchsorted(lists.item)] = 1 / lists["rank"]
    return evaluate_scores(scores, data._replace(users=users).matrix(test), metrics="ndcg@10")["ndcg@10"]


def live():
    """Each tenth of the users is held out in turn, up to `n_folds` of them."""
    for name, n_folds in (("MovieLens 1M", 2), ("MovieLens 100K", 10), ("WikiVote", 10)):
        data = signed_holdout(name)
        test = data.test[np.isin(data.test[:, 0], data.train[:, 0]) & (data.test[:, 0] % 10 < n_folds)]
        header(
            f"{name}: NDCG@10 over a refit's", "`recommend_from`", "the last tenth by 10 `partial_fit` calls", "by 200"
        )
        for model in map(seeded, [name for name in MODELS if name in sys.argv] or MODELS[::-1]):
            refit = clone(model).fit(data.train)
            folds = (data.train[:, 0] % 10 == fold for fold in range(n_folds))
            lists = [
                clone(model).fit(data.train[~new]).recommend_from(data.train[new], on_unknown="popular")
                for new in folds
            ]
            ratios = [ndcg_of_lists(pd.concat(lists), data, test) / ndcg_of_lists(refit.recommend(), data, test)]
            early, late = np.split(data.train, [len(data.train) * 9 // 10])
            for n_calls in () if isinstance(model, EASE) else (10, 200):
                model.fit(early)
                for rows in np.array_split(late, n_calls):
                    model.partial_fit(rows)
                ratios.append(model.score(data.test) / refit.score(data.test))
            row(f"`{type(model).__name__}`", *(f"{ratio:.3f}" for ratio in ratios))


SECTIONS = {f.__name__: f for f in (flops, wiki_splits, untuned, likes_only, cold_films, published, live)}

if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*test pairs were also trained on")  # KuaiRand repeats some pairs
    for section in [name for name in sys.argv[1:] if name not in MODELS] or SECTIONS:
        SECTIONS[section]()
