/* A tile: 16 queries against outputs that they share, as three small matrix products.
 *
 *   m[i,o] = exp F(i,o), with F as in step_kernel.h
 *   Z[i]   = negative / K * the sum of m[i,k] over K drawn negatives
 *   loss   = -sum u[i,p] log(m[i,p] / (m[i,p] + Z[i]))
 *   dm/dw_j = c_j * (the part of m from z >= j), and the same for c_j
 *
 * Forwards, a lane is a query, so that z's sums and exponentials need nothing horizontal. Backwards, a lane is a
 * dimension again, as in the store. Both go block by block, and drop an output where its row ends.
 */
#include "tile_panels.h"
/* It builds on the panels. */
#include "ngrams.h"

#define SLICES (SD_TILE / LANES)
#define HELD (LANES == 16 ? 8 : 4) /* queries that stay in registers, with their gradients, on the way back */
#define HIGHEST_SCORE 40.0f        /* clipping in place of a search for the peak; m stays far from overflow */

static inline vec *slice_of(const sd_lanes *lanes, int slice) { return (vec *)lanes + slice; }
static inline int n_columns(const sd_tile *tile) { return tile->n_shared + (tile->centres != NULL); }

static inline sd_lanes *passed_before(const sd_tile *tile, int block) {
    return tile->passed + (size_t)block * (tile->n_shared + 1);
}

static inline const float **fetch_next(const float **next, const float **end) {
    if (next + 1 >= end) return next;
    __builtin_prefetch(next[0], 1);
    __builtin_prefetch(next[1], 1);
    return next + 2;
}

static void set_targets(sd_tile *tile, const sd_windows *windows) {
    const int first = windows->first, count = windows->last - first, origin = windows->starts[first];
    int32_t starts[SD_TILE] = {0}, ends[SD_TILE] = {0};
    for (int lane = 0; lane < count; lane++)
        starts[lane] = windows->starts[first + lane], ends[lane] = windows->ends[first + lane];
    for (int position = origin; position < ends[count - 1]; position++) {
        sd_column *column = &tile->columns[windows->rows[position - origin]];
        column->first_lane = smaller(column->first_lane, windows->starts[position] - first);
        column->end_lane = larger(column->end_lane, windows->ends[position] - first);
        for (int slice = 0; slice < SLICES; slice++) {
            const ivec inside = (((ivec *)starts)[slice] <= position) & (((ivec *)ends)[slice] > position);
            const vec weights = ((const vec *)(windows->weights + (first - position)))[slice];
            *slice_of(&column->weight, slice) += choose(inside, weights, ZERO);
        }
    }
}

/* The shared columns that concern any of `count` lanes. */
static inline int list_columns(const sd_tile *tile, int lane, int count, int32_t *active) {
    int n_active = 0;
    for (int o = 0; o < tile->n_shared; o++) {
        active[n_active] = o;
        n_active += (tile->columns[o].first_lane < lane + count) & (tile->columns[o].end_lane > lane);
    }
    return n_active;
}

/* Add one value of z to m. `odds` holds the sum so far and the tail that would follow if the row ended here. */
static inline void end_block(vec score, float penalty, float tail_weight, const vec *before, vec *after, vec *odds) {
    const vec term = exponential(minimum(score - penalty, splat(HIGHEST_SCORE))), sum = *before + term;
    *after = sum;
    *odds = sum + term * tail_weight;
}

static inline void forward_shared(sd_tile *tile, int slice) {
    const int stride = tile->outputs.stride, per_block = tile->block_size / LANES;
    const float tail_weight = tile->tail_weight, **next = tile->upcoming, **end = tile->upcoming_end;
    sd_column *columns = tile->columns;
    int32_t *active = tile->active;
    int n_active = list_columns(tile, slice * LANES, LANES, active);
    for (int chunk = 0; n_active; chunk++) {
        vec dimensions[LANES];
        UNROLLED for (int i = 0; i < LANES; i++) dimensions[i] = ((vec *)tile->queries[slice * LANES + i])[chunk];
        transpose(dimensions);
        const int block = chunk / per_block, ends_block = (chunk + 1) % per_block == 0;
        /* The first block's penalty is in every m, and cancels. */
        const float penalty = block * tile->block_penalty, *values = tile->outputs.values + chunk * LANES;
        const sd_lanes *before = passed_before(tile, block), *after = passed_before(tile, block + 1);
        for (int k = 0; k < n_active; k++) {
            const float *c = values + (size_t)active[k] * stride;
            vec *score = slice_of(&columns[active[k]].score, slice), sums[2] = {*score, dimensions[0] * c[0]};
            UNROLLED for (int j = 1; j < LANES; j++) sums[(j + 1) % 2] += dimensions[j] * c[j];
            *score = sums[0] + sums[1];
            next = fetch_next(next, end);
        }
        if (!ends_block) continue;
        int n_left = 0;
        for (int k = 0; k < n_active; k++) {
            const int o = active[n_left] = active[k];
            end_block(*slice_of(&columns[o].score, slice), penalty, tail_weight, slice_of(before + o, slice),
                      slice_of(after + o, slice), slice_of(&columns[o].odds, slice));
            n_left += columns[o].n_blocks > block + 1;
        }
        n_active = n_left;
    }
    tile->upcoming = next;
}

static inline vec *centre_chunks(const sd_tile *tile, float *panel, int lane) {
    return (vec *)(panel + (size_t)tile->centres[lane] * tile->outputs.stride);
}

static inline void forward_centres(sd_tile *tile, int slice) {
    const int per_block = tile->block_size / LANES, o = tile->n_shared;
    vec score = ZERO;
    for (int block = 0; block < tile->columns[o].n_blocks; block++) {
        vec terms[LANES];
        UNROLLED for (int i = 0; i < LANES; i++) {
            const vec *w = (vec *)tile->queries[slice * LANES + i];
            const vec *c = centre_chunks(tile, tile->outputs.values, slice * LANES + i);
            terms[i] = ZERO;
            for (int chunk = block * per_block; chunk < (block + 1) * per_block; chunk++)
                terms[i] += w[chunk] * c[chunk];
        }
        score += sum_of_each(terms);
        end_block(score, block * tile->block_penalty, tile->tail_weight,
                  slice_of(passed_before(tile, block) + o, slice), slice_of(passed_before(tile, block + 1) + o, slice),
                  slice_of(&tile->columns[o].odds, slice));
    }
}

static void forward(sd_tile *tile) {
    const int n_blocks = tile->outputs.stride / tile->block_size;
    const float blocks_per_float = 1.0f / tile->block_size;
    for (int o = 0; o < n_columns(tile); o++) {
        sd_column *column = &tile->columns[o];
        const int length = o < tile->n_shared ? tile->outputs.rows[o].length : tile->outputs.stride;
        column->n_blocks = smaller((int)((length - 0.5f) * blocks_per_float) + 1, n_blocks);
        for (int slice = 0; slice < SLICES; slice++) {
            *slice_of(&column->score, slice) = *slice_of(&tile->passed[o], slice) = ZERO;
            *slice_of(&column->odds, slice) = splat(1); /* in the lanes that it does not concern */
        }
    }
    for (int slice = 0; slice < SLICES; slice++) {
        forward_shared(tile, slice);
        if (tile->centres) forward_centres(tile, slice);
    }
}

static inline vec noise_odds(const sd_tile *tile, int slice) {
    vec sum = ZERO;
    for (int o = 0; o < tile->n_shared; o++) sum += tile->columns[o].draws * *slice_of(&tile->columns[o].odds, slice);
    return sum * tile->noise_weight;
}

static float loss(const sd_tile *tile) {
    vec sum = ZERO;
    for (int slice = 0; slice < SLICES; slice++) {
        const vec noise = noise_odds(tile, slice);
        for (int o = 0; o < n_columns(tile); o++) {
            const vec odds = *slice_of(&tile->columns[o].odds, slice);
            sum += *slice_of(&tile->columns[o].weight, slice) * (logarithm(odds + noise) - logarithm(odds));
        }
    }
    return total(sum)[0];
}

/* -dLoss/dm is u Z / (m (m + Z)) for a true output. Each of them adds u / (m + Z) to dLoss/dZ. */
static inline void weigh(sd_tile *tile, int slice) {
    const vec noise = noise_odds(tile, slice);
    vec by_noise = ZERO;
    for (int o = 0; o < n_columns(tile); o++) {
        sd_column *column = &tile->columns[o];
        vec factor = ZERO;
        if (!tile->centres || o == tile->n_shared) {
            const vec odds = *slice_of(&column->odds, slice),
                      share = *slice_of(&column->weight, slice) / (odds + noise);
            by_noise += share;
            factor = tile->alpha * share * noise / odds;
        }
        *slice_of(&column->factor, slice) = factor;
    }
    by_noise *= tile->alpha * tile->noise_weight;
    for (int o = 0; o < tile->n_shared; o++)
        *slice_of(&tile->columns[o].factor, slice) -= tile->columns[o].draws * by_noise;
}

/* Both gradients of one chunk, for the HELD queries from `lane` on. `errors` are per column. */
static inline void backward_chunk(sd_tile *tile, int lane, int chunk, const sd_lanes *errors, const int32_t *active,
                                  int n_active) {
    const size_t n_chunks = tile->outputs.stride / LANES;
    const vec *outputs = (vec *)tile->outputs.values + chunk;
    vec *output_gradients = (vec *)tile->outputs.gradients + chunk, w[HELD], dw[HELD];
    const float **next = tile->upcoming, **end = tile->upcoming_end;
    UNROLLED for (int i = 0; i < HELD; i++) w[i] = ((vec *)tile->queries[lane + i])[chunk], dw[i] = ZERO;
    for (int k = 0; k < n_active; k++) {
        const size_t o = active[k];
        const float *error = errors[o].lanes + lane;
        const vec c = outputs[o * n_chunks];
        vec dc = output_gradients[o * n_chunks];
        UNROLLED for (int i = 0; i < HELD; i++) dw[i] += error[i] * c, dc += error[i] * w[i];
        output_gradients[o * n_chunks] = dc;
        next = fetch_next(next, end);
    }
    tile->upcoming = next;
    if (!tile->centres) {
        UNROLLED for (int i = 0; i < HELD; i++) ((vec *)tile->query_gradients[lane + i])[chunk] += dw[i];
        return;
    }
    UNROLLED for (int i = 0; i < HELD; i++) {
        const size_t at = tile->centres[lane + i] * n_chunks;
        const float error = errors[tile->n_shared].lanes[lane + i];
        ((vec *)tile->query_gradients[lane + i])[chunk] = dw[i] + error * outputs[at];
        output_gradients[at] += error * w[i];
    }
}

static void backward(sd_tile *tile) {
    const int per_block = tile->block_size / LANES, n_blocks = tile->outputs.stride / tile->block_size;
    const sd_column *columns = tile->columns;
    int n_active[SD_TILE / HELD];
    for (int slice = 0; slice < SLICES; slice++) weigh(tile, slice);
    for (int group = 0; group < SD_TILE / HELD; group++)
        n_active[group] = list_columns(tile, group * HELD, HELD, tile->active + group * (tile->n_shared + 1));
    for (int block = 0; block < n_blocks; block++) {
        sd_lanes *errors = passed_before(tile, block); /* in place; of no meaning where a column has ended */
        for (int o = 0; o < n_columns(tile); o++)
            for (int slice = 0; slice < SLICES; slice++) {
                vec *error = slice_of(errors + o, slice);
                *error = *slice_of(&columns[o].factor, slice) * (*slice_of(&columns[o].odds, slice) - *error);
            }
        for (int group = 0; group < SD_TILE / HELD; group++) {
            int32_t *active = tile->active + group * (tile->n_shared + 1), n_left = 0;
            for (int chunk = block * per_block; chunk < (block + 1) * per_block; chunk++)
                backward_chunk(tile, group * HELD, chunk, errors, active, n_active[group]);
            for (int k = 0; k < n_active[group]; k++)
                n_left += columns[active[n_left] = active[k]].n_blocks > block + 1;
            n_active[group] = n_left;
        }
    }
    while (tile->upcoming <= tile->upcoming_end) __builtin_prefetch(*tile->upcoming++, 1);
}

static const sd_tile_kernels tile_kernels = {LANES,   gather, scatter,  set_targets,      pool,       unpool,
                                             forward, loss,   backward, add_mean, add_to_each};
