"""MovieLens."""

from io import StringIO
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.utils import Bunch

from .._data.parameters import one_of
from ._files import PathName, data_folder, ensure_files

_URL = "https://files.grouplens.org/datasets/movielens"
_RATINGS = ["user", "item", "rating", "timestamp"]


def fetch_movielens(
    version: str = "100k", *, data_home: PathName | None = None, download_if_missing: bool = True
) -> Bunch:
    """Load MovieLens film ratings, by GroupLens (Harper and Konstan 2015). For research use only.

    Parameters
    ----------
    version : {"100k", "1m", "latest-small"}, default="100k"
    data_home : path, optional
        The folder that holds ``ml-<version>``. By default ``$SKLEARN_RANK_DATA``, else a user cache.
    download_if_missing : bool, default=True

    Returns
    -------
    Bunch
        `interactions` (user, item, rating), `timestamps`, `item_features` (title, year, genres) and, but for
        ``"latest-small"``, `user_features` (age, gender, occupation).
    """
    one_of(*_VERSIONS).check("version", version)
    names, read = _VERSIONS[version]
    folder = data_folder(data_home, f"ml-{version}")
    ensure_files(folder, names, f"{_URL}/{folder.name}.zip", download_if_missing)
    ratings, films, users = read(*(folder / name for name in names))

    parts = films["title"].str.extract(r"^(.*?)\s*(?:\((\d{4})\)( \(V\))?)?\s*$")
    items = pd.DataFrame({"title": parts[0], "year": parts[1].astype(float), "genres": films["genres"]})
    data = Bunch(interactions=ratings[_RATINGS[:3]], timestamps=ratings["timestamp"].to_numpy(), item_features=items)
    if users is not None:
        data["user_features"] = users[["age", "gender", "occupation"]]
    return data


def _read_100k(ratings: Path, films: Path, users: Path, genres: Path) -> tuple[Any, Any, Any]:
    names = pd.read_csv(genres, sep="|", header=None)[0].tolist()
    columns = ["item", "title", "release", "video", "url", *names]
    table = pd.read_csv(films, sep="|", names=columns, index_col="item", encoding="latin-1")
    table["genres"] = ["|".join(table.columns[4:][flags == 1]) for flags in table[names].to_numpy()]
    people = pd.read_csv(users, sep="|", names=["user", "age", "gender", "occupation", "zip"], index_col="user")
    return pd.read_csv(ratings, sep="\t", names=_RATINGS), table, people


def _read_1m(ratings: Path, films: Path, users: Path) -> tuple[Any, Any, Any]:
    def read(path: Path, names: list[str], **options: Any) -> pd.DataFrame:
        # pandas has a fast reader only for separators of one character.
        text = path.read_text(encoding="latin-1").replace("::", "\t")
        return pd.read_csv(StringIO(text), sep="\t", names=names, **options)

    return (
        read(ratings, _RATINGS),
        read(films, ["item", "title", "genres"], index_col="item"),
        read(users, ["user", "gender", "age", "occupation", "zip"], index_col="user", dtype={"occupation": str}),
    )


def _read_latest(ratings: Path, films: Path) -> tuple[Any, Any, Any]:
    table = pd.read_csv(films, index_col="movieId").rename_axis("item")
    return pd.read_csv(ratings, header=0, names=_RATINGS), table, None


_VERSIONS: dict[str, tuple[list[str], Any]] = {
    "100k": (["u.data", "u.item", "u.user", "u.genre"], _read_100k),
    "1m": (["ratings.dat", "movies.dat", "users.dat"], _read_1m),
    "latest-small": (["ratings.csv", "movies.csv"], _read_latest),
}
