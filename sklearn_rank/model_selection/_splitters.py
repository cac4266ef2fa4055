"""Cross-validation splitters for interactions."""

import math
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import BaseCrossValidator

from .._data.holdout import make_rng, rank_in_group, spare_pairs
from .._data.ids import Codes
from .._data.parameters import FRACTION, SEED, integer, one_of
from .._data.signs import are_signs, learn_thresholds, read_signs
from .._data.tables import Table, read_table

Split = tuple[NDArray[np.intp], NDArray[np.intp]]

_WELL_SHORT = 0.8  # of the test rows that were asked for
_MAX_SPLITS = 10_000


class _RandomSplitter(BaseCrossValidator):
    n_splits: int
    test_size: float
    random_state: Any

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of splits. The arguments are ignored."""
        return self.n_splits

    def _n_test(self, n_all: int, what: str) -> int:
        integer(1, _MAX_SPLITS).check("n_splits", self.n_splits)
        SEED.check("random_state", self.random_state)
        (FRACTION | integer(1)).check("test_size", self.test_size)
        n_test = int(self.test_size) if self.test_size >= 1 else math.ceil(round(self.test_size * n_all, 6))
        if n_test >= n_all:
            raise ValueError(
                f"test_size={self.test_size} leaves none of the {n_all} {what} for training. Lower it, or pass more."
            )
        return n_test


class SignedShuffleSplit(_RandomSplitter):
    """Random splits in which training keeps some likes and dislikes of every user and item.

    This is the five-split protocol of Paudel et al. The splits are drawn independently, so their test sets
    overlap. Ratings are read as ``RatingsToSigns()`` reads them.

    Parameters
    ----------
    n_splits : int, default=5
    test_size : float or int, default=0.3
        The share, or number, of rows to hold out. A warning says when the minimums leave far fewer.
    min_user_likes, min_user_dislikes, min_item_likes, min_item_dislikes : int
        What training keeps of each user and item, or all that it has.
    random_state : int or NumPy generator, optional

    Examples
    --------
    >>> rows = [(user, item) for user in range(10) for item in range(10)]
    >>> [len(test) for _, test in SignedShuffleSplit(2, random_state=0).split(rows)]
    [30, 30]
    """

    def __init__(
        self,
        n_splits: int = 5,
        test_size: float = 0.3,
        min_user_likes: int = 5,
        min_user_dislikes: int = 3,
        min_item_likes: int = 1,
        min_item_dislikes: int = 1,
        random_state: Any = None,
    ) -> None:
        self.n_splits = n_splits
        self.test_size = test_size
        self.min_user_likes = min_user_likes
        self.min_user_dislikes = min_user_dislikes
        self.min_item_likes = min_item_likes
        self.min_item_dislikes = min_item_dislikes
        self.random_state = random_state

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Yield the training and test row numbers of each split, in random order. `groups` is ignored."""
        for name in ("min_user_likes", "min_user_dislikes", "min_item_likes", "min_item_dislikes"):
            integer(0).check(name, getattr(self, name))
        table = read_table(X, y)
        n_test = self._n_test(len(table), "rows")
        users, items, pair_of_row = _pairs(table)
        signs, sizes = _pair_signs(pair_of_row, _signs_to_balance(table), len(users))
        rng = make_rng(self.random_state)
        minimums = (
            (self.min_user_likes, self.min_user_dislikes),
            (self.min_item_likes, self.min_item_dislikes),
        )
        for split in range(self.n_splits):
            spare = spare_pairs(users, items, signs, *minimums, rng)
            held_out = np.zeros(len(signs), dtype=bool)
            held_out[spare[: n_test if sizes is None else np.cumsum(sizes[spare]).searchsorted(n_test) + 1]] = True
            train, test = _shuffled(held_out.take(pair_of_row), rng)
            if len(test) < _WELL_SHORT * n_test:
                message = (
                    f"Only {len(test)} of the {n_test} test rows asked for can be held out, because training keeps "
                    "its minimums. Lower min_user_likes and the other minimums, or drop the rarest users and items."
                )
                if not len(test):
                    raise ValueError(message)
                if split == 0:
                    warnings.warn(message, stacklevel=2)
            yield train, test


class ColdStartSplit(_RandomSplitter):
    """Random splits that hold out whole items, or whole users.

    Parameters
    ----------
    side : {"item", "user"}, default="item"
    n_splits : int, default=5
    test_size : float or int, default=0.2
        The share, or number, of the items or users to hold out.
    random_state : int or NumPy generator, optional
    """

    def __init__(self, side: str = "item", n_splits: int = 5, test_size: float = 0.2, random_state: Any = None) -> None:
        self.side = side
        self.n_splits = n_splits
        self.test_size = test_size
        self.random_state = random_state

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Yield the training and test row numbers of each split, in random order. `groups` is ignored."""
        one_of("item", "user").check("side", self.side)
        table = read_table(X, y)
        ids, codes = table.items if self.side == "item" else table.users
        n_test, rng = self._n_test(len(ids), f"{self.side}s"), make_rng(self.random_state)
        for _ in range(self.n_splits):
            yield _shuffled((rng.permutation(len(ids)) < n_test)[codes], rng)


class LeaveLastOut(BaseCrossValidator):
    """One split that holds out each user's latest rows. A user with no more than `n` stays in training.

    A repeated pair counts once, at its latest time. Of two rows at one time, the lower one is the later.

    Parameters
    ----------
    times : array-like of numbers or datetimes
        One for each row of the `X` that will be split.
    n : int, default=1

    Examples
    --------
    >>> next(LeaveLastOut([30, 10, 20]).split([("ann", "tea"), ("ann", "jam"), ("bo", "tea")]))
    (array([1, 2]), array([0]))
    """

    def __init__(self, times: Any, n: int = 1) -> None:
        self.times = times
        self.n = n

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of splits, which is 1. The arguments are ignored."""
        return 1

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Yield the training and test row numbers. `groups` is ignored."""
        integer(1).check("n", self.n)
        table = read_table(X, y)
        users, _, pair_of_row = _pairs(table)
        latest_first = pd.unique(pair_of_row[self._oldest_first(len(table))[::-1]])
        owners = users[latest_first]
        held_out = np.empty(len(users), dtype=bool)
        held_out[latest_first] = (rank_in_group(owners) < self.n) & (np.bincount(users)[owners] > self.n)
        if not held_out.any():
            raise ValueError(f"No user has more than n={self.n} items, so nothing can be held out. Lower n.")
        yield np.flatnonzero(~held_out[pair_of_row]), np.flatnonzero(held_out[pair_of_row])

    def _oldest_first(self, n_rows: int) -> NDArray[np.intp]:
        if np.shape(self.times) != (n_rows,):
            raise ValueError(
                f"times has shape {np.shape(self.times)}, but X has {n_rows} rows. Pass one time for each row; "
                "in a nested search, only the outer splitter sees them all."
            )
        times = pd.Series(self.times if isinstance(self.times, pd.Series) else np.asarray(self.times)).infer_objects()
        if times.isna().any():
            raise ValueError(f"The time in row {times.isna().argmax()} is missing. Drop such rows, or fill them in.")
        if times.dtype.kind not in "iufMm" and pd.api.types.infer_dtype(times) not in ("date", "datetime"):
            raise ValueError(
                f"times must be numbers or datetimes, but got {times.head(1).tolist()}. Convert them with "
                "pandas.to_datetime."
            )
        if times.min() == times.max():
            warnings.warn("All times are equal, so each user's last rows in X are held out.", stacklevel=3)
        return np.asarray(times.argsort(kind="stable"))


def _pairs(table: Table) -> tuple[Codes, Codes, Codes]:
    """The user and item of each distinct pair, and the pair of each row."""
    n_items = max(len(table.items[0]), 1)
    keys, row_bits = table.users[1].astype(np.int64) * n_items + table.items[1], len(table).bit_length()
    if (
        len(table.users[0]) * n_items
    ).bit_length() + row_bits < 64:  # sorting values is far quicker than sorting indices
        packed = keys << row_bits | np.arange(len(table))
        packed.sort()
        keys, order = packed >> row_bits, packed & (1 << row_bits) - 1
    else:
        order = keys.argsort()
        keys = keys[order]
    is_new, pair_of_row = np.diff(keys, prepend=-1) > 0, np.empty(len(order), dtype=np.int32)
    pair_of_row[order] = np.cumsum(is_new, dtype=np.int32) - 1
    users, items = np.divmod(keys[is_new], n_items)
    return users.astype(np.int32), items.astype(np.int32), pair_of_row


def _pair_signs(pair_of_row: Codes, signs: NDArray[np.int8], n_pairs: int) -> tuple[NDArray[np.int8], Any]:
    """Each pair's sign; and its number of rows, where any has several."""
    if n_pairs < len(signs):
        return np.sign(np.bincount(pair_of_row, signs)).astype(np.int8), np.bincount(pair_of_row)
    of_pairs = np.empty_like(signs)
    of_pairs[pair_of_row] = signs
    return of_pairs, None


def _signs_to_balance(table: Table) -> NDArray[np.int8]:
    if table.values is not None and not are_signs(table.values):
        return learn_thresholds(table).signs(table)
    signs = read_signs(table)
    # A later step says what the 0 of 0-and-1 labels means. Keeping some of them is right either way.
    return 2 * signs - 1 if signs.min() == 0 else signs


def _shuffled(is_test: NDArray[np.bool_], rng: np.random.Generator) -> Split:
    """In random order, because `learning_curve` trains on the first rows."""
    train, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)
    rng.shuffle(train)
    rng.shuffle(test)
    return train, test
