"""Chooses pairs to hold out, so that training keeps something of every user and item."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .ids import Codes
from .interactions import MAX_HELD_ROWS, Interactions
from .outline import Outline
from .signs import Signs

_SAMPLED_USERS = 4000


def make_rng(random_state: Any) -> np.random.Generator:
    """A generator from anything that scikit-learn accepts as `random_state`, or from a generator."""
    if random_state is None:  # follow np.random.seed, as scikit-learn does
        random_state = np.random.randint(2**31)  # noqa: NPY002
    elif isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    return np.random.default_rng(random_state)


def sample_of_users(pairs: Interactions, rng: np.random.Generator) -> tuple[NDArray[np.bool_], Interactions]:
    """Some users with rows to spare, as a mask; and their pairs, among all items."""
    degrees = np.diff(pairs.indptr)
    drawn = rng.permutation(np.flatnonzero(degrees > 2))[:_SAMPLED_USERS].astype(np.int32)
    drawn = drawn[np.cumsum(degrees[drawn]) <= MAX_HELD_ROWS]
    chosen = np.zeros(len(degrees), dtype=bool)
    chosen[drawn] = True
    return chosen, pairs.holding(drawn).within(chosen, pairs.warm[1])


def rank_in_group(groups: NDArray[Any]) -> NDArray[np.int32]:
    """For each entry, how many earlier entries belong to its group."""
    positions = np.arange(len(groups), dtype=np.uint64)
    keys = groups.astype(np.uint64) << 32 | positions
    keys.sort()
    sizes = np.bincount(groups)
    ranks = np.empty(len(groups), dtype=np.int32)
    ranks[keys.astype(np.uint32)] = positions.view(np.int64) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return ranks


def spare_pairs(
    users: Codes,
    items: Codes,
    signs: Signs,
    user_minimums: tuple[int, int],
    item_minimums: tuple[int, int],
    rng: np.random.Generator,
) -> NDArray[np.intp]:
    """In random order, pairs that can all go while each user and item keeps its (likes, dislikes)."""
    order = rng.permutation(len(signs))
    turns = np.empty(len(signs), dtype=np.int32)
    turns[order] = np.arange(len(signs), dtype=np.int32)
    spare = np.ones(len(signs), dtype=bool)
    for codes, (likes, dislikes) in ((users, user_minimums), (items, item_minimums)):
        # One order serves both sides, and callers take from its far end: a pair that is kept here would
        # mostly have been kept anyway, so the held-out pairs stay close to a uniform sample.
        groups = np.multiply(codes, 3, dtype=np.int64)
        groups += signs + 1
        sizes = np.bincount(groups, minlength=3 * int(codes.max(initial=0)) + 3)
        kept = np.minimum(np.tile([dislikes, 0, likes], len(sizes) // 3), sizes)
        keys = groups << 32
        keys |= turns
        keys.sort()
        spare &= turns > np.where(kept > 0, keys[np.cumsum(sizes) - sizes + kept - 1] & 0xFFFFFFFF, -1).astype(
            np.int32
        ).take(groups)
    return order[spare.take(order)][::-1]


def split_for_validation(
    interactions: Interactions, fraction: float, rng: np.random.Generator
) -> tuple[Interactions, Interactions]:
    """Training and validation pairs. Every user and item keeps a like and a dislike, if it has one.

    Where the rows lie on a cluster, only a sample of the users is validated on.
    """
    if isinstance(interactions, Outline):
        _, validation = split_for_validation(sample_of_users(interactions, rng)[1], fraction, rng)
        return interactions.without(validation), validation
    spare = spare_pairs(interactions.user_codes(), interactions.item_codes, interactions.signs, (1, 1), (1, 1), rng)
    held_out = np.zeros(len(interactions), dtype=bool)
    held_out[spare[: max(round(fraction * len(interactions)), 1)]] = True
    if not held_out.any():
        raise ValueError(
            f"None of the {len(interactions)} pairs can be spared for validation. "
            "Pass X_val, or set early_stopping=False."
        )
    return interactions.select(~held_out), interactions.select(held_out)
