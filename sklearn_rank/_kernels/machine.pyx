"""One side of a factorization machine, forward and backward.

A row of any table is a vector, padded to `width`, and then LANES cells for scalars. Those of a parameter are
(weight, 0, ...). Those of a user are (1, score, 1) and of an item (1, 1, score), so that their dot product is the
machine's prediction, less its intercept, plus 1.
"""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from sklearn_rank._kernels.product cimport AHEAD, add_scaled, combine, dot, fetch_row
from sklearn_rank._kernels.simd cimport *

N_LANES = LANES


def embed(
    const int64_t[::1] indptr,
    const int32_t[::1] features,
    const float[::1] values,
    const float[:, ::1] parameters,
    const float[::1] squared_norms,
    int score_cell,
    float[:, ::1] embeddings_out,
):
    cdef Py_ssize_t step = parameters.shape[1], width = step - LANES, row, first, at
    cdef float* embedding
    cdef float alone
    with nogil:
        for row in range(embeddings_out.shape[0]):
            first, embedding, alone = indptr[row], &embeddings_out[row, 0], 0
            combine(embedding, &parameters[0, 0], step, &features[0] + first, &values[0] + first, indptr[row + 1] - first)
            if indptr[row + 1] - first > 1:
                for at in range(first, indptr[row + 1]):
                    alone += values[at] * values[at] * squared_norms[features[at]]
                embedding[width] += (dot(embedding, embedding, width) - alone) / 2
            alone = embedding[width]
            embedding[width] = embedding[width + 1] = embedding[width + 2] = 1
            embedding[width + score_cell] = alone


def gather_pulls(
    const int32_t[::1] rows,
    const int32_t[::1] others,
    const float[::1] slopes,
    const float[:, ::1] other_embeddings,
    Py_ssize_t first_row,
    const float[:, ::1] embeddings,
    float[:, ::1] pulls_out,
):
    cdef Py_ssize_t step = pulls_out.shape[1], width = step - LANES, at, row
    with nogil:
        memset(&pulls_out[0, 0], 0, pulls_out.shape[0] * step * sizeof(float))
        for at in range(rows.shape[0]):
            if at + AHEAD < rows.shape[0] and 0 <= rows[at + AHEAD] - first_row < pulls_out.shape[0]:
                fetch_row(&pulls_out[rows[at + AHEAD] - first_row, 0], step)
                fetch_row(&other_embeddings[others[at + AHEAD], 0], step)
            row = rows[at] - first_row
            if 0 <= row < pulls_out.shape[0] and slopes[at] != 0:
                add_scaled(&pulls_out[row, 0], slopes[at], &other_embeddings[others[at], 0], step)
        for row in range(pulls_out.shape[0]):
            pulls_out[row, width + 1] = pulls_out[row, width + 2] = 0
            add_scaled(&pulls_out[row, 0], pulls_out[row, width], &embeddings[row, 0], width)


def squared_norms(const float[:, ::1] parameters, float[::1] norms_out):
    cdef Py_ssize_t row
    with nogil:
        for row in range(parameters.shape[0]):
            norms_out[row] = dot(&parameters[row, 0], &parameters[row, 0], parameters.shape[1] - LANES)


def back_propagate(
    const int64_t[::1] indptr,
    const int32_t[::1] ids,
    const float[::1] values,
    const float[:, ::1] pulls,
    const float[:, ::1] parameters,
    float[:, ::1] slopes_out,
):
    cdef Py_ssize_t step = parameters.shape[1], width = step - LANES, feature, first, at
    cdef float alone
    with nogil:
        for feature in range(slopes_out.shape[0]):
            first, alone = indptr[feature], 0
            combine(&slopes_out[feature, 0], &pulls[0, 0], step, &ids[0] + first, &values[0] + first, indptr[feature + 1] - first)
            for at in range(first, indptr[feature + 1]):
                alone += values[at] * values[at] * pulls[ids[at], width]
            add_scaled(&slopes_out[feature, 0], -alone, &parameters[feature, 0], width)
