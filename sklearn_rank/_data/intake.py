"""From a table to interactions, with the checks that training rows and test rows must pass."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .interactions import Interactions, collect
from .signs import read_signs, refuse_zeros_and_ones
from .tables import Table, as_numbers, one_a_row

MAX_WEIGHT = 1e12  # its square, summed over a fit, must stay within float32


def require_test_rows(n_rows: int) -> None:
    if not n_rows:
        raise ValueError("There are no test rows (0 samples). Pass at least one interaction.")


def held_out_interactions(table: Table) -> Interactions:
    require_test_rows(len(table))
    return collect(table.users, table.items, read_signs(table))


def weighted_rows(table: Table, sample_weight: Any) -> tuple[Table, NDArray[np.float32] | None]:
    """The rows that have any weight, and their weights."""
    weights = None if sample_weight is None else _read_weights(sample_weight, len(table))
    if weights is None or weights.all():
        return table, weights
    return table.take(weights > 0), weights[weights > 0]


def training_interactions(given: Table, sample_weight: Any = None) -> Interactions:
    table, weights = weighted_rows(given, sample_weight)
    require_rows(len(given), len(table))
    signs = read_signs(table)
    refuse_zeros_and_ones(signs)
    return require_likes(collect(table.users, table.items, signs, weights))


def require_rows(n_given: int, n_weighted: int) -> None:
    if n_given and not n_weighted:
        raise ValueError("Every sample_weight is zero, which leaves no rows. Give some a positive weight.")
    if not n_weighted:
        raise ValueError("There are no rows to fit (0 samples). Pass at least one like.")


def require_likes(interactions: Interactions) -> Interactions:
    if not interactions.tally.counts[2]:
        raise ValueError(
            "There is no like among the rows, so nothing can be recommended. Mark likes with 1 or True; "
            "for ratings, check the threshold of RatingsToSigns."
        )
    return interactions


def _read_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float32]:
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = as_numbers(one_a_row(sample_weight, n_rows, "sample_weight"), "sample_weight")
    outside = (weights < 0) | (weights > MAX_WEIGHT)
    if outside.any():
        raise ValueError(
            f"sample_weight must be between 0 and {MAX_WEIGHT:g}, but row {outside.argmax()} has "
            f"{weights[outside][0]}. Mark a dislike with a negative sign, not a negative weight, and scale "
            "large weights down."
        )
    return weights.astype(np.float32)
