# The windows of a job's words, and the weights in them.
from libc.stdint cimport int32_t, uint64_t

from .random cimport random_below
from .simd cimport TILE, Windows
from .words cimport END_OF_SENTENCE


cdef inline void set_weights(float *weights, int32_t reach, int32_t radius, int32_t margin, bint shrinks) noexcept:
    """For the distances up to `reach` on either side of that address.

    gensim draws each window's radius from 1 to `radius`, so a neighbour's weight is its chance of being inside. Past
    the margin, that is divided by the chance that a tile has the pair.
    """
    cdef int32_t distance
    cdef float weight
    for distance in range(1, reach + 1):
        weight = 1 - shrinks * <float>(distance - 1) / radius
        if margin < distance <= radius:
            weight = weight * TILE / (TILE + margin - distance)
        weights[distance] = weights[-distance] = weight


cdef inline int32_t find_windows(
    int32_t *words, int32_t n_words, int32_t radius, int32_t *starts, int32_t *ends
) noexcept nogil:
    """Close up the sentences, since tiles run on from one to the next. Returns the words that do not stand alone."""
    cdef int32_t i, position, start = 0, end = 0
    for i in range(n_words):
        if words[i] != END_OF_SENTENCE:
            words[end] = words[i]
            end += 1
            continue
        end -= end - start == 1
        for position in range(start, end):
            starts[position] = position - min(position - start, radius)
            ends[position] = position + min(end - position, radius + 1)
        start = end
    return start


cdef inline double mean_neighbours(const Windows *windows, int32_t n_words, bint shrinks) noexcept nogil:
    """Of a word, by their weights."""
    cdef int32_t position
    cdef double radius = windows.radius, count = 0
    for position in range(n_words):
        count += windows.ends[position] - windows.starts[position] - 1
    return count / max(n_words, 1) * ((radius + 1) / (2 * radius) if shrinks else 1)


cdef inline int32_t draw_neighbour(
    const Windows *windows, int32_t position, bint shrinks, uint64_t *random
) noexcept nogil:
    """A position in that one's window, drawn about as their weights have it."""
    cdef int32_t radius = windows.radius
    if shrinks:
        radius -= random_below(random, radius)
    cdef int32_t start = max(windows.starts[position], position - radius)
    cdef int32_t end = position + min(windows.ends[position] - position, radius + 1)
    cdef int32_t drawn = start + random_below(random, end - start - 1)
    return drawn + (drawn >= position)


cdef inline int32_t next_edge(int32_t position, int32_t shift, int32_t spacing) noexcept nogil:
    """Of the tiles or batches, which start `shift` before each multiple of their size."""
    return position + spacing - (position + shift) % spacing
