/* The tile and search kernels on 512-bit vectors. The general step has too few outputs to fill them. */
#include "searches.h"
#include "tiles.h"

#if defined(__x86_64__)
#include <immintrin.h>
#include <math.h>
#include <string.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx512f,avx512dq,avx2,fma,prfchw"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx512f,avx512dq,avx2,fma,prfchw")
#endif

#define LANES 16
#include "search.h"
#include "tile.h"

#if defined(__clang__)
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

const sd_tile_kernels *sd_avx512_tiles(void) {
    return sd_avx2_tiles() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") ? &tile_kernels
                                                                                                      : NULL;
}
const sd_search_kernels *sd_avx512_search(void) { return sd_avx512_tiles() ? &search_kernels : NULL; }
#else
const sd_search_kernels *sd_avx512_search(void) { return NULL; }
const sd_tile_kernels *sd_avx512_tiles(void) { return NULL; }
#endif
