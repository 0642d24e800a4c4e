/* The kernels on 256-bit vectors with fused multiply-add. */
#include "instruction_sets.h"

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
#include "search_kernel.h"
#include "step_kernel.h"
#include "tile_kernel.h"

#if defined(__clang__)
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
#endif

sd_instruction_set sd_avx2(void) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return (sd_instruction_set){&step_kernels, &tile_kernels, &search_kernels};
#endif
    return (sd_instruction_set){0};
}
