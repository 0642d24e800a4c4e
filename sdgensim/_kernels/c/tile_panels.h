/* Between the store and a tile: copying rows, pooling windows, and adding the gradients. */
#include "tile_interface.h"
#include "vector.h"

static void gather(sd_panel *panel) {
    const int stride = panel->stride, n_chunks = stride / LANES, n_rows = panel->n_rows;
    const sd_row *rows = panel->rows;
    vec squares = ZERO, *copy = (vec *)panel->values, *gradient = (vec *)panel->gradients;
    for (int i = 0; i < n_rows; i++, copy += n_chunks, gradient += n_chunks) {
        const sd_row row = rows[i];
        vec own_squares = ZERO;
        const int length = smaller(row.length, stride), n_whole = length / LANES;
        /* The same count for every row, and a choice of address for a branch, since lengths cannot be foreseen. */
        static const vec zero = {0};
        for (int chunk = 0; chunk < n_chunks; chunk++) {
            const vec *sources[] = {&zero, (const vec *)row.values + chunk};
            const vec entries = *sources[chunk < n_whole];
            copy[chunk] = entries, gradient[chunk] = ZERO;
            own_squares += entries * entries;
        }
        for (int j = n_whole * LANES; j < length; j++) {
            ((float *)copy)[j] = row.values[j];
            own_squares[0] += row.values[j] * row.values[j];
        }
        squares += own_squares;
    }
    panel->mean_square = total(squares)[0] / panel->n_rows;
}

static inline float square_of(const float *row, int length) {
    vec squares = ZERO;
    for (int chunk = 0; chunk < length / LANES; chunk++) squares += ((const vec *)row)[chunk] * ((const vec *)row)[chunk];
    float square = total(squares)[0];
    for (int j = length / LANES * LANES; j < length; j++) square += row[j] * row[j];
    return square;
}

/* Returns the square of the norm of what was added. */
static inline float add_scaled(float *row, const float *gradient, int length, float rate) {
    vec squares = ZERO;
    for (int chunk = 0; chunk < length / LANES; chunk++) {
        const vec change = rate * ((const vec *)gradient)[chunk];
        ((vec *)row)[chunk] += change;
        squares += change * change;
    }
    float square = total(squares)[0];
    for (int j = length / LANES * LANES; j < length; j++) {
        row[j] += rate * gradient[j];
        square += rate * gradient[j] * rate * gradient[j];
    }
    return square;
}

static void scatter(const sd_panel *panel, const float *rates, float limit) {
    const int stride = panel->stride;
    for (int i = 0; i < panel->n_rows; i++) {
        const sd_row row = panel->rows[i];
        const float *gradient = panel->gradients + (size_t)i * stride, rate = rates ? rates[i] : 1;
        const int length = smaller(row.length, stride);
        /* The limit is seldom passed, so it is cheaper to take the excess back than to measure first. */
        const float square = add_scaled(row.values, gradient, length, rate);
        if (square > limit * limit) add_scaled(row.values, gradient, length, rate * (limit / sqrtf(square) - 1));
    }
}

/* Some rows of one panel, each with a weight. They are its `rows`, or consecutive if that is NULL. */
typedef struct {
    const vec *panel;
    int n_chunks;
    const int32_t *rows;
    const float *weights;
    int count;
} blend;

/* out = keep * out + scale * the blend, for `width` chunks, whose sums stay in registers. */
static inline __attribute__((always_inline)) void blend_chunks(blend b, int chunk, int width, float scale, int keep,
                                                               vec *out) {
    vec sums[4] = {ZERO, ZERO, ZERO, ZERO};
    for (int k = 0; k < b.count; k++) {
        const vec *source = b.panel + (size_t)(b.rows ? b.rows[k] : k) * b.n_chunks + chunk;
        UNROLLED for (int i = 0; i < width; i++) sums[i] += b.weights[k] * source[i];
    }
    UNROLLED for (int i = 0; i < width; i++) out[chunk + i] = keep ? out[chunk + i] + sums[i] : scale * sums[i];
}

static inline __attribute__((always_inline)) void blend_rows(blend b, int end, float scale, int keep, vec *out) {
    int chunk = 0;
    for (; chunk + 4 <= end; chunk += 4) blend_chunks(b, chunk, 4, scale, keep, out);
    if (end - chunk == 3) blend_chunks(b, chunk, 3, scale, keep, out);
    else if (end - chunk == 2) blend_chunks(b, chunk, 2, scale, keep, out);
    else if (end - chunk == 1) blend_chunks(b, chunk, 1, scale, keep, out);
}

static inline float window_weight(const sd_windows *windows, int position) {
    /* Weights are linear in the distance, so each side's sum is its count times the mean of its ends. */
    const int before = position - windows->starts[position], after = windows->ends[position] - 1 - position;
    const float *weights = windows->weights;
    return (before * (weights[1] + weights[before]) + after * (weights[1] + weights[after])) / 2;
}

static float pool(const sd_panel *inputs, const sd_windows *windows, sd_pooling pooling, float *queries) {
    const int n_chunks = inputs->stride / LANES, origin = windows->starts[windows->first];
    vec *query = (vec *)queries, squares = ZERO;
    for (int centre = windows->first; centre < windows->last; centre++, query += n_chunks) {
        const int start = windows->starts[centre], count = windows->ends[centre] - start;
        blend b = {(vec *)inputs->values, n_chunks, windows->rows + (start - origin),
                   windows->weights + (start - centre), count};
        blend_rows(b, n_chunks, pooling == SD_MEAN ? 1 / window_weight(windows, centre) : 1, 0, query);
        for (int chunk = 0; chunk < n_chunks; chunk++) squares += query[chunk] * query[chunk];
    }
    return total(squares)[0] / (windows->last - windows->first);
}

/* gensim's rule: a mean gives each word the whole gradient, and a sum shares it out. */
static void unpool(sd_panel *inputs, const sd_windows *windows, sd_pooling pooling, float *gradients) {
    const int n_chunks = inputs->stride / LANES, first = windows->first, last = windows->last;
    for (int centre = first; pooling == SD_SUM && centre < last; centre++) {
        const float share = 1 / window_weight(windows, centre);
        for (int chunk = 0; chunk < n_chunks; chunk++)
            ((vec *)gradients)[(size_t)(centre - first) * n_chunks + chunk] *= share;
    }
    const int origin = windows->starts[first];
    for (int position = origin; position < windows->ends[last - 1]; position++) {
        /* A word is in the windows of the words of its own. */
        const int start = larger(windows->starts[position], first), end = smaller(windows->ends[position], last);
        const vec *sources = (vec *)gradients + (size_t)(start - first) * n_chunks;
        blend b = {sources, n_chunks, NULL, windows->weights + (start - position), end - start};
        blend_rows(b, n_chunks, 1, 1, (vec *)inputs->gradients + (size_t)windows->rows[position - origin] * n_chunks);
    }
}
