# Numbering the distinct rows that a tile uses.
from libc.stdint cimport int32_t, uint32_t


cdef enum:
    PLACES = 2048


cdef struct Seen:
    int32_t index
    uint32_t serial


cdef struct Distinct:
    int32_t *indices  # the rows' in their store, with room for one more
    int32_t count
    uint32_t first_serial  # rows with earlier ones belong to earlier tiles, so the table need never be cleared
    Seen table[PLACES]  # by an index's low bits. A clash only lists a row twice


cdef inline void start_afresh(Distinct *distinct) noexcept nogil:
    distinct.first_serial, distinct.count = distinct.first_serial + distinct.count + 1, 0


cdef inline void number_rows(Distinct *distinct, const int32_t *indices, int32_t *numbers, size_t size) noexcept nogil:
    """Give each row its number among the distinct ones. It has no branch, since a repeat cannot be foreseen."""
    cdef uint32_t number, is_new, count = distinct.count, first_serial = distinct.first_serial
    cdef int32_t *listed = distinct.indices
    cdef int32_t index
    cdef Seen *seen
    cdef size_t i
    for i in range(size):
        index = listed[count] = indices[i]
        seen = &distinct.table[index & (PLACES - 1)]
        number = (seen.serial - first_serial) | -<uint32_t>(seen.index != index)
        is_new, number = number >= count, min(number, count)
        seen[0], numbers[i] = Seen(index, first_serial + number), number
        count += is_new
    distinct.count = count
