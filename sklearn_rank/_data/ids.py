"""Raw ids, and the dense codes that stand for them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Codes = NDArray[np.int32]

_FEW = 16  # ids, up to which a plain loop finds them sooner than NumPy can start


@dataclass(frozen=True, eq=False)
class IdIndex:
    """The distinct ids of the users, or of the items, in ascending order. An id's code is its position."""

    ids: NDArray[Any]
    role: str

    @cached_property
    def is_text(self) -> bool:
        return len(self.ids) > 0 and isinstance(self.ids[0], str)

    def __len__(self) -> int:
        return len(self.ids)

    def __reduce__(self) -> tuple[Any, ...]:
        return IdIndex, (self.ids, self.role)

    @cached_property
    def _code_of(self) -> dict[int | str, int]:
        return {raw: code for code, raw in enumerate(self.ids.tolist())}

    def locate(self, other: "IdIndex") -> Codes:
        """The code here of each id in `other`, or -1."""
        if other is self:
            return np.arange(len(self), dtype=np.int32)
        if not len(other) or not len(self):
            return np.full(len(other), -1, dtype=np.int32)
        if other.is_text != self.is_text:
            given, known = ("strings", "integers") if other.is_text else ("integers", "strings")
            raise ValueError(
                f"The {self.role} ids are {known}, such as {self.ids.item(0)!r}, but got {given}, such as "
                f"{other.ids.item(0)!r}. Convert them to {'str' if self.is_text else 'int'}."
            )
        if object in (self.ids.dtype, other.ids.dtype):
            return np.array([self._code_of.get(raw, -1) for raw in other.ids.tolist()], dtype=np.int32)
        # The cast may wrap, but NumPy compares mixed integer types exactly, which exposes that.
        codes = self.ids.searchsorted(other.ids.astype(self.ids.dtype)).clip(max=len(self) - 1)
        return np.where(self.ids[codes] == other.ids, codes, -1).astype(np.int32)

    def union(self, other: "IdIndex") -> "IdIndex":
        """These ids and the other's, in this one's type where they fit it."""
        new = other.ids[self.locate(other) < 0]
        if not len(new):
            return self
        if not len(self):
            return other
        fits = self.is_text or (
            self.ids.dtype != object
            and (limits := np.iinfo(self.ids.dtype)).min <= new.item(0) <= new.item(-1) <= limits.max
        )
        if not fits:
            return encode(np.concatenate([self.ids.astype(object), new.astype(object)]), self.role)[0]
        new = new.astype(self.ids.dtype)
        return IdIndex(np.insert(self.ids, self.ids.searchsorted(new), new), self.role)

    def take(self, codes: NDArray[Any]) -> "IdIndex":
        """Some of the ids, by ascending codes or a mask."""
        return IdIndex(self.ids[codes], self.role)

    def code_of(self, raw: Any) -> int:
        """Quickly; -1 also for anything but a plain int or str."""
        return self._code_of.get(raw, -1) if type(raw) in (int, str) else -1

    def find(self, ids: Any) -> Codes:
        """The code of each of some raw ids, or -1."""
        if isinstance(ids, list) and len(ids) <= _FEW:
            usual = str if self.is_text else int
            if all(type(raw) is usual for raw in ids):
                return np.array([self._code_of.get(raw, -1) for raw in ids], dtype=np.int32)
        index, codes = encode(as_column(ids, self.role), self.role)
        return self.locate(index)[codes]


def as_column(ids: Any, role: str) -> Any:
    """One id, or any collection of them, as a one-dimensional array."""
    if isinstance(ids, pd.Series | pd.Index):
        return ids.array
    if isinstance(ids, str | bytes) or not np.iterable(ids):
        ids = [ids.item() if isinstance(ids, np.ndarray) else ids]
    # Left to itself, NumPy would turn [1, "a"] into strings, and [1, 2**63] into floats.
    column = np.asarray(ids) if hasattr(ids, "__array__") else np.array(list(ids), dtype=object)
    if column.shape[1:] == (1,):
        return column[:, 0]
    if column.ndim != 1:
        raise ValueError(f"Expected a flat list of {role} ids, but got shape {column.shape}. Pass one column.")
    return column


def encode(column: Any, role: str) -> tuple[IdIndex, Codes]:
    """The distinct ids of a column, and the code of each row."""
    if isinstance(column, pd.arrays.NumpyExtensionArray):
        column = np.asarray(column)
    if isinstance(column, np.ndarray) and column.dtype.kind in "iu" and len(column):
        column = np.ascontiguousarray(column)
        if column.min() >= 0 and (largest := int(column.max())) < min(4 * len(column), 2**31):
            places, present = column.astype(np.intp, copy=False), np.zeros(largest + 1, dtype=bool)
            present[places] = True
            code_of = np.cumsum(present, dtype=np.int32) - 1
            return IdIndex(np.flatnonzero(present).astype(column.dtype), role), code_of.take(places)

    try:
        first_codes, distinct = pd.factorize(column)
    except TypeError as error:
        raise TypeError(f"Each {role} id in the argument must be a string or a whole number: {error}.") from None
    if len(first_codes) and first_codes.min() < 0:
        raise ValueError(
            f"The {role} id in row {first_codes.argmin()} is missing (NaN or None). Drop such rows, or fill in ids."
        )
    ids = _checked(np.asarray(distinct), role)
    order = np.argsort(ids) if ids.dtype != object else sorted(range(len(ids)), key=ids.tolist().__getitem__)
    code_of = np.empty(len(ids), dtype=np.int32)
    code_of[order] = np.arange(len(ids))
    return IdIndex(ids[order], role), code_of.take(first_codes)


def _checked(ids: NDArray[Any], role: str) -> NDArray[Any]:
    """Distinct ids as an integer array, or as objects that are all strings or all integers."""
    if ids.dtype.kind in "iu":
        return ids
    kind = "string" if ids.dtype.kind in "UT" else pd.api.types.infer_dtype(ids) if len(ids) else "integer"
    if kind == "string":
        return ids.astype(object)
    if kind not in ("integer", "floating", "mixed-integer-float"):
        examples = {type(raw).__name__: raw for raw in reversed(ids[:100_000].tolist())}
        found = " and ".join(f"{name}, such as {raw!r}" for name, raw in examples.items())
        raise ValueError(
            f"The {role} ids must be all integers or all strings, but got {found}. "
            "Convert the column to one of these, as with astype(str)."
        )
    if kind != "integer":
        floats = (
            ids if ids.dtype.kind == "f" else np.array([raw for raw in ids if isinstance(raw, float | np.floating)])
        )
        _require_exact(floats, role)
        if ids.dtype.kind == "f":
            return ids.astype(np.int64)
    integers = [int(raw) for raw in ids]
    low, high = min(integers, default=0), max(integers, default=0)
    fitting = (dtype for dtype in (np.int64, np.uint64) if np.iinfo(dtype).min <= low <= high <= np.iinfo(dtype).max)
    return np.array(integers, dtype=next(fitting, object))


def _require_exact(floats: NDArray[Any], role: str) -> None:
    limit = 2.0 ** (np.finfo(floats.dtype).nmant + 1)
    inexact = (floats != np.floor(floats)) | (np.abs(floats) >= limit)
    if inexact.any():
        raise ValueError(
            f"The {role} id {floats[inexact][0]} is not a whole number that {floats.dtype} holds exactly. "
            "Pass ids as integers or strings, in a data frame if another column has floats."
        )
