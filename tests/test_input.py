"""Reading interactions, ids and ratings."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from sklearn_rank import Popularity, RatingsToSigns, matrix_to_triples

PAIRS = [(1, 10), (1, 11), (2, 10)]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([], None, "no rows"),
        (np.empty((0, 3)), None, "no rows"),
        ([1, 2, 3], None, "must be a table"),
        ([(1, 2), (1, 2, 1)], None, "must be a table"),
        ("ratings.csv", None, "must be a table"),
        (np.ones((2, 4)), None, r"X\[:, :3\]"),
        (pd.DataFrame(np.ones((2, 4)), columns=list("abcd")), None, r"X\[\['a', 'b', 'c'\]\]"),
        ([(1, 2, 1)], [1], "twice"),
        (PAIRS, [1, -1], "each of the 3 rows"),
        (PAIRS, [1, 0, 1], "ambiguous.*dislike.*booleans.*no opinion.*drop"),
        (PAIRS, [5, 3, 1], "got 5.*RatingsToSigns.*sample_weight"),
        (PAIRS, [1, 0.5, -1], "got 0.5"),
        (PAIRS, [1, 257, -1], "got 257"),
        (PAIRS, [1, np.nan, -1], "row 1 is nan"),
        (PAIRS, [True, None, False], "row 1 is nan"),
        (PAIRS, ["like", "like", "no"], "'like'"),
        (PAIRS, [-1, -1, 0], "no like"),
        ([(1, 2, 1), (1, 2, -1)], None, "no like"),
        ([(1, 2), (None, 2)], None, "user id in row 1 is missing"),
        (np.array([(1, 2), (1, np.nan)]), None, "item id in row 1 is missing"),
        (pd.DataFrame({"u": pd.array([1, None], "Int64"), "i": 1}), None, "missing"),
        (pl.DataFrame({"u": ["a", None], "i": [1, 2]}), None, "missing"),
        ([(1, 2), ("1", 2)], None, "(?=.*int, such as 1)(?=.*str, such as '1')"),
        ([(True, 2)], None, "all integers or all strings"),
        ([(1.5, 2)], None, "1.5 is not a whole number"),
        ([(np.inf, 2)], None, "inf is not a whole number"),
        (np.array([(2**24 + 1, 2)], dtype=np.float32), None, "float32 holds exactly"),
        (np.array([(2**53 + 1, 2)], dtype=np.float64), None, "float64 holds exactly"),
        (pd.DataFrame({"u": pd.to_datetime(["2020"]), "i": 1}), None, "all integers or all strings"),
    ],
)
def test_bad_rows_are_named(X, y, message):
    with pytest.raises(ValueError, match=message):
        Popularity().fit(X, y)


@pytest.mark.parametrize("weights", [[1, -1, 1], [1, np.nan, 1], [1, np.inf, 1], [1, 1e30, 1], [1, 1], [0, 0, 0]])
def test_bad_weights_are_named(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        Popularity().fit(PAIRS, sample_weight=weights)


@pytest.mark.parametrize(
    ("form", "array", "value"),
    [
        ("csr", "indices", 99),
        ("csr", "indices", -1),
        ("csr", "indptr", 10**6),
        ("csc", "indices", 99),
        ("coo", "row", 99),
    ],
)
def test_a_sparse_index_out_of_range_is_an_error(form, array, value):
    matrix = sparse.eye_array(3, format=form)
    getattr(matrix, array)[1] = value
    for read in (Popularity().fit, matrix_to_triples):
        with pytest.raises(ValueError, match="out of range"):
            read(matrix)


def test_a_repeated_pair_has_its_summed_sign_and_largest_weight():
    rows = [(1, "a", 1), (1, "a", 1), (1, "a", -1), (1, "b", 1), (1, "b", -1), *[(1, "c", 1)] * 300]
    model = Popularity().fit(rows, sample_weight=[2, 3, 5, 1, 1, *[1] * 300])
    assert model.item_scores_.tolist() == [5, 0, 1]


def test_ids_are_never_confused():
    assert Popularity().fit([("007", 1), ("7", 1)]).users_.tolist() == ["007", "7"]
    assert Popularity().fit([(2**53, 1, 1.0), (2**53 + 1, 1, 1.0)]).users_.tolist() == [2**53, 2**53 + 1]
    assert Popularity().fit([(-1, 1), (2**63, 1)]).users_.tolist() == [-1, 2**63]
    model = Popularity().fit(np.array([(1, 2**64 - 1), (1, 5)], dtype=np.uint64))
    assert model.predict(np.array([(1, -1), (1, 5)])).tolist() == [0, 1]
    assert Popularity().fit(np.int8([(1, 5)])).predict([(1, 261), (1, 5.0), (1, 2**70)]).tolist() == [0, 1, 0]


def test_many_ids_keep_their_pairs():
    ids = np.random.default_rng(0).permutation(70_000)  # a user and an item no longer fit in 32 bits
    lists = Popularity().fit(np.c_[ids, ids[::-1]]).recommend(ids[:1], k=70_000)
    assert set(ids) - set(lists.item) == {ids[-1]}


def test_other_tables_are_read():
    records = np.array([("ann", 7, 1), ("bo", 7, -1)], dtype=[("u", "U3"), ("i", int), ("s", int)])
    wide = pl.DataFrame({"u": ["ann", "bo"], "i": pl.Series([7, 7], dtype=pl.Int128), "s": [True, False]})
    arrow = pa.Table.from_pandas(pd.DataFrame(records))
    for X in (
        records,
        wide,
        arrow,
        wide.cast({"u": pl.Categorical}),
        pd.DataFrame(records).convert_dtypes(dtype_backend="pyarrow"),
    ):
        model = Popularity().fit(X)
        assert (model.users_.tolist(), model.items_.tolist(), model.item_scores_.tolist()) == (["ann", "bo"], [7], [1])
    assert Popularity().fit(np.array([("ann", "x", 1), ("bo", "x", -1)])).item_scores_.tolist() == [1]


def test_columns_in_another_order_are_refused(votes):
    model, swapped = Popularity().fit(votes), votes[["item", "user", "sign"]]
    for call in (model.predict, model.score, RatingsToSigns().fit(votes).transform):
        with pytest.raises(ValueError, match=r"X\[\['user', 'item', 'sign'\]\]"):
            call(swapped)
    assert len(model.predict(votes.set_axis(["a", "b", "c"], axis=1).assign(c="ignored"))) == len(votes)


@pytest.mark.parametrize(
    ("ratings", "options", "signs"),
    [
        ([5, 3, 1, 4, 4], {}, [1, 0, -1, 1, 1]),
        ([5, 3, 1, 4, 4], {"threshold": "user_mean"}, [1, 0, -1, 0, 0]),
        ([5, 3, 1, 4, 4], {"threshold": 4}, [1, -1, -1, 1, 1]),
        ([0.1, 0.2, 0.3, 0.7, 0.9], {}, [-1, 0, 1, -1, 1]),
        ([-10, 0, 2, 9, 1], {}, [-1, 0, 1, 1, 1]),
        ([3, 3, 3, 3, 3], {}, [1, 1, 1, 1, 1]),
        ([True, False, True, True, True], {}, [1, -1, 1, 1, 1]),
        ([0, 1, 1, 0, 1], {"threshold": 1}, [-1, 1, 1, -1, 1]),
        ([0, 8, 6, 0, 9], {"unrated": 0}, [0, 1, -1, 0, 1]),
        ([-1, 8, 6, 2, 9], {"unrated": -1}, [0, 1, -1, -1, 1]),
    ],
)
def test_ratings_become_signs(ratings, options, signs):
    frame = pd.DataFrame({"u": list("aaabb"), "i": range(5), "r": ratings})
    for X in (frame, pl.from_pandas(frame), frame.to_numpy(), list(frame.itertuples(index=False))):
        rows = RatingsToSigns(**options).fit_transform(X)
        assert type(rows) is (np.ndarray if isinstance(X, list) else type(X))
        assert np.asarray(rows).tolist() == [list(row) for row in zip("aaabb", range(5), signs, strict=True)]
    assert frame.r.tolist() == ratings


def test_thresholds_come_from_training_rows():
    reader = RatingsToSigns().fit([(1, 1, 5), (1, 2, 4), (2, 1, 1), (2, 2, 2)])
    rows = np.array([(1, 3, 4), (2, 3, 2), (9, 3, 4), (9, 4, 2)], dtype=np.uint64)
    assert reader.transform(rows)[:, 2].tolist() == [-1, 1, 1, -1]
    assert reader.transform(PAIRS) is PAIRS


@pytest.mark.parametrize(
    ("ratings", "options", "message"),
    [([0, 1, 1], {}, "ambiguous"), ([1, np.nan, 3], {}, "row 1"), ([1, 2, 3], {"threshold": "mean"}, "threshold")],
)
def test_bad_ratings_are_named(ratings, options, message):
    with pytest.raises(ValueError, match=message):
        RatingsToSigns(**options).fit(np.c_[PAIRS, ratings])


def test_pointers_that_rise_and_fall_to_zero_are_an_error():
    matrix = sparse.eye_array(3, format="csr")
    matrix.indptr[1:] = 10**6, 10**6, 0
    with pytest.raises(ValueError, match="out of range"):
        Popularity().fit(matrix)
