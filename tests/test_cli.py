"""The command, called as from a shell."""

import io
import shlex

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.pipeline import make_pipeline

from sklearn_rank import RatingsToSigns, SideFeatures, SignedALS, load, recommend
from sklearn_rank._cli import commands, main

pytestmark = pytest.mark.filterwarnings("default")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, votes):
    monkeypatch.chdir(tmp_path)
    votes.assign(sign=3.5 + votes.sign).set_axis(["userId", "movieId", "rating"], axis=1).to_csv(
        "ratings.csv", index=False
    )
    pd.DataFrame(
        {"genres": ["Epic|Noir", "Noir", ""] * 51, "movieId": range(153), "year": [1990, None, 2001] * 51}
    ).to_csv("movies.csv", index=False)

    def run(line, status=0):
        try:
            found = main(shlex.split(line))
        except SystemExit as stop:
            found = stop.code
        output = capsys.readouterr()
        assert found == status, output.err
        return output

    return run


def test_fit_then_recommend_gives_the_lists_of_the_library(run, monkeypatch):
    said = run("fit ratings.csv --item-features movies.csv -o model.skr").err
    assert "user = 'userId', item = 'movieId', value = 'rating'" in said
    assert "features of 150 of the 150 items, by 'movieId'" in said
    model = SignedALS(item_features=SideFeatures(pd.read_csv("movies.csv"), "movieId"), random_state=0)
    expected = recommend(make_pipeline(RatingsToSigns(), model).fit(pd.read_csv("ratings.csv")), k=3)

    monkeypatch.setattr(commands, "_ROWS_A_PIECE", 100)
    readers = {"csv": pd.read_csv, "jsonl": lambda path: pd.read_json(path, lines=True), "parquet": pd.read_parquet}
    for suffix, read in readers.items():
        run(f"recommend model.skr -k 3 -o lists.{suffix}")
        assert_frame_equal(read(f"lists.{suffix}").astype({"score": "float32"}), expected, check_exact=True)

    found = pd.read_csv(io.StringIO(run("recommend model.skr --users 7 3 --exclude 1 2 --dislike-cost 2").out))
    assert found.item.tolist() == model.set_params(dislike_cost=2).recommend([7, 3], exclude=[1, 2]).item.tolist()


def test_compare_prints_a_table_and_writes_a_page(run, tmp_path):
    output = run(
        "compare ratings.csv --item-features movies.csv --models 'bprmf(4, max_iter=3)' Popularity "
        "--metrics ndcg@5,ni@5 --splits 2 --html r.html"
    )
    assert [line.split("|")[1].strip() for line in output.out.splitlines()[2:4]] == [
        "bprmf(4, max_iter=3)",
        "Popularity",
    ]
    assert "likes" in output.err
    assert "ni@5" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_ids_are_integers_only_if_they_are_in_every_file(run, tmp_path):
    (tmp_path / "tags.txt").write_text("1::a\n2::b\n007::a\n")
    run("fit ratings.csv --item-features tags.txt --model 'MF(2)' -o model.skr")
    assert {"007", "7"} <= set(load("model.skr")[-1].items_)
    assert "\n3,007," in run("recommend model.skr --users 3 --items 007").out


def test_text_stays_text_in_a_spreadsheet(run, tmp_path):
    (tmp_path / "odd.tsv").write_text('user\titem\nann\t=1+1\nann\t"a,""b"""\nbo\ttea\n')
    run("fit odd.tsv --model Popularity -o model.skr")
    assert run("recommend model.skr --users bo").out.splitlines()[1:] == ["bo,'=1+1,1,1", 'bo,"a,""b""",1,2']
    line = run("recommend model.skr --users cy -k 1 --on-unknown popular --format jsonl").out
    assert line == '{"user":"cy","item":"=1+1","score":null,"rank":1}\n'


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("fit nothing.csv -o m", 1, "nothing.csv: No such file"),
        ("fit ratings.csv -o ratings.csv", 1, "also an input"),
        ("fit ratings.csv -o no/m", 1, "folder"),
        ("fit ratings.csv -o m --user who", 1, "Give --user one of its names"),
        ("fit binary.csv -o m", 1, "pass --threshold 1"),
        ("fit ratings.csv -o m --model 'MF(alpha=-1)'", 1, "alpha must be"),
        ("fit ratings.csv -o m --model 'MF(__import__(1))'", 2, "is none of SignedALS"),
        ("fit ratings.csv -o m --model Popularity --item-features movies.csv", 1, "takes no features"),
        ("compare ratings.csv --metrics f1", 1, "Unknown metric"),
        ("recommend ratings.csv", 1, "not a whole sklearn-rank model"),
        ("recommend model.skr --users 900 -o m", 1, "--on-unknown popular"),
        ("recommend model.skr --users 007", 1, "ids are integers"),
        ("recommend model.skr -k 0", 1, "-k must be"),
        ("", 2, "required"),
    ],
)
def test_an_error_is_one_line(run, tmp_path, line, status, message):
    (tmp_path / "binary.csv").write_text("1,1,0\n1,2,1\n")
    run("fit ratings.csv --model Popularity -o model.skr")
    output = run(line, status)
    assert output.err.splitlines()[-1].startswith("sklearn-rank: error: ")
    assert message in output.err.splitlines()[-1]
    assert (output.out, (tmp_path / "m").exists()) == ("", False)
