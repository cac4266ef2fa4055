"""Reproduce Paudel, Haas and Bernstein, "Fewer Flops at the Top" (RecSys 2017): Tables 1 and 2, Figures 2 to 6.

WikiVote, MovieLens 1M and Slashdot are downloaded if they are not in SKLEARN_RANK_DATA. Yelp and Book-Crossing take
part if you give their paths. If the run is interrupted, start it again: it goes on where it stopped.
"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from reproduction import beside, digits, panels, parser_for, published, resumable, write
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from sklearn_rank import BPRMF, SMF, TCMF, TCMF1, GAUCOpt, LogisticMF, Popularity, RatingsToSigns, SignedALS, datasets
from sklearn_rank.metrics import evaluate, ranking_scorer
from sklearn_rank.model_selection import SignedShuffleSplit

# 1. The data. A rating above its user's mean is a like, and one below it a dislike.

SOCIAL = {"Slashdot", "WikiVote"}  # where users are also the items, and nobody is offered to themselves


def signed(ratings):
    votes = RatingsToSigns("user_mean").fit_transform(ratings)
    votes.columns = ["user", "item", "sign"]
    return votes[votes["sign"] != 0]


def active(votes):
    """The paper keeps nodes with "a certain number" of links. At 10, Slashdot comes close to its Table 1."""
    return votes[np.minimum(*(votes.groupby(side)["sign"].transform("size") for side in ("user", "item"))) >= 10]


def load(options):
    if options.quick:
        return {"Generated": datasets.make_interactions(150, 100, 5000, random_state=0).interactions}
    data = {
        "WikiVote": datasets.fetch_wiki_vote().interactions,
        "MovieLens": signed(datasets.fetch_movielens("1m").interactions),
        "Slashdot": active(datasets.fetch_slashdot().interactions),
    }
    if options.yelp:
        data["Yelp"] = active(signed(datasets.load_yelp(options.yelp).interactions))
    if options.book_crossing:
        data["Book-Crossing"] = active(signed(datasets.load_book_crossing(options.book_crossing).interactions))
    return data


# 2. The models, with the paper's solvers: 30 rounds of AdaGrad on the full gradient, or 30 epochs of plain SGD.

ROUNDS = {"max_iter": 30, "tol": None, "random_state": 0}
ADAGRAD = {"solver": "alternating", "init_scale": 1, "bias_alpha": 0, "fit_intercept": False, **ROUNDS}
SGD = {"optimizer": "sgd", "init_scale": 0.1, **ROUNDS}
SEARCHED = {
    "TCMF": TCMF(**ADAGRAD),
    "TCMF1": TCMF1(**ADAGRAD),
    "SMF": SMF(**ADAGRAD),
    "LogisticMF": LogisticMF(confidence=1, dislike_feedback=-1, **ADAGRAD),  # the paper's "MF"
    "BPRMF": BPRMF(**SGD),
    "GAUCOpt": GAUCOpt(**SGD),
}
UNTUNED = {
    "TCMF, defaults": TCMF(random_state=0),  # which penalise the biases
    "Popularity": Popularity(),
    "SignedALS": SignedALS(random_state=0),
    "SignedALS, cost 1": SignedALS(dislike_cost=1, random_state=0),
}

FULL_GRID = [10, 30, 50, 70, 90], [0.001, 0.01, 1, 5, 10, 20, 50, 100]
COARSE_GRID = [10, 50, 90], [0.01, 5, 50]
GRIDS = {"WikiVote": FULL_GRID, "MovieLens": FULL_GRID, "Generated": ([4, 8], [0.01, 5])}


def settings(model, sizes, alphas):
    rates = {"learning_rate": [0.001, 0.01]} if isinstance(model, BPRMF | GAUCOpt) else {}
    return [
        {"n_components": sizes, "alpha": [alpha], **rates}
        | ({"negative_alpha": [alpha / 10]} if isinstance(model, BPRMF) else {})
        for alpha in alphas
    ]


# 3. The protocol: choose k and alpha by GAUC inside the first split's training rows, and then run all five splits.

COLUMNS = {
    "AUC": "signed_auc",
    "GAUC": "gauc",
    "P@5": "precision@5",
    "P@10": "precision@10",
    "P@-5": "bottom_precision@5",
    "P@-10": "bottom_precision@10",
    "NI@5": "ni@5",
    "H@5": "hit_rate@5",
    "H@10": "hit_rate@10",
    "IC@5": "coverage@5",
    "Id@5": "item_degree@5",
}


def search(model, grid, training, is_social):
    """Every setting's figures on an inner split, the best GAUC first."""
    metrics = ["gauc", "signed_auc", "precision@10", "bottom_precision@10", "neg_ni@5", "coverage@5"]
    searcher = GridSearchCV(
        model,
        grid,
        scoring=ranking_scorer(metrics, exclude_self=is_social),
        cv=SignedShuffleSplit(n_splits=1, test_size=0.2, random_state=1),
        refit=False,
        n_jobs=-1,
        error_score="raise",
    )
    results = searcher.fit(training).cv_results_
    scores = {metric.removeprefix("neg_"): abs(results[f"mean_test_{metric}"]) for metric in metrics}
    table = pd.DataFrame(results["params"]).assign(params=results["params"], **scores)
    return table.sort_values("gauc", ascending=False, kind="stable")


def judge(model, training, test, is_social):
    """A row for each test user: every metric, and their number of training likes."""
    fitted = clone(model).fit(training)
    users = evaluate(fitted, test, metrics=list(COLUMNS.values()), exclude_self=is_social, per_user=True)
    return users.assign(likes=(training["sign"] > 0).groupby(training["user"]).sum())


def papers_means(users):
    """The paper averages top-k figures over all users, so one with nothing to find counts as 0."""
    at_k = {metric: 0 for metric in COLUMNS.values() if "@" in metric}
    return users.fillna(at_k)[list(COLUMNS.values())].mean().set_axis(list(COLUMNS))


def run(data, folder):
    """By (data, model): the search's table, and each split's table of users."""
    searches, splits = {}, {}
    for name, votes in data.items():
        parts = [(votes.iloc[a], votes.iloc[b]) for a, b in SignedShuffleSplit(random_state=0).split(votes)]
        for label, model in (SEARCHED | UNTUNED).items():
            print(f"{name}: {label}", flush=True)
            if label in SEARCHED:
                grid = settings(model, *GRIDS.get(name, COARSE_GRID))
                searches[name, label] = resumable(search, folder)(model, grid, parts[0][0], name in SOCIAL)
                model = clone(model).set_params(**searches[name, label]["params"].iloc[0])
            task = delayed(resumable(judge, folder))
            splits[name, label] = Parallel(n_jobs=-1)(task(model, *part, name in SOCIAL) for part in parts)
    return searches, splits


# 4. The tables. Published figures stand in brackets.


def table_1(data):
    rows = {}
    for name, votes in data.items():
        n_users, n_items = votes["user"].nunique(), votes["item"].nunique()
        shares = digits(len(votes) / n_users / n_items), digits((votes["sign"] > 0).mean(), 4)
        rows[name] = [str(n_users), str(n_items), str(len(votes)), *shares]
    paper = published("paudel-table-1", "data")
    return beside(pd.DataFrame.from_dict(rows, "index", columns=paper.columns).rename_axis("data"), paper)


def table_2(searches, splits):
    means = {key: pd.DataFrame(map(papers_means, users)).mean() for key, users in splits.items()}
    cells = pd.DataFrame(means).T.apply(lambda column: column.apply(digits, places=3 * (column.name != "Id@5")))
    table = beside(cells.rename_axis(["data", "model"]), published("paudel-table-2", ["data", "model"]))
    chosen = {key: "{n_components}, {alpha:g}".format(**rows["params"].iloc[0]) for key, rows in searches.items()}
    table.insert(0, "k, alpha", [chosen.get(key, "") for key in table.index])
    return {f"Table 2, {name}": rows.droplevel(0) for name, rows in table.groupby(level=0, sort=False)}


# 5. The figures.


def figure_2(data):
    figure, axes = panels(1, len(data))
    for ax, (name, votes) in zip(axes[0], data.items(), strict=True):
        counts = pd.crosstab(votes["user"], votes["sign"])
        ax.hist([counts[1], counts[-1]], range(0, 210, 10), log=True, label=["likes", "dislikes"])
        ax.set(title=name, xlabel="Links per user", ylabel="Users")
    axes[0, 0].legend()
    return figure


def figures_3_and_6(splits, name):
    (degrees, by_degree), (activity, by_likes) = panels(1, 4, sharex=True, sharey=True), panels(1, 1)
    for ax, label in zip(by_degree[0], ["BPRMF", "TCMF", "SMF", "SignedALS"], strict=True):
        users = pd.concat(splits[name, label], ignore_index=True)
        ax.hist(users["item_degree@5"], 30, range=(0, users["item_degree@5"].max() + 20), log=True)
        ax.set(title=label, xlabel=f"A user's Id@5, on {name}", ylabel="Users, of five splits")
        octaves = 2 ** np.floor(np.log2(users["likes"].clip(lower=1)))
        groups = users["signed_auc"].groupby(octaves).agg(["mean", "count"])
        by_likes[0, 0].semilogx(groups.query("count >= 30")["mean"], base=2, marker="o", label=label)
    by_likes[0, 0].set(xlabel=f"The user's training likes, on {name}", ylabel="AUC")
    activity.legend(loc="outside right")
    return degrees, activity


def curves(searches, names, varied, columns):
    """Along one parameter, with the others as chosen. These figures come from the inner split."""
    figure, axes = panels(len(columns), len(names))
    for (name, label), rows in searches.items():
        for held in {"n_components", "alpha", "learning_rate"}.intersection(rows) - {varied}:
            rows = rows[rows[held] == rows[held].iloc[0]]
        for ax, column in zip(axes[:, names.index(name)], columns, strict=True):
            ax.plot(rows.set_index(varied)[COLUMNS[column]].sort_index(), marker=".", label=label)
            ax.set(title=name, xlabel=varied, ylabel=column, xscale="log" if varied == "alpha" else "linear")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=len(SEARCHED))
    return figure


if __name__ == "__main__":
    parser = parser_for(__doc__, "paudel")
    parser.add_argument("--yelp", metavar="PATH")
    parser.add_argument("--book-crossing", metavar="PATH")
    options = parser.parse_args()

    data = load(options)
    searches, splits = run(data, options.out)
    degrees, activity = figures_3_and_6(splits, "Generated" if options.quick else "Slashdot")
    figures = {
        "figure-2": figure_2(data),
        "figure-3": degrees,
        "figure-4": curves(searches, list(data), "n_components", ["AUC", "P@10", "P@-10", "NI@5"]),
        "figure-5": curves(searches, list(data), "alpha", ["AUC", "P@10", "IC@5"]),
        "figure-6": activity,
    }
    write(options.out, {"Table 1": table_1(data), **table_2(searches, splits)}, figures)
