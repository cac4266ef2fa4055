"""A file of side features."""

from typing import Any

import numpy as np
import pandas as pd

from .._data.files import PathName
from .columns import distinct_texts, find_column, read_ids
from .sheets import Sheet, naming, read_sheet
from .vocabulary import as_number, plain, role_of

_MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "?"}


def read_feature_file(
    path: PathName, role: str, id_column: Any, id_name: str, known: pd.Series, encoding: str | None
) -> pd.DataFrame:
    """A frame indexed by id. `id_name` and `known` are that side's column and ids in the interactions."""

    def is_header(top: list[str], below: list[list[str]]) -> bool:
        return all(as_number(cell) is None for cell in top[:1]) and not known.isin(top[:1]).any()

    with naming(path):
        sheet = read_sheet(path, None, encoding, is_header)
        if len(sheet.columns) < 2 or not len(sheet.columns[0]):
            raise ValueError("it needs rows, with a column of ids and at least one of features.")
        header = sheet.header or [f"column {at}" for at in range(len(sheet.columns))]
        same = [name for name in header if plain(name) == plain(id_name)] or [
            name for name in header if plain(name) == "id"
        ]
        if (
            id_column is None
            and same
            and (role_of(same[0]) or not any(plain(name).endswith("id") and role_of(name) == role for name in header))
        ):
            id_column = same[0]
        named = [at for at, name in enumerate(header) if name and not plain(name).startswith("unnamed")]
        at = find_column(sheet, role, id_column, f"{role}_id", [])
        at = named[0] if at is None else at
        if len({header[other] for other in named}) < len(named):
            raise ValueError(f"two of its columns, {header}, have one name. Rename one.")
        columns = {header[other]: _read_column(sheet, other) for other in named if other != at}
        return pd.DataFrame(columns).set_axis(pd.Index(read_ids(sheet, at, role), name=header[at]))


def _read_column(sheet: Sheet, at: int) -> Any:
    if not sheet.is_text:
        return sheet.columns[at].to_pandas().array
    texts, codes = distinct_texts(sheet.columns[at])
    numbers = [np.nan if text.lower() in _MISSING else as_number(text) for text in texts]
    if None not in numbers:
        return np.array(numbers)[codes]
    return np.array([text or None for text in texts], dtype=object)[codes]
