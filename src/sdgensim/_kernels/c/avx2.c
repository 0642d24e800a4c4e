/* The kernels on 256-bit vectors with fused multiply-add. */
#include "instruction_sets.h"

#if defined(__x86_64__)
BEGIN_TARGET("avx2,fma,prfchw")
#define LANES 8
#include "search_kernel.h"
#include "step_kernel.h"
#include "tile_kernel.h"
END_TARGET
#endif

sd_instruction_set sd_avx2(void) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return (sd_instruction_set){&step_kernels, &tile_kernels, &search_kernels};
#endif
    return (sd_instruction_set){0};
}
