# Splitting UTF-8 into tokens at what `str.split` takes for white space, many bytes at a time.
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy


cdef extern from "Python.h":
    bint Py_UNICODE_ISSPACE(Py_UCS4 character) nogil

cdef extern from *:
    int lowest_bit "__builtin_ctzll"(uint64_t bits) nogil

cdef enum:
    WINDOW = 64  # bytes that are split at once


cdef inline int space_width(const uint8_t *at, const uint8_t *end) noexcept nogil:
    """The bytes in the white space character at `at`, or 0."""
    if at[0] < 0x80:
        return at[0] == 0x20 or (at[0] < 0x20 and Py_UNICODE_ISSPACE(at[0]))
    if at[0] == 0xC2 and end - at >= 2:
        return 2 * Py_UNICODE_ISSPACE(at[1])
    if 0xE1 <= at[0] <= 0xE3 and end - at >= 3:
        return 3 * Py_UNICODE_ISSPACE((at[0] & 0xF) << 12 | (at[1] & 0x3F) << 6 | at[2] & 0x3F)
    return 0


cdef inline uint64_t eight_bytes(const uint8_t *at, const uint8_t *end) noexcept nogil:
    """With the first in the low bits, as on every processor that we build for, and zeros past the end."""
    cdef uint64_t bytes = 0
    if end - at >= 8:
        memcpy(&bytes, at, 8)
    else:
        memcpy(&bytes, at, end - at)
    return bytes


cdef inline uint64_t below(uint64_t bytes, uint64_t bound) noexcept nogil:
    """A high bit in the first byte that is below `bound`, in none before it, and perhaps in later ones."""
    return (bytes - bound * 0x0101010101010101ULL) & ~bytes & 0x8080808080808080ULL


cdef inline const uint8_t *token_end(const uint8_t *at, const uint8_t *end) noexcept nogil:
    cdef uint64_t bytes, suspects
    while at < end:
        # White space starts with a byte up to 0x20, with 0xC2, or with one of 0xE0 to 0xE3.
        bytes = eight_bytes(at, end)
        suspects = below(bytes, 0x21) | below(bytes ^ 0xC2C2C2C2C2C2C2C2ULL, 1)
        suspects |= below(bytes ^ 0xE0E0E0E0E0E0E0E0ULL, 4)
        if not suspects:
            at += 8
            continue
        at += lowest_bit(suspects) >> 3
        if at >= end or space_width(at, end):
            return at
        at += 1
    return end


cdef inline uint8_t is_suspect(uint8_t byte) noexcept nogil:
    """Whether it may start a white space character that is not ASCII."""
    return (byte == 0xC2) | (byte & 0xFC == 0xE0)


cdef inline uint64_t token_edges(const uint8_t *at) noexcept nogil:
    """A bit for each of 64 bytes at which a token starts or has ended. Two more bytes must be readable."""
    cdef uint8_t is_space[WINDOW + 2]
    cdef uint8_t byte, any_suspect = 0
    cdef size_t i, width
    for i in range(WINDOW):  # which the compiler vectorises
        byte = at[i]
        is_space[i] = (<uint8_t>(byte - 0x09) <= 4) | (<uint8_t>(byte - 0x1C) <= 4)
        any_suspect |= is_suspect(byte)
    for i in range(WINDOW if any_suspect else 0):
        width = space_width(at + i, at + WINDOW + 2) if is_suspect(at[i]) else 0
        if width:
            is_space[i] = is_space[i + 1] = is_space[i + width - 1] = 1
    cdef uint64_t spaces = 0
    for i in range(WINDOW // 8):  # the product gathers the low bits of eight bytes in its top byte
        spaces |= (eight_bytes(is_space + 8 * i, is_space + WINDOW) * 0x0102040810204080ULL) >> 56 << 8 * i
    return spaces ^ (spaces << 1 | 1)
