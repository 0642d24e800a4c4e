/* Between the stores and a tile. Rows of the whole width are read and updated where they lie, without locks. */
#ifndef SD_TILE_ROWS_H
#define SD_TILE_ROWS_H

#include "tile_state.h"

#define FETCHED_LINES 16 /* of one row, at most; the processor's own prefetcher finds the rest */
#define CACHED_WORDS 64  /* the commonest, which never leave the cache */
#define CACHED_LEVELS 6  /* likewise, of the tree */

static float *stand_in_for(tile *t, sd_row real) {
    const int stride = t->stride, whole = real.length / LANES * LANES;
    float *copy = t->copies + (size_t)2 * t->n_stand_ins * stride;
    t->stand_ins[t->n_stand_ins++] = (stand_in){copy, real};
    for (int at = 0; at < stride; at += LANES)
        *vectors_at(copy, at) = *vectors_at(copy, stride + at) = at < whole ? *vectors_at(real.values, at) : ZERO;
    for (int j = whole; j < real.length; j++) copy[j] = copy[stride + j] = real.values[j];
    return copy;
}

/* Add to the stores what all but the first `n_kept` stand-ins have learned. What lies past a row's end is dropped. */
static inline void write_back(tile *t, int n_kept) {
    for (int i = n_kept, stride = t->stride; i < t->n_stand_ins; i++) {
        const stand_in s = t->stand_ins[i];
        int at = 0;
        for (; at + LANES <= s.real.length; at += LANES)
            *vectors_at(s.real.values, at) += *vectors_at(s.copy, at) - *vectors_at(s.copy, stride + at);
        for (; at < s.real.length; at++) s.real.values[at] += s.copy[at] - s.copy[stride + at];
    }
    t->n_stand_ins = n_kept;
}

/* A row of `stride` floats. One of the whole width has zeros up to there, and they stay zeros. */
static inline float *row_of(tile *t, const sd_arena *store, int index) {
    if (__builtin_expect(index < store->n_plain, 1)) return store->values + (size_t)index * t->stride;
    const sd_slot slot = store->slots[index];
    if (slot.length >= t->job->width && slot.capacity >= t->stride) return store->values + slot.offset;
    return stand_in_for(t, (sd_row){store->values + slot.offset, slot.length});
}

/* Threads would spend their time passing the top nodes' cache lines to each other, so a batch trains copies. */
static inline void copy_hot_nodes(tile *t) {
    const sd_arena *nodes = &t->job->nodes;
    for (int i = larger(-t->first_hot, 0); i < HOT_NODES; i++) {
        const sd_slot slot = nodes->slots[t->first_hot + i];
        const sd_row real = {nodes->values + slot.offset, t->job->width};
        t->hot_nodes[i] = slot.length >= real.length ? stand_in_for(t, real) : NULL;
    }
}

static inline float *output_of(tile *t, int index) {
    if (!t->is_tree) return row_of(t, &t->job->contexts, index);
    const unsigned place = index - t->first_hot;
    return place < HOT_NODES && t->hot_nodes[place] ? t->hot_nodes[place] : row_of(t, &t->job->nodes, index);
}

/* The shared column of an output, which is added unless the tile has it. */
static inline int column_of(tile *t, int index) {
    listed_row *listed = &t->listed[index % (unsigned)PLACES];
    if (listed->index == index && listed->serial - t->first_serial < (uint32_t)t->n_shared)
        return listed->serial - t->first_serial;
    *listed = (listed_row){index, t->first_serial + t->n_shared};
    t->shared[t->n_shared] = output_of(t, index);
    return t->n_shared++;
}

/* How often each of some rows is among them. */
static inline void count_repeats(tile *t, const int32_t *indices, int count, float *repeats) {
    for (int i = 0; i < count; i++) t->counts[indices[i] % (unsigned)PLACES]++;
    for (int i = 0; i < count; i++) repeats[i] = t->counts[indices[i] % (unsigned)PLACES];
    for (int i = 0; i < count; i++) t->counts[indices[i] % (unsigned)PLACES] = 0;
}

/* The rows that later tiles will need are listed, and fetched one at a time between this tile's products. */
static inline void expect_row(tile *t, const sd_arena *store, int index) {
    const int64_t offset = index < store->n_plain ? (int64_t)index * t->stride : store->slots[index].offset;
    t->upcoming[t->n_upcoming] = store->values + offset;
    t->n_upcoming += (index >= CACHED_WORDS) & (t->n_upcoming < MOST_UPCOMING - 1);
}

/* Into the second level of cache only, since the first is full of this tile. */
static inline void fetch_row(tile *t) {
    if (t->n_fetched == t->n_upcoming) return;
    const float *row = t->upcoming[t->n_fetched++];
    for (int at = 0, end = smaller(t->stride, FETCHED_LINES * LINE); at < end; at += LINE)
        __builtin_prefetch(row + at, 0, 2);
}

static inline void fetch_the_rest(tile *t) {
    while (t->n_fetched < t->n_upcoming) fetch_row(t);
    t->n_fetched = t->n_upcoming = 0;
}

/* What must be in the cache before a word's rows can be listed. */
static inline void expect_word(const sd_job *job, int word) {
    const int ragged = word < job->inputs.n_plain ? 0 : word;
    __builtin_prefetch(&job->inputs.slots[ragged]), __builtin_prefetch(&job->rates[word], 0, 2);
    if (job->n_draws) __builtin_prefetch(&job->contexts.slots[ragged]);
    if (job->longest_path) __builtin_prefetch(&job->path_nodes[job->path_starts[word]]);
}

static inline void expect_outputs(tile *t, int word) {
    const sd_job *job = t->job;
    if (job->n_draws) expect_row(t, &job->contexts, word);
    if (!job->longest_path) return;
    for (int64_t at = job->path_starts[word] + CACHED_LEVELS; at < job->path_starts[word + 1]; at++)
        expect_row(t, &job->nodes, job->path_nodes[at]);
}

/* The next tile's negatives, unless they have been used before and are still in the cache. */
static inline void expect_negatives(tile *t) {
    const sd_job *job = t->job;
    if ((job->n_tiles + 2) % (SD_POOL * job->reuse) > SD_POOL) return;
    const int32_t *soon = sd_negatives_of(job, job->n_tiles + 1), *later = sd_negatives_of(job, job->n_tiles + 2);
    for (int i = 0; i < job->n_draws; i++) {
        expect_row(t, &job->contexts, soon[i]);
        __builtin_prefetch(&job->contexts.slots[later[i] < job->contexts.n_plain ? 0 : later[i]]);
    }
}

static void regularize(sd_row w, sd_row c, float w_kept, float c_kept, float share, float ratio) {
    const int both = smaller(w.length, c.length);
    const float inverse = 1 / ratio;
    for (int j = 0; j < both; j++) {
        const float x = w.values[j] * w_kept, y = c.values[j] * c_kept, move = share * (x - ratio * y);
        w.values[j] = x - move, c.values[j] = y + move * inverse;
    }
    for (int j = both; j < w.length; j++) w.values[j] *= w_kept;
    for (int j = both; j < c.length; j++) c.values[j] *= c_kept;
}

#endif
