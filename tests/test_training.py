"""The shared training loop."""

import signal
import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from sklearn_rank import BPRMF, TCMF
from sklearn_rank.metrics import evaluate

from .models import model_fixture

model = model_fixture("max_iter")
descending = model_fixture("learning_rate")
stepping = model_fixture("optimizer")


def test_loss_falls(model, votes):
    model.set_params(tol=None).fit(votes)
    assert model.n_iter_ == len(model.loss_curve_) == model.max_iter
    assert model.loss_curve_[-1] < model.loss_curve_[0]
    assert model.validation_scores_ == []


def test_tol_stops_a_flat_loss(model, votes):
    assert model.set_params(tol=100.0, n_iter_no_change=3).fit(votes).n_iter_ == 4


def test_validation_rows_are_scored_and_change_nothing(model, split):
    train, test = split
    expected = clone(model).fit(train).predict(test)
    model.fit(train, X_val=test[["user", "item"]], y_val=test.sign)
    assert len(model.validation_scores_) == model.n_iter_
    assert model.validation_scores_[-1] == pytest.approx(model.score(test))
    assert_array_equal(model.predict(test), expected)


def test_early_stopping_keeps_the_best_epoch(model, split):
    train, test = split
    model.set_params(early_stopping=True, max_iter=500, n_iter_no_change=3).fit(train, X_val=test)
    assert model.n_iter_ < 500
    assert model.score(test) == pytest.approx(max(model.validation_scores_))


def test_rows_held_out_for_stopping_still_count_as_seen(model, votes):
    model.set_params(early_stopping=True, scoring="gauc").fit(votes)
    assert 0.5 < max(model.validation_scores_) < 0.9
    assert model.recommend(k=50).merge(votes, on=["user", "item"]).empty


def test_warm_start_goes_on_where_it_stopped(model, votes):
    unbroken = clone(model).set_params(max_iter=6).fit(votes)
    model.set_params(max_iter=3, warm_start=True).fit(votes).fit(votes)
    assert model.n_iter_ == 6
    assert_allclose(model.predict(votes), unbroken.predict(votes), atol=1e-4)


def test_warm_start_takes_new_ids_but_no_new_size(model, votes):
    model.set_params(warm_start=True).fit(votes[(votes.user > 9) & (votes.item > 9)]).fit(votes[votes.user < 190])
    assert model.users_.tolist() == list(range(190))
    with pytest.raises(ValueError, match="n_components from 10 to 3"):
        model.set_params(n_components=3).fit(votes)


@pytest.mark.parametrize("warm_start", [False, True])
def test_divergence_is_loud_and_keeps_the_earlier_model(descending, votes, warm_start):
    expected = descending.fit(votes).recommend()
    with pytest.raises(ValueError, match=r"diverged in epoch \d+ at learning_rate=1000000"):
        descending.set_params(learning_rate=1e6, warm_start=warm_start).fit(votes.head(3000))
    pd.testing.assert_frame_equal(descending.recommend(), expected)


def test_ctrl_c_stops_an_endless_fit_and_keeps_the_earlier_model(model, votes):
    expected, threads = model.fit(votes).predict(votes), threading.active_count()
    timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        model.set_params(max_iter=10**9, tol=None, n_threads=2).fit(votes)
    signal.signal(signal.SIGINT, before)
    timer.join()
    assert_array_equal(model.predict(votes), expected)
    assert threading.active_count() <= threads + 1  # tqdm keeps one monitor


def test_progress_is_shown_only_when_asked(votes, capsys):
    BPRMF(max_iter=3).fit(votes)
    assert capsys.readouterr() == ("", "")
    BPRMF(max_iter=3, verbose=True).fit(votes)
    assert "3/3" in capsys.readouterr().err


def test_random_state_takes_generators(votes):
    for make in (np.random.RandomState, np.random.default_rng):
        same, again, other = (BPRMF(max_iter=1, random_state=make(seed)).fit(votes).loss_curve_ for seed in (1, 1, 2))
        assert same == again != other


def test_validation_that_cannot_work_is_refused(votes):
    with pytest.raises(ValueError, match="undefined on the validation rows"):
        TCMF(early_stopping=True, scoring="signed_auc").fit(votes[["user", "item"]])
    with pytest.raises(ValueError, match="spared"):
        TCMF(early_stopping=True).fit([(1, 1), (2, 2)])
    with pytest.raises(ValueError, match="neg_ni@5"):
        TCMF(scoring="ni@5").fit(votes)
    with pytest.raises(ValueError, match="X_val"):
        TCMF().fit(votes, y_val=[1])


def test_plain_descent_learns_and_keeps_no_memory(stepping, split):
    stepping.set_params(optimizer="sgd", learning_rate=0.01, init_scale=0.1, max_iter=60, tol=None).fit(split[0])
    assert evaluate(stepping, split[1], metrics="auc")["auc"] > 0.6
    assert not any(side.squares.any() for part in stepping._state.parts for side in part.sides)
