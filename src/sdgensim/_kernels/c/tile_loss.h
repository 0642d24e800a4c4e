/* The loss of one tile, and a step along its gradient.
 *
 *   m[i,o]  = exp F(i,o), with F as in step_kernel.h
 *   dm/dw_j = c_j * (the part of m from z >= j), and the same for c_j
 *
 * With negative sampling, where all queries share K drawn negatives:
 *   Z[i] = negative / K * the sum of m[i,k]
 *   loss = -sum u[i,p] log(m[i,p] / (m[i,p] + Z[i]))
 * In a tree, the odds of code 0 at a node are m over the m of empty rows, and the loss is logistic.
 */
#include "tile_products.h"

#define HIGHEST_SCORE 40.0f /* clipping in place of a search for the peak; m stays far from overflow */

/* Find m and its terms. The first block's penalty is in every m, and cancels. */
static inline void forward(tile *t) {
    const int count = n_columns(t) * SLICES;
    vec *scores = t->scores->slices, *m = t->m->slices;
    for (int k = 0; k < count; k++) scores[k] = m[k] = ZERO;
    t->query_squares = (lanes){0};
    for (int block = 0; block < t->n_blocks; block++) {
        const float penalty = block * t->job->z_step * t->job->log_penalty;
        const float weight = block == t->n_blocks - 1 ? 1 + t->tail_weight : 1;
        vec *terms = terms_of(t, block)->slices;
        score_block(t, block);
        for (int k = 0; k < count; k++)
            m[k] += terms[k] = weight * power_of_two(minimum(scores[k] - penalty, splat(HIGHEST_SCORE)) * LOG2_E);
    }
}

/* What m is weighed against: Z, or in a tree the m of empty rows. */
static inline vec rival_of(const tile *t, int slice) {
    if (t->is_tree) return splat(1 + t->tail_weight);
    vec sum = ZERO;
    for (int i = 0; i < t->job->n_draws; i++) sum += t->m[t->negatives[i]].slices[slice];
    return sum * t->job->noise_weight;
}

static inline float loss_of(const tile *t) {
    vec sum = ZERO;
    for (int slice = 0; slice < SLICES; slice++) {
        const vec rival = rival_of(t, slice), log_rival = logarithm(rival);
        for (int o = 0; o < t->n_true; o++) {
            const vec m = t->m[t->first_true + o].slices[slice], both = logarithm(m + rival);
            const vec wins = t->wins[o].slices[slice], losses = t->weights[o].slices[slice] - wins;
            sum += wins * (both - logarithm(m)) + losses * (both - log_rival);
        }
    }
    return total(sum)[0];
}

/* For the growth rule: the chance that z passes the width, for a true pair of the first true column. */
static inline void observe(const tile *t) {
    sd_job *job = t->job;
    const int last = t->n_blocks - 1;
    const float passes = expf(-job->log_penalty * smaller(t->stride - last * job->z_step, job->z_step));
    for (int i = 0; i < SD_TILE; i++)
        if (t->weights[0].each[i] > 0) {
            job->n_beyond += passes * terms_of(t, last)[t->first_true].each[i] / t->m[t->first_true].each[i];
            job->n_observed++;
            return;
        }
}

/* Turn the terms into errors. -dLoss/dm is (wins Z / m - losses) / (m + Z) for a true output, and each of those adds
 * u / (m + Z) to dLoss/dZ. A block's entries take part in every z from its own on. */
static inline void find_errors(tile *t) {
    lanes *factors = t->scores;
    for (int o = 0; o < t->n_shared; o++) factors[o] = (lanes){0};
    for (int slice = 0; slice < SLICES; slice++) {
        const vec rival = rival_of(t, slice);
        vec by_noise = ZERO;
        for (int o = 0; o < t->n_true; o++) {
            const vec m = t->m[t->first_true + o].slices[slice], share = t->job->alpha / (m + rival);
            const vec wins = t->wins[o].slices[slice], losses = t->weights[o].slices[slice] - wins;
            factors[t->first_true + o].slices[slice] = share * wins * rival / m - share * losses;
            by_noise += share * wins;
        }
        for (int i = 0; !t->is_tree && i < t->job->n_draws; i++)
            factors[t->negatives[i]].slices[slice] -= by_noise * t->job->noise_weight;
    }
    for (int k = 0, count = n_columns(t) * SLICES; k < count; k++) {
        vec *term = terms_of(t, t->n_blocks - 1)->slices + k, sum = ZERO;
        for (int block = 0; block < t->n_blocks; block++, term -= count) *term = sum += *term * factors->slices[k];
    }
}

/* A query moves its own output by its error times itself, and no error is larger than the first block's. Where several
 * have the same output, the whole move lies between those for queries that are all parallel and all at right angles. */
static inline void clip_own(tile *t, int own, float limit) {
    const int32_t *indices = t->own_indices + own * SD_TILE;
    lanes moves, squares;
    for (int slice = 0; slice < SLICES; slice++)
        moves.slices[slice] = t->terms[t->n_shared + own].slices[slice] * square_root(t->query_squares.slices[slice]);
#define WHOLE(i) t->own_moves[indices[i] % (unsigned)PLACES]
    for (int i = 0; i < SD_TILE; i++) WHOLE(i).sum += moves.each[i], WHOLE(i).squares += moves.each[i] * moves.each[i];
    for (int i = 0; i < SD_TILE; i++) moves.each[i] = WHOLE(i).sum, squares.each[i] = WHOLE(i).squares;
    for (int i = 0; i < SD_TILE; i++) WHOLE(i).sum = WHOLE(i).squares = 0;
#undef WHOLE
    for (int slice = 0; slice < SLICES; slice++) {
        const vec move = maximum(absolute(moves.slices[slice]), square_root(squares.slices[slice]));
        t->own_shares[own].slices[slice] = choose(move > limit, limit / move, splat(1));
    }
}

/* The limit is seldom passed, so it is cheaper to take a shared output's excess back than to measure first. */
static inline void clip_shared(tile *t, float limit) {
    for (int o = 0; o < t->n_shared; o++) {
        const float square = total(t->moves[o])[0];
        if (square <= limit * limit) continue;
        for (int block = 0; block < t->n_blocks; block++)
            for (int i = 0; i < t->n_queries; i++) {
                const float excess = (limit / sqrtf(square) - 1) * terms_of(t, block)[o].each[i];
                add_scaled(t->shared[o], excess, t->queries[i], block * t->job->z_step, block_end(t, block));
            }
    }
}

/* Update the outputs, and give the queries alpha times their gradients, which `adds` to what those hold.
 * Returns the mean square of the outputs' norms, or NaN if the vectors are growing without bound. */
static float train_tile(tile *t, int n_outputs, int adds) {
    sd_job *job = t->job;
    forward(t);
    if (job->wants_loss) job->loss += loss_of(t);
    if (!t->is_tree || !job->n_draws) observe(t);
    find_errors(t);

    vec query_squares = ZERO, output_squares = ZERO;
    for (int slice = 0; slice < SLICES; slice++) query_squares += t->query_squares.slices[slice];
    const float query_square = total(query_squares)[0] / t->n_queries;
    const float limit = sd_update_limit(query_square, job->alpha, job->clip);
    for (int own = 0; own < t->n_own; own++) clip_own(t, own, limit);
    for (int o = 0; o < t->n_shared; o++) t->moves[o] = ZERO;
    for (int block = 0; block < t->n_blocks; block++) output_squares += learn_block(t, block, adds);
    clip_shared(t, limit);
    const float output_square = total(output_squares)[0] / larger(n_outputs, 1);
    return query_square * output_square < 1e8f ? output_square : NAN;
}
