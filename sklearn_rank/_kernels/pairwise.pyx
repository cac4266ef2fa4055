"""Stochastic descent on triples: a user, an item with an opinion, and a rival item."""

from libc.stdint cimport int32_t

from sklearn_rank._kernels.link cimport softmax_loss
from sklearn_rank._kernels.sgd cimport *
from sklearn_rank._kernels.simd cimport *

N_LANES = LANES


cdef inline void move_vectors(
    Lanes* users, Lanes* items, Lanes* rivals, int lane, Py_ssize_t width
) noexcept nogil:
    cdef float* user = users.vectors[lane]
    cdef float* item = items.vectors[lane]
    cdef float* rival = rivals.vectors[lane]
    cdef vec user_pull = vec_of(users.pull[lane]), user_keep = vec_of(users.keep[lane])
    cdef vec item_pull = vec_of(items.pull[lane]), item_keep = vec_of(items.keep[lane])
    cdef vec rival_pull = vec_of(rivals.pull[lane]), rival_keep = vec_of(rivals.keep[lane])
    cdef vec of_user, of_item, of_rival
    cdef Py_ssize_t at = 0
    while at < width:
        of_user, of_item, of_rival = vec_load(user + at), vec_load(item + at), vec_load(rival + at)
        vec_store(user + at, vec_fma(user_pull, vec_sub(of_item, of_rival), vec_mul(user_keep, of_user)))
        vec_store(item + at, vec_fma(item_pull, of_user, vec_mul(item_keep, of_item)))
        vec_store(rival + at, vec_fma(rival_pull, of_user, vec_mul(rival_keep, of_rival)))
        at += LANES


def descend(
    const int32_t[::1] users,
    const int32_t[::1] items,
    const int32_t[::1] rivals,
    const float[::1] signed_weights,
    float[:, :, ::1] user_vectors,
    float[:, :, ::1] user_scalars,
    const float[:, :, ::1] user_priors,
    float[:, :, ::1] item_vectors,
    float[:, :, ::1] item_scalars,
    const float[:, :, ::1] item_priors,
    float rate,
    float user_alpha,
    float item_alpha,
    float rival_alpha,
    float bias_alpha,
    bint hinge,
    bint learn_biases,
    bint adapts=True,
):
    cdef Py_ssize_t n_rows = users.shape[0], width = user_vectors.shape[2]
    cdef Py_ssize_t stretch = (n_rows + LANES - 1) // LANES, step, row
    cdef float* user_table = &user_vectors[0, 0, 0]
    cdef float* item_table = &item_vectors[0, 0, 0]
    cdef const float* user_prior_table = start_of(user_priors)
    cdef const float* item_prior_table = start_of(item_priors)
    cdef Lanes user_lanes, item_lanes, rival_lanes
    cdef float opinions[LANES]
    cdef vec weight, sign, margin, slope, against, square, shortfall, steps, zero = vec_of(0)
    cdef int lane
    cdef double loss = 0
    cdef unsigned denormals
    with nogil:
        denormals = flush_denormals()
        for step in range(stretch):
            for lane in range(LANES):
                row = lane * stretch + step
                if row + 1 < n_rows:
                    fetch_ahead(item_table, items[row + 1], width)
                    fetch_ahead(item_table, rivals[row + 1], width)
                # Spare lanes, and rows for which no rival was found, run at weight 0 and change nothing.
                opinions[lane] = signed_weights[row] if row < n_rows and rivals[row] != items[row] else 0
                row = min(row, n_rows - 1)
                point(&user_lanes, lane, user_table, &user_scalars[0, 0, 0], users[row], width)
                point(&item_lanes, lane, item_table, &item_scalars[0, 0, 0], items[row], width)
                point(&rival_lanes, lane, item_table, &item_scalars[0, 0, 0], rivals[row], width)

            sign = vec_sub(vec_greater(vec_load(opinions), zero), vec_greater(zero, vec_load(opinions)))
            weight = vec_mul(sign, vec_load(opinions))
            margin = vec_sub(gather(&item_lanes, BIAS), gather(&rival_lanes, BIAS))
            margin = vec_mul(sign, vec_add(margin, dots(&user_lanes, &item_lanes, &rival_lanes, width)))
            if hinge:
                shortfall = vec_max(zero, vec_sub(vec_of(1), margin))
                loss += vec_sum(vec_mul(weight, shortfall))
                slope = vec_sub(zero, vec_mul(weight, vec_greater(shortfall, zero)))
            else:
                loss += vec_sum(softmax_loss(1, &margin, weight, &weight, &slope))
            slope = vec_mul(sign, slope)
            against, square = vec_sub(zero, slope), vec_mul(slope, slope)

            steps = adagrad_steps(&user_lanes, square, rate, adapts)
            plan(&user_lanes, steps, slope, vec_mul(weight, vec_of(user_alpha)))
            steps = adagrad_steps(&item_lanes, square, rate, adapts)
            plan(&item_lanes, steps, slope, vec_mul(weight, vec_of(item_alpha)))
            if learn_biases:
                move_biases(&item_lanes, steps, slope, vec_mul(weight, vec_of(bias_alpha)))
            steps = adagrad_steps(&rival_lanes, square, rate, adapts)
            plan(&rival_lanes, steps, against, vec_mul(weight, vec_of(rival_alpha)))
            if learn_biases:
                move_biases(&rival_lanes, steps, against, vec_mul(weight, vec_of(bias_alpha)))
            for lane in range(LANES):
                move_vectors(&user_lanes, &item_lanes, &rival_lanes, lane, width)
                drift(&user_lanes, lane, user_table, user_prior_table, width)
                drift(&item_lanes, lane, item_table, item_prior_table, width)
                drift(&rival_lanes, lane, item_table, item_prior_table, width)
        restore_denormals(denormals)
    return loss
