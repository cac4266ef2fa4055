"""Samplers that look at the model, to find rivals that it has something to learn from.

Tables are laid out as in `machine`. Likes come as compressed rows, each in ascending order.
"""

from libc.math cimport expf, expm1, logf, sqrtf
from libc.stdint cimport int32_t, int64_t, uint64_t

from sklearn_rank._kernels.product cimport dot
from sklearn_rank._kernels.rng cimport MAX_TRIES, next_below, next_fraction
from sklearn_rank._kernels.simd cimport prefetch

import numpy as np


cdef inline Py_ssize_t count_up_to(const int32_t* values, Py_ssize_t n, Py_ssize_t limit) noexcept nogil:
    """How many of some ascending values are at most the limit."""
    cdef Py_ssize_t first = 0, half
    if n == 0:
        return 0
    while n > 1:
        half = n // 2
        first += half & -<Py_ssize_t>(values[first + half - 1] <= limit)
        n -= half
    return first + (values[first] <= limit)


cdef inline bint holds(const int32_t* values, Py_ssize_t n, Py_ssize_t value) noexcept nogil:
    cdef Py_ssize_t at = count_up_to(values, n, value)
    return at > 0 and values[at - 1] == value


def draw_violators(
    const int32_t[::1] users,
    const int32_t[::1] items,
    const int64_t[::1] like_indptr,
    const int32_t[::1] liked,
    const float[:, ::1] user_embeddings,
    const float[:, ::1] item_embeddings,
    int max_draws,
    uint64_t seed,
    int32_t[::1] rivals_out,
    int32_t[::1] draws_out,
):
    cdef Py_ssize_t n_items = item_embeddings.shape[0], step = item_embeddings.shape[1], row, first, rival
    cdef Py_ssize_t upcoming = next_below(&seed, n_items)
    cdef const float* user
    cdef float bar
    cdef int draw
    with nogil:
        for row in range(users.shape[0]):
            user, first = &user_embeddings[users[row], 0], like_indptr[users[row]]
            bar = dot(user, &item_embeddings[items[row], 0], step) - 1
            rivals_out[row], draws_out[row] = items[row], max_draws
            for draw in range(1, max_draws + 1):
                rival, upcoming = upcoming, next_below(&seed, n_items)
                prefetch(&item_embeddings[upcoming, 0])
                if dot(user, &item_embeddings[rival, 0], step) > bar and not holds(
                    &liked[first], like_indptr[users[row] + 1] - first, rival
                ):
                    rivals_out[row], draws_out[row] = <int32_t>rival, draw
                    break


cdef struct Lists:
    Py_ssize_t n_items
    const int64_t* indptr
    const int32_t* members
    const int32_t* n_positive
    const int32_t* absent_before
    const int32_t* tie_order


cdef inline Py_ssize_t item_at(const Lists* lists, Py_ssize_t feature, Py_ssize_t rank) noexcept nogil:
    """A feature's list is its positive members, then all items that lack it, then its negative members."""
    cdef Py_ssize_t first = lists.indptr[feature], n_members = lists.indptr[feature + 1] - first
    cdef Py_ssize_t among_absent = rank - lists.n_positive[feature], n_absent = lists.n_items - n_members
    if among_absent < 0:
        return lists.members[first + rank]
    if among_absent >= n_absent:
        return lists.members[first + rank - n_absent]
    return lists.tie_order[among_absent + count_up_to(lists.absent_before + first, n_members, among_absent)]


cdef inline Py_ssize_t absent_feature(
    const int32_t* present, Py_ssize_t n_present, Py_ssize_t n_features, uint64_t* seed
) noexcept nogil:
    cdef Py_ssize_t feature = next_below(seed, n_features - n_present), at
    for at in range(n_present):
        feature += present[at] <= feature
    return feature


cdef inline double accumulate_chances(float* weights, Py_ssize_t n_present, Py_ssize_t n_features) noexcept nogil:
    """Turn the present features' weights into running sums of their chances. Returns the total with the absent."""
    cdef double total = 0, squares = 0
    cdef float top = 0 if n_present < n_features else weights[0], inverse, running = 0
    cdef Py_ssize_t at
    for at in range(n_present):
        total += weights[at]
        squares += <double>weights[at] * weights[at]
        top = max(top, weights[at])
    squares = squares * n_features - total * total
    inverse = n_features / sqrtf(<float>squares) if squares > 1e-30 else 0
    for at in range(n_present):
        running += expf(max((weights[at] - top) * inverse, <float>-60))
        weights[at] = running
    return running + (n_features - n_present) * <double>expf(-max(top, <float>0) * inverse)


def draw_adaptive(
    const int32_t[::1] users,
    const int32_t[::1] items,
    const int64_t[::1] feature_indptr,
    const int32_t[::1] features,
    const float[::1] values,
    const float[:, ::1] feature_parameters,
    const float[:, ::1] user_embeddings,
    const int64_t[::1] list_indptr,
    const int32_t[::1] members,
    const int32_t[::1] n_positive,
    const int32_t[::1] absent_before,
    const int32_t[::1] tie_order,
    float rank_scale,
    uint64_t seed,
    int32_t[::1] rivals_out,
):
    cdef Py_ssize_t n_items = tie_order.shape[0], n_features = feature_parameters.shape[0]
    cdef Lists lists = Lists(n_items, &list_indptr[0], &members[0], &n_positive[0], &absent_before[0], &tie_order[0])
    cdef int32_t[::1] liked_by = np.full(n_items, -1, dtype=np.int32)
    cdef int32_t[::1] weighed_for = np.full(n_features, -1, dtype=np.int32)
    cdef float[::1] affinities = np.empty(n_features, dtype=np.float32)
    cdef float[::1] chances = np.empty(n_features, dtype=np.float32)
    cdef double within_list = -expm1(-n_items / <double>rank_scale), total, drawn
    cdef Py_ssize_t row, ahead = 0, first, n_present, at, chosen, feature, rank, rival
    cdef int32_t user
    cdef int _
    with nogil:
        for row in range(users.shape[0]):
            user, first = users[row], feature_indptr[items[row]]
            while ahead < users.shape[0] and users[ahead] == user:
                liked_by[items[ahead]] = user
                ahead += 1
            n_present = feature_indptr[items[row] + 1] - first
            for at in range(n_present):
                feature = features[first + at]
                if weighed_for[feature] != user:
                    weighed_for[feature] = user
                    affinities[feature] = dot(
                        &feature_parameters[feature, 0], &user_embeddings[user, 0], user_embeddings.shape[1]
                    )
                chances[at] = values[first + at] * affinities[feature]
            total = accumulate_chances(&chances[0], n_present, n_features)

            rivals_out[row] = items[row]
            for _ in range(MAX_TRIES):
                drawn, chosen = total * next_fraction(&seed), 0
                for at in range(min(n_present, n_features - 1)):
                    chosen += chances[at] <= drawn
                rank = min(<Py_ssize_t>(-rank_scale * logf(<float>(1 - within_list * next_fraction(&seed)))), n_items - 1)
                if chosen == n_present:
                    feature = absent_feature(&features[0] + first, n_present, n_features, &seed)
                    rival = item_at(&lists, feature, n_items - 1 - rank)
                else:
                    feature = features[first + chosen]
                    rival = item_at(&lists, feature, rank if values[first + chosen] > 0 else n_items - 1 - rank)
                if liked_by[rival] != user:
                    rivals_out[row] = <int32_t>rival
                    break
