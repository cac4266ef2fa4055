"""What every recommender shares: reading input, prediction, lists and the default score."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._data.interactions import Interactions, held_out_interactions, training_interactions
from .._data.parameters import Rule
from .._data.ratings import interaction_tags, record_columns
from .._data.tables import read_table
from .._kernels.memory import Floats, Indices
from .._ranking import lists
from .._ranking.scores import Ranker
from ..metrics import ranking_scorer
from .rules import RULES


def store_parameters(estimator: BaseEstimator, arguments: dict[str, Any]) -> None:
    """All that a constructor does: keep each of its `locals()` as an attribute."""
    vars(estimator).update((name, value) for name, value in arguments.items() if value is not estimator)


class Recommender(BaseEstimator, ABC):
    """A model supplies how to learn from interactions, and how to score pairs and blocks of codes."""

    _rules: ClassVar[dict[str, Rule]] = RULES
    __metadata_request__score: ClassVar[dict[str, bool]] = {"sample_weight": True}

    n_threads: int | None
    _history: Interactions

    @abstractmethod
    def _learn(self, interactions: Interactions, validation: Interactions | None) -> dict[str, Any]:
        """The fitted attributes. They are set only afterwards, so a fit that fails changes nothing."""

    @abstractmethod
    def _score_pairs(self, users: Indices, items: Indices) -> Floats:
        """One score a pair. The code of an unknown id is -1."""

    @abstractmethod
    def _score_block(self, users: Indices, out: Floats) -> None:
        """Write the users' scores for all items into the first columns of `out`."""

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
        for name in self.get_params(deep=False):
            self._checked(name)
        table = read_table(X, y, accept_sparse=True)
        if self._continues():
            table.require_order(getattr(self, "feature_names_in_", None))
        interactions = training_interactions(table, sample_weight)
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

        fitted = self._learn(interactions, validation)
        self.__dict__.update(
            fitted, _history=interactions, users_=interactions.users.ids, items_=interactions.items.ids
        )
        record_columns(self, table, n_labels=int(y is not None))
        return self

    def predict(self, X: Any) -> Floats:
        """Score (user, item) rows; higher is better.

        Parameters
        ----------
        X : table of (user, item)
            A third column is ignored. An unknown id gets the model's prior.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        return self._score_pairs(*self._codes(X))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """NDCG@10 on test rows.

        Parameters
        ----------
        X : table of (user, item) or (user, item, sign)
        y : array-like, optional
            The signs, where `X` has two columns.
        sample_weight : ignored
            Metrics are unweighted.

        Returns
        -------
        float
        """
        return float(ranking_scorer("ndcg@10")(self, X, y))

    def recommend(
        self,
        users: Any = None,
        k: int = 10,
        *,
        exclude_seen: bool = True,
        exclude_self: bool = False,
        items: Any = None,
        exclude: Any = None,
        on_unknown: str = "raise",
        as_frame: bool = True,
    ) -> Any:
        """List each user's best items, best first, ties by id. A list may be shorter than `k`.

        Parameters
        ----------
        users : id or list of ids, optional
            By default, every user of the model.
        k : int, default=10
        exclude_seen : bool, default=True
            Leave out the user's training items, whatever their sign.
        exclude_self : bool, default=False
            In a social graph, leave out the item that has the user's own id.
        items : list of ids, optional
            Recommend only from these. Ids that the model does not know are passed over.
        exclude : list of ids, or table of (user, item), optional
            Items to leave out of every list, or pairs to leave out.
        on_unknown : {"raise", "popular"}, default="raise"
            ``"popular"`` serves an unknown user the most liked items, with NaN scores.
        as_frame : bool, default=True
            False returns a named tuple of arrays, which is quicker for serving.

        Returns
        -------
        pandas.DataFrame or named tuple
            With ``user``, ``item``, ``score`` and ``rank`` (from 1), in the order of `users`.
        """
        return lists.recommend(
            self._ranker(),
            users,
            k,
            exclude_seen=exclude_seen,
            exclude_self=exclude_self,
            items=items,
            exclude=exclude,
            on_unknown=on_unknown,
            as_frame=as_frame,
        )

    def _checked(self, name: str) -> Any:
        """A parameter's value, if it is a valid one."""
        value = getattr(self, name)
        if name in self._rules:
            self._rules[name].check(name, value)
        return value

    def _continues(self) -> bool:
        """Whether the next fit starts from the present one."""
        return getattr(self, "warm_start", False) and hasattr(self, "_history")

    def _fitted_history(self) -> Interactions:
        if not hasattr(self, "_history"):  # check_is_fitted alone takes longer than a list for one user
            check_is_fitted(self, "_history")
        return self._history

    def _ranker(self) -> Ranker:
        return Ranker(self._fitted_history(), self._score_block, self.n_threads)

    def _codes(self, X: Any) -> tuple[Indices, Indices]:
        history, table = self._fitted_history(), read_table(X)
        table.require_order(getattr(self, "feature_names_in_", None))
        history.require_described(table.users[0], table.items[0])
        return table.codes_in(history.users, history.items)

    def __sklearn_tags__(self) -> Tags:
        return interaction_tags(super().__sklearn_tags__())
