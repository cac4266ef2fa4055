"""Generated interactions, with the long tails and the structure of real ones."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import Bunch

from .._data.holdout import make_rng, rank_in_group
from .._data.parameters import FRACTION, SEED, integer, one_of

MAX_SIZE = 200_000_000
_CHUNK_ROWS = 500_000
_N_TASTES = 4
_FAVOURITE_SHARES = (0.45, 0.2, 0.1)  # of a user's rows, from each favourite genre; the rest are from any
_YEAR = 365 * 24 * 3600


def make_interactions(
    n_users: int = 1000,
    n_items: int = 500,
    n_interactions: int = 50_000,
    *,
    dislike_share: float = 0.3,
    n_genres: int = 12,
    random_state: Any = None,
) -> Bunch:
    """Generate likes and dislikes, with side features that help to predict them.

    Users meet items by popularity, mostly within three favourite genres. Whether they like one depends on its
    quality and on their taste. Activity and popularity are long-tailed.

    Parameters
    ----------
    n_users, n_items : int
        Ids count from 0. A rare one may get no row.
    n_interactions : int
        The number of rows, all distinct pairs; at most 200 million.
    dislike_share : float, default=0.3
        0 gives likes only.
    n_genres : int, default=12
    random_state : int or NumPy generator, optional

    Returns
    -------
    Bunch
        `interactions` (user, item, sign), sorted by user; random `timestamps`; `user_features` (favourite
        genre, age) and `item_features` (genre, critics' score), which are noisy views of the hidden causes.

    Examples
    --------
    >>> make_interactions(50, 40, 600, random_state=0).interactions.shape
    (600, 3)
    """
    for name, size in (("n_users", n_users), ("n_items", n_items), ("n_genres", n_genres)):
        integer(1, MAX_SIZE).check(name, size)
    integer(1, min(int(n_users) * int(n_items), MAX_SIZE)).check("n_interactions", n_interactions)
    (FRACTION | one_of(0)).check("dislike_share", dislike_share or 0)
    SEED.check("random_state", random_state)
    world = _World(n_users, n_items, min(n_genres, n_items), make_rng(random_state))

    degrees = world.draw_degrees(n_interactions)
    indptr = np.r_[0, np.cumsum(degrees)]
    users = np.repeat(np.arange(n_users, dtype=np.int32), degrees)
    items, signs = np.empty_like(users), np.empty(len(users), dtype=np.int8)
    bounds = np.unique(np.r_[users[::_CHUNK_ROWS], n_users])
    for first, stop in pairwise(bounds):
        rows = slice(indptr[first], indptr[stop])
        items[rows] = world.draw_items(first, degrees[first:stop])
        signs[rows] = world.draw_signs(users[rows], items[rows], dislike_share)
    return Bunch(
        interactions=pd.DataFrame({"user": users, "item": items, "sign": signs}, copy=False),
        timestamps=world.rng.integers(_YEAR, size=len(users), dtype=np.int32),
        user_features=world.user_features(),
        item_features=world.item_features(),
    )


class _World:
    def __init__(self, n_users: int, n_items: int, n_genres: int, rng: np.random.Generator) -> None:
        self.rng, self.n_genres = rng, n_genres
        self.genres = rng.permutation(n_items) % n_genres
        self.quality = rng.standard_normal(n_items, dtype=np.float32)
        self.styles = (
            rng.standard_normal((n_genres, _N_TASTES))[self.genres] + rng.standard_normal((n_items, _N_TASTES))
        ).astype(np.float32) / 2
        self.favourites = rng.integers(n_genres, size=(n_users, len(_FAVOURITE_SHARES)))
        self.tastes = rng.standard_normal((n_users, _N_TASTES), dtype=np.float32)

        # Genre g owns the stretch from g to g + 1 of one line, shared among its items by popularity.
        popularity = np.exp(1.2 * rng.standard_normal(n_items) + 0.4 * self.quality)
        self._by_genre = np.argsort(self.genres, kind="stable")
        self._line = np.cumsum((popularity / np.bincount(self.genres, popularity)[self.genres])[self._by_genre])

    def draw_degrees(self, n_rows: int) -> NDArray[np.int64]:
        n_users, n_items = len(self.tastes), len(self.genres)
        activity = self.rng.lognormal(0, 0.9, n_users)
        degrees = np.full(n_users, int(n_rows >= n_users))
        while missing := n_rows - degrees.sum():
            chances = activity * (degrees < n_items)
            degrees = np.minimum(degrees + self.rng.multinomial(missing, chances / chances.sum()), n_items)
        return degrees

    def draw_items(self, first_user: int, degrees: NDArray[np.int64]) -> NDArray[np.int64]:
        """Distinct items for each of some consecutive users, sorted by user and item."""
        n_items, rng = len(self.genres), self.rng
        keys, missing, uniform_share = np.empty(0, dtype=np.int64), degrees, 0.0
        while missing.any():
            # Draws repeat more as a user's list fills up, so later rounds draw more, and more evenly.
            tries = np.ceil(missing * (1 + uniform_share) * n_items / (n_items - degrees + missing).clip(1))
            users = np.repeat(np.arange(len(degrees)), tries.astype(np.int64))
            items = self._draw_popular(first_user + users)
            uniform = rng.random(len(users)) < uniform_share
            items[uniform] = rng.integers(n_items, size=uniform.sum())
            new = pd.unique(users * n_items + items)
            new = new[np.append(keys, -1)[keys.searchsorted(new)] != new]
            new = new[rank_in_group(new // n_items) < missing[new // n_items]]
            keys = np.sort(np.r_[keys, new])
            missing = missing - np.bincount(new // n_items, minlength=len(degrees))
            uniform_share = min(2 * uniform_share + 0.05, 1)
        return keys % n_items

    def _draw_popular(self, users: NDArray[np.intp]) -> NDArray[np.intp]:
        choices = np.cumsum(_FAVOURITE_SHARES).searchsorted(self.rng.random(len(users)))
        genres = self.rng.integers(self.n_genres, size=len(users))
        loyal = choices < len(_FAVOURITE_SHARES)
        genres[loyal] = self.favourites[users[loyal], choices[loyal]]
        return self._by_genre.take(self._line.searchsorted(genres + self.rng.random(len(users))), mode="clip")

    def draw_signs(self, users: NDArray[np.int32], items: NDArray[np.int32], dislike_share: float) -> NDArray[np.int8]:
        match = np.einsum("ij,ij->i", self.tastes[users], self.styles[items])
        appeal = match + 0.7 * self.quality[items] + 0.5 * self.rng.logistic(size=len(users))
        return np.where(appeal < np.quantile(appeal, dislike_share), np.int8(-1), np.int8(1))

    def user_features(self) -> pd.DataFrame:
        ages = np.rint(40 + 10 * self.tastes[:, 0] + 4 * self.rng.standard_normal(len(self.tastes))).clip(12)
        return pd.DataFrame({"favourite": self._labels(self.favourites[:, 0]), "age": ages}).rename_axis("user")

    def item_features(self) -> pd.DataFrame:
        scores = np.rint(60 + 12 * self.quality + 6 * self.rng.standard_normal(len(self.quality)))
        return pd.DataFrame({"genre": self._labels(self.genres), "critics": scores}).rename_axis("item")

    def _labels(self, genres: NDArray[np.int64]) -> pd.Categorical:
        """Genres by name, a tenth of them drawn at random."""
        noisy = np.where(self.rng.random(len(genres)) < 0.1, self.rng.integers(self.n_genres, size=len(genres)), genres)
        return pd.Categorical.from_codes(noisy, [f"genre{number}" for number in range(self.n_genres)])
