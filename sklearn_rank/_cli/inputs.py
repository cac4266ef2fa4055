"""The files that `compare` and `fit` read, and what the command says of them."""

import sys
from argparse import Namespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._data.ratings import RatingsToSigns
from .._data.side_features import SideFeatures
from .._reading import read_interactions


class Inputs(NamedTuple):
    rows: pd.DataFrame
    to_signs: RatingsToSigns
    features: dict[str, SideFeatures]  # by a model's parameter
    has_dislikes: bool


def say(text: str) -> None:
    print(text, file=sys.stderr)


def read_inputs(options: Namespace) -> Inputs:
    rows = read_interactions(
        options.file, **{name: getattr(options, name) for name in ("user", "item", "value", "sep", "encoding")}
    )
    from .._reading.features import read_feature_file  # which needs the extra that was just checked

    columns, tables = rows.attrs["columns"], {}
    for role in ("user", "item"):
        if path := getattr(options, f"{role}_features"):
            tables[role] = read_feature_file(
                path, role, getattr(options, f"{role}_id"), columns[role].strip("'"), rows[role], options.encoding
            )
    # Ids are integers only if they are in every file, and on both sides of a social graph.
    for roles in [("user", "item")] if getattr(options, "exclude_self", False) else [("user",), ("item",)]:
        every = [rows[role] for role in roles] + [tables[role].index for role in roles if role in tables]
        if any(isinstance(ids.array[0], str) for ids in every):
            rows = rows.astype(dict.fromkeys(roles, str))
            tables |= {role: tables[role].set_axis(tables[role].index.astype(str)) for role in roles if role in tables}

    if options.unrated is not None and options.threshold is None and rows["value"].isin([options.unrated, 1]).all():
        rows = rows[
            rows["value"] != options.unrated
        ]  # likes and blanks alone, which a model could not tell from 0/1 labels
    to_signs = RatingsToSigns("auto" if options.threshold is None else options.threshold, options.unrated)
    dislikes, neither, likes = np.bincount(to_signs.fit_transform(rows)["value"] + 1, minlength=3)
    say(f"{options.file}: {len(rows):,} rows, {rows['user'].nunique():,} users, {rows['item'].nunique():,} items")
    say(f"  columns: {', '.join(f'{role} = {name}' for role, name in columns.items())}")
    say(f"  {likes:,} likes, {dislikes:,} dislikes, {neither:,} neither. {to_signs.thresholds_.describe()}")
    if (
        options.unrated is None
        and rows["value"].min() == 0
        and rows["value"].max() > 1
        and (zeros := (rows["value"] == 0).mean()) > 0.25
    ):
        say(f"  {zeros:.0%} of the values are 0. If that means 'not rated', pass --unrated 0.")
    for role, table in tables.items():
        known = rows[role].drop_duplicates().isin(table.index)
        path = getattr(options, f"{role}_features")
        say(f"{path}: features of {known.sum():,} of the {len(known):,} {role}s, by {table.index.name!r}")
        say(f"  columns: {', '.join(map(repr, table.columns))}")
    return Inputs(
        rows, to_signs, {f"{role}_features": SideFeatures(table) for role, table in tables.items()}, dislikes > 0
    )


def equipped(model: Any, inputs: Inputs, **settings: Any) -> Any:
    """With those of the features and settings that it takes, and that its call left alone."""
    own = model.get_params(deep=False)
    return model.set_params(
        **{
            name: value
            for name, value in (inputs.features | settings).items()
            if name in own and (own[name] is None or own[name] is False)
        }
    )
