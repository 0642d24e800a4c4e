"""Training 16 tokens at a time against negatives that they share. c/tile_kernel.h has the loss."""

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from .learner cimport Learner, SharedState
from .ngrams cimport NgramAverager
from .random cimport random_below, random_uniform
from .rows cimport LINE, Arena, arena_row
from .scratch cimport Scratch, reserve
from .simd cimport (
    SD_DIVERGED,
    SD_NO_MEMORY,
    SD_SEPARATE,
    SD_SUM,
    TILE,
    Lanes,
    OutputColumn,
    Panel,
    Row,
    Tile,
    TileKernels,
    Windows,
    active_tiles,
    update_limit,
)
from .words cimport END_OF_SENTENCE

cdef enum:
    BATCH = 128  # CBOW pools this many windows at once, and deals them out to its tiles
    OBSERVE_EVERY = 2  # pairs that may grow, for each that the covariances see
    DRAWN = 64  # tiles whose negatives are drawn in advance
    PLACES = 4096  # in the table that finds a row among those already chosen
    FETCHED_LINES = 8  # of one row, at most; the processor's own prefetcher finds the rest
    CACHED_WORDS = 64  # the most frequent, whose rows need no fetching


cdef struct Distinct:  # the words whose rows are in a panel
    int32_t *words
    int32_t places[PLACES]  # by a word's low bits; never cleared, as `words` confirms an entry


cdef inline int32_t row_for(int32_t word, Distinct *distinct, Panel *panel, const Arena *arena) noexcept nogil:
    """The word's row of the panel, which is added if need be. A clash in the table only costs a second copy."""
    cdef int32_t *place = &distinct.places[word & (PLACES - 1)]
    cdef int32_t n_rows = panel.n_rows, row = min(place[0], n_rows)
    distinct.words[n_rows], panel.rows[n_rows] = word, arena_row(arena, word)
    row = place[0] = n_rows + (row - n_rows) * (distinct.words[row] == word)
    panel.n_rows += row == n_rows
    return row


@cython.final
cdef class TileLearner(Learner):
    cdef const TileKernels *kernels
    cdef Tile tile
    cdef Panel inputs
    cdef Windows windows
    cdef Distinct input_words, output_words
    cdef Scratch input_scratch, output_scratch
    cdef int32_t n_draws, draws_per_neighbour, max_draws, growth_trials
    cdef uint32_t n_tiles, n_pairs
    cdef int32_t *negatives  # a ring of those for DRAWN tiles, refilled by halves
    cdef int32_t *starts
    cdef int32_t *ends
    cdef int32_t *window_rows
    cdef float *input_rates
    cdef const float **upcoming
    cdef int32_t centres[TILE]
    cdef int32_t input_rows[TILE]
    cdef NgramAverager averager

    def __init__(self, SharedState shared, int32_t[::1] words, uint64_t seed):
        super().__init__(shared, words, seed)
        self.kernels = active_tiles(shared.block_size)
        policy = shared.policy
        self.n_draws = policy.skip_gram_negatives if shared.pooling == SD_SEPARATE else policy.cbow_negatives
        self.n_draws, self.draws_per_neighbour = max(self.n_draws, shared.negative), policy.negatives_per_neighbour
        self.max_draws, self.growth_trials = policy.max_negatives, policy.growth_trials
        self.tile.block_size, self.tile.block_penalty = shared.block_size, shared.block_penalty
        self.tile.tail_weight = shared.tail_weight
        cdef size_t most_draws = max(self.n_draws, self.max_draws)
        cdef int32_t reach = min(shared.window, self.n_words) + TILE, distance
        cdef size_t most_rows = BATCH + 2 * <size_t>reach + most_draws
        self.averager = NgramAverager()
        self.starts = <int32_t *>self.allocate(self.n_words, sizeof(int32_t))
        self.ends = <int32_t *>self.allocate(self.n_words, sizeof(int32_t))
        self.negatives = <int32_t *>self.allocate(DRAWN * most_draws, sizeof(int32_t))
        self.window_rows = <int32_t *>self.allocate(most_rows, sizeof(int32_t))
        self.input_words.words = <int32_t *>self.allocate(most_rows, sizeof(int32_t))
        self.output_words.words = <int32_t *>self.allocate(most_rows, sizeof(int32_t))
        self.input_rates = <float *>self.allocate(most_rows, sizeof(float))
        self.inputs.rows = <Row *>self.allocate(most_rows, sizeof(Row))
        self.tile.outputs.rows = <Row *>self.allocate(most_rows, sizeof(Row))
        cdef size_t most_lines = (2 * TILE + most_draws + 1) * (FETCHED_LINES + 1)
        self.upcoming = <const float **>self.allocate(most_lines, sizeof(float *))

        # gensim draws each window's radius from 1 to `window`. A neighbour's weight is its chance of being inside.
        cdef float *weights = <float *>self.allocate(2 * <size_t>reach + 1, sizeof(float)) + reach
        for distance in range(1, reach + 1):
            weights[distance] = weights[-distance] = 1 - shared.shrink_windows * <float>(distance - 1) / shared.window
        self.windows = Windows(self.starts, self.ends, weights, 0, 0, self.window_rows)

    def __dealloc__(self):
        free(self.input_scratch.memory)
        free(self.output_scratch.memory)

    def drawn_negatives(self, int32_t tile):
        """Those of one of the last few tiles: for tests."""
        return [self.negatives_of(tile)[i] for i in range(self.n_draws)]

    cdef void train_job(self) noexcept nogil:
        cdef int32_t first = 0, count = TILE if self.shared.pooling == SD_SEPARATE else BATCH, position
        self.tile.alpha = self.alpha
        self.find_windows()
        if self.shared.pooling == SD_SEPARATE:
            wanted = self.draws_per_neighbour * self.mean_neighbours()
            self.n_draws = max(self.n_draws, <int32_t>min(wanted, self.max_draws))
        self.tile.noise_weight = <float>self.shared.negative / self.n_draws
        self.draw_negatives(self.negatives, DRAWN // 2 * self.n_draws)
        while first < self.n_words and self.is_running():
            self.windows.first, self.windows.last = first, min(first + count, self.n_words)
            if self.shared.pooling == SD_SEPARATE:
                self.skip_gram()
            else:
                self.cbow()
            for position in range(first, self.windows.last):
                self.regularize(self.words[position])
            first += count

    cdef void find_windows(self) noexcept nogil:
        """Close up the sentences, since tiles run on from one to the next, and drop the words that stand alone."""
        cdef int32_t *words = &self.words[0]
        cdef int32_t i, position, start = 0, end = 0, window = self.shared.window
        for i in range(self.n_words):
            if words[i] != END_OF_SENTENCE:
                words[end] = words[i]
                end += 1
                continue
            end -= end - start == 1
            for position in range(start, end):
                self.starts[position] = position - min(position - start, window)
                self.ends[position] = position + min(end - position, window + 1)
            start = end
        self.n_words = start

    cdef double mean_neighbours(self) noexcept nogil:
        """Of a word of this job, by their weights."""
        cdef int32_t position
        cdef double window = self.shared.window, count = 0
        for position in range(self.n_words):
            count += self.ends[position] - self.starts[position] - 1
        return count / max(self.n_words, 1) * ((window + 1) / (2 * window) if self.shared.shrink_windows else 1)

    cdef void skip_gram(self) noexcept nogil:
        """The tile's words are the queries, and all words in their windows are true outputs."""
        cdef Tile *tile = &self.tile
        cdef int32_t first = self.windows.first, last = self.windows.last, origin = self.starts[first]
        cdef int32_t lane, position, column
        self.inputs.n_rows = tile.outputs.n_rows = 0
        for lane in range(TILE):  # a spare lane repeats the last word, with no weight
            self.input_rows[lane] = self.input_for(min(first + lane, last - 1))
        for position in range(origin, self.ends[last - 1]):
            self.window_rows[position - origin] = self.output_for(self.words[position])
        if not self.gather_inputs(0) or not self.gather_outputs(NULL):
            return
        for lane in range(TILE):
            tile.queries[lane] = self.inputs.values + <size_t>self.input_rows[lane] * self.inputs.stride
            tile.query_gradients[lane] = self.inputs.gradients + <size_t>self.input_rows[lane] * self.inputs.stride
        self.kernels.set_targets(tile, &self.windows)
        self.fetch_ahead(self.ends[last - 1], 1, last)
        self.kernels.forward(tile)
        for _ in range(self.growth_trials):
            lane = random_below(&self.random, last - first)
            position = self.neighbour(first + lane)
            column = self.window_rows[position - origin]
            self.maybe_grow(self.input_rows[lane], column, column, lane)
        self.learn(self.inputs.mean_square)
        self.scatter_inputs(tile.outputs.mean_square)

    cdef void cbow(self) noexcept nogil:
        """Neighbouring windows are nearly the same, so they go to different tiles, and get different negatives."""
        cdef Tile *tile = &self.tile
        cdef int32_t first = self.windows.first, last = self.windows.last, origin = self.starts[first]
        cdef int32_t turn, lane, position, count, n_turns = (last - first + TILE - 1) // TILE
        cdef float output_square = 0
        self.inputs.n_rows = 0
        for position in range(origin, self.ends[last - 1]):
            self.window_rows[position - origin] = self.input_for(position)
        if not self.gather_inputs(n_turns * TILE):
            return
        cdef size_t stride = self.inputs.stride
        cdef float *queries = self.inputs.gradients + self.inputs.n_rows * stride
        cdef float query_square = self.kernels.pool(&self.inputs, &self.windows, self.shared.pooling, queries)
        memset(queries + (last - first) * stride, 0, (n_turns * TILE - (last - first)) * stride * sizeof(float))
        for turn in range(n_turns):
            count = (last - first - turn + n_turns - 1) // n_turns
            for lane in range(TILE):
                self.centres[lane] = self.words[min(first + turn + lane * n_turns, last - 1)]
                tile.queries[lane] = tile.query_gradients[lane] = queries + (turn + lane * n_turns) * stride
            tile.outputs.n_rows = 0
            if not self.gather_outputs(self.centres):
                return
            for lane in range(count):
                tile.columns[tile.n_shared].weight.lanes[lane] = 1
            self.fetch_ahead(first + turn + 1 if turn + 1 < n_turns else last, n_turns, last + turn * TILE)
            self.kernels.forward(tile)
            for _ in range(self.growth_trials):
                lane = random_below(&self.random, count)
                position = self.neighbour(first + turn + lane * n_turns)
                self.maybe_grow(self.window_rows[position - origin], self.centres[lane], tile.n_shared, lane)
            self.learn(query_square)
            output_square += tile.outputs.mean_square / n_turns
        self.kernels.unpool(&self.inputs, &self.windows, self.shared.pooling, queries)
        self.scatter_inputs(output_square)

    cdef inline int32_t input_for(self, int32_t position) noexcept nogil:
        return row_for(self.words[position], &self.input_words, &self.inputs, self.shared.inputs.arena)

    cdef inline int32_t output_for(self, int32_t word) noexcept nogil:
        return row_for(word, &self.output_words, &self.tile.outputs, self.shared.contexts.arena)

    cdef bint gather_inputs(self, int32_t n_queries) noexcept nogil:
        """Copy the chosen rows, and leave room for `n_queries` after their gradients."""
        cdef Panel *panel = &self.inputs
        cdef int32_t i, longest = 1, block_size = self.tile.block_size
        for i in range(panel.n_rows):
            longest = max(longest, panel.rows[i].length)
            self.input_rates[i] = self.shared.rates[self.input_words.words[i]]
        panel.stride = self.tile.outputs.stride = (longest + block_size - 1) // block_size * block_size
        panel.values = reserve(&self.input_scratch, (2 * <size_t>panel.n_rows + n_queries) * panel.stride)
        if not panel.values:
            self.status = SD_NO_MEMORY
            return False
        panel.gradients = panel.values + <size_t>panel.n_rows * panel.stride
        self.kernels.gather(panel)
        if self.shared.has_ngrams and not self.averager.add_ngrams(self, panel, self.input_words.words):
            self.status = SD_NO_MEMORY
        return self.status != SD_NO_MEMORY

    cdef bint gather_outputs(self, int32_t *centres) noexcept nogil:
        """Add the negatives to the chosen rows and then the words `centres`, which become their rows; copy them all."""
        cdef Tile *tile = &self.tile
        cdef Panel *panel = &tile.outputs
        cdef const int32_t *negatives = self.negatives_of(self.n_tiles)
        cdef size_t most_rows = panel.n_rows + self.n_draws + (TILE if centres else 0)
        cdef size_t most_columns = panel.n_rows + self.n_draws + 1, n_blocks = panel.stride // tile.block_size
        cdef size_t column_floats = sizeof(OutputColumn) // sizeof(float) + (n_blocks + 2) * TILE
        panel.values = reserve(&self.output_scratch, 2 * most_rows * panel.stride + most_columns * column_floats)
        if not panel.values:
            self.status = SD_NO_MEMORY
            return False
        panel.gradients = panel.values + most_rows * panel.stride
        tile.columns = <OutputColumn *>(panel.gradients + most_rows * panel.stride)
        tile.passed = <Lanes *>(tile.columns + most_columns)
        tile.active = <int32_t *>(tile.passed + most_columns * (n_blocks + 1))

        cdef size_t i
        cdef OutputColumn *column
        for i in range(most_columns):
            column = &tile.columns[i]
            memset(&column.weight, 0, sizeof(Lanes))
            column.draws, column.first_lane, column.end_lane = 0, TILE, 0
        for i in range(<size_t>self.n_draws):
            column = &tile.columns[self.output_for(negatives[i])]
            column.draws, column.first_lane, column.end_lane = column.draws + 1, 0, TILE
        tile.n_shared, tile.centres = panel.n_rows, centres
        for i in range(<size_t>(TILE if centres else 0)):
            centres[i] = self.output_for(centres[i])
        self.kernels.gather(panel)
        if not self.inputs.mean_square * panel.mean_square < 1e8:  # NaN too
            self.status = SD_DIVERGED
            return False
        return True

    cdef void fetch_ahead(self, int32_t output, int32_t spacing, int32_t input) noexcept nogil:
        """List the rows of the next tile's negatives, and of a tile's worth of outputs and inputs at these positions.

        What says where the rows of the tile after that lie is fetched at once.
        """
        cdef const float **end = self.upcoming
        cdef const Arena *inputs = self.shared.inputs.arena
        cdef const Arena *contexts = self.shared.contexts.arena
        cdef const int32_t *words = &self.words[0]
        cdef int32_t i, last = self.n_words - 1
        if (self.n_tiles + 2) % (DRAWN // 2) == 0:
            self.draw_negatives(self.negatives_of(self.n_tiles + 2), DRAWN // 2 * self.n_draws)
        for i in range(self.n_draws):
            end = list_lines(end, contexts, self.negatives_of(self.n_tiles + 1)[i])
            end[0] = <float *>&contexts.slots[self.negatives_of(self.n_tiles + 2)[i]]
            end += 1
        for i in range(TILE):
            end = list_lines(end, contexts, words[min(output + i * spacing, last)])
            end = list_lines(end, inputs, words[min(input + i, last)])
            self.prefetch_word(words[min(input + 2 * TILE + i, last)])
        self.tile.upcoming, self.tile.upcoming_end = self.upcoming, end - 1
        self.n_tiles += 1

    cdef inline int32_t *negatives_of(self, uint32_t tile) noexcept nogil:
        return self.negatives + <size_t>(tile % DRAWN) * self.n_draws

    cdef inline int32_t neighbour(self, int32_t position) noexcept nogil:
        """A position in that one's window, drawn about as their weights have it."""
        cdef int32_t radius = self.shared.window
        if self.shared.shrink_windows:
            radius -= random_below(&self.random, radius)
        cdef int32_t start = max(self.starts[position], position - radius)
        cdef int32_t end = position + min(self.ends[position] - position, radius + 1)
        cdef int32_t drawn = start + random_below(&self.random, end - start - 1)
        return drawn + (drawn >= position)

    cdef inline void maybe_grow(self, int32_t input, int32_t output, int32_t column, int32_t lane) noexcept nogil:
        """One true pair of a lane: if a draw of z passes the end of its shorter side, that side may gain a block."""
        cdef Row w = Row(self.inputs.values + <size_t>input * self.inputs.stride, self.inputs.rows[input].length)
        cdef Row c = self.tile.outputs.rows[output]
        cdef int32_t word = self.input_words.words[input], context = self.output_words.words[output]
        self.n_pairs += 1
        if self.n_pairs % OBSERVE_EVERY == 0:
            self.observe_input(w, self.observe_output(w, c, 1))
        # The thresholds nearly always say no, so they are asked first.
        cdef bint input_may = self.may_grow(&self.shared.inputs, word, w.length) and w.length <= c.length
        cdef bint output_may = self.may_grow(&self.shared.contexts, context, c.length) and c.length <= w.length
        if not (input_may or output_may):
            return
        cdef size_t n_blocks = min(w.length, c.length) // self.tile.block_size
        cdef float within = self.tile.passed[n_blocks * (self.tile.n_shared + 1) + column].lanes[lane]
        if random_uniform(&self.random) * self.tile.columns[column].odds.lanes[lane] < within:
            return
        if output_may:
            self.lengthen(&self.shared.contexts, context, c.length)
            self.tile.outputs.rows[output].values = arena_row(self.shared.contexts.arena, context).values
        if input_may and self.input_rates[input] != 0:
            self.lengthen(&self.shared.inputs, word, w.length)
            self.inputs.rows[input].values = arena_row(self.shared.inputs.arena, word).values

    cdef void learn(self, float query_square) noexcept nogil:
        if self.shared.wants_loss:
            self.loss += self.kernels.loss(&self.tile)
        self.kernels.backward(&self.tile)
        self.kernels.scatter(&self.tile.outputs, NULL, update_limit(query_square, self.alpha, self.shared.clip))

    cdef void scatter_inputs(self, float output_square) noexcept nogil:
        cdef int32_t position, summed = 1  # how many rows may move one query the same way
        if self.shared.pooling == SD_SUM:
            for position in range(self.windows.first, self.windows.last):
                summed = max(summed, self.ends[position] - self.starts[position] - 1)
        cdef float limit = update_limit(output_square, self.alpha, self.shared.clip) / summed
        self.kernels.scatter(&self.inputs, self.input_rates, limit)
        if self.shared.has_ngrams:
            self.averager.apply_gradients(self, &self.inputs, self.input_words.words, limit)


cdef inline const float **list_lines(const float **end, const Arena *arena, int32_t word) noexcept nogil:
    """Add the cache lines of a row to a list. It has no branch, since a row's length cannot be foreseen."""
    cdef Row row = arena_row(arena, word)
    cdef int i
    for i in range(FETCHED_LINES):
        end[i] = row.values + i * LINE
    return end + min((row.length + LINE - 1) // LINE, FETCHED_LINES) * (word >= CACHED_WORDS)
