/* The kernels on 128-bit vectors, which every target has: SSE2 on x86-64, NEON on ARM64. */
#include "instruction_sets.h"

#define LANES 4
#include "search_kernel.h"
#include "step_kernel.h"
#include "tile_kernel.h"

sd_instruction_set sd_portable(void) { return (sd_instruction_set){&step_kernels, &tile_kernels, &search_kernels}; }
