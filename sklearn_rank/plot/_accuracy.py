"""Displays of metrics on test rows."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd

from .._data.intake import held_out_interactions
from .._data.wrappers import unwrap
from ..metrics._breakdowns import by_activity, by_cost
from ..metrics._estimators import evaluate, ranker_and_rows
from ._display import Display


class HitsFlopsDisplay(Display):
    """NDCG@k against NI@k, over `dislike_cost`. Up and to the left is better.

    Parameters
    ----------
    points : pandas.DataFrame
        Indexed by cost, with a column of hits and then one of flops. A model without that parameter is one point.
    name : str, optional
    """

    def __init__(self, points: pd.DataFrame, name: str | None = None) -> None:
        self.points, self.name = points, name

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any = None,
        *,
        costs: Iterable[float] = (0, 0.25, 0.5, 1, 2, 4),
        k: int = 10,
        candidates: str = "all",
        exclude_self: bool = False,
        name: str | None = None,
        ax: Any = None,
        **style: Any,
    ) -> Self:
        """Rank the test rows at each cost, with no refit. The arguments are as in `evaluate` and `plot`."""
        model, options = unwrap(estimator)[1], dict[str, Any](candidates=candidates, exclude_self=exclude_self)
        if hasattr(model, "dislike_cost"):
            points = by_cost(model, held_out_interactions(ranker_and_rows(estimator, X, y)[1]), costs, k, **options)
        else:
            points = pd.DataFrame([evaluate(estimator, X, y, metrics=[f"ndcg@{k}", f"ni@{k}"], **options)], [np.nan])
        return cls(points, type(model).__name__ if name is None else name).plot(ax, **style)

    def _draw(self, ax: Any, style: dict[str, Any]) -> Any:
        (hits_name, hits), (flops_name, flops) = self.points.items()
        (line,) = ax.plot(flops, hits, **{"marker": "o", "markersize": 4 if len(hits) > 1 else 7} | style)
        for cost, point in zip(self.points.index, zip(flops, hits, strict=True), strict=True):
            if not np.isnan(cost):
                ax.annotate(
                    f"{cost:g}",
                    point,
                    (-3, 4),
                    textcoords="offset points",
                    ha="right",
                    size="x-small",
                    color=line.get_color(),
                )
        ax.set(xlabel=f"Flops: {flops_name} (lower is better)", ylabel=f"Hits: {hits_name}")
        return line


class ActivityDisplay(Display):
    """A metric's mean among users with more and more training rows.

    Parameters
    ----------
    groups : pandas.DataFrame
        Indexed by each group's least number of rows (0, 1, 2, 4, 8...), with the metric's `total` and its `count`.
    metric : str
    name : str, optional
    """

    def __init__(self, groups: pd.DataFrame, metric: str, name: str | None = None) -> None:
        self.groups, self.metric, self.name = groups, metric, name

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any = None,
        *,
        metric: str = "ndcg@10",
        candidates: str = "all",
        exclude_self: bool = False,
        name: str | None = None,
        ax: Any = None,
        **style: Any,
    ) -> Self:
        """Evaluate each user on the test rows. The arguments are as in `evaluate` and `plot`."""
        values = evaluate(
            estimator, X, y, metrics=metric, candidates=candidates, exclude_self=exclude_self, per_user=True
        )
        model = unwrap(estimator)[1]
        groups = by_activity(model._ranker().history, values.index.to_numpy(), values[metric].to_numpy())
        return cls(groups, metric, type(model).__name__ if name is None else name).plot(ax, **style)

    def _draw(self, ax: Any, style: dict[str, Any]) -> Any:
        from matplotlib.ticker import FuncFormatter, MaxNLocator

        def span(place: float, _: int) -> str:
            return f"{2 ** (int(place) - 1):,}\N{EN DASH}\n{2 ** int(place) - 1:,}" if place > 1 else f"{place:g}"

        means = self.groups["total"] / self.groups["count"]
        (line,) = ax.plot(np.frexp(means.index.to_numpy())[1], means, **{"marker": "o", "markersize": 4} | style)
        ax.xaxis.set(major_locator=MaxNLocator(8, integer=True, min_n_ticks=1), major_formatter=FuncFormatter(span))
        ax.set(xlabel="The user's training rows", ylabel=self.metric)
        return line
