"""The usual cells of a text file, in one pass each. Anything unusual is left to the general reader."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr, memcmp

cdef enum:
    ZERO = 48
    POINT = 46
    MINUS = 45
    HASH = 35
    SPACE = 32
    NEWLINE = 10


def read_integers(const int64_t[::1] offsets, const uint8_t[::1] text, int64_t[::1] out):
    cdef Py_ssize_t row, at, size
    cdef int64_t value
    cdef uint8_t digit
    cdef bint unusual = False
    with nogil:
        for row in range(out.shape[0]):
            size, value = offsets[row + 1] - offsets[row], 0
            if unusual or not 0 < size < 19 or (size > 1 and text[offsets[row]] == ZERO):
                unusual = True
                break
            for at in range(offsets[row], offsets[row + 1]):
                digit = text[at] - ZERO
                unusual |= digit > 9
                value = 10 * value + (digit & 15)
            out[row] = value
    return not unusual


def read_decimals(const int64_t[::1] offsets, const uint8_t[::1] text, double[::1] out):
    cdef Py_ssize_t row, at, first, stop
    cdef int64_t digits, scale
    cdef bint unusual = False, negative
    with nogil:
        for row in range(out.shape[0]):
            first, stop, digits, scale = offsets[row], offsets[row + 1], 0, 0
            negative = stop > first and text[first] == MINUS
            first += negative
            # With at most 15 digits both numbers are exact, so their ratio is rounded once.
            if unusual or not 0 < stop - first < 16 or text[first] == POINT:
                unusual = True
                break
            for at in range(first, stop):
                if text[at] == POINT and not scale:
                    scale = 1
                else:
                    unusual |= <uint8_t>(text[at] - ZERO) > 9
                    digits, scale = 10 * digits + (text[at] & 15), 10 * scale
            out[row] = (1 - 2 * negative) * <double>digits / max(scale, 1)
    return not unusual


def are_bare(const int64_t[::1] offsets, const uint8_t[::1] text, const uint8_t[::1] other):
    cdef Py_ssize_t row, first, size, n_rows = offsets.shape[0] - 1
    cdef bint unusual = False
    with nogil:
        for row in range(n_rows):
            first, size = offsets[row], offsets[row + 1] - offsets[row]
            if (
                size == 0
                or not SPACE < text[first] < 128
                or not SPACE < text[first + size - 1] < 128
                or text[first] == HASH
                or (size == other.shape[0] and text[first] == other[0] and not memcmp(&text[first], &other[0], size))
            ):
                unusual = True
                break
        if n_rows and not unusual:
            unusual = memchr(&text[offsets[0]], NEWLINE, offsets[n_rows] - offsets[0]) != NULL
    return not unusual
