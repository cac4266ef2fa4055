"""Each model minimises the objective in its docstring."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_rank import BPRMF, SMF, TCMF, TCMF1, GAUCOpt, LogisticMF, Popularity
from sklearn_rank.datasets import make_interactions
from sklearn_rank.metrics import evaluate

from .models import CLASSES

ALPHA, BIAS_ALPHA = 3.0, 2.0


def objective(model, signs, weights):
    """The published negative log-likelihood, from dense matrices and public attributes."""
    tables, biases = [model.user_factors_, model.item_factors_], [model.user_biases_, model.item_biases_]
    F = model.user_factors_ @ model.item_factors_.T + model.user_biases_[:, None] + model.item_biases_
    like, dislike, F = signs > 0, signs < 0, F.astype(float)
    if isinstance(model, SMF):
        G = model.user_factors_ @ model.dislike_factors_.T + model.user_biases_[:, None] + model.dislike_biases_
        tables, biases = [*tables, model.dislike_factors_], [*biases, model.dislike_biases_]
        terms = weights * (like * F + dislike * G - np.log(1 + np.exp(F) + np.exp(G)))
    elif isinstance(model, LogisticMF):
        r = model.confidence * weights * (like + model.dislike_feedback * dislike)
        terms = r * F - (1 + r) * np.logaddexp(0, F)
    else:
        terms = weights * (like * F - np.logaddexp(0, F)) * (like | dislike | isinstance(model, TCMF1))
    penalty = ALPHA * sum((table**2).sum() for table in tables) + BIAS_ALPHA * sum((bias**2).sum() for bias in biases)
    return penalty / 2 - terms.sum()


@pytest.mark.parametrize(
    ("model", "solvers"),
    [
        (TCMF(), ["sgd"]),
        (TCMF1(), ["exact", "sampled"]),
        (LogisticMF(confidence=3), ["exact", "sampled"]),
        (LogisticMF(confidence=0.1, dislike_feedback=-1), ["exact", "sampled"]),
        (SMF(), ["exact", "sampled"]),
    ],
)
def test_all_solvers_reach_the_published_objective(model, solvers):
    rows = make_interactions(40, 36, 600, n_genres=3, random_state=0).interactions.to_numpy()
    sample_weight = np.random.default_rng(0).uniform(0.5, 2, len(rows))
    signs, weights = np.zeros((40, 36)), np.ones((40, 36))
    signs[rows[:, 0], rows[:, 1]], weights[rows[:, 0], rows[:, 1]] = rows[:, 2], sample_weight
    settings = {"alpha": ALPHA, "bias_alpha": BIAS_ALPHA, "fit_intercept": False, "tol": None, "random_state": 0}
    model.set_params(n_components=3, max_iter=600, n_threads=1, **settings)

    model.set_params(solver="alternating").fit(rows, sample_weight=sample_weight)
    least = objective(model, signs, weights)
    assert model.loss_curve_[-1] * len(rows) == pytest.approx(least, rel=1e-4)
    for table in (model.user_factors_, model.item_factors_):
        for step in (0.02, -0.02):
            table[3] += step
            assert objective(model, signs, weights) > least
            table[3] -= step
    for solver in solvers:
        model.set_params(solver=solver).fit(rows, sample_weight=sample_weight)
        assert objective(model, signs, weights) == pytest.approx(least, rel=0.015)


def test_auto_solver_follows_the_shape_and_never_holds_all_pairs(votes):
    assert SMF(max_iter=1).fit(votes).solver_ == "exact"
    diagonal = np.arange(8000).repeat(2).reshape(-1, 2)
    assert SMF(max_iter=1).fit(diagonal).solver_ == "sampled"
    tracemalloc.start()
    SMF(4, max_iter=1, solver="exact").fit(diagonal).recommend()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000 * 8000 / 2


def test_dislike_cost_trades_hits_for_flops_without_a_refit(split):
    train, test = split
    model = SMF(16, random_state=0).fit(train)
    free, costly = (evaluate(model.set_params(dislike_cost=cost), test) for cost in (0, 3))
    assert costly["ni@10"] < 0.7 * free["ni@10"]
    dislike, _, like = model.predict_proba(test).T
    assert_allclose(model.predict(test), like - 3 * dislike, atol=1e-6)
    with pytest.raises(ValueError, match="dislike_cost"):
        model.set_params(dislike_cost=np.nan).recommend()


@pytest.mark.parametrize("model", [BPRMF(8, random_state=0), TCMF1(8, alpha=3, random_state=0)])
def test_like_only_models_treat_a_dislike_as_no_opinion(model, votes):
    expected = model.fit(votes).predict(votes)
    one_dislike = votes.assign(sign=votes.sign.clip(0).mask(votes.index == votes.sign.idxmin(), -1))
    assert np.corrcoef(model.fit(one_dislike).predict(votes), expected)[0, 1] > 0.9


def test_bprmf_penalises_each_role_apart(votes):
    def norm(**penalties):
        return np.linalg.norm(BPRMF(8, max_iter=20, random_state=0, **penalties).fit(votes).item_factors_)

    assert max(norm(negative_alpha=0.5), norm(positive_alpha=0.5)) < norm() == norm(negative_alpha=BPRMF().alpha)


def test_gaucopt_puts_dislikes_below_the_unknown(votes):
    model = GAUCOpt(8, random_state=0).fit(votes)
    scores, everything = model.predict(votes), model.user_factors_ @ model.item_factors_.T
    assert scores[votes.sign < 0].mean() + 0.3 < everything.mean() < scores[votes.sign > 0].mean() - 0.3
    assert_array_equal(model.item_biases_, 0)


@pytest.mark.parametrize("cls", [cls for cls in CLASSES if cls is not Popularity])
def test_defaults_find_two_groups_in_tiny_dense_data(cls):
    pairs = np.argwhere(np.ones((12, 10)))
    rows, held_out = np.c_[pairs, 1 - 2 * (pairs.sum(axis=1) % 2)], pairs @ [7, 3] % 5 == 0
    model = cls(**{"random_state": 0} if hasattr(cls(), "random_state") else {}).fit(rows[~held_out])
    assert evaluate(model, rows[held_out], metrics="signed_auc") == {"signed_auc": 1}


def test_tcmf_says_when_it_has_no_dislikes(votes):
    with pytest.warns(UserWarning, match="TCMF1"):
        TCMF(max_iter=1).fit(votes[["user", "item"]])
