/* The types that all kernels share. */
#ifndef SD_COMMON_H
#define SD_COMMON_H

#include <stddef.h>
#include <stdint.h>

#if !defined(__GNUC__)
#error "sdgensim's kernels use vector types: build with GCC or Clang"
#endif

#if defined(__SANITIZE_ADDRESS__)
#define SD_SANITIZED 1
#else
#define SD_SANITIZED 0
#endif

/* Where a row lies in its store's flat array. Mirrors SLOT in _store/ragged.py. */
typedef struct {
    int64_t offset;
    int32_t length;
    int32_t capacity;
} sd_slot;

/* A row as one thread saw it at one moment. */
typedef struct {
    float *values;
    int32_t length;
} sd_row;

/* Whether every input is a query of its own (skip-gram), or they make one query together (CBOW). */
typedef enum { SD_SEPARATE, SD_MEAN, SD_SUM } sd_pooling;

/* The longest update that a row may take, when the rows that it meets have this mean square norm.
 *
 * Gradients that are summed at one point overshoot when many point the same way, as in a session that repeats an
 * item, and each overshoot makes the next larger. So an update may move a score by `clip` at most. But it keeps
 * alpha / 2 of a single pair's step, so that a learning rate that is far too high still ends in an error. */
static inline float sd_update_limit(float partner_square, float alpha, float clip) {
    const float partner = __builtin_sqrtf(partner_square) + 1e-10f;
    const float clipped = clip / partner, kept = alpha / 2 * alpha * partner;
    return clipped > kept ? clipped : kept;
}

#endif
