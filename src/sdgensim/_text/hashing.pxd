# Hashing a token's bytes, and growing the arrays that hold the results.
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport realloc

from .tokens cimport eight_bytes


cdef extern from "Python.h":  # for borrowed references
    bint PyUnicode_CheckExact(PyObject *text)
    bint PyUnicode_IS_COMPACT(PyObject *text)
    bint PyUnicode_IS_COMPACT_ASCII(PyObject *text)
    int PyUnicode_KIND(PyObject *text)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject *text)
    void *PyUnicode_DATA(PyObject *text)
    Py_UCS4 PyUnicode_READ(int kind, const void *data, Py_ssize_t index)


cdef struct Token:
    const uint8_t *start
    int64_t size  # 0 stands for the end of a sentence
    uint64_t head  # its first eight bytes
    uint64_t hashed


cdef inline uint64_t mixed(uint64_t hashed, uint64_t bytes) noexcept nogil:
    cdef uint64_t golden = 0x9E3779B97F4A7C15ULL  # 2**64 / the golden ratio: a product mixes into the high bits
    hashed = (hashed ^ bytes) * golden
    return (hashed ^ hashed >> 32) * golden


cdef inline uint64_t up_to_eight(const uint8_t *at, int64_t size, const uint8_t *end) noexcept nogil:
    return eight_bytes(at, end) & <uint64_t>-1 >> 8 * (8 - min(size, 8))


cdef inline uint64_t hash_of(uint64_t head, const uint8_t *rest, int64_t size, const uint8_t *end) noexcept nogil:
    cdef uint64_t hashed = mixed(size, head)
    while size > 8:
        size -= 8
        hashed = mixed(hashed, up_to_eight(rest, size, end))
        rest += 8
    return hashed


cdef inline Token token_at(const uint8_t *start, int64_t size, const uint8_t *end) noexcept nogil:
    cdef uint64_t head = up_to_eight(start, size, end)
    return Token(start, size, head, hash_of(head, start + 8, size, end))


cdef inline bint make_room(void **array, int64_t *capacity, int64_t wanted, size_t size) noexcept nogil:
    if wanted <= capacity[0]:
        return True
    cdef void *larger = realloc(array[0], (wanted + wanted // 2) * size)
    if larger:
        array[0], capacity[0] = larger, wanted + wanted // 2
    return larger != NULL
