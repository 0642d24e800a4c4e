/* A tile's three matrix products: scores = Q C', dQ = E C and C += E' Q, where the errors E differ for each block.
 *
 * The queries are taken a slice of LANES at a time, and the dimensions a chunk of LANES at a time. That square stays
 * in registers while the columns go by, longest first, so that the columns that reach a block are the first few.
 */
#include "tile_interface.h"
#include "vector.h"

#define SLICES (SD_TILE / LANES)

/* The shared columns or the own columns of one slice, longest first. */
typedef struct {
    int width;         /* how many there are */
    int32_t *places;   /* [column]: its place in that order */
    int32_t *counts;   /* [block]: how many columns reach it */
    float **rows;      /* shared: [place]. Own: [block][place][lane], pointing at zeros where a row has ended */
    ivec *lane_blocks; /* own: [place], the blocks of each lane's row */
    vec *factors;      /* [place]: alpha * -dLoss/dm */
    vec *levels;       /* [block][place]: first the score so far, then the part of m from here on, then the error */
} column_list;

typedef struct {
    column_list shared, own;
} slice_lists;

static inline int blocks_of(const sd_tile *tile) { return tile->stride / tile->block_size; }
static inline slice_lists *lists_of(const sd_tile *tile, int slice) { return (slice_lists *)tile->scratch + slice; }
static inline vec *level(const column_list *list, int block) { return list->levels + (ptrdiff_t)block * list->width; }

static inline float **own_rows(const column_list *list, int block, int place) {
    return list->rows + ((size_t)block * list->width + place) * LANES;
}

/* Into the second level of cache only: the first is full of this tile. */
static inline const float **fetch(const float **next, const float **end, int count) {
    if (next >= end) return next;
    UNROLLED for (int i = 0; i < count; i++) __builtin_prefetch(next[i], 0, 2);
    return next + count;
}

static inline void load_square(float *const *rows, int at, vec square[LANES]) {
    UNROLLED for (int i = 0; i < LANES; i++) square[i] = *(const vec *)(rows[i] + at);
}

/* A lane is a query here, so that the sums over z need nothing horizontal. */
static void score_shared(sd_tile *tile, int slice) {
    const column_list list = lists_of(tile, slice)->shared;
    const float **next = tile->upcoming, **end = tile->upcoming_end;
    const int size = tile->block_size;
    for (int block = 0, count; (count = list.counts[block]); block++) {
        vec *scores = level(&list, block);
        const vec *before = level(&list, block - 1);
        for (int at = block * size; at < (block + 1) * size; at += LANES, before = scores) {
            vec dimensions[LANES];
            load_square(tile->queries + slice * LANES, at, dimensions);
            transpose(dimensions);
            for (int k = 0; k < count; k++) {
                const float *c = in_register(list.rows[k] + at);
                vec sums[2] = {before[k], dimensions[0] * c[0]};
                UNROLLED for (int j = 1; j < LANES; j++) sums[(j + 1) % 2] += dimensions[j] * c[j];
                scores[k] = sums[0] + sums[1];
                next = fetch(next, end, 1);
            }
        }
    }
    tile->upcoming = next;
}

static void score_own(sd_tile *tile, int slice) {
    const column_list list = lists_of(tile, slice)->own;
    const float **next = tile->upcoming, **end = tile->upcoming_end;
    const int size = tile->block_size;
    for (int block = 0, count; (count = list.counts[block]); block++) {
        vec *scores = level(&list, block);
        const vec *before = level(&list, block - 1);
        for (int within = 0; within < size; within += LANES, before = scores) {
            vec w[LANES];
            load_square(tile->queries + slice * LANES, block * size + within, w);
            for (int k = 0; k < count; k++) {
                vec terms[LANES];
                load_square(own_rows(&list, block, k), within, terms);
                UNROLLED for (int i = 0; i < LANES; i++) terms[i] *= w[i];
                scores[k] = before[k] + sum_of_each(terms);
                next = fetch(next, end, 4);
            }
        }
    }
    tile->upcoming = next;
}

/* From here on a lane is a dimension, as in the store. Returns the sum of the squares of what it read. */
static vec add_to_queries(sd_tile *tile, int slice, int block) {
    const column_list shared = lists_of(tile, slice)->shared, own = lists_of(tile, slice)->own;
    const float **next = tile->upcoming, **end = tile->upcoming_end;
    const int size = tile->block_size, n_shared = shared.counts[block], n_own = own.counts[block];
    vec squares = ZERO;
    for (int within = 0, at = block * size; within < size; within += LANES, at += LANES) {
        vec dw[LANES];
        UNROLLED for (int i = 0; i < LANES; i++) dw[i] = ZERO;
        const float *errors = (float *)level(&shared, block);
        for (int k = 0; k < n_shared; k++, errors = in_register(errors + LANES)) {
            const vec c = *(vec *)(shared.rows[k] + at);
            UNROLLED for (int i = 0; i < LANES; i++) dw[i] += errors[i] * c;
            squares += c * c;
            next = fetch(next, end, 1);
        }
        errors = (float *)level(&own, block);
        for (int k = 0; k < n_own; k++, errors = in_register(errors + LANES)) {
            float *const *rows = own_rows(&own, block, k);
            vec their_squares = ZERO;
            UNROLLED for (int i = 0; i < LANES; i++) {
                const vec c = *(vec *)(rows[i] + within);
                dw[i] += errors[i] * c, their_squares += c * c;
            }
            squares += their_squares;
            next = fetch(next, end, 4);
        }
        UNROLLED for (int i = 0; i < LANES; i++) *(vec *)(tile->query_gradients[slice * LANES + i] + at) += dw[i];
    }
    tile->upcoming = next;
    return squares;
}

static void add_to_outputs(sd_tile *tile, int slice, int block) {
    const column_list shared = lists_of(tile, slice)->shared, own = lists_of(tile, slice)->own;
    const float **next = tile->upcoming, **end = tile->upcoming_end;
    const int size = tile->block_size, n_shared = shared.counts[block], n_own = own.counts[block];
    for (int within = 0, at = block * size; within < size; within += LANES, at += LANES) {
        vec w[LANES];
        load_square(tile->queries + slice * LANES, at, w);
        const float *errors = (float *)level(&shared, block);
        for (int k = 0; k < n_shared; k++, errors = in_register(errors + LANES)) {
            vec *c = (vec *)(shared.rows[k] + at), sums[2] = {errors[0] * w[0], errors[1] * w[1]};
            UNROLLED for (int i = 2; i < LANES; i++) sums[i % 2] += errors[i] * w[i];
            *c += sums[0] + sums[1];
            next = fetch(next, end, 1);
        }
        errors = (float *)level(&own, block);
        for (int k = 0; k < n_own; k++, errors = in_register(errors + LANES)) {
            float *const *rows = own_rows(&own, block, k);
            UNROLLED for (int i = 0; i < LANES; i++) *(vec *)(rows[i] + within) += errors[i] * w[i];
            next = fetch(next, end, 4);
        }
    }
    tile->upcoming = next;
}
