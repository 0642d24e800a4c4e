/* The types and functions of training on tiles. tile_kernel.h has the arithmetic. */
#ifndef SD_TILE_INTERFACE_H
#define SD_TILE_INTERFACE_H

#include "common.h"

#define SD_TILE 16 /* tokens, on every instruction set, so that all train the same model */

/* Copies of distinct rows, filled with zeros to one length, and a gradient for each. */
typedef struct {
    sd_row *rows;
    int32_t n_rows;
    int32_t stride;           /* in floats: whole blocks */
    float *values, *gradients; /* [row][stride] */
    float mean_square;        /* of the rows' norms */
} sd_panel;

/* A job's tokens, and their windows. Positions count its tokens from 0. */
typedef struct {
    const int32_t *starts, *ends; /* [position]: where its window starts and ends */
    const float *weights;         /* [signed distance]: a neighbour's weight, which is 0 at distance 0 */
    int32_t first, last;          /* the tokens that are trained now are first <= position < last */
    const int32_t *rows;          /* [position - starts[first]]: the panel's row, for all in their windows */
} sd_windows;

/* One float for each token of a tile. */
typedef struct {
    float lanes[SD_TILE];
} sd_lanes;

/* An output against all of a tile's queries. */
typedef struct {
    sd_lanes weight; /* u: how much it counts as a true context of each query */
    sd_lanes score;  /* the inner product so far */
    sd_lanes odds;   /* m = exp F */
    sd_lanes factor; /* alpha * dLoss/dm */
    float draws;     /* how often it is among the negatives */
    int32_t first_lane, end_lane; /* the queries that it concerns */
    int32_t n_blocks;
    int32_t unused[12]; /* so that every column starts on a cache line */
} sd_column;

typedef struct {
    /* The model. */
    int32_t block_size;
    float block_penalty, tail_weight; /* as in sd_step */
    float noise_weight;               /* `negative` over the number of draws */
    float alpha;

    /* The example. Row i of `outputs` has column i, if i < n_shared. CBOW's true outputs, one a query, are the
     * rows `centres`, and stand together in column n_shared; the gradients then take the queries' places. */
    float *queries[SD_TILE], *query_gradients[SD_TILE];
    sd_panel outputs;
    int32_t n_shared;
    const int32_t *centres;

    /* The owner gives room for n_shared + 1 of each of these, and in `passed` for each block and one more. */
    sd_column *columns;
    sd_lanes *passed; /* [block][column]: the part of m that comes from earlier blocks */
    int32_t *active;  /* SD_TILE times over */

    /* Memory that the next tile will need. It is asked for a line at a time, between the products. */
    const float **upcoming, **upcoming_end;
} sd_tile;

typedef struct {
    int32_t lanes; /* the size of a block must be a multiple of this */
    /* Fill a panel from its rows, and clear its gradients. */
    void (*gather)(sd_panel *panel);
    /* Add each gradient, times its rate if there are any, to its row, clipped to a norm of `limit`. */
    void (*scatter)(const sd_panel *panel, const float *rates, float limit);
    /* Skip-gram: give each column its weights. `windows->rows` are columns, of which all have 0 draws or more. */
    void (*set_targets)(sd_tile *tile, const sd_windows *windows);
    /* CBOW: each token's weighted mean or sum of its window, into queries[position - first][stride]. Returns the
     * mean square of their norms. */
    float (*pool)(const sd_panel *inputs, const sd_windows *windows, sd_pooling pooling, float *queries);
    /* CBOW: hand the gradients that have taken those queries' places to the words of their windows. */
    void (*unpool)(sd_panel *inputs, const sd_windows *windows, sd_pooling pooling, float *gradients);
    /* Find m, and the parts of it that the next two need. */
    void (*forward)(sd_tile *tile);
    float (*loss)(const sd_tile *tile);
    /* Add alpha times the gradient to `query_gradients` and the outputs' panel. */
    void (*backward)(sd_tile *tile);
    /* Add `sign` times the mean of some rows to a word's. Returns the square of its norm. */
    float (*add_mean)(float *word, int length, const sd_row *ngrams, int count, float sign);
    /* Add a gradient, times each one's rate, to some rows, clipped to a norm of `limit`. */
    void (*add_to_each)(const sd_row *ngrams, const float *rates, int count, const float *gradient, int length,
                        float limit);
} sd_tile_kernels;

#endif
