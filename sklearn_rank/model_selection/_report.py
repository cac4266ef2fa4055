"""The result of `compare`: its figures, and how sure they are."""

import re
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._data.files import PathName, replacing
from ..metrics._names import parse_metrics
from ._page import Findings, as_page, figure_format, render
from ._runs import Run

_RESAMPLES = 2000


class Report:
    """Each model's figures on each split. It prints as a table, and shows itself whole in a notebook.

    Attributes
    ----------
    scores : pandas.DataFrame
        A row for each (model, split), and a column for each metric and for ``fit_time``, in seconds.
    n_users : pandas.Series
        For each metric, how many users stand behind it in an average split.
    data : dict
        The numbers of ``rows``, ``users``, ``items``, ``likes`` and ``dislikes``.
    """

    def __init__(self, runs: dict[Any, list[Run]], data: dict[str, int], degrees: tuple[Any, Any], method: str) -> None:
        every = [run for own in runs.values() for run in own]
        index = pd.MultiIndex.from_product([list(runs), range(len(every) // len(runs))], names=["model", "split"])
        self.scores = pd.DataFrame([run.scores for run in every], index)
        self.n_users = pd.DataFrame([run.n_users for run in every]).mean()
        self.data, self._runs, self._degrees, self._method = data, runs, degrees, method

    def to_frame(self) -> pd.DataFrame:
        """A row for each model: each metric's mean over the splits, and as ``<metric>_std`` its spread."""
        summaries = {}
        for name, column in self.scores.items():
            by_split = column.unstack("split").reindex(self.scores.index.unique("model"))
            summaries[name] = by_split.mean(axis=1, skipna=False)
            summaries[f"{name}_std"] = by_split.std(axis=1, skipna=False)
        return pd.DataFrame(summaries)

    @cached_property
    def intervals(self) -> pd.DataFrame:
        """For each (metric, model): the ``best`` model, the ``difference`` from it, its 95% interval from ``low``
        to ``high``, and whether the two are ``tied`` within that.

        The splits overlap, so users are resampled, each with their figures from all splits. Coverage belongs to no
        user, and is left out.
        """
        names, rows = list(self._runs), {}
        totals, weights = np.sum([[run.shares for run in own] for own in self._runs.values()], axis=1).swapaxes(0, 1)
        n_groups = totals.shape[2]
        draws = (
            np.random.default_rng(0).multinomial(n_groups, np.full(n_groups, 1 / n_groups), _RESAMPLES).astype(float)
        )
        for at, metric in enumerate(parse_metrics(self.n_users.index)):
            if metric.formula == "coverage" or self.scores[metric.name].isna().any():
                continue
            means = totals[:, at].sum(axis=1) / weights[:, at].sum(axis=1)
            best = means.argmin() if metric.kind.lower_is_better and not metric.negated else means.argmax()
            sums, sizes = (np.einsum("rg,mg->rm", draws, part[:, at]) for part in (totals, weights))
            resampled = sums[sizes.all(axis=1)] / sizes[sizes.all(axis=1)]
            bounds = np.quantile(resampled - resampled[:, [best]], [0.025, 0.975], axis=0).T
            for name, mean, (low, high) in zip(names, means, bounds, strict=True):
                rows[metric.name, name] = names[best], mean - means[best], low, high, bool(low <= 0 <= high)
        index = pd.MultiIndex.from_tuples(rows, names=["metric", "model"])
        return pd.DataFrame(rows.values(), index, ["best", "difference", "low", "high", "tied"])

    def to_markdown(self) -> str:
        """The table as Markdown, aligned so that it also reads as plain text."""
        frame = self.to_frame()
        columns = {
            "model": [
                *(re.sub(r"([\\|<>&*`\[\]])", r"\\\1", " ".join(str(name).splitlines())) for name in frame.index),
                "(users)",
            ]
        }
        for name, n_users in self.n_users.items():
            show = figure_format(frame[name])
            cells = [
                show(frame[name][model])
                + f" ± {show(frame[f'{name}_std'][model])}" * (self._n_splits > 1)
                + " *" * bool(len(frame) > 1 and self.intervals["tied"].get((name, model), False))
                for model in frame.index
            ]
            columns[name] = [*cells, f"{n_users:,.0f}"]
        columns["fit (s)"] = [*(f"{seconds:.2f}" for seconds in frame["fit_time"]), ""]
        widths = [max(map(len, [name, *cells])) for name, cells in columns.items()]
        rows = [list(columns), ["-" * width for width in widths], *zip(*columns.values(), strict=True)]
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]
        figures = f"Mean ± standard deviation over {self._n_splits} splits." if self._n_splits > 1 else "One split."
        stars = " A star marks the best, and those within noise of it." * (len(frame) > 1)
        return "\n".join([*lines, "", f"{figures}{stars} The last row counts the users behind each metric in a split."])

    def to_html(self, path: PathName | None = None, *, title: str = "Model comparison") -> str:
        """The whole report as one self-contained page, which is also written to `path` if that is given.

        Its charts need the extra ``sklearn-rank[plot]``.
        """
        page = as_page(title, self._repr_html_())
        if path is not None:
            with replacing(path) as file:
                file.write(page.encode(errors="replace"))
        return page

    def __repr__(self) -> str:
        return self.to_markdown()

    def _repr_html_(self) -> str:
        return render(
            Findings(self.to_frame(), self.n_users, self.intervals, self._runs, self.data, self._degrees, self._method)
        )

    @property
    def _n_splits(self) -> int:
        return len(self.scores.index.unique("split"))
