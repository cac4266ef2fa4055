"""Plain NumPy versions of the kernels, in float64."""

import numpy as np
from scipy.special import logsumexp, softmax

BIAS, SQUARES, SHARE, PRIOR_BIAS = range(4)


def softmax_loss(logits, masses, targets):
    """Logits and targets have one more axis than masses, the last, for the heads."""
    with_zero = np.concatenate([logits, np.zeros_like(logits[..., :1])], axis=-1)
    loss = masses * logsumexp(with_zero, axis=-1) - (targets * logits).sum(axis=-1)
    return loss.sum(), masses[..., None] * softmax(with_zero, axis=-1)[..., :-1] - targets


def by_head(targets, n_heads):
    return targets[..., None] if n_heads == 1 else np.stack([targets.clip(0), (-targets).clip(0)], axis=-1)


def batches(n_rows, n_lanes):
    stretch = -(-n_rows // n_lanes)
    return [np.arange(step, n_rows, stretch) for step in range(stretch)]


def adagrad_steps(scalars, rows, squared_slopes, rate, adapts):
    steps = np.full_like(squared_slopes, rate)
    for lane, row in enumerate(rows if adapts else []):
        scalars[row, :, SQUARES] += squared_slopes[lane]
        steps[lane] = rate / np.sqrt(1 + scalars[row, :, SQUARES])
    return steps


def move_biases(scalars, rows, steps, slopes, penalties):
    for row, step, slope, penalty in zip(rows, steps, slopes, penalties, strict=True):
        pull = penalty * scalars[row, :, PRIOR_BIAS] - slope
        scalars[row, :, BIAS] = (scalars[row, :, BIAS] + step * pull) / (1 + step * penalty)


def moved(vectors, gradients, steps, penalties):
    return (vectors - steps[:, None] * gradients) / (1 + steps * penalties)[:, None]


def drift(vectors, priors, row, steps, penalties):
    if priors is not None:
        vectors[row] += (1 - 1 / (1 + steps * penalties))[:, None] * priors[row]


def pairwise_loss(users, items, rivals, signed, U, V, v_scalars, hinge):
    scores = (U[users] * (V[items] - V[rivals])).sum(axis=2) + v_scalars[items, :, BIAS] - v_scalars[rivals, :, BIAS]
    weights, signs = (np.abs(signed) * (items != rivals))[:, None], np.sign(signed)[:, None]
    if hinge:
        return (weights * (1 - signs * scores).clip(0)).sum(), -signs * weights * (signs * scores < 1), weights
    loss, slopes = softmax_loss(signs * scores, weights[:, 0], weights)
    return loss, signs * slopes, weights


def pairwise(n_lanes, users, items, rivals, signed, U, u_scalars, u_priors, V, v_scalars, v_priors, rate, *settings):
    user_alpha, item_alpha, rival_alpha, bias_alpha, hinge, learn_biases, adapts = settings
    total = 0
    for rows in batches(len(users), n_lanes):
        u, p, q = users[rows], items[rows], rivals[rows]
        loss, slopes, weights = pairwise_loss(u, p, q, signed[rows], U, V, v_scalars, hinge)
        total += loss
        u_steps = adagrad_steps(u_scalars, u, slopes**2, rate, adapts)
        p_steps = adagrad_steps(v_scalars, p, slopes**2, rate, adapts)
        q_steps = adagrad_steps(v_scalars, q, slopes**2, rate, adapts)
        if learn_biases:
            move_biases(v_scalars, p, p_steps, slopes, weights * bias_alpha)
            move_biases(v_scalars, q, q_steps, -slopes, weights * bias_alpha)
        for j, (slope, weight) in enumerate(zip(slopes, weights, strict=True)):
            U[u[j]], V[p[j]], V[q[j]] = (
                moved(U[u[j]], slope * (V[p[j]] - V[q[j]]), u_steps[j], weight * user_alpha),
                moved(V[p[j]], slope * U[u[j]], p_steps[j], weight * item_alpha),
                moved(V[q[j]], -slope * U[u[j]], q_steps[j], weight * rival_alpha),
            )
            drift(U, u_priors, u[j], u_steps[j], weight * user_alpha)
            drift(V, v_priors, p[j], p_steps[j], weight * item_alpha)
            drift(V, v_priors, q[j], q_steps[j], weight * rival_alpha)
    return total


def pointwise_loss(users, items, masses, targets, intercepts, U, u_scalars, V, v_scalars, squared):
    logits = (U[users] * V[items]).sum(axis=2) + u_scalars[users, :, BIAS] + v_scalars[items, :, BIAS] + intercepts
    if squared:
        errors = logits - targets[:, None]
        return (masses @ errors**2).sum() / 2, masses[:, None] * errors
    return softmax_loss(logits, masses, by_head(targets, len(intercepts)))


def pointwise(
    n_lanes, users, items, masses, targets, intercepts, U, u_scalars, u_priors, V, v_scalars, v_priors, *settings
):
    rate, alpha, bias_alpha, squared, adapts = settings
    total = 0
    for rows in batches(len(users), n_lanes):
        u, i = users[rows], items[rows]
        loss, slopes = pointwise_loss(
            u, i, masses[rows], targets[rows], intercepts, U, u_scalars, V, v_scalars, squared
        )
        total += loss
        u_shares, i_shares = u_scalars[u, :, SHARE], v_scalars[i, :, SHARE]
        i_steps = adagrad_steps(v_scalars, i, slopes**2, rate, adapts)
        u_steps = adagrad_steps(u_scalars, u, (slopes**2).sum(axis=1, keepdims=True), rate, adapts)
        move_biases(v_scalars, i, i_steps, slopes, i_shares * bias_alpha)
        move_biases(u_scalars, u, u_steps, slopes.sum(axis=1), u_shares * bias_alpha)
        for j, slope in enumerate(slopes):
            U[u[j]], V[i[j]] = (
                moved(U[u[j]], slope @ V[i[j]], u_steps[j], u_shares[j] * alpha),
                moved(V[i[j]], slope[:, None] * U[u[j]], i_steps[j], i_shares[j] * alpha),
            )
            drift(U, u_priors, u[j], u_steps[j], u_shares[j] * alpha)
            drift(V, v_priors, i[j], i_steps[j], i_shares[j] * alpha)
    return total


def all_pairs(masses, targets, intercepts, users, items, width):
    """From dense masses and targets. Returns the loss and both tables' slopes."""
    U, V = users[:, 0, :width], items[:, :, :width]
    logits = np.einsum("uk,ihk->uih", U, V) + users[:, :, width, None] + items[:, :, width] + intercepts
    loss, slopes = softmax_loss(logits, masses, by_head(targets, len(intercepts)))
    user_slopes, item_slopes = np.zeros_like(users), np.zeros_like(items)
    user_slopes[:, 0, :width], user_slopes[:, 0, width] = np.einsum("uih,ihk->uk", slopes, V), slopes.sum(axis=(1, 2))
    item_slopes[:, :, :width], item_slopes[:, :, width] = np.einsum("uih,uk->ihk", slopes, U), slopes.sum(axis=0)
    return loss, user_slopes, item_slopes


def factorization_machine(rows, intercept, weights, vectors):
    """By its definition: every pair of features, once."""
    return intercept + rows @ weights + np.einsum("ni,ij,nj->n", rows, np.triu(vectors @ vectors.T, 1), rows)


def adaptive_chances(design, likes, item, affinities, popularity_order, rank_scale):
    """The chance of each item to be the rival, by Algorithm 1 with every list written out."""
    weights = design[item] * affinities
    of_features = softmax((weights - weights.mean()) / weights.std())
    chances = np.zeros(len(design))
    for feature, chance in enumerate(of_features):
        ranked = popularity_order[np.argsort(-design[popularity_order, feature], kind="stable")]
        by_rank = softmax(-np.arange(len(design)) / rank_scale)
        chances[ranked if design[item, feature] > 0 else ranked[::-1]] += chance * by_rank
    chances[likes] = 0
    return chances / chances.sum()


def top_k(scores, k):
    order = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    return np.where(np.isnan(np.take_along_axis(scores, order, axis=1)), -1, order)


def count_ranks(scores, items, signs):
    own = scores[items][:, None]
    groups = scores, scores[items[signs > 0]], scores[items[signs < 0]]
    return np.array([[(among > own).sum(axis=1), (among == own).sum(axis=1)] for among in groups])


def numeric_gradient(loss, array, cells):
    """Central differences of loss() at some cells of an array that it reads."""
    slopes = []
    for cell in cells:
        value = array[cell]
        array[cell] = value + 1e-6
        higher = loss()
        array[cell] = value - 1e-6
        slopes.append((higher - loss()) / 2e-6)
        array[cell] = value
    return np.array(slopes)


def row_minimum(table, weights, diagonal, pull, signs=None, offsets=None):
    """The x that minimises x . (diagonal * x) / 2 - pull . x plus the entries' losses, and those losses there."""
    x = np.zeros(table.shape[1])
    for _ in range(30):
        if signs is None:
            slopes, curvatures, losses = table @ x - 1, np.ones(len(table)), (table @ x - 1) ** 2 / 2
        else:
            logits = table @ x + offsets
            chances = 1 / (1 + np.exp(-logits))
            parts = chances - (signs > 0), chances * (1 - chances), np.logaddexp(0, -signs * logits)
            slopes, curvatures, losses = (part * (signs != 0) for part in parts)
        hessian = np.diag(diagonal) + (table.T * weights * curvatures) @ table
        x -= np.linalg.solve(hessian, diagonal * x - pull + table.T @ (weights * slopes))
    return x, weights @ losses


def two_steps(seen, logits, lengths, softness, slope, intercept, dislike_cost):
    likes = 1 / (1 + np.exp(-slope * logits - intercept))
    return ((seen + np.hypot(seen, softness * lengths + 0.001)) / 2) ** 1.25 * (likes - dislike_cost * (1 - likes))
