"""Side features: what every model promises, and how they are read."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sklearn_rank import BPRMF, TCMF, FeatureEncoder, MapBPR, SideFeatures
from sklearn_rank.datasets import make_interactions
from sklearn_rank.metrics import evaluate
from sklearn_rank.model_selection import ColdStartSplit

from .models import model_fixture, train_longer
from .test_contract import assert_same_lists

model = model_fixture("item_features")
iterative = model_fixture("max_iter")


def parity(n_ids):
    return np.eye(2)[np.arange(n_ids) % 2]


def with_features(model, users=None, items=None):
    return clone(model).set_params(user_features=users, item_features=items)


def test_cold_ids_are_served_from_features_in_one_list_with_the_others(model, groups):
    rows = np.concatenate(groups)
    model = train_longer(with_features(model, parity(122), parity(84))).fit(rows)
    assert (len(model.users_), len(model.items_)) == (122, 84)
    lists = model.recommend([0, 1, 120, 121], k=42, exclude_seen=False)
    assert ((lists.user + lists.item) % 2 == 0).mean() > 0.95
    assert (lists.item >= 80).sum() == 8, "each list should hold both cold items of the user's taste"
    assert_allclose(lists.score, model.predict(lists[["user", "item"]]), rtol=1e-4, atol=1e-5)


def test_row_order_and_extra_ids_change_nothing(model, votes):
    matrix, order = np.random.default_rng(0).normal(size=(151, 3)), np.random.default_rng(1).permutation(150)
    expected = with_features(model, items=matrix[:150]).fit(votes)
    assert_same_lists(with_features(model, items=SideFeatures(matrix[order], ids=order)).fit(votes), expected)
    assert_same_lists(with_features(model, items=sparse.coo_array(matrix[:150])).fit(votes), expected)
    extra = with_features(model, items=matrix).fit(votes)
    assert_array_equal(extra.predict(votes), expected.predict(votes))
    assert extra.recommend([0], items=[150]).item.tolist() == [150]


def test_a_missing_id_has_empty_features(model, votes):
    matrix = parity(150)
    matrix[7] = 0
    ids = np.delete(np.arange(150), 7)
    missing = with_features(model, items=SideFeatures(matrix[ids], ids=ids))
    assert_same_lists(missing.fit(votes), with_features(model, items=matrix).fit(votes))


@pytest.mark.parametrize("kind", ["constant", "noise", "unscaled"])
def test_useless_features_do_no_harm(model, groups, kind):
    rng, (train, test) = np.random.default_rng(0), groups
    make = {
        "constant": lambda n: np.ones((n, 1)),
        "noise": lambda n: rng.normal(size=(n, 50)),
        "unscaled": lambda n: np.c_[rng.integers(1950, 2020, n), 1e6 * rng.random(n) * (rng.random(n) < 0.5)],
    }[kind]
    train_longer(model)
    plain, given = (evaluate(m.fit(train), test)["auc"] for m in (model, with_features(model, make(120), make(80))))
    assert plain > 0.75
    assert given > plain - 0.02


def test_ids_that_start_at_one_are_caught(model, votes):
    message = r"150 rows do not cover the item 150.*SideFeatures\(matrix, ids=\.\.\.\)"
    model = with_features(model, items=parity(150))
    with pytest.raises(ValueError, match=message):
        model.fit(votes.assign(item=votes.item + 1))
    for call in (model.fit(votes).predict, model.score):
        with pytest.raises(ValueError, match=message):
            call([(0, 150)])


def test_the_informative_feature_comes_first(iterative, groups):
    model = iterative
    table = pd.DataFrame({"id": range(80), "kind": ["even", "odd"] * 40, "noise": list("aabbcc") * 13 + ["a", "a"]})
    weights = with_features(model, items=SideFeatures(table, "id")).fit(groups[0]).feature_weights_
    assert weights.columns.tolist()[:4] == ["side", "feature", "weight", "importance"]
    assert sorted(weights.feature[:2]) == ["kind=even", "kind=odd"]
    assert model.fit(groups[0]).feature_weights_.empty


def test_threads_warm_starts_and_pickling(iterative):
    data = make_interactions(900, 700, 170_000, random_state=0)
    rows = data.interactions.query("user > 9 and item > 9")
    model = with_features(iterative, data.user_features, data.item_features).set_params(max_iter=2, n_threads=1)
    threaded = clone(model).set_params(n_threads=5).fit(rows)
    assert_same_lists(pickle.loads(pickle.dumps(threaded)), clone(model).fit(rows))
    model.set_params(max_iter=1, warm_start=True).fit(rows).fit(rows)
    assert_allclose(model.predict(data.interactions), threaded.predict(data.interactions), atol=0.02)
    assert model.set_params(item_features=parity(700)).fit(data.interactions).n_iter_ == 3


def test_cost_does_not_follow_the_number_of_features(model, votes):
    narrow = sparse.csr_array(parity(150))
    wide = sparse.csr_array((narrow.data, narrow.indices.astype(np.int64) * 10**11, narrow.indptr), (150, 10**12))
    assert_same_lists(*(with_features(model, items=matrix).fit(votes) for matrix in (narrow, wide)))


def test_mapbpr_is_bprmf_for_ids_with_history(votes):
    mapped = MapBPR(8, max_iter=5, random_state=0, item_features=parity(160)).fit(votes)
    assert_array_equal(mapped.predict(votes), BPRMF(8, max_iter=5, random_state=0).fit(votes).predict(votes))


def test_weights_are_in_the_features_own_units(world):
    critics = world.item_features[["critics"]].to_numpy()
    plain, scaled = (
        TCMF(random_state=0, item_features=critics * unit).fit(world.interactions).feature_weights_ for unit in (1, 100)
    )
    assert plain.weight[0] > 0
    assert (plain.weight[0], plain.importance[0]) == pytest.approx((100 * scaled.weight[0], scaled.importance[0]))


def test_transformers_are_searchable_and_left_unfitted(world):
    features = SideFeatures(world.item_features.reset_index(), "item", transformer=FeatureEncoder())
    grid = {"item_features__transformer__min_frequency": [10**6, 1]}
    model, cv = BPRMF(8, max_iter=30, random_state=0, item_features=features), ColdStartSplit(random_state=0)
    search = GridSearchCV(model, grid, cv=cv, n_jobs=2, error_score="raise").fit(world.interactions)
    assert search.best_params_ == {"item_features__transformer__min_frequency": 1}
    assert not hasattr(features.transformer, "kinds_")
    assert clone(model).item_features.table is features.table


FILMS = pd.DataFrame({"film": ["c", "a", "b"], "genres": ["Epic|Noir", "Epic", None], "year": [1990, 2000, 2010]})
LIKES = [(1, "a"), (2, "b"), (2, "c")]


def design_of(features):
    model = BPRMF(2, max_iter=1, item_features=features).fit(LIKES)
    return sorted(model.feature_weights_.feature), model._history.designs[1].matrix.toarray().tolist()


def test_every_form_of_table_gives_the_same_features():
    with sklearn.config_context(transform_output="pandas"):
        expected = design_of(SideFeatures(FILMS, "film"))
    long = FILMS.assign(genres=FILMS.genres.str.split("|")).explode("genres")
    as_lists = pl.from_pandas(FILMS).with_columns(pl.col("genres").str.split("|"))
    for features in [
        FILMS.set_index("film"),
        SideFeatures(FILMS.set_index("film")),
        SideFeatures(FILMS.drop(columns="film"), ids=FILMS.film),
        SideFeatures(long, "film"),
        SideFeatures(as_lists, "film"),
    ]:
        assert design_of(features) == expected


def test_a_table_is_encoded_again_once_it_or_the_encoder_changes():
    def names(**parameters):
        model = BPRMF(2, item_features=SideFeatures(table, transformer=FeatureEncoder(**parameters)))
        return sorted(model.fit([(0, 0), (0, 1), (1, 2)]).feature_weights_.feature)

    table = pd.DataFrame({"kind": list("aab")}).rename_axis("item")
    assert names() == names() == ["kind=a", "kind=b"]
    table.loc[2, "kind"] = "c"
    assert (names(), names(min_frequency=2)) == (["kind=a", "kind=c"], ["kind=a"])


def test_any_transformer_serves():
    columns = make_column_transformer((OneHotEncoder(), ["genres"]), (StandardScaler(), ["year"]))
    assert "standardscaler__year" in design_of(SideFeatures(FILMS, "film", transformer=columns))[0]
    texts = SideFeatures(["red tea", "red jam", "egg"], ids=list("abc"), transformer=TfidfVectorizer())
    assert design_of(texts)[0] == ["egg", "jam", "red", "tea"]
    assert design_of(SideFeatures(FILMS[["film", "year"]], "film", transformer="passthrough"))[0] == ["year"]


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (FILMS, "id_column"),
        (SideFeatures(FILMS, "movie"), "no column 'movie'"),
        (SideFeatures(FILMS, "film", ids=list("abc")), "both"),
        (SideFeatures(FILMS[["film"]], "film"), "needs columns"),
        (SideFeatures(np.eye(3), ids=list("ab")), "3 rows and 2 ids"),
        (SideFeatures(np.eye(3), ids=list("xyz")), "No id in item_features"),
        (SideFeatures(np.eye(3), ids=[1, 2, 3]), "integers.*strings"),
        (SideFeatures([[1], [np.nan], [2]], ids=list("cab")), "NaN or inf for id 'a'"),
        (SideFeatures([["x"], ["y"], ["z"]], ids=list("abc")), "matrix of numbers"),
        (SideFeatures(FILMS.fillna(""), "film", transformer=TfidfVectorizer()), "name its column"),
        (np.eye(3), r"SideFeatures\(matrix, ids"),
        (np.ones(3), "a row for each id"),
    ],
)
def test_bad_features_are_named(features, message):
    with pytest.raises(ValueError, match=message):
        BPRMF(item_features=features).fit(LIKES)


def test_encoder_reads_each_kind_of_column():
    table = pd.DataFrame(
        {
            "price": [1.0, 2.0, 3.0, np.nan],
            "code": [7, 7, 8, 9],
            "day": pd.to_datetime(["2020-01-01", None, "2021-01-01", "2020-01-01"]),
            "new": [True, False, True, True],
            "tags": [["a", "b"], [], None, ("a", "a")],
            "title": ["The Red Tea", "Red|Jam jar", "", "An egg"],
            "empty": [None] * 4,
        }
    )
    encoder = FeatureEncoder(n_bins=2, kinds={"code": "category"}).fit(table)
    names = encoder.get_feature_names_out()

    def features(rows):
        return [names[row > 0].tolist() for row in encoder.transform(rows).toarray()]

    first = ["price<2", "code=7", "day<2021-01-01 00:00:00", "new=True", "tags=a", "tags=b"]
    assert features(table)[0] == [*first, "title:red", "title:tea", "title:the"]
    assert features(table)[1] == ["price>=2", "code=7", "new=False", "title:jam", "title:jar", "title:red"]
    later = pd.DataFrame(dict.fromkeys(table, None) | {"price": [99], "code": [8.0], "tags": "b|z"}).iloc[:, ::-1]
    assert features(later) == [["price>=2", "code=8", "tags=b"]]
    with pytest.raises(ValueError, match=r"lacks the columns \['price'\]"):
        encoder.transform(table.drop(columns="price"))


def test_a_mostly_constant_number_keeps_its_exceptions():
    encoded = FeatureEncoder().fit_transform(pd.DataFrame({"awards": [0] * 500 + list(range(1, 20))}))
    assert encoded.sum(axis=0).tolist() == [500, 19]
