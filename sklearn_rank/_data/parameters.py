"""Checks of single parameters, each with an error that says what would be accepted."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Rule:
    description: str
    accepts: Callable[[Any], bool]

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(f"{self.description} or {other.description}", lambda v: self.accepts(v) or other.accepts(v))

    def check(self, name: str, value: Any) -> None:
        if not self.accepts(value):
            raise ValueError(f"{name} must be {self.description}, but got {value!r}.")


def integer(low: int, high: float = math.inf) -> Rule:
    limits = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
    return Rule(
        f"an integer {limits}",
        lambda v: isinstance(v, int | Integral) and not isinstance(v, bool) and low <= int(v) <= high,
    )


def one_of(*options: str | int | None) -> Rule:
    return Rule(" or ".join(map(repr, options)), lambda v: isinstance(v, str | int | None) and v in options)


def _number(description: str, accepts: Callable[[float], bool]) -> Rule:
    return Rule(description, lambda v: isinstance(v, Real) and math.isfinite(v) and accepts(float(v)))


def between(low: float, high: float) -> Rule:
    return _number(f"a number from {low} to {high}", lambda v: low <= v <= high)


FINITE = _number("a finite number", lambda v: True)
POSITIVE = _number("a positive number", lambda v: v > 0)
NOT_NEGATIVE = _number("a number of at least 0", lambda v: v >= 0)
FRACTION = _number("a number between 0 and 1", lambda v: 0 < v < 1)
BOOLEAN = Rule("True or False", lambda v: isinstance(v, bool | np.bool_))
SEED = (
    one_of(None)
    | integer(0)
    | Rule("a NumPy generator", lambda v: isinstance(v, np.random.RandomState | np.random.Generator))
)
