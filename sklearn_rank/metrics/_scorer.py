"""Ranking metrics as a scikit-learn scorer."""

import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.utils.metadata_routing import MetadataRequest

from ._estimators import evaluate
from ._names import parse_metrics
from ._protocol import CANDIDATES, NaNScoreError, check_sample


class RankingScorer:
    """What `ranking_scorer` returns."""

    def __init__(self, metrics: str | list[str], **options: Any) -> None:
        self.metrics = metrics
        self.options = options
        self._weight_request: bool | str | None = True

    def __call__(self, estimator: Any, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        try:
            scores = evaluate(estimator, X, y, metrics=self.metrics, **self.options)
        except NaNScoreError as error:
            # Raising would leave this split without the keys that scikit-learn collects from the others.
            warnings.warn(f"Scoring this model as NaN. {error}", stacklevel=2)
            scores = {metric.name: np.nan for metric in parse_metrics(self.metrics)}
        return scores[self.metrics] if isinstance(self.metrics, str) else scores

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"ranking_scorer({self.metrics!r}{options})"

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether metadata routing passes weights. They are ignored either way."""
        self._weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self._weight_request)
        return request

    def _accept_sample_weight(self) -> bool:
        """Searches ask this of each scorer in a dict."""
        return True


def ranking_scorer(
    metrics: str | Iterable[str],
    *,
    candidates: str = "all",
    exclude_self: bool = False,
    max_users: int | None = None,
    random_state: Any = 0,
) -> RankingScorer:
    """Make a scorer for the `scoring` argument of scikit-learn's searches and cross-validation.

    Parameters
    ----------
    metrics : str or list of str
        Names as in `evaluate`. One name scores as a float; a list as a dict, from a single ranking pass.
        Where lower is better, the name must be negated: ``neg_ni@5``, ``neg_item_degree@5``.
    candidates, exclude_self, max_users, random_state
        As in `evaluate`.

    Returns
    -------
    callable
        A picklable ``scorer(estimator, X, y=None, sample_weight=None)``. Metrics are unweighted, so the
        weights are ignored.

    Examples
    --------
    >>> from sklearn_rank import Popularity
    >>> model = Popularity().fit([("ann", "tea"), ("bo", "tea"), ("bo", "jam"), ("cy", "egg")])
    >>> ranking_scorer("mrr@5")(model, [("cy", "jam")])
    0.5
    """
    names = [metric.name for metric in parse_metrics(metrics, to_maximise=True)]
    CANDIDATES.check("candidates", candidates)
    check_sample(max_users, random_state)
    sample = {} if max_users is None else {"max_users": max_users, "random_state": random_state}
    return RankingScorer(
        metrics if isinstance(metrics, str) else names, candidates=candidates, exclude_self=exclude_self, **sample
    )
