/* Inner products with floats and with codes, and the nearest rows of many queries. */
#include "code_tables.h"
#include "search_interface.h"
#include "vector.h"

typedef uint16_t halves __attribute__((vector_size(2 * LANES), aligned(2), may_alias));

static inline __attribute__((always_inline)) void float_dots(sd_floats rows, int is_half, sd_row query, float *out,
                                                             float *squares) {
    for (int64_t i = 0; i < rows.n_rows; i++) {
        const int length = smaller(rows.slots[i].length, query.length);
        const int64_t offset = rows.slots[i].offset;
        const float *row = (const float *)rows.values + (is_half ? 0 : offset);
        const uint16_t *half_row = (const uint16_t *)rows.values + offset;
        vec sums = ZERO, own = ZERO;
        int j = 0;
        for (; j + LANES <= length; j += LANES) {
            vec entries;
            __builtin_prefetch((const char *)(is_half ? (const void *)(half_row + j) : row + j) + 2048);
            if (is_half) {
                const uvec bits = __builtin_convertvector(*(const halves *)(half_row + j), uvec);
                entries = (vec)(SD_HALF_BITS(bits)) * SD_HALF_SCALE;
            } else entries = *(const vec *)(row + j);
            sums += entries * *(const vec *)(query.values + j), own += entries * entries;
        }
        float sum = total(sums)[0], square = total(own)[0];
        for (; j < length; j++) {
            const float entry = is_half ? sd_from_half(half_row[j]) : row[j];
            sum += entry * query.values[j], square += entry * entry;
        }
        out[i] = sum;
        if (squares) squares[i] = square;
    }
}

static void dots(sd_floats rows, sd_row query, float *out, float *squares) {
    if (rows.is_half) float_dots(rows, 1, query, out, squares); /* each case gets a loop of its own */
    else if (squares) float_dots(rows, 0, query, out, squares);
    else float_dots(rows, 0, query, out, NULL);
}

typedef uint8_t bytes __attribute__((vector_size(LANES)));

/* The LANES codes from entry j of a row on. The lowest bits come first, and 16 bytes must be readable. */
static inline __attribute__((always_inline)) ivec codes_at(const uint8_t *row, int j, int bits) {
    if (bits == 8) {
        bytes whole;
        memcpy(&whole, row + j, LANES);
        return __builtin_convertvector(whole, ivec);
    }
    uint32_t first, second; /* eight codes each, at most */
    memcpy(&first, row + j * bits / 8, 4);
    memcpy(&second, row + j * bits / 8 + bits, 4);
    const uvec is_second = (uvec)(LANE_NUMBERS > 7), words = (first & ~is_second) | (second & is_second);
    return (ivec)(words >> (uvec)((LANE_NUMBERS & 7) * bits + (LANES < 8 ? j * bits % 8 : 0))) & ((1 << bits) - 1);
}

static inline __attribute__((always_inline)) vec entries_at(const sd_codes *codes, const uint8_t *row, int j, int bits) {
    const vec t = __builtin_convertvector(codes_at(row, j, bits), vec) - ((1 << bits) - 1) / 2.0f;
    return *(const vec *)(codes->centres + j) + *(const vec *)(codes->steps + j) * (t + codes->curve * t * (t * t));
}

static inline __attribute__((always_inline)) void dots_of(const sd_codes codes, int bits, const float *query,
                                                          const float *tables, float *out) {
    for (int64_t i = 0; i < codes.n_rows; i++) {
        while (bits <= 4 && i + LANES < codes.n_rows && dots_by_table(&codes, i, bits, tables, out)) i += LANES;
        const int length = codes.lengths[i];
        const uint8_t *row = codes.data + codes.offsets[i];
        const int64_t readable = codes.size - codes.offsets[i] - 16;
        const int fast_end = (int64_t)length * bits / 8 <= readable ? length - length % LANES : 0;
        vec sums = ZERO;
        int j = 0;
        for (; j < fast_end; j += LANES) {
            const vec entries = entries_at(&codes, row, j, bits);
            sums += entries * (query ? *(const vec *)(query + j) : entries);
        }
        for (; j < length; j += LANES) { /* a row's last few entries, and the rows at the end of the data */
            uint8_t copy[32] = {0};
            const int start = j / 8 * 8, n_bytes = (smaller(length - start, 16) * bits + 7) / 8;
            memcpy(copy, row + start * bits / 8, n_bytes);
            sd_codes shifted = codes;
            shifted.centres += start, shifted.steps += start;
            const vec entries = choose(LANE_NUMBERS < length - j, entries_at(&shifted, copy, j - start, bits), ZERO);
            sums += entries * (query ? *(const vec *)(query + j) : entries);
        }
        out[i] = total(sums)[0];
    }
}

static void code_dots(const sd_codes *codes, const float *query, const float *tables, float *out) {
    switch (codes->bits) { /* so that each loop has its shifts as constants */
        case 2: dots_of(*codes, 2, query, tables, out); break;
        case 3: dots_of(*codes, 3, query, tables, out); break;
        case 4: dots_of(*codes, 4, query, tables, out); break;
        default: dots_of(*codes, 8, query, tables, out);
    }
}

#define RANKED 4                        /* rows at a time */
#define PANES (LANES == 16 ? 4 : 2)     /* vectors of queries at a time; the sums of both stay in registers */

/* A lane is a query. Nearly all products lose to the worst that a query has kept, and are never stored. */
static void rank(const float *matrix, const int32_t *lengths, int32_t n_rows, int32_t width, int64_t first_row,
                 const float *queries, int32_t n_queries, sd_best *best) {
    for (int first = 0; first < n_queries; first += PANES * LANES) {
        const int count = smaller(n_queries - first, PANES * LANES);
        float worst[PANES * LANES];
        for (int q = 0; q < PANES * LANES; q++) worst[q] = q < count ? best[first + q].scores[0] : INFINITY;
        for (int start = 0; start < n_rows; start += RANKED) {
            const float *rows[RANKED];
            int length = 0;
            vec sums[RANKED][PANES] = {{ZERO}}, lead = splat(-INFINITY);
            UNROLLED for (int r = 0; r < RANKED; r++) {
                rows[r] = matrix + (size_t)smaller(start + r, n_rows - 1) * width;
                length = larger(length, lengths[smaller(start + r, n_rows - 1)]);
            }
            for (int j = 0; j < length; j++) {
                const vec *entries = (const vec *)(queries + (size_t)j * SD_QUERIES + first);
                UNROLLED for (int r = 0; r < RANKED; r++)
                    UNROLLED for (int p = 0; p < PANES; p++) sums[r][p] += rows[r][j] * entries[p];
            }
            UNROLLED for (int r = 0; r < RANKED; r++)
                UNROLLED for (int p = 0; p < PANES; p++) lead = maximum(lead, sums[r][p] - ((vec *)worst)[p]);
            if (largest(lead)[0] <= 0) continue;
            float scores[RANKED][PANES * LANES];
            UNROLLED for (int r = 0; r < RANKED; r++)
                UNROLLED for (int p = 0; p < PANES; p++) ((vec *)scores[r])[p] = sums[r][p];
            for (int r = 0; r < smaller(n_rows - start, RANKED); r++)
                for (int q = 0; q < count; q++)
                    if (scores[r][q] > worst[q]) {
                        sd_offer(&best[first + q], scores[r][q], first_row + start + r);
                        worst[q] = best[first + q].scores[0];
                    }
        }
    }
}

static const sd_search_kernels search_kernels = {dots, code_dots, rank};
