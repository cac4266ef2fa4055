"""Which column is which, and what its cells stand for."""

import re
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._data.ids import encode
from . import usual
from .sheets import Sheet
from .vocabulary import NAMES, WORDS, as_number, find_respelt_integer, is_integer, is_spreadsheet_error, plain


def find_column(sheet: Sheet, role: str, wanted: Any, option: str, taken: list[Any]) -> int | None:
    """The position of the column that is asked for, or else of the one with a usual name."""
    header = sheet.header or []
    if isinstance(wanted, int | np.integer) and not isinstance(wanted, bool):
        if not 0 <= wanted < len(sheet.columns):
            raise ValueError(
                f"{option}={wanted} is no position among its {len(sheet.columns)} columns, which count from 0."
            )
        return int(wanted)
    if wanted is not None and wanted in header and header.count(wanted) == 1:
        return header.index(wanted)
    for names in NAMES[role] if wanted is None else [{plain(str(wanted))}]:
        found = [at for at, name in enumerate(header) if plain(name) in names and at not in taken]
        if len(found) > 1:
            raise ValueError(
                f"{' and '.join(repr(header[at]) for at in found)} could each be the {role}. Choose one with {option}=."
            )
        if found:
            return found[0]
    if wanted is not None:
        have = f"its columns are {header}" if header else "it has no header"
        raise ValueError(f"it has no column {wanted!r}: {have}. Give {option}= one of its names, or a position from 0.")
    return None


def label(sheet: Sheet, at: int) -> str:
    return repr(sheet.header[at]) if sheet.header else f"column {at}"


def read_ids(sheet: Sheet, at: int, role: str) -> Any:
    column = sheet.columns[at]
    if not sheet.is_text:
        if column.null_count:
            row = pc.index(pc.is_null(column), True).as_py()
            raise ValueError(f"{sheet.place_of(row)} has no {role}. Fill it in, or remove it.")
        ids, codes = encode(column.to_pandas().array, role)
        return ids.ids[codes]
    if (integers := usual.as_integers(column)) is not None:
        return integers
    if re.search(r"[^\d\s.,eE+-]", column[0].as_py()) and usual.are_bare(column):
        return column.to_pandas().array
    texts, codes = distinct_texts(column)
    _refuse(
        sheet,
        codes,
        texts,
        lambda text: not text or is_spreadsheet_error(text),
        lambda _: f"has no {role}. Fill it in, or remove it.",
    )
    _refuse(
        sheet,
        codes,
        texts,
        lambda text: "\n" in text,
        lambda _: f"opens a quote that runs on to the next line. Keep the {role} on one.",
    )
    if all(map(is_integer, texts)):
        ids, places = encode(np.array([int(text) for text in texts], dtype=object), role)
        return ids.ids[places][codes]
    if respelt := find_respelt_integer(texts):
        warnings.warn(
            f"The {role} ids are read as text, since {respelt!r} is not a plain integer, and so match no integer id "
            "elsewhere. If they are meant as integers, save them without decimals or separators.",
            stacklevel=1,
        )
    return pd.Series(texts).array.take(codes)


def read_values(sheet: Sheet, at: int) -> np.ndarray:
    """Numbers as they are, and words as signs."""
    column = sheet.columns[at]
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        values = column.to_numpy()
        if np.isfinite(values).all():
            return np.asarray(values)
    if (values := usual.as_decimals(column)) is not None:
        return _whole_if_possible(values)
    texts, codes = distinct_texts(column)
    numbers, signs = [as_number(text) for text in texts], [WORDS.get(plain(text)) for text in texts]
    counts = np.bincount(codes, minlength=len(texts))
    are_words = counts[[sign is not None for sign in signs]].sum() > len(codes) / 2
    meaning = dict(zip(texts, signs if are_words else numbers, strict=True))

    def problem(text: str) -> str:
        if re.fullmatch(r"[+-]?\d+,\d{3}", text):
            return f"has the value {text!r}, whose comma could mark decimals or thousands. Write it without."
        expected = "a word such as like or dislike" if are_words else "a number"
        return (
            f"has {repr(text[:60]) if text else 'nothing'} in {label(sheet, at)}, not {expected}. Mend or "
            "remove it, choose another column with value=, or make every row a like with value=False."
        )

    _refuse(sheet, codes, texts, lambda text: meaning[text] is None, problem)
    return np.asarray(_whole_if_possible(np.array([meaning[text] for text in texts], dtype=np.float64))[codes])


def _whole_if_possible(values: np.ndarray) -> np.ndarray:
    if (values[:1000] % 1).any() or max(values.max(), -values.min()) >= 2**53:
        return values
    whole = values.astype(np.int64)
    return whole if np.array_equal(whole, values) else values


def distinct_texts(column: pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    """Each cell's text is worked on once, however often it comes."""
    coded = pc.dictionary_encode(pc.fill_null(column.cast(pa.large_string()), "")).combine_chunks()
    return [_unpadded(text) for text in coded.dictionary.to_pylist()], coded.indices.to_numpy()


def _unpadded(text: str) -> str:
    bare = text.strip()
    is_quoted = (
        text[:1].isspace() and len(bare) > 1 and bare[0] == bare[-1] == '"'
    )  # the parser missed it, for the space
    return bare[1:-1] if is_quoted else bare


def _refuse(
    sheet: Sheet, codes: np.ndarray, texts: list[str], is_bad: Callable[[str], bool], problem: Callable[[str], str]
) -> None:
    bad = np.fromiter(map(is_bad, texts), dtype=bool, count=len(texts))
    if bad.any():
        row = int(bad[codes].argmax())
        raise ValueError(f"{sheet.place_of(row)} {problem(texts[codes[row]])}")
