"""The matrix product, for callers in Python."""

from sklearn_rank._kernels.product cimport TILE_ROWS, Strided
from sklearn_rank._kernels.product cimport multiply as multiply_pointers
from sklearn_rank._kernels.simd cimport *

cdef enum:
    DEPTH = 256  # so that a strip of the right operand stays in the first cache
    HEIGHT = 192  # and a slab of the left one in the second
    STRIP = 32  # the widest that any instruction set takes


cdef void multiply_slab(
    Py_ssize_t n_rows, Py_ssize_t n_columns, Py_ssize_t depth, Strided left, const float* right,
    Py_ssize_t right_step, float* out, Py_ssize_t out_step, bint add,
) noexcept nogil:
    # Each strip is copied first: rows that lie a power of two apart would evict each other.
    cdef float memory[DEPTH * STRIP + 16]
    cdef float* strip = <float*>((<size_t>memory + 63) & ~<size_t>63)
    cdef Py_ssize_t column = 0, width, step, top, height
    cdef Strided tile
    while column < n_columns:
        width = min(2 * LANES, n_columns - column)
        for step in range(depth):
            vec_store(strip + step * 2 * LANES, vec_load(right + step * right_step + column))
            if width > LANES:
                vec_store(strip + step * 2 * LANES + LANES, vec_load(right + step * right_step + column + LANES))
        # A strip crosses many pages, which the processor's own prefetching does not follow.
        top, tile = 0, left
        while top < n_rows:
            height = min(TILE_ROWS, n_rows - top)
            for step in range(top, top + height):
                prefetch(out + step * out_step + column + width)
                if step < depth:
                    prefetch(right + step * right_step + column + width)
            multiply_pointers(height, width, depth, tile, strip, 2 * LANES, out + top * out_step + column, out_step, add)
            top += height
            tile.at += height * left.row_step
        column += width


def multiply(const float[:, :] left, const float[:, :] right, float[:, :] out, bint add):
    cdef Py_ssize_t first = 0, top, size = sizeof(float)
    cdef unsigned before
    with nogil:
        before = flush_denormals()
        while first < left.shape[1]:
            top = 0
            while top < left.shape[0]:
                multiply_slab(
                    min(HEIGHT, left.shape[0] - top), right.shape[1], min(DEPTH, left.shape[1] - first),
                    Strided(&left[top, first], left.strides[0] // size, left.strides[1] // size),
                    &right[first, 0], right.strides[0] // size, &out[top, 0], out.strides[0] // size, add or first,
                )
                top += HEIGHT
            first += DEPTH
        restore_denormals(before)
