"""Yelp."""

import json
from operator import itemgetter
from pathlib import Path

import pandas as pd
from sklearn.utils import Bunch

from ._files import PathName, first_present, tags_by_id


def load_yelp(path: PathName) -> Bunch:
    """Load Yelp's ratings of businesses, which you must get from Yelp under its terms.

    Parameters
    ----------
    path : path
        A ratings file, or its folder: ``yelp_academic_dataset_review.json`` of the Yelp Open Dataset, or
        ``user_business.dat`` of a renumbered subset. Features are read from
        ``yelp_academic_dataset_business.json``, or ``business_category.dat`` and ``business_city.dat``, where
        they lie beside it.

    Returns
    -------
    Bunch
        `interactions` (user, item, rating), `item_features` (categories, city) and, from the Open Dataset,
        `timestamps` in Unix seconds.
    """
    ratings = first_present(path, ["yelp_academic_dataset_review.json", "user_business.dat"])
    return _read_open_dataset(ratings) if ratings.suffix == ".json" else _read_subset(ratings)


def _read_open_dataset(reviews: Path) -> Bunch:
    def read(file: Path, columns: list[str]) -> pd.DataFrame:
        with file.open(encoding="utf-8") as lines:  # a line at a time, since the reviews' text is gigabytes
            table = pd.DataFrame(
                (itemgetter(*columns)(json.loads(line)) for line in lines if line.strip()), columns=columns
            )
        return table.rename(columns={"user_id": "user", "business_id": "item", "stars": "rating"})

    rows = read(reviews, ["user_id", "business_id", "stars", "date"])
    times = pd.to_datetime(rows.pop("date")).dt.as_unit("s").astype("int64").to_numpy()
    data = Bunch(interactions=rows, timestamps=times)
    if (businesses := reviews.with_name("yelp_academic_dataset_business.json")).exists():
        table = read(businesses, ["business_id", "categories", "city"]).set_index("item")
        data["item_features"] = table.assign(categories=table["categories"].str.replace(", ", "|"))
    return data


def _read_subset(ratings: Path) -> Bunch:
    def read(file: Path, names: list[str]) -> pd.DataFrame:
        return pd.read_csv(file, sep="\t", names=names, usecols=range(len(names)), dtype="int64")

    data = Bunch(interactions=read(ratings, ["user", "item", "rating"]))
    files = {
        "categories": ratings.with_name("business_category.dat"),
        "city": ratings.with_name("business_city.dat"),
    }
    tables = {name: read(file, ["item", "tag"]) for name, file in files.items() if file.exists()}
    if tables:
        columns = {name: tags_by_id(table["item"], table["tag"]) for name, table in tables.items()}
        data["item_features"] = pd.DataFrame(columns).rename_axis("item")
    return data
