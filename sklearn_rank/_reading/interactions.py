"""A file of interactions."""

from typing import Any

import numpy as np
import pandas as pd

from .._data.files import PathName
from .columns import find_column, label, read_ids, read_values
from .layout import reads_as_header
from .sheets import Sheet, naming, read_sheet
from .vocabulary import is_passed_over, plain

_EARLIEST_TIME = 1e8  # in seconds: 1973
_RARE = 0.05


def read_rows(path: PathName, user: Any, item: Any, value: Any, sep: str | None, encoding: str | None) -> pd.DataFrame:
    names = {plain(name) for name in (user, item, value) if isinstance(name, str)}

    def is_header(top: list[str], below: list[list[str]]) -> bool:
        return bool(names & set(map(plain, top))) or reads_as_header(top, below)

    def is_idle(name: str) -> bool:
        return (user, item, value) == (None, None, None) and is_passed_over(name)

    with naming(path):
        sheet = read_sheet(path, sep, encoding, is_header, is_idle)
        if not sheet.columns or not len(sheet.columns[0]):
            raise ValueError("it has no rows.")
        places = _choose_columns(sheet, {"user": user, "item": item, "value": value})
        ids = {role: read_ids(sheet, places[role], role) for role in ("user", "item")}
        values = read_values(sheet, places["value"]) if "value" in places else np.ones(len(sheet.columns[0]), dtype=int)
        frame = pd.DataFrame(ids | {"value": values}, copy=False)
        if value is None and np.median(values[:1000]) > _EARLIEST_TIME:
            raise ValueError(
                f"{label(sheet, places['value'])} holds times, such as {values[0]}, not opinions. Choose the column "
                "with value=, or make every row a like with value=False."
            )
        if not sheet.header and len(sheet.columns) > 3 and user is None and _counts_rows(frame["user"]):
            raise ValueError("its first column could be users or row numbers. Say which with user=, item= and value=.")
        if not sheet.header and sheet.is_text and user is None and "value" not in places and _stands_apart(frame):
            chosen = "user={!r} and item={!r}".format(*frame.iloc[0])
            raise ValueError(f"its first row could be a header. If it is, pass {chosen}; if not, user=0 and item=1.")
    frame.attrs["columns"] = {role: label(sheet, at) for role, at in places.items()}
    return frame


def _choose_columns(sheet: Sheet, wanted: dict[str, Any]) -> dict[str, int]:
    wanted = {role: name for role, name in wanted.items() if name is not False or role != "value"}
    places: dict[str, int] = {}
    for role in sorted(wanted, key=lambda role: wanted[role] is None):
        if (at := find_column(sheet, role, wanted[role], role, list(places.values()))) is not None:
            places[role] = at
    if len(set(places.values())) < len(places):
        raise ValueError("one column was chosen twice. Give user=, item= and value= one each.")

    missing = [role for role in wanted if role not in places]
    spare = [at for at in range(len(sheet.columns)) if at not in places.values()]
    if sheet.header:
        spare = [at for at in spare if not is_passed_over(sheet.header[at])]
    elif sheet.is_text:
        spare = [at for at in spare if any(cell.strip() for cell in sheet.columns[at][:1000].to_pylist())]
    too_many = sheet.header and missing and len(spare) > len(missing) + ("value" not in wanted)
    if too_many or len(spare) < len(set(missing) - {"value"}):
        raise ValueError(
            f"it is not clear which of its columns, {sheet.header or len(sheet.columns)}, hold the "
            f"{' and the '.join(missing)}. Choose with {' and '.join(f'{role}=' for role in missing)}"
            f"{', or make every row a like with value=False' * ('value' in missing)}."
        )
    places |= dict(zip(missing, spare, strict=False))
    return {role: places[role] for role in wanted if role in places}


def _stands_apart(rows: pd.DataFrame) -> bool:
    """Whether the first row has two words that never come again, as few other rows do."""
    ids = rows[["user", "item"]]
    if not all(isinstance(raw, str) and not any(map(str.isdigit, raw)) for raw in ids.iloc[0]):
        return False
    lone = ~ids["user"].duplicated(keep=False) & ~ids["item"].duplicated(keep=False)
    return bool(lone.iloc[0] and lone.mean() < _RARE)


def _counts_rows(ids: pd.Series) -> bool:
    return len(ids) > 9 and ids.dtype.kind == "i" and ids[0] in (0, 1) and bool((np.diff(ids) == 1).all())
