/* A tile's three matrix products: scores = Q C', dQ = E C and C += E' Q, where the errors E differ for each block.
 *
 * They go a block at a time, over the columns that reach it, which are the first few. Each keeps a small rectangle of
 * its result in registers, so that a loaded vector, and a loaded number, serve several multiply-adds.
 */
#include "tile_interface.h"
#include "vector.h"

#define SLICES (SD_TILE / LANES) /* vectors in a cache line, which has a float for each query, or 16 dimensions */
/* For the loop that a product sums over. Unrolled for ARM64, GCC would load all factors first, and spill the sums. */
#if defined(__aarch64__)
#define ROLLED _Pragma("GCC unroll 1")
#else
#define ROLLED UNROLLED
#endif
#define MOST_COLUMNS 8 /* at once, since each takes a register for its address */

/* The shared columns or the own columns, longest first. */
typedef struct {
    int width;         /* how many there are */
    int32_t *places;   /* [column]: its place in that order */
    int32_t *counts;   /* [block]: how many columns reach it */
    float **rows;      /* shared: [place]. Own: [block][place][query], pointing at zeros where a row has ended */
    ivec *lane_blocks; /* own: [place][slice], the blocks of each query's row */
    vec *running;      /* [place][slice]: the score up to a block, and on the way back the error from that block on */
    vec *m, *factors;  /* [place][slice]: m, and alpha * -dLoss/dm */
    vec *terms;        /* [block][place][slice]: the part of m for z at that block's end; the last has the tail too */
} column_list;

typedef struct {
    column_list shared, own;
} column_lists;

static inline int blocks_of(const sd_tile *tile) { return tile->stride / tile->block_size; }
static inline column_lists *lists_of(const sd_tile *tile) { return (column_lists *)tile->scratch; }

static inline vec *running(const column_list *list, int place) { return list->running + place * SLICES; }

static inline vec *terms_of(const column_list *list, int block) {
    return list->terms + (size_t)block * list->width * SLICES;
}

static inline float **own_rows(const column_list *list, int block, int place) {
    return list->rows + ((size_t)block * list->width + place) * SD_TILE;
}

/* Into the second level of cache only: the first is full of this tile. */
static inline void fetch(sd_tile *tile, int count) {
    const float **next = tile->upcoming;
    if (next >= tile->upcoming_end) return;
    UNROLLED for (int i = 0; i < count; i++) __builtin_prefetch(next[i], 0, 2);
    tile->upcoming = next + count;
}

/* Run `call` for the columns or queries from k on, with `n` a constant: `most` at a time, and then the rest. */
#define IN_GROUPS(count, most, call)                                                                                   \
    do {                                                                                                               \
        int k = 0;                                                                                                     \
        for (const int n = (most); k + n <= (count); k += n) call;                                                     \
        UNROLLED for (int n = 1; n < (most); n++) if (k + n == (count)) call;                                          \
    } while (0)

/* Run `call` for a block's dimensions from `at` on, with `span` a constant: the vectors of a cache line, or one. */
#define IN_SPANS(tile, block, call)                                                                                    \
    do {                                                                                                               \
        int at = (block) * (tile)->block_size;                                                                         \
        const int end = at + (tile)->block_size;                                                                       \
        for (const int span = SLICES; at + SD_TILE <= end; at += SD_TILE) call;                                        \
        for (const int span = 1; SLICES > 1 && at < end; at += LANES) call;                                            \
    } while (0)

/* A lane is a query here, so that the sums over z need nothing horizontal. */
INLINED void score_columns(vec (*dimensions)[SLICES], float *const *rows, int at, vec *scores, int n, int span) {
    vec sums[MOST_COLUMNS][SLICES];
    const float *c[MOST_COLUMNS];
    UNROLLED for (int k = 0; k < n; k++) {
        __builtin_prefetch((c[k] = in_register(rows[k] + at)) + SD_TILE);
        UNROLLED for (int s = 0; s < SLICES; s++) sums[k][s] = scores[k * SLICES + s];
    }
    ROLLED for (int j = 0; j < span * LANES; j++) {
        vec q[SLICES];
        UNROLLED for (int s = 0; s < SLICES; s++) q[s] = loaded(&dimensions[j][s]);
        UNROLLED for (int k = 0; k < n; k++) UNROLLED for (int s = 0; s < SLICES; s++) sums[k][s] += q[s] * c[k][j];
    }
    UNROLLED for (int k = 0; k < n; k++) UNROLLED for (int s = 0; s < SLICES; s++) scores[k * SLICES + s] = sums[k][s];
}

INLINED void score_span(sd_tile *tile, int block, int at, int span) {
    const column_list shared = lists_of(tile)->shared, own = lists_of(tile)->own;
    const int within = at - block * tile->block_size;
    vec dimensions[SD_TILE][SLICES] __attribute__((aligned(64)));
    for (int s = 0; s < SLICES; s++)
        UNROLLED for (int v = 0; v < span; v++) {
            vec square[LANES];
            UNROLLED for (int i = 0; i < LANES; i++) square[i] = ((vec *)(tile->queries[s * LANES + i] + at))[v];
            transpose(square);
            UNROLLED for (int j = 0; j < LANES; j++) dimensions[v * LANES + j][s] = square[j];
        }
    IN_GROUPS(shared.counts[block], smaller(SUMS / SLICES, MOST_COLUMNS), {
        score_columns(dimensions, shared.rows + k, at, running(&shared, k), n, span);
        fetch(tile, 2);
    });
    for (int k = 0; k < own.counts[block]; k++)
        for (int s = 0; s < SLICES; s++) {
            float *const *rows = own_rows(&own, block, k) + s * LANES, *const *queries = tile->queries + s * LANES;
            vec terms[LANES];
            UNROLLED for (int i = 0; i < LANES; i++) {
                const vec *c = (vec *)(rows[i] + within), *w = (vec *)(queries[i] + at);
                terms[i] = c[0] * w[0];
                UNROLLED for (int v = 1; v < span; v++) terms[i] += c[v] * w[v];
            }
            running(&own, k)[s] += sum_of_each(terms);
            fetch(tile, 4);
        }
}

static void score_block(sd_tile *tile, int block) { IN_SPANS(tile, block, score_span(tile, block, at, span)); }

/* From here on a lane is a dimension, as in the store. */
INLINED void add_to_queries(sd_tile *tile, int block, int at, int first, int n, int span) {
    const column_list shared = lists_of(tile)->shared, own = lists_of(tile)->own;
    const int within = at - block * tile->block_size;
    vec sums[SD_TILE][SLICES];
    UNROLLED for (int i = 0; i < n; i++)
        UNROLLED for (int v = 0; v < span; v++) sums[i][v] = ZERO;
    const float *errors = (float *)shared.running + first;
    for (int k = 0, count = shared.counts[block]; k < count; k++, errors = in_register(errors + SD_TILE)) {
        vec c[SLICES];
        UNROLLED for (int v = 0; v < span; v++) c[v] = loaded((vec *)(shared.rows[k] + at) + v);
        UNROLLED for (int i = 0; i < n; i++) UNROLLED for (int v = 0; v < span; v++) sums[i][v] += errors[i] * c[v];
    }
    errors = (float *)own.running + first;
    for (int k = 0; k < own.counts[block]; k++, errors = in_register(errors + SD_TILE))
        UNROLLED for (int i = 0; i < n; i++) {
            const vec *c = (vec *)(own_rows(&own, block, k)[first + i] + within);
            UNROLLED for (int v = 0; v < span; v++) sums[i][v] += errors[i] * c[v];
        }
    UNROLLED for (int i = 0; i < n; i++)
        UNROLLED for (int v = 0; v < span; v++) ((vec *)(tile->query_gradients[first + i] + at))[v] += sums[i][v];
}

/* Returns the squares of the rows as they were. */
INLINED vec add_to_columns(float *const *queries, float *const *rows, int at, const float *errors, int n, int span) {
    vec sums[MOST_COLUMNS][SLICES], squares = ZERO;
    UNROLLED for (int k = 0; k < n; k++) UNROLLED for (int v = 0; v < span; v++) sums[k][v] = ZERO;
    ROLLED for (int i = 0; i < SD_TILE; i++) {
        vec w[SLICES];
        UNROLLED for (int v = 0; v < span; v++) w[v] = loaded((vec *)(queries[i] + at) + v);
        UNROLLED for (int k = 0; k < n; k++)
            UNROLLED for (int v = 0; v < span; v++) sums[k][v] += errors[k * SD_TILE + i] * w[v];
    }
    UNROLLED for (int k = 0; k < n; k++) {
        vec *c = (vec *)(rows[k] + at), own_squares = ZERO;
        __builtin_prefetch(c - SLICES, 1);
        UNROLLED for (int v = 0; v < span; v++) own_squares += c[v] * c[v], c[v] += sums[k][v];
        squares += own_squares;
    }
    return squares;
}

/* The queries' gradients come first, since they need the outputs as they were. Returns the squares of those. */
INLINED vec learn_span(sd_tile *tile, int block, int at, int span) {
    const column_list shared = lists_of(tile)->shared, own = lists_of(tile)->own;
    const int within = at - block * tile->block_size;
    vec squares = ZERO;
    IN_GROUPS(SD_TILE, smaller(SUMS / span, SD_TILE), {
        add_to_queries(tile, block, at, k, n, span);
        fetch(tile, 4);
    });
    IN_GROUPS(shared.counts[block], smaller(SUMS / span, 6), {
        squares += add_to_columns(tile->queries, shared.rows + k, at, (float *)running(&shared, k), n, span);
        fetch(tile, 4);
    });
    for (int k = 0; k < own.counts[block]; k++) {
        const float *errors = (float *)running(&own, k);
        float *const *rows = own_rows(&own, block, k);
        vec own_squares[2] = {ZERO, ZERO};
        UNROLLED for (int i = 0; i < SD_TILE; i++) {
            vec *c = (vec *)(rows[i] + within);
            const vec *w = (vec *)(tile->queries[i] + at);
            UNROLLED for (int v = 0; v < span; v++) own_squares[i % 2] += c[v] * c[v], c[v] += errors[i] * w[v];
        }
        squares += own_squares[0] + own_squares[1];
        fetch(tile, 4);
    }
    return squares;
}

static vec learn_block(sd_tile *tile, int block) {
    vec squares = ZERO;
    IN_SPANS(tile, block, squares += learn_span(tile, block, at, span));
    return squares;
}
