"""The report as HTML. Every text that comes from a user passes through `escape`."""

from collections.abc import Callable, Iterator
from html import escape
from importlib.util import find_spec
from typing import Any, NamedTuple

import pandas as pd

from ..metrics._names import parse_metrics
from . import _charts
from ._runs import Run

_STYLE = """
.skr { font: 15px/1.5 system-ui, sans-serif; color: #1f2933; background: #fff; max-width: 66rem; padding: .25rem }
.skr h2 { font-size: 1.15rem; margin: 2rem 0 .5rem }
.skr p { margin: .5rem 0 }
.skr .lead { font-size: 1.05rem; background: #eef5fb; border-left: 4px solid #0072b2; padding: .7rem 1rem }
.skr .note, .skr figcaption, .skr small, .skr dd { color: #52606d; font-size: .87rem }
.skr .facts { display: flex; flex-wrap: wrap; gap: .5rem 2rem; margin: 1rem 0 }
.skr .facts strong { display: block; font-size: 1.25rem }
.skr .wide { overflow-x: auto }
@media (max-width: 48rem) { .skr .wide + .note::before { content: "Scroll sideways for more. " } }
.skr table { border-collapse: collapse; font-variant-numeric: tabular-nums; width: 100% }
.skr th, .skr td { border-bottom: 1px solid #e4e7eb; padding: .4rem .6rem; text-align: right; white-space: nowrap }
.skr tr > :first-child { text-align: left; position: sticky; left: 0; background: #fff; white-space: normal;
  min-width: 6rem; max-width: 14rem; overflow-wrap: anywhere }
.skr small { display: block; font-weight: normal; font-size: .75rem }
.skr td.top { background: #e3f4ec; font-weight: 600 }
.skr .charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 24rem), 1fr)); gap: 1rem 2rem }
.skr figure { margin: 0 }
.skr figure h3 { font-size: 1rem; margin: .75rem 0 0 }
.skr img { width: 100% }
.skr dl { display: grid; grid-template-columns: max-content 1fr; gap: .2rem 1rem; align-items: baseline }
.skr dt, .skr dd { margin: 0; padding: 0; width: auto; float: none }
"""

_MEANINGS = {
    "auc": "the chance that a liked item ranks above any other",
    "signed_auc": "the chance that a liked item ranks above a disliked one",
    "gauc": "likes above the rest, and dislikes below the rest",
    "ndcg": "hits in the top {k}, worth more the higher they stand",
    "precision": "the share of the top {k} that the user liked",
    "recall": "the share of the user's likes that reach the top {k}",
    "map": "the mean precision at each hit in the top {k}",
    "mrr": "one over the rank of the first hit in the top {k}",
    "hit_rate": "the share of users with a hit in the top {k}",
    "ni": "flops: the share of the top {k} that the user disliked",
    "bottom_precision": "the share of the bottom {k} that the user disliked",
    "bottom_hit_rate": "the share of users with a dislike in the bottom {k}",
    "item_degree": "the median number of training rows of the top {k} items",
    "coverage": "the share of all items that reach anyone's top {k}",
}


class Findings(NamedTuple):
    summary: pd.DataFrame
    n_users: pd.Series
    intervals: pd.DataFrame
    runs: dict[Any, list[Run]]
    data: dict[str, int]
    degrees: tuple[Any, Any]
    method: str


def figure_format(values: pd.Series) -> Callable[[float], str]:
    largest = values.abs().max()
    return f"{{:.{1 if largest >= 10 else 3 if largest >= 0.1 else 4}f}}".format


def as_page(title: str, body: str) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n</head>\n"
        '<body style="margin: 1rem auto; padding: 0 .75rem; max-width: 66rem; font-family: system-ui, sans-serif">\n'
        f'<h1 style="font-size: 1.6rem; overflow-wrap: anywhere">{escape(title)}</h1>\n{body}\n</body>\n</html>\n'
    )


def render(found: Findings) -> str:
    parts = [
        _verdict(found),
        _facts(found.data),
        "<h2>Scores</h2>",
        _scores(found),
        *_differences(found),
        "<h2>Charts</h2>",
        _figures(found),
        "<h2>How to read this</h2>",
        f"<p>{escape(found.method)}</p>",
        _glossary(found),
    ]
    return "\n".join([f'<div class="skr"><style>{_STYLE}</style>', *parts, "</div>"])


def _verdict(found: Findings) -> str:
    if len(found.summary) < 2 or found.intervals.empty:
        return ""
    metric = found.intervals.index[0][0]
    rows, means = found.intervals.loc[metric], found.summary[metric]
    best, show = rows["best"].iloc[0], figure_format(means)
    others = rows.drop(index=best)
    text = f"<strong>{_text(best)}</strong> has the best {metric}, {show(means[best])}"
    if others["tied"].any():
        text += f", but its lead over {', '.join(map(_text, others.index[others['tied']]))} is within noise."
    else:
        second = others["difference"].abs().idxmin()
        text += f". Its lead over the next, {_text(second)} at {show(means[second])}, is beyond noise."
    return f'<p class="lead">{text}</p>'


def _facts(data: dict[str, int]) -> str:
    facts = {name: f"{count:,}" for name, count in data.items()}
    facts["of all pairs"] = f"{100 * data['rows'] / data['users'] / data['items']:.3g}%"
    shown = "".join(f"<span><strong>{value}</strong>{name}</span>" for name, value in facts.items())
    return f'<div class="facts">{shown}</div>'


def _scores(found: Findings) -> str:
    summary, tied = found.summary, found.intervals["tied"]
    columns = {}
    for metric in parse_metrics(found.n_users.index):
        name, show = metric.name, figure_format(summary[metric.name])
        head = name + "<small>lower is better</small>" * (metric.kind.lower_is_better and not metric.negated)
        columns[head] = [
            _cell(
                show(mean), f"± {show(spread)}" * pd.notna(spread), len(summary) > 1 and tied.get((name, model), False)
            )
            for model, mean, spread in zip(summary.index, summary[name], summary[f"{name}_std"], strict=True)
        ] + [_cell("", f"{found.n_users[name]:,.0f}")]
    columns["fit time"] = [*(_cell(f"{seconds:.2f} s") for seconds in summary["fit_time"]), _cell("")]
    return _table([*map(_text, summary.index), "<small>users judged</small>"], columns) + (
        '<p class="note">Means over the splits, ± their standard deviation. Shaded: the best, and those that cannot '
        "be told from it.</p>"
    )


def _differences(found: Findings) -> Iterator[str]:
    if len(found.summary) < 2 or found.intervals.empty:
        return
    columns = {}
    for name in found.intervals.index.unique("metric"):
        show = figure_format(found.summary[name])
        columns[name] = [
            _cell("best", top=True) if model == best else _cell(show(difference), f"{show(low)} to {show(high)}", tied)
            for model, best, difference, low, high, tied in found.intervals.loc[name].itertuples()
        ]
    yield "<h2>Differences from the best</h2>"
    yield _table(list(map(_text, found.summary.index)), columns)
    yield (
        '<p class="note">With 95% intervals, from a paired bootstrap over users. An interval that holds 0 is no '
        "evidence of a difference. The splits overlap, so their standard deviation would understate the noise.</p>"
    )


def _figures(found: Findings) -> str:
    if not find_spec("matplotlib"):
        return "<p>The charts need matplotlib: <code>pip install 'sklearn-rank[plot]'</code></p>"
    figures = (
        f'<figure><h3>{title}</h3><img alt="{title}" src="{image}"><figcaption>{caption}</figcaption></figure>'
        for title, caption, image in _charts.draw(found.runs, found.degrees, found.data["dislikes"] > 0)
    )
    return f'<div class="charts">{"".join(figures)}</div>'


def _glossary(found: Findings) -> str:
    entries = (
        f"<dt>{metric.name}</dt><dd>{'minus ' * metric.negated}{_MEANINGS[metric.formula].format(k=metric.k)}</dd>"
        for metric in parse_metrics(found.n_users.index)
    )
    return f"<dl>{''.join(entries)}</dl>"


def _table(names: list[str], columns: dict[str, list[str]]) -> str:
    head = "".join(f'<th scope="col">{name}</th>' for name in ["model", *columns])
    rows = (
        f'<tr><th scope="row">{name}</th>{"".join(cells)}</tr>'
        for name, *cells in zip(names, *columns.values(), strict=True)
    )
    return f'<div class="wide"><table><thead><tr>{head}</tr></thead><tbody>{"".join(rows)}</tbody></table></div>'


def _cell(figure: str, note: str = "", top: bool = False) -> str:
    opening = '<td class="top">' if top else "<td>"
    return f"{opening}{figure}<small>{note}</small></td>".replace("-", "\N{MINUS SIGN}").replace(">nan<", ">undefined<")


def _text(name: Any) -> str:
    return escape(str(name))
