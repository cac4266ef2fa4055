"""Objects to a JSON tree and back. A node is a JSON scalar, or a pair of a kind and its content."""

import dataclasses
import math
import zipfile
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline

from .._data.outline import Outline
from .._data.tables import as_pandas, checked_coo
from .foreign import freeze, thaw
from .schema import COLLECTIONS, ESTIMATORS, PRIVATE_STATE, RECORDS, TEXTS

_SCALARS = {str, int, float, bool, type(None)}
_KINDS = {cls: name for name, cls in (ESTIMATORS | RECORDS | COLLECTIONS).items()} | {
    cls: name for name, (cls, _) in TEXTS.items()
}
_GENERATORS = "MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"


class Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._arrays: dict[int, tuple[Any, list[Any]]] = {}  # holding each keeps its id from being used again

    def write(self, value: Any) -> Any:
        if type(value) in _SCALARS:
            return value
        if isinstance(value, Outline):
            return ["outline", self._fields(value.arguments())]
        if kind := _KINDS.get(type(value)):
            return [kind, self._content(kind, value)]
        match value:
            case np.ndarray():
                if id(value) not in self._arrays:
                    self._arrays[id(value)] = value, self._array(value)
                return self._arrays[id(value)][1]
            case np.generic():
                return [
                    "scalar",
                    [
                        value.dtype.str,
                        value.astype("i8").item() if value.dtype.kind in "mM" else self.write(value.item()),
                    ],
                ]
            case dict():
                return ["dict", self.write(list(value.items()))]
            case range():
                return self.write(np.asarray(value))
            case np.random.RandomState():
                return ["random state", self.write(value.get_state())]
            case np.random.Generator():
                return ["generator", self.write(value.bit_generator.state)]
            case pd.MultiIndex():
                return self.write(pd.RangeIndex(len(value)))  # such an index holds no ids
            case pd.Index() | pd.Series():
                index = value.index if isinstance(value, pd.Series) else None
                return ["series", self.write([value.name, value.array, index])]
            case pd.api.extensions.ExtensionArray():
                return self._column(value)
        if sparse.issparse(value):
            matrix = sparse.csr_array(value)
            return ["sparse", self.write([matrix.data, matrix.indices, matrix.indptr, matrix.shape])]
        if type(value) is Pipeline:
            return ["pipeline", self._fields({"steps": value.steps, "verbose": value.verbose})]
        if (frame := as_pandas(value)) is not None:
            return ["frame", self.write([frame.columns, frame.index, [column.array for _, column in frame.items()]])]
        if hasattr(value, "__array__"):
            return self.write(np.asarray(value))
        return ["foreign", self.write(freeze(value))]

    def _content(self, kind: str, value: Any) -> Any:
        if kind in TEXTS:
            return str(value)
        if kind in COLLECTIONS:
            return [self.write(each) for each in value]
        if kind in RECORDS:
            names = getattr(value, "_fields", None) or [field.name for field in dataclasses.fields(value)]
            return self._fields({name: getattr(value, name) for name in names})
        state = {name: each for name, each in vars(value).copy().items() if name.endswith("_") or name in PRIVATE_STATE}
        return {"parameters": self._fields(value.get_params(deep=False)), "state": self._fields(state)}

    def _fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {name: self.write(value) for name, value in fields.items()}

    def _array(self, array: np.ndarray) -> list[Any]:
        if array.dtype.kind not in "biufmM":
            return ["objects", [array.shape, [self.write(cell) for cell in array.ravel().tolist()]]]
        name = f"arrays/{len(self._archive.filelist)}"
        with self._archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as entry:
            entry.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        return ["array", [name, array.dtype.str, array.shape]]

    def _column(self, column: Any) -> Any:
        if isinstance(column, pd.Categorical):
            return ["categories", self.write([column.codes, column.categories, bool(column.ordered)])]
        if isinstance(dtype := pd.Series(column[:0]).dtype, np.dtype):
            return self.write(np.asarray(column))
        return ["column", self.write([np.asarray(column, dtype=object), str(dtype)])]


class Reader:
    def __init__(self, archive: zipfile.ZipFile, size: int, trusted: list[str]) -> None:
        self._archive, self._unread, self._trusted = archive, size, trusted
        self._arrays: dict[str, np.ndarray] = {}

    def entry(self, name: str) -> bytes:
        with self._open(name) as entry:
            return bytes(entry.read())

    def _open(self, name: str) -> Any:
        """Entries are not compressed, so together they cannot claim more memory than the file's size."""
        info = self._archive.getinfo(name)
        self._unread -= info.file_size
        if self._unread < 0 or info.compress_type != zipfile.ZIP_STORED:
            raise ValueError(f"{name} is compressed, or claims more bytes than the file has")
        return self._archive.open(info)

    def read(self, node: Any) -> Any:
        if type(node) in _SCALARS:
            return node
        kind, content = node
        if kind in TEXTS:
            return TEXTS[kind][1](content)
        if kind in COLLECTIONS:
            return COLLECTIONS[kind](map(self.read, content))
        if kind in RECORDS:
            return RECORDS[kind](**self._fields(content))
        if kind in ESTIMATORS:
            estimator, state = ESTIMATORS[kind](**self._fields(content["parameters"])), self._fields(content["state"])
            vars(estimator).update({name: state[name] for name in state if name.endswith("_") or name in PRIVATE_STATE})
            return estimator
        match kind:
            case "array":
                return self._array(*content)
            case "objects":
                return np.fromiter(map(self.read, content[1]), dtype=object, count=len(content[1])).reshape(content[0])
            case "scalar":
                return np.array(self.read(content[1])).astype(
                    np.dtype(content[0]).type if content[0][1] in "US" else _plain_type(content[0])
                )[()]
            case "pipeline":
                return Pipeline(**self._fields(content))
        return self._assemble(kind, self.read(content))

    def _assemble(self, kind: str, parts: Any) -> Any:
        match kind:
            case "dict":
                return dict(parts)
            case "random state":
                state = np.random.RandomState()
                state.set_state(parts)
                return state
            case "generator" if parts["bit_generator"] in _GENERATORS:
                bits = getattr(np.random, parts["bit_generator"])()
                bits.state = parts
                return np.random.Generator(bits)
            case "series":
                name, values, index = parts
                return (
                    pd.Index(values, values.dtype, name=name, tupleize_cols=False)
                    if index is None
                    else pd.Series(values, index, values.dtype, name)
                )
            case "categories":
                return pd.Categorical.from_codes(*parts)
            case "column":
                try:
                    return pd.array(*parts)
                except (TypeError, ImportError, NotImplementedError):  # a type that this pandas does not know by name
                    return parts[0]
            case "frame":
                names, index, columns = parts
                series = {at: pd.Series(column, dtype=column.dtype) for at, column in enumerate(columns)}
                return pd.DataFrame(series, pd.RangeIndex(len(index))).set_axis(names, axis=1).set_axis(index)
            case "sparse":
                matrix = sparse.csr_array(tuple(parts[:3]), parts[3])
                checked_coo(matrix)
                return matrix
            case "foreign":
                return thaw(parts, self._trusted)
        raise ValueError(f"it holds an unknown kind of object, {kind!r}")

    def _fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {name: self.read(node) for name, node in fields.items()}

    def _array(self, name: str, dtype: str, shape: list[int]) -> np.ndarray:
        if name not in self._arrays:
            if math.prod(shape) * _plain_type(dtype).itemsize != self._archive.getinfo(name).file_size:
                raise ValueError(f"{name} does not have the size of its shape, {shape}")
            with self._open(name) as entry:
                array = np.empty(shape, dtype)
                memory = array.reshape(-1).view(np.uint8).data
                for start in range(0, len(memory), 2**22):
                    piece = memory[start : start + 2**22]
                    piece[:] = entry.read(len(piece))
            self._arrays[name] = array.astype(array.dtype.newbyteorder("="), copy=False)
        return self._arrays[name]


def _plain_type(name: str) -> np.dtype:
    if (dtype := np.dtype(name)).kind not in "biufmM":
        raise ValueError(f"an array cannot hold {name!r}")
    return dtype
