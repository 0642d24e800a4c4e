/* The general step: the model's arithmetic for one example, written once for each instruction set.
 *
 *   s_z     = sum_{j<=z} (w_j c_j - lam w_j^2 - lam c_j^2) - z log a
 *   F       = log sum_z exp s_z
 *   dF/dw_j = P(z >= j) (c_j - 2 lam w_j), and the same for c_j
 *
 * Outputs lie across the lanes, so the running sum over z, the exponential and the sums that
 * give P(z >= j) are each one vector operation per level.
 */
#include "step_panels.h"

/* No useful model has inner products near this; it stops training long before floats overflow. */
#define DIVERGED_AT 1e4f
/* Measuring every update would cost a fifth of the time, and overshooting soon shows in scores above this. */
#define LARGE_SCORE 12.0f

static inline size_t cell_of(const panels *p, int query, int group) { return (size_t)query * p->n_groups + group; }
static inline vec *mass_of(const panels *p, size_t cell) { return p->mass + cell * (p->n_levels + 1); }
static inline vec *weights_of(const panels *p, size_t cell) { return p->weights + cell * (p->n_levels + 1); }

/* What the dimensions of a chunk add to s_z, for each output of a group. */
static inline void find_terms(const sd_step *step, const panels *p, int query, int group, int chunk, vec *terms) {
    const float l2 = step->l2_penalty;
    const vec w = p->queries[query][chunk], **c = p->outputs + group * GROUP;
    for (int k = 0; k < GROUP; k++) terms[k] = w * c[k][chunk];
    if (l2) {
        vec squares = p->squares[(size_t)query * p->n_chunks + chunk];
        for (int k = 0; k < GROUP; k++) terms[k] -= l2 * (squares + c[k][chunk] * c[k][chunk]);
    }
}

/* Fill in a cell's peak and mass. Returns the full inner products. */
static inline vec sum_over_z(const sd_step *step, panels *p, int query, int group) {
    const int n = p->n_levels, block_size = step->block_size;
    const vec *penalties = p->penalties;
    vec *mass = mass_of(p, cell_of(p, query, group));

    vec product = ZERO, peak = splat(IMPOSSIBLE);
    for (int chunk = 0; !p->is_fine && chunk < n; chunk++) {
        vec terms[GROUP];
        find_terms(step, p, query, group, chunk, terms);
        product += lane_sums(terms);
        peak = maximum(peak, mass[chunk] = product + penalties[chunk]);
    }
    for (int chunk = 0, level = 0, left = block_size; p->is_fine && level < n; chunk++) {
        vec terms[LANES] = {0};
        find_terms(step, p, query, group, chunk, terms);
        transpose(terms);
        UNROLLED for (int j = 0; j < LANES; j++) {
            product += terms[j];
            if (--left) continue;
            peak = maximum(peak, mass[level] = product + penalties[level]);
            left = block_size;
            if (++level == n) break;
        }
    }

    vec sum = mass[n] = exponential(mass[n - 1] - peak) * step->tail_weight;
    for (int level = n - 1; level >= 0; level--) mass[level] = sum += exponential(mass[level] - peak);
    p->peaks[cell_of(p, query, group)] = peak;
    return product;
}

static inline void set_weights(const sd_step *step, panels *p, size_t cell, vec error) {
    const vec *mass = mass_of(p, cell);
    vec *weights = weights_of(p, cell), scale = step->alpha * error / mass[0];
    for (int level = 0, n = p->n_levels; level < n; level++) weights[level] = scale * mass[level];
}

static inline ivec used_lanes(const sd_step *step, int group) {
    return LANE_NUMBERS < smaller(step->n_outputs - group * GROUP, GROUP);
}

/* d log p(true) / dF_k = [k is true] - softmax(F)_k, with exp F = exp(peak) * mass. */
static inline void weigh_softmax(const sd_step *step, panels *p, int query) {
    size_t first = cell_of(p, query, 0);
    vec shift = splat(IMPOSSIBLE), sum = ZERO;
    for (int group = 0; group < p->n_groups; group++)
        shift = maximum(shift, choose(used_lanes(step, group), p->peaks[first + group], shift));
    shift = largest(shift);
    for (int group = 0; group < p->n_groups; group++) {
        vec gap = choose(used_lanes(step, group), p->peaks[first + group] - shift, ZERO);
        vec odds = choose(used_lanes(step, group), exponential(gap) * mass_of(p, first + group)[0], ZERO);
        sum += weights_of(p, first + group)[0] = odds;
    }
    sum = total(sum);
    for (int group = 0; group < p->n_groups; group++) {
        vec truth = group ? ZERO : (vec){1};
        set_weights(step, p, first + group, truth - weights_of(p, first + group)[0] / sum);
    }
    p->normalisers[2 * query] = shift;
    p->normalisers[2 * query + 1] = sum;
}

/* The logit is F + log(a^g - 1), which is 0 for empty rows. As in gensim, code 0 means "yes". */
static inline void weigh_logistic(const sd_step *step, panels *p, int query) {
    for (int group = 0; group < p->n_groups; group++) {
        size_t cell = cell_of(p, query, group);
        vec codes = ZERO;
        for (int k = 0; k < smaller(step->n_outputs - group * GROUP, GROUP); k++)
            codes[k] = step->codes[group * GROUP + k];
        vec capped = -maximum(step->log_tail_weight - p->peaks[cell], splat(-40));
        vec no = 1 / (1 + exponential(capped) * mass_of(p, cell)[0]);
        set_weights(step, p, cell, choose(used_lanes(step, group), no - codes, ZERO));
    }
}

static sd_status step_forward(sd_step *step) {
    panels *p = fill_panels(step);
    if (!p) return SD_NO_MEMORY;
    ivec wild = {0}, large = {0};
    for (int query = 0; query < step->n_queries; query++)
        for (int group = 0; group < p->n_groups; group++) {
            vec product = sum_over_z(step, p, query, group);
            wild |= ~(product * product < DIVERGED_AT * DIVERGED_AT); /* NaN is wild too */
            large |= product * product > LARGE_SCORE * LARGE_SCORE;
        }
    step->is_large = total(choose(wild | large, splat(1), ZERO))[0] != 0;
    if (step->is_large && total(choose(wild, splat(1), ZERO))[0]) return SD_DIVERGED;
    for (int query = 0; query < step->n_queries; query++) {
        if (step->codes) weigh_logistic(step, p, query);
        else weigh_softmax(step, p, query);
    }
    return SD_OK;
}

static float log_probability(const sd_step *step, int query, int output) {
    const panels *p = panels_of(step);
    size_t cell = cell_of(p, query, output / GROUP);
    float peak = p->peaks[cell][output % GROUP], mass = mass_of(p, cell)[0][output % GROUP];
    if (!step->codes) return peak - p->normalisers[2 * query][0] + logf(mass / p->normalisers[2 * query + 1][0]);
    float logit = (peak + logf(mass) - step->log_tail_weight) * (step->codes[output] ? -1 : 1);
    return fminf(logit, 0) - log1pf(expf(-fabsf(logit)));
}

static int draw_blocks(const sd_step *step, int query, int output, float uniform) {
    const panels *p = panels_of(step);
    const vec *mass = mass_of(p, cell_of(p, query, output / GROUP));
    int lane = output % GROUP, reached = 0, beyond = step->n_blocks + 1;
    /* Mass only falls, so bisect for the last block with P(z >= block) above the draw. */
    while (beyond - reached > 1) {
        int middle = (reached + beyond) / 2;
        if (mass[middle * p->levels_per_block][lane] > uniform * mass[0][lane]) reached = middle;
        else beyond = middle;
    }
    return reached + 1;
}

/* Eq. 5 is the exact gradient plus log p * (f_j - P(z >= j)), f_j being the share of draws >= j. */
static void add_sample(sd_step *step, int query, int output, int blocks, int n_samples) {
    panels *p = panels_of(step);
    size_t cell = cell_of(p, query, output / GROUP);
    const vec *mass = mass_of(p, cell);
    vec *weights = weights_of(p, cell);
    float rate = step->alpha * log_probability(step, query, output) / n_samples;
    vec hit = choose(LANE_NUMBERS == output % GROUP, splat(rate), ZERO), expected = hit / mass[0];
    for (int level = 0, n = p->n_levels, reached = blocks * p->levels_per_block; level < n; level++)
        weights[level] += (level < reached ? hit : ZERO) - expected * mass[level];
}

static inline void set_fine_weights(const sd_step *step, panels *p, size_t cell) {
    const int n = p->n_levels, block_size = step->block_size;
    vec *weights = weights_of(p, cell), *fine = p->fine_weights + cell * p->n_chunks * GROUP;
    weights[n] = ZERO; /* for the rest of the last chunk */
    for (int level = 0, left = block_size; level < n; fine += GROUP) {
        vec square[LANES];
        UNROLLED for (int j = 0; j < LANES; j++) {
            square[j] = weights[smaller(level, n)];
            if (block_size == 1 || !--left) level++, left = block_size;
        }
        transpose(square);
        for (int k = 0; k < GROUP; k++) fine[k] = square[k];
    }
}

/* For each dimension of a chunk, the weight of the k-th output of a cell. */
static inline vec weight_at(const panels *p, size_t cell, int chunk, int k, int is_fine) {
    if (is_fine) return p->fine_weights[(cell * p->n_chunks + chunk) * GROUP + k];
    return splat(((const float *)&weights_of(p, cell)[chunk])[k]);
}

/* Both gradients of one group, a chunk at a time, with the outputs' side held in registers. */
static inline __attribute__((always_inline)) void add_gradients(const sd_step *step, const panels *shared, int group,
                                                                int is_fine) {
    const panels own = *shared, *p = &own; /* which no store below can change, so that it stays in registers too */
    const int n = p->n_chunks, n_queries = step->n_queries;
    const vec **outputs = p->outputs + group * GROUP;
    vec *output_gradients = p->gradients + (size_t)(n_queries + group * GROUP) * n;
    for (int chunk = 0; chunk < n; chunk++) {
        vec c[GROUP], dc[GROUP], *query_gradient = p->gradients + chunk;
        for (int k = 0; k < GROUP; k++) c[k] = outputs[k][chunk], dc[k] = ZERO;
        for (int query = 0; query < n_queries; query++, query_gradient += n) {
            vec w = p->queries[query][chunk], dw = group ? *query_gradient : ZERO;
            for (int k = 0; k < GROUP; k++) {
                vec weight = weight_at(p, cell_of(p, query, group), chunk, k, is_fine);
                dw += weight * c[k];
                dc[k] += weight * w;
            }
            *query_gradient = dw;
        }
        for (int k = 0; k < GROUP; k++) output_gradients[(size_t)k * n + chunk] = dc[k];
    }
}

/* The L2 term takes 2 lam * (the sum of a row's weights) * the row from its gradient. */
static const vec *query_decays(const sd_step *step, const panels *shared, int query) {
    const panels own = *shared, *p = &own;
    for (int chunk = 0; chunk < p->n_chunks; chunk++) {
        vec sum = ZERO;
        for (int group = 0; group < p->n_groups; group++)
            for (int k = 0; k < GROUP; k++) sum += weight_at(p, cell_of(p, query, group), chunk, k, p->is_fine);
        p->decays[chunk] = 2 * step->l2_penalty * sum;
    }
    return p->decays;
}

static const vec *output_decays(const sd_step *step, const panels *shared, int output) {
    const panels own = *shared, *p = &own;
    for (int chunk = 0; chunk < p->n_chunks; chunk++) {
        vec sum = ZERO;
        for (int query = 0; query < step->n_queries; query++)
            sum += weight_at(p, cell_of(p, query, output / GROUP), chunk, output % GROUP, p->is_fine);
        p->decays[chunk] = 2 * step->l2_penalty * sum;
    }
    return p->decays;
}

static float mean_square(const vec **panels, int count, int n_chunks) {
    vec sums = ZERO;
    for (int i = 0; i < count; i++)
        for (int chunk = 0; chunk < n_chunks; chunk++) sums += panels[i][chunk] * panels[i][chunk];
    return total(sums)[0] / count;
}

static void clip_gradient(vec *gradient, int n_chunks, float rate, float limit) {
    const float norm = rate * sqrtf(mean_square((const vec **)&gradient, 1, n_chunks));
    for (int chunk = 0; norm > limit && chunk < n_chunks; chunk++) gradient[chunk] *= limit / norm;
}

static void limit_updates(const sd_step *step, panels *p) {
    const int n = p->n_chunks;
    const float for_queries = sd_update_limit(mean_square(p->outputs, step->n_outputs, n), step->alpha, step->clip);
    const float for_outputs = sd_update_limit(mean_square(p->queries, step->n_queries, n), step->alpha, step->clip);
    float rate = 0; /* of all inputs together, since they may all be one word */
    for (int i = 0; i < step->n_inputs; i++) rate += fabsf(step->input_rates[i]);
    if (step->pooling == SD_MEAN) rate /= step->n_inputs;
    for (int query = 0; query < step->n_queries; query++)
        clip_gradient(p->gradients + (size_t)query * n, n, rate, for_queries);
    for (int k = 0; k < step->n_outputs; k++)
        clip_gradient(p->gradients + (size_t)(step->n_queries + k) * n, n, 1, for_outputs);
}

static void step_backward(sd_step *step) {
    panels *p = panels_of(step);
    const size_t n = p->n_chunks;
    for (int cell = 0; p->is_fine && cell < step->n_queries * p->n_groups; cell++) set_fine_weights(step, p, cell);
    for (int group = 0; group < p->n_groups; group++) {
        if (p->is_fine) add_gradients(step, p, group, 1);
        else add_gradients(step, p, group, 0);
    }
    if (step->is_large || step->alpha * step->n_queries > 1) limit_updates(step, p);
    for (int i = 0; i < step->n_inputs; i++) {
        int query = query_of(step, i);
        const vec *gradient = p->gradients + query * n;
        if (!step->l2_penalty) update_row(step, step->inputs[i], step->input_rates[i], gradient, NULL);
        else update_row(step, step->inputs[i], step->input_rates[i], gradient, query_decays(step, p, query));
    }
    for (int k = 0; k < step->n_outputs; k++) {
        const vec *gradient = p->gradients + (step->n_queries + k) * n;
        if (!step->l2_penalty) update_row(step, step->outputs[k], 1, gradient, NULL);
        else update_row(step, step->outputs[k], 1, gradient, output_decays(step, p, k));
    }
}

static void prefetch(sd_row row) {
    for (int j = 0; j < row.length; j += 64 / sizeof(float)) __builtin_prefetch(row.values + j, 1);
}

static const sd_step_kernels step_kernels = {step_forward, log_probability, draw_blocks,
                                             add_sample,   step_backward,   prefetch};
