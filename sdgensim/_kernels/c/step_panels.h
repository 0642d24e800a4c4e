/* The general step's rows as dense panels.
 *
 * Zeros past a row's end change neither F nor its gradient, so a step pads all its rows to one
 * length and runs without branching on any of them. A panel is a row in chunks of LANES floats.
 * Each block of block_size dimensions starts a new chunk, so z only ever falls between chunks.
 */
#include <stdlib.h>
#include <string.h>

#include "kernels.h"
#include "vector.h"

/* GROUP outputs share a vector, one a lane. `lane_sums` puts the sum of terms[k] in lane k. */
#if LANES == 8
/* Six outputs and their six gradients fit AVX2's sixteen registers, and cover negative=5. */
#define GROUP 6

static inline vec fold(vec a, vec b) {
    return SHUFFLE(a, b, 0, 2, 8, 10, 4, 6, 12, 14) + SHUFFLE(a, b, 1, 3, 9, 11, 5, 7, 13, 15);
}

static inline vec lane_sums(const vec *terms) {
    vec low = fold(fold(terms[0], terms[1]), fold(terms[2], terms[3]));
    vec high = fold(fold(terms[4], terms[5]), ZERO);
    return SHUFFLE(low, high, 0, 1, 2, 3, 12, 13, 14, 15) + SHUFFLE(low, high, 4, 5, 6, 7, 8, 9, 10, 11);
}
#else
#define GROUP 4

static inline vec fold(vec a, vec b) { return SHUFFLE(a, b, 0, 2, 4, 6) + SHUFFLE(a, b, 1, 3, 5, 7); }

static inline vec lane_sums(const vec *terms) {
    return fold(fold(terms[0], terms[1]), fold(terms[2], terms[3]));
}
#endif

/* The head of a step's scratch memory. A "cell" is one query against one group of outputs. */
typedef struct {
    int chunks_per_block, n_chunks, n_groups;
    const vec **queries; /* [query] -> [chunk] */
    const vec **outputs; /* [group * GROUP + lane] -> [chunk] */
    vec *copies;         /* [query, then output][chunk], for rows that cannot be read in place */
    vec *gradients;      /* [query, then output][chunk] */
    vec *squares;        /* [query][chunk]: the query's side of the L2 term */
    vec *decays;         /* [chunk]: one row's L2 gradient, as a share of the row */
    vec *penalties;      /* [chunk]: -z log a where a block ends, and no chance elsewhere */
    vec *mass;           /* [cell][chunk + 1]: sum of exp(s_z - peak) from this chunk on */
    vec *weights;        /* [cell][chunk + 1]: alpha * dLoss/dF * P(z >= chunk) */
    vec *peaks;          /* [cell]: the largest s_z */
    vec *normalisers;    /* [query][2]: the softmax's shift and sum */
} panels;

#define IMPOSSIBLE (-1e30f)

static inline int longest(const sd_row *rows, int count) {
    int length = 0;
    for (int i = 0; i < count; i++) length = rows[i].length > length ? rows[i].length : length;
    return length;
}

static inline int query_of(const sd_step *step, int input) { return step->pooling == SD_SEPARATE ? input : 0; }

static inline vec *take(vec **next, size_t count) {
    *next += count;
    return *next - count;
}

/* Lay the panels out in the step's scratch memory, enlarging it if need be. */
static panels *lay_out(sd_step *step) {
    int per_block = (step->block_size + LANES - 1) / LANES, n_groups = (step->n_outputs + GROUP - 1) / GROUP;
    size_t chunks = (size_t)step->n_blocks * per_block, queries = step->n_queries;
    size_t rows = queries + n_groups * GROUP, cells = queries * n_groups;
    size_t head = (sizeof(panels) + rows * sizeof(vec *) + 63) / 64 * 64;
    size_t vectors = (2 * rows + queries + 2) * chunks + cells * (2 * chunks + 3) + 2 * queries;
    size_t bytes = head + vectors * sizeof(vec);
    if (bytes > step->scratch_bytes) {
        free(step->scratch);
        step->scratch = NULL;
        step->scratch_bytes = 0;
        if (posix_memalign(&step->scratch, 64, bytes)) return NULL;
        step->scratch_bytes = bytes;
    }
    panels *p = step->scratch;
    vec *next = (vec *)((char *)p + head);
    p->chunks_per_block = per_block;
    p->n_chunks = (int)chunks;
    p->n_groups = n_groups;
    p->queries = (const vec **)(p + 1);
    p->outputs = p->queries + queries;
    p->copies = take(&next, rows * chunks);
    p->gradients = take(&next, rows * chunks);
    p->squares = take(&next, queries * chunks);
    p->decays = take(&next, chunks);
    p->penalties = take(&next, chunks);
    p->mass = take(&next, cells * (chunks + 1));
    p->weights = take(&next, cells * (chunks + 1));
    p->peaks = take(&next, cells);
    p->normalisers = take(&next, 2 * queries);
    return p;
}

/* A row's entries, as they lie in a panel: first `n_whole` chunks that line up, and then single floats. */
typedef struct {
    int n_whole;
    int entry, end; /* the next single float of the row, and where the row ends for this step */
    int place;      /* of that float in the panel */
    int left;       /* in its block */
} cursor;

static inline cursor start_of(const sd_step *step, sd_row row) {
    int end = smaller(row.length, step->n_blocks * step->block_size);
    int n_whole = step->block_size % LANES ? 0 : end / LANES;
    return (cursor){n_whole, n_whole * LANES, end, n_whole * LANES, step->block_size};
}

static inline void advance(cursor *at, int block_size) {
    at->entry++, at->place++;
    if (--at->left == 0) at->left = block_size, at->place += -block_size & (LANES - 1); /* to the next chunk */
}

static inline void clear(vec *panel, int n_chunks) { memset(panel, 0, n_chunks * sizeof(vec)); }

static inline void add_row(const sd_step *step, vec *panel, sd_row row, float weight) {
    cursor at = start_of(step, row);
    for (int chunk = 0; chunk < at.n_whole; chunk++) panel[chunk] += weight * ((vec *)row.values)[chunk];
    for (; at.entry < at.end; advance(&at, step->block_size))
        ((float *)panel)[at.place] += weight * row.values[at.entry];
}

static inline void add_squares(const sd_step *step, vec *panel, sd_row row, float weight) {
    const vec *chunks = (vec *)row.values;
    cursor at = start_of(step, row);
    for (int chunk = 0; chunk < at.n_whole; chunk++) panel[chunk] += weight * chunks[chunk] * chunks[chunk];
    for (; at.entry < at.end; advance(&at, step->block_size))
        ((float *)panel)[at.place] += weight * row.values[at.entry] * row.values[at.entry];
}

/* row += rate * gradient, on stored entries only. */
static inline void update_row(const sd_step *step, sd_row row, float rate, const vec *gradient) {
    cursor at = start_of(step, row);
    for (int chunk = 0; chunk < at.n_whole; chunk++) ((vec *)row.values)[chunk] += rate * gradient[chunk];
    for (; at.entry < at.end; advance(&at, step->block_size))
        row.values[at.entry] += rate * ((float *)gradient)[at.place];
}

/* row += rate * (gradient - decay * row), likewise. */
static inline void update_decaying(const sd_step *step, sd_row row, float rate, const vec *gradient, const vec *decay) {
    vec *chunks = (vec *)row.values;
    cursor at = start_of(step, row);
    for (int chunk = 0; chunk < at.n_whole; chunk++)
        chunks[chunk] += rate * (gradient[chunk] - decay[chunk] * chunks[chunk]);
    for (; at.entry < at.end; advance(&at, step->block_size))
        row.values[at.entry] +=
            rate * (((float *)gradient)[at.place] - ((float *)decay)[at.place] * row.values[at.entry]);
}

/* The row itself where it already has a panel's shape, or else a padded copy in `spare`. */
static inline const vec *as_panel(const sd_step *step, sd_row row, vec *spare, int n_chunks) {
    if (step->block_size % LANES == 0 && row.length >= n_chunks * LANES) return (const vec *)row.values;
    clear(spare, n_chunks);
    add_row(step, spare, row, 1);
    return spare;
}

/* Fill in the queries, the outputs and the penalties on z. NULL if memory ran out. */
static panels *fill_panels(sd_step *step) {
    int inputs = longest(step->inputs, step->n_inputs), outputs = longest(step->outputs, step->n_outputs);
    /* Without the L2 term the series is already geometric where the shorter side ends. */
    int length = (inputs > outputs) == (step->l2_penalty != 0) ? inputs : outputs;
    step->n_blocks = length > step->block_size ? (length + step->block_size - 1) / step->block_size : 1;
    step->n_queries = step->pooling == SD_SEPARATE ? step->n_inputs : 1;
    panels *p = lay_out(step);
    if (!p) return NULL;

    int n = p->n_chunks;
    vec *spare = p->copies;
    float weight = step->pooling == SD_MEAN ? 1.0f / step->n_inputs : 1;
    if (step->pooling != SD_SEPARATE) {
        vec *pooled = take(&spare, n);
        clear(pooled, n);
        for (int i = 0; i < step->n_inputs; i++) add_row(step, pooled, step->inputs[i], weight);
        p->queries[0] = pooled;
    } else {
        for (int i = 0; i < step->n_inputs; i++) p->queries[i] = as_panel(step, step->inputs[i], take(&spare, n), n);
    }
    for (int k = 0; k < p->n_groups * GROUP; k++) {
        sd_row row = k < step->n_outputs ? step->outputs[k] : (sd_row){NULL, 0};
        p->outputs[k] = as_panel(step, row, take(&spare, n), n);
    }
    if (step->l2_penalty) {
        clear(p->squares, step->n_queries * n);
        for (int i = 0; i < step->n_inputs; i++)
            add_squares(step, p->squares + (size_t)query_of(step, i) * n, step->inputs[i], weight);
    }
    if (p->chunks_per_block > 1)
        for (int chunk = 0; chunk < n; chunk++) p->penalties[chunk] = splat(IMPOSSIBLE);
    for (int z = 1; z <= step->n_blocks; z++)
        p->penalties[z * p->chunks_per_block - 1] = splat(-z * step->block_penalty);
    return p;
}
