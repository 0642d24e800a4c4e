"""The choice of instruction set, made when the package is imported."""

cdef extern from "c/kernels.h":
    const bint SD_SANITIZED
    const Kernels *sd_avx2_kernels()
    const Kernels *sd_portable_kernels()

SANITIZED = SD_SANITIZED

cdef const Kernels *variants[2]  # fastest first
variants[0] = sd_avx2_kernels()
variants[1] = sd_portable_kernels()
cdef const Kernels *active = variants[0] if variants[0] != NULL else variants[1]


cdef const Kernels *active_kernels() noexcept nogil:
    return active


def available():
    """The names of the variants that this processor can run, fastest first."""
    return [variants[i].name.decode() for i in range(2) if variants[i] != NULL]


def select(str name):
    """Use the named variant from now on."""
    global active
    for i in range(2):
        if variants[i] != NULL and variants[i].name.decode() == name:
            active = variants[i]
            return
    raise ValueError(f"no kernels named {name!r} run on this processor; choose from {available()}")
