/* CBOW's queries: pooling the rows of each window, and handing the gradient back to them. */
#include "tile_interface.h"
#include "vector.h"

/* Some rows of one panel, each with a weight. They are its `rows`, or consecutive if that is NULL. */
typedef struct {
    const vec *panel;
    size_t n_chunks;
    const int32_t *rows;
    const float *weights;
    size_t count;
} blend;

#define WIDEST 8 /* chunks whose sums stay in registers */

/* out = scale * (keep * out + the blend), for `width` chunks. Returns the squares of what it wrote. */
static inline __attribute__((always_inline)) vec blend_chunks(blend b, int chunk, int width, float scale, int keep,
                                                              vec *out) {
    vec sums[WIDEST], squares = ZERO;
    UNROLLED for (int i = 0; i < width; i++) sums[i] = keep ? out[chunk + i] : ZERO;
    for (size_t k = 0; k < b.count; k++) {
        const vec *source = (vec *)in_register(b.panel + (b.rows ? b.rows[k] : k) * b.n_chunks + chunk);
        UNROLLED for (int i = 0; i < width; i++) sums[i] += b.weights[k] * source[i];
    }
    UNROLLED for (int i = 0; i < width; i++) {
        const vec result = out[chunk + i] = scale * sums[i];
        squares += result * result;
    }
    return squares;
}

static inline __attribute__((always_inline)) vec blend_rows(blend b, int end, float scale, int keep, vec *out) {
    vec squares = ZERO;
    int chunk = 0;
    for (; end - chunk > WIDEST; chunk += WIDEST) squares += blend_chunks(b, chunk, WIDEST, scale, keep, out);
    UNROLLED for (int width = 1; width <= WIDEST; width++)
        if (end - chunk == width) squares += blend_chunks(b, chunk, width, scale, keep, out);
    return squares;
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
        squares += blend_rows(b, n_chunks, pooling == SD_MEAN ? 1 / window_weight(windows, centre) : 1, 0, query);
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
