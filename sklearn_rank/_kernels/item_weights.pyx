"""Products of a sparse matrix, for item-to-item models."""

from libc.stdint cimport int32_t, int64_t

from sklearn_rank._kernels.product cimport add_scaled


def add_gram(
    const int64_t[::1] column_indptr,
    const int32_t[::1] rows,
    const float[::1] column_values,
    const int64_t[::1] row_indptr,
    const int32_t[::1] columns,
    const float[::1] row_values,
    Py_ssize_t first,
    Py_ssize_t last,
    float[:, ::1] gram,
):
    cdef Py_ssize_t column, entry, at
    cdef float* out
    cdef float value
    with nogil:
        for column in range(first, last):
            out = &gram[column, 0]
            for entry in range(column_indptr[column], column_indptr[column + 1]):
                value, at = column_values[entry], row_indptr[rows[entry]]
                while columns[at] != column:
                    out[columns[at]] += value * row_values[at]
                    at += 1
                out[column] += value * value


def score_rows(
    const int64_t[::1] indptr,
    const int32_t[::1] inputs,
    const float[::1] values,
    const float[:, ::1] weights,
    const int32_t[::1] users,
    float[:, ::1] scores_out,
):
    cdef Py_ssize_t row, at, width = min(weights.shape[1], scores_out.shape[1])
    with nogil:
        for row in range(users.shape[0]):
            scores_out[row, :] = 0
            if users[row] >= 0:
                for at in range(indptr[users[row]], indptr[users[row] + 1]):
                    add_scaled(&scores_out[row, 0], values[at], &weights[inputs[at], 0], width)


def score_pairs(
    const int64_t[::1] indptr,
    const int32_t[::1] inputs,
    const float[::1] values,
    const float[:, ::1] weights,
    const int32_t[::1] users,
    const int32_t[::1] items,
    float[::1] scores_out,
):
    cdef Py_ssize_t row, at
    cdef float score
    with nogil:
        for row in range(users.shape[0]):
            score = 0
            if users[row] >= 0 and items[row] >= 0:
                for at in range(indptr[users[row]], indptr[users[row] + 1]):
                    score += values[at] * weights[inputs[at], items[row]]
            scores_out[row] = score
