# The matrix product. Each cell is one chain of multiply-adds in a fixed order, so unlike BLAS it has the
# same bits wherever it falls in a tile: equal items tie, and a list does not depend on the batch.

from libc.stdint cimport int32_t

from sklearn_rank._kernels.simd cimport *

cdef enum:
    TILE_ROWS = 6  # 6 x 2 sums and three operands fill 16 registers
    AHEAD = 12  # entries, whose work hides the wait for memory

cdef struct Strided:
    const float* at
    Py_ssize_t row_step
    Py_ssize_t column_step


cdef inline void multiply_tile(
    int n_rows, int n_vecs, Py_ssize_t depth, Strided left, const float* right, Py_ssize_t right_step,
    float* out, Py_ssize_t out_step, bint add,
) noexcept nogil:
    # Callers pass literal sizes, so these loops unroll and the sums stay in registers.
    cdef vec sums[TILE_ROWS][2]
    cdef vec operands[2]
    cdef vec factor
    cdef int row, part
    cdef Py_ssize_t step
    for row in range(n_rows):
        for part in range(n_vecs):
            sums[row][part] = vec_load(out + row * out_step + part * LANES) if add else vec_of(0)
    for step in range(depth):
        for part in range(n_vecs):
            operands[part] = vec_load(right + step * right_step + part * LANES)
        for row in range(n_rows):
            factor = vec_of(left.at[row * left.row_step + step * left.column_step])
            for part in range(n_vecs):
                sums[row][part] = vec_fma(factor, operands[part], sums[row][part])
    for row in range(n_rows):
        for part in range(n_vecs):
            vec_store(out + row * out_step + part * LANES, sums[row][part])


cdef inline void multiply_strip(
    Py_ssize_t n_rows, int n_vecs, Py_ssize_t depth, Strided left, const float* right, Py_ssize_t right_step,
    float* out, Py_ssize_t out_step, bint add,
) noexcept nogil:
    cdef int done
    while n_rows:
        if n_rows >= TILE_ROWS:
            multiply_tile(TILE_ROWS, n_vecs, depth, left, right, right_step, out, out_step, add)
            done = TILE_ROWS
        else:
            multiply_tile(1, n_vecs, depth, left, right, right_step, out, out_step, add)
            done = 1
        left.at += done * left.row_step
        out += done * out_step
        n_rows -= done


cdef inline void multiply(
    Py_ssize_t n_rows, Py_ssize_t n_columns, Py_ssize_t depth, Strided left, const float* right,
    Py_ssize_t right_step, float* out, Py_ssize_t out_step, bint add,
) noexcept nogil:
    """out = left @ right, or out += where `add`. `n_columns` is a multiple of LANES."""
    cdef Py_ssize_t column = 0
    while column + 2 * LANES <= n_columns:
        multiply_strip(n_rows, 2, depth, left, right + column, right_step, out + column, out_step, add)
        column += 2 * LANES
    if column < n_columns:
        multiply_strip(n_rows, 1, depth, left, right + column, right_step, out + column, out_step, add)


cdef inline void fetch_row(const float* values, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t at = 0
    while at < width:
        prefetch(values + at)
        at += 16


cdef inline float dot(const float* left, const float* right, Py_ssize_t width) noexcept nogil:
    """`width` is a multiple of LANES."""
    cdef vec total = vec_of(0)
    cdef Py_ssize_t at = 0
    while at < width:
        total = vec_fma(vec_load(left + at), vec_load(right + at), total)
        at += LANES
    return vec_sum(total)


cdef inline void add_scaled(float* out, float factor, const float* values, Py_ssize_t width) noexcept nogil:
    """out += factor * values. `width` is a multiple of LANES."""
    cdef Py_ssize_t at = 0
    while at < width:
        vec_store(out + at, vec_fma(vec_of(factor), vec_load(values + at), vec_load(out + at)))
        at += LANES


cdef inline void combine(
    float* out, const float* table, Py_ssize_t width, const int32_t* rows, const float* values, Py_ssize_t n
) noexcept nogil:
    """out = the sum of some rows of a table, each times its value. Four vectors at a time stay in registers."""
    cdef vec totals[4]
    cdef Py_ssize_t at = 0, entry
    cdef int part
    while at + 4 * LANES <= width:
        for part in range(4):
            totals[part] = vec_of(0)
        for entry in range(n):
            for part in range(4):
                totals[part] = vec_fma(
                    vec_of(values[entry]), vec_load(table + rows[entry] * width + at + part * LANES), totals[part]
                )
        for part in range(4):
            vec_store(out + at + part * LANES, totals[part])
        at += 4 * LANES
    while at < width:
        totals[0] = vec_of(0)
        for entry in range(n):
            totals[0] = vec_fma(vec_of(values[entry]), vec_load(table + rows[entry] * width + at), totals[0])
        vec_store(out + at, totals[0])
        at += LANES
