"""A recommender's own methods, for one that sits inside a pipeline or a search."""

from typing import Any

import pandas as pd

from .._data.wrappers import transform_through, unwrap


def recommend(estimator: Any, users: Any = None, k: int = 10, **options: Any) -> Any:
    """Call `recommend` on a model, or on the model inside a fitted pipeline or search.

    Parameters
    ----------
    estimator : fitted recommender, pipeline or search
    users, k, **options
        As in the method `recommend`.

    Returns
    -------
    pandas.DataFrame or named tuple

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_rank import Popularity, RatingsToSigns
    >>> stars = [("ann", "tea", 5), ("ann", "jam", 2), ("bo", "jam", 4)]
    >>> recommend(make_pipeline(RatingsToSigns(3), Popularity()).fit(stars), ["bo"])
      user item  score  rank
    0   bo  tea    1.0     1
    """
    return unwrap(estimator)[1].recommend(users, k, **options)


def recommend_from(estimator: Any, X: Any, y: Any = None, k: int = 10, **options: Any) -> Any:
    """Pass new users' rows through a pipeline's transformers, and call `recommend_from` on its model.

    Parameters
    ----------
    estimator : fitted recommender, pipeline or search
    X, y, k, **options
        As in the method `recommend_from`, with `X` in the form that the estimator was fitted on.

    Returns
    -------
    pandas.DataFrame or named tuple
    """
    transformers, model = unwrap(estimator)
    return model.recommend_from(X if X is None else transform_through(transformers, X), y, k, **options)


def partial_fit(estimator: Any, X: Any, y: Any = None, sample_weight: Any = None, **features: Any) -> Any:
    """Pass new rows through a pipeline's transformers, which do not change, and call `partial_fit` on its model.

    Parameters
    ----------
    estimator : fitted recommender, pipeline or search
    X, y, sample_weight, **features
        As in the method `partial_fit`, with `X` in the form that the estimator was fitted on.

    Returns
    -------
    estimator
    """
    transformers, model = unwrap(estimator)
    model.partial_fit(X if X is None else transform_through(transformers, X), y, sample_weight, **features)
    return estimator


def similar_items(estimator: Any, items: Any = None, k: int = 10) -> pd.DataFrame:
    """Call `similar_items` on a model, or on the model inside a fitted pipeline or search.

    Parameters
    ----------
    estimator : fitted recommender, pipeline or search
    items, k
        As in the method `similar_items`.

    Returns
    -------
    pandas.DataFrame
    """
    return unwrap(estimator)[1].similar_items(items, k)


def explain(estimator: Any, user: Any, item: Any, k: int | None = 10) -> pd.DataFrame:
    """Call `explain` on a `SignedALS` or an `EASE`, or on the one inside a fitted pipeline or search.

    Parameters
    ----------
    estimator : fitted recommender, pipeline or search
    user, item, k
        As in the method `explain`.

    Returns
    -------
    pandas.DataFrame
    """
    model = unwrap(estimator)[1]
    if not hasattr(model, "explain"):
        raise TypeError(f"{type(model).__name__} cannot explain its scores. SignedALS and EASE can.")
    return model.explain(user, item, k)
