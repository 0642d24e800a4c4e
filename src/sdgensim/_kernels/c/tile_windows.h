/* CBOW's queries: pooling the rows of each window, and handing the gradient back to them.
 *
 * Both are a convolution along a sentence. A weight is linear in the distance d, as A - B |d| up to the radius R, so
 * the weighted sum T of a window, with its centre, follows from the last in a few steps, whatever R is:
 *
 *   T[c] = T[c-1] + (A - B R) (x[c+R] - x[c-1-R]) + B D[c-1]
 *   D[c] = D[c-1] + x[c+R] + x[c-R] - 2 x[c]                    the right half's sum less the left half's
 */
#include "tile_interface.h"
#include "vector.h"

#define WIDEST (SUMS / 3) /* chunks whose T and D stay in registers */

/* The rows of the positions from `start` to `end`. Position p has row rows[p - origin], or p - origin without any. */
typedef struct {
    vec *panel;
    const int32_t *rows;
    int has_rows, origin, start, end; /* `has_rows` is a constant wherever it is read */
} run;

static inline vec *row_at(run r, int position, size_t n_chunks) {
    return r.panel + (size_t)(r.has_rows ? r.rows[position - r.origin] : position - r.origin) * n_chunks;
}

static inline const vec *chunks_or_zeros(run r, int position, size_t n_chunks, int chunk) {
    static const vec zeros[WIDEST] = {{0}};
    return (vec *)in_register(position >= r.start && position < r.end ? row_at(r, position, n_chunks) + chunk : zeros);
}

static inline float window_weight(const sd_windows *windows, int position) {
    /* Each side's sum is its count times the mean of its ends. */
    const int before = position - windows->starts[position], after = windows->ends[position] - 1 - position;
    const float *weights = windows->weights;
    return (before * (weights[1] + weights[before]) + after * (weights[1] + weights[after])) / 2;
}

/* For `width` chunks of one sentence. With `scales`, the sums are stored times those, and their squares
 * returned; without, they are added. */
INLINED vec convolve_chunks(const sd_windows *windows, run from, run to, size_t n_chunks, int chunk, int width,
                            const float *scales) {
    const int radius = smaller(windows->radius, larger(from.end - 1 - to.start, to.end - 1 - from.start));
    const float slope = windows->weights[1] - windows->weights[2], peak = windows->weights[1] + slope;
    const float edge = peak - slope * radius;
    const vec *last = chunks_or_zeros(from, from.start - 1, n_chunks, chunk);
    vec sums[WIDEST], halves[WIDEST], squares = ZERO;
    UNROLLED for (int i = 0; i < width; i++) sums[i] = halves[i] = ZERO;
    for (int centre = from.start - radius; centre < to.end; centre++) {
        const vec *leaving = last, *entering = chunks_or_zeros(from, centre + radius, n_chunks, chunk);
        const vec *middle = chunks_or_zeros(from, centre, n_chunks, chunk);
        last = chunks_or_zeros(from, centre - radius, n_chunks, chunk);
        UNROLLED for (int i = 0; i < width; i++) {
            sums[i] = sums[i] + edge * (entering[i] - leaving[i]) + slope * halves[i];
            halves[i] += entering[i] + last[i] - 2 * middle[i];
        }
        if (centre < to.start) continue;
        const float scale = scales ? scales[centre - to.origin] : 1;
        vec *out = (vec *)in_register(row_at(to, centre, n_chunks) + chunk), own_squares = ZERO;
        UNROLLED for (int i = 0; i < width; i++) {
            const vec sum = (sums[i] - peak * middle[i]) * scale;
            if (scales) out[i] = sum, own_squares += sum * sum;
            else out[i] += sum;
        }
        squares += own_squares;
    }
    return squares;
}

/* Sentence by sentence. One of the two runs has the queries, and the other all positions in their windows. */
INLINED vec convolve(const sd_windows *windows, run from, run to, int n_chunks, const float *scales) {
    const int limit = larger(from.end, to.end);
    vec squares = ZERO;
    for (int start = smaller(from.start, to.start), end; start < limit; start = end) {
        for (end = start + 1; end < limit && windows->starts[end] < end;) end++;
        const run sources = {from.panel, from.rows, from.has_rows, from.origin,
                             larger(from.start, start), smaller(from.end, end)};
        const run targets = {to.panel, to.rows, to.has_rows, to.origin, larger(to.start, start), smaller(to.end, end)};
        for (int chunk = 0; chunk < n_chunks; chunk += WIDEST)
            UNROLLED for (int width = 1; width <= WIDEST; width++)
                if (width == smaller(n_chunks - chunk, WIDEST))
                    squares += convolve_chunks(windows, sources, targets, n_chunks, chunk, width, scales);
    }
    return squares;
}

static inline run words_of(const sd_windows *windows, float *panel) {
    const int origin = windows->starts[windows->first];
    return (run){(vec *)panel, windows->rows, 1, origin, origin, windows->ends[windows->last - 1]};
}

static inline run queries_of(const sd_windows *windows, float *queries) {
    return (run){(vec *)queries, NULL, 0, windows->first, windows->first, windows->last};
}

static float pool(const sd_panel *inputs, const sd_windows *windows, sd_pooling pooling, float *queries) {
    float scales[SD_BATCH];
    for (int centre = windows->first; centre < windows->last; centre++)
        scales[centre - windows->first] = pooling == SD_MEAN ? 1 / window_weight(windows, centre) : 1;
    const vec squares = convolve(windows, words_of(windows, inputs->values), queries_of(windows, queries),
                                 inputs->stride / LANES, scales);
    return total(squares)[0] / (windows->last - windows->first);
}

/* gensim's rule: a mean gives each word the whole gradient, and a sum shares it out. */
static void unpool(sd_panel *inputs, const sd_windows *windows, sd_pooling pooling, float *gradients) {
    const int n_chunks = inputs->stride / LANES;
    const run queries = queries_of(windows, gradients);
    for (int centre = queries.start; pooling == SD_SUM && centre < queries.end; centre++) {
        const float share = 1 / window_weight(windows, centre);
        for (int chunk = 0; chunk < n_chunks; chunk++) row_at(queries, centre, n_chunks)[chunk] *= share;
    }
    convolve(windows, queries, words_of(windows, inputs->gradients), n_chunks, NULL);
}
