"""The generator, and the loaders on made-up files that a local server hands out."""

import gzip
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from sklearn_rank import datasets
from sklearn_rank.datasets import _movielens, _snap


@pytest.mark.parametrize("shape", [(1, 1, 1), (30, 20, 600), (30, 20, 590), (500, 3, 40), (3000, 900, 600_001)])
def test_generator_gives_exactly_that_many_distinct_pairs(shape):
    rows = datasets.make_interactions(*shape, random_state=0).interactions
    assert len(rows) == len(rows.drop_duplicates(["user", "item"])) == shape[2]
    assert rows.user.between(0, shape[0] - 1).all()
    assert rows.item.between(0, shape[1] - 1).all()


def test_generated_data_is_seeded_long_tailed_and_explained_by_its_features():
    data = datasets.make_interactions(random_state=0)
    rows = data.interactions.join(data.user_features, on="user").join(data.item_features, on="item")
    assert data.interactions.equals(datasets.make_interactions(random_state=0).interactions)
    assert (rows.sign < 0).mean() == pytest.approx(0.3, abs=0.01)
    assert all(rows[side].value_counts().max() > 5 * rows[side].value_counts().median() for side in ("user", "item"))
    assert (rows.favourite == rows.genre).mean() > 2 / 12
    assert np.corrcoef(rows.critics, rows.sign)[0, 1] > 0.2
    assert datasets.make_interactions(dislike_share=0).interactions.sign.min() == 1
    with pytest.raises(ValueError, match="n_interactions must be an integer from 1 to 6"):
        datasets.make_interactions(2, 3, 7)


def zipped(folder, **files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, text in files.items():
            writer.writestr(f"{folder}/{name.replace('_', '.')}", text.encode("utf-8" if "csv" in name else "latin-1"))
    return archive.getvalue()


ELECTIONS = "# V: a vote\nE\t1\nU\t7\tzoë\nN\t-1\tUNKNOWN\n" + "".join(
    f"V\t{sign}\t{voter}\t1970-01-01 00:00:0{second}\tname\n"
    for second, (sign, voter) in enumerate([(1, 1), (1, 1), (-1, 2), (0, 3), (1, 4), (-1, 4)])
)
PUBLISHED = {
    "/ml-100k.zip": zipped(
        "ml-100k",
        u_data="1\t2\t4\t99\n",
        u_item="2|Café (1990)|01-Jan-1990||url|1|0|1\n",
        u_user="1|30|F|poet|00000\n",
        u_genre="Epic|0\nFarce|1\nNoir|2\n\n",
    ),
    "/ml-1m.zip": zipped(
        "ml-1m", ratings_dat="1::2::4::99\n", movies_dat="2::Café (1990)::Epic|Noir\n", users_dat="1::F::30::3::00000\n"
    ),
    "/ml-latest-small.zip": zipped(
        "ml-latest-small",
        ratings_csv="userId,movieId,rating,timestamp\n1,2,4.0,99\n",
        movies_csv="movieId,title,genres\n2,Café (1990),Epic|Noir\n",
    ),
    "/wikiElec.ElecBs3.txt.gz": gzip.compress(ELECTIONS.encode("latin-1")),
    "/soc-sign-Slashdot090221.txt.gz": gzip.compress(b"# From\tTo\tSign\n5\t6\t-1\n"),
}


@pytest.fixture
def server(monkeypatch, tmp_path):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_response(200 if self.path in server.files else 404)
            self.end_headers()
            self.wfile.write(server.files.get(self.path, b""))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests = dict(PUBLISHED), []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        for module in (_movielens, _snap):
            monkeypatch.setattr(module, "_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("SKLEARN_RANK_DATA", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.mark.parametrize("version", ["100k", "1m", "latest-small"])
def test_movielens_is_downloaded_once(server, version):
    datasets.fetch_movielens(version)
    data = datasets.fetch_movielens(version)
    assert server.requests == [f"/ml-{version}.zip"]
    assert (data.interactions.to_numpy().tolist(), data.timestamps.tolist()) == ([[1, 2, 4]], [99])
    assert data.item_features.loc[2].tolist() == ["Café", 1990, "Epic|Noir"]
    assert version == "latest-small" or data.user_features.loc[1].tolist()[:2] == [30, "F"]


def test_only_missing_files_are_written(server, tmp_path):
    (tmp_path / "ml-1m").mkdir()
    (tmp_path / "ml-1m/ratings.dat").write_text("1::2::1::0\n")
    assert datasets.fetch_movielens("1m").interactions.rating.tolist() == [1]


def test_social_networks(server, tmp_path):
    votes = datasets.fetch_wiki_vote(data_home=tmp_path / "elsewhere")
    assert (votes.interactions.to_numpy().tolist(), votes.timestamps.tolist()) == ([[1, 7, 1], [2, 7, -1]], [1, 2])
    assert datasets.fetch_slashdot().interactions.to_numpy().tolist() == [[5, 6, -1]]


@pytest.mark.parametrize("fetch", [datasets.fetch_movielens, datasets.fetch_slashdot])
@pytest.mark.parametrize("damage", [None, lambda body: body[:-9], lambda body: b"", lambda body: b"<html>Sign in"])
def test_a_broken_download_leaves_nothing(server, tmp_path, fetch, damage):
    server.files = {path: damage(body) for path, body in PUBLISHED.items()} if damage else {}
    with pytest.raises(OSError, match=r"download failed.*Get http"):
        fetch()
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_missing_data_is_named(server, tmp_path):
    with pytest.raises(FileNotFoundError, match="download_if_missing"):
        datasets.fetch_wiki_vote(download_if_missing=False)
    assert not server.requests
    with pytest.raises(FileNotFoundError, match="user_business"):
        datasets.load_yelp(tmp_path)
    with pytest.raises(ValueError, match="'1m'"):
        datasets.fetch_movielens("10m")


def test_yelp_open_dataset(tmp_path):
    review = {"user_id": "007", "business_id": "1e3", "stars": 4.0, "date": "1970-01-01 00:01:00", "text": "…"}
    business = {"business_id": "1e3", "categories": "Tea, Jam", "city": "Here"}
    for name, row in (("review", review), ("business", business)):
        (tmp_path / f"yelp_academic_dataset_{name}.json").write_text(json.dumps(row) + "\n")
    data = datasets.load_yelp(tmp_path)
    assert (data.interactions.to_numpy().tolist(), data.timestamps.tolist()) == ([["007", "1e3", 4]], [60])
    assert data.item_features.loc["1e3"].tolist() == ["Tea|Jam", "Here"]


def test_book_crossing_original(tmp_path):
    for name, text in {
        "Book-Ratings": '"User-ID";"ISBN";"Book-Rating"\r\n"1";"0012";"0"\r\n"1";"NA";"7"\r\n',
        "Books": '"ISBN";"T";"A";"Y";"P";"U"\r\n"0012";"Thé \\"Q\\" &amp; A";"Anon";"0";"Press";"url"\r\n',
        "Users": '"User-ID";"Location";"Age"\r\n"1";"here, there, nowhere";NULL\r\n',
    }.items():
        (tmp_path / f"BX-{name}.csv").write_bytes(text.encode("latin-1"))
    data = datasets.load_book_crossing(tmp_path)
    assert data.interactions.to_numpy().tolist() == [[1, "0012", 0], [1, "NA", 7]]
    assert data.item_features.fillna(-1).loc["0012"].tolist() == ['Thé "Q" & A', "Anon", -1, "Press"]
    assert data.user_features.fillna(-1).loc[1].tolist() == ["nowhere", -1]


@pytest.mark.parametrize(
    ("folder", "load", "n_rows"),
    [
        ("ml-100k", lambda path: datasets.fetch_movielens("100k", download_if_missing=False), 100_000),
        ("ml-1m", lambda path: datasets.fetch_movielens("1m", download_if_missing=False), 1_000_209),
        ("ml-latest-small", lambda path: datasets.fetch_movielens("latest-small", download_if_missing=False), 100_836),
        ("wiki-elec", lambda path: datasets.fetch_wiki_vote(download_if_missing=False), 103_186),
        ("slashdot", lambda path: datasets.fetch_slashdot(download_if_missing=False), 369_411),
        ("yelp", datasets.load_yelp, 198_397),
        ("book-crossing", datasets.load_book_crossing, 62_656),
    ],
)
def test_real_files_load_whole(real_data, folder, load, n_rows):
    data = load(real_data(folder))
    assert len(data.interactions) >= n_rows  # the publishers' Slashdot, Yelp and Book-Crossing are larger
    assert data.interactions.notna().all(axis=None)
    if "item_features" in data:
        assert data.interactions.item.isin(data.item_features.index).mean() > 0.85
