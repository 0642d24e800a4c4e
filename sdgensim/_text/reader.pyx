"""Text and token lists to word numbers. Unknown words are left out, and -1 ends each sentence."""

cimport cython
from cpython.dict cimport PyDict_GetItemWithError
from cpython.object cimport PyObject
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp

from .._kernels.words cimport END_OF_SENTENCE

import numpy as np


cdef extern from "Python.h":
    bint Py_UNICODE_ISSPACE(Py_UCS4 character) nogil


cdef struct Entry:
    int64_t start  # of the word's bytes in the table's text
    int32_t size  # 0 in a free entry
    int32_t word


cdef inline int space_width(const uint8_t *at, const uint8_t *end) noexcept nogil:
    """The bytes in the white space character at `at`, or 0. White space is what `str.split` splits on."""
    if at[0] < 0x80:
        return at[0] <= 0x20 and Py_UNICODE_ISSPACE(at[0])
    if at[0] == 0xC2 and end - at >= 2:
        return 2 * Py_UNICODE_ISSPACE(at[1])
    if 0xE1 <= at[0] <= 0xE3 and end - at >= 3:
        return 3 * Py_UNICODE_ISSPACE((at[0] & 0xF) << 12 | (at[1] & 0x3F) << 6 | at[2] & 0x3F)
    return 0


cdef inline uint64_t hash_byte(uint64_t hashed, uint8_t byte) noexcept nogil:
    return (hashed + byte + 1) * 0x9E3779B97F4A7C15ULL  # 2**64 / the golden ratio: mixes into the high bits


@cython.final
cdef class WordTable:
    """A hash table from UTF-8 words to their numbers, which threads read without the GIL."""

    cdef const uint8_t[::1] text
    cdef Entry[::1] entries
    cdef int shift

    def __init__(self, key_to_index):
        words = [key.encode("utf-8", "surrogatepass") if isinstance(key, str) else b"" for key in key_to_index]
        bits = (2 * len(words) + 1).bit_length()  # at most half full
        self.text = b"".join(words)
        self.entries = np.zeros(1 << bits, [("start", np.int64), ("size", np.int32), ("word", np.int32)])
        self.shift = 64 - bits
        cdef int64_t j, start = 0
        cdef int32_t word, size
        cdef uint64_t hashed
        for encoded, word in zip(words, key_to_index.values()):
            size = len(encoded)
            hashed = 0
            for j in range(start, start + size):
                hashed = hash_byte(hashed, self.text[j])
            if size:
                self.find(&self.text[start], size, hashed)[0] = Entry(start, size, word)
            start += size

    cdef inline Entry *find(self, const uint8_t *token, int64_t size, uint64_t hashed) noexcept nogil:
        """The token's entry, or the free one where it would go."""
        cdef uint64_t at = ((hashed ^ hashed >> 32) * 0x9E3779B97F4A7C15ULL) >> self.shift
        cdef Entry *entry = &self.entries[at]
        while entry.size and (entry.size != size or memcmp(&self.text[entry.start], token, size)):
            at = (at + 1) & (self.entries.shape[0] - 1)
            entry = &self.entries[at]
        return entry

    def encode(self, const uint8_t[::1] text):
        """The word numbers of some lines of text, and how many tokens they held, known or not."""
        # A token and a line end can alternate byte by byte.
        words = np.empty(text.shape[0] + 1, np.int32)
        cdef int32_t[::1] out = words
        cdef const uint8_t *at = &text[0]
        cdef const uint8_t *end = at + text.shape[0]
        cdef const uint8_t *token
        cdef const Entry *entry
        cdef Py_ssize_t n_words = 0, n_tokens = 0
        cdef uint64_t hashed
        cdef uint32_t width
        with nogil:
            while at < end:
                width = space_width(at, end)
                if width:
                    if at[0] == c"\n" or at[0] == c"\r":
                        out[n_words] = END_OF_SENTENCE
                        n_words += 1
                    at += width
                    continue
                token, hashed = at, 0
                while at < end and not space_width(at, end):
                    hashed = hash_byte(hashed, at[0])
                    at += 1
                n_tokens += 1
                entry = self.find(token, at - token, hashed)
                if entry.size:
                    out[n_words] = entry.word
                    n_words += 1
            out[n_words] = END_OF_SENTENCE
        return words[: n_words + 1], n_tokens


def encode_sentences(list sentences, dict key_to_index):
    """The word numbers of some token lists."""
    words = np.empty(sum(map(len, sentences)) + len(sentences), np.int32)
    cdef int32_t[::1] out = words
    cdef Py_ssize_t n_words = 0
    cdef PyObject *index
    cdef list sentence
    with cython.boundscheck(True):  # a token's __hash__ is foreign code, and the lists are not ours
        for sentence in sentences:
            for token in sentence:
                index = PyDict_GetItemWithError(key_to_index, token)
                if index != NULL:
                    out[n_words] = <object>index
                    n_words += 1
            out[n_words] = END_OF_SENTENCE
            n_words += 1
    return words[:n_words]
