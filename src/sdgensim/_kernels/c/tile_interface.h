/* The types and functions of training on tiles. tile_kernel.h is the place to start reading. */
#ifndef SD_TILE_INTERFACE_H
#define SD_TILE_INTERFACE_H

#include "common.h"

#define SD_TILE 16   /* queries, on every instruction set, so that all train the same model */
#define SD_BATCH 128 /* tokens in one call. CBOW pools their windows at once, and deals them out to its tiles */
#define SD_POOL 8    /* sets of negatives that tiles take in turn, `reuse` times over */
#define SD_DRAWN 64  /* sets in the ring of negatives */

/* The rows of one store. The first `n_plain` have the whole width and lie as a plain matrix, so they need no slots. */
typedef struct {
    float *values;
    const sd_slot *slots;
    int32_t n_plain;
} sd_arena;

/* What one thread trains in one job. Positions count the job's tokens from 0. */
typedef struct {
    /* The model. */
    sd_arena inputs, contexts, nodes;
    const float *rates;          /* [word]: the factor on its input row's learning rate */
    int32_t width, z_step;       /* z takes the multiples of `z_step` */
    float log_penalty;           /* log a, for each dimension */
    float alpha, clip;
    sd_pooling pooling;
    const int64_t *path_starts;  /* [word]: where its nodes and codes start */
    const int32_t *path_nodes;
    const uint8_t *path_codes;
    int32_t longest_path;        /* 0 without a tree */

    /* The text. */
    const int32_t *words;         /* [position] */
    const int32_t *starts, *ends; /* [position]: where its window starts and ends */
    const float *weights;         /* [signed distance]: a neighbour's weight, which is 0 at distance 0 */
    int32_t n_words, radius;      /* `radius` is the greatest distance in any window */
    int32_t margin, shift;        /* skip-gram: how far past a tile it predicts, and how far its edges are moved */

    /* The negatives. The caller keeps the ring filled for two batches ahead. */
    const int32_t *negatives; /* [set][draw] */
    int32_t n_draws, reuse;   /* `n_draws` is 0 without negative sampling */
    float noise_weight;       /* `negative` over `n_draws` */
    uint32_t n_tiles;         /* that have taken a set so far */

    /* The results. */
    int32_t wants_loss;
    double loss;
    double n_observed, n_beyond; /* true pairs, one a tile, and how many have a z past the width in expectation */

    void *memory; /* of `memory_size` bytes, from the start of a cache line */
} sd_job;

static inline const int32_t *sd_negatives_of(const sd_job *job, uint32_t tile) {
    const uint32_t set = tile / (SD_POOL * job->reuse) * SD_POOL + tile % SD_POOL;
    return job->negatives + (size_t)(set % SD_DRAWN) * job->n_draws;
}

typedef struct {
    int32_t lanes; /* `z_step` must be a multiple of this */
    size_t (*memory_size)(const sd_job *job);
    void (*begin)(sd_job *job);
    /* Train the tokens at first <= position < last, which are a batch at most. Returns 0 if training has diverged. */
    int (*train)(sd_job *job, int first, int last);
    /* Multiply a word's two rows by what each keeps, and then close `share` of the gap between w and `ratio` c. */
    void (*regularize)(sd_row w, sd_row c, float w_kept, float c_kept, float share, float ratio);
} sd_tile_kernels;

#endif
