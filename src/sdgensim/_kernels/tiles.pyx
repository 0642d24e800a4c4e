"""One job on the tile kernel, which c/tile_kernel.h describes. This side finds the windows and draws the negatives."""

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport free, malloc

from .learner cimport Learner, SharedState, prefetch
from .random cimport random_below, random_uniform
from .simd cimport (
    BATCH,
    DRAWN,
    POOL,
    SD_DIVERGED,
    SD_NO_MEMORY,
    SD_SEPARATE,
    TILE,
    Job,
    TileKernels,
    active_tiles,
    negatives_of,
)
from .words cimport END_OF_SENTENCE


@cython.final
cdef class TileLearner(Learner):
    cdef Job job
    cdef int32_t *starts
    cdef int32_t *ends
    cdef int32_t *negatives
    cdef int32_t draws_per_neighbour, max_draws
    cdef uint32_t n_pools  # of negatives, drawn so far

    def __init__(self, SharedState shared, int32_t[::1] words, uint64_t seed):
        super().__init__(shared, words, seed)
        cdef Job *job = &self.job
        policy = shared.policy
        job.inputs = shared.inputs[0]
        job.rates, job.width, job.z_step = &shared.rates[0], max(shared.width, 1), shared.z_step
        job.log_penalty, job.clip = shared.block_penalty / shared.block_size, shared.clip
        job.pooling, job.wants_loss, job.reuse = shared.pooling, shared.wants_loss, shared.negative_reuse
        if shared.longest_path:
            job.nodes, job.path_starts, job.path_nodes = shared.nodes[0], &shared.path_starts[0], &shared.path_nodes[0]
            job.path_codes, job.longest_path = &shared.path_codes[0], shared.longest_path
        if shared.negative:
            fewest = policy.skip_gram_negatives if shared.pooling == SD_SEPARATE else policy.cbow_negatives
            job.contexts, job.n_draws = shared.contexts[0], max(fewest, shared.negative)
        self.draws_per_neighbour, self.max_draws = policy.negatives_per_neighbour, policy.max_negatives

        job.words = &words[0]
        job.starts = self.starts = <int32_t *>self.allocate(self.n_words, sizeof(int32_t))
        job.ends = self.ends = <int32_t *>self.allocate(self.n_words, sizeof(int32_t))
        job.negatives = self.negatives = <int32_t *>self.allocate(
            DRAWN * <size_t>max(job.n_draws, self.max_draws), sizeof(int32_t)
        )
        cdef int32_t reach = min(shared.window, self.n_words) + TILE
        cdef float *weights = <float *>self.allocate(2 * <size_t>reach + 1, sizeof(float)) + reach
        set_weights(weights, reach, shared.window, shared.margin, shared.shrink_windows)
        job.weights = weights

    @property
    def shift(self):
        """How far the tiles' edges are moved. They must fall at random if pairs across them are left out."""
        return self.job.shift

    def drawn_negatives(self, uint32_t tile):
        """The negatives of one of the last few tiles. Only the tests call this."""
        return [negatives_of(&self.job, tile)[i] for i in range(self.job.n_draws)]

    cdef void train_job(self) noexcept nogil:
        cdef Job *job = &self.job
        cdef const TileKernels *kernels = active_tiles(job.z_step)
        cdef int32_t first = 0, last, position
        self.find_windows()
        job.alpha, job.margin = self.alpha, min(self.shared.margin, job.radius)
        job.shift = random_below(&self.random, TILE) if self.shared.margin < self.shared.window else 0
        if job.n_draws and job.pooling == SD_SEPARATE:
            wanted = self.draws_per_neighbour * self.mean_neighbours()
            job.n_draws = max(job.n_draws, <int32_t>min(wanted, self.max_draws))
        job.noise_weight = <float>self.shared.negative / max(job.n_draws, 1)
        cdef void *memory = malloc(kernels.memory_size(job) + 63)
        if not memory:
            self.status = SD_NO_MEMORY
            return
        job.memory = <void *>((<uintptr_t>memory + 63) & ~<uintptr_t>63)
        kernels.begin(job)
        while first < job.n_words and self.is_running():
            last = min(first + BATCH - (first + job.shift) % BATCH, job.n_words)
            self.draw_ahead()
            for position in range(first, last):
                prefetch(&self.shared.penalties[job.words[position]])
            if not kernels.train(job, first, last):
                self.status = SD_DIVERGED
            for position in range(first, last):
                self.regularize(job.words[position])
            first = last
        free(memory)
        self.loss, self.n_whole = job.loss, <int32_t>job.n_observed
        self.n_beyond = <int32_t>(job.n_beyond + random_uniform(&self.random)) if job.n_beyond > 0 else 0

    cdef void find_windows(self) noexcept nogil:
        """Close up the sentences, since tiles run on from one to the next, and drop the words that stand alone."""
        cdef int32_t *words = &self.words[0]
        cdef int32_t i, position, start = 0, end = 0, radius = self.shared.window, longest = 0
        for i in range(self.n_words):
            if words[i] != END_OF_SENTENCE:
                words[end] = words[i]
                end += 1
                continue
            end -= end - start == 1
            for position in range(start, end):
                self.starts[position] = position - min(position - start, radius)
                self.ends[position] = position + min(end - position, radius + 1)
            start, longest = end, max(longest, end - start)
        self.job.n_words, self.job.radius = start, min(radius, longest)

    cdef double mean_neighbours(self) noexcept nogil:
        """The mean number of neighbours that a word has, each counted by its weight."""
        cdef int32_t position
        cdef double radius = self.shared.window, count = 0
        for position in range(self.job.n_words):
            count += self.ends[position] - self.starts[position] - 1
        return count / max(self.job.n_words, 1) * ((radius + 1) / (2 * radius) if self.shared.shrink_windows else 1)

    cdef void draw_ahead(self) noexcept nogil:
        """Fill the ring with the negatives of this batch and the next."""
        cdef int32_t size = POOL * self.job.n_draws
        while size and self.n_pools <= (self.job.n_tiles + 2 * BATCH // TILE) // (POOL * self.job.reuse):
            self.draw_negatives(self.negatives + <size_t>(self.n_pools % (DRAWN // POOL)) * size, size)
            self.n_pools += 1


cdef void set_weights(float *weights, int32_t reach, int32_t radius, int32_t margin, bint shrinks) noexcept:
    """Set the neighbours' weights for the distances up to `reach` on either side of that address.

    gensim draws each window's radius from 1 to `radius`, so a neighbour's weight is its chance of being inside. Past
    the margin, that is divided by the chance that a tile has the pair.
    """
    cdef int32_t distance
    cdef float weight
    for distance in range(1, reach + 1):
        weight = 1 - shrinks * <float>(distance - 1) / radius
        if margin < distance <= radius:
            weight = weight * TILE / (TILE + margin - distance)
        weights[distance] = weights[-distance] = weight
