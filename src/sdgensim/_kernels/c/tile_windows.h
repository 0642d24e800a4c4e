/* CBOW's queries: pooling the rows of each window, and handing the gradients back to them.
 *
 * Both are a convolution along a sentence. A weight is linear in the distance d, as A - B |d| up to the radius R, so
 * the weighted sum T of a window, with its centre, follows from the last in a few steps, whatever R is:
 *
 *   T[c] = T[c-1] + (A - B R) (x[c+R] - x[c-1-R]) + B D[c-1]
 *   D[c] = D[c-1] + x[c+R] + x[c-R] - 2 x[c]                    the right half's sum less the left half's
 */
#include "tile_rows.h"

#define WIDEST (SUMS / 3) /* vectors whose T and D stay in registers */

/* The rows of the positions from `start` to `end`. Here positions count from the start of the batch's first window. */
typedef struct {
    float *const *rows;
    int start, end;
} run;

static inline float window_weight(const sd_job *job, int position) {
    /* Each side's sum is its count times the mean of its ends. */
    const int before = position - job->starts[position], after = job->ends[position] - 1 - position;
    const float *weights = job->weights;
    return (before * (weights[1] + weights[before]) + after * (weights[1] + weights[after])) / 2;
}

/* For some dimensions of one sentence. Each target gets its sum times its scale, which `adds` to it and to its `moves`.
 * A source is read once, into `seen`, or another thread's write between two readings would unbalance T and D. */
INLINED void convolve_span(tile *t, run from, run to, int adds, int at, int span) {
    static const vec zeros[WIDEST];
    const float *weights = t->job->weights;
    const int radius = smaller(t->job->radius, larger(from.end - 1 - to.start, to.end - 1 - from.start));
    const float slope = radius > 1 ? weights[1] - weights[2] : 0;
    const float peak = weights[1] + slope, edge = peak - slope * radius;
    const unsigned n_sources = from.end - from.start;
    const float *scales = t->scales;
    const vec *last = zeros;
    vec *seen = t->seen, *moves = t->moves;
    vec sums[WIDEST], halves[WIDEST];
    UNROLLED for (int v = 0; v < span; v++) sums[v] = halves[v] = ZERO;
    for (int step = 0, centre = from.start - radius; centre < to.end; step++, centre++) {
        const unsigned middle_step = step - radius, last_step = step - 2 * radius;
        const vec *entering = (unsigned)step < n_sources ? vectors_at(from.rows[from.start + step], at) : zeros;
        const vec *middle = middle_step < n_sources ? seen + middle_step * span : zeros, *leaving = last;
        vec *copy = seen + smaller(step, n_sources) * span;
        last = last_step < n_sources ? seen + last_step * span : zeros;
        UNROLLED for (int v = 0; v < span; v++) {
            const vec x = copy[v] = entering[v];
            sums[v] = sums[v] + edge * (x - leaving[v]) + slope * halves[v];
            halves[v] += x + last[v] - 2 * middle[v];
        }
        if (centre < to.start) continue;
        vec *target = vectors_at(to.rows[centre], at), move = ZERO;
        const float scale = scales[centre];
        UNROLLED for (int v = 0; v < span; v++) {
            const vec sum = (sums[v] - peak * middle[v]) * scale;
            if (adds) target[v] += sum, move += sum * sum;
            else target[v] = sum;
        }
        if (adds) moves[centre] += move;
    }
}

/* Sentence by sentence. One of the two runs has the queries, and the other all the positions in their windows. */
INLINED void convolve(tile *t, int origin, run from, run to, int adds) {
    const int32_t *starts = t->job->starts + origin;
    const int limit = larger(from.end, to.end);
    for (int start = 0, end; start < limit; start = end) {
        for (end = start + 1; end < limit && starts[end] < origin + end;) end++;
        const run sources = {from.rows, larger(from.start, start), smaller(from.end, end)};
        const run targets = {to.rows, larger(to.start, start), smaller(to.end, end)};
        IN_SPANS(0, t->stride, WIDEST, convolve_span(t, sources, targets, adds, at, span));
    }
}

/* Each token's weighted mean or sum of its window, into its row of `pooled_rows`. */
static void pool(tile *t, int first, int last) {
    const sd_job *job = t->job;
    const int origin = job->starts[first], n_positions = job->ends[last - 1] - origin;
    for (int i = 0; i < n_positions; i++) t->input_rows[i] = row_of(t, &job->inputs, job->words[origin + i]);
    for (int position = first; position < last; position++)
        t->scales[position - origin] = job->pooling == SD_MEAN ? 1 / window_weight(job, position) : 1;
    convolve(t, origin, (run){t->input_rows, 0, n_positions}, (run){t->pooled_rows, first - origin, last - origin}, 0);
}

/* Add up what all uses of the word at `place` have added to its row, and take back what is past `limit`. */
static void clip_input(tile *t, int first, int last, int place, float limit) {
    const sd_job *job = t->job;
    const int origin = job->starts[first], end = job->ends[last - 1], word = job->words[origin + place];
    float *move = memset(panel_row(t, SD_BATCH), 0, t->stride * sizeof(float)); /* the last tile's queries were here */
    for (int position = origin; position < end; position++) {
        if (job->words[position] != word) continue;
        t->moves[position - origin] = ZERO; /* so that it is clipped once */
        for (int query = larger(job->starts[position], first); query < smaller(job->ends[position], last); query++) {
            const float weight = t->scales[place] * job->weights[query - position];
            add_scaled(move, weight, t->pooled_rows[query - origin], 0, t->stride);
        }
    }
    const float square = total(add_scaled(move, 0, move, 0, t->stride))[0];
    if (square > limit * limit) add_scaled(t->input_rows[place], limit / sqrtf(square) - 1, move, 0, t->stride);
}

/* Hand the gradients in `pooled_rows` to the words of their windows. A word can pass `limit` only if one of its uses
 * passes its share of that. */
static void unpool(tile *t, int first, int last, float limit) {
    const sd_job *job = t->job;
    const int origin = job->starts[first], n_positions = job->ends[last - 1] - origin;
    int most_summed = 1; /* how many rows may move one query the same way */
    /* gensim's rule: a mean gives each word the whole gradient, and a sum shares it out. */
    for (int position = first; job->pooling == SD_SUM && position < last; position++) {
        float *gradient = t->pooled_rows[position - origin];
        add_scaled(gradient, 1 / window_weight(job, position) - 1, gradient, 0, t->stride);
        most_summed = larger(most_summed, job->ends[position] - job->starts[position] - 1);
    }
    for (int i = 0; i < n_positions; i++) t->scales[i] = job->rates[job->words[origin + i]], t->moves[i] = ZERO;
    convolve(t, origin, (run){t->pooled_rows, first - origin, last - origin}, (run){t->input_rows, 0, n_positions}, 1);

    float *repeats = (float *)t->seen;
    count_repeats(t, job->words + origin, n_positions, repeats);
    for (int i = 0; i < n_positions; i++) {
        const float own_limit = limit / (most_summed * repeats[i]);
        if (total(t->moves[i])[0] > own_limit * own_limit) clip_input(t, first, last, i, limit / most_summed);
    }
}
