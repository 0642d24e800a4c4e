/* Laying out a tile's columns for the products. */
#include "tile_products.h"

static inline vec *slice_of(const sd_lanes *lanes, int slice) { return (vec *)lanes + slice; }

static void set_targets(sd_tile *tile, const sd_windows *windows, const int32_t *columns, const int32_t *positions,
                        const uint8_t *codes, int count) {
    const sd_windows w = *windows;
    const int is_tree = tile->is_tree;
    for (int o = 0; o < tile->n_true; o++) {
        tile->columns[o].weight = (sd_lanes){0};
        if (is_tree) tile->columns[o].yes = (sd_lanes){0};
    }
    for (int i = 0; i < count; i++) {
        /* A word is in the windows of the words of its own. */
        const int position = positions[i], start = w.starts[position] - w.first;
        const int end = smaller(w.ends[position], w.last) - w.first;
        sd_column *column = &tile->columns[columns[i]];
        for (int slice = 0; slice < SLICES; slice++) {
            const ivec lanes = LANE_NUMBERS + slice * LANES, inside = (lanes >= start) & (lanes < end);
            const vec weights = choose(inside, ((const vec *)(w.weights + (w.first - position)))[slice], ZERO);
            *slice_of(&column->weight, slice) += weights;
            if (is_tree) *slice_of(&column->yes, slice) += weights * (float)(1 - codes[i]);
        }
    }
}

/* The floats in the cache lines that hold so many bytes. */
static inline size_t in_lines(size_t bytes) { return (bytes + 63) / 64 * (64 / sizeof(float)); }

/* The floats that a list takes. With `memory`, the list is placed there. */
static inline size_t place_list(column_list *list, float *memory, size_t width, size_t n_blocks, int is_own) {
    const size_t counts = in_lines(width * sizeof(int32_t)), rows = counts + in_lines(2 * (n_blocks + 1) * 4);
    const size_t lane_blocks = rows + in_lines(width * (is_own ? n_blocks * SD_TILE : 1) * sizeof(float *));
    const size_t running = lane_blocks + is_own * width * SD_TILE, each = width * SD_TILE;
    if (memory)
        *list = (column_list){width, (int32_t *)memory, (int32_t *)(memory + counts), (float **)(memory + rows),
                              (ivec *)(memory + lane_blocks), (vec *)(memory + running),
                              (vec *)(memory + running + each), (vec *)(memory + running + 2 * each),
                              (vec *)(memory + running + 3 * each)};
    return running + (3 + n_blocks) * each;
}

/* The scratch holds the lists' headers, a block of zeros for each query, the lists, and room to copy every output. */
static inline float *zeros_of(const sd_tile *tile) { return tile->scratch + in_lines(sizeof(column_lists)); }
static inline size_t n_zeros(const sd_tile *tile) {
    return in_lines(SD_TILE * (size_t)tile->block_size * sizeof(float));
}

static inline size_t lists_end(const sd_tile *tile) {
    const size_t n_blocks = blocks_of(tile);
    const size_t shared = place_list(NULL, NULL, tile->n_shared, n_blocks, 0);
    const size_t own = place_list(NULL, NULL, tile->n_own, n_blocks, 1);
    return in_lines(sizeof(column_lists)) + n_zeros(tile) + shared + own;
}

static size_t scratch_size(const sd_tile *tile) { return lists_end(tile) + (size_t)tile->n_outputs * tile->stride; }

/* A counting sort. `places` comes with each column's number of blocks. */
static inline void sort_columns(column_list list, int n_blocks) {
    int32_t *free_place = list.counts + n_blocks + 1;
    for (int blocks = 0; blocks <= n_blocks; blocks++) free_place[blocks] = 0;
    for (int o = 0; o < list.width; o++) free_place[list.places[o]]++;
    for (int blocks = n_blocks, longer = 0; blocks >= 0; blocks--) {
        const int count = free_place[blocks];
        list.counts[blocks] = free_place[blocks] = longer;
        longer += count;
    }
    for (int o = 0; o < list.width; o++) list.places[o] = free_place[list.places[o]]++;
    for (int k = 0; k < list.width * SLICES; k++) { /* a column with no block has no weight either */
        list.running[k] = list.factors[k] = ZERO;
        list.m[k] = splat(k >= list.counts[0] * SLICES);
    }
}

static inline void list_shared(const sd_tile *tile, column_list list) {
    const sd_output *outputs = tile->outputs;
    const int n_blocks = blocks_of(tile);
    for (int o = 0; o < list.width; o++) list.places[o] = smaller(outputs[o].n_blocks, n_blocks);
    sort_columns(list, n_blocks);
    for (int o = 0; o < list.width; o++) list.rows[list.places[o]] = outputs[o].values;
}

static inline void list_own(const sd_tile *tile, column_list list) {
    const sd_output *outputs = tile->outputs;
    const int n_blocks = blocks_of(tile), size = tile->block_size;
    for (int o = 0; o < list.width; o++) {
        int longest = 0;
        for (int i = 0; i < SD_TILE; i++)
            longest = larger(longest, outputs[tile->columns[o].outputs[i]].n_blocks);
        list.places[o] = smaller(longest, n_blocks);
    }
    sort_columns(list, n_blocks);
    for (int o = 0; o < list.width; o++) {
        const int place = list.places[o];
        intptr_t starts[SD_TILE], ends[SD_TILE], zeros[SD_TILE]; /* as numbers, so that the choice needs no branch */
        for (int i = 0; i < SD_TILE; i++) {
            const sd_output *output = &outputs[tile->columns[o].outputs[i]];
            starts[i] = (intptr_t)output->values, zeros[i] = (intptr_t)(zeros_of(tile) + (size_t)i * size);
            ends[i] = ((int32_t *)&list.lane_blocks[place * SLICES])[i] = output->n_blocks;
        }
        for (int block = 0; place < list.counts[block]; block++) {
            const intptr_t offset = (size_t)block * size * sizeof(float);
            float **rows = own_rows(&list, block, place);
            _Pragma("GCC unroll 1") for (int i = 0; i < SD_TILE; i++)
                rows[i] = (float *)(zeros[i] ^ ((zeros[i] ^ (starts[i] + offset)) & -(intptr_t)(block < ends[i])));
        }
    }
}

static inline void list_columns(sd_tile *tile) {
    float *memory = zeros_of(tile);
    for (size_t at = 0; tile->n_own && at < n_zeros(tile); at += LANES) *(vec *)(memory + at) = ZERO;
    memory += n_zeros(tile);
    column_lists *lists = lists_of(tile);
    memory += place_list(&lists->shared, memory, tile->n_shared, blocks_of(tile), 0);
    place_list(&lists->own, memory, tile->n_own, blocks_of(tile), 1);
    list_shared(tile, lists->shared);
    list_own(tile, lists->own);
}
