"""Files as people save them."""

import gzip
import re

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_rank import read_interactions
from sklearn_rank._reading import sheets, usual

ROWS = [[1, 10, 4.5], [1, 11, 2.0], [2, 10, 3.0]]
CLEAN = "userId,movieId,rating\n1,10,4.5\n1,11,2\n2,10,3\n"
BODY = CLEAN.partition("\n")[2]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "rows").write_bytes(content.encode() if isinstance(content, str) else content)
        frame = read_interactions(tmp_path / "rows", **options)
        assert frame.columns.tolist() == ["user", "item", "value"]
        return frame.astype(object).to_numpy().tolist()

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        BODY,
        CLEAN.rstrip(),
        *(text.replace(",", sep) for text in (CLEAN, BODY) for sep in ("\t", " ", "   ", "::", ";", "|", " , ")),
        *(text.replace(",", sep).replace(".", ",") for text in (CLEAN, BODY) for sep in (";", "\t", " ")),
        *(
            CLEAN.replace("\n", end)
            for end in ("\r\n", "\r", "\n\n", ",\n", "\n,,\n", "\n  \n", "\n# a, b, c\n", "\n#\n")
        ),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16")),
        *(
            title + text
            for text in (CLEAN, BODY)
            for title in ("My ratings\n\n", "My ratings,,\n", "# Made, by me\n", "sep=,\n")
        ),
        "Exported on 2 May, at noon, by me\n" + CLEAN,
        "#" + CLEAN,
        "a,b,c\n" + BODY,
        CLEAN.replace("2,10", "#7,7,1\nuserId,movieId,rating\n2,10"),
        "userId,movieId,rating\n" + BODY.replace("\n", ",\n"),
        ',RATING,Time Stamp,"Item ID",USER_ID\n0,"4,5",99,10,1\n1,2,99,11,1\n2,3,99,10,2\n',
        "  1  10 4.5 \n  1  11 2\n  2  10 3\n",
        BODY.replace("\n", ",964982703\n"),
        "score,book,date,account\n4.5,10,x,1\n2,11,x,1\n3,10,x,2\n",
        gzip.compress(CLEAN.encode(), mtime=0),
        "\n".join(f'{{"stars": {value}, "business_id": {item}, "user_id": {user}}}\n' for user, item, value in ROWS),
    ],
)
def test_every_form_gives_the_clean_files_rows(read, content):
    assert read(content) == ROWS


def test_parquet_keeps_its_types(read):
    frame = pd.DataFrame({"liked": [True, False], "item": pd.Categorical(["1", "2"]), "user": [2**63, 7]})
    assert read(frame.to_parquet()) == [[2**63, "1", 1], [7, "2", -1]]


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "7"],
        ["NA", "null"],
        ["034545104X", "0739432540"],
        ["+1", "2"],
        ["0x10", "1e3"],
        ["#a", "b"],
        [-1, 2**70],
    ],
)
@pytest.mark.parametrize("header", ["", "user,item,rating\n"])
def test_ids_stay_as_typed(read, ids, header):
    assert read(header + "".join(f"{raw},{raw},1\n" for raw in ids)) == [[raw, raw, 1] for raw in ids]


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1", "utf-16"])
def test_accents_survive(read, encoding):
    assert read("user;item\nZoé;Amélie à Paris\nJosé;Müller\n".encode(encoding)) == [
        ["Zoé", "Amélie à Paris", 1],
        ["José", "Müller", 1],
    ]


@pytest.mark.parametrize("raw", ["7.0", "1.96E+02", "6 264"])
def test_a_respelt_id_stays_as_typed_with_a_warning(read, raw):
    with pytest.warns(UserWarning, match="read as text"):
        assert read(f"{raw};1\n2;1\n") == [[raw, 1, 1], ["2", 1, 1]]


def test_valid_utf8_is_never_taken_for_something_else(read):
    assert read("1\t2\t\N{MINUS SIGN}1\n" * 9) == [[1, 2, -1]] * 9


def test_options_override(read):
    assert read("Иван~чай\n".encode("cp1251"), sep="~", encoding="cp1251") == [["Иван", "чай", 1]]
    assert read("w,x,y,z\n5,a,b,c\n", user="Z", item=1, value="w") == [["c", "a", 5]]
    assert read(CLEAN, value=False) == [[1, 10, 1], [1, 11, 1], [2, 10, 1]]


def test_words_become_signs(read):
    words = ["Like", "DISLIKE", "true", "False", "thumbs up", "neutral"]
    assert [row[2] for row in read("".join(f"ann,{at},{word}\n" for at, word in enumerate(words)))] == [
        1,
        -1,
        1,
        -1,
        1,
        0,
    ]


@pytest.mark.parametrize("third", ["timestamp", "play_count"])
def test_times_and_counts_are_no_opinions(read, third):
    assert read(f"user,item,{third}\nann,tea,7\n") == [["ann", "tea", 1]]


def test_quotes_hold_separators(read):
    assert read('user,title,rating,review\nann,"Tea, ""hot""",5,"two\nlines"\n') == [["ann", 'Tea, "hot"', 5]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "\n3,4\n", r"line 6, '3,4', does not have the 3 cells"),
        ("Title\n" + CLEAN + "3,4,5,6\n", "line 6"),
        ("9,9\n" + BODY, "line 1"),
        ("ann,,\nbo,jam,5\ncy,egg,4\n", "line 1 has no item"),
        ("ann,tea,N/A\nbo,jam,5\ncy,egg,4\n", "line 1 has 'N/A'"),
        (CLEAN + "# note\n3,4,\n", "line 6 has nothing in 'rating'"),
        (CLEAN + "3,4,like\n", "line 5 has 'like'.*not a number"),
        (CLEAN + "Total,,9\n", "line 5 has no item"),
        (CLEAN + '3,4,"1,234"\n', "line 5.*decimals or thousands"),
        ('user,item\nann,"tea\nbo,jam\n', "line 2 opens a quote"),
        ("1,2,964982703\n1,3,964982704\n", "holds times.*value=False"),
        ("".join(f"{row},1,2,5\n" for row in range(12)), "users or row numbers"),
        ("movie_id,book_id,user\n1,2,3\n", "could each be the item"),
        ("user,item,price,shop\n1,2,3,4\n", "hold the value"),
        ("one\ntwo\n", "one column"),
        ("", "no rows"),
        ("user,item\n", "no rows"),
        ('{"user": 1, "item": 2}\n\n{"user": 1}\n', "line 3 has no item"),
        ('# note\n{"user": 1, "item": 2}\n{"user": 1, "item": 2,}\n', "line 3.*no JSON object"),
        (BODY + "#N/A,3,4\n", "line 4 has no user"),
        (CLEAN.encode("utf-16-le"), "encoding="),
        ('[{"user": 1, "item": 2}]', "JSON array"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "Cannot read"),
        (b"PK\x03\x04", "zip archive"),
        (b"PAR1 and no more", "Cannot read"),
    ],
)
def test_a_broken_or_ambiguous_file_is_named(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"user": "who"}, "no column 'who'"),
        ({"item": 7}, "no position"),
        ({"user": 0, "item": 0}, "twice"),
        ({"sep": ""}, "sep="),
        ({"encoding": "nope"}, "encoding="),
    ],
)
def test_a_wrong_option_is_named(read, options, message):
    with pytest.raises(ValueError, match=message):
        read(CLEAN, **options)


def test_text_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="Convert it to Parquet"):
        read(gzip.compress(BODY.encode() * 100))


@given(st.text('1a,;\t "#\n\r:.-é', max_size=60))
def test_any_text_reads_or_is_refused_clearly(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("any") / "rows"
    path.write_bytes(text.encode())
    try:
        outcome = read_interactions(path).notna().all(axis=None)
    except ValueError as error:
        outcome = str(error).startswith("Cannot read")
    assert outcome


@pytest.mark.parametrize(
    ("folder", "name", "n_rows"),
    [
        ("ml-100k", "u.data", 100_000),
        ("ml-1m", "ratings.dat", 1_000_209),
        ("ml-latest-small", "ratings.csv", 100_836),
        ("wiki-elec", "konect-elec-dedup.tsv", 103_675),
        ("slashdot", "slashdot090221-sample67.tsv", 369_411),
        ("yelp", "user_business.dat", 198_397),
        ("book-crossing", "book_ratings.dat", 62_656),
        ("book-crossing", "BX-Book-Ratings.slice.csv", 39_268),
        ("amazon-music", "train.txt", 34_915),
        ("kuairand", "train.txt", 184_172),
    ],
)
def test_public_tables(real_data, folder, name, n_rows):
    rows = read_interactions(real_data(folder) / name)
    assert len(rows) == n_rows
    assert rows.value.between(-1, 10).all()


@given(
    st.lists(
        st.text("0129.-# aé\n", max_size=4) | st.floats(-9, 9).map("{:.5f}".format) | st.integers(0).map(str),
        min_size=1,
        max_size=3,
    )
)
def test_quick_readings_match_plain_python(texts):
    column = pa.chunked_array([["", *texts[:1]], [], texts[1:]], pa.large_string())[1:]
    for quick, pattern, convert in (
        (usual.as_integers, r"0|[1-9]\d{0,17}", int),
        (usual.as_decimals, r"-?(?=.{1,15}\Z)\d+\.?\d*", float),
    ):
        found, fits = quick(column), all(re.fullmatch(pattern, text) for text in texts)
        assert found.tolist() == list(map(convert, texts)) if fits else found is None
    assert usual.are_bare(column, "a") == all(re.fullmatch(r"(?!#|a\Z)[!-~](.*[!-~])?", text) for text in texts)


@pytest.mark.parametrize("sep", [",", " ", "::"])
def test_a_large_file_reads_as_a_small_one(read, sep):
    text = BODY.replace(",", sep) * 20_000
    assert read(text) == ROWS * 20_000
    with pytest.raises(ValueError, match="line 60001"):
        read(text + f"1{sep}2\n" + text)


def test_an_unusual_header_above_words_is_not_taken_for_a_row(tmp_path):
    rows = "".join(
        f"{user},{item}\n" for user in ["ann", "bo", "cy", "di", "ed"] for item in ["tea", "jam", "egg", "fig", "nut"]
    )
    (plain := tmp_path / "plain.csv").write_text(rows)
    (headed := tmp_path / "headed.csv").write_text("Guest,Dish\n" + rows)
    with pytest.raises(ValueError, match=r"could be a header.*user='Guest' and item='Dish'"):
        read_interactions(headed)
    assert read_interactions(headed, user="Guest", item="Dish").equals(read_interactions(plain))
    assert len(read_interactions(headed, user=0, item=1)) == 26
