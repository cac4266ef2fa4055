import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from sklearn_rank.datasets import make_interactions
from sklearn_rank.model_selection import SignedShuffleSplit

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def world():
    return make_interactions(200, 150, 7000, n_genres=5, random_state=0)


@pytest.fixture(scope="session")
def votes(world):
    return world.interactions.astype("int64")


@pytest.fixture(scope="session")
def split(votes):
    train, test = next(SignedShuffleSplit(random_state=0).split(votes))
    return votes.iloc[train], votes.iloc[test]


@pytest.fixture(scope="session")
def groups():
    """Even users like even items and dislike odd ones, and the other way round. Training and test rows."""
    rng = np.random.default_rng(0)
    pairs = np.argwhere(np.ones((120, 80)))
    same = pairs.sum(axis=1) % 2 == 0
    rows = rng.permutation(np.c_[pairs, np.where(same, 1, -1)][rng.random(len(pairs)) < np.where(same, 0.5, 0.1)])
    return rows[600:], rows[:600]


@pytest.fixture(scope="session")
def real_data():
    """Gives the folder of a real data set, or skips the test."""

    def folder(name):
        path = Path(os.environ.get("SKLEARN_RANK_DATA", "no data")) / name
        if not path.is_dir():
            pytest.skip(f"SKLEARN_RANK_DATA has no folder {name}")
        return path

    return folder
