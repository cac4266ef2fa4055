"""Ridge regression from features to vectors, by coordinate descent."""

from libc.stdint cimport int32_t, int64_t

from sklearn_rank._kernels.product cimport add_scaled, combine

import numpy as np


def sweep(
    const int64_t[::1] indptr,
    const int32_t[::1] ids,
    const float[::1] values,
    float penalty,
    float[:, ::1] residuals,
    float[:, ::1] weights,
):
    cdef Py_ssize_t feature, first, at, width = weights.shape[1]
    cdef float[::1] change = np.empty(width, dtype=np.float32)
    cdef double curvature
    cdef float inverse
    with nogil:
        for feature in range(weights.shape[0]):
            first, curvature = indptr[feature], penalty
            for at in range(first, indptr[feature + 1]):
                curvature += values[at] * values[at]
            if first == indptr[feature + 1] or curvature == 0:
                continue
            combine(&change[0], &residuals[0, 0], width, &ids[first], &values[first], indptr[feature + 1] - first)
            inverse = <float>(1 / curvature)
            for at in range(width):
                change[at] = (change[at] - penalty * weights[feature, at]) * inverse
                weights[feature, at] += change[at]
            for at in range(first, indptr[feature + 1]):
                add_scaled(&residuals[ids[at], 0], -values[at], &change[0], width)
