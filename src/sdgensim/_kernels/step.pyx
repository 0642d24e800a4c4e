"""The general step: one example at a time, for every setting."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free

from .learner cimport Learner, SharedState, prefetch
from .random cimport random_below, random_uniform
from .rows cimport arena_row
from .simd cimport SD_OK, SD_SEPARATE, SD_SUM, Arena, Row, Step, StepKernels, active_step
from .words cimport END_OF_SENTENCE

import numpy as np

cdef enum:
    # Skip-gram's inputs share one set of negatives and one update of them. Wider windows go in
    # several steps, since the summed gradient of many inputs would overshoot.
    SHARED_INPUTS = 16
    RING = 256  # negatives drawn in advance
    AHEAD = 10  # a negative's row is fetched this many draws before its use, and its slot twice as early
    OBSERVE_EVERY = 4  # examples for each whose z is drawn for the growth rule


@cython.final
cdef class StepLearner(Learner):
    cdef const StepKernels *kernels
    cdef Step step
    cdef int32_t *inputs  # the example's words and, in `outputs`, its words or nodes; `step` has their counts
    cdef int32_t *outputs
    cdef bint scoring
    cdef int32_t negatives[RING]
    cdef uint32_t n_negatives

    def __init__(self, SharedState shared, int32_t[::1] words, uint64_t seed):
        super().__init__(shared, words, seed)
        self.kernels = active_step()
        self.step.block_size, self.step.block_penalty = shared.block_size, shared.block_penalty
        self.step.tail_weight, self.step.log_tail_weight = shared.tail_weight, shared.log_tail_weight
        self.step.l2_penalty, self.step.pooling, self.step.clip = shared.l2_penalty, shared.pooling, shared.clip
        cdef size_t max_inputs = min(2 * <int64_t>shared.window, self.n_words)
        cdef size_t max_outputs = max(1 + shared.negative, shared.longest_path)
        self.inputs = <int32_t *>self.allocate(max_inputs, sizeof(int32_t))
        self.outputs = <int32_t *>self.allocate(max_outputs, sizeof(int32_t))
        self.step.inputs = <Row *>self.allocate(max_inputs, sizeof(Row))
        self.step.input_rates = <float *>self.allocate(max_inputs, sizeof(float))
        self.step.outputs = <Row *>self.allocate(max_outputs, sizeof(Row))
        if shared.negative:
            self.draw_negatives(self.negatives, RING // 2)

    def __dealloc__(self):
        free(self.step.scratch)

    def log_likelihood(self):
        """The log-probability of the sentences under the tree, with full windows and no subsampling."""
        self.scoring = True
        self.run(False)
        return -self.loss

    def single_step(self, int32_t n_inputs, int32_t n_outputs, const uint8_t[::1] codes=None, n_draws=0):
        """Train the first inputs and contexts as one example, at a rate of 1: the entry for tests.

        Returns the loss, and `n_draws` draws of z for the first query and output.
        """
        self.step.n_inputs, self.step.n_outputs, self.step.alpha = n_inputs, n_outputs, 1
        for i in range(n_inputs):
            self.inputs[i] = i
        for i in range(n_outputs):
            self.outputs[i] = i
        if not self.evaluate(self.shared.contexts, NULL if codes is None else <uint8_t *>&codes[0]):
            raise FloatingPointError
        blocks = [self.kernels.draw_blocks(&self.step, 0, 0, random_uniform(&self.random)) for _ in range(n_draws)]
        self.learn()
        return self.loss, np.array(blocks) * self.step.block_size

    cdef void train_job(self) noexcept nogil:
        cdef Py_ssize_t centre, radius, start = 0, end
        self.step.alpha = self.alpha
        for end in range(self.n_words):
            if self.words[end] != END_OF_SENTENCE:
                continue
            for centre in range(start, end):
                if not self.is_running():
                    return
                self.prefetch_words(centre)
                radius = self.shared.window
                if self.shared.shrink_windows and not self.scoring:
                    radius -= random_below(&self.random, radius)
                self.visit(centre, max(start, centre - radius), min(end, centre + radius + 1))
                if end - start > 1 and not self.scoring:
                    self.regularize(self.words[centre])
            start = end + 1

    cdef void visit(self, Py_ssize_t centre, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
        """Train one centre word. As in gensim, the window's words are the inputs, and they predict it."""
        cdef Py_ssize_t i
        cdef int32_t n_inputs = 0
        for i in range(start, end - 1):
            self.inputs[n_inputs] = self.words[i + (i >= centre)]
            n_inputs += 1
            if i == end - 2 or (self.step.pooling == SD_SEPARATE and n_inputs == SHARED_INPUTS):
                self.step.n_inputs = n_inputs
                self.predict(self.words[centre])
                n_inputs = 0

    cdef void predict(self, int32_t word) noexcept nogil:
        cdef int64_t i, start
        cdef int32_t negative, n_outputs = 1
        if self.shared.has_tree:
            start = self.shared.path_starts[word]
            self.step.n_outputs = self.shared.path_starts[word + 1] - start
            for i in range(self.step.n_outputs):
                self.outputs[i] = self.shared.path_nodes[start + i]
            self.take_step(self.shared.nodes, &self.shared.path_codes[start], not self.shared.negative)
        if self.shared.negative and not self.scoring:
            self.outputs[0] = word
            for _ in range(self.shared.negative):
                negative = self.outputs[n_outputs] = self.next_negative()
                n_outputs += negative != word
            self.step.n_outputs = n_outputs
            self.take_step(self.shared.contexts, NULL, True)

    cdef void take_step(self, const Arena *outputs, const uint8_t *codes, bint observes) noexcept nogil:
        if not self.step.n_outputs or self.status != SD_OK or not self.evaluate(outputs, codes):
            return
        if self.scoring:
            self.loss -= self.example_log_likelihood()
            return
        # At random: every fourth example of a table with four columns would always be the same column's.
        if observes and random_below(&self.random, OBSERVE_EVERY) == 0:
            self.observe()
        self.learn()

    cdef bint evaluate(self, const Arena *outputs, const uint8_t *codes) noexcept nogil:
        """Run the example forward. False if it failed, and then `status` says how."""
        cdef int i
        for i in range(self.step.n_inputs):
            self.step.inputs[i] = arena_row(self.shared.inputs, self.inputs[i])
        for i in range(self.step.n_outputs):
            self.step.outputs[i] = arena_row(outputs, self.outputs[i])
        self.step.codes = codes
        self.status = self.kernels.forward(&self.step)
        return self.status == SD_OK

    cdef double example_log_likelihood(self) noexcept nogil:
        cdef double total = 0
        cdef int query, output
        for query in range(self.step.n_queries):
            for output in range(true_outputs(&self.step)):
                total += self.kernels.log_probability(&self.step, query, output)
        return total

    cdef void learn(self) noexcept nogil:
        """Update the rows of the example that was last evaluated."""
        cdef Step *step = &self.step
        cdef int i, query, output, blocks
        # gensim's rule: a mean gives each word the whole gradient, and a sum shares it out.
        cdef float share = <float>1 / step.n_inputs if step.pooling == SD_SUM else 1
        for i in range(step.n_inputs):
            step.input_rates[i] = share * self.shared.rates[self.inputs[i]]
        if self.shared.wants_loss:
            self.loss -= self.example_log_likelihood()
        for query in range(step.n_queries):
            for output in range(true_outputs(step)):
                for _ in range(self.shared.z_samples):
                    blocks = self.kernels.draw_blocks(step, query, output, random_uniform(&self.random))
                    self.kernels.add_sample(step, query, output, blocks, self.shared.z_samples)
        self.kernels.backward(step)

    cdef void observe(self) noexcept nogil:
        """If a random true pair has the whole width, count whether a draw of its z passes that."""
        cdef int blocks, width = self.shared.width, chosen = random_below(&self.random, self.step.n_inputs)
        cdef int query = chosen if self.step.pooling == SD_SEPARATE else 0
        if min(self.step.inputs[chosen].length, self.step.outputs[0].length) == width:
            blocks = self.kernels.draw_blocks(&self.step, query, 0, random_uniform(&self.random))
            self.n_whole += 1
            self.n_beyond += blocks * self.step.block_size > width

    cdef inline int32_t next_negative(self) noexcept nogil:
        cdef uint32_t at = self.n_negatives % RING
        if at % (RING // 2) == 0:
            self.draw_negatives(self.negatives + (at + RING // 2) % RING, RING // 2)
        prefetch(&self.shared.contexts.slots[self.negatives[(at + 2 * AHEAD) % RING]])
        self.kernels.prefetch(arena_row(self.shared.contexts, self.negatives[(at + AHEAD) % RING]))
        self.n_negatives += 1
        return self.negatives[at]

    cdef inline void prefetch_words(self, Py_ssize_t centre) noexcept nogil:
        """Fetch the next centre word's row, the next row to enter the window, and the slots of the word after."""
        cdef Py_ssize_t last = self.n_words - 1
        cdef int32_t next_centre = self.words[centre + 1]
        cdef int32_t entering = self.words[min(centre + self.shared.window + 1, last)]
        cdef int32_t later = max(self.words[min(centre + self.shared.window + 2, last)], 0)
        prefetch(&self.shared.inputs.slots[later])
        prefetch(&self.shared.rates[later])
        prefetch(&self.shared.penalties[later])
        if self.shared.negative:
            prefetch(&self.shared.contexts.slots[later])
        if entering != END_OF_SENTENCE:
            self.kernels.prefetch(arena_row(self.shared.inputs, entering))
        if self.shared.negative and next_centre != END_OF_SENTENCE:
            self.kernels.prefetch(arena_row(self.shared.contexts, next_centre))


cdef inline int true_outputs(const Step *step) noexcept nogil:
    return step.n_outputs if step.codes else 1
