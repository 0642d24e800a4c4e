"""Memory for the arrays that training reads at random."""

import mmap
from contextlib import suppress

import numpy as np
from numpy.typing import DTypeLike

from .rows import release_heap
from .simd import SANITIZED

HUGE_PAGE, LARGE = 2 << 20, 16 << 20


class Pages(mmap.mmap):
    """Anonymous memory, which no file backs."""

    def release(self, end: int) -> None:
        """Give the system back the whole pages before that byte, whose contents are then lost."""
        with suppress(AttributeError, OSError):  # Windows cannot
            self.madvise(mmap.MADV_DONTNEED, 0, end // HUGE_PAGE * HUGE_PAGE)


def pages_of(array: np.ndarray) -> Pages | None:
    """The pages that `paged_zeros` took for this very array."""
    pages = getattr(array.base, "obj", array.base)
    return pages if isinstance(pages, Pages) else None


def paged_zeros(count: int, dtype: DTypeLike) -> np.ndarray:
    """Zeros that, unless they are few, lie on pages of their own.

    The system gets those back as soon as they are freed, while malloc keeps blocks of up to 32 MB.
    They are huge pages where it has them, since a random read otherwise waits for the page table too.
    """
    size = count * np.dtype(dtype).itemsize
    if size < HUGE_PAGE // 2 or SANITIZED:  # AddressSanitizer puts guard zones only around what malloc gives
        return np.zeros(count, dtype)
    if size >= LARGE:  # the peak of memory is near, and counting a corpus leaves as much freed as this takes
        release_heap()
    try:
        pages = Pages(-1, -(-size // HUGE_PAGE) * HUGE_PAGE, access=mmap.ACCESS_COPY)
    except OSError:
        raise MemoryError(
            f"there is no memory for {size / 1e6:,.0f} MB more of vectors; lower `vector_size`, or raise `min_count`"
        ) from None
    with suppress(AttributeError, OSError):  # only Linux has them, and not every kernel
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, dtype, count)
