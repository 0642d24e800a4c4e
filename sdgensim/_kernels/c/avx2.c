/* The kernels on 256-bit vectors with fused multiply-add. */
#include "searches.h"
#include "tiles.h"

#if defined(__x86_64__)
#include <immintrin.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,fma,prfchw"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,prfchw")
#endif

#define LANES 8
#include "search.h"
#include "step.h"
#include "tile.h"

#if defined(__clang__)
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

const sd_kernels *sd_avx2_kernels(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &kernels : NULL;
}
const sd_tile_kernels *sd_avx2_tiles(void) { return sd_avx2_kernels() ? &tile_kernels : NULL; }
const sd_search_kernels *sd_avx2_search(void) { return sd_avx2_kernels() ? &search_kernels : NULL; }
#else
const sd_search_kernels *sd_avx2_search(void) { return NULL; }
const sd_kernels *sd_avx2_kernels(void) { return NULL; }
const sd_tile_kernels *sd_avx2_tiles(void) { return NULL; }
#endif
