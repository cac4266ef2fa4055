"""The filters of `recommend`."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_rank import Popularity, SignedALS

ids = st.integers(0, 7)


@pytest.fixture(scope="module")
def model():
    """Items 1 to 5, in falling order of likes, but for a tie between 4 and 5."""
    likes = {1: [1], 2: [1, 2], 3: [1, 2, 3], 4: [1, 2, 3, 4, 5]}
    return Popularity().fit([(user, item) for user, items in likes.items() for item in items])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [3, 4, 5]),
        ({"k": 2}, [3, 4]),
        ({"k": 10**12}, [3, 4, 5]),
        ({"exclude_seen": False, "exclude_self": True}, [1, 3, 4, 5]),
        ({"items": {5, 1, 99}}, [5]),
        ({"items": []}, []),
        ({"exclude": 3}, [4, 5]),
        ({"exclude": np.array([3, 99]), "items": range(5)}, [4]),
        ({"exclude": [(2, 4), (1, 3), (9, 9)]}, [3, 5]),
        ({"exclude": pd.DataFrame({"user": [2], "item": [5], "sign": [-1]})}, [3, 4]),
        ({"exclude": pd.DataFrame({"item": [4]})}, [3, 5]),
        ({"exclude": []}, [3, 4, 5]),
    ],
)
def test_filters(model, options, expected):
    assert model.recommend([2], **options).item.tolist() == expected


@pytest.mark.parametrize("users", [2, np.int32(2), np.array(2), [np.uint64(2)], (2.0,), pd.Series([2]), pl.Series([2])])
def test_users_in_any_form(model, users):
    lists = model.recommend(users, k=1, as_frame=False)
    assert (lists.user.tolist(), lists.item.tolist(), lists.score.tolist(), lists.rank.tolist()) == ([2], [3], [2], [1])


def test_no_users_and_repeated_users(model):
    assert model.recommend([]).empty
    assert model.recommend([2, 1, 2], k=1, exclude=[(2, 3)]).item.tolist() == [4, 2, 4]


def test_unknown_users(model):
    with pytest.raises(ValueError, match=r"such as 9.*on_unknown='popular'"):
        model.recommend([1, 9])
    lists = model.recommend([9, 1], k=2, on_unknown="popular", exclude=[(9, 2)])
    assert lists[["user", "item"]].to_numpy().tolist() == [[9, 1], [9, 3], [1, 2], [1, 3]]
    assert lists.score.isna().tolist() == [True, True, False, False]


@pytest.mark.parametrize(
    "options",
    [{"users": ["1"]}, {"items": ["1"]}, {"exclude": ["56"]}, {"exclude": [("1", 1)]}, {"exclude": [(1, "1")]}],
)
def test_an_id_of_the_other_type_names_both(model, options):
    with pytest.raises(ValueError, match=r"are integers.*got strings"):
        model.recommend(**options, on_unknown="popular")


@pytest.mark.parametrize("options", [{"k": 0}, {"k": 2.5}, {"on_unknown": "skip"}])
def test_bad_options(model, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        model.recommend(**options)


@given(*[st.sets(st.tuples(ids, ids), min_size=1)] * 2, st.sets(ids), st.integers(1, 9))
def test_lists_hold_exactly_the_best_allowed_items(likes, banned, allowed, k):
    lists = Popularity().fit(sorted(likes)).recommend(k=k, exclude=banned, items=allowed, exclude_self=True)
    liked = [item for _, item in likes]
    for user in {user for user, _ in likes}:
        left = [item for item in set(liked) & allowed if item != user and (user, item) not in likes | banned]
        assert lists.item[lists.user == user].tolist() == sorted(left, key=lambda i: (-liked.count(i), i))[:k]


@pytest.mark.parametrize("cls", [Popularity, SignedALS])
def test_a_short_allow_list_takes_a_quicker_way_to_the_same_lists(cls, votes):
    model, few = cls().fit(votes), [140, 3, 77, 9, 5000]
    for options in ({}, {"exclude": [(2, 77), (1, 9)]}, {"exclude": [3], "exclude_self": True}, {"exclude": few}):
        ask = partial(model.recommend, [*range(80), 900], k=3, on_unknown="popular", **options)
        pd.testing.assert_frame_equal(ask(items=few), ask(items=few * 50), rtol=1e-4)
