"""The report's charts, as images that a page can hold."""

import base64
import io
import textwrap
import warnings
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import pandas as pd

from ..plot import ActivityDisplay, DegreeDisplay, HitsFlopsDisplay
from ..plot._display import literal
from ._runs import COVERAGE, DEGREE, FLOPS, HITS, Run

_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"  # Okabe and Ito's, for all eyes
_MARKERS = "osD^vP"
_FEWEST_USERS = 10  # in a split, for a group's mean to be shown


def draw(runs: dict[Any, list[Run]], degrees: tuple[Any, Any], has_dislikes: bool) -> Iterator[tuple[str, str, str]]:
    """Each chart's title, caption and image. A model keeps its colour and marker throughout."""
    styles = {
        name: {"color": colour, "marker": marker, "label": literal(textwrap.fill(str(name), 22, max_lines=3))}
        for name, colour, marker in zip(runs, cycle(_COLOURS), cycle(_MARKERS), strict=False)
    }
    means = {name: pd.DataFrame([run.charted for run in own]).mean() for name, own in runs.items()}

    if has_dislikes:
        ax = _axes()
        for name, own in runs.items():
            curves = [run.costs for run in own if run.costs is not None]
            point = pd.DataFrame([means[name][[HITS, FLOPS]]], [float("nan")])
            HitsFlopsDisplay(pd.concat(curves).groupby(level=0).mean() if curves else point).plot(ax, **styles[name])
        caption = "Up and to the left is better. A curve is one fitted model at each dislike_cost shown."
        yield "Hits against flops", caption, _image(ax)

    ax = _axes()
    for name, own in runs.items():
        groups = pd.concat([run.activity for run in own]).groupby(level=0).sum()
        enough = groups["count"] >= min(_FEWEST_USERS * len(own), groups["count"].max())
        ActivityDisplay(groups[enough], HITS).plot(ax, **styles[name])
    caption = f"Active users have more likes to find. Groups of under {_FEWEST_USERS} users are left out."
    yield "Accuracy by user activity", caption, _image(ax)

    ax = _axes()
    for name, mean in means.items():
        ax.plot(100 * mean[COVERAGE], mean[DEGREE], linestyle="", markersize=7, **styles[name])
    ax.set(xlabel="Items that reach anyone's top 10 (%)", ylabel="Training rows of a typical listed item")
    ax.set(xlim=(0, 1.1 * ax.dataLim.x1), ylim=(0, 1.1 * ax.dataLim.y1 + 1))
    caption = "Down and to the right, lists are more varied and lean less on best-sellers."
    yield "Coverage and popularity of the lists", caption, _image(ax)

    ax = _axes()
    DegreeDisplay(*degrees).plot(ax, color="#333333")
    yield "The data's long tail", "Users and items with few rows are the hardest to learn.", _image(ax)


def _axes() -> Any:
    from matplotlib.figure import Figure

    ax = Figure(figsize=(4.8, 3.3)).subplots()
    ax.grid(color="#e4e7eb")
    ax.spines[["top", "right"]].set_visible(False)
    ax.margins(0.08)
    return ax


def _image(ax: Any) -> str:
    from matplotlib import rc_context

    ax.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=3,
        frameon=False,
        fontsize="small",
        columnspacing=1,
        handlelength=1.6,
    )
    svg = io.BytesIO()
    # Text stays text, so the browser finds a font for any script.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "sklearn-rank"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        ax.figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
