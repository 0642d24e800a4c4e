"""The model in plain float64 NumPy: what every kernel is tested against."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, log_softmax


def pad(row, length):
    return np.concatenate([row, np.zeros(length - len(row))])


@dataclass
class Reference:
    dim_penalty: float
    l2_penalty: float
    dim_step: int

    def energies(self, window, c, weight=1.0, extra_blocks=0):
        """s_z for z = g, 2g, ... to the end of the longest row, with `window` a list of input rows."""
        g = self.dim_step
        length = (max(-(-max(len(row), 1) // g) for row in [*window, c]) + extra_blocks) * g
        rows, c = np.array([pad(row, length) for row in window]), pad(c, length)
        terms = weight * rows.sum(0) * c - self.l2_penalty * (weight * (rows**2).sum(0) + c**2)
        return (np.cumsum(terms) - np.arange(1, length + 1) * np.log(self.dim_penalty))[g - 1 :: g]

    def with_tail(self, energies):
        return np.append(energies, energies[-1] - np.log(self.dim_penalty**self.dim_step - 1))

    def free_energy(self, window, c, weight=1.0):
        return np.logaddexp.reduce(self.with_tail(self.energies(window, c, weight)))

    def posterior(self, window, c, weight=1.0):
        """p(z|w,c) for each block, and last the tail lump."""
        return np.exp(self.with_tail(self.energies(window, c, weight)) - self.free_energy(window, c, weight))

    def survival(self, window, c, weight=1.0):
        """P(z >= j) for each dimension j."""
        return np.repeat(np.cumsum(self.posterior(window, c, weight)[::-1])[::-1][:-1], self.dim_step)

    def log_likelihood(self, window, outputs, weight=1.0, codes=None):
        """The log-likelihood, and its derivative by each output's free energy."""
        free = np.array([self.free_energy(window, c, weight) for c in outputs])
        if codes is None:
            return log_softmax(free)[0], np.eye(len(free))[0] - np.exp(log_softmax(free))
        logits = free + np.log(self.dim_penalty**self.dim_step - 1)
        return log_expit(np.where(codes, -logits, logits)).sum(), 1 - np.asarray(codes, float) - expit(logits)

    def gradients(self, window, outputs, weight=1.0, codes=None):
        """The log-likelihood's gradient on the stored entries of each input row and each output row."""
        _, errors = self.log_likelihood(window, outputs, weight, codes)
        by_input, by_output = [np.zeros(len(row)) for row in window], []
        for error, c in zip(errors, outputs, strict=True):
            reach = error * self.survival(window, c, weight)
            rows, padded_c = np.array([pad(row, len(reach)) for row in window]), pad(c, len(reach))
            for gradient, row in zip(by_input, rows, strict=True):
                gradient += (weight * reach * (padded_c - 2 * self.l2_penalty * row))[: len(gradient)]
            by_output.append((reach * (weight * rows.sum(0) - 2 * self.l2_penalty * padded_c))[: len(c)])
        return by_input, by_output

    def tile_loss(self, queries, contexts, truths, negatives, negative):
        """Each query has a dict in `truths`, from its true contexts to their weights. `negatives` are shared."""
        loss = 0
        for query, truth in zip(queries, truths, strict=True):
            odds = {word: np.exp(self.free_energy([query], contexts[word])) for word in {*truth, *negatives}}
            noise = negative * np.mean([odds[word] for word in negatives])
            loss -= sum(weight * np.log(odds[word] / (odds[word] + noise)) for word, weight in truth.items())
        return loss

    def tile_gradients(self, queries, contexts, truths, negatives, negative):
        """The gradient of minus that loss, on the stored entries of each query and each context."""
        by_query, by_context = [np.zeros(len(row)) for row in queries], [np.zeros(len(row)) for row in contexts]
        for query, truth, gradient in zip(queries, truths, by_query, strict=True):
            odds = {word: np.exp(self.free_energy([query], contexts[word])) for word in {*truth, *negatives}}
            noise = negative * np.mean([odds[word] for word in negatives])
            by_noise = sum(weight / (odds[word] + noise) for word, weight in truth.items())
            errors = Counter({word: weight * noise / (odds[word] + noise) for word, weight in truth.items()})
            for word in negatives:
                errors[word] -= by_noise * odds[word] * negative / len(negatives)
            for word, error in errors.items():
                reach = error * self.survival([query], contexts[word])
                gradient += (reach * pad(contexts[word], len(reach)))[: len(query)]
                by_context[word] += (reach * pad(query, len(reach)))[: len(contexts[word])]
        return by_query, by_context

    def tree_tile(self, queries, nodes, truths, points, codes):
        """Likewise with a tree, in which a word has those nodes and codes: the loss, and both gradients."""
        loss, by_query, by_node = 0, *([np.zeros(len(row)) for row in rows] for rows in (queries, nodes))
        for query, truth, gradient in zip(queries, truths, by_query, strict=True):
            for word, weight in truth.items():
                example = [query], [nodes[node] for node in points[word]], 1, codes[word]
                loss -= weight * self.log_likelihood(*example)[0]
                [by_input], by_output = self.gradients(*example)
                gradient += weight * by_input
                for node, part in zip(points[word], by_output, strict=True):
                    by_node[node] += weight * part
        return loss, by_query, by_node


def after_penalty(w, c, *, input_decay, context_decay, tie, ratio, alpha):
    """Implicit Euler steps on the decays, and then on the tie between w and `ratio` c where both are stored."""
    w, c = np.asarray(w, float) / (1 + alpha * input_decay), np.asarray(c, float) / (1 + alpha * context_decay)
    n = min(len(w), len(c))
    w[:n], scaled = np.linalg.solve(np.eye(2) + alpha * tie * np.array([[1, -1], [-1, 1]]), [w[:n], ratio * c[:n]])
    c[:n] = scaled / ratio
    return w, c
