/* The kernels on 256-bit vectors with fused multiply-add. */
#include "kernels.h"

#if defined(__x86_64__)
#include <math.h>
#include <stdlib.h>
#include <string.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,fma,prfchw"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,prfchw")
#endif

#define NAME "avx2"
#define LANES 8
#include "arithmetic.h"

#if defined(__clang__)
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

const sd_kernels *sd_avx2_kernels(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &kernels : NULL;
}
#else
const sd_kernels *sd_avx2_kernels(void) { return NULL; }
#endif
