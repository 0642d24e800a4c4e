"""The skip-gram and CBOW loops: from word numbers to examples, without the GIL."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from .noise cimport Column, draw_noise
from .random cimport random_below, random_bits, random_uniform
from .words cimport END_OF_SENTENCE
from .rows cimport SharedRows, arena_row
from .simd cimport (
    SD_FLUSH_DENORMALS,
    SD_MEAN,
    SD_OK,
    SD_SEPARATE,
    SD_SUM,
    Pooling,
    Row,
    load_int32,
    sd_float_mode,
    sd_set_float_mode,
    store_int32,
)
from .step cimport Layer, Pull, Stepper, apply_prior

import numpy as np


cdef extern from *:
    void __builtin_prefetch(const void *address) nogil

cdef enum:
    # Skip-gram's inputs share one set of negatives and one update of them. Wider windows go in
    # several steps, since the summed gradient of many inputs would overshoot.
    SHARED_INPUTS = 16
    RING = 256  # negatives drawn in advance
    AHEAD = 10  # a negative's row is fetched this many draws before its use, and its slot twice as early
    OBSERVE_EVERY = 4  # examples for each that the growth gate sees


@cython.final
cdef class Loops:
    """What the threads of one epoch share. `Plan` in _train/plan.py describes the fields."""

    cdef object objective
    cdef Pooling pooling
    cdef bint shrink_windows, has_tree, wants_loss
    cdef int32_t window, negative, max_outputs, stopped
    cdef const uint32_t[::1] keep_chances
    cdef const float[::1] rates
    cdef const Pull[::1] pulls
    cdef float ratio
    cdef const Column[::1] noise
    cdef const int64_t[::1] path_starts
    cdef const int32_t[::1] path_nodes
    cdef const uint8_t[::1] path_codes
    cdef Layer inputs, contexts, nodes
    cdef list shared

    def __init__(self, plan, *stores):
        """`stores` are the inputs, then the contexts if the plan has noise, then the nodes if it has a tree."""
        settings = plan.settings
        self.objective, self.wants_loss = settings.objective, settings.compute_loss
        self.pooling = SD_SEPARATE if settings.sg else SD_MEAN if settings.cbow_mean else SD_SUM
        self.shrink_windows = settings.shrink_windows
        self.window, self.negative = settings.window, 0 if plan.noise is None else settings.negative
        self.keep_chances, self.rates = plan.keep_chances, plan.rates
        self.pulls, self.ratio = plan.prior
        self.max_outputs = 1 + self.negative
        self.shared = []
        self.inputs = self.share(stores[0], plan.uses)
        if self.negative:
            self.noise = plan.noise
            self.contexts = self.share(stores[1], plan.uses)
        self.has_tree = plan.tree is not None
        if self.has_tree:
            self.path_starts, self.path_nodes, self.path_codes = plan.tree
            self.max_outputs = max(self.max_outputs, np.diff(plan.tree.starts).max())
            self.nodes = self.share(stores[len(stores) - 1], plan.node_uses)

    cdef Layer share(self, store, const float[::1] uses) except *:
        cdef SharedRows rows = SharedRows(store)
        self.shared.append((rows, uses))
        return Layer(&rows.arena, &uses[0])

    def full(self):
        """For each store, whether a row has found no room to grow."""
        return [rows.full for rows, _ in self.shared]

    def longest(self):
        """The greatest length that a row has grown to."""
        return max([rows.longest for rows, _ in self.shared])

    def release(self):
        """Stop for good and let go of the stores' arrays, so that a repack frees them. No job may be running."""
        self.stop()
        self.shared.clear()

    def stop(self):
        """Make every running job, and every later one, return at its next word."""
        store_int32(&self.stopped, 1)

    def train(self, int32_t[::1] words, gate, float alpha, uint64_t seed):
        """Train on encoded sentences, which are overwritten.

        Returns the count of words left by subsampling, the loss, and the sums for the growth gate.
        """
        if not all([rows.writable for rows, _ in self.shared]):
            raise ValueError("read-only rows cannot be trained")
        cdef Walk walk = Walk(self, words, seed)
        cdef Stepper stepper = walk.stepper
        moments = np.zeros((4, gate.width), np.float32)
        stepper.moments, stepper.uses_needed, stepper.ceiling = moments, gate.uses_needed, gate.ceiling
        stepper.step.alpha, stepper.wants_loss = alpha, self.wants_loss
        cdef Py_ssize_t n_kept
        with nogil:
            n_kept = walk.subsample()
            walk.run()
        stepper.raise_failure()
        return n_kept, stepper.loss, moments

    def log_likelihood(self, int32_t[::1] words):
        """The log-probability of encoded sentences under the tree, with full windows and no subsampling."""
        cdef Walk walk = Walk(self, words, 0)
        walk.scoring = True
        with nogil:
            walk.run()
        walk.stepper.raise_failure()
        return -walk.stepper.loss


@cython.final
cdef class Walk:
    """One thread's way through one job."""

    cdef Loops loops
    cdef Stepper stepper
    cdef int32_t[::1] words
    cdef Py_ssize_t n_words
    cdef bint scoring
    cdef int32_t negatives[RING]
    cdef uint32_t n_negatives

    def __init__(self, Loops loops, int32_t[::1] words, uint64_t seed):
        # Not with NumPy, which would give up the GIL and then wait for the thread that reads the corpus.
        cdef Py_ssize_t i
        for i in range(words.shape[0]):
            if not END_OF_SENTENCE <= words[i] < loops.keep_chances.shape[0]:
                raise ValueError("wv.key_to_index names a row that does not exist; build the vocabulary again")
        self.loops, self.words, self.n_words = loops, words, words.shape[0]
        self.stepper = Stepper(loops.objective, min(2 * <int64_t>loops.window, self.n_words), loops.max_outputs, seed)
        self.stepper.input_layer, self.stepper.rates = loops.inputs, loops.rates
        self.stepper.step.pooling = loops.pooling
        if loops.negative:
            self.draw_negatives(0)

    cdef Py_ssize_t subsample(self) noexcept nogil:
        cdef Py_ssize_t i, n_words = 0, n_kept = 0
        cdef int32_t word
        cdef bint keep
        for i in range(self.n_words):
            word = self.words[n_words] = self.words[i]
            if word == END_OF_SENTENCE:
                n_words += 1
            else:
                keep = self.loops.keep_chances[word] >= <uint32_t>random_bits(&self.stepper.random)
                n_words += keep
                n_kept += keep
        self.n_words = n_words
        return n_kept

    cdef void run(self) noexcept nogil:
        cdef Py_ssize_t centre, radius, start = 0, end
        cdef uint64_t callers_mode = sd_float_mode()
        sd_set_float_mode(callers_mode | SD_FLUSH_DENORMALS)
        for end in range(self.n_words):
            if self.words[end] != END_OF_SENTENCE:
                continue
            for centre in range(start, end):
                if load_int32(&self.loops.stopped) or self.stepper.status != SD_OK:
                    break
                self.prefetch_words(centre)
                radius = self.loops.window
                if self.loops.shrink_windows and not self.scoring:
                    radius -= random_below(&self.stepper.random, radius)
                self.visit(centre, max(start, centre - radius), min(end, centre + radius + 1))
                if end - start > 1 and not self.scoring:
                    self.regularise(self.words[centre])
            start = end + 1
        sd_set_float_mode(callers_mode)

    cdef void visit(self, Py_ssize_t centre, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
        """As in gensim, the window's words are the inputs, and they predict the centre word."""
        cdef Py_ssize_t i
        cdef int32_t n_inputs = 0
        for i in range(start, end - 1):
            self.stepper.inputs[n_inputs] = self.words[i + (i >= centre)]
            n_inputs += 1
            if i == end - 2 or (self.loops.pooling == SD_SEPARATE and n_inputs == SHARED_INPUTS):
                self.stepper.step.n_inputs = n_inputs
                self.predict(self.words[centre])
                n_inputs = 0

    cdef void predict(self, int32_t word) noexcept nogil:
        cdef int64_t i, start
        cdef int32_t negative, n_outputs = 1
        if self.loops.has_tree:
            start = self.loops.path_starts[word]
            self.stepper.step.n_outputs = self.loops.path_starts[word + 1] - start
            for i in range(self.stepper.step.n_outputs):
                self.stepper.outputs[i] = self.loops.path_nodes[start + i]
            self.take_step(&self.loops.nodes, &self.loops.path_codes[start], not self.loops.negative)
        if self.loops.negative and not self.scoring:
            self.stepper.outputs[0] = word
            for _ in range(self.loops.negative):
                negative = self.stepper.outputs[n_outputs] = self.next_negative()
                n_outputs += negative != word
            self.stepper.step.n_outputs = n_outputs
            self.take_step(&self.loops.contexts, NULL, True)

    cdef void take_step(self, const Layer *layer, const uint8_t *codes, bint informs_gate) noexcept nogil:
        if not self.stepper.step.n_outputs or not self.stepper.evaluate(layer, codes):
            return
        if self.scoring:
            self.stepper.loss -= self.stepper.log_likelihood()
            return
        # At random: every fourth example of a table with four columns would always be the same column's.
        if informs_gate and random_below(&self.stepper.random, OBSERVE_EVERY) == 0:
            self.stepper.observe()  # before the update, which would flatter this very pair
        self.stepper.learn(layer)

    cdef void regularise(self, int32_t word) noexcept nogil:
        cdef const Pull *pull = &self.loops.pulls[word]
        cdef Row context = Row(NULL, 0)
        if pull.chance and random_uniform(&self.stepper.random) < pull.chance:
            if self.loops.negative:
                context = arena_row(self.loops.contexts.arena, word)
            apply_prior(
                arena_row(self.loops.inputs.arena, word), context, pull, self.loops.ratio, self.stepper.step.alpha
            )

    cdef void draw_negatives(self, uint32_t start) noexcept nogil:
        """Refill half of the ring. In one tight loop, the table's cache misses overlap."""
        cdef const Column *columns = &self.loops.noise[0]
        cdef uint64_t n_words = self.loops.noise.shape[0], random = self.stepper.random
        cdef uint32_t i
        for i in range(start, start + RING // 2):
            self.negatives[i] = draw_noise(columns, n_words, &random)
        self.stepper.random = random

    cdef inline int32_t next_negative(self) noexcept nogil:
        cdef uint32_t at = self.n_negatives % RING
        if at % (RING // 2) == 0:
            self.draw_negatives((at + RING // 2) % RING)
        __builtin_prefetch(&self.loops.contexts.arena.slots[self.negatives[(at + 2 * AHEAD) % RING]])
        self.stepper.kernels.prefetch(arena_row(self.loops.contexts.arena, self.negatives[(at + AHEAD) % RING]))
        self.n_negatives += 1
        return self.negatives[at]

    cdef inline void prefetch_words(self, Py_ssize_t centre) noexcept nogil:
        """Fetch the next centre word's row, the next row to enter the window, and the slots of the word after."""
        cdef Py_ssize_t last = self.n_words - 1
        cdef int32_t next_centre = self.words[centre + 1]
        cdef int32_t entering = self.words[min(centre + self.loops.window + 1, last)]
        cdef int32_t later = max(self.words[min(centre + self.loops.window + 2, last)], 0)
        __builtin_prefetch(&self.loops.inputs.arena.slots[later])
        __builtin_prefetch(&self.loops.inputs.uses[later])
        __builtin_prefetch(&self.loops.rates[later])
        __builtin_prefetch(&self.loops.pulls[later])
        if entering != END_OF_SENTENCE:
            self.stepper.kernels.prefetch(arena_row(self.loops.inputs.arena, entering))
        if self.loops.negative:
            __builtin_prefetch(&self.loops.contexts.arena.slots[later])
            if next_centre != END_OF_SENTENCE:
                self.stepper.kernels.prefetch(arena_row(self.loops.contexts.arena, next_centre))
