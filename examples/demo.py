"""The five-split protocol: every model against likes and dislikes that it has not seen.

Runs on generated data, and on the real data that SKLEARN_RANK_DATA holds. It downloads nothing.
"""

import os
from functools import partial

from sklearn_rank import BPRMF, SMF, TCMF, TCMF1, GAUCOpt, LogisticMF, Popularity
from sklearn_rank.datasets import fetch_movielens, fetch_wiki_vote, make_interactions
from sklearn_rank.model_selection import compare

METRICS = ["ndcg@10", "precision@5", "ni@5", "signed_auc", "gauc", "coverage@5"]
MODELS = {"Popularity": Popularity()} | {
    model.__name__: model(n_components=32, random_state=0) for model in (BPRMF, GAUCOpt, LogisticMF, TCMF1, TCMF, SMF)
}


def show(title, interactions, **options):
    print(f"\n{title}: {len(interactions):,} rows\n", flush=True)
    print(compare(MODELS, interactions, metrics=METRICS, **options))


show("Generated data", make_interactions(random_state=0).interactions)
if os.environ.get("SKLEARN_RANK_DATA"):
    for title, fetch, is_social in [
        ("MovieLens 100K", partial(fetch_movielens, "100k"), False),
        ("WikiVote", fetch_wiki_vote, True),
    ]:
        try:
            data = fetch(download_if_missing=False)
        except FileNotFoundError:
            print(f"\n{title} is not in SKLEARN_RANK_DATA.")
        else:
            show(title, data.interactions, exclude_self=is_social)
print("\nni@5 is the share of dislikes (flops) in the top five: lower is better. For the others, higher is.")
