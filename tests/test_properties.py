"""What holds on any small input, for every estimator. The draws are seeded."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy.sparse import csr_array
from sklearn.base import clone

from sklearn_rank import load, save
from sklearn_rank.metrics import evaluate, evaluate_scores
from sklearn_rank.metrics._names import KINDS
from sklearn_rank.model_selection import ColdStartSplit, LeaveLastOut, SignedShuffleSplit

from .models import MODELS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # on such tiny data, most of them are due

METRICS = [name + "@2" * kind.has_cutoff for name, kind in KINDS.items()]
COLUMNS = ["user", "item", "sign"]

ids = st.integers(0, 6)
tables = st.lists(st.tuples(ids, ids, st.sampled_from([1, 1, -1, 0])), max_size=40).map(
    lambda rows: pd.DataFrame([*rows, (7, 7, 1), (7, 8, -1)], columns=COLUMNS)
)
seeds = st.integers(0, 2**32)
every_model = pytest.mark.parametrize("name", MODELS)
few = settings(max_examples=8)


def fitted(name, rows):
    model = clone(MODELS[name])
    return (model.set_params(max_iter=3) if hasattr(model, "max_iter") else model).fit(rows)


def figures(model, rows):
    return list(evaluate(model, rows, metrics=METRICS).values())


@every_model
@few
@given(tables, tables, seeds)
def test_the_order_of_rows_and_the_type_of_ids_change_no_metric(name, train, test, seed):
    def respelt(rows):
        return rows.sample(frac=1, random_state=seed % 2**32).assign(
            user=lambda rows: rows.user.map("é{}".format), item=lambda rows: rows.item.astype(object) + 2**70
        )

    assert_array_equal(figures(fitted(name, respelt(train)), respelt(test)), figures(fitted(name, train), test))


@given(tables, tables, st.permutations(range(9)), st.permutations(range(9)))
def test_renaming_ids_changes_no_metric_of_a_model_full_of_ties(train, test, users, items):
    def renamed(rows):
        return rows.assign(user=np.take(users, rows.user), item=np.take(items, rows.item))

    assert_allclose(
        figures(fitted("Popularity", renamed(train)), renamed(test)), figures(fitted("Popularity", train), test)
    )


@given(seeds)
def test_renaming_ids_changes_no_metric_of_any_scores(seed):
    rng = np.random.default_rng(seed)
    scores, cells = rng.integers(0, 3, (6, 9)), rng.integers(-1, 3, (6, 9))
    cells[0, 0] = 1

    def figures(users, items):
        own = cells[users][:, items]
        test, seen = csr_array(own * (own < 2)), csr_array(own == 2)
        return list(evaluate_scores(scores[users][:, items], test, seen, metrics=METRICS).values())

    assert_allclose(figures(rng.permutation(6), rng.permutation(9)), figures(slice(None), slice(None)))


def test_a_tie_at_the_end_of_a_list_is_shared_out():
    scores, test = [[5, 1, 1, 1, 0], [1, 1, 1, 1, 1], [0, 0, 0, 0, 0]], csr_array([[1, 0, 0, 0, 0]] * 2 + [[0] * 5])
    seen = csr_array([[0, 0, 0, 0, 0], [0, 0, 0, 0, 0], [0, 1, 1, 0, 0]])
    found = evaluate_scores(scores, test, seen, metrics=["coverage@2", "item_degree@2"])
    # The chances are 1, then 2/5 in the second list. Its two places get the second and fourth of the degrees 0 0 0 1 1.
    assert found == pytest.approx({"coverage@2": (1 + 4 * 0.4) / 5, "item_degree@2": (0.5 + 0.5) / 2})


@every_model
@few
@given(tables, st.sets(ids), st.sets(st.tuples(ids, ids)), st.integers(1, 9))
def test_lists_hold_all_they_may_and_nothing_excluded(name, rows, barred, banned, k):
    model = fitted(name, rows)
    allowed, seen = set(rows.item) - barred, set(zip(rows.user, rows.item, strict=True))
    lists = model.recommend(k=k, items=allowed, exclude=banned, exclude_self=True)
    for user in set(rows.user):
        left = {item for item in allowed if item != user and (user, item) not in seen | banned}
        own = lists[lists.user == user]
        assert set(own.item) <= left
        assert own.item.nunique() == len(own) == min(k, len(left))
        assert own.score.is_monotonic_decreasing


@every_model
@few
@given(tables, tables)
def test_a_model_survives_saving(tmp_path_factory, name, rows, later):
    model, path = fitted(name, rows), tmp_path_factory.getbasetemp() / "property.skr"
    for _ in range(2):
        save(model, path)
        copy = load(path)
        assert_frame_equal(copy.recommend(), model.recommend(), check_exact=True)
        assert_array_equal(copy.partial_fit(later).predict(later), model.partial_fit(later).predict(later))


@given(tables, seeds, st.sampled_from(["shuffle", "user", "item", "last"]))
def test_a_split_loses_no_row_and_shares_no_pair(rows, seed, kind):
    rows = pd.concat([rows, pd.DataFrame([(8, item, 1) for item in range(4)] + [(7, 0, 1)], columns=COLUMNS)])
    if kind == "shuffle":
        splitter = SignedShuffleSplit(2, 0.3, 1, 0, 0, 0, random_state=seed)
    elif kind == "last":
        splitter = LeaveLastOut(np.random.default_rng(seed).integers(0, 9, len(rows)))
    else:
        splitter = ColdStartSplit(kind, 2, 0.3, random_state=seed)
    for train, test in splitter.split(rows):
        assert sorted([*train, *test]) == list(range(len(rows)))
        assert min(len(train), len(test)) > 0
        assert rows.iloc[train].merge(rows.iloc[test], on=["user", "item"]).empty
