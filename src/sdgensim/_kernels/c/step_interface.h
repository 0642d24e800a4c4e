/* The general step's types and functions. step_kernel.h has the arithmetic. */
#ifndef SD_STEP_INTERFACE_H
#define SD_STEP_INTERFACE_H

#include "common.h"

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
    float clip; /* see sd_update_limit */

    /* Set by `forward`. The owner frees `scratch`. */
    int32_t n_queries;
    int32_t n_blocks;
    int32_t is_large; /* some score is, so that the updates need their limit */
    void *scratch;
    size_t scratch_bytes;
} sd_step;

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
} sd_step_kernels;

#endif
