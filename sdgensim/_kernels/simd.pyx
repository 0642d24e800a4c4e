"""The choice of instruction set, made when the package is imported."""

cdef extern from "c/tiles.h":
    const bint SD_SANITIZED
    const Kernels *sd_avx2_kernels()
    const Kernels *sd_portable_kernels()
    const TileKernels *sd_avx512_tiles()
    const TileKernels *sd_avx2_tiles()
    const TileKernels *sd_portable_tiles()

cdef extern from "c/searches.h":
    const SearchKernels *sd_avx512_search()
    const SearchKernels *sd_avx2_search()
    const SearchKernels *sd_portable_search()

SANITIZED = SD_SANITIZED
NAMES = "avx512", "avx2", "portable"  # fastest first; a processor that runs one runs those after it

cdef const TileKernels *tiles[3]
cdef const Kernels *kernels[3]
cdef const SearchKernels *searches[3]
searches[:] = [sd_avx512_search(), sd_avx2_search(), sd_portable_search()]
tiles[:] = [sd_avx512_tiles(), sd_avx2_tiles(), sd_portable_tiles()]
kernels[:] = [sd_avx2_kernels(), sd_avx2_kernels(), sd_portable_kernels()]
cdef int chosen


cdef const Kernels *active_kernels() noexcept nogil:
    return kernels[chosen]


cdef const TileKernels *active_tiles(int32_t block_size) noexcept nogil:
    """The widest whose vectors fill a block, or NULL."""
    cdef int i
    for i in range(chosen, 3):
        if block_size % tiles[i].lanes == 0:
            return tiles[i]
    return NULL


cdef const SearchKernels *active_search() noexcept nogil:
    return searches[chosen]


def available():
    """The names of the variants that this processor can run, fastest first."""
    return [NAMES[i] for i in range(3) if tiles[i] != NULL]


def select(str name):
    """Use the named variant from now on."""
    global chosen
    if name not in available():
        raise ValueError(f"no kernels named {name!r} run on this processor; choose from {available()}")
    chosen = NAMES.index(name)


select(available()[0])
