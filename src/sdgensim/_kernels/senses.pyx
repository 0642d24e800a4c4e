"""Sampling each word's uses, and clustering their contexts into senses. docs/methods.md has the method.

A use is a row of 2 * WINDOW + 1 word numbers, with the word in the middle and END_OF_SENTENCE past its sentence.
"""

cimport cython
from libc.math cimport log, sqrt
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

from .learner cimport prefetch
from .random cimport random_uniform
from .simd cimport Floats, Row, Slot, active_search
from .words cimport END_OF_SENTENCE

import numpy as np

cdef enum:
    WINDOW = 10
    WIDTH = 2 * WINDOW + 1
    CLUSTERS = 8  # that k-means starts with, and so the most senses
    RUNS = 16  # of a word's uses in the corpus's order; every other one is held out, so that it has other documents
    FIT_STEPS = 8
    REFINE_STEPS = 3
    TYPICAL = 8  # context words that are kept for each sense

cdef double LEAST_EVIDENCE = 3.5  # standard deviations; by chance, under 1% of words get two clusters past it
LIMITS = {"window": WINDOW, "senses": CLUSTERS, "typical": TYPICAL}


def sample_uses(const int32_t[::1] words, int64_t[::1] left, int64_t[::1] wanted, uint64_t seed):
    """Knuth's selection sampling: a use is taken with the chance of those still `wanted` among those `left`."""
    cdef int32_t[:, ::1] uses = np.empty((words.shape[0] + 1, WIDTH), np.int32)
    cdef int64_t i, start = 0, n_uses = 0, n_words = min(left.shape[0], wanted.shape[0])
    cdef int32_t word, j
    with nogil:
        for i in range(words.shape[0]):
            word = words[i]
            if word == END_OF_SENTENCE:
                start = i + 1
            if not 0 <= word < n_words:
                continue
            left[word] -= 1
            if not wanted[word] or random_uniform(&seed) * <double>(left[word] + 1) >= wanted[word]:
                continue
            wanted[word] -= 1
            for j in range(-WINDOW, WINDOW + 1):
                if j > 0 and word == END_OF_SENTENCE or not start <= i + j < words.shape[0]:
                    word = END_OF_SENTENCE
                else:
                    word = words[i + j]
                uses[n_uses, WINDOW + j] = word
            n_uses += 1
    return np.array(uses[:n_uses])


@cython.final
cdef class Clusterer:
    """Clusters the uses of one word at a time, in one thread.

    `table` has what each word adds to a context, and `shares` its share of the corpus.
    """

    cdef const float[:, ::1] table
    cdef const float[::1] shares
    cdef float threshold
    cdef int width, n_clusters
    cdef float[:, ::1] contexts  # of length 1; first those to fit, then those held out
    cdef float[:, ::1] halves  # the first and the second half of each context that is held out
    cdef float[:, ::1] sums, centres, scores
    cdef Slot[::1] slots
    cdef int32_t[::1] places, labels, seen
    cdef int32_t sizes[CLUSTERS]

    def __init__(self, table, shares, float threshold, int most_uses):
        self.table, self.shares, self.threshold = table, shares, threshold
        if len(shares) != len(table):
            raise ValueError("each row of the table needs a share")
        self.width, n_rows = table.shape[1], 2 * most_uses
        self.contexts, self.halves = np.empty((2, n_rows, self.width), np.float32)
        self.sums, self.centres = np.empty((2, CLUSTERS, self.width), np.float32)
        self.scores, self.seen = np.empty((CLUSTERS, n_rows), np.float32), np.zeros(len(table), np.int32)
        self.places, self.labels = np.empty((2, n_rows), np.int32)
        self.slots = slots = np.empty(n_rows, [("offset", np.int64), ("length", np.int32), ("capacity", np.int32)])
        slots["offset"], slots["length"] = np.arange(n_rows) * self.width, self.width

    def senses_of(self, const int32_t[:, ::1] uses, int least_uses):
        """For each sense of one word: a row of its size, best use and typical words; and its contexts' sum."""
        cdef int k, n_fitted, n_uses = uses.shape[0]
        if not 0 < 2 * n_uses <= self.slots.shape[0] or uses.shape[1] != WIDTH:
            raise ValueError("there are no uses, or too many")
        cdef int32_t[:, ::1] found = np.empty((CLUSTERS, 2 + TYPICAL), np.int32)
        with nogil:
            n_fitted = self.read_contexts(uses)
            self.n_clusters = CLUSTERS if n_uses >= max(least_uses, 2 * CLUSTERS) else 1
            for k in range(self.n_clusters):
                self.copy(&self.centres[k, 0], &self.contexts[k * n_fitted // CLUSTERS, 0])
            if self.n_clusters > 1:
                self.k_means(n_fitted, FIT_STEPS)
                self.merge_similar()
                self.drop_unproven(n_uses - n_fitted)
            self.k_means(n_uses, REFINE_STEPS)
            self.merge_similar()  # again, since with all uses the centres have less noise
            self.k_means(n_uses, 1)
            self.score(self.contexts, n_uses)
            for k in range(self.n_clusters):
                found[k, 0], found[k, 1] = self.sizes[k], self.best_example(uses, k)
                self.find_typical(uses, k, &found[k, 2])
        return np.asarray(found)[: self.n_clusters], np.array(self.sums[: self.n_clusters])

    cdef int read_contexts(self, const int32_t[:, ::1] uses) noexcept nogil:
        """Encode the contexts of the uses, and return how many of them are to be fitted."""
        cdef int i, j, place, n_known, n_fitted = 0, n_uses = uses.shape[0], fitted = 0
        cdef int32_t known[WIDTH]
        for i in range(n_uses):
            n_fitted += <int64_t>i * RUNS // n_uses % 2 == 0
        for i in range(n_uses):
            place = n_fitted + i - fitted if <int64_t>i * RUNS // n_uses % 2 else fitted
            fitted += place < n_fitted
            self.places[place] = i
        for place in range(n_uses):
            self.fetch(&uses[self.places[min(place + 1, n_uses - 1)], 0])
            n_known = self.context_words(&uses[self.places[place], 0], known)
            i = 2 * max(place - n_fitted, 0)  # the first held-out use overwrites what the others leave here
            memset(&self.halves[i, 0], 0, 2 * self.width * sizeof(float))
            for j in range(n_known):
                self.add(&self.halves[i + (2 * j >= n_known), 0], &self.table[known[j], 0])
            self.copy(&self.contexts[place, 0], &self.halves[i, 0])
            self.add(&self.contexts[place, 0], &self.halves[i + 1, 0])
            self.normalize(&self.contexts[place, 0])
        return n_fitted

    cdef inline int context_words(self, const int32_t *use, int32_t *known) noexcept nogil:
        cdef int j, n_known = 0
        for j in range(WIDTH):
            known[n_known] = use[j]
            n_known += 0 <= use[j] < self.table.shape[0] and use[j] != use[WINDOW]
        return n_known

    cdef inline void fetch(self, const int32_t *use) noexcept nogil:
        cdef int32_t known[WIDTH]
        cdef int j, at
        for j in range(self.context_words(use, known)):
            for at in range(0, self.width, 16):
                prefetch(&self.table[known[j], at])

    cdef void score(self, float[:, ::1] vectors, int count) noexcept nogil:
        """Score the first `count` vectors against every centre."""
        cdef Floats rows = Floats(&vectors[0, 0], &self.slots[0], count, False)
        cdef int k
        for k in range(self.n_clusters):
            active_search().dots(rows, Row(&self.centres[k, 0], self.width), &self.scores[k, 0], NULL)

    cdef void assign(self, float[:, ::1] vectors, int count) noexcept nogil:
        cdef int i, k
        self.score(vectors, count)
        for i in range(count):
            self.labels[i] = 0
            for k in range(1, self.n_clusters):
                self.labels[i] = k if self.scores[k, i] > self.scores[self.labels[i], i] else self.labels[i]

    cdef void k_means(self, int count, int n_steps) noexcept nogil:
        """Run spherical k-means on the first `count` contexts. A cluster that loses all its contexts is dropped."""
        cdef int i, k
        for _ in range(n_steps if self.n_clusters > 1 else 1):
            self.assign(self.contexts, count)
            memset(&self.sums[0, 0], 0, CLUSTERS * self.width * sizeof(float))
            memset(self.sizes, 0, sizeof(self.sizes))
            for i in range(count):
                self.add(&self.sums[self.labels[i], 0], &self.contexts[i, 0])
                self.sizes[self.labels[i]] += 1
            for k in reversed(range(self.n_clusters)):
                self.set_centre(k)
                if not self.sizes[k]:
                    self.remove(k)
                    for i in range(count):
                        self.labels[i] -= self.labels[i] > k

    cdef void merge_similar(self) noexcept nogil:
        """Join the two nearest clusters, until no cosine is above the threshold."""
        cdef int i, j, kept, merged
        cdef float cosine, highest
        while True:
            highest, merged = self.threshold, 0
            for j in range(self.n_clusters):
                for i in range(j):
                    cosine = self.dot(&self.centres[i, 0], &self.centres[j, 0])
                    if cosine > highest:
                        highest, kept, merged = cosine, i, j
            if not merged:
                return
            self.add(&self.sums[kept, 0], &self.sums[merged, 0])
            self.set_centre(kept)
            self.remove(merged)

    cdef void drop_unproven(self, int n_held_out) noexcept nogil:
        """Drop the weakest cluster, until for each one the halves of held-out contexts agree more than by chance."""
        cdef int i, k, weakest
        cdef double evidence, least
        cdef int counts[CLUSTERS][2][2]
        while self.n_clusters > 1:
            self.assign(self.halves, 2 * n_held_out)
            memset(counts, 0, sizeof(counts))
            for i in range(n_held_out):
                if self.scores[0, 2 * i] and self.scores[0, 2 * i + 1]:  # or else a half is empty
                    for k in range(self.n_clusters):
                        counts[k][self.labels[2 * i] == k][self.labels[2 * i + 1] == k] += 1
            least, weakest = LEAST_EVIDENCE, -1
            for k in range(self.n_clusters):
                evidence = agreement(counts[k])
                if evidence < least:
                    least, weakest = evidence, k
            if weakest < 0:
                return
            self.remove(weakest)

    cdef int best_example(self, const int32_t[:, ::1] uses, int k) noexcept nogil:
        """The use nearest to the centre, with a discount for each word that it lacks."""
        cdef int i, start, end, best = 0
        cdef float worth, highest = -1
        cdef const int32_t *use
        for i in range(uses.shape[0]):
            if self.labels[i] == k and 1 + self.scores[k, i] > highest:
                use, start, end = &uses[self.places[i], 0], WINDOW, WINDOW + 1
                while start and 0 <= use[start - 1] < self.table.shape[0]:
                    start -= 1
                while end < WIDTH and 0 <= use[end] < self.table.shape[0]:
                    end += 1
                worth = (1 + self.scores[k, i]) * (end - start) / WIDTH
                if worth > highest:
                    highest, best = worth, self.places[i]
        return best

    cdef void find_typical(self, const int32_t[:, ::1] uses, int k, int32_t *typical) noexcept nogil:
        """The context words whose counts are most above chance, by sqrt(count) log(count / expected); -1 for none."""
        cdef int32_t known[WIDTH]
        cdef float highest[TYPICAL]
        cdef int i, j, at, count, total = 0
        cdef float score
        for at in range(TYPICAL):
            highest[at], typical[at] = 0, -1
        for i in range(uses.shape[0]):
            for j in range(self.context_words(&uses[self.places[i], 0], known) if self.labels[i] == k else 0):
                self.seen[known[j]] += 1
                total += 1
        for i in range(uses.shape[0]):
            for j in range(self.context_words(&uses[self.places[i], 0], known) if self.labels[i] == k else 0):
                count, self.seen[known[j]] = self.seen[known[j]], 0
                score = sqrt(count - 1) * log(count / (total * self.shares[known[j]])) if count > 1 else 0
                at = TYPICAL
                while at and score > highest[at - 1]:
                    at -= 1
                    if at + 1 < TYPICAL:
                        highest[at + 1], typical[at + 1] = highest[at], typical[at]
                    highest[at], typical[at] = score, known[j]

    cdef inline void set_centre(self, int k) noexcept nogil:
        self.copy(&self.centres[k, 0], &self.sums[k, 0])
        self.normalize(&self.centres[k, 0])

    cdef inline void remove(self, int k) noexcept nogil:
        cdef int later
        self.n_clusters -= 1
        for later in range(k, self.n_clusters):
            self.copy(&self.sums[later, 0], &self.sums[later + 1, 0])
            self.copy(&self.centres[later, 0], &self.centres[later + 1, 0])
            self.sizes[later] = self.sizes[later + 1]

    cdef inline void copy(self, float *target, const float *source) noexcept nogil:
        memcpy(target, source, self.width * sizeof(float))

    cdef inline void add(self, float *target, const float *source) noexcept nogil:
        cdef int j
        for j in range(self.width):
            target[j] += source[j]

    cdef inline float dot(self, float *first, float *second) noexcept nogil:
        cdef float product
        active_search().dots(Floats(first, &self.slots[0], 1, False), Row(second, self.width), &product, NULL)
        return product

    cdef inline void normalize(self, float *vector) noexcept nogil:
        cdef float norm = sqrt(self.dot(vector, vector)), factor = 1 / norm if norm else 0
        cdef int j
        for j in range(self.width):
            vector[j] *= factor


cdef double agreement(int counts[2][2]) noexcept nogil:
    """The signed root of the G-test's statistic, which is standard normal if rows and columns are independent."""
    cdef double statistic = 0, total = counts[0][0] + counts[0][1] + counts[1][0] + counts[1][1], expected
    cdef int i, j
    for i in range(2):
        for j in range(2):
            if counts[i][j]:
                expected = <double>(counts[i][0] + counts[i][1]) * (counts[0][j] + counts[1][j]) / total
                statistic += 2 * counts[i][j] * log(counts[i][j] / expected)
    return sqrt(max(statistic, 0)) * (1 if counts[0][0] * counts[1][1] > counts[0][1] * counts[1][0] else -1)
