/* The arithmetic of training and search, as one table of functions per instruction set. */
#ifndef SD_KERNELS_H
#define SD_KERNELS_H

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

/* One gradient step: each query against each output.
 *
 * Without `codes` the loss is a softmax in which output 0 is the true one; with them, a logistic loss per output.
 */
typedef struct {
    /* The model. */
    int32_t block_size;  /* g */
    float block_penalty; /* g log a */
    float tail_weight;   /* 1 / (a^g - 1) */
    float log_tail_weight;
    float l2_penalty;

    /* The example. */
    sd_row *inputs;
    float *input_rates; /* each input's share of its gradient */
    int32_t n_inputs;
    sd_pooling pooling;
    sd_row *outputs;
    int32_t n_outputs;
    const uint8_t *codes;
    float alpha;
    float trust; /* see sd_update_limit */

    /* Set by `forward`. The owner frees `scratch`. */
    int32_t n_queries;
    int32_t n_blocks;
    int32_t is_large; /* some score is, so that the updates need their limit */
    void *scratch;
    size_t scratch_bytes;
} sd_step;

/* The longest update that a row may take, when the rows that it meets have this mean square norm.
 *
 * Gradients that are summed at one point overshoot when many point the same way, as in a session that repeats an
 * item, and each overshoot makes the next larger. So an update may move a score by `trust` at most. But it keeps
 * alpha / 2 of a single pair's step, so that a learning rate that is far too high still ends in an error. */
static inline float sd_update_limit(float partner_square, float alpha, float trust) {
    const float partner = __builtin_sqrtf(partner_square) + 1e-10f;
    const float trusted = trust / partner, kept = alpha / 2 * alpha * partner;
    return trusted > kept ? trusted : kept;
}

typedef enum { SD_OK, SD_DIVERGED, SD_NO_MEMORY } sd_status;

typedef struct {
    /* Find p(z|w,c) and the exact gradient. The next four need it to have returned SD_OK. */
    sd_status (*forward)(sd_step *step);
    /* Log-probability of the true output (softmax) or of one output's code (logistic). */
    float (*log_probability)(const sd_step *step, int query, int output);
    /* The z at a quantile of p(z|w,c), in blocks; the whole tail counts as n_blocks + 1. */
    int (*draw_blocks)(const sd_step *step, int query, int output, float uniform);
    /* Turn the exact gradient into the paper's Eq. 5, by one of `n_samples` draws of z. */
    void (*add_sample)(sd_step *step, int query, int output, int blocks, int n_samples);
    /* Apply the gradient to the rows. */
    void (*backward)(sd_step *step);
    void (*prefetch)(sd_row row);
    /* Each row's inner product with `query`, both taken as zero past their ends. */
    void (*dots)(const float *values, const sd_slot *slots, int64_t n_rows, sd_row query, float *out);
} sd_kernels;

/* NULL where the processor lacks the instructions. */
const sd_kernels *sd_avx2_kernels(void);
const sd_kernels *sd_portable_kernels(void);

#endif
