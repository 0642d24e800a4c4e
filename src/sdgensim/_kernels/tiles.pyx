"""Training 16 queries at a time, against outputs that they share where they can. c/tile_kernel.h has the loss."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from .distinct cimport Distinct, number_rows, start_afresh
from .learner cimport Learner, SharedState
from .lookahead cimport FETCHED_LINES, LINES_A_WORD, Line, list_negatives, list_words
from .outputs cimport OutputRows
from .random cimport random_below, random_uniform
from .rows cimport arena_row
from .scratch cimport Scratch, reserve
from .simd cimport (
    BATCH,
    SD_DIVERGED,
    SD_NO_MEMORY,
    SD_OK,
    SD_SEPARATE,
    SD_SUM,
    TILE,
    Panel,
    Row,
    Tile,
    TileColumn,
    TileKernels,
    Windows,
    active_tiles,
    update_limit,
)
from .windows cimport draw_neighbour, find_windows, mean_neighbours, next_edge, set_weights

cdef enum:
    HOT_NODES = 63  # the top six levels of a tree, or so, which nearly every tile passes through
    DRAWN = 64  # sets of negatives that are drawn in advance
    POOL = 8  # sets that tiles take in turn, `reuse` times over


@cython.final
cdef class TileLearner(Learner):
    cdef const TileKernels *kernels
    cdef Tile tile
    cdef Windows windows
    cdef Panel inputs
    cdef Distinct input_words
    cdef float *input_rates
    cdef OutputRows contexts, nodes
    cdef Scratch input_scratch, tile_scratch
    cdef int32_t n_draws, draws_per_neighbour, max_draws, margin
    cdef readonly int32_t shift  # of the tiles' edges, which must fall at random if pairs across them are left out
    cdef uint32_t n_tiles, reuse
    cdef int32_t *negatives  # a ring of DRAWN sets, refilled by halves
    cdef int32_t *tile_negatives
    cdef int32_t *starts
    cdef int32_t *ends
    cdef int32_t *input_rows  # by position, from the first that the panel holds
    cdef Line *upcoming
    cdef int32_t n_fetched  # the position up to which rows have been asked for
    # The true outputs of some words: each word's context vector, or the nodes of its path.
    cdef int32_t *targets
    cdef int32_t *target_positions
    cdef int32_t *target_starts  # of each word's, and their end
    cdef uint8_t *target_codes

    def __init__(self, SharedState shared, int32_t[::1] words, uint64_t seed):
        super().__init__(shared, words, seed)
        self.kernels = active_tiles(shared.block_size)
        policy = shared.policy
        self.n_draws = policy.skip_gram_negatives if shared.pooling == SD_SEPARATE else policy.cbow_negatives
        self.n_draws, self.draws_per_neighbour = max(self.n_draws, shared.negative), policy.negatives_per_neighbour
        self.max_draws = policy.max_negatives
        self.tile.block_size, self.tile.block_penalty = shared.block_size, shared.block_penalty
        self.tile.tail_weight = shared.tail_weight
        self.contexts, self.nodes = OutputRows(), OutputRows()
        self.contexts.arena, self.nodes.arena, self.nodes.n_hot = shared.contexts, shared.nodes, HOT_NODES
        self.contexts.width = self.nodes.width = shared.width
        if shared.has_tree and shared.path_nodes.shape[0]:  # they were numbered last, and the root last of all
            self.nodes.first_hot = shared.path_nodes[0] + 1 - HOT_NODES

        cdef size_t most_draws = max(self.n_draws, self.max_draws)
        cdef int32_t reach = min(shared.window, self.n_words) + TILE
        cdef size_t most_words = BATCH + 2 * <size_t>reach, most_targets = most_words * max(shared.longest_path, 1)
        self.starts = <int32_t *>self.allocate(self.n_words, sizeof(int32_t))
        self.ends = <int32_t *>self.allocate(self.n_words, sizeof(int32_t))
        self.negatives = <int32_t *>self.allocate((DRAWN + 1) * most_draws, sizeof(int32_t))
        self.tile.negatives = self.tile_negatives = self.negatives + DRAWN * most_draws
        self.input_rows = <int32_t *>self.allocate(most_words, sizeof(int32_t))
        self.input_words.indices = <int32_t *>self.allocate(most_words, sizeof(int32_t))
        self.input_rates = <float *>self.allocate(most_words, sizeof(float))
        self.inputs.rows = <Row *>self.allocate(most_words, sizeof(Row))
        self.targets = <int32_t *>self.allocate(most_targets, sizeof(int32_t))
        self.target_positions = <int32_t *>self.allocate(most_targets, sizeof(int32_t))
        self.target_starts = <int32_t *>self.allocate(most_words, sizeof(int32_t))
        self.target_codes = <uint8_t *>self.allocate(most_targets, 1)
        cdef size_t most_lines = (TILE + 1) * LINES_A_WORD + most_draws * (FETCHED_LINES + 1)
        self.upcoming = <Line *>self.allocate(most_lines, sizeof(Line))

        self.margin, self.reuse = shared.margin, shared.negative_reuse
        cdef float *weights = <float *>self.allocate(2 * <size_t>reach + 1, sizeof(float)) + reach
        set_weights(weights, reach, shared.window, self.margin, shared.shrink_windows)
        self.windows = Windows(self.starts, self.ends, weights, shared.window, 0, 0, self.input_rows)

    def __dealloc__(self):
        free(self.input_scratch.memory)
        free(self.tile_scratch.memory)

    def drawn_negatives(self, int32_t tile):
        """Those of one of the last few tiles: for tests."""
        return [self.negatives_of(tile)[i] for i in range(self.n_draws)]

    cdef void train_job(self) noexcept nogil:
        cdef int32_t first = 0, last, position, start
        self.tile.alpha = self.alpha
        self.n_words = find_windows(&self.words[0], self.n_words, self.shared.window, self.starts, self.ends)
        self.shift = random_below(&self.random, TILE) if self.margin < self.shared.window else 0
        if self.shared.pooling == SD_SEPARATE:
            wanted = self.draws_per_neighbour * mean_neighbours(&self.windows, self.n_words, self.shared.shrink_windows)
            self.n_draws = max(self.n_draws, <int32_t>min(wanted, self.max_draws))
        self.tile.noise_weight = <float>self.shared.negative / self.n_draws
        if self.shared.negative:
            self.draw_negatives(self.negatives, DRAWN // 2 * self.n_draws)
        while first < self.n_words and self.is_running():
            last = min(next_edge(first, self.shift, BATCH), self.n_words)
            if self.shared.pooling != SD_SEPARATE:
                self.cbow(first, last)
            else:
                start = first
                while start < last and self.status == SD_OK:
                    self.skip_gram(start, min(next_edge(start, self.shift, TILE), last))
                    start = self.windows.last
            self.nodes.write_back()
            self.contexts.write_back()
            for position in range(first, last):
                self.regularize(self.words[position])
            first = last

    cdef void skip_gram(self, int32_t first, int32_t last) noexcept nogil:
        """The words from `first` to `last` are the queries."""
        cdef Tile *tile = &self.tile
        cdef int32_t lane, row
        cdef float output_square = 0
        self.windows.first, self.windows.last = first, last
        if not self.gather_inputs(first, last, 0):
            return
        for lane in range(TILE):  # a spare lane repeats the last word, with no weight
            row = self.input_rows[min(lane, last - first - 1)]
            tile.queries[lane] = self.inputs.values + <size_t>row * tile.stride
            tile.query_gradients[lane] = self.inputs.gradients + <size_t>row * tile.stride
        if self.shared.has_tree:
            output_square += self.skip_gram_tile(self.nodes, first, last)
        if self.shared.negative:
            output_square += self.skip_gram_tile(self.contexts, first, last)
        self.scatter_inputs(output_square)

    cdef float skip_gram_tile(self, OutputRows outputs, int32_t first, int32_t last) noexcept nogil:
        """The queries predict the words in their windows, up to the margin. Returns the outputs' mean square."""
        cdef int32_t origin = max(self.starts[first], first - self.margin)
        cdef int32_t end = min(self.ends[last - 1], last + self.margin)
        cdef Tile *tile = &self.tile
        cdef int32_t lane, target, count = self.list_targets(outputs, origin, end - origin, 1)
        self.fetch_ahead(outputs, end + TILE)
        if not self.begin_tile(outputs, count, count):
            return 0
        outputs.choose(tile, self.targets, count)
        tile.n_true, tile.n_own = tile.n_outputs, 0
        self.kernels.set_targets(tile, &self.windows, self.targets, self.target_positions, self.target_codes, count)
        self.choose_negatives()
        if not self.forward(outputs):
            return 0
        lane = random_below(&self.random, last - first)
        target = self.neighbour(first + lane)
        if origin <= target < end:
            self.observe(outputs, self.input_rows[lane], target - origin, lane)
        return self.learn(self.inputs.mean_square)

    cdef void cbow(self, int32_t first, int32_t last) noexcept nogil:
        """Neighbouring windows are nearly the same, so they go to different tiles, and get different negatives."""
        cdef Tile *tile = &self.tile
        cdef int32_t turn, lane, count, n_turns = (last - first + TILE - 1) // TILE
        cdef float output_square = 0
        self.windows.first, self.windows.last = first, last
        if not self.gather_inputs(self.starts[first], self.ends[last - 1], (n_turns + 1) * TILE):
            return
        cdef size_t stride = tile.stride
        cdef float *gradients = self.inputs.gradients + self.inputs.n_rows * stride
        cdef float *queries = gradients + TILE * stride
        cdef float query_square = self.kernels.pool(&self.inputs, &self.windows, self.shared.pooling, queries)
        memset(queries + (last - first) * stride, 0, (n_turns * TILE - (last - first)) * stride * sizeof(float))
        for turn in range(n_turns):
            count = (last - first - turn + n_turns - 1) // n_turns
            memset(gradients, 0, TILE * stride * sizeof(float))
            for lane in range(TILE):
                tile.queries[lane] = queries + (turn + lane * n_turns) * stride
                tile.query_gradients[lane] = gradients + lane * stride
            if self.shared.has_tree:
                output_square += self.cbow_tile(self.nodes, first + turn, count, n_turns, query_square)
            if self.shared.negative:
                output_square += self.cbow_tile(self.contexts, first + turn, count, n_turns, query_square)
            for lane in range(count):
                memcpy(tile.queries[lane], tile.query_gradients[lane], stride * sizeof(float))
        self.kernels.unpool(&self.inputs, &self.windows, self.shared.pooling, queries)
        self.scatter_inputs(output_square / n_turns)

    cdef float cbow_tile(
        self, OutputRows outputs, int32_t first, int32_t count, int32_t spacing, float query_square
    ) noexcept nogil:
        """The queries predict `count` words that stand `spacing` apart. Returns the outputs' mean square."""
        cdef Tile *tile = &self.tile
        cdef int32_t lane, depth, at, n_targets = self.list_targets(outputs, first, count, spacing)
        cdef const int32_t *starts = self.target_starts
        cdef TileColumn *column
        tile.n_true, tile.n_own = 0, 1
        for lane in range(count):
            tile.n_own = max(tile.n_own, starts[lane + 1] - starts[lane])
        self.fetch_ahead(outputs, self.ends[self.windows.last - 1] + (first - self.windows.first + 1) * TILE)
        if not self.begin_tile(outputs, n_targets, tile.n_own):
            return 0
        self.choose_negatives()
        outputs.choose(tile, self.targets, n_targets)
        for depth in range(tile.n_own):
            memset(&tile.columns[depth], 0, sizeof(TileColumn))
            memset(tile.columns[depth].outputs, -1, TILE * sizeof(int32_t))
        for lane in range(count):
            for at in range(starts[lane], starts[lane + 1]):
                column = &tile.columns[at - starts[lane]]
                column.outputs[lane], column.weight.lanes[lane] = self.targets[at], 1
                column.yes.lanes[lane] = 1 - self.target_codes[at]
        if not self.forward(outputs):
            return 0
        lane = random_below(&self.random, count)
        at = self.neighbour(first + lane * spacing) - self.starts[self.windows.first]
        self.observe(outputs, self.input_rows[at], lane, lane)
        return self.learn(query_square)

    cdef int32_t list_targets(self, OutputRows outputs, int32_t first, int32_t count, int32_t spacing) noexcept nogil:
        """The true outputs of `count` words that stand `spacing` apart. Returns how many they are."""
        cdef const int32_t *words = &self.words[0]
        cdef int32_t *targets = self.targets
        cdef int32_t *positions = self.target_positions
        cdef int32_t i, position, n_targets = 0
        cdef int64_t at, end
        for i in range(count):
            position, self.target_starts[i] = first + i * spacing, n_targets
            if outputs is self.contexts:
                targets[n_targets], positions[n_targets] = words[position], position
                n_targets += 1
                continue
            at, end = self.shared.path_starts[words[position]], self.shared.path_starts[words[position] + 1]
            memcpy(self.target_codes + n_targets, &self.shared.path_codes[at], end - at)
            for at in range(at, end):
                targets[n_targets], positions[n_targets] = self.shared.path_nodes[at], position
                n_targets += 1
        self.target_starts[count] = n_targets
        return n_targets

    cdef bint gather_inputs(self, int32_t first, int32_t last, int32_t n_spare) noexcept nogil:
        """Copy the rows of the words at these positions, and leave room for `n_spare` more after their gradients."""
        cdef Panel *panel = &self.inputs
        cdef int32_t i, n_rows, longest = 1, block_size = self.tile.block_size
        start_afresh(&self.input_words)
        number_rows(&self.input_words, &self.words[first], self.input_rows, last - first)
        n_rows = panel.n_rows = self.input_words.count
        for i in range(n_rows):
            panel.rows[i] = arena_row(self.shared.inputs, self.input_words.indices[i])
            longest = max(longest, panel.rows[i].length)
            self.input_rates[i] = self.shared.rates[self.input_words.indices[i]]
        panel.stride = self.tile.stride = (longest + block_size - 1) // block_size * block_size
        panel.values = reserve(&self.input_scratch, (2 * <size_t>n_rows + n_spare) * panel.stride)
        if not self.has_memory(panel.values != NULL):
            return False
        panel.gradients = panel.values + <size_t>n_rows * panel.stride
        self.kernels.gather(panel)
        return True

    cdef inline bint has_memory(self, bint succeeded) noexcept nogil:
        if not succeeded:
            self.status = SD_NO_MEMORY
        return self.status == SD_OK

    cdef bint begin_tile(self, OutputRows outputs, size_t n_targets, size_t n_columns) noexcept nogil:
        self.tile.is_tree = outputs is self.nodes
        self.tile.n_draws = 0 if self.tile.is_tree else self.n_draws
        return self.has_memory(outputs.begin(&self.tile, n_targets + self.tile.n_draws, n_columns))

    cdef void choose_negatives(self) noexcept nogil:
        """They are the last of the shared columns."""
        if not self.tile.is_tree:
            memcpy(self.tile_negatives, self.negatives_of(self.n_tiles), self.n_draws * sizeof(int32_t))
            self.contexts.choose(&self.tile, self.tile_negatives, self.n_draws)
            self.n_tiles += 1
        self.tile.n_shared = self.tile.n_outputs

    cdef bint forward(self, OutputRows outputs) noexcept nogil:
        self.tile.scratch = reserve(&self.tile_scratch, self.kernels.scratch_size(&self.tile))
        if not self.has_memory(self.tile.scratch != NULL and outputs.copy_some(&self.tile)):
            return False
        self.kernels.forward(&self.tile)
        return True

    cdef void fetch_ahead(self, OutputRows outputs, int32_t position) noexcept nogil:
        """Have this tile fetch the next one's negatives, and a tile's worth of the words before `position`."""
        cdef Line *end = self.upcoming
        if outputs is self.contexts:
            if (self.n_tiles + 2) % (DRAWN // 2 * self.reuse) == 0:
                self.draw_negatives(self.negatives_of(self.n_tiles + 2), DRAWN // 2 * self.n_draws)
            soon, later = self.negatives_of(self.n_tiles + 1), self.negatives_of(self.n_tiles + 2)
            if (self.n_tiles + 2) % (POOL * self.reuse) <= POOL:  # or else they are still in the cache
                end = list_negatives(end, self.shared.contexts, soon, later, self.n_draws)
        cdef int32_t first = max(self.n_fetched, position - TILE)
        if first < position <= self.n_words - 3 * TILE:
            end, self.n_fetched = list_words(end, self.shared, &self.words[first], position - first), position
        self.tile.upcoming, self.tile.upcoming_end = self.upcoming, end

    cdef inline int32_t *negatives_of(self, uint32_t tile) noexcept nogil:
        cdef uint32_t pool = tile // (POOL * self.reuse)
        return self.negatives + <size_t>((pool * POOL + tile % POOL) % DRAWN) * self.n_draws

    cdef inline int32_t neighbour(self, int32_t position) noexcept nogil:
        return draw_neighbour(&self.windows, position, self.shared.shrink_windows, &self.random)

    cdef void observe(self, OutputRows outputs, int32_t input, int32_t word, int32_t lane) noexcept nogil:
        """If the panel's row `input` and a word's first output have the whole width, count whether z passes that."""
        cdef int32_t first = self.target_starts[word], width = self.shared.width
        if (outputs is self.nodes and self.shared.negative) or first == self.target_starts[word + 1]:
            return
        if min(self.inputs.rows[input].length, outputs.lengths[self.targets[first]]) == width:
            column = 0 if self.tile.n_own else self.targets[first]
            chance = self.kernels.survival(&self.tile, column, lane, width // self.tile.block_size)
            self.n_whole += 1
            self.n_beyond += random_uniform(&self.random) < chance

    cdef float learn(self, float query_square) noexcept nogil:
        """Update the outputs, and add to the queries' gradients. Returns the mean square of the outputs' norms."""
        if self.shared.wants_loss:
            self.loss += self.kernels.loss(&self.tile)
        cdef float limit = update_limit(query_square, self.alpha, self.shared.clip)
        cdef float output_square = self.kernels.backward(&self.tile, query_square, limit)
        if not self.inputs.mean_square * output_square < 1e8:  # NaN too
            self.status = SD_DIVERGED
        return output_square

    cdef void scatter_inputs(self, float output_square) noexcept nogil:
        cdef int32_t position, summed = 1  # how many rows may move one query the same way
        if self.status != SD_OK:
            return
        if self.shared.pooling == SD_SUM:
            for position in range(self.windows.first, self.windows.last):
                summed = max(summed, self.ends[position] - self.starts[position] - 1)
        cdef float limit = update_limit(output_square, self.alpha, self.shared.clip) / summed
        self.kernels.scatter(&self.inputs, self.input_rates, limit)
