cdef extern from "simd.h" nogil:
    enum: LANES
    ctypedef struct vec:
        pass

    vec vec_of(float value)
    vec vec_load(const float* values)
    void vec_store(float* out, vec values)
    vec vec_add(vec a, vec b)
    vec vec_sub(vec a, vec b)
    vec vec_mul(vec a, vec b)
    vec vec_div(vec a, vec b)
    vec vec_fma(vec a, vec b, vec c)  # a * b + c
    vec vec_max(vec a, vec b)  # b where either is NaN
    vec vec_sqrt(vec a)
    vec vec_greater(vec a, vec b)  # 1 where a > b, else 0
    unsigned vec_greater_bits(vec a, vec b)  # the same, a bit a lane
    vec vec_tally(vec counts, vec a, vec b)  # adds 1 where a > b, to lanes that hold int32
    vec vec_to_exponent(vec a)  # shifts the lowest bits into the exponent
    float vec_sum(vec a)
    void store_four_sums(float* out, const vec* four)

    int lowest_bit(unsigned bits)
    void prefetch(const void* address)
    # Penalised factors decay into denormals, which many processors handle a hundred times slower.
    unsigned flush_denormals()
    void restore_denormals(unsigned before)
