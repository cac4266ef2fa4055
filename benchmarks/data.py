"""The holdout that benchmarks and accuracy tests share."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from sklearn_rank import FeatureEncoder, RatingsToSigns, SideFeatures
from sklearn_rank.datasets import fetch_movielens, load_book_crossing, load_yelp
from sklearn_rank.datasets._files import data_folder


class Holdout(NamedTuple):
    """Rows of (user, item, sign) with raw integer ids, and all the ids of both sides."""

    train: np.ndarray
    test: np.ndarray
    users: np.ndarray
    items: np.ndarray

    def matrix(self, rows):
        """For libraries that want a users x items matrix."""
        cells = self.users.searchsorted(rows[:, 0]), self.items.searchsorted(rows[:, 1])
        return sparse.csr_matrix((rows[:, 2].astype(np.float32), cells), (len(self.users), len(self.items)))


def hold_out(interactions, *, signed=True):
    """A seeded fifth of the rows for testing. Signs come from the whole file, and zeros go after the split."""
    rows = RatingsToSigns().fit_transform(interactions).to_numpy(np.int64, copy=True)
    if not signed:
        rows[:, 2] = 1
    test, train = np.split(rows[np.random.default_rng(0).permutation(len(rows))], [len(rows) // 5])
    return Holdout(train[train[:, 2] != 0], test[test[:, 2] != 0], np.unique(rows[:, 0]), np.unique(rows[:, 1]))


@cache
def movielens(version="1m", *, signed):
    return hold_out(fetch_movielens(version).interactions, signed=signed)


def _columns(folder, name):
    return pd.read_csv(data_folder(None, folder) / name, sep=r"\s+", header=None, usecols=[0, 1, 2]).astype(int)


def published_split(folder):
    """The training and test rows of Amazon-Music, where 4 stars are a like, or of KuaiRand."""
    to_signs = RatingsToSigns(4 if folder == "amazon-music" else 1)
    return [to_signs.fit_transform(_columns(folder, f"{part}.txt").to_numpy()) for part in ("train", "test")]


def _pooled(folder):
    return pd.DataFrame(np.concatenate(published_split(folder))).drop_duplicates([0, 1])


DATA_SETS = {
    "MovieLens 1M": lambda: fetch_movielens("1m").interactions,
    "MovieLens 100K": lambda: fetch_movielens("100k").interactions,
    "MovieLens latest-small": lambda: fetch_movielens("latest-small").interactions,
    "WikiVote": lambda: _columns("wiki-elec", "konect-elec-dedup.tsv"),
    "Slashdot": lambda: _columns("slashdot", "slashdot090221-sample67.tsv"),
    "Yelp": lambda: load_yelp(data_folder(None, "yelp")).interactions,
    "Book-Crossing": lambda: load_book_crossing(data_folder(None, "book-crossing")).interactions,
    "Amazon-Music": lambda: _pooled("amazon-music"),
    "KuaiRand": lambda: _pooled("kuairand"),
}


@cache
def signed_holdout(name):
    return hold_out(DATA_SETS[name]())


def features_of(data, item_columns=None):
    """A data set's features, encoded once, as the keyword arguments of a model."""
    tables = {name: data[name] for name in ("user_features", "item_features") if name in data}
    if item_columns:
        tables["item_features"] = tables["item_features"][item_columns]
    return {
        name: SideFeatures(FeatureEncoder().fit_transform(table), ids=table.index) for name, table in tables.items()
    }


def rows_for(features, ids):
    """For libraries that want a design matrix."""
    return sparse.csr_matrix(features.table[features.ids.get_indexer(ids)])
