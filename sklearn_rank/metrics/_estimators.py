"""Evaluation of a fitted estimator."""

from collections.abc import Iterable
from typing import Any

from .._data.intake import held_out_interactions
from .._data.tables import Table, read_table, refuse_sparse
from .._data.wrappers import transform_through, unwrap
from .._ranking.scores import Ranker
from ._protocol import Evaluation


def evaluate(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    metrics: str | Iterable[str] | None = None,
    candidates: str = "all",
    exclude_self: bool = False,
    per_user: bool = False,
    max_users: int | None = None,
    random_state: Any = 0,
) -> Any:
    """Rank each test user's candidates once, and compute every metric from that ranking.

    Parameters
    ----------
    estimator : fitted recommender, or a pipeline or search that ends in one
    X : table of (user, item) or (user, item, sign)
        The test rows. A pipeline's transformers are applied to them.
    y : array-like, optional
        The signs, where `X` has two columns.
    metrics : str or list of str, optional
        Any of ``auc``, ``signed_auc``, ``gauc``, and with a cutoff as in ``ndcg@10``: ``ndcg``,
        ``precision``, ``recall``, ``map``, ``mrr``, ``hit_rate``, ``ni``, ``bottom_precision``,
        ``bottom_hit_rate``, ``item_degree``, ``coverage``. By default NDCG, precision and recall at 10 and
        AUC; with test dislikes, also signed AUC, GAUC and NI@10.
    candidates : {"all", "test", "rated"}, default="all"
        The items in the training or test rows; only those in the test rows; or only the user's own test
        items. A user's training items are never candidates.
    exclude_self : bool, default=False
        In a social graph, leave each user out of their own candidates.
    per_user : bool, default=False
        Return each user's figures, not the means.
    max_users : int, optional
        Judge a random sample of at most this many test users, which saves time on large data.
    random_state : int or NumPy generator, default=0
        Draws that sample. With one integer, every model gets the same users.

    Returns
    -------
    dict or pandas.DataFrame
        The mean of each metric over the users for whom it is defined, or a frame indexed by user, with NaN
        where it is not.

    Examples
    --------
    >>> from sklearn_rank import Popularity
    >>> model = Popularity().fit([("ann", "tea"), ("bo", "tea"), ("bo", "jam"), ("cy", "egg")])
    >>> evaluate(model, [("cy", "tea", 1), ("cy", "jam", -1)], metrics=["precision@1", "ni@2"])
    {'precision@1': 1.0, 'ni@2': 0.5}
    """
    ranker, table = ranker_and_rows(estimator, X, y)
    evaluation = Evaluation(
        ranker.history,
        held_out_interactions(table),
        metrics,
        candidates,
        exclude_self,
        max_users=max_users,
        random_state=random_state,
    )
    return evaluation.frame(ranker) if per_user else evaluation.means(ranker)


def ranker_and_rows(estimator: Any, X: Any, y: Any) -> tuple[Ranker, Table]:
    """The model inside an estimator, and the test rows as that model sees them."""
    transformers, model = unwrap(estimator)
    if not hasattr(model, "_ranker"):
        raise TypeError(
            f"{type(model).__name__} is not a sklearn_rank model. Pass its scores or factors to evaluate_scores."
        )
    ranker = model._ranker()
    refuse_sparse(X)  # before a transformer can turn it into rows
    table = read_table(transform_through(transformers, X), y)
    table.require_order(getattr(model, "feature_names_in_", None))
    return ranker, table
