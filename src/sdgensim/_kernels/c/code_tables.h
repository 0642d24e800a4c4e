/* Inner products with codes of up to 4 bits, a row in each lane. One shuffle looks up what a dimension's code adds. */
#include "search_interface.h"
#include "vector.h"

typedef uint32_t uvec __attribute__((vector_size(4 * LANES)));

#if LANES < 8
/* SSE2 has no such shuffle. */
static inline int dots_by_table(const sd_codes *codes, int64_t first, int bits, const float *tables, float *out) {
    return 0;
}
#else
#define PIECE(row) _mm_loadu_ps((const float *)(rows[row] + at))

#if LANES == 16
#define UNPACK(half, kind, a, b) (vec) _mm512_unpack##half##_##kind((KIND_##kind)(a), (KIND_##kind)(b))
typedef __m512 KIND_ps;
typedef __m512d KIND_pd;

/* The 16 bytes from `at` on of every fourth row. */
static inline vec pieces(const uint8_t *const *rows, int at) {
    const __m512 half = _mm512_insertf32x4(_mm512_castps128_ps512(PIECE(0)), PIECE(4), 1);
    return _mm512_insertf32x4(_mm512_insertf32x4(half, PIECE(8), 2), PIECE(12), 3);
}

static inline vec look_up(const float *table, uvec codes, int bits) {
    return _mm512_permutexvar_ps((__m512i)codes, *(const vec *)table);
}
#else
#define UNPACK(half, kind, a, b) (vec) _mm256_unpack##half##_##kind((KIND_##kind)(a), (KIND_##kind)(b))
typedef __m256 KIND_ps;
typedef __m256d KIND_pd;

static inline vec pieces(const uint8_t *const *rows, int at) { return _mm256_set_m128(PIECE(4), PIECE(0)); }

static inline vec look_up(const float *table, uvec codes, int bits) {
    const vec low = _mm256_permutevar8x32_ps(((const vec *)table)[0], (__m256i)codes);
    const vec high = _mm256_permutevar8x32_ps(((const vec *)table)[1], (__m256i)codes);
    return bits < 4 ? low : (vec)_mm256_blendv_ps(low, high, (vec)(codes << 28));
}
#endif

/* Add 32 entries from j on. A lane counts only those below its length, unless `lengths` is NULL. */
static inline __attribute__((always_inline)) void add_entries(const uint8_t *const *rows, int j, int end, int bits,
                                                              const float *tables, const ivec *lengths, vec sums[4]) {
    vec in[4];
    UNROLLED for (int i = 0; i < 4; i++) in[i] = pieces(rows + i, j * bits / 8);
    const vec low[] = {UNPACK(lo, ps, in[0], in[1]), UNPACK(lo, ps, in[2], in[3])};
    const vec high[] = {UNPACK(hi, ps, in[0], in[1]), UNPACK(hi, ps, in[2], in[3])};
    const uvec words[] = {(uvec)UNPACK(lo, pd, low[0], low[1]), (uvec)UNPACK(hi, pd, low[0], low[1]),
                          (uvec)UNPACK(lo, pd, high[0], high[1]), (uvec)UNPACK(hi, pd, high[0], high[1])};
    _Pragma("GCC unroll 32") for (int k = 0; k < 32; k++) {
        if (k == 16 && j + k >= end) break;
        const int word = k * bits / 32, shift = k * bits % 32;
        uvec codes = words[word] >> shift; /* a table repeats itself, so the next codes' bits do no harm */
        if (shift + bits > 32) codes |= words[(word + 1) % 4] << (32 - shift) % 32;
        const vec term = look_up(tables + (size_t)(j + k) * SD_TABLE, codes, bits);
        sums[k % 4] += lengths ? choose(*lengths > j + k, term, ZERO) : term;
    }
}

/* For LANES rows from `first` on. Returns 0, and does nothing, if that would read past the data. */
static inline __attribute__((always_inline)) int dots_by_table(const sd_codes *codes, int64_t first, int bits,
                                                               const float *tables, float *out) {
    const ivec lengths = *(const ivec *)(codes->lengths + first);
    const vec as_floats = __builtin_convertvector(lengths, vec);
    const int longest = largest(as_floats)[0], shortest = -largest(-as_floats)[0];
    const int64_t last_offset = codes->size - (longest * bits / 8 + 16);
    const uint8_t *rows[LANES];
    int64_t beyond = 0;
    for (int i = 0; i < LANES; i++) {
        beyond |= last_offset - codes->offsets[first + i];
        rows[i] = codes->data + codes->offsets[first + i];
    }
    if (beyond < 0) return 0;
    vec sums[4] = {ZERO, ZERO, ZERO, ZERO};
    int j = 0;
    for (; j + 32 <= shortest; j += 32) add_entries(rows, j, j + 32, bits, tables, NULL, sums);
    for (; j < longest; j += 32) add_entries(rows, j, longest, bits, tables, &lengths, sums);
    *(vec *)(out + first) = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    return 1;
}
#endif
