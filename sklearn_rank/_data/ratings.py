"""The transformer from ratings to signs."""

from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .parameters import FINITE, one_of
from .signs import learn_thresholds
from .tables import Table, matrix_to_triples, read_table


class RatingsToSigns(TransformerMixin, BaseEstimator):
    """Map (user, item, rating) rows to (user, item, sign) rows.

    Every row is kept, and two-column input passes through. The threshold defines what a like is, in the
    test rows too, so choose it by meaning and do not search over it.

    Parameters
    ----------
    threshold : "auto", "user_mean" or float, default="auto"
        ``"user_mean"``: the sign of the rating less the user's training mean, or the global mean for a new
        user. A number: at or above it is a like, below it a dislike. ``"auto"``: a scale with negative
        values keeps its own signs, booleans are likes and dislikes, a constant column is all likes, and just
        0 and 1 is an error. Any other scale uses the user mean, and the global mean for a user who gives one
        rating to everything.
    unrated : float, optional
        The rating that stands for "seen, but not rated". It becomes 0 and enters no mean.

    Attributes
    ----------
    thresholds_ : object
        The fitted rule.

    Examples
    --------
    >>> RatingsToSigns().fit_transform([(1, 10, 5), (1, 11, 3), (1, 12, 1)])[:, 2].tolist()
    [1, 0, -1]
    """

    def __init__(self, threshold: str | float = "auto", unrated: float | None = None) -> None:
        self.threshold = threshold
        self.unrated = unrated

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each user's threshold from the third column of `X`. `y` is ignored."""
        self._fit(read_table(X, accept_sparse=True))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """`fit` and `transform`, reading the ids once."""
        table = read_table(X, accept_sparse=True)
        self._fit(table)
        return self._with_signs(matrix_to_triples(X) if sparse.issparse(X) else X, table)

    def _fit(self, table: Table) -> None:
        (one_of("auto", "user_mean") | FINITE).check("threshold", self.threshold)
        (one_of(None) | FINITE).check("unrated", self.unrated)
        self.thresholds_ = learn_thresholds(table, self.threshold, self.unrated)
        record_columns(self, table)

    def transform(self, X: Any) -> Any:
        """Replace the ratings by signs. A frame gives a frame of the same library, anything else an array."""
        check_is_fitted(self)
        if sparse.issparse(X):
            X = matrix_to_triples(X)
        table = read_table(X)
        table.require_order(getattr(self, "feature_names_in_", None))
        return self._with_signs(X, table)

    def _with_signs(self, X: Any, table: Table) -> Any:
        if table.values is None:
            return X
        signs = self.thresholds_.signs(table)
        if isinstance(X, pd.DataFrame):
            signed = X.copy(deep=False)
            signed.isetitem(2, signs)
            return signed
        if isinstance(frame := nw.from_native(X, eager_only=True, pass_through=True), nw.DataFrame):
            column = nw.new_series(frame.columns[2], signs, backend=frame.implementation)
            return frame.with_columns(column).to_native()
        holds_signs = isinstance(X, np.ndarray) and X.dtype.kind in "if"
        rows = np.empty((len(table), 3), dtype=X.dtype if holds_signs else object)
        rows[:, 0], rows[:, 1], rows[:, 2] = table.columns[0], table.columns[1], signs
        return rows

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """The names of the columns, which do not change."""
        check_is_fitted(self)
        default = getattr(self, "feature_names_in_", ["user", "item", "sign"][: self.n_features_in_])
        return np.asarray(default if input_features is None else input_features, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        return interaction_tags(super().__sklearn_tags__())


def record_columns(estimator: Any, table: Table, n_labels: int = 0) -> None:
    """Set scikit-learn's `n_features_in_` and `feature_names_in_`."""
    estimator.n_features_in_ = len(table.columns) - n_labels
    vars(estimator).pop("feature_names_in_", None)
    if table.names:
        estimator.feature_names_in_ = np.array(table.names, dtype=object)


def interaction_tags(tags: Tags) -> Tags:
    tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.sparse = True
    return tags
