"""Top-k lists and rank counts from rows of scores.

NaN marks a cell that is no candidate, since every comparison with it is false. Rows are padded with NaN to a
multiple of 64 cells.
"""

from libc.math cimport INFINITY, NAN, nextafterf
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from sklearn_rank._kernels.simd cimport *

import numpy as np

cdef enum:
    STRIDE = 4 * LANES
    N_GROUPS = 64  # of cells, whose maxima bound the k-th score
    MAX_PARTS = 16  # vectors that hold them, at four lanes
    MAX_SCANS = 400  # test items a user, beyond which a binary search beats a scan for each


def hide(float[:, ::1] scores, const int32_t[::1] owners, const int64_t[::1] indptr, const int32_t[::1] items):
    cdef Py_ssize_t row, at
    with nogil:
        for row in range(scores.shape[0]):
            if owners[row] >= 0:
                for at in range(indptr[owners[row]], indptr[owners[row] + 1]):
                    scores[row, items[at]] = NAN


def find_hidden(
    const int64_t[::1] test_indptr,
    const int32_t[::1] test_items,
    const int32_t[::1] owners,
    const int64_t[::1] indptr,
    const int32_t[::1] items,
    Py_ssize_t n_items,
    uint8_t[::1] found_out,
):
    cdef int32_t[::1] stamps = np.full(n_items, -1, dtype=np.int32)
    cdef Py_ssize_t row, at
    with nogil:
        for row in range(owners.shape[0]):
            if owners[row] >= 0:
                for at in range(indptr[owners[row]], indptr[owners[row] + 1]):
                    stamps[items[at]] = <int32_t>row
            for at in range(test_indptr[row], test_indptr[row + 1]):
                found_out[at] = stamps[test_items[at]] == row


cdef inline float below_top(const float* scores, Py_ssize_t n, Py_ssize_t k) noexcept nogil:
    """A value under the k-th best score, and close to it: the k-th best of the groups' maxima, less a hair."""
    if k > N_GROUPS:
        return -INFINITY
    cdef vec maxima[MAX_PARTS]
    cdef vec higher[MAX_PARTS]
    cdef float values[N_GROUPS]
    cdef float ranks[N_GROUPS]
    cdef Py_ssize_t at = 0
    cdef int part, group
    for part in range(N_GROUPS // LANES):
        maxima[part], higher[part] = vec_of(-INFINITY), vec_of(0)
    while at < n:
        for part in range(N_GROUPS // LANES):
            maxima[part] = vec_max(vec_load(scores + at + part * LANES), maxima[part])
        at += N_GROUPS
    for part in range(N_GROUPS // LANES):
        vec_store(values + part * LANES, maxima[part])
    for group in range(N_GROUPS):
        for part in range(N_GROUPS // LANES):
            higher[part] = vec_add(higher[part], vec_greater(vec_of(values[group]), maxima[part]))
    for part in range(N_GROUPS // LANES):
        vec_store(ranks + part * LANES, higher[part])
    cdef float bound = INFINITY
    for group in range(N_GROUPS):
        bound = min(bound, values[group] if ranks[group] < k else <float>INFINITY)
    return nextafterf(bound, -INFINITY)


cdef inline bint worse(float score, int32_t item, float other_score, int32_t other_item) noexcept nogil:
    return (score < other_score) | ((score == other_score) & (item > other_item))


cdef inline void sink(float* scores, int32_t* items, Py_ssize_t size, Py_ssize_t at, float score, int32_t item) noexcept nogil:
    """Place an entry at or under `at`, in a heap that has its worst entry first."""
    cdef Py_ssize_t child = 2 * at + 1
    while child < size:
        if child + 1 < size:
            child += worse(scores[child + 1], items[child + 1], scores[child], items[child])
        if not worse(scores[child], items[child], score, item):
            break
        scores[at], items[at] = scores[child], items[child]
        at, child = child, 2 * child + 1
    scores[at], items[at] = score, item


cdef inline void make_heap(float* scores, int32_t* items, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(size // 2 - 1, -1, -1):
        sink(scores, items, size, at, scores[at], items[at])


cdef Py_ssize_t select_best(
    const float* scores, Py_ssize_t n, Py_ssize_t k, float* best, int32_t* items
) noexcept nogil:
    """Fill a heap with up to k of the best cells, and return their number."""
    cdef float bar = below_top(scores, n, k)
    cdef Py_ssize_t at = 0, size = 0, item
    cdef unsigned passing
    while at < n:
        passing = vec_greater_bits(vec_load(scores + at), vec_of(bar))
        passing |= vec_greater_bits(vec_load(scores + at + LANES), vec_of(bar)) << LANES
        while passing:
            item = at + lowest_bit(passing)
            passing &= passing - 1
            if size < k:
                best[size], items[size] = scores[item], <int32_t>item
                size += 1
                if size == k:
                    make_heap(best, items, size)
                    bar = best[0]
            elif scores[item] > bar:
                sink(best, items, size, 0, scores[item], <int32_t>item)
                bar = best[0]
        at += 2 * LANES
    if size < k:  # minus infinity passes no bar, yet is a candidate
        for item in range(n):
            if size < k and scores[item] == -INFINITY:
                best[size], items[size] = scores[item], <int32_t>item
                size += 1
        make_heap(best, items, size)
    return size


cdef Py_ssize_t list_best(const float* scores, Py_ssize_t n, Py_ssize_t k, float* best, int32_t* items) noexcept nogil:
    cdef Py_ssize_t last, size = select_best(scores, n, k, best, items)
    cdef float score
    cdef int32_t item
    for last in range(size, k):
        best[last], items[last] = NAN, -1
    for last in range(size - 1, 0, -1):
        score, item = best[last], items[last]
        best[last], items[last] = best[0], items[0]
        sink(best, items, last, 0, score, item)
    return size


def top_k(const float[:, ::1] scores, int32_t[:, ::1] items_out, float[:, ::1] scores_out):
    cdef Py_ssize_t row
    with nogil:
        for row in range(scores.shape[0]):
            list_best(&scores[row, 0], scores.shape[1], items_out.shape[1], &scores_out[row, 0], &items_out[row, 0])


def top_k_of_one(
    float[:, ::1] scores, Py_ssize_t n_items, const int32_t[::1] seen, int32_t[::1] items_out, float[::1] scores_out
):
    cdef Py_ssize_t at
    for at in range(n_items, scores.shape[1]):
        scores[0, at] = NAN
    for at in range(seen.shape[0]):
        scores[0, seen[at]] = NAN
    return list_best(&scores[0, 0], scores.shape[1], items_out.shape[0], &scores_out[0], &items_out[0])


cdef inline int32_t total_of(vec first, vec second) noexcept nogil:
    cdef int32_t counts[2 * LANES]
    cdef int32_t total = 0
    cdef int lane
    memcpy(counts, &first, sizeof(vec))
    memcpy(counts + LANES, &second, sizeof(vec))
    for lane in range(2 * LANES):
        total += counts[lane]
    return total


cdef inline int32_t count_candidates(const float* scores, Py_ssize_t n) noexcept nogil:
    cdef int32_t total = 0
    cdef Py_ssize_t at
    for at in range(n):
        total += scores[at] == scores[at]
    return total


cdef void count_by_scans(
    const float* scores, Py_ssize_t n, const float* queries, Py_ssize_t n_queries, int32_t* above, int32_t* below
) noexcept nogil:
    cdef vec higher[2]
    cdef vec lower[2]
    cdef vec query, cells
    cdef Py_ssize_t which, at
    cdef int part
    for which in range(n_queries):
        query = vec_of(queries[which])
        for part in range(2):
            higher[part] = lower[part] = vec_of(0)
        at = 0
        while at < n:
            for part in range(4):
                cells = vec_load(scores + at + part * LANES)
                higher[part % 2] = vec_tally(higher[part % 2], cells, query)
                lower[part % 2] = vec_tally(lower[part % 2], query, cells)
            at += STRIDE
        above[which], below[which] = total_of(higher[0], higher[1]), total_of(lower[0], lower[1])


cdef int ascending(const void* left, const void* right) noexcept nogil:
    cdef float a = (<const float*>left)[0], b = (<const float*>right)[0]
    return (a > b) - (a < b)


cdef inline Py_ssize_t bin_of(float score, const float* edges, Py_ssize_t n_edges) noexcept nogil:
    """2 i for a score between edges i - 1 and i, and 2 i + 1 for one that equals edge i."""
    cdef Py_ssize_t first = 0, length = n_edges, half
    while length > 1:
        half = length // 2
        first += half * (edges[first + half - 1] < score)
        length -= half
    return 2 * first + (edges[first] <= score) + (edges[first] < score)


cdef void count_around(
    const float* scores, Py_ssize_t n, const float* queries, Py_ssize_t n_queries, int32_t* above, int32_t* below,
    float* edges, int32_t* bins,
) noexcept nogil:
    """How many of the scores lie above, and below, each query."""
    if n_queries <= MAX_SCANS:
        count_by_scans(scores, n, queries, n_queries, above, below)
        return
    cdef Py_ssize_t at, own
    memcpy(edges, queries, n_queries * sizeof(float))
    qsort(edges, n_queries, sizeof(float), ascending)
    memset(bins, 0, (2 * n_queries + 1) * sizeof(int32_t))
    for at in range(n):
        bins[bin_of(scores[at], edges, n_queries)] += scores[at] == scores[at]
    for at in range(2 * n_queries):
        bins[at + 1] += bins[at]
    for at in range(n_queries):
        own = bin_of(queries[at], edges, n_queries)
        above[at], below[at] = bins[2 * n_queries] - bins[own], bins[own - 1]


def count_ranks(
    const float[:, ::1] scores,
    const int64_t[::1] indptr,
    const int32_t[::1] items,
    const int8_t[::1] signs,
    Py_ssize_t depth,
    int32_t[::1] n_candidates_out,
    int32_t[:, :, ::1] counts_out,
):
    cdef Py_ssize_t room = np.diff(indptr).max() + STRIDE, n = scores.shape[1]
    cdef float[:, ::1] floats = np.empty((3, room), dtype=np.float32)
    cdef int32_t[:, ::1] integers = np.empty((5, room), dtype=np.int32)
    cdef float* queries = &floats[0, 0]
    cdef float* of_sign = &floats[1, 0]
    cdef int32_t* asked = &integers[0, 0]
    cdef int32_t* above = &integers[1, 0]
    cdef int32_t* below = &integers[2, 0]
    cdef Py_ssize_t row, first, at, n_queries, n_among, size
    cdef const float* among
    cdef float bar
    cdef int kind
    with nogil:
        for row in range(scores.shape[0]):
            first = indptr[row]
            n_candidates_out[row] = count_candidates(&scores[row, 0], n)
            bar = below_top(&scores[row, 0], n, depth)
            n_queries = 0
            for at in range(first, indptr[row + 1]):
                queries[n_queries], asked[n_queries] = scores[row, items[at]], <int32_t>(at - first)
                n_queries += (queries[n_queries] >= bar) & (signs[at] != 0)
            for kind in range(3):  # among all candidates, the likes, the dislikes
                if kind == 0:
                    among, size, n_among = &scores[row, 0], n, n_candidates_out[row]
                else:
                    among, n_among = of_sign, 0
                    for at in range(n_queries):
                        of_sign[n_among] = queries[at]
                        n_among += signs[first + asked[at]] == (1 if kind == 1 else -1)
                    size = (n_among + STRIDE - 1) // STRIDE * STRIDE
                    for at in range(n_among, size):
                        of_sign[at] = NAN
                count_around(among, size, queries, n_queries, above, below, &floats[2, 0], &integers[3, 0])
                for at in range(n_queries):
                    counts_out[kind, 0, first + asked[at]] = above[at]
                    counts_out[kind, 1, first + asked[at]] = <int32_t>n_among - above[at] - below[at]
