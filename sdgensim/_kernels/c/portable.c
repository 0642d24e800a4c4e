/* The kernels on 128-bit vectors, which every target has: SSE2 on x86-64, NEON on ARM64. */
#define LANES 4
#include "search.h"
#include "step.h"
#include "tile.h"

const sd_kernels *sd_portable_kernels(void) { return &kernels; }
const sd_tile_kernels *sd_portable_tiles(void) { return &tile_kernels; }
const sd_search_kernels *sd_portable_search(void) { return &search_kernels; }
