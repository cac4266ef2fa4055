"""Scores from factors: whole rows for ranking, single pairs for prediction."""

from libc.stdint cimport int32_t

from sklearn_rank._kernels.link cimport softmax_loss
from sklearn_rank._kernels.product cimport AHEAD, Strided, dot, fetch_row, multiply
from sklearn_rank._kernels.simd cimport *

N_LANES = LANES


cdef enum:
    PANELS = 4  # that one row takes at once, since it has too few sums of its own to hide their latency


cdef inline void score_one(const float* user, const float* panels, Py_ssize_t depth, float* out) noexcept nogil:
    cdef vec sums[2 * PANELS]
    cdef Py_ssize_t step
    cdef int part
    for part in range(2 * PANELS):
        sums[part] = vec_of(0)
    for step in range(depth):
        for part in range(2 * PANELS):
            sums[part] = vec_fma(
                vec_of(user[step]), vec_load(panels + ((part // 2 * depth + step) * 2 + part % 2) * LANES), sums[part]
            )
    for part in range(2 * PANELS):
        vec_store(out + part * LANES, sums[part])


def score_rows(const float[:, ::1] user_vectors, const float[:, :, ::1] item_panels, float[:, ::1] scores_out):
    cdef Py_ssize_t panel, done = 0, depth = item_panels.shape[1], width = 2 * LANES
    with nogil:
        while user_vectors.shape[0] == 1 and done + PANELS <= item_panels.shape[0]:
            score_one(&user_vectors[0, 0], &item_panels[done, 0, 0], depth, &scores_out[0, done * width])
            done += PANELS
        for panel in range(done, item_panels.shape[0]):
            multiply(
                user_vectors.shape[0], width, depth, Strided(&user_vectors[0, 0], user_vectors.shape[1], 1),
                &item_panels[panel, 0, 0], width, &scores_out[0, panel * width], scores_out.shape[1], False,
            )


def score_pairs(
    const float[:, ::1] user_vectors,
    const float[:, ::1] item_vectors,
    const int32_t[::1] users,
    const int32_t[::1] items,
    float[::1] scores_out,
):
    cdef Py_ssize_t row, at, depth = user_vectors.shape[1], whole = depth - depth % LANES
    cdef const float* user
    cdef const float* item
    cdef float score
    with nogil:
        for row in range(users.shape[0]):
            if row + AHEAD < users.shape[0]:
                fetch_row(&item_vectors[max(items[row + AHEAD], 0), 0], depth)
                fetch_row(&user_vectors[max(users[row + AHEAD], 0), 0], 1)
            user = &user_vectors[users[row] if users[row] >= 0 else user_vectors.shape[0] - 1, 0]
            item = &item_vectors[items[row] if items[row] >= 0 else item_vectors.shape[0] - 1, 0]
            score = dot(user, item, whole)
            for at in range(whole, depth):
                score += user[at] * item[at]
            scores_out[row] = score


def net_preference(float[:, ::1] like_logits, const float[:, ::1] dislike_logits, float dislike_cost):
    cdef vec logits[2]
    cdef vec nothing[2]
    cdef vec chances[2]
    cdef Py_ssize_t row, at
    nothing[0] = nothing[1] = vec_of(0)
    with nogil:
        for row in range(dislike_logits.shape[0]):
            at = 0
            while at < dislike_logits.shape[1]:
                logits[0], logits[1] = vec_load(&like_logits[row, at]), vec_load(&dislike_logits[row, at])
                softmax_loss(2, logits, vec_of(1), nothing, chances)
                vec_store(&like_logits[row, at], vec_fma(vec_of(-dislike_cost), chances[1], chances[0]))
                at += LANES


def two_steps(
    float[:, ::1] seen,
    const float[:, ::1] like_logits,
    const float[::1] lengths,
    float softness,
    float slope,
    float intercept,
    float dislike_cost,
):
    cdef vec score, size, soft, chance, logit, nothing = vec_of(0)
    cdef Py_ssize_t row, at
    with nogil:
        for row in range(seen.shape[0]):
            at = 0
            while at < lengths.shape[0]:
                # A hyperbola from 0 to the score. This form of it keeps its digits, and so the order, below 0.
                score = vec_load(&seen[row, at])
                soft = vec_fma(vec_load(&lengths[at]), vec_of(softness), vec_of(0.001))
                soft = vec_mul(soft, soft)
                size = vec_max(score, vec_sub(nothing, score))
                size = vec_add(size, vec_sqrt(vec_fma(score, score, soft)))
                score = vec_add(vec_max(nothing, score), vec_div(soft, vec_add(size, size)))
                logit = vec_fma(vec_load(&like_logits[row, at]), vec_of(slope), vec_of(intercept))
                softmax_loss(1, &logit, vec_of(1 + dislike_cost), &nothing, &chance)
                chance = vec_sub(chance, vec_of(dislike_cost))
                vec_store(&seen[row, at], vec_mul(vec_mul(score, vec_sqrt(vec_sqrt(score))), chance))
                at += LANES
