"""What counts as a sign, and how ratings become signs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .ids import IdIndex
from .tables import Table

Signs = NDArray[np.int8]


def are_signs(values: NDArray[Any]) -> bool:
    return bool(((values == 1) | (values == -1) | (values == 0)).all())


def read_signs(table: Table) -> Signs:
    """The sign of each row."""
    values = table.values
    if values is None:
        return np.ones(len(table), dtype=np.int8)
    if values.dtype == bool:
        return 2 * values.astype(np.int8) - 1
    if not are_signs(values):
        example = values[~np.isin(values, (-1, 0, 1))][0]
        raise ValueError(
            f"Signs must be 1 (like), -1 (dislike) or 0 (no opinion), but got {example}. For ratings, put "
            "RatingsToSigns() before the model in a pipeline. For counts, pass the (user, item) columns alone, "
            "with the counts as sample_weight."
        )
    return values.astype(np.int8)


def refuse_zeros_and_ones(values: NDArray[Any]) -> None:
    if values.min() == 0 and values.max() == 1 and are_signs(values):
        raise ValueError(
            "Labels of just 0 and 1 are ambiguous. If 0 is a dislike, pass booleans (labels == 1) or -1 and 1. "
            "If 0 is no opinion, drop those rows."
        )


@dataclass(frozen=True)
class Thresholds:
    """Where likes begin: for each known user, and for all others."""

    default: float
    at_threshold: int  # the sign of a rating that equals its threshold
    users: IdIndex | None = None
    by_user: NDArray[np.float64] | None = None
    unrated: float | None = None

    def describe(self) -> str:
        if self.users is not None:
            return "A like is a rating above the user's own mean, and a dislike one below it."
        if not self.at_threshold:
            return "A like is a positive value, and a dislike a negative one."
        return f"A like is a value of {self.default:g} or more."

    def signs(self, table: Table) -> Signs:
        assert table.values is not None
        thresholds, codes = np.array([self.default]), None
        if self.users is not None and self.by_user is not None:
            users, codes = table.users
            thresholds = np.append(self.by_user, self.default)[self.users.locate(users)]
        # A mean carries rounding error, which must not decide the sign of a rating that equals it.
        slack = (1e-7 if table.values.dtype == np.float32 else 1e-12) * np.abs(thresholds)
        low, high = (edge if codes is None else edge.take(codes) for edge in (thresholds - slack, thresholds + slack))
        likes = table.values >= low if self.at_threshold else table.values > high
        signs = likes.view(np.int8) - (table.values < low).view(np.int8)
        if self.unrated is not None:
            signs[table.values == self.unrated] = 0
        return np.asarray(signs)


def learn_thresholds(table: Table, threshold: str | float = "auto", unrated: float | None = None) -> Thresholds:
    """The rule of `RatingsToSigns`, fitted to a table's ratings."""
    if not isinstance(threshold, str):
        return Thresholds(float(threshold), 1, unrated=unrated)
    if table.values is None or (threshold == "auto" and table.values.dtype == bool):
        return Thresholds(1, 1, unrated=unrated)
    rated = slice(None) if unrated is None else table.values != unrated
    ratings = table.values[rated].astype(np.float64)
    if not len(ratings):
        raise ValueError(f"There are no ratings to learn thresholds from (unrated={unrated}). Pass some.")
    if threshold == "auto":
        if ratings.min() < 0:
            return Thresholds(0, 0, unrated=unrated)
        if ratings.min() == ratings.max():
            return Thresholds(ratings[0], 1, unrated=unrated)
        refuse_zeros_and_ones(ratings)

    users, codes = table.users[0], table.users[1][rated].astype(np.intp)
    counts = np.bincount(codes, minlength=len(users))
    personal = counts > 0
    if threshold == "auto":
        some_rating = np.zeros(len(users))
        some_rating[codes] = ratings
        personal = np.bincount(codes, ratings != some_rating[codes], len(users)) > 0
    means = np.bincount(codes, ratings, len(users)) / counts.clip(1)
    return Thresholds(ratings.mean(), 0, users, np.where(personal, means, ratings.mean()), unrated)
