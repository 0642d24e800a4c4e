"""What both ways of training a job have in common: subsampling, negatives and regularization."""

from libc.math cimport exp, expm1, log

from .noise cimport draw_noise
from .random cimport random_bits, random_uniform
from .rows cimport LINE, SharedRows, arena_row
from .simd cimport (
    SD_DIVERGED,
    SD_FLUSH_DENORMALS,
    SD_MEAN,
    SD_NO_MEMORY,
    SD_OK,
    SD_SEPARATE,
    SD_SUM,
    active_tiles,
    load_int32,
    sd_float_mode,
    sd_set_float_mode,
    store_int32,
)
from .words cimport END_OF_SENTENCE

import numpy as np


cdef class SharedState:
    """What the threads of one span share: a `Plan` of _train/plan.py, and by role the rows that they train."""

    def __init__(self, plan, dict rows):
        settings, objective, self.policy = plan.settings, plan.settings.objective, plan.policy
        cdef double penalty = objective.block_size * log(objective.dim_penalty)
        self.block_size, self.block_penalty = objective.block_size, penalty
        self.log_tail_weight = -penalty - log(-expm1(-penalty))
        self.tail_weight = exp(self.log_tail_weight)
        self.l2_penalty, self.z_samples = objective.l2_penalty, objective.z_samples
        self.pooling = SD_SEPARATE if settings.sg else SD_MEAN if settings.cbow_mean else SD_SUM
        self.window, self.shrink_windows, self.margin = settings.window, settings.shrink_windows, plan.margin
        self.negative, self.wants_loss = settings.negative if "contexts" in rows else 0, settings.compute_loss
        self.keep_chances, self.rates = plan.keep_chances, plan.rates
        self.negative_reuse, self.z_step = plan.negative_reuse, plan.z_step
        self.penalties, self.tie_ratio, self.clip = plan.penalties, plan.tie_ratio, plan.clip
        self.has_tree, self.stores = "nodes" in rows, {}
        self.width = max([each.longest for each in rows.values()])
        self.inputs = self.share(plan, rows, "inputs")
        if self.negative:
            self.noise, self.contexts = plan.noise, self.share(plan, rows, "contexts")
        if self.has_tree:
            self.path_starts, self.path_nodes, self.path_codes = plan.tree
            self.longest_path, self.nodes = np.diff(plan.tree.starts).max(), self.share(plan, rows, "nodes")

    cdef const Arena *share(self, plan, dict rows, str role) except NULL:
        if len(rows[role]) != len(plan.effective_counts[role]):
            raise RuntimeError("the vocabulary has changed while training was about to start; call train() again")
        cdef SharedRows shared = SharedRows(rows[role])
        self.stores[role] = shared
        shared.count_plain(max(self.width, 1))
        return &shared.arena

    def release(self):
        """Stop for good and let go of the stores' arrays, so that growth frees them. No job may be running."""
        self.stop()
        self.stores.clear()

    def stop(self):
        """Make every running job, and every later one, return at its next word."""
        store_int32(&self.stopped, 1)


cdef class Learner:
    """One thread's way through one job of encoded sentences, which it overwrites. A subclass gives `train_job`."""

    def __init__(self, SharedState shared, int32_t[::1] words, uint64_t seed):
        self.shared, self.words, self.n_words, self.random = shared, words, words.shape[0], seed
        self.arrays = []

    def train(self, float alpha):
        """Train the job. Returns the words left by subsampling, the loss, and the two fields of `Observations`."""
        if not all([rows.writable for rows in self.shared.stores.values()]):
            raise ValueError("read-only rows cannot be trained")
        self.alpha = alpha
        cdef Py_ssize_t n_kept = self.run(True)
        return n_kept, self.loss, self.n_whole, self.n_beyond

    cdef void *allocate(self, size_t count, size_t size) except NULL:
        """Allocate zeros that live as long as this object."""
        array = bytearray(count * size + 1)
        self.arrays.append(array)
        return <char *>array

    cdef void train_job(self) noexcept nogil:
        pass

    cdef Py_ssize_t subsample(self) noexcept nogil:
        cdef Py_ssize_t i, n_words = 0, n_kept = 0
        cdef const uint32_t *keep_chances = &self.shared.keep_chances[0]
        cdef int32_t *words = &self.words[0]
        cdef uint64_t random = self.random
        cdef int32_t word
        cdef bint keep
        for i in range(self.n_words):
            word = words[n_words] = words[i]
            if word == END_OF_SENTENCE:
                n_words += 1
            else:
                keep = keep_chances[word] >= <uint32_t>random_bits(&random)
                n_words += keep
                n_kept += keep
        self.n_words, self.random = n_words, random
        return n_kept

    cdef Py_ssize_t run(self, bint subsamples) except -1:
        """Go through the job, and return the count of words left by subsampling."""
        cdef uint64_t callers_mode
        cdef Py_ssize_t n_kept = 0
        cdef bint is_valid
        with nogil:
            is_valid = all_within(&self.words[0], self.n_words, END_OF_SENTENCE, self.shared.keep_chances.shape[0])
            if is_valid and subsamples:
                n_kept = self.subsample()
            callers_mode = sd_float_mode()
            sd_set_float_mode(callers_mode | SD_FLUSH_DENORMALS)
            if is_valid:
                self.train_job()
            sd_set_float_mode(callers_mode)
        if not is_valid:
            raise ValueError("wv.key_to_index names a row that does not exist; build the vocabulary again")
        if self.status == SD_NO_MEMORY:
            raise MemoryError("no memory for one training step; lower `negative`, `window` or `vector_size`")
        if self.status == SD_DIVERGED:
            raise FloatingPointError(
                "training diverged: the vectors are growing without bound. Lower the learning rate "
                "(`alpha`) and train a new model"
            )
        return n_kept

    cdef bint is_running(self) noexcept nogil:
        return self.status == SD_OK and not load_int32(&self.shared.stopped)

    cdef void draw_negatives(self, int32_t *negatives, int32_t count) noexcept nogil:
        """Draw many negatives in one tight loop, so that the table's cache misses overlap."""
        cdef const Column *columns = &self.shared.noise[0]
        cdef uint64_t n_words = self.shared.noise.shape[0], random = self.random
        cdef int32_t i
        for i in range(count):
            negatives[i] = draw_noise(columns, n_words, &random)
        self.random = random

    cdef void regularize(self, int32_t word) noexcept nogil:
        cdef const Penalty *penalty = &self.shared.penalties[word]
        cdef Row context = Row(NULL, 0)
        cdef float ratio = self.shared.tie_ratio
        if penalty.chance and random_uniform(&self.random) < penalty.chance:
            if self.shared.negative:
                context = arena_row(self.shared.contexts, word)
            apply_penalty(arena_row(self.shared.inputs, word), context, penalty, ratio, self.alpha)


cdef inline bint all_within(const int32_t *numbers, Py_ssize_t count, int32_t least, int32_t end) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint within = True
    for i in range(count):
        within &= (numbers[i] >= least) & (numbers[i] < end)
    return within


cdef void apply_penalty(Row w, Row c, const Penalty *penalty, float ratio, float alpha) noexcept nogil:
    """Shrink a word's two rows, and close part of the gap between w and `ratio` times c.

    The steps are implicit, x / (1 + rate) and not x * (1 - rate), so that no rate overshoots.
    """
    cdef float w_kept = 1 / (1 + alpha * penalty.input_decay), c_kept = 1 / (1 + alpha * penalty.context_decay)
    cdef float share = alpha * penalty.tie / (1 + 2 * alpha * penalty.tie)
    active_tiles(LINE).regularize(w, c, w_kept, c_kept, share, ratio)


def single_penalty(SharedRows inputs, SharedRows contexts, Penalty penalty, float ratio, float alpha):
    """Apply a penalty to the first rows of two stores: the entry for tests."""
    apply_penalty(arena_row(&inputs.arena, 0), arena_row(&contexts.arena, 0), &penalty, ratio, alpha)
