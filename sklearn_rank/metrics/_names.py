"""Metric names, and what each metric needs."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

_LIKE = "a test like"
_DISLIKE = "a test dislike"
_EITHER = "a test like or dislike"


class Kind(NamedTuple):
    reads: Literal["all ranks", "top ranks", "lists"]
    needs: str  # what a user must have for it to be defined
    has_cutoff: bool = True
    lower_is_better: bool = False


KINDS = {
    "auc": Kind("all ranks", f"{_LIKE} and another candidate", has_cutoff=False),
    "signed_auc": Kind("all ranks", f"both {_LIKE} and {_DISLIKE}", has_cutoff=False),
    "gauc": Kind("all ranks", f"{_EITHER} and a candidate of another kind", has_cutoff=False),
    "ndcg": Kind("top ranks", _LIKE),
    "precision": Kind("top ranks", _LIKE),
    "recall": Kind("top ranks", _LIKE),
    "map": Kind("top ranks", _LIKE),
    "mrr": Kind("top ranks", _LIKE),
    "hit_rate": Kind("top ranks", _LIKE),
    "ni": Kind("top ranks", _EITHER, lower_is_better=True),
    "bottom_precision": Kind("all ranks", _DISLIKE),
    "bottom_hit_rate": Kind("all ranks", _DISLIKE),
    "item_degree": Kind("lists", _EITHER, lower_is_better=True),
    "coverage": Kind("lists", _EITHER),
}


class Metric(NamedTuple):
    name: str  # as it was asked for
    formula: str
    k: int  # 0 where there is no cutoff
    negated: bool

    @property
    def kind(self) -> Kind:
        return KINDS[self.formula]


def default_metrics(has_dislikes: bool) -> list[str]:
    return ["ndcg@10", "precision@10", "recall@10", "auc"] + ["signed_auc", "gauc", "ni@10"] * has_dislikes


def parse_metrics(names: str | Iterable[str], *, to_maximise: bool = False) -> list[Metric]:
    listed = list(dict.fromkeys(names)) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not listed:
        raise ValueError("No metric was asked for. Name at least one, such as 'ndcg@10'.")
    metrics = [_parse(name) for name in listed]
    for metric in metrics:
        if to_maximise and metric.kind.lower_is_better and not metric.negated:
            raise ValueError(f"Lower is better for {metric.name!r}, but a score is maximised. Use 'neg_{metric.name}'.")
    return metrics


def _parse(name: str) -> Metric:
    parts = re.fullmatch(r"(neg_)?([a-z_]+)(?:@([1-9][0-9]{0,8}))?", str(name))
    if parts and (kind := KINDS.get(parts[2])):
        negated, formula, k = bool(parts[1]), parts[2], int(parts[3] or 0)
        if kind.has_cutoff == bool(k) and (kind.lower_is_better or not negated):
            return Metric(name, formula, k, negated)
    choices = ", ".join(formula + "@k" * kind.has_cutoff for formula, kind in KINDS.items())
    raise ValueError(
        f"Unknown metric {name!r}. Choose from {choices}, where k is a positive integer; "
        "ni@k and item_degree@k also take the prefix 'neg_'."
    )
