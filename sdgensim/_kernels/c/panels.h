/* Ragged rows as dense panels.
 *
 * Zeros past a row's end change neither F nor its gradient, so a step pads all its rows to one
 * length and runs without branching on any of them. A panel is a row in chunks of LANES floats.
 * Each block of dim_step dimensions starts a new chunk, so z only ever falls between chunks.
 */
#include <stdlib.h>
#include <string.h>

#include "kernels.h"
#include "vector.h"

/* The head of a step's scratch memory. A "cell" is one query against one group of outputs. */
typedef struct {
    int chunks_per_block, n_chunks, n_groups;
    const vec **queries; /* [query] -> [chunk] */
    const vec **outputs; /* [group * GROUP + lane] -> [chunk] */
    vec *copies;         /* [query, then output][chunk], for rows that cannot be read in place */
    vec *gradients;      /* [query, then output][chunk] */
    vec *squares;        /* [query][chunk]: the query's side of the L2 term */
    vec *decays;         /* [chunk]: one row's L2 gradient, as a share of the row */
    vec *prior;          /* [chunk]: -z log a where a block ends, and no chance elsewhere */
    vec *mass;           /* [cell][chunk + 1]: sum of exp(s_z - peak) from this chunk on */
    vec *weights;        /* [cell][chunk + 1]: alpha * dLoss/dF * P(z >= chunk) */
    vec *peaks;          /* [cell]: the largest s_z */
    vec *normalisers;    /* [query][2]: the softmax's shift and sum */
} panels;

#define IMPOSSIBLE (-1e30f)

static inline int smaller(int a, int b) { return a < b ? a : b; }

static inline int longest(const sd_row *rows, int count) {
    int length = 0;
    for (int i = 0; i < count; i++) length = rows[i].length > length ? rows[i].length : length;
    return length;
}

static inline vec *take(vec **next, size_t count) {
    *next += count;
    return *next - count;
}

/* Lay the panels out in the step's scratch memory, enlarging it if need be. */
static panels *lay_out(sd_step *step) {
    int per_block = (step->dim_step + LANES - 1) / LANES, n_groups = (step->n_outputs + GROUP - 1) / GROUP;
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
    p->prior = take(&next, chunks);
    p->mass = take(&next, cells * (chunks + 1));
    p->weights = take(&next, cells * (chunks + 1));
    p->peaks = take(&next, cells);
    p->normalisers = take(&next, 2 * queries);
    return p;
}

/* Run `statement` along a row, by vectors where row and panel line up and by floats elsewhere.
 * In it, `x` is a piece of the row, which is written back if `writes`, and AT(panel) is the same piece of a panel. */
#define AT(panel) ((piece *)(panel))[at]
#define VISIT(type, j, writes, statement, row)   \
    {                                            \
        typedef type piece;                      \
        piece x = ((piece *)(row).values)[j];    \
        statement;                               \
        if (writes) ((piece *)(row).values)[j] = x; \
    }
#define ALONG(step, row, writes, statement)                                           \
    do {                                                                              \
        int g = (step)->dim_step, end = smaller((row).length, (step)->n_blocks * g);  \
        int n_whole = g % LANES ? 0 : end / LANES, gap = (LANES - g % LANES) % LANES; \
        for (int at = 0; at < n_whole; at++) VISIT(vec, at, writes, statement, row)   \
        for (int j = n_whole * LANES, at = j, left = g; j < end; j++, at++) {         \
            VISIT(float, j, writes, statement, row)                                   \
            if (--left == 0) left = g, at += gap;                                     \
        }                                                                             \
    } while (0)
#define READ_ROW(step, row, statement) ALONG(step, row, 0, statement)
#define CHANGE_ROW(step, row, statement) ALONG(step, row, 1, statement)

static inline void clear(vec *panel, int n_chunks) { memset(panel, 0, n_chunks * sizeof(vec)); }

static inline void add_row(const sd_step *step, vec *panel, sd_row row, float weight) {
    READ_ROW(step, row, AT(panel) += weight * x);
}

static inline void add_squares(const sd_step *step, vec *panel, sd_row row, float weight) {
    READ_ROW(step, row, AT(panel) += weight * x * x);
}

/* row += rate * (gradient - decays * row), on stored entries only. `decays` may be NULL. */
static inline void update_row(const sd_step *step, sd_row row, float rate, const vec *gradient, const vec *decays) {
    if (decays) CHANGE_ROW(step, row, x += rate * (AT(gradient) - AT(decays) * x));
    else CHANGE_ROW(step, row, x += rate * AT(gradient));
}

/* The row itself where it already has a panel's shape, or else a padded copy in `spare`. */
static inline const vec *as_panel(const sd_step *step, sd_row row, vec *spare, int n_chunks) {
    if (step->dim_step % LANES == 0 && row.length >= n_chunks * LANES) return (const vec *)row.values;
    clear(spare, n_chunks);
    add_row(step, spare, row, 1);
    return spare;
}

/* Fill in the queries, the outputs and the prior. NULL if memory ran out. */
static panels *gather(sd_step *step) {
    int inputs = longest(step->inputs, step->n_inputs), outputs = longest(step->outputs, step->n_outputs);
    /* Without the L2 term the series is already geometric where the shorter side ends. */
    int length = (inputs > outputs) == (step->l2_penalty != 0) ? inputs : outputs;
    step->n_blocks = length > step->dim_step ? (length + step->dim_step - 1) / step->dim_step : 1;
    step->n_queries = step->pool_weight ? 1 : step->n_inputs;
    panels *p = lay_out(step);
    if (!p) return NULL;

    int n = p->n_chunks;
    vec *spare = p->copies;
    if (step->pool_weight) {
        vec *pooled = take(&spare, n);
        clear(pooled, n);
        for (int i = 0; i < step->n_inputs; i++) add_row(step, pooled, step->inputs[i], step->pool_weight);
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
        for (int i = 0; i < step->n_inputs; i++) {
            if (step->pool_weight) add_squares(step, p->squares, step->inputs[i], step->pool_weight);
            else add_squares(step, p->squares + (size_t)i * n, step->inputs[i], 1);
        }
    }
    if (p->chunks_per_block > 1)
        for (int chunk = 0; chunk < n; chunk++) p->prior[chunk] = splat(IMPOSSIBLE);
    for (int z = 1; z <= step->n_blocks; z++) p->prior[z * p->chunks_per_block - 1] = splat(-z * step->step_penalty);
    return p;
}
