"""Book-Crossing."""

import html
import re
from io import StringIO
from pathlib import Path

import pandas as pd
from sklearn.utils import Bunch

from ._files import PathName, first_present

_BOOK = ["title", "author", "year", "publisher"]
_TITLE = re.compile(r"(?m)^(\d+\t\w+\t)(.*)(?=\t[^\t\n]*\t\d+\t.*\thttp)")  # all that precedes author and year


def load_book_crossing(path: PathName) -> Bunch:
    """Load Book-Crossing's ratings (Ziegler et al. 2005), which you must get yourself. For research use.

    A rating of 0 means "read, but not rated": use ``RatingsToSigns(unrated=0)``.

    Parameters
    ----------
    path : path
        A ratings file, or its folder: the original ``BX-Book-Ratings.csv``, whose item ids are ISBNs as
        strings, or ``book_ratings.dat`` of a renumbered subset. Features are read from ``BX-Books.csv`` and
        ``BX-Users.csv``, or ``items_info.dat`` and ``users_info.dat``, where they lie beside it.

    Returns
    -------
    Bunch
        `interactions` (user, item, rating), `item_features` (title, author, year, publisher) and
        `user_features` (country, age).
    """
    ratings = first_present(path, ["BX-Book-Ratings.csv", "book_ratings.dat"])
    if ratings.suffix.lower() == ".csv":
        read, books, users = (
            _read_original,
            ratings.with_name("BX-Books.csv"),
            ratings.with_name("BX-Users.csv"),
        )
        item_type, book_columns = "str", ["item", *_BOOK]
    else:
        read, books, users = (
            _read_subset,
            ratings.with_name("items_info.dat"),
            ratings.with_name("users_info.dat"),
        )
        item_type, book_columns = "int64", ["item", "isbn", *_BOOK]

    rows = read(ratings, ["user", "item", "rating"]).astype({"user": "int64", "item": item_type, "rating": float})
    data = Bunch(interactions=rows)
    if books.exists():
        table = read(books, book_columns).astype({"item": item_type}).set_index("item")[_BOOK]
        years = pd.to_numeric(table["year"], errors="coerce")
        data["item_features"] = table.map(html.unescape).assign(year=years.where(years > 0))
    if users.exists():
        table = read(users, ["user", "location", "age"]).astype({"user": "int64"}).set_index("user")
        countries = table["location"].str.rpartition(",")[2].str.strip()
        data["user_features"] = pd.DataFrame(
            {"country": countries, "age": pd.to_numeric(table["age"], errors="coerce")}
        )
    return data


def _read_original(file: Path, names: list[str]) -> pd.DataFrame:
    return _as_text(file.read_text(encoding="latin-1"), names, sep=";", escapechar="\\")


def _read_subset(file: Path, names: list[str]) -> pd.DataFrame:
    # The subset was made by turning every semicolon into a tab, so those inside a book's fields are put back.
    text = re.sub(r"(&#?\w+)\t(?!http)", r"\1;", file.read_text(encoding="utf-8"))
    text = _TITLE.sub(lambda book: book[1] + book[2].replace("\t", ";"), text)
    return _as_text(text, names, sep="\t", quoting=3)


def _as_text(text: str, names: list[str], **options: object) -> pd.DataFrame:
    table = pd.read_csv(StringIO(text), names=names, usecols=range(len(names)), dtype=str, na_filter=False, **options)
    has_header = not table.iat[0, 0][:1].isdigit()
    return table.iloc[int(has_header) :].reset_index(drop=True)
