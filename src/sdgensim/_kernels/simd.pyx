"""The choice of instruction set, made when the package is imported."""

cdef extern from "c/instruction_sets.h":
    ctypedef struct InstructionSet "sd_instruction_set":
        const StepKernels *step
        const TileKernels *tile
        const SearchKernels *search

    const bint SD_SANITIZED
    InstructionSet sd_avx512()
    InstructionSet sd_avx2()
    InstructionSet sd_portable()

SANITIZED = SD_SANITIZED
NAMES = "avx512", "avx2", "portable"  # fastest first; a processor that runs one runs those after it

cdef InstructionSet sets[3]
sets[:] = [sd_avx512(), sd_avx2(), sd_portable()]
cdef int chosen


cdef const StepKernels *active_step() noexcept nogil:
    return sets[chosen].step


cdef const TileKernels *active_tiles(int32_t block_size) noexcept nogil:
    """The tile kernels of the widest instruction set whose registers a block fills, or NULL."""
    cdef int i
    for i in range(chosen, 3):
        if block_size % sets[i].tile.lanes == 0:
            return sets[i].tile
    return NULL


cdef const SearchKernels *active_search() noexcept nogil:
    return sets[chosen].search


def available():
    """The names of the variants that this processor can run, fastest first."""
    return [NAMES[i] for i in range(3) if sets[i].tile != NULL]


def select(str name):
    """Use the named variant from now on."""
    global chosen
    if name not in available():
        raise ValueError(f"no kernels named {name!r} run on this processor; choose from {available()}")
    chosen = NAMES.index(name)


select(available()[0])
