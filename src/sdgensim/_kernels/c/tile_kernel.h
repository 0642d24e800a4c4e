/* Training on tiles: 16 queries at a time, against outputs that they share where they can, so that inner products
 * become small matrix products. This file chooses each tile's queries and outputs.
 *
 *   tile_state.h     what a tile is          tile_loss.h      its loss, and a step along the gradient
 *   tile_rows.h      finding its rows        tile_products.h  the matrix products
 *   tile_windows.h   pooling CBOW's windows
 */
#include "tile_loss.h"
#include "tile_windows.h"

/* A word's true outputs: its context vector, or the nodes of its path with their codes. */
typedef struct {
    const int32_t *indices;
    const uint8_t *codes;
    int count;
} true_outputs;

static inline true_outputs outputs_at(const tile *t, int position) {
    static const uint8_t wins = 0;
    const sd_job *job = t->job;
    if (!t->is_tree) return (true_outputs){job->words + position, &wins, 1};
    const int64_t *start = job->path_starts + job->words[position];
    return (true_outputs){job->path_nodes + start[0], job->path_codes + start[0], start[1] - start[0]};
}

/* Skip-gram: the queries from `first` on predict the words in their windows, up to the margin. Returns 0. */
static inline int list_shared_truths(tile *t, int first) {
    const sd_job *job = t->job;
    const int last = first + t->n_queries, end = smaller(job->ends[last - 1], last + job->margin);
    for (int position = larger(job->starts[first], first - job->margin); position < end; position++) {
        /* A word is in the windows of the words of its own. */
        const int from = job->starts[position] - first, to = smaller(job->ends[position], last) - first;
        lanes weights;
        for (int slice = 0; slice < SLICES; slice++) {
            const ivec lane = LANE_NUMBERS + slice * LANES;
            const vec by_distance = vectors_at(job->weights, first - position)[slice];
            weights.slices[slice] = choose((lane >= from) & (lane < to), by_distance, ZERO);
        }
        const true_outputs outputs = outputs_at(t, position);
        for (int i = 0; i < outputs.count; i++) {
            t->weights[t->n_shared] = t->wins[t->n_shared] = (lanes){0}; /* in case the column is new */
            const int column = column_of(t, outputs.indices[i]);
            for (int slice = 0; slice < SLICES; slice++) {
                t->weights[column].slices[slice] += weights.slices[slice];
                t->wins[column].slices[slice] += weights.slices[slice] * (float)(1 - outputs.codes[i]);
            }
        }
    }
    t->n_true = t->n_shared;
    return 0;
}

/* CBOW: the queries predict the words that stand `spacing` apart from `first` on. Returns their outputs' count. */
static inline int list_own_truths(tile *t, int first, int spacing) {
    true_outputs outputs[SD_TILE];
    int n_outputs = 0;
    for (int i = 0; i < t->n_queries; i++) {
        outputs[i] = outputs_at(t, first + i * spacing);
        t->n_own = larger(t->n_own, outputs[i].count), n_outputs += outputs[i].count;
    }
    for (int own = 0; own < t->n_own; own++) {
        int32_t *indices = t->own_indices + own * SD_TILE;
        for (int i = 0; i < SD_TILE; i++) {
            const int has_one = i < t->n_queries && own < outputs[i].count;
            indices[i] = has_one ? outputs[i].indices[own] : -1;
            t->own[own * SD_TILE + i] = has_one ? output_of(t, indices[i]) : t->zeros;
            t->weights[own].each[i] = has_one, t->wins[own].each[i] = has_one && !outputs[i].codes[own];
        }
    }
    t->n_true = t->n_own;
    return n_outputs;
}

/* Train the queries against the tree, and then against negatives, as far as the model has each. They are those of the
 * words from `first` on, `spacing` apart. Returns the sum of the two kinds of output's mean squares, or NaN. */
static float predict(tile *t, int first, int spacing) {
    sd_job *job = t->job;
    const int n_kept = t->n_stand_ins, has_tree = job->longest_path > 0;
    float output_square = 0;
    if (job->n_draws) expect_negatives(t);
    for (t->is_tree = has_tree; t->is_tree >= !job->n_draws; t->is_tree--) {
        t->first_serial += t->n_shared + 1, t->n_shared = t->n_own = 0;
        int n_outputs = job->pooling == SD_SEPARATE ? list_shared_truths(t, first) : list_own_truths(t, first, spacing);
        if (!t->is_tree) {
            const int32_t *drawn = sd_negatives_of(job, job->n_tiles++);
            for (int i = 0; i < job->n_draws; i++) t->negatives[i] = column_of(t, drawn[i]);
        }
        for (n_outputs += t->n_shared; t->n_shared % AT_ONCE;) t->shared[t->n_shared++] = t->zeros;
        t->first_true = t->n_own ? t->n_shared : 0;
        output_square += train_tile(t, n_outputs, has_tree && !t->is_tree);
        write_back(t, n_kept);
    }
    fetch_the_rest(t);
    return output_square;
}

/* One tile, whose queries are the input rows of its words. Returns what `predict` does. */
static inline float skip_gram_tile(tile *t, int first, int last) {
    const sd_job *job = t->job;
    const int n_kept = t->n_stand_ins;
    float rates[SD_TILE]; /* read here, where their cache misses overlap */
    t->n_queries = last - first;
    for (int i = 0; i < SD_TILE; i++) {
        rates[i] = i < t->n_queries ? job->rates[job->words[first + i]] : 0;
        t->queries[i] = i < t->n_queries ? row_of(t, &job->inputs, job->words[first + i]) : t->zeros;
        t->gradients[i] = panel_row(t, i);
    }
    for (int i = 0; i < SD_TILE && last + job->margin + 2 * SD_TILE <= job->n_words; i++) {
        expect_row(t, &job->inputs, job->words[last + i]), expect_outputs(t, job->words[last + job->margin + i]);
        expect_word(job, job->words[last + job->margin + SD_TILE + i]);
    }
    const float output_square = predict(t, first, 1), limit = sd_update_limit(output_square, job->alpha, job->clip);
    float repeats[SD_TILE]; /* the uses of a word divide the limit among them */
    count_repeats(t, job->words + first, t->n_queries, repeats);
    for (int i = 0; i < t->n_queries && !isnan(output_square); i++) {
        const float rate = rates[i], own_limit = limit / repeats[i];
        const float square = rate * rate * total(add_scaled(t->queries[i], rate, t->gradients[i], 0, t->stride))[0];
        if (square > own_limit * own_limit)
            add_scaled(t->queries[i], rate * (own_limit / sqrtf(square) - 1), t->gradients[i], 0, t->stride);
    }
    write_back(t, n_kept);
    return output_square;
}

static inline int skip_gram(tile *t, int first, int last) {
    for (int end; first < last; first = end) {
        end = smaller(first + SD_TILE - (first + t->job->shift) % SD_TILE, last);
        if (isnan(skip_gram_tile(t, first, end))) return 0;
    }
    return 1;
}

/* Neighbouring windows are nearly the same, so they go to different tiles, and get different negatives. In the panel,
 * each tile's gradients take the places of the last one's queries, which are still in the cache. */
static inline int cbow(tile *t, int first, int last) {
    const sd_job *job = t->job;
    const int n_turns = (last - first + SD_TILE - 1) / SD_TILE, origin = job->starts[first], end = job->ends[last - 1];
    float **pooled = t->pooled_rows + (first - origin), output_square = 0;
    for (int turn = 0; turn < n_turns; turn++)
        for (int i = turn, row = (turn + 1) * SD_TILE; i < last - first; i += n_turns) pooled[i] = panel_row(t, row++);
    pool(t, first, last);
    for (int turn = 0; turn < n_turns; turn++) {
        t->n_queries = (last - first - turn + n_turns - 1) / n_turns;
        for (int i = 0; i < SD_TILE; i++) {
            t->gradients[i] = panel_row(t, turn * SD_TILE + i);
            t->queries[i] = i < t->n_queries ? pooled[turn + i * n_turns] : t->zeros;
            if (i < t->n_queries) pooled[turn + i * n_turns] = t->gradients[i];
        }
        const int32_t *next_truths = job->words + (turn + 1 < n_turns ? first + turn + 1 : last);
        const int32_t *next_inputs = job->words + end + turn * SD_TILE;
        for (int i = 0; i < SD_TILE && end + 2 * SD_BATCH <= job->n_words; i++) {
            expect_outputs(t, next_truths[i * n_turns]), expect_row(t, &job->inputs, next_inputs[i]);
            expect_word(job, next_inputs[SD_BATCH + i]);
        }
        if (isnan(output_square += predict(t, first + turn, n_turns))) return 0;
    }
    unpool(t, first, last, sd_update_limit(output_square / n_turns, job->alpha, job->clip));
    return 1;
}

static int train(sd_job *job, int first, int last) {
    tile *t = job->memory;
    if (job->longest_path) copy_hot_nodes(t);
    const int is_finite = job->pooling == SD_SEPARATE ? skip_gram(t, first, last) : cbow(t, first, last);
    write_back(t, 0);
    return is_finite;
}

static const sd_tile_kernels tile_kernels = {LANES, memory_size, begin, train, regularize};
