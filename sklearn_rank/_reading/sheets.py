"""A file's cells as Arrow columns, and the way back from a row to its line."""

import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from bs4.dammit import UnicodeDammit
from pyarrow import csv, parquet
from pyarrow import json as arrow_json

from .._data.files import PathName
from .layout import STAND_IN, IsHeader, Layout, find_layout, is_comment, records

MAX_BYTES = 8 * 2**30  # of text, unpacked
_HEAD = 2**18
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]  # in this order, unless a byte-order mark says otherwise


class Sheet(NamedTuple):
    columns: list[pa.ChunkedArray]
    header: list[str] | None
    is_text: bool  # whether every cell is a string, whatever it holds
    place_of: Callable[[int], str]  # a row's, for messages


@contextmanager
def naming(path: PathName) -> Iterator[None]:
    """Messages from inside go on from the file's name."""
    try:
        yield
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile, pa.ArrowException) as error:
        raise ValueError(f"Cannot read {path}: {error}") from None


def read_sheet(path: PathName, sep: str | None, encoding: str | None, is_header: IsHeader) -> Sheet:
    if sep is not None and (not isinstance(sep, str) or not sep or set(sep) & set('\r\n"')):
        raise ValueError(f"sep= must be the characters between two cells, such as ';', but got {sep!r}.")
    with Path(path).expanduser().open("rb") as file:
        magic = file.peek(4)[:4]
        if magic == b"PAR1":
            table = parquet.ParquetFile(file).read()
            return Sheet(table.columns, table.column_names, False, lambda row: f"row {row + 1}")
        if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            raise ValueError("it is a zip archive or a workbook. Unpack it, or save the sheet as CSV.")
        data = _as_utf8(_read_all(gzip.GzipFile(fileobj=file) if magic[:2] == b"\x1f\x8b" else file), encoding)
    if re.match(rb'\s*\[\s*[{\["\d]', data) and data.rstrip().endswith(b"]"):
        raise ValueError("it is one JSON array. Write an object a line, as with to_json(orient='records', lines=True).")
    return (
        _read_json_lines(data)
        if re.match(rb'(\s*(#|//)[^\n]*\n)*+\s*\{\s*"', data)
        else _read_delimited(data, sep, is_header)
    )


def _read_all(stream: Any) -> bytes:
    pieces: list[bytes] = []
    while piece := stream.read(2**28):
        pieces.append(piece)
        if sum(map(len, pieces)) > MAX_BYTES:
            raise ValueError(f"it holds over {MAX_BYTES >> 30} GB of text. Convert it to Parquet.")
    return b"".join(pieces)


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    if not data:
        raise ValueError("it has no rows.")
    try:
        text = data.decode(encoding) if encoding else UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"{error}. Name another with encoding=.") from None
    if text is None or "\0" in text:
        raise ValueError("it is not text, or is UTF-16 without a byte-order mark. If so, say which with encoding=.")
    return text.removeprefix("\ufeff").encode()


def _read_json_lines(data: bytes) -> Sheet:
    def lines() -> Iterator[tuple[int, bytes]]:
        return (each for each in enumerate(data.splitlines(), 1) if not re.match(rb"\s*(#|//|$)", each[1]))

    def place_of(row: int) -> str:
        return f"line {next(islice(lines(), row, None))[0]}"

    try:
        table = arrow_json.read_json(pa.BufferReader(data), arrow_json.ReadOptions(block_size=2**24))
        return Sheet(table.columns, table.column_names, False, place_of)
    except pa.ArrowInvalid:  # it takes no comments and no mixed types, and does not say where they are
        rows = [_as_object(*each) for each in lines()]
    names = list(dict.fromkeys(name for row in rows for name in row))
    columns = [pa.chunked_array([[_as_cell(row.get(name)) for row in rows]], pa.string()) for name in names]
    return Sheet(columns, names, True, place_of)


def _as_object(number: int, line: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(row := json.loads(line), dict):
            return row
    raise ValueError(f"line {number}, {line.decode()[:60]!r}, is no JSON object. Mend or remove it.")


def _as_cell(value: Any) -> str:
    return "|".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)


def _read_delimited(data: bytes, sep: str | None, is_header: IsHeader) -> Sheet:
    if b"\n" not in data[:_HEAD]:
        data = data.replace(b"\r", b"\n")
    head = data if len(data) <= _HEAD else data[: data.rfind(b"\n", 0, _HEAD) + 1]
    layout = find_layout(head.decode(), sep, is_header)
    start = sum(map(len, head.splitlines(keepends=True)[: layout.first_line - 1]))

    def places(wanted: Callable[[list[str]], bool]) -> Iterator[str]:
        for line, cells in records(data[start:].decode(), layout.sep):
            if any(cells) and not is_comment(cells, layout) and cells != layout.header and wanted(cells):
                yield f"line {line + layout.first_line - 1}"

    broken: list[Any] = []

    def on_odd_row(row: Any) -> str:
        if not row.text.strip(f' \t\r\x1a"{layout.sep}{STAND_IN}') or is_comment([row.text], layout):
            return "skip"
        broken.append(row)
        return "error"

    try:
        table = _parse(data, start, layout, on_odd_row)
    except pa.ArrowInvalid:
        place = next(places(lambda cells: len(cells) != layout.width), "a line")
        shown = f", {broken[0].text[:60].replace(STAND_IN, layout.sep)!r}," if len(broken) == 1 else ""
        raise ValueError(
            f"{place}{shown} does not have the {layout.width} cells of the others, split at {layout.sep!r}. Mend or "
            "remove it, or name the separator with sep=."
        ) from None
    return Sheet(
        _without_filler(table, layout).columns,
        layout.header,
        True,
        lambda row: next(islice(places(lambda cells: True), row, None), f"row {row + 1}"),
    )


def _parse(data: bytes, start: int, layout: Layout, on_odd_row: Callable[[Any], str]) -> pa.Table:
    sep, names = layout.sep, [str(at) for at in range(layout.width)]
    if len(sep.encode()) > 1:
        data, start, sep = data[start:].replace(sep.encode(), STAND_IN.encode()), 0, STAND_IN
    elif sep == " " and (
        data.startswith(b" ", start)
        or data.endswith(b" ")
        or any(gap in data for gap in (b"  ", b"\n ", b" \n", b" \r"))
    ):
        data, start = re.sub(rb'(?m)("[^"\n]*")|^ +| +(?= |\r?$)', rb"\1", data[start:]), 0
    if start >= len(data):
        raise ValueError("it has a header, but no rows.")
    return csv.read_csv(
        pa.BufferReader(pa.py_buffer(data)[start:]),
        csv.ReadOptions(column_names=names, block_size=2**24),
        csv.ParseOptions(
            delimiter=sep,
            quote_char=sep != STAND_IN and '"',
            newlines_in_values=b'"' in data,
            invalid_row_handler=on_odd_row,
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )


def _without_filler(table: pa.Table, layout: Layout) -> pa.Table:
    """Less the rows of empty cells, the comments, and the header where it comes again."""
    first = table.column(0)
    if pc.all(pc.ascii_is_decimal(first)).as_py():
        return table
    first = pc.utf8_trim_whitespace(first)
    odd = pc.or_(pc.starts_with(first, "#"), pc.is_in(first, pa.array(["", *(layout.header or [])[:1]])))
    rows, keep = np.flatnonzero(odd.to_numpy()), np.ones(len(table), dtype=bool)
    for row, raw in zip(
        rows, zip(*(column.to_pylist() for column in table.filter(odd).columns), strict=True), strict=True
    ):
        cells = [cell.strip() for cell in raw]
        keep[row] = any(cells) and not is_comment(cells, layout) and cells != layout.header
    return table if keep.all() else table.filter(keep)
