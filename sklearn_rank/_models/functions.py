"""A recommender's own methods, for one that sits inside a pipeline or a search."""

from typing import Any

from .._data.wrappers import unwrap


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
