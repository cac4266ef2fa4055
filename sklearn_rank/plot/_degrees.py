"""Displays of how many rows users and items have."""

from typing import Any, Self

import numpy as np

from .._data.intake import held_out_interactions
from .._data.interactions import Interactions
from .._data.tables import read_table
from .._data.wrappers import unwrap
from ._display import Display, count_axis


class DegreeDisplay(Display):
    """How many users, and how many items, have at least so many rows, on logarithmic axes.

    Parameters
    ----------
    user_degrees, item_degrees : array-like
        Each one's number of pairs.
    name : str, optional
    """

    def __init__(self, user_degrees: Any, item_degrees: Any, name: str | None = None) -> None:
        self.user_degrees, self.item_degrees, self.name = user_degrees, item_degrees, name

    @classmethod
    def from_interactions(cls, X: Any, *, name: str | None = None, ax: Any = None, **style: Any) -> Self:
        """Count the distinct pairs of a table or sparse matrix, whatever their values."""
        table = read_table(X, accept_sparse=True)
        table.columns = table.columns[:2]
        return cls(*held_out_interactions(table).degrees, name).plot(ax, **style)

    def _draw(self, ax: Any, style: dict[str, Any]) -> Any:
        lines = []
        for side, degrees, dashes in (("users", self.user_degrees, "-"), ("items", self.item_degrees, "--")):
            distinct, counts = np.unique(degrees, return_counts=True)
            label = f"{style['label']}: {side}" if "label" in style else side
            own = {"drawstyle": "steps-pre", "linestyle": dashes} | style | {"label": label}
            lines += ax.plot(
                np.r_[min(distinct[0], 1), distinct], np.r_[len(degrees), counts[::-1].cumsum()[::-1]], **own
            )
        count_axis(ax, "Rows")
        ax.set(yscale="log", ylabel="How many have at least that")
        return lines[0]


class RecommendedDegreeDisplay(Display):
    """The share of recommendations that go to items with at most so many training rows.

    The further left a curve, the more its lists draw on the long tail.

    Parameters
    ----------
    degrees : array-like
        The training degree of the item in each recommendation.
    name : str, optional
    """

    def __init__(self, degrees: Any, name: str | None = None) -> None:
        self.degrees, self.name = degrees, name

    @classmethod
    def from_estimator(
        cls, estimator: Any, users: Any = None, k: int = 10, *, name: str | None = None, ax: Any = None, **style: Any
    ) -> Self:
        """List the top `k` for some users, by default all."""
        model = unwrap(estimator)[1]
        history: Interactions = model._ranker().history
        degrees = history.item_degrees[history.items.find(model.recommend(users, k, as_frame=False).item)]
        return cls(degrees, type(model).__name__ if name is None else name).plot(ax, **style)

    def _draw(self, ax: Any, style: dict[str, Any]) -> Any:
        distinct, counts = np.unique(self.degrees, return_counts=True)
        shares = np.r_[0, counts.cumsum() / counts.sum()][: 2 * len(counts)]
        (line,) = ax.plot(np.r_[distinct[:1], distinct], shares, **{"drawstyle": "steps-post"} | style)
        count_axis(ax, "The recommended item's training rows")
        ax.set_ylabel("Share of recommendations with at most that")
        return line
