"""A model as the kernels see it: plain arrays, checked so that no index can leave them."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._base.settings import Objective
from .._kernels.noise import NoiseTable
from .._store.ragged import RaggedRows
from .prior import Prior, make_prior

if TYPE_CHECKING:
    from ..word2vec import SDWord2Vec

WIDEST_WINDOW = 2**30  # wider than any piece of a sentence, and within the kernels' integers
MOST_POOLED = 16  # a wider window is mostly cut short by its sentence
USES_AT_ALPHA = 30_000  # a word with this many uses in a pass learns at `alpha` itself
RATE_FACTORS = 0.5, 4  # the least and the most


class Layer(NamedTuple):
    rows: RaggedRows
    uses: np.ndarray  # how often each row is trained in one pass over the corpus


class Tree(NamedTuple):
    """Word i's path from the root is `nodes[starts[i] : starts[i + 1]]`, and likewise its `codes`."""

    starts: np.ndarray
    nodes: np.ndarray
    codes: np.ndarray


class Plan(NamedTuple):
    objective: Objective
    sg: bool
    cbow_mean: bool
    window: int
    shrink_windows: bool
    negative: int
    keep_chances: np.ndarray  # each word's chance, in 2**32, of surviving subsampling
    rates: np.ndarray  # the factor on the learning rate of each input row
    inputs: Layer
    noise: NoiseTable | None
    contexts: Layer | None
    tree: Tree | None
    nodes: Layer | None
    prior: Prior
    pooled: int  # how many words a query is the mean of, in the middle of a long sentence

    @property
    def layers(self) -> list[Layer]:
        return [layer for layer in (self.inputs, self.contexts, self.nodes) if layer is not None]


def make_plan(model: SDWord2Vec) -> Plan:
    wv = model.wv
    needed = [wv._rows, wv.expandos.get("count"), wv.expandos.get("sample_int")]
    needed += [model._contexts, model.cum_table] if model.negative else []
    needed += [model._nodes, wv.expandos.get("point"), wv.expandos.get("code")] if model.hs else []
    if any(part is None or len(part) != len(wv) for part in needed):
        raise RuntimeError(
            "some words have no training weights: vectors were added or replaced, or `hs` or `negative` was turned on, "
            "after the vocabulary was built. Call build_vocab(corpus, update=True) first"
        )
    keep_chances = np.ascontiguousarray(wv.expandos["sample_int"], np.uint32)
    uses = uses_per_pass(wv.expandos["count"], keep_chances)
    noise = contexts = tree = nodes = None
    if model.negative and model._contexts is not None:
        noise, contexts = NoiseTable(noise_weights(model.cum_table)), Layer(model._contexts, uses)
    if model.hs and model._nodes is not None:
        tree = _flat_tree(wv.expandos["point"], wv.expandos["code"])
        node_uses = np.bincount(tree.nodes, np.repeat(uses, np.diff(tree.starts)), minlength=len(wv))
        nodes = Layer(model._nodes, node_uses.astype(np.float32))
    locks, rates = _checked_locks(wv.vectors_lockf, len(wv)), rate_factors(uses, model.alpha_exponent)
    # The prior would wear away what a pretrained vector knows of a word that is rare in this corpus.
    strengths = model.regularization * locks.clip(0, 1) * wv._started_as_noise()
    window = int(model.window) + 1 if model.shrink_windows else 2 * int(model.window)
    pooled = 1 if model.sg or not model.cbow_mean else min(window, MOST_POOLED)
    return Plan(
        objective=model._objective,
        sg=bool(model.sg),
        cbow_mean=bool(model.cbow_mean),
        window=min(int(model.window), WIDEST_WINDOW),
        shrink_windows=bool(model.shrink_windows),
        negative=int(model.negative),
        keep_chances=keep_chances,
        rates=locks * rates,
        inputs=Layer(wv._rows, uses),
        noise=noise,
        contexts=contexts,
        tree=tree,
        nodes=nodes,
        prior=make_prior(uses, strengths, rates, pooled),
        pooled=pooled,
    )


def uses_per_pass(counts: np.ndarray, keep_chances: np.ndarray) -> np.ndarray:
    return (counts * (keep_chances / 2**32)).astype(np.float32)


def rate_factors(uses: np.ndarray, alpha_exponent: float) -> np.ndarray:
    """A rare word has few steps in which to reach its place, and a frequent one only jitters around its own."""
    return np.clip((USES_AT_ALPHA / np.maximum(uses, 1)) ** alpha_exponent, *RATE_FACTORS).astype(np.float32)


def noise_weights(cum_table: np.ndarray) -> np.ndarray:
    """The noise distribution, from gensim's cumulative table."""
    return np.diff(cum_table, prepend=0) / cum_table[-1]


def _checked_locks(locks: np.ndarray, n_words: int) -> np.ndarray:
    locks = np.ascontiguousarray(locks, np.float32)
    if locks.shape not in [(1,), (n_words,)] or not (np.abs(locks) <= 1000).all():
        raise ValueError(f"`wv.vectors_lockf` must hold 1 or {n_words} numbers, one a word, none beyond ±1000 or NaN")
    return locks


def _flat_tree(points: np.ndarray, codes: np.ndarray) -> Tree:
    starts = np.cumsum([0, *map(len, points)], dtype=np.int64)
    tree = Tree(starts, np.concatenate(list(points)).astype(np.int32), np.concatenate(list(codes)).astype(np.uint8))
    if len(tree.codes) != len(tree.nodes) or ((tree.nodes < 0) | (tree.nodes >= len(points))).any():
        raise ValueError("the Huffman tree does not fit the vocabulary; call create_binary_tree()")
    return tree
