"""AdaGrad on a whole table."""

from sklearn_rank._kernels.simd cimport *


def step(
    float[:, ::1] table,
    float[:, ::1] squares,
    const float[:, ::1] slopes,
    const float[:, ::1] priors,
    const float[::1] row_penalties,
    const float[::1] column_penalties,
    float rate,
    float floor,
    bint adapts=True,
):
    cdef Py_ssize_t row, at
    cdef vec value, excess, slope, square, penalty
    cdef bint has_priors = priors is not None
    cdef unsigned denormals
    with nogil:
        denormals = flush_denormals()
        for row in range(table.shape[0]):
            at = 0
            while at < table.shape[1]:
                value = vec_load(&table[row, at])
                excess = vec_sub(value, vec_load(&priors[row, at])) if has_priors else value
                penalty = vec_mul(vec_of(row_penalties[row]), vec_load(&column_penalties[at]))
                slope = vec_fma(penalty, excess, vec_load(&slopes[row, at]))
                if adapts:
                    square = vec_fma(slope, slope, vec_load(&squares[row, at]))
                    vec_store(&squares[row, at], square)
                    slope = vec_div(slope, vec_sqrt(vec_add(square, vec_of(floor))))
                vec_store(&table[row, at], vec_fma(vec_of(-rate), slope, value))
                at += LANES
        restore_denormals(denormals)
