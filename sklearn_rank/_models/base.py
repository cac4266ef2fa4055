"""How every recommender is fitted and updated."""

import threading
from abc import abstractmethod
from typing import Any, ClassVar, Self
from weakref import WeakKeyDictionary

from sklearn.base import BaseEstimator

from .._data.intake import held_out_interactions, require_likes, training_interactions
from .._data.interactions import Interactions
from .._data.ratings import record_columns
from .._data.tables import Table, read_table
from .live.folding import totals_by_sign
from .live.stack import Ledger, Snapshot, Stack, State
from .live.update import Update, read_later_features
from .serving import Server

_UPDATING: WeakKeyDictionary[Any, threading.Lock] = WeakKeyDictionary()  # apart, since a lock cannot be pickled


def store_parameters(estimator: BaseEstimator, arguments: dict[str, Any]) -> None:
    """All that a constructor does: keep each of its `locals()` as an attribute."""
    vars(estimator).update((name, value) for name, value in arguments.items() if value is not estimator)


class Recommender(Server[State]):
    """A model also supplies how to learn from interactions."""

    _refits_at: ClassVar[float] = 2  # times the pairs of the last full fit

    @abstractmethod
    def _learn(self, interactions: Interactions, validation: Interactions | None) -> dict[str, Any]:
        """The fitted attributes, with `_state`. They are set afterwards, so a failed fit changes nothing."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, *, X_val: Any = None, y_val: Any = None) -> Self:
        """Learn from likes and dislikes.

        Parameters
        ----------
        X : table of (user, item) or (user, item, sign), or a sparse users x items matrix
            Ids are integers or strings. Signs are 1 (like), -1 (dislike) and 0 (no opinion), or booleans.
            Without signs, every row is a like.
        y : array-like, optional
            The signs, where `X` has two columns.
        sample_weight : array-like, optional
            How much each row counts. A row of weight 0 is as if absent.
        X_val, y_val : optional
            Validation rows in the same form, scored after each epoch.

        Returns
        -------
        self
        """
        self._check_parameters()
        table = read_table(X, y, accept_sparse=True)
        return self._fit(table, training_interactions(table, sample_weight), X_val, y_val, int(y is not None))

    def _fit(self, table: Table, interactions: Interactions, X_val: Any, y_val: Any, n_labels: int = 0) -> Self:
        """Of the table, only the columns' names matter."""
        if self._continues():
            table.require_order(getattr(self, "feature_names_in_", None))
        interactions = interactions.with_features(
            *(getattr(self, f"{side}_features", None) for side in ("user", "item"))
        )
        validation = None
        if X_val is not None:
            rows = read_table(X_val, y_val, accept_sparse=True)
            rows.require_order(table.names)
            validation = held_out_interactions(rows)
        elif y_val is not None:
            raise ValueError("y_val was given without X_val. Pass the validation rows too.")

        self._refit(interactions, validation)
        record_columns(self, table, n_labels)
        return self

    def partial_fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, user_features: Any = None, item_features: Any = None
    ) -> Self:
        """Take in new rows, users, items and features, while other threads go on serving.

        Only the users and items that the update touches move. Once the pairs have doubled since the last full fit,
        the model is fitted again on all of them. On a model that is not fitted, this is `fit`.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`; `X` may be None, to bring in features alone. A like or dislike replaces the pair's old
            sign and weight.
        user_features, item_features : frame or SideFeatures, optional
            They go through the fitted transformer, and replace the features of the ids that they name.

        Returns
        -------
        self
        """
        with _UPDATING.setdefault(self, threading.Lock()):
            if "_fitted" not in vars(self):
                if user_features is not None or item_features is not None:
                    raise ValueError(
                        "The first features, which fit the transformer, are parameters of the model: "
                        "set_params(user_features=..., item_features=...)."
                    )
                return self.fit(X, y, sample_weight)
            stack, batch = self._stack, self._read_later(X, y, sample_weight)
            features = read_later_features(stack.latest.history, user_features, item_features)
            update = Update(stack, batch, features)
            update.require_described()
            if not len(update.history.users) and not any(features):
                return self
            if update.n_pairs() >= self._refits_at * stack.n_fitted:
                self._check_parameters()
                self._refit(require_likes(update.whole_history()), None)
            else:
                self._take_in(update, stack)
        return self

    def _refit(self, interactions: Interactions, validation: Interactions | None) -> None:
        self._keep(self._learn(interactions, validation), interactions, len(interactions))

    def _keep(self, fitted: dict[str, Any], history: Interactions, n_fitted: int) -> None:
        fitted["_fitted"] = Stack(Snapshot(history, fitted.pop("_state")), n_fitted)
        self.__dict__.update(fitted)

    def _take_in(self, update: Update[State], stack: Stack[State]) -> None:
        self._fitted = self._after_update(update.folded(stack.ledger or self._open_ledger(stack)))

    def _check_parameters(self) -> None:
        for name in self.get_params(deep=False):
            self._checked(name)

    def _continues(self) -> bool:
        """Whether the next fit starts from the present one."""
        return getattr(self, "warm_start", False) and "_fitted" in vars(self)

    def _open_ledger(self, stack: Stack[State]) -> Ledger:
        history = stack.whole.history
        totals = totals_by_sign(history.item_codes, history.signs, history.weights, len(history.items))
        folders = self._folder_of(stack, 0), self._folder_of(stack, 1)
        return Ledger(len(history), history.item_likes, totals, folders)

    def _after_update(self, stack: Stack[State]) -> Stack[State]:
        """For a model that keeps something other than vectors up to date."""
        return stack
