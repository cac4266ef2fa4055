"""Lists, written a piece at a time."""

import json
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from .._data.files import replacing, require_extra

_BY_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".parquet": "parquet", ".pq": "parquet"}
_FORMULA_STARTS = "=", "+", "-", "@", "\t", "\r"


def write_lists(pieces: Iterator[pd.DataFrame], path: str | None, kind: str | None) -> None:
    kind = kind or _BY_SUFFIX.get(Path(path or "").suffix.lower(), "csv")
    if kind == "parquet":
        require_extra("files", "Writing Parquet", "pyarrow")
        if path is None and sys.stdout.isatty():
            raise ValueError("Parquet is not for a terminal. Name a file with -o.")
    pieces = chain([next(pieces)], pieces)  # so that a bad argument is refused before anything is written
    with nullcontext(sys.stdout.buffer) if path is None else replacing(path) as file:
        if kind == "parquet":
            return _write_parquet(pieces, file)
        file.write(b"user,item,score,rank\n" * (kind == "csv"))
        for piece in pieces:
            file.write("".join(_lines(piece, is_csv=kind == "csv")).encode())


def _lines(piece: pd.DataFrame, *, is_csv: bool) -> Iterator[str]:
    """Each distinct id is spelled once. Nine digits give a float32 back exactly."""

    def spelled(ids: pd.Series) -> list[str]:
        codes, distinct = pd.factorize(ids)
        return list(
            np.array([(_as_cell if is_csv else _as_json)(raw) for raw in distinct.tolist()], dtype=object)[codes]
        )

    missing = "" if is_csv else "null"
    scores = [f"{score:.9g}" if score == score else missing for score in piece["score"].tolist()]
    line = "{},{},{},{}\n" if is_csv else '{{"user":{},"item":{},"score":{},"rank":{}}}\n'
    return map(line.format, spelled(piece["user"]), spelled(piece["item"]), scores, piece["rank"].tolist())


def _as_json(raw: Any) -> str:
    return json.dumps(raw, ensure_ascii=False)


def _as_cell(raw: Any) -> str:
    """A spreadsheet would run a cell that starts like a formula, so an apostrophe marks it as text."""
    text = f"'{raw}" if isinstance(raw, str) and raw.startswith(_FORMULA_STARTS) else str(raw)
    return '"{}"'.format(text.replace('"', '""')) if any(mark in text for mark in ',;"\n\r\t') else text


def _write_parquet(pieces: Iterator[pd.DataFrame], file: BinaryIO) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    def as_table(piece: pd.DataFrame) -> Any:
        # Strings, and integers past 64 bits, are written as text.
        texts = {name: "string" for name in ("user", "item") if piece[name].dtype.kind not in "iu"}
        return pa.Table.from_pandas(piece.astype(texts), preserve_index=False)

    first = as_table(next(pieces))
    with parquet.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], map(as_table, pieces)):
            writer.write_table(table)
