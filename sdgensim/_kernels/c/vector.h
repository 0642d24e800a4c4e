/* A vector of LANES floats, and the few operations that C's operators do not give. */
#include <stdint.h>

typedef float vec __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t ivec __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

#if defined(__clang__)
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (ivec){__VA_ARGS__})
#endif

#define ZERO ((vec){0})

static inline vec splat(float x) { return x - ZERO; }

static inline vec choose(ivec condition, vec a, vec b) {
    return (vec)((condition & (ivec)a) | (~condition & (ivec)b));
}

static inline vec maximum(vec a, vec b) { return choose(a > b, a, b); }

/* GROUP outputs share a vector, one a lane. `lane_sums` puts the sum of terms[k] in lane k. */
#if LANES == 8
/* Six outputs and their six gradients fit AVX2's sixteen registers, and cover negative=5. */
#define GROUP 6
#define LANE_NUMBERS ((ivec){0, 1, 2, 3, 4, 5, 6, 7})
#define SWAP_1(v) SHUFFLE(v, v, 1, 0, 3, 2, 5, 4, 7, 6)
#define SWAP_2(v) SHUFFLE(v, v, 2, 3, 0, 1, 6, 7, 4, 5)
#define SWAP_4(v) SHUFFLE(v, v, 4, 5, 6, 7, 0, 1, 2, 3)

static inline vec fold(vec a, vec b) {
    return SHUFFLE(a, b, 0, 2, 8, 10, 4, 6, 12, 14) + SHUFFLE(a, b, 1, 3, 9, 11, 5, 7, 13, 15);
}

static inline vec lane_sums(const vec *terms) {
    vec low = fold(fold(terms[0], terms[1]), fold(terms[2], terms[3]));
    vec high = fold(fold(terms[4], terms[5]), ZERO);
    return SHUFFLE(low, high, 0, 1, 2, 3, 12, 13, 14, 15) + SHUFFLE(low, high, 4, 5, 6, 7, 8, 9, 10, 11);
}
#else
#define GROUP 4
#define LANE_NUMBERS ((ivec){0, 1, 2, 3})
#define SWAP_1(v) SHUFFLE(v, v, 1, 0, 3, 2)
#define SWAP_2(v) SHUFFLE(v, v, 2, 3, 0, 1)
#define SWAP_4(v) (v)

static inline vec fold(vec a, vec b) { return SHUFFLE(a, b, 0, 2, 4, 6) + SHUFFLE(a, b, 1, 3, 5, 7); }

static inline vec lane_sums(const vec *terms) {
    return fold(fold(terms[0], terms[1]), fold(terms[2], terms[3]));
}
#endif

/* The sum, and the largest, of all lanes, in every lane. */
static inline vec total(vec v) {
    v += SWAP_1(v);
    v += SWAP_2(v);
    if (LANES == 8) v += SWAP_4(v);
    return v;
}

static inline vec largest(vec v) {
    v = maximum(v, SWAP_1(v));
    v = maximum(v, SWAP_2(v));
    return maximum(v, SWAP_4(v));
}

/* e^x for x <= 80, to a relative 1e-5; anything below -60 counts as -60.
 * e^x = 2^n e^r with whole n and |r| <= log(2)/2, where six Taylor terms are enough. */
static inline vec exponential(vec x) {
    const float rounder = 12582912.0f; /* 1.5 * 2^23: adding it leaves n in the low bits */
    x = maximum(x, splat(-60.0f));
    vec shifted = x * 1.44269504f + rounder;
    vec r = x - (shifted - rounder) * 0.693147181f;
    vec series = 1 + r * (1 + r * (1.0f / 2 + r * (1.0f / 6 + r * (1.0f / 24 + r * (1.0f / 120)))));
    return (vec)((ivec)series + (((ivec)shifted - (ivec)splat(rounder)) * (1 << 23)));
}
