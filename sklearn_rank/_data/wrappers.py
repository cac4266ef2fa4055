"""Sees through pipelines and searches, which do not forward a recommender's own methods."""

from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted


def unwrap(estimator: Any) -> tuple[list[Any], Any]:
    """The fitted transformers in front of the model, and the model."""
    if isinstance(estimator, FrozenEstimator):
        return unwrap(estimator.estimator)
    if isinstance(estimator, Pipeline):
        transformers, model = unwrap(estimator[-1])
        own = [step for _, step in estimator.steps[:-1] if step not in (None, "passthrough")]
        return own + transformers, model
    if hasattr(estimator, "refit"):
        check_is_fitted(estimator)
        if not hasattr(estimator, "best_estimator_"):
            raise ValueError("The search kept no model. Fit it with refit=True, or refit=<a metric's name>.")
        return unwrap(estimator.best_estimator_)
    return [], estimator


def transform_through(transformers: list[Any], X: Any) -> Any:
    for transformer in transformers:
        X = transformer.transform(X)
    return X
