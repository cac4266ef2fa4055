"""Every feature through every interface, on shapes that nothing was tuned to: python -m benchmarks.survey [shape ...]

It has no targets. It shows where the time goes, so that the worst gap is mended first.
"""

import contextlib
import io
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

from sklearn_rank import BPRMF, FeatureEncoder, RatingsToSigns, SideFeatures, SignedALS, load, read_interactions, save
from sklearn_rank._cli import main
from sklearn_rank.datasets import make_interactions
from sklearn_rank.metrics import evaluate, ranking_scorer
from sklearn_rank.model_selection import ColdStartSplit, LeaveLastOut, SignedShuffleSplit, compare

from .timing import duration, header, race, row

EPOCHS = 3
SOME_USERS = 1000


def generated(*shape):
    return make_interactions(*shape, random_state=0).interactions


def medium():
    return generated(20_000, 8_000, 1_000_000)


def as_text(rows):
    return rows.assign(user="u" + rows.user.astype(str), item="i" + rows.item.astype(str))


def with_hub(side):
    """One user, or one item, with a million more rows."""
    hub = pd.DataFrame({"user": np.arange(10**6), "item": np.arange(10**6), "sign": 1}).assign(**{side: -1})
    return pd.concat([medium(), hub], ignore_index=True)


def features(matrix):
    return {"item_features": SideFeatures(matrix, ids=np.arange(matrix.shape[0]))}


rng = np.random.default_rng(0)
SHAPES = {
    "10,000 rows": lambda: (generated(500, 300, 10_000), {}),
    "1M rows": lambda: (medium(), {}),
    "strings": lambda: (as_text(medium()), {}),
    "polars": lambda: (pl.from_pandas(as_text(medium())), {}),
    **{f"{n} factors": lambda n=n: (medium(), {"n_components": n}) for n in (10, 50, 200)},
    "1M x 200,000": lambda: (generated(10**6, 200_000, 10**7), {}),
    "heavy user": lambda: (with_hub("user"), {}),
    "heavy item": lambda: (with_hub("item"), {}),
    "100,000 sparse": lambda: (medium(), features(sparse.random_array((9000, 100_000), density=5e-4, rng=rng))),
    "384 dense": lambda: (medium(), features(rng.normal(size=(9000, 384)))),
}


def jobs(X, parameters, folder):
    """Names and calls, in an order in which each may use what the earlier ones left."""
    settings = {"n_components": 64, "max_iter": EPOCHS, "tol": None, "random_state": 0} | parameters
    model, frame = SignedALS(alpha=0.44, **settings), X.to_pandas() if isinstance(X, pl.DataFrame) else X
    yield "`SignedALS`: a fit", partial(model.fit, X)
    yield "`BPRMF`: a fit", partial(BPRMF(**settings).fit, X)
    yield "`RatingsToSigns`", partial(RatingsToSigns("user_mean").fit_transform, X)
    yield "`SignedShuffleSplit`", lambda: next(SignedShuffleSplit(min_user_likes=1).split(X))
    yield "`ColdStartSplit`", lambda: next(ColdStartSplit().split(X))
    yield "`LeaveLastOut`", lambda: next(LeaveLastOut(np.arange(len(X))).split(X))
    yield "`predict`, all rows", partial(model.predict, X)

    users, items = model.users_[1 : SOME_USERS + 1], model.items_[::40][:200]
    one, own = users[:1].tolist(), frame[frame.user == users[0]]
    test = pd.DataFrame({"user": np.repeat(users, 5), "item": rng.choice(model.items_, 5 * len(users))})
    yield "a list for one user", partial(model.recommend, one, as_frame=False)
    yield "the same from 200 items", partial(model.recommend, one, items=items, as_frame=False)
    yield "lists for 1,000", partial(model.recommend, users)
    yield "the same from 200", partial(model.recommend, users, items=items)
    yield "the same less 200", partial(model.recommend, users, exclude=items)
    yield "the same less pairs", partial(model.recommend, users, exclude=test)
    yield "the scorer, 1,000 users", partial(ranking_scorer("ndcg@10"), model, test)
    yield "`evaluate`, the same", partial(evaluate, model, test)
    yield "`similar_items`, one", partial(model.similar_items, items[:1])
    yield "`explain`", partial(model.explain, one[0], items[0])
    yield "`recommend_from`, one", partial(model.recommend_from, own)
    updates = (test.iloc[at : at + 5] for at in range(0, len(test), 5))
    yield "`partial_fit`, 5 rows", lambda: model.partial_fit(next(updates))
    yield "a list after that", partial(model.recommend, one, as_frame=False)
    yield "`save`", partial(save, model, folder / "model")
    yield "`load`", partial(load, folder / "model")
    frame.to_csv(folder / "rows.csv", index=False)
    yield "`read_interactions`", partial(read_interactions, folder / "rows.csv")
    split = SignedShuffleSplit(1, min_user_likes=1)
    yield "`compare`, one split", partial(compare, {"model": model}, X, cv=split, max_users=SOME_USERS)
    call = f"SignedALS({settings['n_components']}, alpha=0.44, max_iter={EPOCHS})"
    yield "the command's `fit`", partial(main, ["fit", f"{folder}/rows.csv", "--model", call, "-o", f"{folder}/model"])
    lists = ["recommend", f"{folder}/model", "-o", f"{folder}/lists.csv", "--users", *map(str, users)]
    yield "its `recommend`, 1,000", partial(main, lists)


def survey(shape):
    times = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        for name, call in jobs(*SHAPES[shape](), Path(folder)):
            first = race({name: call}, rounds=1)[name]
            times[name] = (
                first
                if first > 0.5 and "one" not in name and "5 rows" not in name
                else race({name: call}, rounds=2)[name]
            )
    return times


def encoding():
    n_rows, words = 200_000, np.char.add("word", np.arange(20_000).astype(str))
    columns = {
        "numbers": rng.normal(size=n_rows),
        "categories": rng.choice(words[:500], n_rows),
        "tags": ["|".join(tags) for tags in rng.choice(words[:500], (n_rows, 3))],
        "text": [" ".join(text) for text in rng.choice(words, (n_rows, 8))],
    }
    header("`FeatureEncoder`, 200,000 rows", "time")
    for name, seconds in race(
        {
            name: partial(FeatureEncoder().fit_transform, pd.DataFrame({name: column}))
            for name, column in columns.items()
        },
        rounds=1,
    ).items():
        row(name, duration(seconds))


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # of test pairs that were trained on, and of small test sets
    table = pd.DataFrame({shape: survey(shape) for shape in sys.argv[1:] or SHAPES})
    header("job", *table.columns)
    for job, times in table.iterrows():
        row(job, *map(duration, times))
    encoding()
