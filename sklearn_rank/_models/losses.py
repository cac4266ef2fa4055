"""Losses on the scores of (like, rival), which come as rows of two. Each returns its sum and its slopes."""

import numpy as np

from .._kernels.memory import Floats, side_by_side


def sigmoid(values: Floats) -> Floats:
    return (1 + np.tanh(values / 2)) / 2  # several times quicker than SciPy's expit on float32


def squared_error(scores: Floats, targets: Floats, weights: Floats) -> tuple[float, Floats]:
    errors = scores - targets
    slopes = errors * side_by_side(weights, weights)
    return float((slopes * errors).sum()) / 2, slopes


def logistic(scores: Floats, weights: Floats) -> tuple[float, Floats]:
    lags = scores[:, 1] - scores[:, 0]
    losses = np.maximum(lags, 0) + np.log(1 + np.exp(-np.abs(lags)))
    return _opposed(weights * losses, weights * sigmoid(lags))


def hinge(scores: Floats, weights: Floats) -> tuple[float, Floats]:
    losses = np.maximum(1 + scores[:, 1] - scores[:, 0], 0)
    return _opposed(weights * losses, weights * (losses > 0))


def _opposed(losses: Floats, rival_slopes: Floats) -> tuple[float, Floats]:
    return float(losses.sum()), side_by_side(-rival_slopes, rival_slopes)
