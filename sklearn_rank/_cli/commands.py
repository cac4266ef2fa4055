"""What each command does."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from tqdm.auto import tqdm

from .._data.files import require_extra, require_writable
from .._data.parameters import integer
from .._data.wrappers import unwrap
from .._models.catalogue import BPRMF, EASE, SMF, TCMF, TCMF1, GAUCOpt, Popularity, SignedALS
from .._reading.vocabulary import is_integer
from .._storage import load, save
from ..datasets import fetch_movielens, fetch_wiki_vote, make_interactions
from ..model_selection import SignedShuffleSplit, compare
from .inputs import equipped, read_inputs, say
from .outputs import write_lists

_SMALL_CATALOGUE = 5_000  # on which EASE takes a second or two
_ROWS_A_PIECE = 250_000


def run_demo(options: Namespace) -> None:
    _check_report(options)
    models = {"Popularity": Popularity(), "EASE": EASE()} | {
        model.__name__: model(n_components=32, random_state=0)
        for model in (SignedALS, BPRMF, GAUCOpt, TCMF1, TCMF, SMF)
    }
    data_sets: dict[str, Callable[[], Any]] = {"Generated data": partial(make_interactions, random_state=0)}
    if os.environ.get("SKLEARN_RANK_DATA"):
        data_sets["MovieLens 100K"] = partial(fetch_movielens, "100k", download_if_missing=False)
        data_sets["WikiVote"] = partial(fetch_wiki_vote, download_if_missing=False)
    for title, fetch in data_sets.items():
        try:
            rows = fetch().interactions
        except FileNotFoundError:
            print(f"{title} is not in SKLEARN_RANK_DATA.\n")
            continue
        print(f"{title}: {len(rows):,} rows\n", flush=True)
        metrics = ["ndcg@10", "ni@10", "signed_auc", "gauc", "coverage@10"]
        report = compare(models, rows, metrics=metrics, exclude_self=title == "WikiVote", verbose=sys.stderr.isatty())
        print(f"{report}\n")
        if options.html and title == "Generated data":
            report.to_html(options.html, title="Models compared on generated data")
    print("ni@10 is the share of dislikes (flops) in the top ten: lower is better. For the others, higher is.")


def run_compare(options: Namespace) -> None:
    _check_report(options)
    inputs = read_inputs(options)
    usual = [SignedALS, BPRMF, SMF if inputs.has_dislikes else TCMF1]
    usual += [EASE] * (inputs.rows["item"].nunique() <= _SMALL_CATALOGUE) + [Popularity]
    models = {
        name: make_pipeline(inputs.to_signs, equipped(model, inputs, random_state=options.seed))
        for name, model in options.models or [(model.__name__, model()) for model in usual]
    }
    report = compare(
        models,
        inputs.rows,
        cv=SignedShuffleSplit(options.splits, options.test_size, random_state=options.seed),
        metrics=options.metrics and " ".join(options.metrics).replace(",", " ").split(),
        n_jobs=options.jobs,
        max_users=options.max_users,
        exclude_self=options.exclude_self,
        verbose=sys.stderr.isatty(),
    )
    print(report)
    if options.html:
        report.to_html(options.html, title=f"Models compared on {Path(options.file).name}")
        say(f"Wrote {options.html}")


def run_fit(options: Namespace) -> None:
    _check_output(options.output, options)
    name, model = options.model
    if (options.user_features or options.item_features) and not hasattr(model, "item_features"):
        raise ValueError(f"{name} takes no features. Leave them out, or choose another model.")
    inputs = read_inputs(options)
    equipped(model, inputs, random_state=options.seed, verbose=sys.stderr.isatty())
    pipeline = make_pipeline(inputs.to_signs, model).fit(inputs.rows)
    if hasattr(model, "verbose"):
        model.set_params(verbose=False)
    save(pipeline, options.output)
    say(f"Wrote {options.output}: {name} for {len(model.users_):,} users and {len(model.items_):,} items")


def run_recommend(options: Namespace) -> None:
    _check_output(options.output, options)
    integer(1).check("-k", options.k)
    model = unwrap(load(options.model))[1]
    if options.dislike_cost is not None:
        if not hasattr(model, "dislike_cost"):
            raise ValueError(f"{type(model).__name__} has no dislike cost. Leave --dislike-cost out, or fit SignedALS.")
        model.set_params(dislike_cost=options.dislike_cost)
    users = model.users_ if options.users is None else _as_ids(options.users, model.users_, "user")
    filters = {
        name: _as_ids(texts, model.items_, "item") for name in ("items", "exclude") if (texts := getattr(options, name))
    }
    recommend = partial(
        model.recommend,
        k=options.k,
        exclude_seen=not options.include_seen,
        exclude_self=options.exclude_self,
        on_unknown=options.on_unknown,
        **filters,
    )

    def pieces() -> Iterator[pd.DataFrame]:
        size = max(_ROWS_A_PIECE // min(options.k, len(model.items_)), 1)
        is_quiet = not sys.stderr.isatty() or (options.output is None and sys.stdout.isatty())
        with tqdm(total=len(users), unit="user", disable=is_quiet) as progress:
            for start in range(0, len(users), size):
                yield recommend(users[start : start + size])
                progress.update(len(users[start : start + size]))

    write_lists(pieces(), options.output, options.format)


COMMANDS = {"demo": run_demo, "compare": run_compare, "fit": run_fit, "recommend": run_recommend}


def _as_ids(texts: list[str], known: np.ndarray, role: str) -> list[Any]:
    if isinstance(known[0], str):
        return texts
    if odd := [text for text in texts if not is_integer(text)]:
        raise ValueError(
            f"The model's {role} ids are integers, such as {known[0]}, but got {odd[0]!r}. Separate ids with spaces."
        )
    return list(map(int, texts))


def _check_report(options: Namespace) -> None:
    if options.html:
        require_extra("plot", "--html", "matplotlib")
        _check_output(options.html, options)


def _check_output(path: str | None, options: Namespace) -> None:
    """Before the long part."""
    if path is not None and (target := require_writable(path)).is_file():
        for source in (getattr(options, name, None) for name in ("file", "user_features", "item_features", "model")):
            if isinstance(source, str) and Path(source).exists() and target.samefile(source):
                raise ValueError(f"{path} is also an input, and would be lost. Name another file to write.")
