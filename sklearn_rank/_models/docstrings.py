"""Docstring entries that models share, so that each is written once."""

import re
from textwrap import indent
from typing import TypeVar

Model = TypeVar("Model", bound=type)

_ENTRIES = {
    "training": """\
init_scale : float
    The standard deviation of the starting vectors.
max_iter : int
    The most epochs to run.
tol : float or None
    Stop after `n_iter_no_change` epochs in which the loss falls by less than this share, or, with
    `early_stopping`, the validation score rises by less than this amount. None runs every epoch.
early_stopping : bool
    Stop by the validation score, and keep the best epoch. Without ``X_val``, `validation_fraction` of the
    pairs are held out for that.
scoring : str
    The validation metric, named as for `ranking_scorer`.
validation_fraction : float
n_iter_no_change : int
warm_start : bool
    Go on from the last fit for `max_iter` more epochs. New ids start at random.
n_threads : int, optional
    By default, the cores that this process may use, capped by ``OMP_NUM_THREADS``. It changes no result.
random_state : int or NumPy generator, optional
verbose : bool
    Show a progress bar.""",
    "features": """\
user_features, item_features : matrix, frame or SideFeatures, optional
    A sparse or dense matrix whose row i describes id i, a frame with a named index of ids, or a `SideFeatures`.
    An id with features and no interactions is scored from its features.
feature_alpha : float
    What a feature pays for its part of a vector, as a multiple of what its ids would pay themselves; more
    where the other side's ids have few rows. It does not weaken the predictions for ids without history.""",
    "steps": """\
learning_rate : float
optimizer : {"adagrad", "sgd"}
    With AdaGrad, each id's steps shrink from `learning_rate` as it learns. ``"sgd"`` keeps them at that rate, as the
    papers do, and needs a far lower one, such as 0.01.""",
    "likelihood": """\
alpha : float or "auto"
    The objective pays alpha / 2 times the squared norm of every vector. ``"auto"`` scales it to the noise
    level of the data.
bias_alpha : float
    The same for the biases.
learning_rate : float or "auto"
    AdaGrad's rate. ``"auto"`` suits the solver: 0.1 for exact, 0.4 for sampled and sgd, 1 for alternating.
fit_intercept : bool
    Add the log-odds of the base rate to every logit, so that the penalties shrink toward that rate.""",
    "all_pairs": """\
solver : {"auto", "exact", "sampled", "alternating"}
    ``"exact"`` sums over all users x items, tile by tile, and steps after each block of tiles. ``"sampled"``
    estimates the same sum from `n_negatives` unrated pairs a row. ``"auto"`` is exact up to 50 million pairs
    or 50 pairs a row. ``"alternating"`` is the paper's: the full gradient, for items and users in turn.
n_negatives : int
    Unrated pairs drawn for each row by the sampled solver.""",
    "attributes": """\
users_, items_ : ndarray
    The ids, in ascending order, which is the order of the arrays below.
user_factors_, item_factors_ : ndarray of shape (n_ids, n_components)
user_biases_, item_biases_ : ndarray of shape (n_ids,)
feature_weights_ : pandas.DataFrame
    A row for each feature, the most important first: its `side`, its name as `feature`, the `weight` that a
    unit of it adds to the bias, and its `importance`, the root mean square of what it adds to scores.
n_iter_ : int
    The epochs run, those before a warm start included.
loss_curve_ : list of float
    Each epoch's loss, per training pair.
validation_scores_ : list of float
    Each epoch's validation score; empty without validation rows.""",
    "likelihood_attributes": """\
alpha_ : float
solver_ : str
    The penalty and the solver that were used.
classes_ : ndarray
    The sign of each column of `predict_proba`.""",
}


def with_shared_entries(model: Model) -> Model:
    """Replace each line of the docstring that reads ``{name}`` by that entry."""
    if model.__doc__:
        model.__doc__ = re.sub(r"(?m)^( *)\{(\w+)\}$", lambda line: indent(_ENTRIES[line[2]], line[1]), model.__doc__)
    return model
