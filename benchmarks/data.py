"""The holdout that benchmarks and accuracy tests share."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sklearn_rank import FeatureEncoder, RatingsToSigns, SideFeatures
from sklearn_rank.datasets import fetch_movielens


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
