"""Finds the table in the first lines of a text: its separator, its header and its first row."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from .vocabulary import as_number, is_integer, is_spreadsheet_error, is_value, plain, role_of

SEPARATORS = "\t", "::", ";", ",", "|", " "  # where two fit equally, the earlier
STAND_IN = "\x1f"  # for a separator of several characters, since parsers take one
_SAMPLE_ROWS = 200
_MOST_TITLES = 30
_NO_VALUE = {"", "na", "nan", "null", "none"}


class Record(NamedTuple):
    line: int  # where it starts, from 1
    cells: list[str]


class Layout(NamedTuple):
    sep: str
    width: int
    header: list[str] | None
    first_line: int  # of the rows
    has_integer_ids: bool  # in the first column


# From a row, and a sample of those below it.
IsHeader = Callable[[list[str], list[list[str]]], bool]


def records(text: str, sep: str) -> Iterator[Record]:
    one, line = sep if len(sep) == 1 else STAND_IN, 1
    lines = (each.replace(sep, one) for each in io.StringIO(text, newline=None))
    rows = csv.reader(
        (each.strip(" \t\n") + "\n" for each in lines) if sep == " " else lines,
        delimiter=one,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if one == sep else csv.QUOTE_NONE,
    )
    try:
        for cells in rows:
            yield Record(line, [cell.strip() for cell in cells])
            line = rows.line_num + 1
    except csv.Error:  # a cell without end
        raise ValueError(f"line {line} opens a quote that is not closed. Close or remove it.") from None


def is_comment(cells: list[str], layout: Layout) -> bool:
    """A row such as "#ann,tea,1" is data, unless the other ids are numbers."""
    first = cells[0].lstrip() if cells else ""
    if not first.startswith("#") or is_spreadsheet_error(first):
        return False
    return len(cells) != layout.width or layout.has_integer_ids or first[1:2] in " #"


def find_layout(head: str, sep: str | None, is_header: IsHeader) -> Layout:
    sep = sep or max(SEPARATORS, key=lambda candidate: _fit(head, candidate))
    sample = _sample(head, sep)
    if not sample:
        raise ValueError("it has no rows.")
    rows = [record.cells for record in sample if not record.cells[0].startswith("#")] or [r.cells for r in sample]
    width = _usual_width(rows)
    if width < 2:
        raise ValueError(
            f"line {sample[0].line} has one column, {rows[0][0][:60]!r}, and so do the others. "
            "Name the separator with sep=."
        )
    firsts = [cells[0] for cells in rows if len(cells) == width and not _names_columns(cells, width)]
    layout = Layout(sep, width, None, 1, all(map(is_integer, firsts[1:])) and len(firsts) > 1 and firsts[0][:1] != "#")
    sample = [r for r in sample if not is_comment(r.cells, layout) or _names_columns(r.cells, width)]

    # Above a row that names its columns, anything is a title. Otherwise only a lone cell is.
    named = (at for at, record in enumerate(sample[:_MOST_TITLES]) if _names_columns(record.cells, width))
    start = next(named, None)
    if start is None or any(_looks_like_data(record.cells, width) for record in sample[:start]):
        start = next((at for at, record in enumerate(sample) if not _is_title(record.cells, width, firsts[1:])), 0)
    top, below = sample[start].cells, [record.cells for record in sample[start + 1 :] if len(record.cells) == width]
    if len(top) == width - 1 and not any(cells[-1] for cells in below):  # the rows alone end in a separator
        top = [*top, ""]
    top = top[:width] if not any(top[width:]) else top
    if len(top) != width or not (_names_columns(top, width) or is_header(top, below)):
        # With no header below it, a lone word among ids that are words may be a broken row.
        lone = (r for r in sample[:start] if not layout.has_integer_ids and not {" ", "="} & set(r.cells[0]))
        return layout._replace(first_line=next(lone, sample[start]).line)
    return layout._replace(header=top, first_line=sample[start].line + 1 + "".join(top).count("\n"))


def reads_as_header(top: list[str], below: list[list[str]]) -> bool:
    """Words above a column of values, none of which comes again below."""
    columns = list(zip(*below, strict=True))
    if not columns or any(
        as_number(cell) is not None or (cell and cell in col) for cell, col in zip(top, columns, strict=True)
    ):
        return False
    return any(
        plain(cell) not in _NO_VALUE and not is_value(cell) and all(map(is_value, column))
        for cell, column in zip(top, columns, strict=True)
    ) and not any(is_value(cell) and not role_of(cell) for cell in top[2:3])


def _sample(head: str, sep: str) -> list[Record]:
    return list(islice((record for record in records(head, sep) if any(record.cells)), _SAMPLE_ROWS))


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (width > 1, widths[width], width))


def _fit(head: str, sep: str) -> tuple[float, bool]:
    """The share of lines that it cuts alike, roughly; and whether that leaves numbers alone."""
    try:
        sample = [record.cells for record in _sample(head, sep)]
    except ValueError:
        return 0, False
    rows = [cells for cells in sample if not cells[0].startswith("#")] or sample
    if not rows or (width := _usual_width(rows)) < 2:
        return 0, False
    alike = [cells for cells in rows if len(cells) == width]
    if any(_names_columns(cells, width) for cells in alike[:_MOST_TITLES]) and sep != " ":
        return 2, False
    # Titles have spaces, and that must not decide.
    share = len(alike) / len(rows) - 0.3 * (sep == " " and not all(as_number(cell) is not None for cell in alike[-1]))
    return share, all(as_number(cell) is not None for cells in alike[1:] for cell in cells)


def _names_columns(cells: list[str], width: int) -> bool:
    roles = {role_of(cell) for cell in cells if len(cell) > 1 and not is_value(cell)}
    return abs(len(cells) - width) <= 1 and len(roles - {None}) >= 2 and all(as_number(cell) is None for cell in cells)


def _looks_like_data(cells: list[str], width: int) -> bool:
    return len(cells) == width and all(cells) and is_value(cells[min(width, 3) - 1])


def _is_title(cells: list[str], width: int, ids: list[str]) -> bool:
    is_prose = sum(map(bool, cells)) == 1 or (len(cells) != width and " " in cells[0])
    return is_prose and any(map(str.isalpha, cells[0])) and cells[0] not in ids
