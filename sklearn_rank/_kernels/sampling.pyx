"""Draws items that a user has not rated, inside one block. Rows come sorted by user."""

from libc.stdint cimport int32_t, int64_t, uint64_t

from sklearn_rank._kernels.rng cimport MAX_TRIES, next_below, next_fraction

import numpy as np


def draw_rivals(
    const int32_t[::1] users,
    const int32_t[::1] items,
    const float[::1] signed_weights,
    Py_ssize_t first_item,
    Py_ssize_t n_items,
    uint64_t seed,
    int32_t[::1] rivals_out,
):
    # An item is stamped with the last user and sign that rated it, so nothing has to be erased.
    cdef int64_t[::1] stamps = np.full(n_items, -1, dtype=np.int64)
    cdef Py_ssize_t n_rows = users.shape[0], start = 0, stop, row, rival
    cdef int64_t stamp
    cdef int _
    with nogil:
        while start < n_rows:
            stop = start
            while stop < n_rows and users[stop] == users[start]:
                stamps[items[stop] - first_item] = 2 * start + (signed_weights[stop] > 0)
                stop += 1
            for row in range(start, stop):
                stamp = 2 * start + (signed_weights[row] > 0)
                for _ in range(MAX_TRIES):
                    rival = next_below(&seed, n_items)
                    if stamps[rival] != stamp:
                        rivals_out[row] = <int32_t>(first_item + rival)
                        break
                else:
                    rivals_out[row] = items[row]
            start = stop


def add_unrated(
    const int32_t[::1] users,
    const int32_t[::1] items,
    const float[::1] masses,
    const float[::1] targets,
    Py_ssize_t first_user,
    const float[::1] draws,
    Py_ssize_t first_item,
    const int32_t[::1] pool,
    const float[::1] inverse_chances,
    uint64_t seed,
    int32_t[::1] users_out,
    int32_t[::1] items_out,
    float[::1] masses_out,
    float[::1] targets_out,
):
    cdef int32_t[::1] stamps = np.full(inverse_chances.shape[0], -1, dtype=np.int32)
    cdef Py_ssize_t n_rows = users.shape[0], row = 0, stop, size = 0, place, item, n_draws, n_rated, credit, _
    cdef int32_t user
    cdef float each
    with nogil:
        for place in range(draws.shape[0]):
            user = <int32_t>(first_user + place)
            stop = row
            while stop < n_rows and users[stop] == user:
                stamps[items[stop] - first_item] = user
                stop += 1
            n_rated, n_draws = stop - row, <Py_ssize_t>(draws[place] + next_fraction(&seed))
            each = 1 / draws[place]
            # Rated rows are spread evenly among the drawn ones, so that a vector is not pulled one way for long.
            credit = next_below(&seed, n_rated + n_draws)
            for _ in range(n_rated + n_draws):
                users_out[size] = user
                credit += n_rated
                if credit >= n_rated + n_draws:
                    credit -= n_rated + n_draws
                    items_out[size], masses_out[size], targets_out[size] = items[row], masses[row], targets[row]
                    row += 1
                else:
                    item = pool[next_below(&seed, pool.shape[0])]
                    items_out[size], targets_out[size] = <int32_t>(first_item + item), 0
                    masses_out[size] = (stamps[item] != user) * each * inverse_chances[item]
                size += 1
    return size
