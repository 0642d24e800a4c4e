# Listing the cache lines that later tiles will need. Each step waits for the one before, so they run a tile apart:
# what is kept about a word, its path through the tree, where that path's nodes lie, and at last the rows.
from libc.stdint cimport int32_t, int64_t

from .learner cimport SharedState
from .rows cimport LINE, Arena, arena_row
from .simd cimport TILE, Row


cdef enum:
    FETCHED_LINES = 16  # of one row, at most; the processor's own prefetcher finds the rest
    CACHED_LEVELS = 6  # of the tree, which every tile passes through
    FETCHED_LEVELS = 16  # below those
    LINES_A_WORD = (2 + FETCHED_LEVELS) * (FETCHED_LINES + 1) + 8

ctypedef const float *Line


cdef inline Line *list_row(Line *end, const Arena *arena, int32_t index) noexcept nogil:
    """It has no branch, since a row's length cannot be foreseen."""
    cdef Row row = arena_row(arena, index)
    cdef int i
    for i in range(FETCHED_LINES):
        end[i] = row.values + i * LINE
    return end + min((row.length + LINE - 1) // LINE, FETCHED_LINES)


cdef inline Line *list_negatives(Line *end, const Arena *arena, const int32_t *soon, const int32_t *later,
                                 int32_t count) noexcept nogil:
    cdef int32_t i
    for i in range(count):
        end = list_row(end, arena, soon[i])
        end[0] = <Line>&arena.slots[later[i]]
        end += 1
    return end


cdef inline Line *list_words(Line *end, SharedState shared, const int32_t *words, int32_t count) noexcept nogil:
    """The rows of `count` words, and the earlier steps for those after them, of which there must be three tiles."""
    cdef const Arena *inputs = shared.inputs
    cdef const Arena *contexts = shared.contexts if shared.negative else inputs
    cdef int32_t i, word
    for i in range(count):
        word = words[i + TILE]
        end[0], end[1], end[2] = <Line>&inputs.slots[word], <Line>&contexts.slots[word], &shared.rates[word]
        end[3] = <Line>&shared.penalties[word]
        end = list_row(end + 4, inputs, words[i])
        if shared.negative:
            end = list_row(end, contexts, words[i])
    return list_paths(end, shared, words, count) if shared.has_tree else end


cdef inline Line *list_paths(Line *end, SharedState shared, const int32_t *words, int32_t count) noexcept nogil:
    cdef const int64_t *starts = &shared.path_starts[0]
    cdef const int32_t *nodes = &shared.path_nodes[0]
    cdef const Arena *arena = shared.nodes
    cdef int64_t at, first
    cdef int32_t i
    for i in range(count):
        first = starts[words[i + 2 * TILE]]
        end[0], end[1], end[2] = <Line>&starts[words[i + 3 * TILE]], <Line>(nodes + first), <Line>(nodes + first + LINE)
        end[3] = <Line>&shared.path_codes[first]
        end += 4
        first = starts[words[i + TILE]] + CACHED_LEVELS
        for at in range(first, min(starts[words[i + TILE] + 1], first + FETCHED_LEVELS)):
            end[0] = <Line>&arena.slots[nodes[at]]
            end += 1
        first = starts[words[i]] + CACHED_LEVELS
        for at in range(first, min(starts[words[i] + 1], first + FETCHED_LEVELS)):
            end = list_row(end, arena, nodes[at])
    return end
