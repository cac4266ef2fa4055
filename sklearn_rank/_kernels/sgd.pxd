# What the row-by-row solvers share. A block of rows is cut into LANES stretches that advance side by side,
# so LANES updates are in flight, mostly for different users, and their scalar maths is one vector.

from sklearn_rank._kernels.product cimport add_scaled
from sklearn_rank._kernels.simd cimport *

cdef enum:  # the columns of `scalars`, which keeps what an update needs in one cache line
    BIAS = 0
    SQUARES = 1  # AdaGrad's sum of squared slopes
    SHARE = 2  # the part of the penalty that one visit pays
    PRIOR_BIAS = 3  # what the penalty pulls the bias toward
    N_SCALARS = 4

cdef struct Lanes:  # one table's rows in flight
    float* vectors[LANES]
    float* scalars[LANES]
    float pull[LANES]  # step * slope
    float keep[LANES]  # what the penalty leaves of the vector


cdef inline void point(
    Lanes* lanes, int lane, float* vectors, float* scalars, Py_ssize_t row, Py_ssize_t width
) noexcept nogil:
    lanes.vectors[lane] = vectors + row * width
    lanes.scalars[lane] = scalars + row * N_SCALARS


cdef inline void fetch_ahead(const float* vectors, Py_ssize_t row, Py_ssize_t width) noexcept nogil:
    prefetch(vectors + row * width)
    prefetch(vectors + row * width + width // 2)


cdef inline vec dots(const Lanes* left, const Lanes* right, const Lanes* less, Py_ssize_t width) noexcept nogil:
    """left . (right - less) in each lane; `less` may be NULL. Four run together, to hide each other's latency."""
    cdef float results[LANES]
    cdef vec totals[4]
    cdef vec operand
    cdef Py_ssize_t at
    cdef int group, part, lane
    for group in range(LANES // 4):
        for part in range(4):
            totals[part] = vec_of(0)
        at = 0
        while at < width:
            for part in range(4):
                lane = 4 * group + part
                operand = vec_load(right.vectors[lane] + at)
                if less != NULL:
                    operand = vec_sub(operand, vec_load(less.vectors[lane] + at))
                totals[part] = vec_fma(vec_load(left.vectors[lane] + at), operand, totals[part])
            at += LANES
        for part in range(4):
            results[4 * group + part] = vec_sum(totals[part])
    return vec_load(results)


cdef inline vec gather(const Lanes* lanes, int column) noexcept nogil:
    cdef float values[LANES]
    cdef int lane
    for lane in range(LANES):
        values[lane] = lanes.scalars[lane][column]
    return vec_load(values)


cdef inline vec adagrad_steps(Lanes* lanes, vec squared_slopes, float rate, bint adapts) noexcept nogil:
    """Each row's step size, after recording this visit; or just the rate."""
    if not adapts:
        return vec_of(rate)
    cdef float added[LANES]
    cdef float squares[LANES]
    cdef int lane
    vec_store(added, squared_slopes)
    for lane in range(LANES):
        lanes.scalars[lane][SQUARES] += added[lane]
        squares[lane] = lanes.scalars[lane][SQUARES]
    return vec_div(vec_of(rate), vec_sqrt(vec_add(vec_load(squares), vec_of(1))))


cdef inline vec kept(vec steps, vec penalties) noexcept nogil:
    # The implicit form of 1 - step * penalty, which cannot overshoot zero.
    return vec_div(vec_of(1), vec_fma(steps, penalties, vec_of(1)))


cdef inline void plan(Lanes* lanes, vec steps, vec slopes, vec penalties) noexcept nogil:
    cdef vec keep = kept(steps, penalties)
    vec_store(lanes.keep, keep)
    vec_store(lanes.pull, vec_mul(vec_mul(vec_sub(vec_of(0), steps), slopes), keep))


cdef inline void move_biases(Lanes* lanes, vec steps, vec slopes, vec penalties) noexcept nogil:
    cdef float keep[LANES]
    cdef float push[LANES]
    cdef float* scalars
    cdef int lane
    vec_store(keep, kept(steps, penalties))
    vec_store(push, vec_mul(steps, slopes))
    for lane in range(LANES):
        scalars = lanes.scalars[lane]
        scalars[BIAS] = (scalars[BIAS] - push[lane] - scalars[PRIOR_BIAS]) * keep[lane] + scalars[PRIOR_BIAS]


cdef inline void drift(Lanes* lanes, int lane, const float* vectors, const float* priors, Py_ssize_t width) noexcept nogil:
    """Turn a shrink toward zero into one toward the row's prior, where the table has priors."""
    if priors != NULL:
        add_scaled(lanes.vectors[lane], 1 - lanes.keep[lane], priors + (lanes.vectors[lane] - vectors), width)


cdef inline const float* start_of(const float[:, :, ::1] table):
    return NULL if table is None else &table[0, 0, 0]
