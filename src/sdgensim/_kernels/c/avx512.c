/* The tile and search kernels on 512-bit vectors. The general step has too few outputs to fill them. */
#include "instruction_sets.h"

#if defined(__x86_64__)
BEGIN_TARGET("avx512f,avx512dq,avx2,fma,prfchw")
#define LANES 16
#include "search_kernel.h"
#include "tile_kernel.h"
END_TARGET
#endif

sd_instruction_set sd_avx512(void) {
#if defined(__x86_64__)
    if (sd_avx2().step && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
        return (sd_instruction_set){sd_avx2().step, &tile_kernels, &search_kernels};
#endif
    return (sd_instruction_set){0};
}
