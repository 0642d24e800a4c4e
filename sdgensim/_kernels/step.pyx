"""One example's update: the gradient step, the draws of z, and the growth that they call for."""

cimport cython
from libc.math cimport exp, expm1, log
from libc.stdlib cimport calloc, free

from .random cimport random_below, random_uniform
from .rows cimport SharedRows, arena_grow, arena_row
from .simd cimport SD_DIVERGED, SD_MEAN, SD_NO_MEMORY, SD_OK, SD_SEPARATE, SD_SUM, active_kernels

import numpy as np

# A new dimension starts as noise: with both sides at zero its gradient would be zero for ever. The larger
# the noise, the sooner it learns, so nearly all of it goes to the side that similarities do not see.
cdef float NEW_INPUT_SPREAD = 0.005
cdef float NEW_OUTPUT_SPREAD = 0.25


@cython.final
cdef class Stepper:
    """One thread's state: an example, scratch memory, a generator and the tallies."""

    def __init__(self, objective, Py_ssize_t max_inputs, Py_ssize_t max_outputs, uint64_t seed):
        cdef double block_penalty = objective.block_size * log(objective.dim_penalty)
        self.kernels = active_kernels()
        self.random = seed
        self.z_samples = objective.z_samples
        self.step.block_size = objective.block_size
        self.step.block_penalty = block_penalty
        self.step.log_tail_weight = -block_penalty - log(-expm1(-block_penalty))
        self.step.tail_weight = exp(self.step.log_tail_weight)
        self.step.l2_penalty = objective.l2_penalty
        self.inputs = <int32_t *>calloc(max_inputs, sizeof(int32_t))
        self.outputs = <int32_t *>calloc(max_outputs, sizeof(int32_t))
        self.step.inputs = <Row *>calloc(max_inputs, sizeof(Row))
        self.step.input_rates = <float *>calloc(max_inputs, sizeof(float))
        self.step.outputs = <Row *>calloc(max_outputs, sizeof(Row))
        if not (self.inputs and self.outputs and self.step.inputs and self.step.input_rates and self.step.outputs):
            raise MemoryError

    def __dealloc__(self):
        free(self.inputs)
        free(self.outputs)
        free(self.step.inputs)
        free(self.step.input_rates)
        free(self.step.outputs)
        free(self.step.scratch)

    cdef bint evaluate(self, const Layer *layer, const uint8_t *codes) noexcept nogil:
        """Run the example forward. False if it failed, and then `status` says how."""
        cdef int i
        for i in range(self.step.n_inputs):
            self.step.inputs[i] = arena_row(self.input_layer.arena, self.inputs[i])
        for i in range(self.step.n_outputs):
            self.step.outputs[i] = arena_row(layer.arena, self.outputs[i])
        self.step.codes = codes
        cdef Status status = self.kernels.forward(&self.step)
        if status != SD_OK:
            self.status = status
        return status == SD_OK

    cdef double log_likelihood(self) noexcept nogil:
        cdef double total = 0
        cdef int query, output
        for query in range(self.step.n_queries):
            for output in range(true_outputs(&self.step)):
                total += self.kernels.log_probability(&self.step, query, output)
        return total

    cdef void learn(self, const Layer *layer) noexcept nogil:
        """Update and grow the rows of the example that was last evaluated."""
        cdef Step *step = &self.step
        cdef int i, query, output, blocks
        # gensim's rule: a mean gives each word the whole step, and a sum shares it out.
        cdef float share = <float>1 / step.n_inputs if step.pooling == SD_SUM else 1
        for i in range(step.n_inputs):
            step.input_rates[i] = share * self.rates[self.inputs[i]]
        if self.wants_loss:
            self.loss -= self.log_likelihood()
        for query in range(step.n_queries):
            for output in range(true_outputs(step)):
                for _ in range(self.z_samples):
                    blocks = self.kernels.draw_blocks(step, query, output, random_uniform(&self.random))
                    self.kernels.add_sample(step, query, output, blocks, self.z_samples)
        self.kernels.backward(step)
        for query in range(step.n_queries):
            for output in range(true_outputs(step)):
                self.grow(layer, query, output)

    cdef void grow(self, const Layer *layer, int query, int output) noexcept nogil:
        """If a draw of z passes the end of a true pair's shorter side, that side may gain a block."""
        cdef Step *step = &self.step
        cdef int i, first = query, end = query + 1 if step.pooling == SD_SEPARATE else step.n_inputs
        cdef int32_t shorter = 0
        for i in range(first, end):
            shorter = max(shorter, step.inputs[i].length)
        shorter = min(shorter, step.outputs[output].length)

        # The gate is nearly always shut, and cheaper to ask than z is to draw.
        cdef bint output_may = (
            step.outputs[output].length == shorter and self.may_grow(layer, self.outputs[output], shorter)
        )
        cdef bint any_may = output_may
        for i in range(first, end):
            any_may |= self.may_grow(&self.input_layer, self.inputs[i], step.inputs[i].length)
        if not any_may:
            return
        if self.kernels.draw_blocks(step, query, output, random_uniform(&self.random)) * step.block_size <= shorter:
            return
        if output_may:
            self.lengthen(layer, self.outputs[output], shorter)
        for i in range(first, end):
            if step.inputs[i].length <= shorter and step.input_rates[i] != 0:
                if self.may_grow(&self.input_layer, self.inputs[i], step.inputs[i].length):
                    self.lengthen(&self.input_layer, self.inputs[i], step.inputs[i].length)

    cdef bint may_grow(self, const Layer *layer, int32_t index, int32_t length) noexcept nogil:
        return length < self.uses_needed.shape[0] and layer.uses[index] >= self.uses_needed[length]

    cdef void lengthen(self, const Layer *layer, int32_t index, int32_t length) noexcept nogil:
        cdef int32_t next_block = (length // self.step.block_size + 1) * self.step.block_size
        cdef float spread = NEW_INPUT_SPREAD if layer == &self.input_layer else NEW_OUTPUT_SPREAD
        arena_grow(layer.arena, index, min(next_block, self.ceiling), spread, &self.random)

    cdef void observe(self) noexcept nogil:
        """Add one true pair to the sums of 1, w_j, c_j and w_j c_j that the growth gate reads.

        A path through the tree counts as one context: the sum of its nodes, each signed by its code.
        """
        cdef Row c, w = self.step.inputs[random_below(&self.random, self.step.n_inputs)]
        cdef float *count = &self.moments[0, 0]
        cdef float *sum_w = &self.moments[1, 0]
        cdef float *sum_c = &self.moments[2, 0]
        cdef float *sum_wc = &self.moments[3, 0]
        cdef int j, output, shared, longest = 0
        cdef float sign
        for output in range(true_outputs(&self.step)):
            c = self.step.outputs[output]
            sign = -1 if self.step.codes and self.step.codes[output] else 1
            shared = min(w.length, c.length, self.moments.shape[1])
            longest = max(longest, shared)
            for j in range(shared):
                sum_c[j] += sign * c.values[j]
                sum_wc[j] += sign * c.values[j] * w.values[j]
        for j in range(longest):
            count[j] += 1
            sum_w[j] += w.values[j]

    cdef int raise_failure(self) except -1:
        if self.status == SD_NO_MEMORY:
            raise MemoryError("no memory for one training step; lower `negative` or `vector_size`")
        if self.status == SD_DIVERGED:
            raise FloatingPointError(
                "training diverged: the vectors are growing without bound. Lower the learning rate "
                "(`alpha`) and train a new model"
            )
        return 0


cdef inline int true_outputs(const Step *step) noexcept nogil:
    return step.n_outputs if step.codes else 1


cdef void apply_prior(Row w, Row c, const Pull *pull, float ratio, float alpha) noexcept nogil:
    """Shrink a word's two rows, and close part of the gap between w and `ratio` times c.

    The pulls are implicit, x / (1 + rate) and not x * (1 - rate), so that no rate overshoots.
    """
    cdef float w_kept = 1 / (1 + alpha * pull.input_decay), c_kept = 1 / (1 + alpha * pull.context_decay)
    cdef float move, share = alpha * pull.tie / (1 + 2 * alpha * pull.tie)
    cdef int j
    for j in range(w.length):
        w.values[j] *= w_kept
    for j in range(c.length):
        c.values[j] *= c_kept
    for j in range(min(w.length, c.length)):
        move = share * (w.values[j] - ratio * c.values[j])
        w.values[j] -= move
        c.values[j] += move / ratio


def single_pull(SharedRows inputs, SharedRows contexts, Pull pull, float ratio, float alpha):
    """Apply the prior to the first rows of two stores: the entry for tests."""
    apply_prior(arena_row(&inputs.arena, 0), arena_row(&contexts.arena, 0), &pull, ratio, alpha)


def single_step(objective, SharedRows inputs, SharedRows outputs, *, n_inputs, n_outputs, alpha, cbow_mean=None,
                const uint8_t[::1] codes=None, seed=0, n_draws=0):
    """Train the first rows of two stores as one example, without growth: the kernels' entry for tests.

    Returns the loss, and `n_draws` draws of z for the first query and output.
    """
    cdef Stepper stepper = Stepper(objective, n_inputs, n_outputs, seed)
    cdef Layer layer = Layer(&outputs.arena, NULL)
    stepper.input_layer = Layer(&inputs.arena, NULL)
    stepper.rates, stepper.uses_needed = np.ones(n_inputs, np.float32), np.empty(0, np.float32)
    stepper.step.n_inputs, stepper.step.n_outputs, stepper.step.alpha = n_inputs, n_outputs, alpha
    stepper.wants_loss = True
    for i in range(n_inputs):
        stepper.inputs[i] = i
    for i in range(n_outputs):
        stepper.outputs[i] = i
    if cbow_mean is not None:
        stepper.step.pooling = SD_MEAN if cbow_mean else SD_SUM
    stepper.evaluate(&layer, NULL if codes is None else <uint8_t *>&codes[0])
    stepper.raise_failure()
    blocks = [stepper.kernels.draw_blocks(&stepper.step, 0, 0, random_uniform(&stepper.random)) for _ in range(n_draws)]
    stepper.learn(&layer)
    return stepper.loss, np.array(blocks) * objective.block_size
