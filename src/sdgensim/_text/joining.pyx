"""Token lists as blocks of text, so that threads can count them and look them up without the GIL."""

cimport cython
from cpython.list cimport PyList_GET_ITEM
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from .hashing cimport (
    PyUnicode_CheckExact,
    PyUnicode_DATA,
    PyUnicode_GET_LENGTH,
    PyUnicode_IS_COMPACT,
    PyUnicode_IS_COMPACT_ASCII,
    PyUnicode_KIND,
    PyUnicode_READ,
    make_room,
)
from .tokens cimport Py_UNICODE_ISSPACE, below, eight_bytes

import numpy as np


cdef extern from *:
    void prefetch "__builtin_prefetch"(const void *address) nogil

cdef enum:
    AHEAD = 16  # tokens whose strings are being fetched: reading those is most of the work
    LONGEST_TOKEN = 1000  # characters, so that a block's offsets stay within 32 bits


@cython.final
cdef class Joiner:
    """Iterates over the fields of `Block`s of about `size` tokens, with sentences cut into pieces of `longest`.

    It stops at the first token that splitting the text would not give back: one that is not a `str`, is empty, or has
    white space in it. `refused` then holds what is left of that sentence, and `sentences` the ones after it.
    """

    cdef object sentences
    cdef readonly list refused
    cdef list sentence  # a long one, of which the tokens before `start` have been joined
    cdef Py_ssize_t size, longest, start
    cdef uint8_t *text
    cdef int64_t text_size, capacity

    def __init__(self, sentences, Py_ssize_t size, Py_ssize_t longest):
        self.sentences, self.size, self.longest, self.sentence, self.refused = sentences, size, longest, [], []

    def __dealloc__(self):
        free(self.text)

    def __iter__(self):
        return self

    def __next__(self):
        cdef list ends = []
        cdef Py_ssize_t end, length, n_tokens = 0
        cdef double n_sentences = 0
        self.text_size = 0
        while n_tokens < self.size and not self.refused:
            if self.start >= len(self.sentence) or not self.start:
                if (sentence := next(self.sentences, None)) is None:
                    break
                self.sentence, self.start = sentence, 0
            length = len(self.sentence)
            end = min(self.start + self.longest, length)
            if not self.join(self.start, end):
                self.refused = self.sentence[self.start :]
                n_sentences -= <double>self.start / length  # the rest of it will count as a whole one
                break
            if length:
                ends.append(self.text_size - 1)
            n_tokens += end - self.start
            n_sentences += <double>(end - self.start) / length if length else 1
            self.start = end if end < length else 0
        if not n_tokens and not n_sentences:
            raise StopIteration
        return self.text[: self.text_size] if self.text_size else b" ", np.array(ends, np.int32), n_tokens, n_sentences

    cdef int join(self, Py_ssize_t start, Py_ssize_t end) except -1:
        """Add those tokens, each with a space after it, or return False and add none. It runs no foreign code."""
        cdef Py_ssize_t i, length
        cdef int64_t size = self.text_size, n_bytes
        cdef PyObject *token
        for i in range(start, min(start + AHEAD, end)):
            fetch(PyList_GET_ITEM(self.sentence, i))
        for i in range(start, end):
            fetch(PyList_GET_ITEM(self.sentence, min(i + AHEAD, end - 1)))
            token = PyList_GET_ITEM(self.sentence, i)
            length = PyUnicode_GET_LENGTH(token) if PyUnicode_CheckExact(token) and PyUnicode_IS_COMPACT(token) else 0
            if not 0 < length <= LONGEST_TOKEN or size >= 1 << 30:
                return False
            if not make_room(<void **>&self.text, &self.capacity, size + 4 * length + 16, 1):
                raise MemoryError
            n_bytes = copy_short(token, length, self.text + size) or copy_any(token, length, self.text + size)
            if not n_bytes:
                return False
            self.text[size + n_bytes] = 0x20
            size += n_bytes + 1
        self.text_size = size
        return True


cdef inline void fetch(PyObject *token) noexcept:
    prefetch(token)
    prefetch(<char *>token + 56)


cdef inline int64_t copy_short(PyObject *token, Py_ssize_t length, uint8_t *out) noexcept:
    """Copy a token of the usual kind, with no branch on its length. Returns 0 for any other token."""
    if length > 16 or not PyUnicode_IS_COMPACT_ASCII(token):
        return 0
    # A short string's eight bytes start in its header, so that nothing past its end is read.
    cdef const uint8_t *data = <uint8_t *>PyUnicode_DATA(token)
    cdef Py_ssize_t n_first = min(length, 8), spare = 8 * (8 - n_first)
    cdef uint64_t first = eight_bytes(data + n_first - 8, data + n_first) >> spare
    cdef uint64_t last = eight_bytes(data + length - 8, data + length) >> spare
    memcpy(out, &first, 8)
    memcpy(out + length - n_first, &last, 8)
    return 0 if (below(first, 0x21) | below(last, 0x21)) << spare else length


cdef int64_t copy_any(PyObject *token, Py_ssize_t length, uint8_t *out) noexcept:
    """Copy a token as UTF-8.

    Returns 0 if it has white space or a surrogate. Python's own encoder would allocate for each token.
    """
    cdef const void *data = PyUnicode_DATA(token)
    cdef int later, kind = PyUnicode_KIND(token)
    cdef int64_t i, size = 0
    cdef uint32_t code
    for i in range(length):
        code = PyUnicode_READ(kind, data, i)
        if 0xD800 <= code <= 0xDFFF or ((code <= 0xA0 or 0x1680 <= code <= 0x3000) and Py_UNICODE_ISSPACE(code)):
            return 0
        later = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)  # bytes after the first
        out[size] = code >> 6 * later | ((0xFF80 >> later) if later else 0)
        size += 1
        while later:
            later -= 1
            out[size] = 0x80 | (code >> 6 * later & 0x3F)
            size += 1
    return size
