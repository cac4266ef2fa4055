"""What every fitted recommender can do: predict, list and score."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Any, ClassVar, Generic

import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._data.ids import as_column
from .._data.intake import weighted_rows
from .._data.interactions import Interactions, collect
from .._data.parameters import Rule
from .._data.ratings import interaction_tags
from .._data.signs import read_signs, refuse_zeros_and_ones
from .._data.tables import Table, read_table
from .._kernels.memory import Floats, Indices
from .._ranking import lists
from .._ranking.scores import Ranker, ScoreBlock
from ..metrics import ranking_scorer
from .live.folding import Folder
from .live.stack import Snapshot, Stack, State
from .live.update import Update, read_later_features
from .rules import RULES


class Server(BaseEstimator, Generic[State], ABC):
    """A model supplies how to score pairs and blocks of codes."""

    _rules: ClassVar[dict[str, Rule]] = RULES
    __metadata_request__score: ClassVar[dict[str, bool]] = {"sample_weight": True}

    n_threads: int | None
    _fitted: Stack[State]

    @abstractmethod
    def _score_pairs(self, state: State, users: Indices, items: Indices) -> Floats:
        """One score a pair. The code of an unknown id is -1."""

    @abstractmethod
    def _score_block(self, state: State, users: Indices, out: Floats) -> None:
        """Write the users' scores for all items into the first columns of `out`."""

    @abstractmethod
    def _similarity(self, stack: Stack[State]) -> ScoreBlock:
        """What writes, for some items, how much each item is like them."""

    def _folder(self, history: Interactions, state: State, side: int) -> Folder:
        """What moves the vectors of the users (0) or the items (1) after a fit."""
        return Folder()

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
        stack = self._stack
        is_plain = exclude_seen and items is None and exclude is None and not exclude_self and on_unknown == "raise"
        if is_plain and type(users) is list and len(users) == 1 and type(k) is int and k > 0:
            history, state = stack.covering(users) if stack.earlier else stack.latest
            if (user := history.users.code_of(users[0])) >= 0:
                found = lists.recommend_one(history, partial(self._score_block, state), user, k)
                return pd.DataFrame(found._asdict(), copy=False) if as_frame else found
        if stack.earlier and users is not None:
            users = as_column(users, "user")  # it may be an iterator, and is read twice
        return lists.recommend(
            self._ranker_of(stack, stack.covering(users)),
            users,
            k,
            exclude_seen=exclude_seen,
            exclude_self=exclude_self,
            items=items,
            exclude=exclude,
            on_unknown=on_unknown,
            as_frame=as_frame,
        )

    def recommend_from(
        self,
        X: Any,
        y: Any = None,
        k: int = 10,
        *,
        sample_weight: Any = None,
        user_features: Any = None,
        exclude_seen: bool = True,
        exclude_self: bool = False,
        items: Any = None,
        exclude: Any = None,
        on_unknown: str = "raise",
        as_frame: bool = True,
    ) -> Any:
        """Lists for new users or sessions, from their rows, their features or both. The model does not change.

        A user with no feature, and no row that the model learns from, is unknown. Where the model knows an id, it
        uses that id's features, unless others are given, but never its training rows.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`; `X` may be None. Rows of items that the model does not know are passed over.
        user_features : frame or SideFeatures, optional
            They go through the fitted transformer.
        k, exclude_seen, exclude_self, items, exclude, on_unknown, as_frame
            As in `recommend`.

        Returns
        -------
        pandas.DataFrame or named tuple
            As from `recommend`, in ascending order of users.
        """
        stack, batch = self._stack, self._read_later(X, y, sample_weight)
        features = read_later_features(stack.latest.history, user_features, None)
        update = Update(stack, batch.within_items(stack.latest.history.items), features, forget=True)
        snapshot, usable = update.served(self._folder_of(stack, 0))
        return lists.recommend(
            self._ranker_of(stack, snapshot),
            None,
            k,
            exclude_seen=exclude_seen,
            exclude_self=exclude_self,
            items=items,
            exclude=exclude,
            on_unknown=on_unknown,
            as_frame=as_frame,
            usable=usable,
        )

    def similar_items(self, items: Any = None, k: int = 10) -> pd.DataFrame:
        """The items most like each of some items, best first, ties by id.

        The score is the cosine of the items' vectors; for `EASE` their weight, and for `Popularity` the cosine of
        their likes.

        Parameters
        ----------
        items : id or list of ids, optional
            By default, every item of the model.
        k : int, default=10

        Returns
        -------
        pandas.DataFrame
            With ``item``, ``similar``, ``score`` and ``rank`` (from 1).
        """
        stack = self._stack
        return lists.similar_items(Ranker(stack.latest.history, self._similarity(stack), self.n_threads), items, k)

    @property
    def users_(self) -> NDArray[Any]:
        return self._history.users.ids

    @property
    def items_(self) -> NDArray[Any]:
        return self._stack.latest.history.items.ids

    @property
    def _stack(self) -> Stack[State]:
        """All that serving needs. A call reads it once, since another thread may replace it."""
        if "_fitted" not in vars(self):  # check_is_fitted alone takes longer than a list for one user
            check_is_fitted(self, "_fitted")
        return self._fitted

    @property
    def _history(self) -> Interactions:
        return self._stack.whole.history

    @property
    def _state(self) -> State:
        return self._stack.whole.state

    def _checked(self, name: str) -> Any:
        """A parameter's value, if it is a valid one."""
        value = getattr(self, name)
        if name in self._rules:
            self._rules[name].check(name, value)
        return value

    def _ranker(self) -> Ranker:
        stack = self._stack
        return self._ranker_of(stack, stack.whole)

    def _ranker_of(self, stack: Stack[State], snapshot: Snapshot[State]) -> Ranker:
        block, pairs = partial(self._score_block, snapshot.state), partial(self._score_pairs, snapshot.state)
        return Ranker(snapshot.history, block, self.n_threads, pairs, stack.item_likes)

    def _read(self, X: Any, y: Any = None, *, accept_sparse: bool = False) -> Table:
        table = read_table(X, y, accept_sparse=accept_sparse)
        table.require_order(getattr(self, "feature_names_in_", None))
        return table

    def _codes(self, X: Any) -> tuple[State, Indices, Indices]:
        stack, table = self._stack, self._read(X)
        history, state = stack.covering(table.users[0])
        history.require_described(table.users[0], table.items[0])
        return state, *table.codes_in(history.users, history.items)

    def _read_later(self, X: Any, y: Any, sample_weight: Any) -> Interactions:
        """Rows that come after the fit, which need no like among them."""
        table, weights = weighted_rows(self._read([] if X is None else X, y, accept_sparse=True), sample_weight)
        signs = read_signs(table)
        if len(signs) and signs.min() == 0 and not self._stack.has_rows_without_opinion():
            refuse_zeros_and_ones(signs)
        return collect(table.users, table.items, signs, weights)

    def _folder_of(self, stack: Stack[State], side: int) -> Folder:
        if side not in stack.folders:
            stack.folders[side] = self._folder(*stack.whole, side)
        return stack.folders[side]

    def __sklearn_tags__(self) -> Tags:
        return interaction_tags(super().__sklearn_tags__())
