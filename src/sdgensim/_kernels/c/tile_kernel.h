/* A tile: the loss of 16 queries against their outputs, and its gradient.
 *
 *   m[i,o]  = exp F(i,o), with F as in step_kernel.h
 *   dm/dw_j = c_j * (the part of m from z >= j), and the same for c_j
 *
 * With negative sampling, where all queries share K drawn negatives:
 *   Z[i] = negative / K * the sum of m[i,k]
 *   loss = -sum u[i,p] log(m[i,p] / (m[i,p] + Z[i]))
 * In a tree, the odds of code 0 at a node are m over the m of empty rows, and the loss is logistic.
 */
#include "tile_columns.h"
#include "tile_panels.h"
#include "tile_windows.h"

#define HIGHEST_SCORE 40.0f /* clipping in place of a search for the peak; m stays far from overflow */

/* One value of z's share of m. The first block's penalty is in every m, and cancels. */
static inline vec term_of(vec score, float penalty) {
    return power_of_two(minimum(score * LOG2_E - penalty * LOG2_E, splat(HIGHEST_SCORE * LOG2_E)));
}

/* From the scores up to a block's end. */
static inline void add_terms(const sd_tile *tile, column_list list, int block) {
    const float penalty = block * tile->block_penalty, with_tail = 1 + tile->tail_weight;
    const int n_longer = list.counts[block + 1] * SLICES, count = list.counts[block] * SLICES;
    vec *terms = terms_of(&list, block);
    for (int k = 0; k < n_longer; k++) list.m[k] += terms[k] = term_of(list.running[k], penalty);
    for (int k = n_longer; k < count; k++) list.m[k] += terms[k] = term_of(list.running[k], penalty) * with_tail;
}

static void forward(sd_tile *tile) {
    list_columns(tile);
    for (int block = 0; block < blocks_of(tile); block++) {
        score_block(tile, block);
        add_terms(tile, lists_of(tile)->shared, block);
        add_terms(tile, lists_of(tile)->own, block);
    }
}

/* The list that holds the true outputs, and how many of its columns they are. */
static inline column_list true_list(const sd_tile *tile) {
    return tile->n_own ? lists_of(tile)->own : lists_of(tile)->shared;
}

static inline int n_true_columns(const sd_tile *tile) { return tile->n_own ? tile->n_own : tile->n_true; }

/* A column's first vector in `m` and in `factors`. */
static inline int index_of(column_list list, int column) { return list.places[column] * SLICES; }

/* What m is weighed against: Z, or in a tree the m of empty rows. */
static inline vec rival_of(const sd_tile *tile, int slice) {
    if (tile->is_tree) return splat(1 + tile->tail_weight);
    const column_list list = lists_of(tile)->shared;
    vec sum = ZERO;
    for (int i = 0; i < tile->n_draws; i++) sum += list.m[index_of(list, tile->negatives[i]) + slice];
    return sum * tile->noise_weight;
}

/* The weight of the pairs in which m should beat its rival. */
static inline vec wins_of(const sd_tile *tile, int column, int slice) {
    return *slice_of(tile->is_tree ? &tile->columns[column].yes : &tile->columns[column].weight, slice);
}

static float loss(const sd_tile *tile) {
    vec sum = ZERO;
    for (int slice = 0; slice < SLICES; slice++) {
        const column_list list = true_list(tile);
        const vec rival = rival_of(tile, slice), log_rival = logarithm(rival);
        for (int o = 0; o < n_true_columns(tile); o++) {
            const vec m = list.m[index_of(list, o) + slice], both = logarithm(m + rival);
            const vec wins = wins_of(tile, o, slice), losses = *slice_of(&tile->columns[o].weight, slice) - wins;
            sum += wins * (both - logarithm(m)) + losses * (both - log_rival);
        }
    }
    return total(sum)[0];
}

static float survival(const sd_tile *tile, int column, int lane, int n_blocks) {
    const column_list list = true_list(tile);
    const int place = list.places[column], at = place * SD_TILE + lane;
    float later = 0;
    for (int block = n_blocks; place < list.counts[block]; block++) later += ((float *)terms_of(&list, block))[at];
    if (place >= list.counts[n_blocks])
        later = ((float *)terms_of(&list, n_blocks - 1))[at] * (tile->tail_weight / (1 + tile->tail_weight));
    return later / ((float *)list.m)[at];
}

/* -dLoss/dm is (wins Z / m - losses) / (m + Z) for a true output. Each of them adds u / (m + Z) to dLoss/dZ. */
static inline void weigh(sd_tile *tile, int slice) {
    const column_list list = true_list(tile), shared = lists_of(tile)->shared;
    const vec rival = rival_of(tile, slice);
    const float alpha = tile->alpha;
    vec by_noise = ZERO;
    for (int o = 0, count = n_true_columns(tile); o < count; o++) {
        const vec m = list.m[index_of(list, o) + slice], share = alpha / (m + rival), wins = wins_of(tile, o, slice);
        const vec losses = *slice_of(&tile->columns[o].weight, slice) - wins;
        list.factors[index_of(list, o) + slice] = share * wins * rival / m - share * losses;
        by_noise += share * wins;
    }
    by_noise *= tile->noise_weight;
    for (int i = 0; i < tile->n_draws; i++) shared.factors[index_of(shared, tile->negatives[i]) + slice] -= by_noise;
}

/* No error is larger than the first block's, so their sum times a query's norm bounds an output's update. */
static inline void sum_errors(sd_tile *tile) {
    const column_list shared = lists_of(tile)->shared, own = lists_of(tile)->own;
    sd_output *outputs = tile->outputs;
    for (int o = 0; o < shared.width; o++) {
        const vec *m = shared.m + index_of(shared, o), *factors = shared.factors + index_of(shared, o);
        vec sum = ZERO;
        for (int s = 0; s < SLICES; s++) sum += absolute(m[s] * factors[s]);
        outputs[o].error_sum += total(sum)[0];
    }
    for (int o = 0; o < own.width; o++) {
        const float *m = (float *)&own.m[index_of(own, o)], *factors = (float *)&own.factors[index_of(own, o)];
        for (int i = 0; i < SD_TILE; i++) outputs[tile->columns[o].outputs[i]].error_sum += fabsf(m[i] * factors[i]);
    }
}

/* From the last block to the first, so that each adds its term to the errors. Returns the rows' mean square. */
static inline float learn_blocks(sd_tile *tile) {
    const column_list shared = lists_of(tile)->shared, own = lists_of(tile)->own;
    vec squares = ZERO, n_own = ZERO;
    memset(shared.running, 0, shared.width * sizeof(sd_lanes));
    /* An own column sums its errors in `m`. A row gets none past its end, so that its stand-ins stay zeros. */
    memset(own.m, 0, own.width * sizeof(sd_lanes));
    for (int block = blocks_of(tile) - 1; block >= 0; block--) {
        const vec *terms = terms_of(&shared, block);
        for (int k = 0, n = shared.counts[block] * SLICES; k < n; k++)
            shared.running[k] += terms[k] * shared.factors[k];
        terms = terms_of(&own, block);
        for (int k = 0; k < own.counts[block] * SLICES; k++) {
            own.m[k] += terms[k] * own.factors[k];
            own.running[k] = choose(own.lane_blocks[k] > block, own.m[k], ZERO);
        }
        squares += learn_block(tile, block);
    }
    for (int k = 0; k < own.counts[0] * SLICES; k++) n_own += choose(own.lane_blocks[k] > 0, splat(1), ZERO);
    return total(squares)[0] / (shared.counts[0] + total(n_own)[0] + 1e-30f);
}

static inline int floats_of(const sd_tile *tile, const sd_output *output) {
    return smaller(output->n_blocks * tile->block_size, tile->stride);
}

/* The limit is seldom passed. So only the rows that might pass it are copied, and any excess is taken back. */
static float backward(sd_tile *tile, float query_square, float limit) {
    const sd_output *outputs = tile->outputs, *end = outputs + tile->n_outputs;
    const float safe = limit / (sqrtf(query_square) + 1e-30f);
    float *const copies = tile->scratch + lists_end(tile), *copy = copies;
    for (int slice = 0; slice < SLICES; slice++) weigh(tile, slice);
    sum_errors(tile);
    for (const sd_output *output = outputs; output < end; output++)
        if (output->error_sum > safe) {
            memcpy(copy, output->values, floats_of(tile, output) * sizeof(float));
            copy += tile->stride;
        }
    const float mean_square = learn_blocks(tile);
    for (const sd_output *output = end - 1; copy > copies; output--)
        if (output->error_sum > safe) {
            const int length = floats_of(tile, output);
            copy -= tile->stride;
            add_scaled(copy, output->values, length, -1); /* which leaves minus the update */
            const float square = square_of(copy, length);
            if (square > limit * limit) add_scaled(output->values, copy, length, 1 - limit / sqrtf(square));
        }
    while (tile->upcoming < tile->upcoming_end) fetch(tile, 4);
    return mean_square;
}

static const sd_tile_kernels tile_kernels = {
    LANES, gather, scatter, set_targets, pool, unpool, scratch_size, forward, loss, survival, backward,
};
