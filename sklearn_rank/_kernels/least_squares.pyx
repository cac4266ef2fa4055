"""One side of alternating least squares: a few preconditioned conjugate-gradient steps for each vector."""

from libc.stdint cimport int8_t, int32_t, int64_t

from sklearn_rank._kernels.link cimport softmax_loss
from sklearn_rank._kernels.product cimport add_scaled, dot, fetch_row
from sklearn_rank._kernels.simd cimport *

import numpy as np

cdef enum:
    BATCH = 32  # entries whose vectors stay in the first cache between their two uses
    CACHED_FLOATS = 500_000  # a table that the caches hold, so that fetching ahead only costs
    SPAN = 8  # vectors of a sum that stay in registers

cdef struct Row:
    const float* table
    const float* offsets
    Py_ssize_t width
    Py_ssize_t size
    Py_ssize_t horizon  # entries from its first on, the next rows' too, whose vectors are worth fetching ahead
    const int32_t* others
    const float* weights
    const int8_t* signs
    float scales[3]
    float* curvatures  # of each entry's loss, as the first pass finds them


cdef inline void four_dots(const float* x, const float** vectors, Py_ssize_t width, float* out) noexcept nogil:
    cdef vec sums[4]
    cdef vec part
    cdef Py_ssize_t at = 0
    cdef int entry
    for entry in range(4):
        sums[entry] = vec_of(0)
    while at < width:
        part = vec_load(x + at)
        for entry in range(4):
            sums[entry] = vec_fma(part, vec_load(vectors[entry] + at), sums[entry])
        at += LANES
    store_four_sums(out, sums)


cdef inline void add_span(
    int n_vecs, Py_ssize_t at, const float** vectors, const float* factors, Py_ssize_t size, float* out
) noexcept nogil:
    cdef vec sums[SPAN]
    cdef vec factor
    cdef Py_ssize_t entry
    cdef int part
    for part in range(n_vecs):
        sums[part] = vec_load(out + at + part * LANES)
    for entry in range(size):
        factor = vec_of(factors[entry])
        for part in range(n_vecs):
            sums[part] = vec_fma(factor, vec_load(vectors[entry] + at + part * LANES), sums[part])
    for part in range(n_vecs):
        vec_store(out + at + part * LANES, sums[part])


cdef inline vec weigh_batch(const Row* row, Py_ssize_t start, Py_ssize_t size, float* scores) noexcept nogil:
    """Turn a batch's scores into the slopes of its losses, note their curvatures, and return the losses."""
    cdef float weights[BATCH]
    cdef float likes[BATCH]
    cdef Py_ssize_t entry, at = 0
    cdef vec weight, score, like, slope, curvature, flat, loss = vec_of(0)
    cdef const int8_t* signs = row.signs + start
    cdef float of_dislike = row.scales[0], of_neither = row.scales[1], of_like = row.scales[2]
    for entry in range(size):
        weights[entry] = (signs[entry] < 0) * of_dislike + (signs[entry] > 0) * of_like
        weights[entry] += (signs[entry] == 0) * of_neither
    if row.weights:
        for entry in range(size):
            weights[entry] *= row.weights[start + entry]
    if row.offsets:
        for entry in range(size):
            likes[entry] = signs[entry] > 0
            scores[entry] += row.offsets[row.others[start + entry]]
    for entry in range(size, (size + LANES - 1) & -LANES):
        weights[entry] = likes[entry] = scores[entry] = 0
    while at < size:
        weight, score = vec_load(weights + at), vec_load(scores + at)
        if row.offsets:
            like = vec_mul(weight, vec_load(likes + at))
            loss = vec_add(loss, softmax_loss(1, &score, weight, &like, &slope))
            # Jaakkola and Jordan's parabola, (sigmoid(z) - 1/2) / z, lies above the loss, so no step overshoots.
            flat = vec_greater(vec_of(1e-4), vec_mul(score, score))  # where that is 0 / 0, and tends to 1/4
            curvature = vec_fma(weight, vec_fma(flat, vec_of(0.25), vec_of(-0.5)), vec_add(slope, like))
            curvature = vec_div(curvature, vec_add(score, flat))
        else:
            score, curvature = vec_sub(score, vec_of(1)), weight
            slope = vec_mul(weight, score)
            loss = vec_fma(vec_mul(slope, score), vec_of(0.5), loss)
        vec_store(scores + at, slope)
        vec_store(row.curvatures + start + at, curvature)
        at += LANES
    return loss


cdef inline void fetch_ahead(const Row* row, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t entry
    for entry in range(first, stop):
        fetch_row(row.table + row.others[entry] * row.width, row.width)
        if row.offsets:
            prefetch(row.offsets + row.others[entry])


cdef inline double add_entries(const Row* row, const float* x, bint first_pass, float* out) noexcept nogil:
    """Add the entries' slope at x, and return their loss; or, on later passes, add their curvature times x."""
    cdef const float* vectors[BATCH]
    cdef float factors[BATCH]
    cdef Py_ssize_t start = 0, size, entry, at, width = row.width
    cdef Py_ssize_t horizon = row.horizon if first_pass else min(row.horizon, row.size)
    cdef double loss = 0
    while start < row.size:
        size = min(BATCH, row.size - start)
        for entry in range(size):
            vectors[entry] = row.table + row.others[start + entry] * width
        for entry in range(size, (size + 3) & -4):
            vectors[entry] = x
        entry = 0
        while entry < size:
            fetch_ahead(row, start + entry + BATCH, min(start + min(entry + 4, size) + BATCH, horizon))
            four_dots(x, vectors + entry, width, factors + entry)
            entry += 4
        if first_pass:
            loss += vec_sum(weigh_batch(row, start, size, factors))
        else:
            for entry in range(size):
                factors[entry] *= row.curvatures[start + entry]
        at = 0
        while at + SPAN * LANES <= width:
            add_span(SPAN, at, vectors, factors, size, out)
            at += SPAN * LANES
        if at + 4 * LANES <= width:
            add_span(4, at, vectors, factors, size, out)
            at += 4 * LANES
        while at < width:
            add_span(1, at, vectors, factors, size, out)
            at += LANES
        start += size
    return loss


cdef inline float total(const float* values, Py_ssize_t size) noexcept nogil:
    """The values are followed by zeros, up to a multiple of LANES."""
    cdef vec sums = vec_of(0)
    cdef Py_ssize_t at = 0
    while at < size:
        sums = vec_add(sums, vec_load(values + at))
        at += LANES
    return vec_sum(sums)


def masses(const int64_t[::1] indptr, const float[::1] weights, const int8_t[::1] signs, scales, float[::1] masses_out):
    cdef double by_sign[3]
    cdef double mass
    cdef Py_ssize_t index, at
    by_sign = scales
    with nogil:
        for index in range(masses_out.shape[0]):
            mass = 0
            for at in range(indptr[index], indptr[index + 1]):
                mass += by_sign[signs[at] + 1] * (1 if weights is None else weights[at])
            masses_out[index] = <float>mass


def solve(
    const int64_t[::1] indptr,
    const int32_t[::1] others,
    const float[::1] weights,
    const int8_t[::1] signs,
    scales,
    const float[:, ::1] table,
    const float[::1] offsets,
    const float[::1] curvatures,
    const float[::1] spreads,
    const float[::1] penalties,
    const float[::1] inertias,
    const float[:, ::1] priors,
    int n_steps,
    float[:, ::1] vectors,
):
    cdef Py_ssize_t width = table.shape[1], index, first, at, step
    if not width == vectors.shape[1] == curvatures.shape[0] == spreads.shape[0] or width % LANES:
        raise ValueError("The table, the vectors, the curvatures and the spreads must have one width, in whole lanes.")
    if priors is not None and (priors.shape[0] != vectors.shape[0] or priors.shape[1] != width):
        raise ValueError("The priors must have the shape of the vectors.")
    if penalties.shape[0] != vectors.shape[0] or (inertias is not None and inertias.shape[0] != vectors.shape[0]):
        raise ValueError("There must be a penalty, and any inertia, for each vector.")
    cdef float[:, ::1] scratch = np.zeros((6, width), dtype=np.float32)
    cdef float[::1] of_entries = np.empty(np.diff(indptr).max(initial=0) + LANES, dtype=np.float32)
    cdef float* diagonal = &scratch[0, 0]
    cdef float* inverse = &scratch[1, 0]
    cdef float* slope = &scratch[2, 0]
    cdef float* scaled = &scratch[3, 0]
    cdef float* direction = &scratch[4, 0]
    cdef float* bend = &scratch[5, 0]
    cdef float* x
    cdef float penalty, mass, progress, earlier = 0, length, kept
    cdef double loss = 0
    cdef unsigned before
    cdef Row row
    row.table = &table[0, 0] if table.shape[0] else NULL
    row.width, row.scales, row.curvatures = width, scales, &of_entries[0]
    row.offsets = &offsets[0] if offsets is not None and table.shape[0] else NULL
    with nogil:
        before = flush_denormals()
        for index in range(vectors.shape[0]):
            x, first, row.size = &vectors[index, 0], indptr[index], indptr[index + 1] - indptr[index]
            if row.size:
                row.others = &others[first]
                row.weights = NULL if weights is None else &weights[first]
                row.signs = &signs[first]
            row.horizon = (indptr[vectors.shape[0]] - first) * (table.shape[0] * width > CACHED_FLOATS)
            penalty = penalties[index]
            for at in range(width):
                diagonal[at] = curvatures[at] + penalty
                scaled[at] = x[at] - priors[index, at] if priors is not None else x[at]
                bend[at] = curvatures[at] * x[at]
                slope[at] = bend[at] + penalty * scaled[at]
            loss += (dot(bend, x, width) + penalty * dot(scaled, scaled, width)) / 2
            if inertias is not None:
                add_scaled(diagonal, inertias[index], &spreads[0], width)
                for at in range(width):
                    slope[at] -= bend[at]
            loss += add_entries(&row, x, True, slope)
            mass = total(row.curvatures, row.size)
            for at in range(width):
                inverse[at] = 1 / (diagonal[at] + mass * spreads[at] + <float>1e-20)

            # The spreads describe a long row's entries well, so it needs a step less.
            for step in range(n_steps + (row.size < 2 * width)):
                for at in range(width):
                    scaled[at] = inverse[at] * slope[at]
                progress = dot(scaled, slope, width)
                if not progress > 1e-14:
                    break
                kept = progress / earlier if step else 0
                for at in range(width):
                    direction[at] = kept * direction[at] - scaled[at]
                    bend[at] = diagonal[at] * direction[at]
                add_entries(&row, direction, False, bend)
                length = dot(direction, bend, width)
                if not length > 0:
                    break
                length, earlier = progress / length, progress
                add_scaled(x, length, direction, width)
                add_scaled(slope, length, bend, width)
                loss -= length * progress / 2
        restore_denormals(before)
    return loss
