"""The exact gradient of the softmax likelihood over every (user, item) pair of a block, tile by tile."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from sklearn_rank._kernels.link cimport MAX_HEADS, Softmax, exponentiate, loss_and_slopes, target_of
from sklearn_rank._kernels.product cimport Strided, multiply
from sklearn_rank._kernels.simd cimport *

import numpy as np

from sklearn_rank._kernels.memory import aligned_empty

N_LANES = LANES

cdef enum:
    TILE = 96  # users and items a tile: whole register tiles at every width, and at home in the L2 cache
    MAX_VECS = 24  # in a row of a tile, at four lanes
    AREA = TILE * TILE

cdef struct Columns:  # what the link needs of a tile's items
    float masses[TILE]  # 1, or 0 past the last item; a user's own rows overwrite theirs for a moment
    float targets[MAX_HEADS][TILE]
    float biases[MAX_HEADS][TILE]
    float bias_slopes[MAX_HEADS][TILE]


cdef inline float link_row(
    int n_heads, float* cells, Py_ssize_t n_columns, Columns* columns, float bias, float* bias_slope
) noexcept nogil:
    """Turn one user's dot products into slopes, and return their loss."""
    cdef Softmax stages[MAX_VECS]
    cdef vec targets[MAX_HEADS]
    cdef vec slopes[MAX_HEADS]
    cdef vec loss = vec_of(0), total = vec_of(0)
    cdef Py_ssize_t part, at
    cdef int head
    # Two short loops, because the processor overlaps more rounds of each than of one long one.
    for part in range(n_columns // LANES):
        at = part * LANES
        for head in range(n_heads):
            stages[part].logits[head] = vec_add(
                vec_load(cells + head * AREA + at), vec_add(vec_load(&columns.biases[head][at]), vec_of(bias))
            )
        exponentiate(n_heads, &stages[part])
    for part in range(n_columns // LANES):
        at = part * LANES
        for head in range(n_heads):
            targets[head] = vec_load(&columns.targets[head][at])
        loss = vec_add(loss, loss_and_slopes(n_heads, &stages[part], vec_load(&columns.masses[at]), targets, slopes))
        for head in range(n_heads):
            vec_store(cells + head * AREA + at, slopes[head])
            vec_store(
                &columns.bias_slopes[head][at], vec_add(vec_load(&columns.bias_slopes[head][at]), slopes[head])
            )
            total = vec_add(total, slopes[head])
    bias_slope[0] += vec_sum(total)
    return vec_sum(loss)


def gradients(
    const int64_t[::1] indptr,
    const int32_t[::1] items,
    const float[::1] masses,
    const float[::1] targets,
    Py_ssize_t first_item,
    const float[::1] intercepts,
    const float[:, :, ::1] user_table,
    const float[:, :, ::1] item_table,
    float[:, :, ::1] user_slopes_out,
    float[:, :, ::1] item_slopes_out,
    bint for_users,
    bint for_items,
    Py_ssize_t n_components,
):
    cdef Py_ssize_t n_users = user_table.shape[0], n_items = item_table.shape[0]
    cdef Py_ssize_t step = user_table.shape[2], width = step - LANES
    cdef int n_heads = item_table.shape[1], head
    cdef int64_t[::1] cursors = np.array(indptr)
    cdef float[:, ::1] cells = aligned_empty((n_heads * TILE, TILE))
    cdef float[:, :, ::1] transposed = aligned_empty((n_heads, n_components, TILE))
    cdef Columns columns
    cdef Py_ssize_t left = 0, top, n_rows, n_columns, padded, user, column, component, row, stop
    cdef float* tile
    cdef double loss = 0
    cdef unsigned denormals
    with nogil:
        denormals = flush_denormals()
        memset(&user_slopes_out[0, 0, 0], 0, n_users * step * sizeof(float))
        memset(&item_slopes_out[0, 0, 0], 0, n_items * n_heads * step * sizeof(float))
        while left < n_items:
            n_columns = min(<Py_ssize_t>TILE, n_items - left)
            padded = (n_columns + LANES - 1) // LANES * LANES
            memset(&columns, 0, sizeof(columns))
            memset(&transposed[0, 0, 0], 0, n_heads * n_components * TILE * sizeof(float))
            for column in range(n_columns):
                columns.masses[column] = 1
                for head in range(n_heads):
                    columns.biases[head][column] = item_table[left + column, head, width] + intercepts[head]
                    for component in range(n_components):
                        transposed[head, component, column] = item_table[left + column, head, component]

            top = 0
            while top < n_users:
                n_rows = min(<Py_ssize_t>TILE, n_users - top)
                for head in range(n_heads):
                    multiply(
                        n_rows, padded, n_components, Strided(&user_table[top, 0, 0], step, 1),
                        &transposed[head, 0, 0], TILE, &cells[head * TILE, 0], TILE, False,
                    )
                for user in range(top, top + n_rows):
                    stop = cursors[user]
                    while stop < indptr[user + 1] and items[stop] - first_item < left + n_columns:
                        column = items[stop] - first_item - left
                        columns.masses[column] = masses[stop]
                        for head in range(n_heads):
                            columns.targets[head][column] = target_of(targets[stop], head, n_heads)
                        stop += 1
                    tile = &cells[user - top, 0]
                    if n_heads == 1:
                        loss += link_row(
                            1, tile, padded, &columns, user_table[user, 0, width], &user_slopes_out[user, 0, width]
                        )
                    else:
                        loss += link_row(
                            2, tile, padded, &columns, user_table[user, 0, width], &user_slopes_out[user, 0, width]
                        )
                    for row in range(cursors[user], stop):
                        column = items[row] - first_item - left
                        columns.masses[column] = 1
                        for head in range(n_heads):
                            columns.targets[head][column] = 0
                    cursors[user] = stop
                for head in range(n_heads):
                    tile = &cells[head * TILE, 0]
                    if for_users:
                        multiply(
                            n_rows, width, n_columns, Strided(tile, TILE, 1), &item_table[left, head, 0],
                            n_heads * step, &user_slopes_out[top, 0, 0], step, True,
                        )
                    if for_items:
                        multiply(
                            n_columns, width, n_rows, Strided(tile, 1, TILE), &user_table[top, 0, 0],
                            step, &item_slopes_out[left, head, 0], n_heads * step, True,
                        )
                top += TILE

            for column in range(n_columns):
                for head in range(n_heads):
                    item_slopes_out[left + column, head, width] = columns.bias_slopes[head][column]
            left += TILE
        restore_denormals(denormals)
    return loss
