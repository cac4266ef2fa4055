# SplitMix64. A block gets its own seed, so what it draws does not depend on the thread that runs it.

from libc.stdint cimport uint32_t, uint64_t

cdef enum:
    MAX_TRIES = 32  # draws for one rival, which bounds the work for a user who likes nearly everything


cdef inline uint32_t next_bits(uint64_t* state) noexcept nogil:
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = state[0]
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    return <uint32_t>(((bits ^ (bits >> 27)) * 0x94D049BB133111EBULL) >> 32)


cdef inline Py_ssize_t next_below(uint64_t* state, Py_ssize_t limit) noexcept nogil:
    return <Py_ssize_t>((<uint64_t>next_bits(state) * <uint64_t>limit) >> 32)


cdef inline double next_fraction(uint64_t* state) noexcept nogil:
    return next_bits(state) / 4294967296.0
