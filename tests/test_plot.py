"""The displays, and the report that uses them."""

import base64
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

from sklearn_rank import BPRMF, Popularity, RatingsToSigns, SignedALS
from sklearn_rank.metrics import evaluate
from sklearn_rank.model_selection import SignedShuffleSplit, _page, compare
from sklearn_rank.plot import (
    ActivityDisplay,
    ConvergenceDisplay,
    DegreeDisplay,
    HitsFlopsDisplay,
    RecommendedDegreeDisplay,
)


@pytest.fixture(autouse=True)
def _no_windows():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def fitted(split):
    return make_pipeline(RatingsToSigns(), SignedALS(8, random_state=0)).fit(split[0], signedals__X_val=split[1])


def test_hits_against_flops(fitted, split):
    display = HitsFlopsDisplay.from_estimator(fitted, split[1], costs=[0.25, 3], name="_$1 or $2")
    assert_allclose(
        display.line_.get_xydata()[0], list(evaluate(fitted, split[1], metrics=["ni@10", "ndcg@10"]).values())
    )
    assert fitted[-1].dislike_cost == 0.25
    point = HitsFlopsDisplay.from_estimator(Popularity().fit(split[0]), split[1], ax=display.ax_)
    assert len(point.line_.get_xdata()) == 1
    assert [text.get_text() for text in display.ax_.get_legend().get_texts()] == [r" _\$1 or \$2", "Popularity"]


def test_convergence(fitted, votes):
    assert ConvergenceDisplay.from_estimator(fitted).line_.get_ydata().tolist() == fitted[-1].validation_scores_
    assert (
        ConvergenceDisplay.from_estimator(fitted, validation=False).line_.get_ydata().tolist() == fitted[-1].loss_curve_
    )
    with pytest.raises(ValueError, match="not learned in epochs"):
        ConvergenceDisplay.from_estimator(Popularity().fit(votes))


def test_degrees():
    rows = [("a", 1, 5), ("a", 2, 3), ("a", 3, 4), ("b", 1, 2), ("c", 1, 5), ("c", 1, 5)]
    assert DegreeDisplay.from_interactions(rows).line_.get_xydata()[1:].tolist() == [[1, 3], [3, 1]]
    model = Popularity().fit([row[:2] for row in rows] + [("d", 2)])
    line = RecommendedDegreeDisplay.from_estimator(model, ["b", "d"], k=2).line_
    assert line.get_xydata()[1:].tolist() == [[1, 0.5], [2, 0.75], [3, 1]]


def test_activity(fitted, split):
    display = ActivityDisplay.from_estimator(fitted, split[1], metric="auc")
    degrees = split[0].user.value_counts()
    expected = evaluate(fitted, split[1], metrics="auc", per_user=True).auc.reindex(
        degrees.index[degrees.between(16, 31)]
    )
    assert dict(display.line_.get_xydata())[5] == pytest.approx(expected.mean())


@pytest.fixture(scope="module")
def report(votes):
    models = {
        "</td><script>$a$": SignedALS(8, random_state=0),
        "one": BPRMF(8, random_state=0),
        "other": BPRMF(8, random_state=1),
    }
    return compare(models | {"popular": Popularity()}, votes, metrics=["ndcg@10", "ni@10", "coverage@5"])


def test_intervals_are_those_of_a_paired_test_over_users(votes):
    cv, models = (
        list(SignedShuffleSplit(1, random_state=0).split(votes)),
        {"a": BPRMF(8, random_state=0), "b": Popularity()},
    )
    train, test = (votes.iloc[rows] for rows in cv[0])
    first, second = (evaluate(model.fit(train), test, metrics="auc", per_user=True).auc for model in models.values())
    gaps = -(first - second).dropna() * np.sign(first.mean() - second.mean())
    for repeats in (1, 4):  # the same split again is no more evidence
        worse = compare(models, votes, cv=cv * repeats, metrics="auc").intervals.sort_values("difference").iloc[0]
        assert worse.difference == pytest.approx(gaps.mean())
        assert worse.high - worse.low == pytest.approx(2 * 1.96 * gaps.sem(), rel=0.1)


def test_noise_is_not_a_win(report, votes):
    assert not report.intervals.tied["ndcg@10", "popular"]
    assert set(report.intervals.best["ni@10"]) == {report.to_frame()["ni@10"].idxmin()}
    assert "beyond noise" in report.to_html()
    seeds = compare({seed: BPRMF(8, random_state=seed) for seed in (0, 1)}, votes, metrics="ndcg@10")
    assert seeds.intervals.tied.all()
    assert "within noise" in seeds.to_html()


def test_the_page_stands_alone_and_keeps_text_as_text(report):
    page = report.to_html(title="<i>")
    assert not re.search(r"<script|<i>|https?://", page)
    images = [ElementTree.fromstring(base64.b64decode(data)) for data in re.findall(r'base64,([^"]+)', page)]
    assert len(images) == 4
    assert all("</td><script>$a$" in "".join(image.itertext()) for image in images[:3])


def test_without_matplotlib_the_page_has_its_tables(report, monkeypatch):
    monkeypatch.setattr(_page, "find_spec", lambda name: None)
    assert "sklearn-rank[plot]" in report.to_html()
    assert report.to_html().count("<table>") == 2
