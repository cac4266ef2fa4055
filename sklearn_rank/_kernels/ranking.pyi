import numpy as np
from numpy.typing import NDArray

from .memory import Floats, Indices, Offsets

def hide(scores: Floats, owners: Indices, indptr: Offsets, items: Indices) -> None:
    """In each row of scores, set its owner's items to NaN. The owner -1 has none."""

def find_hidden(
    test_indptr: Offsets,
    test_items: Indices,
    owners: Indices,
    indptr: Offsets,
    items: Indices,
    n_items: int,
    found_out: NDArray[np.uint8],
) -> None:
    """Mark each test entry that `hide` would hide."""

def top_k(scores: Floats, items_out: Indices, scores_out: Floats) -> None:
    """Each row's best columns, best first, ties by column. A short list ends in -1 and NaN."""

def count_ranks(
    scores: Floats,
    indptr: Offsets,
    items: Indices,
    signs: NDArray[np.int8],
    depth: int,
    n_candidates_out: Indices,
    counts_out: Indices,
) -> None:
    """For each test like and dislike, count the scores above it and tied with it.

    `counts_out` is (all candidates | test likes | test dislikes, above | tied, test entries). An entry that
    cannot be among the top `depth` may be left as it is.
    """

def top_k_of_one(scores: Floats, n_items: int, seen: Indices, items_out: Indices, scores_out: Floats) -> int:
    """`hide` and `top_k` in one call, for a block of one row. Returns the length of the list."""
