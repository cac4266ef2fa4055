"""scikit-learn's own checks.

Most of them feed a table of measurements, which is no table of ids, so the estimators rightly refuse it. Those
checks run a second time, on subclasses that first turn such a table into interactions.
"""

import numpy as np
import pytest
import sklearn
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_rank import FeatureEncoder, RatingsToSigns

from .models import CLASSES

NEVER_APPLY = {
    "check_sample_weight_equivalence_on_dense_data": "a repeated pair counts once, so a weight of 2 is no repeat",
    "check_sample_weight_equivalence_on_sparse_data": "a sparse X is users x items: it has no rows to weight",
    "check_n_features_in_after_fitting": "X has two columns or three, and predict takes either after any fit",
    "check_estimators_empty_data_messages": "it wants the wording about features, and X has none",
    "check_fit2d_1feature": "one column is no (user, item) pair; the error does not speak of features",
    "check_complex_data": "its X has one column, which is refused before the values are read",
}
if sklearn.__version__.startswith("1.6."):
    NEVER_APPLY["check_positive_only_tag_during_fit"] = "this release's check fails on its own integer X"
NEED_INTERACTIONS = [
    "check_all_zero_sample_weights_error",
    "check_dict_unchanged",
    "check_dtype_object",
    "check_estimator_sparse_tag",
    "check_estimators_nan_inf",
    "check_dont_overwrite_parameters",
    "check_estimators_dtypes",
    "check_estimators_fit_returns_self",
    "check_estimators_overwrite_params",
    "check_estimators_pickle",
    "check_f_contiguous_array_estimator",
    "check_fit2d_1sample",
    "check_fit2d_predict1d",
    "check_fit_check_is_fitted",
    "check_fit_idempotent",
    "check_fit_score_takes_y",
    "check_methods_sample_order_invariance",
    "check_methods_subset_invariance",
    "check_n_features_in",
    "check_pipeline_consistency",
    "check_positive_only_tag_during_fit",
    "check_readonly_memmap_input",
    "check_sample_weights_list",
    "check_sample_weights_not_an_array",
    "check_sample_weights_not_overwritten",
    "check_sample_weights_pandas_series",
    "check_sample_weights_shape",
]
TRANSFORMER_CANNOT = {
    "check_dtype_object": "its X has ten columns",
    "check_estimators_nan_inf": "its ratings are just 0 and 1, which is ambiguous",
    "check_estimators_pickle": "its ratings are just 0 and 1, which is ambiguous",
    "check_fit_score_takes_y": "its ratings are just 0 and 1, which is ambiguous",
    "check_pipeline_consistency": "its ratings are just 0 and 1, which is ambiguous",
    "check_estimators_dtypes": "its X has five columns",
    "check_fit2d_1sample": "its X has ten columns",
    "check_positive_only_tag_during_fit": "its X has four columns",
    "check_transformer_data_not_an_array": "it wants an error for two columns, which pass through by design",
    "check_transformer_general": "it wants an error for two columns, which pass through by design",
}
ENCODER_CANNOT = {
    "check_complex_data": "any value that is not a real number is a category",
    "check_dtype_object": "any value that is not a real number is a category",
    "check_estimators_empty_data_messages": "a table without rows gives no features, which is no error",
    "check_n_features_in_after_fitting": "columns go by name, so the error names those that are missing",
}


def as_pairs(X):
    array = X if sparse.issparse(X) else np.asarray(X)
    return X if sparse.issparse(X) or array.ndim != 2 else np.floor(array[:, :2].astype(float))


class OnPairs:
    """Reads the first two columns as ids, and alternate rows as likes and dislikes."""

    def fit(self, X, y=None, sample_weight=None):
        signs = None if sparse.issparse(X) else np.where(np.arange(len(as_pairs(X))) % 4 == 3, -1, 1)
        return super().fit(as_pairs(X), signs, sample_weight)

    def partial_fit(self, X, y=None):
        return super().partial_fit(as_pairs(X))

    def predict(self, X):
        return super().predict(as_pairs(X))

    def score(self, X, y=None):
        return super().score(as_pairs(X))


def on_pairs(cls):
    methods = {"__module__": __name__}
    if hasattr(cls, "predict_proba"):
        methods["predict_proba"] = lambda self, X: cls.predict_proba(self, as_pairs(X))
    name = f"{cls.__name__}OnPairs"
    return globals().setdefault(name, type(name, (OnPairs, cls), methods))  # where pickle can find it


def quick(cls):
    return cls(4, max_iter=2) if "max_iter" in cls().get_params() else cls()


def expected_failures(estimator):
    if isinstance(estimator, FeatureEncoder):
        return ENCODER_CANNOT
    if isinstance(estimator, RatingsToSigns):
        return TRANSFORMER_CANNOT | {name: why for name, why in NEVER_APPLY.items() if "sparse" not in name}
    if isinstance(estimator, OnPairs):
        return NEVER_APPLY
    return NEVER_APPLY | dict.fromkeys(NEED_INTERACTIONS, "its data are not interactions: see the run on pairs")


@pytest.mark.filterwarnings("ignore:.*training score", "ignore::sklearn.exceptions.SkipTestWarning")
@parametrize_with_checks(
    [RatingsToSigns(), FeatureEncoder(), *map(quick, CLASSES), *(quick(on_pairs(cls)) for cls in CLASSES)],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
