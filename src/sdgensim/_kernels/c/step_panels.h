/* The general step's rows as dense panels.
 *
 * Zeros past a row's end change neither F nor its gradient, so a step pads all its rows to one
 * length and runs without branching on any of them. A panel is a row in chunks of LANES floats.
 *
 * The sums over z go by "levels", runs of dimensions that no z falls inside. Where chunks fill a
 * block, a level is a chunk. Else the blocks are "fine", and a level is a block.
 */
#include "step_interface.h"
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
    int is_fine, levels_per_block, n_levels, n_chunks, n_groups;
    const vec **queries; /* [query] -> [chunk] */
    const vec **outputs; /* [group * GROUP + lane] -> [chunk] */
    vec *copies;         /* [query, then output][chunk], for rows that cannot be read in place */
    vec *gradients;      /* [query, then output][chunk] */
    vec *squares;        /* [query][chunk]: the query's side of the L2 term */
    vec *decays;         /* [chunk]: one row's L2 gradient, as a share of the row */
    vec *penalties;      /* [level]: -z log a where a block ends, and no chance elsewhere */
    vec *mass;           /* [cell][level + 1]: sum of exp(s_z - peak) from this level on */
    vec *weights;        /* [cell][level + 1]: alpha * dLoss/dF * P(z >= level) */
    vec *fine_weights;   /* [cell][chunk][output of the group]: the same with dimensions across the lanes */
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

/* They start on the first cache line of the scratch memory. Windows has no aligned malloc that `free` can undo. */
static inline panels *panels_of(const sd_step *step) {
    return (panels *)(((uintptr_t)step->scratch + 63) & ~(uintptr_t)63);
}

static inline vec *take(vec **next, size_t count) {
    *next += count;
    return *next - count;
}

/* Lay the panels out in the step's scratch memory, enlarging it if need be. */
static panels *lay_out(sd_step *step) {
    int is_fine = step->block_size % LANES != 0, per_block = is_fine ? 1 : step->block_size / LANES;
    int n_groups = (step->n_outputs + GROUP - 1) / GROUP;
    size_t chunks = ((size_t)step->n_blocks * step->block_size + LANES - 1) / LANES;
    size_t levels = (size_t)step->n_blocks * per_block, queries = step->n_queries;
    size_t rows = queries + n_groups * GROUP, cells = queries * n_groups, fine = is_fine ? cells * chunks * GROUP : 0;
    size_t head = (sizeof(panels) + rows * sizeof(vec *) + 63) / 64 * 64;
    size_t vectors = (2 * rows + queries + 1) * chunks + levels + cells * (2 * levels + 3) + fine + 2 * queries;
    size_t bytes = 64 + head + vectors * sizeof(vec);
    if (bytes > step->scratch_bytes) {
        free(step->scratch);
        step->scratch = malloc(bytes);
        step->scratch_bytes = step->scratch ? bytes : 0;
        if (!step->scratch) return NULL;
    }
    panels *p = panels_of(step);
    vec *next = (vec *)((char *)p + head);
    p->is_fine = is_fine;
    p->levels_per_block = per_block;
    p->n_levels = (int)levels;
    p->n_chunks = (int)chunks;
    p->n_groups = n_groups;
    p->queries = (const vec **)(p + 1);
    p->outputs = p->queries + queries;
    p->copies = take(&next, rows * chunks);
    p->gradients = take(&next, rows * chunks);
    p->squares = take(&next, queries * chunks);
    p->decays = take(&next, chunks);
    p->penalties = take(&next, levels);
    p->mass = take(&next, cells * (levels + 1));
    p->weights = take(&next, cells * (levels + 1));
    p->fine_weights = take(&next, fine);
    p->peaks = take(&next, cells);
    p->normalisers = take(&next, 2 * queries);
    return p;
}

/* How many of a row's entries this step reaches. The loops below take whole chunks of them, and then single floats. */
static inline int end_of(const sd_step *step, sd_row row) {
    return smaller(row.length, step->n_blocks * step->block_size);
}

static inline void clear(vec *panel, int n_chunks) { memset(panel, 0, n_chunks * sizeof(vec)); }

static inline void add_row(const sd_step *step, vec *panel, sd_row row, float weight) {
    const int end = end_of(step, row), n_whole = end / LANES;
    for (int chunk = 0; chunk < n_whole; chunk++) panel[chunk] += weight * ((vec *)row.values)[chunk];
    for (int j = n_whole * LANES; j < end; j++) ((float *)panel)[j] += weight * row.values[j];
}

static inline void add_squares(const sd_step *step, vec *panel, sd_row row, float weight) {
    const vec *chunks = (vec *)row.values;
    const int end = end_of(step, row), n_whole = end / LANES;
    for (int chunk = 0; chunk < n_whole; chunk++) panel[chunk] += weight * chunks[chunk] * chunks[chunk];
    for (int j = n_whole * LANES; j < end; j++) ((float *)panel)[j] += weight * row.values[j] * row.values[j];
}

/* row += rate * (gradient - decay * row), on stored entries only. `decay` may be NULL. */
static inline void update_row(const sd_step *step, sd_row row, float rate, const vec *gradient, const vec *decay) {
    vec *chunks = (vec *)row.values;
    const int end = end_of(step, row), n_whole = end / LANES;
    for (int i = 0; !decay && i < n_whole; i++) chunks[i] += rate * gradient[i];
    for (int i = 0; decay && i < n_whole; i++) chunks[i] += rate * (gradient[i] - decay[i] * chunks[i]);
    for (int j = n_whole * LANES; j < end; j++)
        row.values[j] += rate * (((float *)gradient)[j] - (decay ? ((float *)decay)[j] * row.values[j] : 0));
}

/* The row itself where it already has a panel's shape, or else a padded copy in `spare`. */
static inline const vec *as_panel(const sd_step *step, sd_row row, vec *spare, int n_chunks) {
    if (end_of(step, row) == n_chunks * LANES) return (const vec *)row.values;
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
    if (p->levels_per_block > 1)
        for (int level = 0; level < p->n_levels; level++) p->penalties[level] = splat(IMPOSSIBLE);
    for (int z = 1; z <= step->n_blocks; z++)
        p->penalties[z * p->levels_per_block - 1] = splat(-z * step->block_penalty);
    return p;
}
