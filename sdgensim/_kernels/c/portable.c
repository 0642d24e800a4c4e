/* The kernels on 128-bit vectors, which every target has: SSE2 on x86-64, NEON on ARM64. */
#define NAME "portable"
#define LANES 4
#include "arithmetic.h"

const sd_kernels *sd_portable_kernels(void) { return &kernels; }
