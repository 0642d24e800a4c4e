/* Between the store and a tile: copying the input rows, and adding their gradients. */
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
        for (int chunk = 0; chunk < n_whole; chunk++) {
            const vec entries = ((const vec *)row.values)[chunk];
            copy[chunk] = entries, gradient[chunk] = ZERO;
            own_squares += entries * entries;
        }
        for (int chunk = n_whole; chunk < n_chunks; chunk++) copy[chunk] = gradient[chunk] = ZERO;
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
        const float *gradient = panel->gradients + (size_t)i * stride, rate = rates[i];
        const int length = smaller(row.length, stride);
        /* The limit is seldom passed, so it is cheaper to take the excess back than to measure first. */
        const float square = add_scaled(row.values, gradient, length, rate);
        if (square > limit * limit) add_scaled(row.values, gradient, length, rate * (limit / sqrtf(square) - 1));
    }
}
