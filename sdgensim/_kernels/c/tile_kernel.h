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
/* It builds on the panels. */
#include "ngrams.h"

#define HIGHEST_SCORE 40.0f /* clipping in place of a search for the peak; m stays far from overflow */

/* One value of z's share of m. The first block's penalty is in every m, and cancels. */
static inline vec term_of(vec score, float penalty) {
    return power_of_two(minimum(score * LOG2_E - penalty * LOG2_E, splat(HIGHEST_SCORE * LOG2_E)));
}

/* Turn the scores into the parts of m from each block on. Block 0 then holds m itself. */
static void sum_terms(sd_tile *tile, column_list list) {
    const float **next = tile->upcoming, **end = tile->upcoming_end, with_tail = 1 + tile->tail_weight;
    for (int block = blocks_of(tile) - 1; block >= 0; block--) {
        const float penalty = block * tile->block_penalty;
        const int n_longer = list.counts[block + 1], count = list.counts[block];
        vec *here = level(&list, block), *later = level(&list, block + 1);
        for (int k = 0; k < n_longer; k++, next = fetch(next, end, 1)) here[k] = term_of(here[k], penalty) + later[k];
        for (int k = n_longer; k < count; k++) here[k] = term_of(here[k], penalty) * with_tail;
    }
    for (int k = list.counts[0]; k < list.width; k++) level(&list, 0)[k] = splat(1); /* they have no weight here */
    tile->upcoming = next;
}

static void forward(sd_tile *tile) {
    list_columns(tile);
    for (int slice = 0; slice < SLICES; slice++) {
        score_shared(tile, slice);
        sum_terms(tile, lists_of(tile, slice)->shared);
        if (!tile->n_own) continue;
        score_own(tile, slice);
        sum_terms(tile, lists_of(tile, slice)->own);
    }
}

/* The list that holds the true outputs, and how many of its columns they are. */
static inline column_list true_list(const sd_tile *tile, int slice) {
    return tile->n_own ? lists_of(tile, slice)->own : lists_of(tile, slice)->shared;
}

static inline int n_true_columns(const sd_tile *tile) { return tile->n_own ? tile->n_own : tile->n_true; }

/* What m is weighed against: Z, or in a tree the m of empty rows. */
static inline vec rival_of(const sd_tile *tile, int slice) {
    if (tile->is_tree) return splat(1 + tile->tail_weight);
    const column_list list = lists_of(tile, slice)->shared;
    vec sum = ZERO;
    for (int i = 0; i < tile->n_draws; i++) sum += level(&list, 0)[list.places[tile->negatives[i]]];
    return sum * tile->noise_weight;
}

/* The weight of the pairs in which m should beat its rival. */
static inline vec wins_of(const sd_tile *tile, int column, int slice) {
    return *slice_of(tile->is_tree ? &tile->columns[column].yes : &tile->columns[column].weight, slice);
}

static float loss(const sd_tile *tile) {
    vec sum = ZERO;
    for (int slice = 0; slice < SLICES; slice++) {
        const column_list list = true_list(tile, slice);
        const vec rival = rival_of(tile, slice), log_rival = logarithm(rival);
        for (int o = 0; o < n_true_columns(tile); o++) {
            const vec m = level(&list, 0)[list.places[o]], both = logarithm(m + rival), wins = wins_of(tile, o, slice);
            const vec losses = *slice_of(&tile->columns[o].weight, slice) - wins;
            sum += wins * (both - logarithm(m)) + losses * (both - log_rival);
        }
    }
    return total(sum)[0];
}

static float survival(const sd_tile *tile, int column, int lane, int n_blocks) {
    const column_list list = true_list(tile, lane / LANES);
    const int place = list.places[column], i = lane % LANES;
    if (place < list.counts[n_blocks]) return level(&list, n_blocks)[place][i] / level(&list, 0)[place][i];
    const float tail = level(&list, n_blocks - 1)[place][i] * (tile->tail_weight / (1 + tile->tail_weight));
    return tail / level(&list, 0)[place][i];
}

/* -dLoss/dm is (wins Z / m - losses) / (m + Z) for a true output. Each of them adds u / (m + Z) to dLoss/dZ. */
static inline void weigh(sd_tile *tile, int slice) {
    const column_list list = true_list(tile, slice), shared = lists_of(tile, slice)->shared;
    const vec rival = rival_of(tile, slice);
    const float alpha = tile->alpha;
    vec by_noise = ZERO;
    for (int o = 0, count = n_true_columns(tile); o < count; o++) {
        const vec m = level(&list, 0)[list.places[o]], share = alpha / (m + rival), wins = wins_of(tile, o, slice);
        const vec losses = *slice_of(&tile->columns[o].weight, slice) - wins;
        list.factors[list.places[o]] = share * wins * rival / m - share * losses;
        by_noise += share * wins;
    }
    by_noise *= tile->noise_weight;
    for (int i = 0; i < tile->n_draws; i++) shared.factors[shared.places[tile->negatives[i]]] -= by_noise;
}

static float backward(sd_tile *tile) {
    vec squares = ZERO, n_rows = ZERO;
    for (int slice = 0; slice < SLICES; slice++) {
        const column_list shared = lists_of(tile, slice)->shared, own = lists_of(tile, slice)->own;
        weigh(tile, slice);
        for (int block = 0; block < blocks_of(tile); block++) {
            vec *errors = level(&shared, block);
            for (int k = 0, count = shared.counts[block]; k < count; k++) errors[k] *= shared.factors[k];
            errors = level(&own, block); /* 0 past a row's end, so that the zeros that stand in for it stay zeros */
            for (int k = 0, count = own.counts[block]; k < count; k++)
                errors[k] = choose(own.lane_blocks[k] > block, errors[k] * own.factors[k], ZERO);
            squares += add_to_queries(tile, slice, block);
        }
        n_rows[0] += shared.counts[0];
        for (int k = 0; k < own.counts[0]; k++) n_rows += choose(own.lane_blocks[k] > 0, splat(1), ZERO);
    }
    return total(squares)[0] / (total(n_rows)[0] + 1e-30f);
}

/* No error is larger than the first block's, so their sum times a query's norm bounds an output's update. */
static inline void sum_errors(sd_tile *tile, int slice) {
    const column_list shared = lists_of(tile, slice)->shared, own = lists_of(tile, slice)->own;
    sd_output *outputs = tile->outputs;
    for (int o = 0; o < shared.width; o++)
        if (SLICES == 1 || shared.places[o] < shared.counts[0])
            outputs[o].error_sum += total(absolute(level(&shared, 0)[shared.places[o]]))[0];
    for (int o = 0; o < own.width; o++)
        for (int i = 0; i < LANES; i++)
            outputs[tile->columns[o].outputs[slice * LANES + i]].error_sum +=
                fabsf(((float *)&level(&own, 0)[own.places[o]])[i]);
}

static inline int floats_of(const sd_tile *tile, const sd_output *output) {
    return smaller(output->n_blocks * tile->block_size, tile->stride);
}

/* The limit is seldom passed. So only the rows that might pass it are copied, and any excess is taken back. */
static void update_outputs(sd_tile *tile, float query_square, float limit) {
    const sd_output *outputs = tile->outputs, *end = outputs + tile->n_outputs;
    const float safe = limit / (sqrtf(query_square) + 1e-30f);
    float *const copies = tile->scratch + lists_end(tile), *copy = copies;
    for (int slice = 0; slice < SLICES; slice++) sum_errors(tile, slice);
    for (const sd_output *output = outputs; output < end; output++)
        if (output->error_sum > safe) {
            memcpy(copy, output->values, floats_of(tile, output) * sizeof(float));
            copy += tile->stride;
        }
    for (int slice = 0; slice < SLICES; slice++)
        for (int block = 0; block < blocks_of(tile); block++) add_to_outputs(tile, slice, block);
    for (const sd_output *output = end - 1; copy > copies; output--)
        if (output->error_sum > safe) {
            const int length = floats_of(tile, output);
            copy -= tile->stride;
            add_scaled(copy, output->values, length, -1); /* which leaves minus the update */
            const float square = square_of(copy, length);
            if (square > limit * limit) add_scaled(output->values, copy, length, 1 - limit / sqrtf(square));
        }
    while (tile->upcoming < tile->upcoming_end) tile->upcoming = fetch(tile->upcoming, tile->upcoming_end, 4);
}

static const sd_tile_kernels tile_kernels = {
    LANES,   gather, scatter,  set_targets, pool,           unpool,   scratch_size,
    forward, loss,   survival, backward,    update_outputs, add_mean, add_to_each,
};
