"""The default transformer from a table of raw columns to a design matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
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
        integer(2).check("n_bins", self.n_bins)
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
        self._columns = {name: learners[kind](table[name]) for name, kind in self.kinds_.items()}
        self.n_features_in_ = table.shape[1]
        return self

    def transform(self, X: Any) -> sparse.csr_array:
        """The features of each row. Columns go by name."""
        check_is_fitted(self)
        table = _as_table(X)
        _require_columns(table, list(self._columns))
        blocks = [column.encode(table[name]) for name, column in self._columns.items()]
        return sparse.csr_array(sparse.hstack(blocks, format="csr", dtype=np.float32))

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
    def fit(cls, column: pd.Series, n_bins: int) -> Self:
        are_dates = column.dtype.kind == "M"
        values = cls(are_dates, np.empty(0))._numbers(column)
        values = values[~np.isnan(values)]
        edges = np.unique(values)
        if len(edges) > n_bins:
            quantiles = np.unique(np.quantile(values, np.arange(n_bins) / n_bins, method="higher"))
            # Where one value fills the lower bins, the next one starts a bin, so that the two differ.
            edges = quantiles if len(quantiles) == n_bins else np.union1d(quantiles, edges[:2])
        return cls(are_dates, edges[1:])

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
    def fit(cls, column: pd.Series, min_frequency: int) -> Self:
        counts = _tags_of(column).value_counts()
        return cls(sorted(counts.index[counts >= min_frequency]))

    def encode(self, column: pd.Series) -> sparse.csr_array:
        tags = _tags_of(column)
        codes = pd.Index(self.vocabulary, dtype=object).get_indexer(tags)
        return _indicators(tags.index[codes >= 0], codes[codes >= 0], (len(column), len(self.vocabulary)))

    def names(self, column: Any) -> list[str]:
        return [f"{column}={tag}" for tag in self.vocabulary]


@dataclass(frozen=True)
class Words:
    vocabulary: list[str]
    idf: NDArray[np.float64]

    @classmethod
    def fit(cls, column: pd.Series, min_frequency: int) -> Self:
        try:
            vectorizer = TfidfVectorizer(min_df=min_frequency, token_pattern=_WORD).fit(_texts(column))
        except ValueError:  # no word is frequent enough
            return cls([], np.empty(0))
        return cls(vectorizer.get_feature_names_out().tolist(), vectorizer.idf_)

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
    if held != "string":
        return "category"
    tags = _tags_of(column)
    mostly_unique = (~tags.duplicated(keep=False)).mean() > 0.5
    return "text" if mostly_unique and tags.str.contains(" ", regex=False).mean() > 0.5 else "category"


def _tags_of(column: pd.Series) -> pd.Series:
    """A row for each tag, indexed by the row that has it."""
    try:
        codes, cells = pd.factorize(column, use_na_sentinel=False)  # so that each distinct cell is parsed once
    except TypeError:  # lists cannot be hashed
        codes, cells = np.arange(len(column)), column
    parsed = np.fromiter(map(_parse_cell, cells.tolist()), dtype=object, count=len(cells))
    return pd.Series(parsed[codes], index=column.index, dtype=object).explode().dropna()


def _parse_cell(cell: Any) -> list[str]:
    tags = cell.split("|") if isinstance(cell, str) else cell if np.iterable(cell) else [cell]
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
