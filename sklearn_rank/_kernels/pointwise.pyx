"""Stochastic descent on single (user, item) pairs, by the softmax likelihood or by squared error."""

from libc.stdint cimport int32_t

from sklearn_rank._kernels.link cimport MAX_HEADS, softmax_loss, target_of
from sklearn_rank._kernels.sgd cimport *
from sklearn_rank._kernels.simd cimport *

N_LANES = LANES


cdef struct Problem:
    Py_ssize_t n_rows, width
    const int32_t* users
    const int32_t* items
    const float* masses
    const float* targets
    const float* intercepts
    float* user_vectors
    float* user_scalars
    float* item_vectors
    float* item_scalars
    const float* user_priors
    const float* item_priors
    float rate, alpha, bias_alpha
    bint squared, adapts


cdef inline void move_vectors(
    int n_heads, Lanes* users, Lanes* items, const float* slopes, int lane, Py_ssize_t width
) noexcept nogil:
    cdef float* user = users.vectors[lane]
    cdef float* item[MAX_HEADS]
    cdef vec user_pull[MAX_HEADS]
    cdef vec item_pull[MAX_HEADS]
    cdef vec item_keep[MAX_HEADS]
    cdef vec user_keep = vec_of(users.keep[lane]), of_user, of_item, moved
    cdef Py_ssize_t at = 0
    cdef int head
    for head in range(n_heads):
        item[head] = items[head].vectors[lane]
        user_pull[head] = vec_of(users.pull[lane] * slopes[head * LANES + lane])
        item_pull[head], item_keep[head] = vec_of(items[head].pull[lane]), vec_of(items[head].keep[lane])
    while at < width:
        of_user = vec_load(user + at)
        moved = vec_mul(user_keep, of_user)
        for head in range(n_heads):
            of_item = vec_load(item[head] + at)
            moved = vec_fma(user_pull[head], of_item, moved)
            vec_store(item[head] + at, vec_fma(item_pull[head], of_user, vec_mul(item_keep[head], of_item)))
        vec_store(user + at, moved)
        at += LANES


cdef inline double descend_heads(int n_heads, Problem job) noexcept nogil:
    cdef Py_ssize_t stretch = (job.n_rows + LANES - 1) // LANES, step, row
    cdef Lanes users
    cdef Lanes items[MAX_HEADS]
    cdef float present[LANES]
    cdef float masses[LANES]
    cdef float lane_targets[MAX_HEADS * LANES]
    cdef float lane_slopes[MAX_HEADS * LANES]
    cdef vec logits[MAX_HEADS]
    cdef vec targets[MAX_HEADS]
    cdef vec slopes[MAX_HEADS]
    cdef vec mass, error, square, user_square, user_slope, share, steps
    cdef int lane, head
    cdef double loss = 0
    for step in range(stretch):
        for lane in range(LANES):
            row = lane * stretch + step
            if row + 1 < job.n_rows:
                fetch_ahead(job.item_vectors, job.items[row + 1], n_heads * job.width)
            present[lane] = row < job.n_rows
            row = min(row, job.n_rows - 1)
            masses[lane] = job.masses[row]
            point(&users, lane, job.user_vectors, job.user_scalars, job.users[row], job.width)
            for head in range(n_heads):
                point(
                    &items[head], lane, job.item_vectors, job.item_scalars,
                    <Py_ssize_t>job.items[row] * n_heads + head, job.width,
                )
                lane_targets[head * LANES + lane] = target_of(job.targets[row], head, n_heads)

        for head in range(n_heads):
            logits[head] = vec_add(vec_add(gather(&users, BIAS), gather(&items[head], BIAS)), vec_of(job.intercepts[head]))
            logits[head] = vec_add(logits[head], dots(&users, &items[head], NULL, job.width))
            targets[head] = vec_mul(vec_load(lane_targets + head * LANES), vec_load(present))
        mass = vec_mul(vec_load(masses), vec_load(present))
        if n_heads == 1 and job.squared:
            error = vec_sub(logits[0], targets[0])
            slopes[0] = vec_mul(mass, error)
            loss += vec_sum(vec_mul(slopes[0], error)) / 2
        else:
            loss += vec_sum(softmax_loss(n_heads, logits, mass, targets, slopes))

        user_square = user_slope = vec_of(0)
        for head in range(n_heads):
            vec_store(lane_slopes + head * LANES, slopes[head])
            square = vec_mul(slopes[head], slopes[head])
            user_square, user_slope = vec_add(user_square, square), vec_add(user_slope, slopes[head])
            share = vec_mul(gather(&items[head], SHARE), vec_load(present))
            steps = adagrad_steps(&items[head], square, job.rate, job.adapts)
            plan(&items[head], steps, slopes[head], vec_mul(share, vec_of(job.alpha)))
            move_biases(&items[head], steps, slopes[head], vec_mul(share, vec_of(job.bias_alpha)))
        share = vec_mul(gather(&users, SHARE), vec_load(present))
        steps = adagrad_steps(&users, user_square, job.rate, job.adapts)
        plan(&users, steps, vec_of(1), vec_mul(share, vec_of(job.alpha)))
        move_biases(&users, steps, user_slope, vec_mul(share, vec_of(job.bias_alpha)))
        for lane in range(LANES):
            move_vectors(n_heads, &users, items, lane_slopes, lane, job.width)
            drift(&users, lane, job.user_vectors, job.user_priors, job.width)
            for head in range(n_heads):
                drift(&items[head], lane, job.item_vectors, job.item_priors, job.width)
    return loss


def descend(
    const int32_t[::1] users,
    const int32_t[::1] items,
    const float[::1] masses,
    const float[::1] targets,
    const float[::1] intercepts,
    float[:, :, ::1] user_vectors,
    float[:, :, ::1] user_scalars,
    const float[:, :, ::1] user_priors,
    float[:, :, ::1] item_vectors,
    float[:, :, ::1] item_scalars,
    const float[:, :, ::1] item_priors,
    float rate,
    float alpha,
    float bias_alpha,
    bint squared,
    bint adapts=True,
):
    if users.shape[0] == 0:
        return 0.0
    cdef Problem job = Problem(
        users.shape[0], user_vectors.shape[2], &users[0], &items[0], &masses[0], &targets[0], &intercepts[0],
        &user_vectors[0, 0, 0], &user_scalars[0, 0, 0], &item_vectors[0, 0, 0], &item_scalars[0, 0, 0],
        start_of(user_priors), start_of(item_priors), rate, alpha, bias_alpha, squared, adapts,
    )
    cdef double loss
    cdef unsigned denormals
    with nogil:
        denormals = flush_denormals()
        loss = descend_heads(1, job) if item_vectors.shape[1] == 1 else descend_heads(2, job)
        restore_denormals(denormals)
    return loss
