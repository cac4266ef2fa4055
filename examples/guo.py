"""Reproduce Guo et al., "Personalized ranking with pairwise Factorization Machines" (Neurocomputing 2016).

Tables 2 and 3 and Figures 2 to 6, and PRFM with each of its three ideas switched off. PRFM's loss is a reconstruction:
see its docstring. MovieLens 100K is downloaded if it is not in SKLEARN_RANK_DATA. If the run is interrupted, start it
again: it goes on where it stopped.
"""

import time
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from reproduction import beside, digits, panels, parser_for, published, resumable, write
from sklearn.base import clone
from sklearn.model_selection import train_test_split

from sklearn_rank import BPRMF, FM, MF, PRFM, MapBPR, Popularity, RankFM, SignedALS, datasets
from sklearn_rank.metrics import evaluate
from sklearn_rank.plot import ConvergenceDisplay, DegreeDisplay

CUTOFFS = [3, 5, 10, 20]
SIZES = [10, 20, 30, 40, 50]
PERCENTS = [20, 40, 60, 70, 80]  # of the rows, for training

# 1. The models, once with the settings of the paper's section 6.2.2, and once with the library's defaults.


def with_papers_settings(features, n_epochs):
    # The paper starts from N(0, 1) in its Algorithm 2, where FM and PRFM diverge, and from "uniform" in its text.
    descent = {"optimizer": "sgd", "init_scale": 0.1, "max_iter": n_epochs, "tol": None, "scoring": "auc"}
    latent = {"learning_rate": 0.002, **descent}
    pairwise = {"alpha": 0.001, "positive_alpha": 0.002, "negative_alpha": 0.003, **latent}
    machine = {"learning_rate": 0.0001, "alpha": 0.0001, "bias_alpha": 0.0001, "use_ids": False, **descent, **features}
    return {
        "MF": MF(alpha=0.001, **latent),
        "BPRMF": BPRMF(**pairwise),
        "MapBPR": MapBPR(**pairwise, **features),
        "FM": FM(**machine),
        "RankFM": RankFM(**machine),
        # One penalty stands for the paper's three; a twentieth of it, 0.0001, falls on the machine.
        "PRFM": PRFM(alpha=0.002, feature_alpha=0.05, feature_learning_rate=1e-4, use_ids=False, **latent, **features),
    }


def with_defaults(features):
    with_features = {model.__name__: model(**features) for model in (MapBPR, FM, RankFM, PRFM)}
    return {"MF": MF(), "BPRMF": BPRMF(), **with_features}


def switched_off(prfm):
    switches = {"pair weight": {"pair_weight": False}, "coupling": {"coupling": 0}, "sampler": {"sampler": "uniform"}}
    return {f"PRFM without its {idea}": clone(prfm).set_params(**switch) for idea, switch in switches.items()}


# 2. One trial: split at random, fit, and measure.


def own_ideal_ndcg(model, test):
    """What the paper's NDCG seems to be: the ideal list has only the hits of the list itself, not all the likes.

    It is not the standard NDCG, and a list with one hit, in first place, gets 1.
    """
    lists = model.recommend(test["user"].unique(), k=max(CUTOFFS), on_unknown="popular")
    lists["hit"] = pd.MultiIndex.from_frame(lists[["user", "item"]]).isin(pd.MultiIndex.from_frame(test))
    lists["gain"] = lists["hit"] / np.log2(1 + lists["rank"])
    lists["ideal"] = lists["hit"] / np.log2(1 + lists.groupby("user")["hit"].cumsum().clip(lower=1))
    sums = {n: lists[lists["rank"] <= n].groupby("user")[["gain", "ideal"]].sum() for n in CUTOFFS}
    return {f"own@{n}": (users["gain"] / users["ideal"]).fillna(0).mean() for n, users in sums.items()}


def trial(model, likes, size=50, percent=80, split=0, watch=False):
    """With `watch`, the test rows are scored after each epoch. That draws a curve, and chooses nothing."""
    training, test = train_test_split(likes, train_size=percent / 100, random_state=split)
    model = clone(model)
    if not isinstance(model, Popularity):
        model.set_params(n_components=size, random_state=0, n_threads=1)
    start = time.process_time()
    model.fit(training, X_val=test if watch else None)
    epoch_ms = 1000 * (time.process_time() - start) / getattr(model, "n_iter_", 1)
    scores = evaluate(model, test, metrics=["auc", *(f"ndcg@{n}" for n in CUTOFFS)]) | own_ideal_ndcg(model, test)
    return scores | {"epoch_ms": epoch_ms, "curve": getattr(model, "validation_scores_", [])}


def run(models, likes, folder, watched=(), **varied):
    """A row for each model and each value of one argument of `trial`."""
    ((argument, values),) = varied.items()
    print(f"{', '.join(models)}, by {argument}", flush=True)
    keys, task = list(product(models, values)), delayed(resumable(trial, folder))
    rows = Parallel(n_jobs=-1)(task(models[name], likes, watch=name in watched, **{argument: at}) for name, at in keys)
    return pd.DataFrame(rows, pd.MultiIndex.from_tuples(keys, names=["model", argument]))


# 3. The tables. A cell reads: standard NDCG / own-ideal NDCG (the published figure).


def ndcg_table(results, paper):
    def cells(n):
        return (results[f"ndcg@{n}"].map(digits) + " / " + results[f"own@{n}"].map(digits)).unstack(sort=False)

    table = pd.concat({n: cells(int(n)) for n in paper.index.unique("N")}, names=["N"]).rename(columns=str)
    return beside(table[paper.columns], paper)


def spread_table(by_split):
    """Means over the splits, and each model's paired difference from PRFM with its standard error."""
    table = by_split[["auc", "ndcg@10", "own@10"]].groupby("model", sort=False).mean().map(digits)
    gaps = by_split["ndcg@10"].sub(by_split.loc["PRFM", "ndcg@10"], level="split").groupby("model")
    table["NDCG@10 less PRFM's"] = gaps.mean().map("{:+.4f}".format) + " ± " + gaps.sem().map("{:.4f}".format)
    return table.rename(columns={"auc": "AUC", "ndcg@10": "NDCG@10", "own@10": "own-ideal NDCG@10"})


# 4. The figures.


def figure_2(likes):
    figure, axes = panels(1, 1)
    DegreeDisplay.from_interactions(likes, ax=axes[0, 0])
    return figure


def figure_3(curves):
    figure, ((by_size, by_model),) = panels(1, 2, sharey=True)
    for size, curve in curves["PRFM"].items():
        ConvergenceDisplay(curve, "AUC", f"PRFM, K={size}").plot(by_size, marker="")
    for name in curves.index.unique("model"):
        ConvergenceDisplay(np.mean(curves[name].tolist(), axis=0), "AUC", name).plot(by_model, marker="")
    by_size.set_ylim(bottom=0.8)
    return figure


def bars(table, **labels):
    figure, axes = panels(1, 2, width_ratios=[5, 1])
    table.plot.bar(ax=axes[0, 0], rot=0, width=0.8, legend=False).set(**labels)
    axes[0, 1].legend(*axes[0, 0].get_legend_handles_labels(), loc="center")
    axes[0, 1].axis("off")
    return figure


def auc_bars(results, label):
    return bars(results["auc"].unstack("model", sort=False), xlabel=label, ylabel="AUC", ylim=(0.5, 1))


if __name__ == "__main__":
    options = parser_for(__doc__, "guo").parse_args()
    data = datasets.make_interactions(60, 80, 1500, random_state=0) if options.quick else datasets.fetch_movielens()
    likes = data.interactions[["user", "item"]]  # every rating counts as a like
    features = {"user_features": data.user_features, "item_features": data.item_features}
    splits = range(2 if options.quick else 5)

    papers, defaults = with_papers_settings(features, 2 if options.quick else 800), with_defaults(features)
    ours = {"Popularity": Popularity(), "SignedALS": SignedALS(**features)}
    pairwise, with_content = ["BPRMF", "MapBPR", "RankFM", "PRFM"], ["MapBPR", "FM", "RankFM", "PRFM"]

    by_size = run(papers | ours, likes, options.out, pairwise, size=SIZES)
    by_percent = run({name: papers[name] for name in with_content} | ours, likes, options.out, percent=PERCENTS)
    as_published = run(papers | switched_off(papers["PRFM"]), likes, options.out, split=splits)
    by_default = run(defaults | switched_off(defaults["PRFM"]) | ours, likes, options.out, split=splits)

    tables = {
        "Table 2, by K": ndcg_table(by_size, published("guo-table-2", ["N", "model"])),
        "Table 3, by the percentage for training": ndcg_table(by_percent, published("guo-table-3", ["N", "model"])),
        "Over splits, with the paper's settings": spread_table(as_published),
        "Over splits, with the library's defaults": spread_table(by_default),
    }
    epoch_ms = as_published.loc[pairwise, ["epoch_ms"]].groupby("model", sort=False).median()
    figures = {
        "figure-2": figure_2(likes),
        "figure-3": figure_3(by_size.loc[pairwise, "curve"]),
        "figure-4": bars(epoch_ms.T, ylabel="CPU milliseconds an epoch", xticks=[]),
        "figure-5": auc_bars(by_size, "K"),
        "figure-6": auc_bars(by_percent, "Percentage of the rows for training"),
    }
    write(options.out, tables, figures)
