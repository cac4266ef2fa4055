"""The estimators inside scikit-learn's own tools."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    HalvingRandomSearchCV,
    RandomizedSearchCV,
    cross_val_score,
    cross_validate,
    learning_curve,
    validation_curve,
)
from sklearn.pipeline import Pipeline, make_pipeline

from sklearn_rank import BPRMF, TCMF1, RatingsToSigns, recommend
from sklearn_rank.metrics import evaluate, ranking_scorer
from sklearn_rank.model_selection import SignedShuffleSplit

from .models import SMALL, model_fixture

model = model_fixture()
CV = SignedShuffleSplit(2, random_state=0)
SCORING = ranking_scorer(["signed_auc", "gauc", "ndcg@10", "neg_ni@5"])
ALPHAS = [1000.0, 5.0]  # the first leaves only the biases


@pytest.fixture(params=[False, True], ids=["plain", "routed"], autouse=True)
def routed(request):
    with sklearn.config_context(enable_metadata_routing=request.param):
        yield request.param


@pytest.fixture(scope="module")
def stars(votes):
    return pd.DataFrame({"who": votes.user.map("u{}".format), "what": votes.item, "stars": 3 + 2 * votes.sign})


def test_cross_validate_with_weights_and_train_scores(model, votes, routed):
    weights = 1 + np.arange(len(votes)) % 3
    if routed:
        model.set_fit_request(sample_weight=True)
    with pytest.warns(UserWarning, match="training score"):
        scores = cross_validate(
            model, votes, cv=CV, scoring=SCORING, params={"sample_weight": weights}, return_train_score=True
        )
    train, test = next(CV.split(votes))
    fitted = clone(model).fit(votes.iloc[train], sample_weight=weights[train])
    assert scores["test_gauc"][0] == evaluate(fitted, votes.iloc[test])["gauc"]
    assert (scores["train_ndcg@10"] > scores["test_ndcg@10"]).all()


def test_grid_search_over_a_pipeline_in_two_processes(stars):
    pipeline = make_pipeline(RatingsToSigns(), TCMF1(**SMALL))
    options = {"scoring": SCORING, "refit": "ndcg@10", "cv": CV, "error_score": "raise"}
    search, serial = (GridSearchCV(pipeline, {"tcmf1__alpha": ALPHAS}, n_jobs=n, **options).fit(stars) for n in (2, 1))
    assert search.best_params_ == {"tcmf1__alpha": 5.0}
    assert_allclose(search.cv_results_["mean_test_neg_ni@5"], serial.cv_results_["mean_test_neg_ni@5"], rtol=0)
    expected = search.best_estimator_[-1].recommend(["u3"], k=4)
    for wrapper in (search, FrozenEstimator(search), make_pipeline("passthrough", search)):
        pd.testing.assert_frame_equal(recommend(wrapper, ["u3"], k=4), expected)
    assert search.predict_proba(stars[["who", "what"]]).shape == (len(stars), 2)


@pytest.mark.parametrize("scoring", [None, ranking_scorer("auc"), {"auc": ranking_scorer("auc")}])
def test_search_passes_weights(votes, scoring, routed):
    model, weights = TCMF1(**SMALL), 1 + np.arange(len(votes)) % 3
    if routed:
        model.set_fit_request(sample_weight=True)
    search = GridSearchCV(model, {"alpha": [5.0]}, cv=CV, scoring=scoring, refit="auc", error_score="raise")
    search.fit(votes[["user", "item"]], votes.sign, sample_weight=weights)
    assert search.best_estimator_.loss_curve_ == model.set_params(alpha=5.0).fit(votes, None, weights).loss_curve_


@pytest.mark.filterwarnings("ignore:.*test users are unknown")
@pytest.mark.parametrize(
    ("search", "options"),
    [
        (RandomizedSearchCV, {"n_iter": 2}),
        (HalvingGridSearchCV, {"resource": "max_iter", "max_resources": 30, "factor": 2, "return_train_score": False}),
        (HalvingRandomSearchCV, {"min_resources": 3500, "factor": 2, "return_train_score": False}),
    ],
)
def test_other_searches(votes, search, options):
    fitted = search(TCMF1(**SMALL), {"alpha": ALPHAS}, cv=CV, random_state=0, error_score="raise", **options).fit(votes)
    assert fitted.best_params_["alpha"] == 5.0


def test_nested_search(stars):
    search = GridSearchCV(TCMF1(**SMALL), {"alpha": ALPHAS}, cv=SignedShuffleSplit(1, 0.2, random_state=0))
    fixed = cross_val_score(make_pipeline(RatingsToSigns(), TCMF1(**SMALL, alpha=5.0)), stars, cv=CV)
    nested = cross_validate(make_pipeline(RatingsToSigns(), search), stars, cv=CV, scoring=SCORING, error_score="raise")
    assert_allclose(nested["test_ndcg@10"], fixed)


@pytest.mark.filterwarnings("ignore:.*training score")
def test_curves(votes):
    options = {"cv": CV, "scoring": ranking_scorer("auc"), "error_score": "raise"}
    _, _, by_size = learning_curve(TCMF1(**SMALL), votes, None, train_sizes=[0.2, 1.0], **options)
    _, by_alpha = validation_curve(TCMF1(**SMALL), votes, None, param_name="alpha", param_range=ALPHAS, **options)
    assert (by_size[0] < by_size[1]).all()
    assert (by_alpha[0] < by_alpha[1]).all()


def test_plain_folds_of_sorted_rows_warn(votes):
    with pytest.warns(UserWarning, match="SignedShuffleSplit"):
        cross_val_score(BPRMF(max_iter=1), votes, cv=5)


def test_validation_rows_pass_through_a_pipeline(stars, routed):
    train, test = (stars.iloc[rows] for rows in next(CV.split(stars)))
    model = BPRMF(**SMALL)
    if routed:
        steps = [("signs", RatingsToSigns()), ("model", model.set_fit_request(X_val=True))]
        pipeline = Pipeline(steps, transform_input=["X_val"]).fit(train, X_val=test)
    else:
        signed = RatingsToSigns().fit(train).transform(test)
        pipeline = make_pipeline(RatingsToSigns(), model, transform_input=None).fit(train, bprmf__X_val=signed)
    assert model.validation_scores_[-1] == pytest.approx(pipeline.score(test))


def test_a_search_without_a_model_says_so(votes):
    with pytest.raises(ValueError, match="refit"):
        recommend(GridSearchCV(BPRMF(max_iter=1), {}, cv=CV, refit=False).fit(votes))
