"""Splitters, `compare` and its report."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline

from sklearn_rank import BPRMF, Popularity, RatingsToSigns
from sklearn_rank.metrics import ranking_scorer
from sklearn_rank.model_selection import ColdStartSplit, LeaveLastOut, SignedShuffleSplit, compare


def pairs(frame):
    return set(zip(frame.user, frame.item, strict=True))


@pytest.fixture(scope="module")
def stars(votes):
    return votes.assign(sign=3 + votes.sign * (1 + votes.index % 2))


@given(st.integers(0, 10**6))
def test_a_split_loses_no_row_and_shares_no_pair(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers([0, 0, -1], [8, 25, 2], (300, 3)), columns=["user", "item", "sign"])
    shuffle = SignedShuffleSplit(2, 0.3, 2, 1, 1, 0, seed)
    for cv in (shuffle, ColdStartSplit(random_state=seed), LeaveLastOut(rng.integers(9, size=300), 2)):
        splits = list(cv.split(frame))
        assert len(splits) == cv.get_n_splits()
        for train, test in splits:
            assert sorted([*train, *test]) == list(range(300))
            assert not pairs(frame.iloc[train]) & pairs(frame.iloc[test])


def test_training_keeps_the_minimums(votes):
    splits = list(SignedShuffleSplit(min_item_likes=4, min_item_dislikes=2, random_state=0).split(votes))
    assert len({frozenset(test) for _, test in splits}) == 5
    for train, test in splits:
        assert len(test) == 2100
        for side, sign, least in [("user", 1, 5), ("user", -1, 3), ("item", 1, 4), ("item", -1, 2)]:
            had, kept = (rows[side][rows.sign == sign].value_counts() for rows in (votes, votes.iloc[train]))
            assert (kept.reindex(had.index, fill_value=0) >= had.clip(upper=least)).all()


def test_splits_follow_the_pairs_and_their_signs_alone(votes, stars):
    def held_out(frame, *arguments):
        return pairs(frame.iloc[next(SignedShuffleSplit(random_state=0).split(*arguments or [frame]))[1]])

    assert held_out(votes.sample(frac=1, random_state=0)) == held_out(votes)
    assert held_out(votes, votes[["user", "item"]], votes.sign) == held_out(votes)
    assert held_out(stars) == held_out(RatingsToSigns().fit_transform(stars))


def test_a_short_test_set_is_reported(votes):
    with pytest.warns(UserWarning, match="of the 2100 test rows"):
        list(SignedShuffleSplit(min_user_likes=60, min_user_dislikes=30).split(votes))
    with pytest.raises(ValueError, match="Only 0 of"):
        list(SignedShuffleSplit().split([(1, 1), (2, 2)]))


@pytest.mark.parametrize(("side", "n_cold"), [("item", 30), ("user", 40)])
def test_cold_start_holds_out_whole_ids(votes, side, n_cold):
    for train, test in ColdStartSplit(side, random_state=0).split(votes):
        assert votes[side][test].nunique() == n_cold
        assert not set(votes[side][test]) & set(votes[side][train])


def test_leave_last_out():
    rows, times = [(1, "a"), (1, "b"), (1, "c"), (1, "a"), (2, "a"), (2, "b")], [9, 5, 7, 1, 3, 3]
    dates = pd.Series(pd.to_datetime(times, unit="D", utc=True), index=range(6, 0, -1))
    for when in (times, dates, pl.Series(times)):
        assert next(LeaveLastOut(when).split(rows))[1].tolist() == [0, 3, 5]
    assert next(LeaveLastOut(times, n=2).split(rows))[1].tolist() == [0, 2, 3]
    with pytest.warns(UserWarning, match="All times are equal"):
        next(LeaveLastOut([0] * 6).split(rows))


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (SignedShuffleSplit(test_size=1.5), "test_size"),
        (SignedShuffleSplit(test_size=3), "none of the 3 rows"),
        (SignedShuffleSplit(min_user_likes=-1), "min_user_likes"),
        (ColdStartSplit("both"), "side"),
        (ColdStartSplit("user"), "none of the 1 users"),
        (LeaveLastOut([1, 2]), "3 rows"),
        (LeaveLastOut([1, np.nan, 2]), "row 1"),
        (LeaveLastOut(["1/2/20", "2/1/20", "3/1/20"]), "to_datetime"),
        (LeaveLastOut([1, 2, 3], n=3), "Lower n"),
    ],
)
def test_bad_splitters(cv, message):
    with pytest.raises(ValueError, match=message):
        next(cv.split([(1, 1), (1, 2), (1, 3)]))
    if "min_user" not in message and "side" not in message:
        with pytest.raises(TypeError, match="matrix_to_triples"):
            next(cv.split(sparse.eye_array(3)))


def test_compare_matches_cross_validate(votes):
    models, metrics = {"popular": Popularity(), "bpr": BPRMF(8, max_iter=20, random_state=0)}, ["ndcg@10", "neg_ni@5"]
    report = compare(models, votes, metrics=metrics, n_jobs=2)
    frame = report.to_frame()
    assert frame.index.tolist() == ["popular", "bpr"]
    for name, model in models.items():
        scores = cross_validate(model, votes, cv=SignedShuffleSplit(random_state=0), scoring=ranking_scorer(metrics))
        assert frame.loc[name, "ndcg@10"] == pytest.approx(scores["test_ndcg@10"].mean())
        assert frame.loc[name, "neg_ni@5_std"] == pytest.approx(scores["test_neg_ni@5"].std(ddof=1))
    assert 150 < report.n_users["ndcg@10"] < report.n_users["neg_ni@5"] <= 200
    assert not hasattr(models["bpr"], "users_")


def test_compare_gives_all_models_the_same_splits_and_truth(stars):
    def scores(X, y=None, **models):
        return compare(models, X, y, cv=SignedShuffleSplit(2, random_state=0)).scores.drop(columns="fit_time")

    piped = make_pipeline(RatingsToSigns(5), Popularity())
    search = GridSearchCV(piped, {"popularity__n_threads": [1]}, cv=SignedShuffleSplit(1))
    agreed = scores(stars, bare=Popularity(), piped=piped, search=search)
    assert agreed.loc["bare"].equals(agreed.loc["piped"])
    assert agreed.loc["bare"].equals(agreed.loc["search"])

    default = scores(pl.from_pandas(stars), bare=Popularity())
    mixed = scores(stars, bare=Popularity(), five=piped, one=make_pipeline(RatingsToSigns(1), Popularity()))
    assert mixed.loc["bare"].equals(default.loc["bare"])
    assert not mixed.loc["bare"].equals(agreed.loc["bare"])
    assert mixed.loc["one"].notna().all(axis=None), "its own threshold would leave no test dislikes"

    unseeded = compare({"a": Popularity(), "b": Popularity()}, stars.to_numpy(), cv=SignedShuffleSplit(2)).scores
    assert unseeded.auc["a"].equals(unseeded.auc["b"])


def test_report_keeps_names_as_text(votes, tmp_path):
    report = compare({"<b>|é{0}": Popularity()}, votes[["user", "item"]], votes.sign, cv=SignedShuffleSplit(1))
    assert r"| \<b\>\|é{0} |" in report.to_markdown() == repr(report)
    assert "nan" not in report.to_markdown()
    report.to_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert report._repr_html_() in page
    assert "&lt;b&gt;|é{0}" in page
    assert "<b>" not in page
