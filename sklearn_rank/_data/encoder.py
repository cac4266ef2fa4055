"""The default transformer from a table of raw columns to a design matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils import Tags as EstimatorTags
from sklearn.utils.validation import check_is_fitted

from .parameters import integer, one_of
from .tables import as_pandas

_KINDS = one_of("number", "category", "text")
_WORD = r"(?u)\b\w\w+\b"


# It opts out of set_output, since sparse output cannot be a frame.
class FeatureEncoder(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Encode raw columns as sparse features, choosing by what each column holds.

    Numbers and dates are cut into bins of equal frequency. Categories are one-hot. Lists, and tags written as
    ``a|b``, are multi-hot. Strings that are mostly unique and of several words are free text, and get TF-IDF.
    An empty cell, or a value that `fit` did not see, sets no feature.

    Parameters
    ----------
    n_bins : int, default=10
        The most bins for a column of numbers.
    min_frequency : int, default=1
        Categories, tags and words in fewer rows than this are dropped.
    kinds : dict of column name to {"number", "category", "text"}, optional
        Overrides the choice, as for categories that are coded as numbers.

    Attributes
    ----------
    kinds_ : dict
        How each column is read.

    Examples
    --------
    >>> films = pd.DataFrame({"year": [1990, 2020, None], "genres": ["Epic|Noir", "Noir", ""]})
    >>> encoder = FeatureEncoder().fit(films)
    >>> encoder.get_feature_names_out().tolist()
    ['year<2020', 'year>=2020', 'genres=Epic', 'genres=Noir']
    >>> encoder.transform(films).toarray().tolist()
    [[1.0, 0.0, 1.0, 1.0], [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 0.0, 0.0]]
    """

    def __init__(self, n_bins: int = 10, min_frequency: int = 1, kinds: dict[Any, str] | None = None) -> None:
        self.n_bins = n_bins
        self.min_frequency = min_frequency
        self.kinds = kinds

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's kind, and its bins or vocabulary. `y` is ignored."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> sparse.csr_array:
        """`fit` and `transform`, reading each cell once."""
        integer(2, 100_000).check("n_bins", self.n_bins)
        integer(1).check("min_frequency", self.min_frequency)
        table, chosen = _as_table(X), self.kinds or {}
        _require_columns(table, list(chosen))
        self.kinds_ = {name: chosen.get(name) or _kind_of(column) for name, column in table.items()}
        learners: dict[str, Callable[[pd.Series], Any]] = {
            "number": lambda column: Bins.fit(column, self.n_bins),
            "category": lambda column: Tags.fit(column, self.min_frequency),
            "text": lambda column: Words.fit(column, self.min_frequency),
        }
        for name, kind in self.kinds_.items():
            _KINDS.check(f"kinds[{name!r}]", kind)
        encodings, blocks = zip(*(learners[kind](table[name]) for name, kind in self.kinds_.items()), strict=True)
        self._columns, self.n_features_in_ = dict(zip(self.kinds_, encodings, strict=True)), table.shape[1]
        return _joined(blocks)

    def transform(self, X: Any) -> sparse.csr_array:
        """The features of each row. Columns go by name."""
        check_is_fitted(self)
        table = _as_table(X)
        _require_columns(table, list(self._columns))
        return _joined([column.encode(table[name]) for name, column in self._columns.items()])

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """A name for each feature, such as ``genres=Noir`` or ``title:night``."""
        check_is_fitted(self)
        names = [name for column, encoding in self._columns.items() for name in encoding.names(column)]
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> EstimatorTags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


@dataclass(frozen=True)
class Bins:
    are_dates: bool
    edges: NDArray[np.float64]

    @classmethod
    def fit(cls, column: pd.Series, n_bins: int) -> tuple[Self, sparse.csr_array]:
        are_dates = column.dtype.kind == "M"
        values = cls(are_dates, np.empty(0))._numbers(column)
        values = values[~np.isnan(values)]
        edges = np.unique(values)
        if len(edges) > n_bins:
            quantiles = np.unique(np.quantile(values, np.arange(n_bins) / n_bins, method="higher"))
            # Where one value fills the lower bins, the next one starts a bin, so that the two differ.
            edges = quantiles if len(quantiles) == n_bins else np.union1d(quantiles, edges[:2])
        return (bins := cls(are_dates, edges[1:])), bins.encode(column)

    def _numbers(self, column: pd.Series) -> NDArray[np.float64]:
        try:
            if self.are_dates:
                column = (pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
            return np.asarray(pd.to_numeric(column).to_numpy(dtype=np.float64, na_value=np.nan))
        except (TypeError, ValueError) as error:
            raise ValueError(f"The column {column.name!r} is read as numbers, but: {error}. Clean it first.") from None

    def encode(self, column: pd.Series) -> sparse.csr_array:
        values = self._numbers(column)
        rows = np.flatnonzero(~np.isnan(values))
        return _indicators(rows, self.edges.searchsorted(values[rows], "right"), (len(column), len(self.edges) + 1))

    def names(self, column: Any) -> list[str]:
        edges = [str(pd.Timestamp(edge, unit="s")) if self.are_dates else f"{edge:.10g}" for edge in self.edges]
        if not edges:
            return [f"{column}"]
        inner = [f"{low}<={column}<{high}" for low, high in pairwise(edges)]
        return [f"{column}<{edges[0]}", *inner, f"{column}>={edges[-1]}"]


@dataclass(frozen=True)
class Tags:
    vocabulary: list[str]

    @classmethod
    def fit(cls, column: pd.Series, min_frequency: int) -> tuple[Self, sparse.csr_array]:
        counts, tags = _count_tags(column)
        kept = sorted(np.flatnonzero(counts.sum(axis=0) >= min_frequency), key=tags.__getitem__)
        return (own := cls(tags[kept].tolist())), own._select(counts, tags)

    def encode(self, column: pd.Series) -> sparse.csr_array:
        return self._select(*_count_tags(column))

    def _select(self, counts: sparse.csr_array, tags: NDArray[Any]) -> sparse.csr_array:
        rows, columns = counts.nonzero()
        codes = pd.Index(self.vocabulary, dtype=object).get_indexer(pd.Index(tags, dtype=object))[columns]
        return _indicators(rows[codes >= 0], codes[codes >= 0], (counts.shape[0], len(self.vocabulary)))

    def names(self, column: Any) -> list[str]:
        return [f"{column}={tag}" for tag in self.vocabulary]


@dataclass(frozen=True)
class Words:
    vocabulary: list[str]
    idf: NDArray[np.float64]

    @classmethod
    def fit(cls, column: pd.Series, min_frequency: int) -> tuple[Self, sparse.csr_array]:
        vectorizer = TfidfVectorizer(min_df=min_frequency, token_pattern=_WORD)
        try:
            matrix = sparse.csr_array(vectorizer.fit_transform(_texts(column))).sorted_indices()
        except ValueError:  # no word is frequent enough
            return cls([], np.empty(0)), sparse.csr_array((len(column), 0))
        return cls(vectorizer.get_feature_names_out().tolist(), vectorizer.idf_), matrix

    def encode(self, column: pd.Series) -> sparse.csr_array:
        if not self.vocabulary or not len(column):
            return sparse.csr_array((len(column), len(self.vocabulary)))
        vectorizer = TfidfVectorizer(vocabulary=self.vocabulary, token_pattern=_WORD)
        vectorizer.idf_ = self.idf
        return sparse.csr_array(vectorizer.transform(_texts(column)))

    def names(self, column: Any) -> list[str]:
        return [f"{column}:{word}" for word in self.vocabulary]


def _as_table(X: Any) -> pd.DataFrame:
    table = as_pandas(X)
    if table is None:
        if sparse.issparse(X) or np.ndim(array := np.asarray(X)) != 2:
            raise ValueError("FeatureEncoder needs a data frame or a dense table, not sparse data. Reshape your data.")
        table = pd.DataFrame(array)
    if not table.shape[1] or table.columns.has_duplicates:
        raise ValueError(f"The table needs columns of features, each with its own name, but has {list(table.columns)}.")
    return table.reset_index(drop=True).infer_objects()


def _require_columns(table: pd.DataFrame, names: list[Any]) -> None:
    if missing := [name for name in names if name not in table.columns]:
        raise ValueError(f"The table lacks the columns {missing}; it has {list(table.columns)}. Add or rename them.")


def _kind_of(column: pd.Series) -> str:
    held = pd.api.types.infer_dtype(column)
    if column.dtype.kind in "iufmM" or held in ("integer", "floating", "mixed-integer-float", "decimal"):
        return "number"
    if held != "string" or not column.str.contains(" ", regex=False).any():
        return "category"
    counts, tags = _count_tags(column)
    uses = counts.sum(axis=0)
    has_space = np.fromiter((" " in tag for tag in tags), dtype=bool, count=len(tags))
    return "text" if min(uses[uses == 1].sum(), uses[has_space].sum()) > uses.sum() / 2 else "category"


def _count_tags(column: pd.Series) -> tuple[sparse.csr_array, NDArray[Any]]:
    """How often each row has each tag, and the tags."""
    try:
        codes, cells = pd.factorize(column, use_na_sentinel=False)  # so that each distinct cell is parsed once
    except TypeError:  # lists cannot be hashed
        codes, cells = np.arange(len(column)), column
    parsed = list(map(_parse_cell, cells.tolist()))
    places, tags = pd.factorize(np.fromiter(chain.from_iterable(parsed), dtype=object))
    indptr = np.cumsum([0, *map(len, parsed)])
    return sparse.csr_array((np.ones(len(places)), places, indptr), (len(parsed), len(tags)))[codes], tags


def _joined(blocks: Any) -> sparse.csr_array:
    return sparse.csr_array(sparse.hstack(blocks, format="csr", dtype=np.float32))


def _parse_cell(cell: Any) -> list[str]:
    if isinstance(cell, str):
        return list(filter(None, map(str.strip, cell.split("|"))))
    tags = cell if np.iterable(cell) else [cell]
    present = [tag for tag in tags if isinstance(tag, str) or not pd.isna(tag)]
    # A column of integers turns into floats once a cell is empty, and must keep its tags.
    texts = [str(int(tag) if isinstance(tag, float) and tag.is_integer() else tag).strip() for tag in present]
    return [text for text in texts if text]


def _texts(column: pd.Series) -> list[str]:
    return [str(cell) if present else "" for cell, present in zip(column.tolist(), column.notna(), strict=True)]


def _indicators(rows: Any, columns: Any, shape: tuple[int, int]) -> sparse.csr_array:
    matrix = sparse.csr_array((np.ones(len(rows), dtype=np.float32), (rows, columns)), shape=shape)
    matrix.data[:] = 1  # a tag may be repeated
    return matrix
