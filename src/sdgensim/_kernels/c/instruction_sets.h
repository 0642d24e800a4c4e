/* The kernels are compiled once for each instruction set. */
#include "search_interface.h"
#include "step_interface.h"
#include "tile_interface.h"

#if defined(__x86_64__) /* before any target is set, which must not apply to the system's own functions */
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PRAGMA(text) _Pragma(#text)
#if defined(__clang__)
#define BEGIN_TARGET(features) PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define END_TARGET PRAGMA(clang attribute pop)
#else
#define BEGIN_TARGET(features) PRAGMA(GCC push_options) PRAGMA(GCC target(features))
#define END_TARGET PRAGMA(GCC pop_options)
#endif

typedef struct {
    const sd_step_kernels *step;
    const sd_tile_kernels *tile;
    const sd_search_kernels *search;
} sd_instruction_set;

/* All NULL where the processor lacks the instructions. */
sd_instruction_set sd_avx512(void), sd_avx2(void), sd_portable(void);
