"""Tune a model with GridSearchCV under the five-split protocol, on WikiVote and on MovieLens 1M.

Data that is not in SKLEARN_RANK_DATA is downloaded. --quick runs a small search on generated data.
"""

import argparse

import pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklearn_rank import SMF, RatingsToSigns, recommend
from sklearn_rank.datasets import fetch_movielens, fetch_wiki_vote, make_interactions
from sklearn_rank.metrics import ranking_scorer
from sklearn_rank.model_selection import SignedShuffleSplit

METRICS = ["signed_auc", "gauc", "ndcg@10", "neg_ni@5"]


def tune(title, interactions, *, is_social=False):
    # Inside the pipeline, each user's mean rating comes from the training rows alone. Signs pass unchanged.
    pipeline = make_pipeline(RatingsToSigns(), SMF(random_state=0))
    search = GridSearchCV(
        pipeline,
        {"smf__n_components": [10, 30], "smf__alpha": [5, 20]},
        scoring=ranking_scorer(METRICS, exclude_self=is_social),
        refit="gauc",
        cv=SignedShuffleSplit(random_state=0),
        n_jobs=2,
        error_score="raise",
    ).fit(interactions)

    table = pd.DataFrame(search.cv_results_["params"])
    for metric in METRICS:
        means, spreads = (search.cv_results_[f"{figure}_test_{metric}"] for figure in ("mean", "std"))
        cells = [f"{abs(mean):.4f} ± {spread:.4f}" for mean, spread in zip(means, spreads, strict=True)]
        table[metric.removeprefix("neg_")] = cells
    print(f"\n{title}\n{table.to_string(index=False)}\nBest by GAUC: {search.best_params_}")
    print(recommend(search, interactions["user"].head(1), k=3, exclude_self=is_social).to_string(index=False))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    if parser.parse_args().quick:
        tune("Generated data", make_interactions(200, 150, 7000, random_state=0).interactions)
    else:
        tune("WikiVote", fetch_wiki_vote().interactions, is_social=True)
        tune("MovieLens 1M", fetch_movielens("1m").interactions)
