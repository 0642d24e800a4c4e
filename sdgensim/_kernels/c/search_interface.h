/* The types and functions of search. search_kernel.h has the arithmetic. */
#ifndef SD_SEARCH_INTERFACE_H
#define SD_SEARCH_INTERFACE_H

#include "common.h"

#define SD_QUERIES 64 /* that `rank` takes at once */
#define SD_SLACK 16   /* dimensions that may be read past the end of a query, its tables, `centres` or `steps` */
#define SD_TABLE 16   /* floats in one dimension's table */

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
    /* Each row's inner product with `query`, both taken as zero past their ends. */
    void (*dots)(const float *values, const sd_slot *slots, int64_t n_rows, sd_row query, float *out);
    /* Each coded row's inner product with `query`, or with itself if that is NULL. No row may be longer than the query.
     * Up to 4 bits, `tables` has the same question: what each code adds in each dimension, repeated to fill the table. */
    void (*code_dots)(const sd_codes *codes, const float *query, const float *tables, float *out);
    /* Offer the rows of a padded matrix, numbered from `first_row`, to the queries [width][SD_QUERIES]. */
    void (*rank)(const float *matrix, const int32_t *lengths, int32_t n_rows, int32_t width, int64_t first_row,
                 const float *queries, int32_t n_queries, sd_best *best);
} sd_search_kernels;

#endif
