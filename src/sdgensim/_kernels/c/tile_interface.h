/* The types and functions of training on tiles. tile_kernel.h has the loss. */
#ifndef SD_TILE_INTERFACE_H
#define SD_TILE_INTERFACE_H

#include "common.h"

#define SD_TILE 16 /* queries, on every instruction set, so that all train the same model */
#define SD_BATCH 128 /* CBOW pools this many windows at once, and deals them out to its tiles */

/* Copies of distinct input rows, filled with zeros to one length, and a gradient for each. */
typedef struct {
    sd_row *rows;
    int32_t n_rows;
    int32_t stride;            /* in floats: whole blocks */
    float *values, *gradients; /* [row][stride] */
    float mean_square;         /* of the rows' norms */
} sd_panel;

/* A job's tokens, and their windows. Positions count its tokens from 0. */
typedef struct {
    const int32_t *starts, *ends; /* [position]: where its window starts and ends */
    const float *weights;         /* [signed distance]: a neighbour's weight, which is 0 at distance 0 */
    int32_t radius;               /* the greatest distance */
    int32_t first, last;          /* the queries are those of first <= position < last */
    const int32_t *rows;          /* CBOW, [position - starts[first]]: the panel's row, for all in their windows */
} sd_windows;

/* One float for each query of a tile. */
typedef struct {
    float lanes[SD_TILE];
} sd_lanes;

/* A context vector or a node of the tree. It is read and updated where it lies, and has whole blocks. */
typedef struct {
    float *values;
    int32_t n_blocks;
    float error_sum; /* for the kernel's use */
} sd_output;

/* What the queries are to predict in one column of the tile. */
typedef struct {
    sd_lanes weight;          /* u: how much the output counts as a true one of each query */
    sd_lanes yes;             /* in a tree, the part of that weight whose code is 0 */
    int32_t outputs[SD_TILE]; /* in an own column, each query's output, or -1 for none */
} sd_column;

typedef struct {
    /* The model. */
    int32_t block_size;
    float block_penalty, tail_weight; /* as in sd_step */
    float noise_weight;               /* `negative` over the number of draws */
    float alpha;
    int32_t is_tree; /* the loss is logistic, and there are no negatives */

    /* The example. The first `n_shared` outputs each make a shared column, which is one output against all queries.
     * In an own column each query has an output of its own. Skip-gram's `columns` describe its first `n_true` shared
     * ones, and CBOW's its `n_own` own ones. */
    float *queries[SD_TILE], *query_gradients[SD_TILE];
    int32_t stride;     /* the length of each of those */
    sd_output *outputs; /* outputs[-1] has no blocks */
    int32_t n_outputs, n_shared, n_true, n_own;
    sd_column *columns;
    const int32_t *negatives; /* shared columns */
    int32_t n_draws;

    float *scratch; /* of `scratch_size` floats, from the start of a cache line */

    /* Cache lines that later tiles will need. They are asked for one at a time, between the products. */
    const float **upcoming, **upcoming_end;
} sd_tile;

typedef struct {
    int32_t lanes; /* the size of a block must be a multiple of this */
    /* Fill a panel from its rows, and clear its gradients. */
    void (*gather)(sd_panel *panel);
    /* Add each gradient, times its rate, to its row, clipped to a norm of `limit`. */
    void (*scatter)(const sd_panel *panel, const float *rates, float limit);
    /* Skip-gram: fill in the true columns. Target i is column `columns[i]`, for the word at `positions[i]`. */
    void (*set_targets)(sd_tile *tile, const sd_windows *windows, const int32_t *columns, const int32_t *positions,
                        const uint8_t *codes, int count);
    /* CBOW: each token's weighted mean or sum of its window, into queries[position - first][stride]. Returns the
     * mean square of their norms. */
    float (*pool)(const sd_panel *inputs, const sd_windows *windows, sd_pooling pooling, float *queries);
    /* CBOW: hand the gradients that have taken those queries' places to the words of their windows. */
    void (*unpool)(sd_panel *inputs, const sd_windows *windows, sd_pooling pooling, float *gradients);
    size_t (*scratch_size)(const sd_tile *tile);
    /* Find m, and the parts of it that the next three need. */
    void (*forward)(sd_tile *tile);
    float (*loss)(const sd_tile *tile);
    /* P(z passes the first `n_blocks`) for a query and one of `columns`. */
    float (*survival)(const sd_tile *tile, int column, int lane, int n_blocks);
    /* Add alpha times the gradient to `query_gradients`, and to each output, there clipped to a norm of `limit`.
     * Returns the mean square of the outputs' norms. */
    float (*backward)(sd_tile *tile, float query_square, float limit);
} sd_tile_kernels;

#endif
