"""A word's vector as its own row plus the mean of its n-grams' rows, cut at its own length."""

from libc.stdint cimport int64_t
from libc.stdlib cimport free

from .learner cimport prefetch
from .rows cimport LINE, Arena, SharedRows, arena_row
from .scratch cimport reserve
from .simd cimport active_tiles

cdef enum:
    AT_ONCE = 64  # n-grams that are added up


cdef class NgramAverager:
    """One thread's way between the words of a panel and their n-grams."""

    def __init__(self):
        self.kernels = active_tiles(LINE)

    def __dealloc__(self):
        free(self.scratch.memory)

    cdef bint add_ngrams(self, Learner learner, Panel *panel, const int32_t *words) noexcept nogil:
        """Add the n-grams to a panel that holds the words' own rows. False if memory ran out."""
        cdef const int64_t *starts = &learner.shared.ngram_starts[0]
        cdef const int32_t *ngrams = &learner.shared.ngrams_of_words[0]
        cdef const float *rates = &learner.shared.ngram_rates[0]
        cdef const Arena *arena = learner.shared.ngrams
        cdef size_t count = 0
        cdef int64_t at
        cdef int32_t i, n_ngrams
        for i in range(panel.n_rows):
            count += starts[words[i] + 1] - starts[words[i]]
            prefetch(ngrams + starts[words[i]])
        self.rows = <Row *>reserve(&self.scratch, count * (sizeof(Row) // sizeof(float) + 1))
        if not self.rows:
            return False
        self.rates = <float *>(self.rows + count)
        count = 0
        for i in range(panel.n_rows):  # all at once, so that their cache misses overlap
            for at in range(starts[words[i]], starts[words[i] + 1]):
                self.rows[count], self.rates[count] = arena_row(arena, ngrams[at]), rates[ngrams[at]]
                prefetch(self.rows[count].values)
                prefetch(self.rows[count].values + LINE * (self.rows[count].length > LINE))
                count += 1
        cdef const Row *rows = self.rows
        cdef float squares = 0
        for i in range(panel.n_rows):
            n_ngrams = starts[words[i] + 1] - starts[words[i]]
            squares += self.kernels.add_mean(
                panel.values + <size_t>i * panel.stride, panel.rows[i].length, rows, n_ngrams, 1
            )
            rows += n_ngrams
        panel.mean_square = squares / panel.n_rows
        return True

    cdef void apply_gradients(self, Learner learner, Panel *panel, int32_t *words, float limit) noexcept nogil:
        """As in fastText, each n-gram takes its word's whole gradient."""
        cdef const int64_t *starts = &learner.shared.ngram_starts[0]
        cdef const Row *rows = self.rows
        cdef const float *rates = self.rates
        cdef int32_t i, n_ngrams, length
        for i in range(panel.n_rows):
            n_ngrams, length = starts[words[i] + 1] - starts[words[i]], panel.rows[i].length
            self.kernels.add_to_each(rows, rates, n_ngrams, panel.gradients + <size_t>i * panel.stride, length, limit)
            rows += n_ngrams
            rates += n_ngrams


def add_means(SharedRows rows, const int64_t[::1] words, SharedRows ngrams, index, float sign):
    """To row i, add `sign` times the mean of the n-grams of `words[i]`. Threads may be training those."""
    cdef const int64_t[::1] starts = index.starts
    cdef const int32_t[::1] numbers = index.ngrams
    cdef const TileKernels *kernels = active_tiles(LINE)
    cdef Row found[AT_ONCE]
    cdef Row row
    cdef int64_t i, at, k, count, first, end, n_ngrams = index.n_rows
    for i in range(words.shape[0]):
        if i >= rows.n_rows or not 0 <= words[i] < starts.shape[0] - 1 or n_ngrams > ngrams.n_rows:
            raise ValueError("the words or the n-grams do not match their vectors")
    with nogil:
        for i in range(words.shape[0]):
            row, first, end = arena_row(&rows.arena, i), starts[words[i]], starts[words[i] + 1]
            at = first
            while at < end:
                count = min(end - at, <int64_t>AT_ONCE)
                for k in range(count):
                    found[k] = arena_row(&ngrams.arena, numbers[at + k])
                kernels.add_mean(row.values, row.length, found, count, sign * count / (end - first))
                at += count
