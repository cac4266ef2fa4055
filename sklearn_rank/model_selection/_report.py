"""The result of `compare`, as a table."""

import re
from os import PathLike
from pathlib import Path

import pandas as pd

_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Model comparison</title>
<style>
body {{ font-family: system-ui, sans-serif; margin: 1.5rem; }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums; }}
th, td {{ border-bottom: 1px solid #ddd; padding: 0.4rem 0.8rem; text-align: right; white-space: nowrap; }}
</style>
</head>
<body>
<h1>Model comparison</h1>
{body}
</body>
</html>
"""


class Report:
    """Each model's figures on each split. It prints as a table, and shows itself in a notebook.

    Attributes
    ----------
    scores : pandas.DataFrame
        A row for each (model, split), and a column for each metric and for ``fit_time``, in seconds.
    n_users : pandas.Series
        For each metric, how many users stand behind it in an average split.
    """

    def __init__(self, scores: pd.DataFrame, n_users: pd.DataFrame) -> None:
        self.scores = scores
        self.n_users = n_users.mean()

    def to_frame(self) -> pd.DataFrame:
        """A row for each model: each metric's mean over the splits, and as ``<metric>_std`` its spread."""
        summaries = {}
        for name, column in self.scores.items():
            by_split = column.unstack("split").reindex(self.scores.index.unique("model"))
            summaries[name] = by_split.mean(axis=1, skipna=False)
            summaries[f"{name}_std"] = by_split.std(axis=1, skipna=False)
        return pd.DataFrame(summaries)

    def to_markdown(self) -> str:
        """The table as Markdown, aligned so that it also reads as plain text."""
        cells = self._cells()
        rows = [list(cells.columns), *cells.to_numpy().tolist()]
        for row in rows:
            row[0] = re.sub(r"([\\|<>&*`\[\]])", r"\\\1", " ".join(row[0].splitlines()))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]
        return "\n".join([*lines, "", self._caption()])

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """The table as one self-contained page, which is also written to `path` if that is given."""
        page = _PAGE.format(body=self._repr_html_())
        if path is not None:
            Path(path).write_text(page, encoding="utf-8")
        return page

    def __repr__(self) -> str:
        return self.to_markdown()

    def _repr_html_(self) -> str:
        table = self._cells().to_html(index=False, border=0, escape=True)
        return f'<div style="overflow-x: auto">{table}</div>\n<p>{self._caption()}</p>'

    @property
    def _n_splits(self) -> int:
        return len(self.scores.index.unique("split"))

    def _caption(self) -> str:
        figures = f"Mean ± standard deviation over {self._n_splits} splits" if self._n_splits > 1 else "One split"
        return f"{figures}. The last row counts the users behind each metric in a split."

    def _cells(self) -> pd.DataFrame:
        frame = self.to_frame()
        cells = {"model": [*map(str, frame.index), "(users)"]}
        for name, n_users in self.n_users.items():
            largest = frame[name].abs().max()
            digits = 1 if largest >= 10 else 3 if largest >= 0.1 else 4
            spreads = [f" ± {spread:.{digits}f}" * (self._n_splits > 1) for spread in frame[f"{name}_std"]]
            figures = [f"{mean:.{digits}f}{spread}" for mean, spread in zip(frame[name], spreads, strict=True)]
            cells[name] = [*figures, f"{n_users:,.0f}"]
        cells["fit (s)"] = [*(f"{seconds:.2f}" for seconds in frame["fit_time"]), ""]
        return pd.DataFrame(cells)
