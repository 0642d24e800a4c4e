"""Text and token lists to counts and to word numbers. Unknown words are left out, and -1 ends each sentence."""

cimport cython
from cpython.dict cimport PyDict_GetItemWithError
from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_ITEM
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memchr, memcmp, memcpy, memset

from .._kernels.words cimport END_OF_SENTENCE
from .hashing cimport (
    PyUnicode_CheckExact,
    PyUnicode_DATA,
    PyUnicode_GET_LENGTH,
    PyUnicode_IS_COMPACT,
    PyUnicode_KIND,
    Token,
    hash_of,
    make_room,
    token_at,
    up_to_eight,
)
from .pairs cimport PairSample
from .tokens cimport WINDOW, eight_bytes, is_suspect, lowest_bit, space_width, token_edges, token_end

import numpy as np


cdef extern from *:
    void prefetch "__builtin_prefetch"(const void *address) nogil

cdef enum:
    BATCH = 64  # tokens that are looked up together, so that their cache misses overlap


cdef struct Cursor:  # in a block of text
    const uint8_t *start
    const uint8_t *at
    const uint8_t *end
    const int32_t *ends  # of the sentences to come, from `start`
    int64_t n_ends


cdef struct Entry:
    uint64_t head
    int64_t rest  # where its other bytes start in the table's text
    int64_t size
    int64_t value  # a word's number, or its count


cdef class Table:
    """A hash table from UTF-8 words to integers, used without the GIL.

    Its entries lie in the order of their coming, so the frequent ones share a few cache lines.
    """

    cdef uint32_t *slots  # an entry's place, counted from 1; at most half are in use
    cdef int bits
    cdef Entry *entries
    cdef uint8_t *text
    cdef int64_t n_entries, entry_capacity, text_size, text_capacity

    def __cinit__(self):
        if not self.rehash(10):
            raise MemoryError

    def __dealloc__(self):
        free(self.slots)
        free(self.entries)
        free(self.text)

    def __len__(self):
        return self.n_entries

    @cython.final
    cdef inline uint32_t *find(self, const Token *token) noexcept nogil:
        """The token's slot, or the free one where it would go."""
        cdef uint64_t at = token.hashed >> 64 - self.bits
        cdef const Entry *entry
        while self.slots[at]:
            entry = &self.entries[self.slots[at] - 1]
            if entry.head == token.head and entry.size == token.size:
                if token.size <= 8 or same_rest(self.text + entry.rest, token):
                    break
            at = (at + 1) & ((<uint64_t>1 << self.bits) - 1)
        return &self.slots[at]

    @cython.final
    cdef bint add(self, uint32_t *slot, const Token *token, int64_t value) noexcept nogil:
        """Add a token at its free slot. Returns False if memory ran out."""
        cdef int64_t rest = max(token.size - 8, 0)
        if not (
            self.n_entries < 0xFFFFFFFFLL
            and make_room(<void **>&self.entries, &self.entry_capacity, self.n_entries + 1, sizeof(Entry))
            and make_room(<void **>&self.text, &self.text_capacity, self.text_size + rest + 8, 1)
        ):
            return False
        memcpy(self.text + self.text_size, token.start + token.size - rest, rest)
        self.entries[self.n_entries] = Entry(token.head, self.text_size, token.size, value)
        self.text_size += rest
        self.n_entries += 1
        slot[0] = self.n_entries
        return 2 * self.n_entries < <int64_t>1 << self.bits or self.rehash(self.bits + 1)

    @cython.final
    cdef bint rehash(self, int bits) noexcept nogil:
        cdef uint32_t *slots = <uint32_t *>calloc(<size_t>1 << bits, sizeof(uint32_t))
        if not slots:
            return False
        cdef const Entry *entry
        cdef int64_t i
        cdef uint64_t at
        for i in range(self.n_entries):
            entry = &self.entries[i]
            at = hash_of(entry.head, self.text + entry.rest, entry.size, self.text + self.text_size) >> 64 - bits
            while slots[at]:
                at = (at + 1) & ((<uint64_t>1 << bits) - 1)
            slots[at] = i + 1
        free(self.slots)
        self.slots, self.bits = slots, bits
        return True

    @cython.final
    cdef inline int split(self, Cursor *cursor, Token *tokens) noexcept nogil:
        """Read about BATCH tokens and ends of sentences, and start to fetch what their look-ups will need."""
        cdef const uint8_t *at = cursor.at
        cdef const uint8_t *end = cursor.end
        cdef const uint8_t *start
        cdef const uint8_t *window
        cdef const uint32_t *slots = self.slots
        cdef int i, width, count = 0, shift = 64 - self.bits
        cdef uint64_t edges = 0
        while at < end and count < BATCH:
            if not edges & (edges - 1) and end - at >= WINDOW + 8:
                window, edges = at, token_edges(at)
            if edges & (edges - 1):
                start, edges = window + lowest_bit(edges), edges & (edges - 1)
                at, edges = window + lowest_bit(edges), edges & (edges - 1)
            else:  # a very long token, or the end of the text
                width = space_width(at, end)
                start, at = at + width, at + width if width else token_end(at, end)
            if cursor.n_ends and start >= cursor.start + cursor.ends[0] and start < end:
                tokens[count], cursor.ends, cursor.n_ends = Token(at, 0, 0, 0), cursor.ends + 1, cursor.n_ends - 1
                count += 1
            if at > start:
                tokens[count] = token_at(start, at - start, end)
                prefetch(&slots[tokens[count].hashed >> shift])
                count += 1
        for i in range(count):
            prefetch(self.entries + slots[tokens[i].hashed >> shift] - 1)
        cursor.at = at
        return count


cdef inline bint same_rest(const uint8_t *stored, const Token *token) noexcept nogil:
    if token.size > 16:
        return memcmp(stored, token.start + 8, token.size - 8) == 0
    # Without a call: a table's text has eight spare bytes, and the token's last eight are all its own.
    cdef const uint8_t *last = token.start + token.size - 8
    return up_to_eight(stored, token.size - 8, stored + 8) == eight_bytes(last, last + 8) >> 8 * (16 - token.size)


@cython.final
cdef class WordTable(Table):
    """The numbers of a vocabulary's words, and `unknown` for others if it is given. Many threads may read it."""

    cdef int32_t unknown

    def __init__(self, key_to_index, int32_t unknown=-1):
        self.unknown = unknown
        cdef const uint8_t *start
        cdef Token token
        for key, word in key_to_index.items():
            if isinstance(key, str) and key:
                encoded = key.encode("utf-8", "surrogatepass")
                start = <bytes>encoded
                token = token_at(start, len(encoded), start + len(encoded))
                if not self.add(self.find(&token), &token, <int32_t>word):
                    raise MemoryError

    def encode(self, const uint8_t[::1] text, const int32_t[::1] ends):
        """The word numbers of a block of text, whose sentences end at those offsets."""
        words = np.empty(text.shape[0] + ends.shape[0] + 1, np.int32)
        cdef int32_t[::1] out = words
        cdef Cursor cursor = Cursor(&text[0], &text[0], &text[0] + text.shape[0], &ends[0], ends.shape[0])
        cdef Py_ssize_t n_words = 0
        cdef Token tokens[BATCH + 1]
        cdef uint32_t place
        cdef int i
        with nogil:
            while cursor.at < cursor.end:
                for i in range(self.split(&cursor, tokens)):
                    if not tokens[i].size:
                        out[n_words] = END_OF_SENTENCE
                        n_words += 1
                        continue
                    place = self.find(&tokens[i])[0]
                    if place or self.unknown >= 0:
                        out[n_words] = self.entries[place - 1].value if place else self.unknown
                        n_words += 1
            out[n_words] = END_OF_SENTENCE
        return words[: n_words + 1]


@cython.final
cdef class WordCounter(Table):
    """The counts of the words in some blocks of text, for one thread."""

    cdef readonly PairSample pairs

    def __init__(self):
        self.pairs = PairSample()

    def count(self, const uint8_t[::1] text, const int32_t[::1] ends):
        """Count the words of a block, and return the range of the entries that it has added."""
        cdef Cursor cursor = Cursor(&text[0], &text[0], &text[0] + text.shape[0], &ends[0], ends.shape[0])
        self.pairs.previous = 0
        cdef Token tokens[BATCH + 1]
        cdef uint32_t *slot
        cdef int64_t first = self.n_entries
        cdef bint fits = True
        cdef int i
        with nogil:
            while cursor.at < cursor.end and fits:
                for i in range(self.split(&cursor, tokens)):
                    fits = fits and self.pairs.see(tokens[i].hashed)
                    if tokens[i].size and fits:
                        slot = self.find(&tokens[i])
                        if slot[0]:
                            self.entries[slot[0] - 1].value += 1
                        else:
                            fits = self.add(slot, &tokens[i], 1)
        if not fits:
            raise MemoryError("no memory for all the corpus's distinct words; set `max_vocab_size`")
        self.pairs.settle()
        return range(first, self.n_entries)

    def add_to(self, counts, entries):
        """Add a range of entries to a dict."""
        if not 0 <= entries.start <= entries.stop <= self.n_entries:
            raise IndexError(entries)
        cdef const Entry *entry
        cdef bytearray spelling = bytearray(64)
        cdef int64_t i
        for i in range(<int64_t>entries.start, <int64_t>entries.stop):
            entry = &self.entries[i]
            if entry.size > len(spelling):
                spelling = bytearray(entry.size)
            memcpy(<char *>spelling, &entry.head, 8)
            memcpy(<char *>spelling + 8, self.text + entry.rest, max(entry.size - 8, 0))
            word = PyUnicode_DecodeUTF8(spelling, entry.size, NULL)
            (<dict>counts)[word] = (<dict>counts).get(word, 0) + entry.value


def decode_runs(bytes text, const int64_t[::1] sizes):
    """The strings whose UTF-8 lies end to end in `text`. Python's own loop would take most of the time of a load."""
    cdef list strings = []
    cdef const char *start = text
    cdef int64_t i, left = len(text)
    for i in range(sizes.shape[0]):
        if not 0 <= sizes[i] <= left:
            raise ValueError("the sizes of the keys do not fit their text")
        strings.append(PyUnicode_DecodeUTF8(start, sizes[i], "surrogatepass"))
        start, left = start + sizes[i], left - sizes[i]
    return strings


def split_sentences(const uint8_t[::1] text, bint return_ends_line, int64_t longest, int64_t filled):
    """The offsets in a block at which sentences end, its tokens, and those of its unfinished last sentence.

    A sentence ends with its line, or after `longest` tokens. The first has `filled` tokens from earlier blocks.
    """
    cdef int32_t[::1] ends = np.empty(text.shape[0] + 1, np.int32)
    cdef const uint8_t *at = &text[0]
    cdef const uint8_t *end = at + text.shape[0]
    cdef const uint8_t *line_end
    cdef const uint8_t *newline = NULL
    cdef int64_t count, n_tokens = 0, n_ends = 0
    with nogil:
        while at < end:
            if newline < at:
                newline = first_of(c"\n", at, end)
            line_end = first_of(c"\r", at, newline) if return_ends_line else newline
            count = tokens_between(at, line_end)
            n_tokens += count
            while filled + count >= longest:
                count -= skip_tokens(&at, line_end, longest - filled)
                ends[n_ends], n_ends, filled = at - &text[0], n_ends + 1, 0
            filled += count
            if filled and line_end < end:
                ends[n_ends], n_ends, filled = line_end - &text[0], n_ends + 1, 0
            at = line_end + 1
    return np.array(ends[:n_ends]), n_tokens, filled


cdef inline int64_t skip_tokens(const uint8_t **at, const uint8_t *end, int64_t most) noexcept nogil:
    """Move past so many tokens at most, and return their number."""
    cdef int64_t count = 0
    cdef int width
    while at[0] < end and count < most:
        width = space_width(at[0], end)
        count += not width
        at[0] = at[0] + width if width else token_end(at[0], end)
    return count


cdef inline const uint8_t *first_of(uint8_t byte, const uint8_t *at, const uint8_t *end) noexcept nogil:
    cdef const uint8_t *found = <const uint8_t *>memchr(at, byte, end - at)
    return found if found else end


cdef inline int64_t tokens_between(const uint8_t *at, const uint8_t *end) noexcept nogil:
    if at == end:
        return 0
    # If plain spaces are the only white space, a loop that the compiler can vectorise has the answer.
    cdef int64_t i, start, count = at[0] != 0x20
    cdef uint8_t starts, odd = (at[0] < 0x20) | is_suspect(at[0])
    for start in range(1, end - at, 240):
        starts = 0
        for i in range(start, min(start + 240, end - at)):
            starts += (at[i - 1] == 0x20) & (at[i] != 0x20)
            odd |= (at[i] < 0x20) | is_suspect(at[i])
        count += starts
    return skip_tokens(&at, end, end - at) if odd else count


@cython.final
cdef class TokenIndex(Table):
    """A cache in front of a dict from tokens to numbers, for one thread. A string is found in it by its own bytes.

    That spares Python's hash of each string, and lets the look-ups' cache misses overlap.
    """

    cdef readonly dict numbers
    cdef int64_t *counts
    cdef int64_t count_capacity
    cdef int32_t unknown  # as in a WordTable

    def __init__(self, dict numbers not None, int32_t unknown=-1):
        self.numbers, self.unknown = numbers, unknown

    def __dealloc__(self):
        free(self.counts)

    def encode(self, list sentences):
        """The word numbers of some token lists."""
        cdef list held = [tuple(sentence) for sentence in sentences]  # a token's __hash__ is foreign code
        words = np.empty(sum(map(len, held)) + len(held), np.int32)
        cdef int32_t[::1] out = words
        cdef Py_ssize_t batch, n_words = 0
        for sentence in held:
            for batch in range((len(sentence) + BATCH - 1) // BATCH):
                n_words += self.look_up(sentence, batch * BATCH, &out[n_words], False)
            out[n_words] = END_OF_SENTENCE
            n_words += 1
        return words[:n_words]

    def count(self, list sentence):
        """Count tokens, and give each new one the next number. The dict must have started empty."""
        cdef tuple held = tuple(sentence)
        cdef int32_t words[BATCH]
        cdef Py_ssize_t batch, i, known
        for batch in range((len(held) + BATCH - 1) // BATCH):
            known = len(self.numbers)
            if not make_room(<void **>&self.counts, &self.count_capacity, known + BATCH, sizeof(int64_t)):
                raise MemoryError
            memset(self.counts + known, 0, BATCH * sizeof(int64_t))
            for i in range(self.look_up(held, batch * BATCH, words, True)):
                self.counts[words[i]] += 1

    def counted(self):
        """Each token's count, in the order of the dict."""
        return [self.counts[i] for i in range(len(self.numbers))]

    cdef int look_up(self, tuple sentence, Py_ssize_t first, int32_t *words, bint adds) except -1:
        """Write the numbers of the known ones of a batch of tokens, and return how many they are."""
        cdef Token tokens[BATCH]
        cdef int kinds[BATCH]  # bytes a character: strings of two kinds may have the same bytes
        cdef int i, count = min(len(sentence) - first, <Py_ssize_t>BATCH), n_words = 0
        cdef PyObject *token
        cdef PyObject *found
        cdef uint32_t *slot
        cdef const uint8_t *start
        cdef int64_t size
        cdef uint64_t head
        for i in range(count):
            token = PyTuple_GET_ITEM(sentence, first + i)
            kinds[i] = PyUnicode_KIND(token) if PyUnicode_CheckExact(token) and PyUnicode_IS_COMPACT(token) else 0
            size = kinds[i] * PyUnicode_GET_LENGTH(token) if kinds[i] else 0
            tokens[i].size = size
            if size:
                start = <uint8_t *>PyUnicode_DATA(token)
                # A short string's eight bytes start in its header, so that they need no copy of varying size.
                head = eight_bytes(start + min(size, 8) - 8, start + size) >> 8 * (8 - min(size, 8))
                tokens[i] = Token(start, size, head, hash_of(head, start + 8, size, start + size))
                prefetch(&self.slots[tokens[i].hashed >> 64 - self.bits])
        for i in range(count):
            if tokens[i].size:
                prefetch(self.entries + self.slots[tokens[i].hashed >> 64 - self.bits] - 1)
        for i in range(count):
            slot = self.find(&tokens[i]) if tokens[i].size else NULL
            if slot != NULL and slot[0] != 0 and self.entries[slot[0] - 1].value >> 32 == kinds[i]:
                words[n_words] = <int32_t>self.entries[slot[0] - 1].value
                n_words += 1
                continue
            key = sentence[first + i]
            found = PyDict_GetItemWithError(self.numbers, key)
            if not found and not adds:
                words[n_words] = self.unknown
                n_words += self.unknown >= 0
                continue
            words[n_words] = <object>found if found else self.numbers.setdefault(key, len(self.numbers))
            if slot != NULL and slot[0] == 0:
                if not self.add(slot, &tokens[i], <int64_t>kinds[i] << 32 | <uint32_t>words[n_words]):
                    raise MemoryError
            n_words += 1
        return n_words
