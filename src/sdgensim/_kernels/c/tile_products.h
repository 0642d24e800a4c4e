/* A tile's three matrix products, for one block of z: scores += Q C', dQ = E C and C += E' Q, with E the errors.
 *
 * Each keeps a small rectangle of its result in registers, so that a loaded vector, and a loaded number, serve several
 * multiply-adds.
 */
#include "tile_rows.h"

#define SPAN (SUMS / 6) /* vectors that each row of a group keeps in registers */

/* Run a statement over some dimensions, at each `at` for a constant `span` of vectors, `most` or fewer. */
#define IN_SPANS(from, to, most, ...)                                                                                  \
    do {                                                                                                               \
        int at = (from);                                                                                               \
        for (const int span = (most); at + span * LANES <= (to); at += span * LANES) __VA_ARGS__;                      \
        UNROLLED for (int span = (most) / 2; span; span /= 2) if (at + span * LANES <= (to)) {                         \
            __VA_ARGS__;                                                                                               \
            at += span * LANES;                                                                                        \
        }                                                                                                              \
    } while (0)

/* On the way forward a lane is a query, so that the sums over z need nothing horizontal, however small its blocks. */
static inline void transpose_queries(tile *t, int from, int to) {
    for (int slice = 0; slice < SLICES; slice++) {
        vec squares[2] = {ZERO, ZERO};
        for (int at = from; at < to; at += LANES) {
            vec square[LANES];
            UNROLLED for (int i = 0; i < LANES; i++) square[i] = *vectors_at(t->queries[slice * LANES + i], at);
            transpose(square);
            UNROLLED for (int j = 0; j < LANES; j++) {
                t->dimensions[at - from + j].slices[slice] = square[j];
                squares[j % 2] += square[j] * square[j];
            }
        }
        t->query_squares.slices[slice] += squares[0] + squares[1];
    }
}

/* For a group of shared columns. If one vector has all the queries, even and odd dimensions keep separate sums, since
 * it takes eight to keep the processor busy. */
static inline void score_shared(tile *t, int column, int from, int to) {
    enum { N_SLICES = SLICES < SPAN ? SLICES : SPAN, N_SUMS = SLICES == 1 ? 2 : 1 };
    for (int slice = 0; slice < SLICES; slice += N_SLICES) {
        vec sums[N_SUMS][AT_ONCE][N_SLICES] = {0};
        const lanes *q = t->dimensions;
        _Pragma("GCC unroll 1") for (int at = from; at < to; at += 4, q += 4) {
            const float *c[AT_ONCE];
            UNROLLED for (int k = 0; k < AT_ONCE; k++) c[k] = in_register(t->shared[column + k] + at);
            UNROLLED for (int j = 0; j < 4; j++) {
                vec x[N_SLICES];
                UNROLLED for (int s = 0; s < N_SLICES; s++) x[s] = loaded(&q[j].slices[slice + s]);
                UNROLLED for (int k = 0; k < AT_ONCE; k++)
                    UNROLLED for (int s = 0; s < N_SLICES; s++) sums[j % N_SUMS][k][s] += x[s] * c[k][j];
            }
        }
        UNROLLED for (int k = 0; k < AT_ONCE; k++)
            UNROLLED for (int s = 0; s < N_SLICES; s++)
                UNROLLED for (int j = 0; j < N_SUMS; j++) t->scores[column + k].slices[slice + s] += sums[j][k][s];
    }
}

static inline void score_own(tile *t, int own, int from, int to) {
    for (int slice = 0; slice < SLICES; slice++) {
        float *const *rows = t->own + own * SD_TILE + slice * LANES, *const *queries = t->queries + slice * LANES;
        vec sums[LANES] = {0};
        for (int at = from; at < to; at += LANES)
            UNROLLED for (int i = 0; i < LANES; i++) sums[i] += *vectors_at(rows[i], at) * *vectors_at(queries[i], at);
        t->scores[t->n_shared + own].slices[slice] += sum_of_each(sums);
    }
}

static inline void score_block(tile *t, int block) {
    const int from = block * t->job->z_step, to = block_end(t, block);
    transpose_queries(t, from, to), fetch_row(t);
    for (int column = 0; column < t->n_shared; column += AT_ONCE) score_shared(t, column, from, to), fetch_row(t);
    for (int own = 0; own < t->n_own; own++) score_own(t, own, from, to), fetch_row(t);
}

/* On the way back a lane is a dimension, as in the stores. sums[i] = the sum of errors[i across + d down] rows[d]. */
INLINED void combine(vec sums[AT_ONCE][SPAN], float *const *rows, int depth, const float *errors, int across, int down,
                     int at, int span) {
    UNROLLED for (int i = 0; i < AT_ONCE; i++) UNROLLED for (int v = 0; v < span; v++) sums[i][v] = ZERO;
    _Pragma("GCC unroll 2") for (int d = 0; d < depth; d++, errors += down) {
        const vec *row = (vec *)in_register(rows[d] + at);
        vec x[SPAN];
        UNROLLED for (int v = 0; v < span; v++) x[v] = loaded(row + v);
        UNROLLED for (int i = 0; i < AT_ONCE; i++)
            UNROLLED for (int v = 0; v < span; v++) sums[i][v] += errors[i * across] * x[v];
    }
}

/* For a group of queries. The gradients are stored, or with `adds` added to those of the tree. */
INLINED void find_gradients(tile *t, const lanes *errors, int first, int adds, int at, int span) {
    vec sums[AT_ONCE][SPAN];
    combine(sums, t->shared, t->n_shared, errors->each + first, 1, SD_TILE, at, span);
    for (int own = 0; own < t->n_own; own++)
        UNROLLED for (int i = 0; i < AT_ONCE; i++) {
            const vec *row = vectors_at(t->own[own * SD_TILE + first + i], at);
            const float error = errors[t->n_shared + own].each[first + i];
            UNROLLED for (int v = 0; v < span; v++) sums[i][v] += error * row[v];
        }
    UNROLLED for (int i = 0; i < AT_ONCE; i++) {
        vec *gradient = vectors_at(t->gradients[first + i], at);
        if (adds) UNROLLED for (int v = 0; v < span; v++) sums[i][v] += gradient[v];
        UNROLLED for (int v = 0; v < span; v++) gradient[v] = sums[i][v];
    }
}

/* For a group of shared columns. Returns the squares of their rows as they were. */
INLINED vec update_shared(tile *t, const lanes *errors, int column, int at, int span) {
    vec sums[AT_ONCE][SPAN], squares = ZERO;
    combine(sums, t->queries, SD_TILE, errors[column].each, SD_TILE, 1, at, span);
    UNROLLED for (int k = 0; k < AT_ONCE; k++) {
        vec *row = vectors_at(t->shared[column + k], at), move = t->moves[column + k], square = ZERO;
        UNROLLED for (int v = 0; v < span; v++) {
            const vec old = row[v];
            row[v] = old + sums[k][v], square += old * old, move += sums[k][v] * sums[k][v];
        }
        t->moves[column + k] = move, squares += square;
    }
    return squares;
}

/* Likewise for an own column, whose errors are multiplied by `shares`. */
INLINED vec update_own(tile *t, const lanes *errors, const lanes *shares, int own, int at, int span) {
    float *const *rows = t->own + own * SD_TILE;
    vec squares[SPAN] = {0};
    for (int i = 0, n_queries = t->n_queries; i < n_queries; i++) {
        vec *row = vectors_at(rows[i], at);
        const vec *query = vectors_at(t->queries[i], at), error = splat(errors->each[i] * shares->each[i]);
        UNROLLED for (int v = 0; v < span; v++) {
            const vec old = row[v];
            row[v] = old + error * query[v], squares[v] += old * old;
        }
    }
    UNROLLED for (int v = 1; v < span; v++) squares[0] += squares[v];
    return squares[0];
}

/* The queries' gradients come first, since they need the outputs as they were. Returns the squares of those. */
static inline vec learn_block(tile *t, int block, int adds) {
    const lanes *errors = terms_of(t, block);
    vec squares = ZERO;
    IN_SPANS(block * t->job->z_step, block_end(t, block), SPAN, {
        for (int first = 0; first < SD_TILE; first += AT_ONCE)
            find_gradients(t, errors, first, adds, at, span), fetch_row(t);
        for (int column = 0; column < t->n_shared; column += AT_ONCE)
            squares += update_shared(t, errors, column, at, span), fetch_row(t);
        for (int own = 0; own < t->n_own; own++)
            squares += update_own(t, &errors[t->n_shared + own], &t->own_shares[own], own, at, span), fetch_row(t);
    });
    return squares;
}

/* row += factor * other, for some of their dimensions. Returns the squares of that part of `other`. */
static inline vec add_scaled(float *row, float factor, const float *other, int from, int to) {
    vec squares = ZERO;
    for (int at = from; at < to; at += LANES) {
        const vec x = *vectors_at(other, at);
        *vectors_at(row, at) += factor * x, squares += x * x;
    }
    return squares;
}
