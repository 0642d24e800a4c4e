/* The kernels are compiled once for each instruction set. */
#include "search_interface.h"
#include "step_interface.h"
#include "tile_interface.h"

typedef struct {
    const sd_step_kernels *step;
    const sd_tile_kernels *tile;
    const sd_search_kernels *search;
} sd_instruction_set;

/* All NULL where the processor lacks the instructions. */
sd_instruction_set sd_avx512(void), sd_avx2(void), sd_portable(void);
