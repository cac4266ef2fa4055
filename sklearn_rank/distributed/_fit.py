"""Fitting on a cluster, and where the fitted model's history lies."""

from copy import copy
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from .._data.intake import require_likes, require_rows
from .._data.interactions import Interactions
from .._data.outline import Outline
from .._data.signs import refuse_zeros_and_ones
from .._models.als.rows import both_sides
from .._models.base import Recommender
from .._models.signed_als import SignedALS
from .._models.solvers.pointwise import pointwise_solver
from .._models.tcmf import TCMF
from ._als import spread_sides
from ._cluster import current_client
from ._frames import Rows
from ._spread import Spread
from ._tcmf import SpreadSolver

Model = TypeVar("Model", bound=Recommender[Any])

both_sides.register(Spread, spread_sides)
pointwise_solver.register(Spread, SpreadSolver)


def fit(estimator: Model, X: Any, sample_weight: Any = None, *, X_val: Any = None, y_val: Any = None) -> Model:
    """Fit a `SignedALS` or a `TCMF` to rows that stay on the workers of the current Dask client.

    Parameters
    ----------
    estimator : SignedALS or TCMF
        It is fitted in place. Its side features and all vectors stay on this machine.
    X : Dask frame of (user, item) or (user, item, sign)
        In any order and any partitions.
    sample_weight : str or Dask series, optional
        A further column of `X` by name, or a series with the partitions of `X`.
    X_val, y_val : optional
        Validation rows in memory, as in the method `fit`.

    Returns
    -------
    estimator
        Its history stays on the cluster, and `recommend` fetches just the rows of the users asked for.
    """
    if not isinstance(estimator, SignedALS | TCMF):
        raise TypeError(
            f"Only SignedALS and TCMF can be fitted on a cluster, not {type(estimator).__name__}. Fit any other model "
            "on one machine; sklearn_rank.distributed.recommend takes them all. In place of a pipeline, turn ratings "
            "into signs in the frame itself."
        )
    estimator._check_parameters()
    if getattr(estimator, "solver", "sgd") != "sgd":
        raise ValueError("On a cluster, TCMF has only solver='sgd'. Set that, or fit on one machine.")
    rows = Rows(current_client(), X, sample_weight)
    return estimator._fit(rows.header, _history(rows), X_val, y_val)


def attach(estimator: Model, X: Any, sample_weight: Any = None) -> Model:
    """Give a model from `fit` its history again, after it was loaded, or its client was closed.

    Parameters
    ----------
    estimator : fitted SignedALS or TCMF
        It is changed in place.
    X, sample_weight
        Those that it was fitted to. Other rows are refused, if their ids or their counts differ.

    Returns
    -------
    estimator
    """
    outline = estimator._history
    if not isinstance(outline, Outline):
        return estimator
    history, warm = _history(Rows(current_client(), X, sample_weight)), outline.without_cold()
    facts = (
        (each.users.ids, each.items.ids, each.indptr, each.item_degrees, each.item_likes) for each in (history, warm)
    )
    if not all(map(np.array_equal, *facts)):
        raise ValueError(
            f"These {len(history):,} pairs are not the {len(outline):,} that the model was fitted to. Pass those; or, "
            "to learn from new rows, set warm_start=True and call sklearn_rank.distributed.fit."
        )
    return _with_history(estimator, history.with_ids_of(outline))


def gather(estimator: Model) -> Model:
    """A copy of a model from `fit` that holds its history itself, at 5 bytes a row, or 9 with weights.

    Parameters
    ----------
    estimator : fitted SignedALS or TCMF

    Returns
    -------
    estimator
        An ordinary model, which needs no cluster, and can be updated and saved whole.
    """
    history = estimator._history
    if isinstance(history, Outline):
        spread, everyone = Spread.require(history), np.arange(len(history.users), dtype=np.int32)
        history = spread.filled(everyone, *spread.client.compute(spread.rows_of(everyone)).result())
    return _with_history(copy(estimator), history)


def _history(rows: Rows) -> Spread:
    survey = rows.survey
    require_rows(survey.n_given, int(survey.user_rows.sum()))
    refuse_zeros_and_ones(survey.signs)
    history = Spread.of(survey.users, survey.items, rows.by_user())
    require_likes(history)
    return history


def _with_history(model: Model, history: Interactions) -> Model:
    stack = model._stack
    model._fitted = replace(stack, latest=stack.whole._replace(history=history), earlier=())
    return model
