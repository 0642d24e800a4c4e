/* What a job keeps between its tiles, and where that lies in its memory. */
#ifndef SD_TILE_STATE_H
#define SD_TILE_STATE_H

#include "tile_interface.h"
#include "vector.h"

#define SLICES (SD_TILE / LANES) /* vectors in a cache line */
#define LINE 16                  /* floats in one */
#define AT_ONCE 4                /* rows in a product's group. The shared columns are padded to whole groups */
#define HOT_NODES 63             /* the top six levels of a tree, or so, which nearly every tile passes through */
#define PLACES 2048              /* in a table that finds a row by the low bits of its number */
#define MOST_UPCOMING 512

/* One float for each query of a tile. */
typedef union {
    vec slices[SLICES];
    float each[SD_TILE];
} lanes;

/* A row that is trained as a copy. The row as it was follows the copy, so that the change can be added to the store. */
typedef struct {
    float *copy;
    sd_row real;
} stand_in;

typedef struct {
    int32_t index;
    uint32_t serial;
} listed_row;

/* A tile is 16 queries against some columns of outputs. A shared column is one output against all the queries, and in
 * an own column each query has an output of its own. Negatives are shared. The true outputs are the first shared
 * columns in skip-gram, and the own columns in CBOW. Columns are numbered with the shared ones first. */
typedef struct {
    sd_job *job;
    int stride, n_blocks; /* the width in whole cache lines, and the values of z up to it */
    float tail_weight;    /* what all later values of z add to the last one's term, as a multiple of it */
    int is_tree;          /* the loss is logistic, and there are no negatives */

    float *queries[SD_TILE], *gradients[SD_TILE]; /* a spare lane has a query of zeros, and no weight */
    int n_queries;
    lanes query_squares;
    float **shared, **own; /* [column], and [own column][query] */
    int n_shared, n_own, first_true, n_true;
    lanes *weights, *wins; /* [true column]: u, and the part of it for which m should beat its rival */
    int32_t *negatives;    /* [draw]: its column */
    int32_t *own_indices;  /* [own column][query]: the output's number, or -1 */
    lanes *own_shares;     /* [own column]: the part of each update that the clip allows */

    lanes *dimensions;     /* [dimension in the block]: the queries, transposed */
    lanes *scores, *m;     /* [column]. On the way back `scores` holds alpha * -dLoss/dm */
    lanes *terms;          /* [block][column]: each z's part of m. On the way back, the error of that block's entries */
    vec *moves;            /* [shared column, or position]: the squares of its update */

    /* CBOW, by position from the start of the batch's first window. */
    float **input_rows, **pooled_rows, *scales;
    vec *seen; /* a run of dimensions of the rows that are being pooled */

    float *zeros, *panel; /* a row of zeros, and the rows of the gradients and of CBOW's queries */
    stand_in *stand_ins;
    float *copies;
    int n_stand_ins, first_hot;
    float *hot_nodes[HOT_NODES];

    listed_row listed[PLACES]; /* the shared columns. A clash only lists a row twice */
    uint32_t first_serial;     /* lower ones belong to earlier tiles, so the table need never be cleared */
    uint16_t counts[PLACES];   /* for the clip, and zeros between uses. A clash only joins two rows' limits */
    struct { float sum, squares; } own_moves[PLACES]; /* likewise */
    const float *upcoming[MOST_UPCOMING];
    int n_upcoming, n_fetched;
} tile;

static inline int n_columns(const tile *t) { return t->n_shared + t->n_own; }
static inline int block_end(const tile *t, int block) { return smaller((block + 1) * t->job->z_step, t->stride); }
static inline lanes *terms_of(const tile *t, int block) { return t->terms + (size_t)block * n_columns(t); }
static inline float *panel_row(const tile *t, int row) { return t->panel + (size_t)row * t->stride; }
static inline vec *vectors_at(const float *row, int at) { return (vec *)(row + at); }

/* Give each of `t`'s arrays its place from `start` on, with room for the largest tile. Returns their end. */
static uintptr_t lay_out_tile(tile *t, const sd_job *job, uintptr_t start) {
    const int is_cbow = job->pooling != SD_SEPARATE;
    const size_t stride = t->stride = (job->width + LINE - 1) / LINE * LINE, depth = larger(job->longest_path, 1);
    const size_t n_blocks = t->n_blocks = (stride + job->z_step - 1) / job->z_step;
    const size_t n_positions = is_cbow ? SD_BATCH + 2 * (size_t)job->radius : SD_TILE;
    const size_t n_own = is_cbow ? depth : 0, n_true = is_cbow ? depth : (SD_TILE + 2 * (size_t)job->margin) * depth;
    const size_t n_columns = n_true + job->n_draws + AT_ONCE;
    const size_t n_stand_ins = n_positions + HOT_NODES + n_columns + n_own * SD_TILE;
#define PLACE(array, count) (t->array = (void *)start, start += ((count) * sizeof(*t->array) + 63) / 64 * 64)
    PLACE(zeros, stride), PLACE(dimensions, smaller(job->z_step, stride));
    PLACE(shared, n_columns), PLACE(own, n_own * SD_TILE), PLACE(negatives, job->n_draws);
    PLACE(own_indices, n_own * SD_TILE), PLACE(own_shares, n_own);
    PLACE(weights, n_true + 1), PLACE(wins, n_true + 1);
    PLACE(scores, n_columns), PLACE(m, n_columns), PLACE(terms, n_blocks * n_columns);
    PLACE(moves, n_columns + n_positions), PLACE(seen, (n_positions + 1) * (SUMS / 3));
    PLACE(input_rows, n_positions), PLACE(pooled_rows, n_positions), PLACE(scales, n_positions);
    PLACE(panel, (is_cbow * SD_BATCH + SD_TILE) * stride);
    PLACE(stand_ins, n_stand_ins), PLACE(copies, 2 * n_stand_ins * stride);
#undef PLACE
    return start;
}

#define HEADER_BYTES ((sizeof(tile) + 63) / 64 * 64)

static size_t memory_size(const sd_job *job) {
    tile measured;
    return lay_out_tile(&measured, job, HEADER_BYTES);
}

static void begin(sd_job *job) {
    tile *t = memset(job->memory, 0, sizeof(tile));
    lay_out_tile(t, job, (uintptr_t)job->memory + HEADER_BYTES);
    memset(t->zeros, 0, t->stride * sizeof(float));
    t->job = job, t->tail_weight = 1 / expm1f(job->z_step * job->log_penalty);
    /* The nodes are numbered from the leaves up, so the root, with which every path starts, is the last. */
    t->first_hot = job->longest_path ? job->path_nodes[0] + 1 - HOT_NODES : 0;
}

#endif
