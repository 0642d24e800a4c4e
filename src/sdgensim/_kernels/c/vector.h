/* A vector of LANES floats, and the few operations that C's operators do not give. */
#ifndef SD_VECTOR_H
#define SD_VECTOR_H

#include <stdint.h>

typedef float vec __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t ivec __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef uint32_t uvec __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

#if defined(__clang__)
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (ivec){__VA_ARGS__})
#endif

/* How many vectors a kernel may keep in registers as it adds to them. */
#if defined(__aarch64__) || LANES == 16
#define SUMS 24 /* of 32 registers; the others hold the factors */
#else
#define SUMS 12 /* of 16 */
#endif

#define INLINED static inline __attribute__((always_inline))

/* For a loop over registers, whose count is a constant. */
#define UNROLLED _Pragma("GCC unroll 16")

/* SWAP_n exchanges neighbouring runs of n lanes. ZIP_LOW and ZIP_HIGH interleave the halves of two vectors. */
#if LANES == 16
#define LANE_NUMBERS ((ivec){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})
#define SWAP_1(v) SHUFFLE(v, v, 1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14)
#define SWAP_2(v) SHUFFLE(v, v, 2, 3, 0, 1, 6, 7, 4, 5, 10, 11, 8, 9, 14, 15, 12, 13)
#define SWAP_4(v) SHUFFLE(v, v, 4, 5, 6, 7, 0, 1, 2, 3, 12, 13, 14, 15, 8, 9, 10, 11)
#define SWAP_8(v) SHUFFLE(v, v, 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7)
#define ZIP_LOW(a, b) SHUFFLE(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23)
#define ZIP_HIGH(a, b) SHUFFLE(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31)
#elif LANES == 8
#define LANE_NUMBERS ((ivec){0, 1, 2, 3, 4, 5, 6, 7})
#define SWAP_1(v) SHUFFLE(v, v, 1, 0, 3, 2, 5, 4, 7, 6)
#define SWAP_2(v) SHUFFLE(v, v, 2, 3, 0, 1, 6, 7, 4, 5)
#define SWAP_4(v) SHUFFLE(v, v, 4, 5, 6, 7, 0, 1, 2, 3)
#define SWAP_8(v) (v)
#define ZIP_LOW(a, b) SHUFFLE(a, b, 0, 8, 1, 9, 4, 12, 5, 13) /* in each half, as crossing over is slow */
#define ZIP_HIGH(a, b) SHUFFLE(a, b, 2, 10, 3, 11, 6, 14, 7, 15)
#define LOW_HALVES(a, b) SHUFFLE(a, b, 0, 1, 2, 3, 8, 9, 10, 11)
#define HIGH_HALVES(a, b) SHUFFLE(a, b, 4, 5, 6, 7, 12, 13, 14, 15)
#else
#define LANE_NUMBERS ((ivec){0, 1, 2, 3})
#define SWAP_1(v) SHUFFLE(v, v, 1, 0, 3, 2)
#define SWAP_2(v) SHUFFLE(v, v, 2, 3, 0, 1)
#define SWAP_4(v) (v)
#define SWAP_8(v) (v)
#define ZIP_LOW(a, b) SHUFFLE(a, b, 0, 4, 1, 5)
#define ZIP_HIGH(a, b) SHUFFLE(a, b, 2, 6, 3, 7)
#endif

#define ZERO ((vec){0})
#define LOG2_E 1.44269504f
#define ROUNDER 12582912.0f /* 1.5 * 2^23: adding it leaves the nearest whole number in the low bits */

static inline int smaller(int a, int b) { return a < b ? a : b; }
static inline int larger(int a, int b) { return a > b ? a : b; }

/* Keeps an address in one register: with an index, a multiply-add from memory takes two micro-operations. */
static inline float *in_register(const void *address) {
    __asm__("" : "+r"(address));
    return (float *)address;
}

/* Keeps a vector in a register, or the compiler would load it again for each use. */
static inline vec loaded(const vec *address) {
    vec v = *address;
#if defined(__x86_64__)
    __asm__("" : "+v"(v));
#endif
    return v;
}

static inline vec splat(float x) { return x - ZERO; }
static inline vec absolute(vec v) { return (vec)((ivec)v & 0x7FFFFFFF); }

static inline vec choose(ivec condition, vec a, vec b) {
    return (vec)((condition & (ivec)a) | (~condition & (ivec)b));
}

#if LANES == 16
static inline vec maximum(vec a, vec b) { return _mm512_max_ps(a, b); }
static inline vec minimum(vec a, vec b) { return _mm512_min_ps(a, b); }
static inline vec square_root(vec v) { return _mm512_sqrt_ps(v); }
#elif LANES == 8
static inline vec maximum(vec a, vec b) { return _mm256_max_ps(a, b); }
static inline vec minimum(vec a, vec b) { return _mm256_min_ps(a, b); }
static inline vec square_root(vec v) { return _mm256_sqrt_ps(v); }
#elif defined(__aarch64__)
static inline vec maximum(vec a, vec b) { return vmaxnmq_f32(a, b); }
static inline vec minimum(vec a, vec b) { return vminnmq_f32(a, b); }
static inline vec square_root(vec v) { return vsqrtq_f32(v); }
#elif defined(__x86_64__)
static inline vec maximum(vec a, vec b) { return _mm_max_ps(a, b); }
static inline vec minimum(vec a, vec b) { return _mm_min_ps(a, b); }
static inline vec square_root(vec v) { return _mm_sqrt_ps(v); }
#else
static inline vec maximum(vec a, vec b) { return choose(a > b, a, b); }
static inline vec minimum(vec a, vec b) { return choose(a < b, a, b); }
static inline vec square_root(vec v) { return (vec){sqrtf(v[0]), sqrtf(v[1]), sqrtf(v[2]), sqrtf(v[3])}; }
#endif

/* The sum, and the largest, of all lanes, in every lane. */
static inline vec total(vec v) {
    v += SWAP_1(v);
    v += SWAP_2(v);
    if (LANES >= 8) v += SWAP_4(v);
    if (LANES >= 16) v += SWAP_8(v);
    return v;
}

static inline vec largest(vec v) {
    v = maximum(v, SWAP_1(v));
    v = maximum(v, SWAP_2(v));
    v = maximum(v, SWAP_4(v));
    return maximum(v, SWAP_8(v));
}

/* Lane j of square[i] changes places with lane i of square[j]: log2(size) perfect shuffles. */
INLINED void shuffle_perfectly(vec *square, int size) {
    UNROLLED for (int round = 0; round < __builtin_ctz(size); round++) {
        vec zipped[LANES];
        UNROLLED for (int i = 0; i < size / 2; i++) {
            zipped[2 * i] = ZIP_LOW(square[i], square[i + size / 2]);
            zipped[2 * i + 1] = ZIP_HIGH(square[i], square[i + size / 2]);
        }
        UNROLLED for (int i = 0; i < size; i++) square[i] = zipped[i];
    }
}

INLINED void transpose(vec square[LANES]) {
#if LANES == 8 /* its four quarters each, and then two of them change places */
    shuffle_perfectly(square, 4);
    shuffle_perfectly(square + 4, 4);
    UNROLLED for (int i = 0; i < 4; i++) {
        vec upper = square[i], lower = square[i + 4];
        square[i] = LOW_HALVES(upper, lower);
        square[i + 4] = HIGH_HALVES(upper, lower);
    }
#else
    shuffle_perfectly(square, LANES);
#endif
}

/* Like `shuffle_perfectly`, but each round adds up its pairs. */
INLINED vec fold_perfectly(vec *terms, int size) {
    UNROLLED for (int count = size / 2; count; count /= 2)
        UNROLLED for (int i = 0; i < count; i++)
            terms[i] = ZIP_LOW(terms[i], terms[i + count]) + ZIP_HIGH(terms[i], terms[i + count]);
    return terms[0];
}

/* The sum of terms[i] in lane i. It overwrites them. */
INLINED vec sum_of_each(vec terms[LANES]) {
#if LANES == 8
    vec upper = fold_perfectly(terms, 4), lower = fold_perfectly(terms + 4, 4);
    return LOW_HALVES(upper, lower) + HIGH_HALVES(upper, lower);
#else
    return fold_perfectly(terms, LANES);
#endif
}

/* e^x for x <= 80, to a relative 1e-5; anything below -60 counts as -60.
 * e^x = 2^n e^r with whole n and |r| <= log(2)/2, where six Taylor terms are enough. */
static inline vec exponential(vec x) {
    x = maximum(x, splat(-60.0f));
    vec shifted = x * LOG2_E + ROUNDER;
    vec r = x - (shifted - ROUNDER) * 0.693147181f;
    vec series = 1 + r * (1 + r * (1.0f / 2 + r * (1.0f / 6 + r * (1.0f / 24 + r * (1.0f / 120)))));
    return (vec)((ivec)series + (((ivec)shifted - (ivec)splat(ROUNDER)) * (1 << 23)));
}

/* 2^x for x <= 120, to a relative 8e-5, by a minimax cubic; anything below -86 counts as -86. */
static inline vec power_of_two(vec x) {
    x = maximum(x, splat(-86.0f));
    const vec shifted = x + ROUNDER, r = x - (shifted - ROUNDER);
    const vec cubic = 0.99992807f + r * (0.69326098f + r * (0.24261112f + r * 0.05517167f));
    return (vec)((uvec)cubic + ((uvec)shifted << 23));
}

/* log x for a normal x > 0, to 1e-6. x = 2^n m with 1 <= m < 2, and log m = 2 artanh((m - 1) / (m + 1)). */
static inline vec logarithm(vec x) {
    vec n = __builtin_convertvector(((ivec)x >> 23) - 127, vec), m = (vec)(((ivec)x & 0x7FFFFF) | 0x3F800000);
    vec t = (m - 1) / (m + 1), s = t * t;
    return n * 0.693147181f + 2 * t * (1 + s * (1.0f / 3 + s * (1.0f / 5 + s * (1.0f / 7 + s * (1.0f / 9)))));
}

#endif
