"""A file's cells as Arrow columns, and the way back from a row to its line."""

import gzip
import json
import mmap
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from bs4.dammit import UnicodeDammit
from pyarrow import csv, parquet
from pyarrow import json as arrow_json

from .._data.files import PathName
from . import usual
from .layout import STAND_IN, IsHeader, Layout, find_layout, is_comment, records

MAX_BYTES = 8 * 2**30  # of text, unpacked
_HEAD = 2**18
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]  # in this order, unless a byte-order mark says otherwise

Bytes = bytes | mmap.mmap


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


def read_sheet(
    path: PathName,
    sep: str | None,
    encoding: str | None,
    is_header: IsHeader,
    is_idle: Callable[[str], bool] = lambda name: False,
) -> Sheet:
    """The last columns of a text are not parsed while their names are idle."""
    if sep is not None and (not isinstance(sep, str) or not sep or set(sep) & set('\r\n"')):
        raise ValueError(f"sep= must be the characters between two cells, such as ';', but got {sep!r}.")
    with Path(path).expanduser().open("rb") as file:
        magic = file.peek(4)[:4]
        if magic == b"PAR1":
            try:
                table = parquet.ParquetFile(file).read()
                table.validate(full=True)
            except OSError as error:  # which is how Arrow reports damage
                raise ValueError(
                    f"it is a damaged Parquet file ({str(error).strip()}). Copy or write it again."
                ) from None
            return Sheet(table.columns, table.column_names, False, lambda row: f"row {row + 1}")
        if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            raise ValueError("it is a zip archive or a workbook. Unpack it, or save the sheet as CSV.")
        data = _as_utf8(_read_all(file, is_packed=magic[:2] == b"\x1f\x8b"), encoding)
    if re.match(rb'\s*\[\s*[{\["\d]', data) and data[-100:].rstrip().endswith(b"]"):
        raise ValueError("it is one JSON array. Write an object a line, as with to_json(orient='records', lines=True).")
    return (
        _read_json_lines(data[:])
        if re.match(rb'(\s*(#|//)[^\n]*\n)*+\s*\{\s*"', data)
        else _read_delimited(data, sep, is_header, is_idle)
    )


def _read_all(file: BinaryIO, *, is_packed: bool) -> Bytes:
    too_large = ValueError(f"it holds over {MAX_BYTES >> 30} GB of text. Convert it to Parquet.")
    if (size := os.fstat(file.fileno()).st_size) > MAX_BYTES:
        raise too_large
    if size > _HEAD and not is_packed:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    stream, pieces = gzip.GzipFile(fileobj=file) if is_packed else file, []
    while piece := stream.read(2**26):
        pieces.append(piece)
        if sum(map(len, pieces)) > MAX_BYTES:
            raise too_large
    return b"".join(pieces)


def _as_utf8(raw: Bytes, encoding: str | None) -> Bytes:
    if not len(raw):
        raise ValueError("it has no rows.")
    if encoding is None and np.frombuffer(raw, np.int8).min() > 0:  # ASCII needs no copy
        return raw
    data = raw[:]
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


def _read_delimited(data: Bytes, sep: str | None, is_header: IsHeader, is_idle: Callable[[str], bool]) -> Sheet:
    if b"\n" not in data[:_HEAD]:
        data = data[:].replace(b"\r", b"\n")
    head = data[:] if len(data) <= _HEAD else data[: data.rfind(b"\n", 0, _HEAD) + 1]
    layout = find_layout(head.decode(), sep, is_header)
    start = sum(map(len, head.splitlines(keepends=True)[: layout.first_line - 1]))

    def places(wanted: Callable[[list[str]], bool]) -> Iterator[str]:
        for line, cells in records(data[start:].decode(), layout.sep):
            if any(cells) and not is_comment(cells, layout) and cells != layout.header and wanted(cells):
                yield f"line {line + layout.first_line - 1}"

    n_parsed = layout.width
    while n_parsed > 3 and layout.header and is_idle(layout.header[n_parsed - 1]):
        n_parsed -= 1
    broken: list[Any] = []

    def on_odd_row(row: Any) -> str:
        if not row.text.strip(f' \t\r\x1a"{layout.sep}{STAND_IN}') or is_comment([row.text], layout):
            return "skip"
        broken.append(row)
        return "error"

    try:
        table = _parse(data, start, layout, n_parsed, on_odd_row)
    except pa.ArrowInvalid:
        place = next(places(lambda cells: len(cells) != layout.width), "a line")
        shown = f", {broken[0].text[:60].replace(STAND_IN, layout.sep)!r}," if len(broken) == 1 else ""
        raise ValueError(
            f"{place}{shown} does not have the {layout.width} cells of the others, split at {layout.sep!r}. Mend or "
            "remove it, or name the separator with sep=."
        ) from None
    header = layout.header and layout.header[:n_parsed]
    return Sheet(
        _without_filler(table, layout._replace(header=header, width=n_parsed)).columns,
        header,
        True,
        lambda row: next(islice(places(lambda cells: True), row, None), f"row {row + 1}"),
    )


def _parse(data: Bytes, start: int, layout: Layout, n_parsed: int, on_odd_row: Callable[[Any], str]) -> pa.Table:
    sep, names = layout.sep, [str(at) for at in range(layout.width)]
    if len(sep.encode()) > 1:
        data, start, sep = data[start:].replace(sep.encode(), STAND_IN.encode()), 0, STAND_IN
    elif sep == " " and (
        b" " in (data[start : start + 1], data[-1:])
        or any(data.find(gap) >= 0 for gap in (b"  ", b"\n ", b" \n", b" \r"))
    ):
        data, start = re.sub(rb'(?m)("[^"\n]*")|^ +| +(?= |\r?$)', rb"\1", data[start:]), 0
    if start >= len(data):
        raise ValueError("it has a header, but no rows.")
    return csv.read_csv(
        pa.BufferReader(pa.py_buffer(data)[start:]),
        csv.ReadOptions(column_names=names, block_size=2**21),
        csv.ParseOptions(
            delimiter=sep,
            quote_char=sep != STAND_IN and '"',
            newlines_in_values=data.find(b'"') >= 0,
            invalid_row_handler=on_odd_row,
        ),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()), include_columns=names[:n_parsed], check_utf8=False
        ),
    )


def _without_filler(table: pa.Table, layout: Layout) -> pa.Table:
    """Less the rows of empty cells, the comments, and the header where it comes again."""
    first = table.column(0)
    if usual.are_bare(first, layout.header[0] if layout.header else ""):
        return table
    first = pc.utf8_trim_whitespace(first)
    odd = pc.or_(pc.starts_with(first, "#"), pc.is_in(first, pa.array(["", *(layout.header or [])[:1]], first.type)))
    rows, keep = np.flatnonzero(odd.to_numpy()), np.ones(len(table), dtype=bool)
    for row, raw in zip(
        rows, zip(*(column.to_pylist() for column in table.filter(odd).columns), strict=True), strict=True
    ):
        cells = [cell.strip() for cell in raw]
        keep[row] = any(cells) and not is_comment(cells, layout) and cells != layout.header
    return table if keep.all() else table.filter(keep)
