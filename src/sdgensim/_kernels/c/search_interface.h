/* The types and functions of search. search_kernel.h has the arithmetic. */
#ifndef SD_SEARCH_INTERFACE_H
#define SD_SEARCH_INTERFACE_H

#include "common.h"

#define SD_QUERIES 64 /* that `rank` takes at once */
#define SD_SLACK 16   /* dimensions that may be read past the end of a query, its tables, `centres` or `steps` */
#define SD_TABLE 16   /* floats in one dimension's table */

typedef struct {
    const void *values;
    const sd_slot *slots;
    int64_t n_rows;
    int32_t is_half; /* float16, and not float32 */
} sd_floats;

/* A finite float16's bits are those of a float32 with an exponent that is 112 too low. */
#define SD_HALF_BITS(half) (((half) & 0x8000) << 16 | ((half) & 0x7FFF) << 13)
#define SD_HALF_SCALE 0x1p112f

static inline float sd_from_half(uint32_t half) {
    const union { uint32_t bits; float value; } both = {SD_HALF_BITS(half)};
    return both.value * SD_HALF_SCALE;
}

/* Rows of codes. _store/coded.py says what they stand for. */
typedef struct {
    const uint8_t *data;
    int64_t size;
    const int64_t *offsets;
    const int32_t *lengths;
    int64_t n_rows;
    int32_t bits;
    float curve;
    const float *centres, *steps;
} sd_codes;

/* The best rows so far for one query, as a heap with the worst of them first. */
typedef struct {
    float *scores;
    int64_t *rows;
    int32_t size;
    int64_t skipped; /* a row that may not enter, or -1 */
} sd_best;

/* Of two equal scores, the later row's is the worse. */
static inline int sd_is_worse(const sd_best *best, int at, float score, int64_t row) {
    return best->scores[at] < score || (best->scores[at] == score && best->rows[at] > row);
}

/* Put a row in the place of the worst, if it is better. Rows must be offered in order. */
static inline void sd_offer(sd_best *best, float score, int64_t row) {
    if (!(score > best->scores[0]) || row == best->skipped) return;
    int at = 0;
    for (int64_t child = 1; child < best->size; child = 2 * (int64_t)at + 1) {
        if (child + 1 < best->size) child += sd_is_worse(best, child + 1, best->scores[child], best->rows[child]);
        if (!sd_is_worse(best, child, score, row)) break;
        best->scores[at] = best->scores[child], best->rows[at] = best->rows[child];
        at = child;
    }
    best->scores[at] = score, best->rows[at] = row;
}

typedef struct {
    /* Each row's inner product with `query` and, unless `squares` is NULL, with itself, up to the query's length. */
    void (*dots)(sd_floats rows, sd_row query, float *out, float *squares);
    /* Each coded row's inner product with `query`, or with itself if that is NULL. No row may be longer than the query.
     * Up to 4 bits, `tables` has the same question: what each code adds in each dimension, repeated to fill the table. */
    void (*code_dots)(const sd_codes *codes, const float *query, const float *tables, float *out);
    /* Offer the rows of a padded matrix, numbered from `first_row`, to the queries [width][SD_QUERIES]. */
    void (*rank)(const float *matrix, const int32_t *lengths, int32_t n_rows, int32_t width, int64_t first_row,
                 const float *queries, int32_t n_queries, sd_best *best);
} sd_search_kernels;

#endif
