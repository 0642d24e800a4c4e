"""One thread's way to the context vectors or the tree's nodes, which tiles read and update in place.

Two kinds of row are trained as copies, whose changes are added to the store after each batch. One is a row that ends
inside a block, since the kernels take whole blocks, unless it is as long as any query: their zeros then leave its
padding as it is. The other is a row so common that the threads would spend their time passing its cache lines to each
other.
"""

cimport cython
from libc.stdint cimport uint32_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from .distinct cimport number_rows, start_afresh
from .rows cimport LINE, arena_row
from .scratch cimport reserve
from .simd cimport Output, TileColumn

cdef enum:
    TILES_OF_COPIES = 8  # that there is room for


@cython.final
cdef class OutputRows:
    def __dealloc__(self):
        free(self.chosen_scratch.memory)
        free(self.copy_scratch.memory)

    cdef bint begin(self, Tile *tile, size_t most_outputs, size_t most_columns) noexcept nogil:
        """Start a tile with no outputs. False if memory ran out."""
        cdef size_t size = most_columns * sizeof(TileColumn) + (most_outputs + 1) * (sizeof(Output) + 8)
        tile.columns = <TileColumn *>reserve(&self.chosen_scratch, size // sizeof(float))
        if not tile.columns:
            return False
        tile.outputs, tile.n_outputs = <Output *>(tile.columns + most_columns) + 1, 0
        (tile.outputs - 1)[0] = Output(NULL, 0, 0)
        self.lengths = <int32_t *>(tile.outputs + most_outputs)
        self.chosen.indices, self.block_size = self.lengths + most_outputs, tile.block_size
        start_afresh(&self.chosen)
        return True

    cdef void choose(self, Tile *tile, int32_t *indices, size_t count) noexcept nogil:
        """Add some rows to the tile, if it does not have them. Their indices become their numbers among its outputs."""
        cdef Output *outputs = tile.outputs
        cdef int32_t first = tile.n_outputs, number
        cdef Row row
        number_rows(&self.chosen, indices, indices, count)
        tile.n_outputs = self.chosen.count
        for number in range(first, tile.n_outputs):
            row = arena_row(self.arena, self.chosen.indices[number])
            self.lengths[number] = row.length
            outputs[number] = Output(row.values, <uint32_t>row.length // <uint32_t>self.block_size, 0)

    cdef bint copy_some(self, Tile *tile) noexcept nogil:
        """Point the tile at copies where it needs them. False if memory ran out."""
        cdef int32_t *lengths = self.lengths
        cdef int32_t *indices = self.chosen.indices
        cdef int32_t i, longest = 0, n_outputs = tile.n_outputs, size = self.block_size
        cdef Output *output
        cdef bint is_ragged
        for i in range(n_outputs):
            longest = max(longest, lengths[i])
        cdef size_t floats = <size_t>n_outputs * 2 * padded(longest, size)
        if self.copied.count + n_outputs > self.most_copies or floats > <size_t>(self.floats_end - self.free_floats):
            self.write_back()
            self.most_copies = TILES_OF_COPIES * n_outputs
            floats *= TILES_OF_COPIES
            self.free_floats = reserve(&self.copy_scratch, floats + (self.most_copies + 1) * (sizeof(Row) // 4 + 1))
            if not self.free_floats:
                self.most_copies = 0
                return False
            self.floats_end = self.free_floats + floats
            self.copies = <Row *>self.floats_end
            self.copied.indices = <int32_t *>(self.copies + self.most_copies)
        for i in range(n_outputs):
            output = &tile.outputs[i]
            is_ragged = max(output.n_blocks, 1) * size != lengths[i]
            if is_ragged and lengths[i] == self.width:
                is_ragged = self.arena.slots[indices[i]].capacity < (output.n_blocks + 1) * size
                output.n_blocks += 1
            if (<uint32_t>(indices[i] - self.first_hot) < <uint32_t>self.n_hot) | is_ragged:
                row = self.copy_of(indices[i], Row(output.values, lengths[i]))
                output.values, lengths[i] = row.values, row.length
                output.n_blocks = max(<uint32_t>(row.length + size - 1) // <uint32_t>size, 1)
        return True

    cdef Row copy_of(self, int32_t index, Row row) noexcept nogil:
        cdef int32_t number, n_earlier = self.copied.count
        cdef size_t size = padded(row.length, self.block_size)
        cdef Row copy = Row(self.free_floats, row.length)
        number_rows(&self.copied, &index, &number, 1)
        if number == n_earlier:
            memcpy(copy.values, row.values, row.length * sizeof(float))
            memcpy(copy.values + size, copy.values, row.length * sizeof(float))
            self.copies[number], self.free_floats = copy, copy.values + 2 * size
        copy = self.copies[number]
        if copy.length % self.block_size or not copy.length:  # the last tile has written past its end
            memset(copy.values + copy.length, 0, (padded(copy.length, self.block_size) - copy.length) * sizeof(float))
        return copy

    cdef void write_back(self) noexcept nogil:
        cdef int32_t i, j
        cdef Row copy
        cdef float *values
        cdef const float *original
        for i in range(self.copied.count):
            copy, values = self.copies[i], arena_row(self.arena, self.copied.indices[i]).values
            original = copy.values + padded(copy.length, self.block_size)
            for j in range(copy.length):
                values[j] += copy.values[j] - original[j]
        if self.copied.count:
            self.free_floats = self.copies[0].values
        start_afresh(&self.copied)


cdef inline size_t padded(uint32_t length, uint32_t block_size) noexcept nogil:
    """To whole blocks, of which there is one at least, and to whole cache lines."""
    return (max((length + block_size - 1) // block_size, 1) * block_size + LINE - 1) // LINE * LINE
