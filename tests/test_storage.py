"""Saved models."""

import datetime
import json
import pickle
import signal
import subprocess
import sys
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import sklearn_rank
from sklearn_rank import BPRMF, FeatureEncoder, Popularity, RatingsToSigns, SideFeatures, SignedALS, load, save
from sklearn_rank._storage import VERSION
from sklearn_rank.model_selection import SignedShuffleSplit

from . import saved
from .models import CLASSES, model_fixture
from .test_contract import assert_same_lists

model = model_fixture()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.skr"


def round_trip(estimator, path, **options):
    save(estimator, path)
    return load(path, **options)


@pytest.mark.parametrize("updated", [False, True])
def test_a_model_comes_back_whole(model, world, votes, path, updated):
    if hasattr(model, "item_features"):
        model.set_params(user_features=world.user_features, item_features=world.item_features)
    model.fit(votes[votes.item != 3])
    if updated:
        model.partial_fit([(500, 1, 1), (4, 500, -1)], sample_weight=2)
    copy = round_trip(model, path)
    assert (type(copy), repr(copy), sorted(vars(copy))) == (type(model), repr(model), sorted(vars(model)))
    assert_frame_equal(copy.recommend_from(votes.head(99)), model.recommend_from(votes.head(99)), check_exact=True)
    assert_same_lists(copy.partial_fit([(7, 3, 1), (600, 2, 1)]), model.partial_fit([(7, 3, 1), (600, 2, 1)]))
    if hasattr(model, "warm_start"):
        for each in (model, copy):
            each.set_params(warm_start=True, max_iter=1)
    assert_same_lists(copy.fit(votes), model.fit(votes))


@pytest.mark.parametrize("version", range(1, VERSION + 1))
@pytest.mark.parametrize("cls", CLASSES)
def test_files_of_every_format_open(cls, version):
    path = saved.FOLDER / f"format-{version}" / f"{cls.__name__}.skr"
    pipeline, (scores, later_scores) = load(path), json.loads(path.with_suffix(".json").read_text())
    assert type(pipeline[-1]) is cls
    assert_allclose(pipeline.predict(saved.PAIRS), scores, atol=1e-4)
    assert_allclose(sklearn_rank.partial_fit(pipeline, saved.LATER_ROWS).predict(saved.PAIRS), later_scores, atol=0.01)
    if cls is not Popularity:
        assert 77 in sklearn_rank.partial_fit(pipeline, None, item_features=saved.LATER_FEATURES)[-1].items_


def test_a_search_saves_its_best_pipeline(votes, path):
    stars = votes.assign(user=votes.user.map("é{}".format), item=votes.item.astype(object) + 2**70, sign=3 + votes.sign)
    search = GridSearchCV(
        make_pipeline(RatingsToSigns(), "passthrough", BPRMF(4)),
        {"bprmf__max_iter": [np.int64(2)]},
        cv=SignedShuffleSplit(1),
    )
    copy = round_trip(search.fit(stars), path)
    assert_frame_equal(
        sklearn_rank.recommend_from(copy, stars.head(50)), sklearn_rank.recommend_from(search, stars.head(50))
    )
    assert_frame_equal(copy[0].transform(stars), search.best_estimator_[0].transform(stars))


def test_tables_of_features_keep_their_types(path):
    table = pd.DataFrame(
        {
            "tags": [["a", "b"], ("a",), np.array(["c"])],
            "size": pd.array([1, None, 3], dtype="Int64"),
            "grade": pd.Categorical(["x", None, "y"], categories=["y", "x"], ordered=True),
            "when": pd.to_datetime(["2020-01-01", None, "2021-01-01"], utc=True),
            "naive": pd.to_datetime(["2020-01-01", None, "2021-01-01"]),
            "day": [datetime.date(2020, 1, 1), None, pd.NA],
            "price": [Decimal("1.5"), Decimal(2), Decimal(3)],
            "name": ["x", None, "z"],
            7: [np.nan, 0.5, np.inf],
        },
        pd.Index(["p", "q", "r"], name="item"),
    )
    model = BPRMF(2, item_features=table).fit([(1, "p"), (2, "q")])
    assert_frame_equal(round_trip(model, path).item_features, table)


@pytest.mark.parametrize(
    "parameters",
    [
        {"item_features": sparse.coo_matrix(np.eye(3))},
        {"item_features": SideFeatures(np.eye(3).tolist(), ids=range(3))},
        {"item_features": SideFeatures(np.eye(3), ids=pd.Series([2, 1, 0]))},
        {
            "item_features": SideFeatures(
                pl.DataFrame({"id": [0, 1, 2], "k": list("aab")}),
                "id",
                transformer=FeatureEncoder(kinds={"k": "category"}),
            )
        },
        {"random_state": np.random.RandomState(0)},
        {"random_state": np.random.default_rng(0)},
    ],
)
def test_parameters_give_the_same_fit_again(path, parameters):
    rows = [(0, 0), (0, 1), (1, 1), (2, 2)]
    model = BPRMF(2, random_state=0).set_params(**parameters).fit(rows)
    assert_same_lists(clone(round_trip(model, path)).fit(rows), clone(model).fit(rows))


class Homemade(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return np.c_[X.kind == "even", X.kind == "odd"]


def with_transformer(transformer, rows):
    films = pd.DataFrame({"film": range(80), "kind": ["even", "odd"] * 40})
    model = SignedALS(4, item_features=SideFeatures(films, "film", transformer=transformer), random_state=0)
    return model.fit(rows), SideFeatures(pd.DataFrame({"film": [90], "kind": ["odd"]}), "film")


def test_scikit_learns_transformers_go_through_skops(groups, path):
    model, later = with_transformer(
        make_column_transformer((OneHotEncoder(), ["kind"]), (FeatureEncoder(), ["kind"])), groups[0]
    )
    copy = round_trip(model, path)
    assert_same_lists(copy.partial_fit(None, item_features=later), model.partial_fit(None, item_features=later))


def test_a_model_serves_without_a_transformer_that_is_not_trusted(groups, path):
    model, later = with_transformer(Homemade(), groups[0])
    with pytest.warns(UserWarning, match=r"trusted=\['tests.test_storage.Homemade'\]"):
        copy = round_trip(model, path)
    assert_same_lists(copy, model)
    assert_frame_equal(copy.feature_weights_, model.feature_weights_)
    with pytest.raises(ValueError, match="Homemade was not loaded"):
        copy.partial_fit(None, item_features=later)
    again = round_trip(copy, path, trusted=["tests.test_storage.Homemade"])
    assert_same_lists(again.partial_fit(None, item_features=later), model.partial_fit(None, item_features=later))


def rewrite(path, old, new):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    changed = {name: content.replace(old, new) for name, content in entries.items()}
    assert changed != entries
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in changed.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"version":%d' % VERSION, b'"version":99', "format 99.*Upgrade"),
        (b"sklearn-rank model", b"other", "not a sklearn-rank model"),
        (b'"<i4",[3]', b'"<i4",[3000000000000]', "does not have the size"),
        (b'"<i4"', b'"|O"', "cannot hold"),
        (b'"Popularity"', b'"eval"', "not a whole"),
        (np.int32([0, 1, 2]).tobytes(), np.int32([0, 1, 10**9]).tobytes(), "items do not fit"),
    ],
)
def test_a_newer_or_altered_file_is_refused(path, old, new, message):
    save(Popularity().fit([(0, 0), (0, 1), (1, 2)]), path)
    rewrite(path, old, new)
    with pytest.raises(ValueError, match=message):
        load(path)


def test_a_cut_damaged_or_foreign_file_is_refused(votes, path):
    save(model := BPRMF(4).fit(votes), path)
    whole = path.read_bytes()
    at = whole.index(model.item_factors_[5].tobytes())
    for content in (b"", whole[:100], whole[:-30], whole[:at] + b"1234" + whole[at + 4 :], pickle.dumps(model)):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a whole sklearn-rank model"):
            load(path)


def test_what_cannot_be_saved_leaves_no_file(path):
    with pytest.raises(NotFittedError):
        save(BPRMF(), path)
    with pytest.raises(TypeError, match="own models"):
        save(OneHotEncoder(), path)
    with pytest.raises(FileNotFoundError, match="folder"):
        save(Popularity().fit([(1, 1)]), path / "inner")
    assert not list(path.parent.iterdir())


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="this system has no SIGKILL")
def test_a_kill_in_the_middle_leaves_the_earlier_file(path):
    save(Popularity().fit([("earlier", 1)]), path)
    script = f"""
import os, signal, zipfile, sklearn_rank
zipfile.ZipFile.writestr = lambda *_: os.kill(os.getpid(), signal.SIGKILL)  # after the arrays, before the tree
sklearn_rank.save(sklearn_rank.Popularity().fit([(user, 1) for user in range(9999)]), {str(path)!r})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert next(path.parent.glob(".*.part")).stat().st_size > 0
    assert load(path).users_.tolist() == ["earlier"]
