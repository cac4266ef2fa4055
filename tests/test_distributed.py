"""On a cluster of two worker processes, on loopback. The one-machine result is the oracle."""

import os
import pickle
import signal
import threading

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklearn_rank import BPRMF, TCMF, Popularity, RatingsToSigns, SignedALS, distributed, load, recommend, save
from sklearn_rank.datasets import fetch_movielens, make_interactions
from sklearn_rank.distributed import _als, _spread, _tcmf
from sklearn_rank.metrics import evaluate
from sklearn_rank.model_selection import SignedShuffleSplit, compare

from .models import MODELS, model_fixture

pytestmark = pytest.mark.xdist_group("cluster")

any_model = model_fixture()
METRICS = ["ndcg@5", "gauc", "ni@5", "coverage@5", "item_degree@5", "bottom_hit_rate@5"]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(params=["SignedALS", "TCMF"])
def model(request):
    return clone(MODELS[request.param]).set_params(max_iter=3)


@pytest.fixture(scope="module")
def larger():
    """Enough rows for a grid of blocks, and for alpha="auto" to walk."""
    return make_interactions(900, 600, 90_000, random_state=0)


def spread(rows, n_partitions=5):
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_pandas(rows.reset_index(drop=True), n_partitions)


def lists_of(frame):
    return frame.compute().reset_index(drop=True)


def assert_same_model(far, near, rows):
    assert type(far) is type(near)
    assert (far.alpha_, far.n_iter_) == (near.alpha_, near.n_iter_)
    assert_array_equal(far.predict(rows), near.predict(rows))
    assert_allclose(far.loss_curve_, near.loss_curve_)


def test_a_fit_has_the_bits_of_one_machine(client, model, larger):
    rows = larger.interactions
    assert_same_model(distributed.fit(clone(model), spread(rows)), model.fit(rows), rows)


def test_raw_ids_features_weights_and_repeats(client, model, larger):
    rng, rows = np.random.default_rng(0), larger.interactions
    rows = rows[(rows.user % 50 > 0) & (rows.item % 50 > 0)]  # so that some ids have features alone
    rows = pd.concat([rows, rows.sample(9000, random_state=0).assign(sign=-1)]).sample(frac=1, random_state=0)
    rows = rows.assign(user=rows.user.map("é{}".format), weight=rng.integers(0, 4, len(rows)))
    model.set_params(user_features=larger.user_features.rename("é{}".format), item_features=larger.item_features)
    frame = spread(rows.sort_values("item"))
    frame = frame[frame.item > 200]  # which empties a partition
    rows = rows[rows.item > 200]
    far = distributed.fit(clone(model), frame, "weight")
    model.fit(rows.iloc[:, :3], sample_weight=rows.weight)
    assert_same_model(far, model, rows.iloc[:, :3])
    assert_frame_equal(lists_of(distributed.recommend(far)), model.recommend())
    assert_frame_equal(far.recommend(["é7", "é50", "é3"]), model.recommend(["é7", "é50", "é3"]))
    by_series = distributed.fit(clone(model), frame[["user", "item", "sign"]], frame.weight)
    assert_same_model(by_series, model, rows.iloc[:, :3])


def test_likes_alone_and_tiny_data(client):
    likes = pd.DataFrame({"user": [2**70, 5, 5], "item": ["a", "a", "b"]})
    far = distributed.fit(SignedALS(4, random_state=0), spread(likes))
    assert_frame_equal(lists_of(distributed.recommend(far)), SignedALS(4, random_state=0).fit(likes).recommend())


def test_validation_and_warm_start(client, model, split):
    train, test = split
    model.set_params(warm_start=True)
    far = distributed.fit(distributed.fit(clone(model), spread(train)), spread(train), X_val=test)
    assert_same_model(far, model.fit(train).fit(train, X_val=test), test)
    assert far.validation_scores_ == model.validation_scores_
    stopped = distributed.fit(clone(model).set_params(early_stopping=True), spread(train))
    assert 0 < max(stopped.validation_scores_) < 1
    assert lists_of(distributed.recommend(stopped, k=999)).merge(train).empty


def test_methods_fetch_the_users_asked_for_or_name_the_distributed_call(client, model, split, monkeypatch):
    train, test = split
    far, near = distributed.fit(clone(model), spread(train)), model.fit(train)
    for call in (
        lambda model: model.recommend([3]),
        lambda model: model.recommend([199, 3, 999], on_unknown="popular"),
        lambda model: model.recommend(exclude_seen=False),
        lambda model: model.recommend_from(test.head(40)),
        lambda model: model.similar_items([4]),
        lambda model: evaluate(model, test, metrics=METRICS, per_user=True),
        *[lambda model: model.explain(3, 4)] * hasattr(model, "explain"),
    ):
        assert_frame_equal(call(far), call(near))
    monkeypatch.setattr(_spread, "MAX_HELD_ROWS", 1000)
    for call in (far.recommend, lambda: far.score(test), lambda: far.partial_fit(test.head(3))):
        with pytest.raises(ValueError, match=r"sklearn_rank\.distributed"):
            call()
    assert_frame_equal(far.recommend([3]), near.recommend([3]))


def test_a_saved_copy_serves_no_seen_item_by_accident(client, model, split, tmp_path):
    train, test = split
    far, near = distributed.fit(clone(model), spread(train)), model.fit(train)
    save(far, tmp_path / "model")
    for copy in (load(tmp_path / "model"), pickle.loads(pickle.dumps(far))):
        assert_array_equal(copy.predict(test), near.predict(test))
        for call in (copy.recommend, lambda users, copy=copy: distributed.recommend(copy, users)):
            with pytest.raises(ValueError, match=r"distributed\.attach"):
                call([3])
        with pytest.raises(ValueError, match="not the"):
            distributed.attach(copy, spread(train.iloc[1:]))
        assert_frame_equal(distributed.attach(copy, spread(train, 2)).recommend([3]), near.recommend([3]))
    save(distributed.gather(far), tmp_path / "whole")
    assert_frame_equal(load(tmp_path / "whole").partial_fit(test).recommend(), near.partial_fit(test).recommend())


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"user": [1, 2], "item": [1, 2], "sign": [0, 1]}, "ambiguous"),
        ({"user": [1, 2], "item": [1, 2], "sign": [1, 5]}, "Signs must be"),
        ({"user": [1, 1], "item": [1, 1], "sign": [1, -1]}, "no like"),
        ({"user": [1, None], "item": [1, 2]}, "missing"),
        ({"user": [1, "a"], "item": [1, 2]}, "integers.*strings"),
        ({"user": [], "item": []}, "no rows"),
        ({"user": [1], "item": [1], "sign": [1], "time": [1]}, "must have the columns"),
    ],
)
def test_bad_rows_are_judged_as_a_whole(client, rows, message):
    with pytest.raises(ValueError, match=message):
        distributed.fit(SignedALS(), spread(pd.DataFrame(rows), 2))


def test_other_models_and_arguments_are_refused(client, votes):
    for estimator, rows, weight, error, message in [
        (BPRMF(), spread(votes), None, TypeError, "Only SignedALS and TCMF"),
        (TCMF(solver="alternating"), spread(votes), None, ValueError, "solver='sgd'"),
        (TCMF(), votes, None, TypeError, "Dask frame"),
        (TCMF(), spread(votes), np.ones(len(votes)), ValueError, "Dask series"),
        (TCMF(learning_rate=1e6), spread(votes), None, ValueError, "diverged in epoch"),
    ]:
        with pytest.raises(error, match=message):
            distributed.fit(estimator, rows, weight)


def test_lists_and_metrics_of_any_model(client, any_model, world, split):
    train, test = split
    if hasattr(any_model, "item_features"):
        any_model.set_params(user_features=world.user_features, item_features=world.item_features)
    any_model.fit(train[(train.item > 3) & (train.user > 3)]).partial_fit([(900, 7, 1), (8, 900, 1)])
    assert_frame_equal(lists_of(distributed.recommend(any_model, k=4)), any_model.recommend(k=4))
    found = distributed.evaluate(any_model, spread(test, 2), metrics=METRICS)
    assert found == pytest.approx(evaluate(any_model, test, metrics=METRICS))


def test_lists_take_the_options_and_go_to_parquet(client, votes, tmp_path):
    pipeline = make_pipeline(RatingsToSigns(), BPRMF(4, random_state=0)).fit(votes)
    options = {"items": range(40), "exclude": [(3, 1), (5, 2)], "exclude_self": True, "on_unknown": "popular"}
    distributed.recommend(pipeline, spread(votes).user * 2 - 1, 7, **options).to_parquet(tmp_path)
    expected = recommend(pipeline, np.unique(votes.user * 2 - 1), 7, **options)
    assert_frame_equal(pd.read_parquet(tmp_path).reset_index(drop=True), expected)
    with pytest.raises(ValueError, match="unknown to the model"):
        distributed.recommend(pipeline, [3, 999])


@pytest.mark.parametrize("options", [{"candidates": "test"}, {"candidates": "rated"}, {"max_users": 3}, {}])
def test_evaluation_takes_the_options(client, split, options):
    train, test = split
    far = distributed.fit(clone(MODELS["TCMF"]), spread(train[train.item > 5]))
    options = options | {"per_user": True, "exclude_self": True}
    assert_frame_equal(distributed.evaluate(far, spread(test), **options), evaluate(far, test, **options))


def test_evaluation_applies_its_rules_to_the_whole(client, split):
    train, test = split
    model = make_pipeline(RatingsToSigns(), Popularity()).fit(train.assign(sign=3 + train.sign))
    for rows, message in (
        (train, "training score"),
        (pd.concat([train[train.user < 99], test[test.user > 99]]), "left out"),
    ):
        stars = rows.assign(sign=3 + rows.sign)
        with pytest.warns(UserWarning, match=message):
            expected = evaluate(model, stars)
        with pytest.warns(UserWarning, match=message):
            assert distributed.evaluate(model, spread(stars)) == pytest.approx(expected)


class CountedFrame(pd.DataFrame):
    n_sent = 0

    def __reduce_ex__(self, protocol):
        CountedFrame.n_sent += 1
        return pd.DataFrame, (dict(self),)


def test_a_search_and_a_comparison_send_the_data_once(client, votes):
    search = GridSearchCV(BPRMF(4, random_state=0), {"alpha": [0.01, 0.1]}, cv=SignedShuffleSplit(3, random_state=0))
    for run in (
        lambda rows, n_jobs: search.set_params(n_jobs=n_jobs).fit(rows).cv_results_["mean_test_score"],
        lambda rows, n_jobs: compare({"bpr": search.estimator}, rows, n_jobs=n_jobs).to_frame()["ndcg@10"],
    ):
        expected, CountedFrame.n_sent = run(votes, None), 0
        with parallel_config(backend="dask"):
            assert_array_equal(run(CountedFrame(votes), -1), expected)
        assert CountedFrame.n_sent == 1


def test_movielens_is_as_accurate_as_on_one_machine(client, real_data, tmp_path):
    real_data("ml-1m")
    votes = RatingsToSigns().fit_transform(fetch_movielens("1m").interactions)
    train, test = (votes.iloc[rows] for rows in next(SignedShuffleSplit(1, random_state=0).split(votes)))
    train.to_parquet(tmp_path / "train", index=False)
    model = SignedALS(32, max_iter=5, random_state=0)
    far = distributed.fit(clone(model), dd.read_parquet(tmp_path / "train"))
    found = distributed.evaluate(far, spread(test), metrics="ndcg@10")
    assert found["ndcg@10"] == pytest.approx(model.fit(train).score(test), rel=0.005)


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="this system has no SIGKILL")
def test_a_worker_may_be_killed_in_the_middle(client, model, larger, tmp_path, monkeypatch):
    rows = larger.interactions
    spread(rows).to_parquet(tmp_path)
    client.wait_for_workers(2)
    victim, pid = min(client.run(os.getpid).items())
    sent, module = threading.Semaphore(5), _als if isinstance(model, SignedALS) else _tcmf

    def send(*arguments, send=module.send):
        future = send(*arguments)
        if arguments[2] == victim and not sent.acquire(blocking=False):  # it dies holding what it was just sent
            monkeypatch.undo()
            os.kill(pid, signal.SIGKILL)
        return future

    monkeypatch.setattr(module, "send", send)
    far = distributed.fit(model.set_params(max_iter=6), dd.read_parquet(tmp_path))
    assert victim not in client.nthreads()
    near = clone(model).fit(rows)
    assert_same_model(far, near, rows)
    assert_frame_equal(lists_of(distributed.recommend(far)), near.recommend())
