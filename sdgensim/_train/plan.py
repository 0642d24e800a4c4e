"""The settings as they fall on each word: plain arrays, checked so that no index can leave them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._base.settings import Settings
from .._kernels.noise import alias_table
from .._text.ngrams import NgramIndex
from . import credit
from .prior import Prior, make_prior, strength_for

WIDEST_WINDOW = 2**30  # wider than any piece of a sentence, and within the kernels' integers
MOST_POOLED = 16  # a wider window is mostly cut short by its sentence
MOST_SUMMED = 100  # likewise, but there it is safer to guess too many
USES_AT_ALPHA = 30_000  # a word with this many uses in a pass learns at `alpha` itself
RATE_FACTORS = 0.5, 4  # the least and the most

# With n-grams, tuned on German and Russian. A word's own row learns slowly and decays fast, leaving most to n-grams.
OWN_RATE, OWN_DECAY = 0.3, 3
NGRAM_RATE_EXPONENT = 0.3
# For a small corpus and a large one, by the prior's strength. In a small one, fast n-grams lose the misspelt words.
STRENGTHS, NGRAM_RATES = (1 / 3, 1), (0.5, 1.5)
NGRAM_CREDITS = 0.1, 0.05  # of a word's uses, towards the length of each of its n-grams


class Tree(NamedTuple):
    """Word i's path from the root is `nodes[starts[i] : starts[i + 1]]`, and likewise its `codes`."""

    starts: np.ndarray
    nodes: np.ndarray
    codes: np.ndarray


class Ngrams(NamedTuple):
    spelling: NgramIndex
    n_rows: int
    locks: np.ndarray


class Words(NamedTuple):
    """What training needs to know of each word of the vocabulary."""

    counts: np.ndarray
    own_counts: np.ndarray  # the part of them that is in this run's text
    known_share: float  # of that text's tokens, those that are in the vocabulary
    min_count: float  # at which the vocabulary was cut off
    keep_chances: np.ndarray  # in 2**32, of surviving subsampling
    locks: np.ndarray  # gensim's `vectors_lockf`: one factor for all words, or one for each
    from_noise: np.ndarray  # whether its row holds nothing that the user stored
    noise: np.ndarray | None  # its chance of being drawn as a negative
    tree: Tree | None
    ngrams: Ngrams | None = None


class Plan(NamedTuple):
    settings: Settings
    keep_chances: np.ndarray
    uses: np.ndarray  # how often each word is trained in one pass, as far as that counts towards its length
    rates: np.ndarray  # the factor on the learning rate of each input row
    noise: np.ndarray | None  # the alias table of negatives
    tree: Tree | None
    node_uses: np.ndarray | None
    prior: Prior
    pooled: int  # how many words a query is the mean of, in the middle of a long sentence
    spelling: NgramIndex | None = None
    ngram_uses: np.ndarray | None = None
    ngram_rates: np.ndarray | None = None


def make_plan(settings: Settings, words: Words) -> Plan:
    keep_chances = np.ascontiguousarray(words.keep_chances, np.uint32)
    uses, tree = uses_per_pass(words.counts, keep_chances), words.tree
    own_uses, repetition, discount = uses_per_pass(words.own_counts, keep_chances), 1.0, 1.0
    if settings.pricing.by_vocabulary:
        repetition = credit.repetition(own_uses, words.min_count, words.known_share)
        discount = credit.discount(len(uses))
    credited = own_uses * np.float32(discount / repetition)
    node_uses = None if tree is None else _shared_uses(credited, tree.starts, tree.nodes, len(uses))
    locks, rates = _checked_locks(words.locks, len(uses)), rate_factors(uses, settings.alpha_exponent)
    # The prior would wear away what a pretrained vector knows of a word that is rare in this corpus.
    strengths = settings.regularization * repetition * locks.clip(0, 1) * words.from_noise
    window = settings.window + 1 if settings.shrink_windows else 2 * settings.window
    pooled = 1 if settings.sg or not settings.cbow_mean else min(window, MOST_POOLED)
    summed = 1 if settings.sg or settings.cbow_mean else min(window, MOST_SUMMED)
    plan = Plan(
        settings=settings._replace(window=min(settings.window, WIDEST_WINDOW)),
        keep_chances=keep_chances,
        uses=credited,
        rates=locks * rates,
        noise=None if words.noise is None else alias_table(words.noise),
        tree=tree,
        node_uses=node_uses,
        prior=make_prior(uses, strengths, rates, pooled, summed, settings.epochs),
        pooled=pooled,
    )
    return plan if words.ngrams is None else _with_ngrams(plan, words.ngrams, uses)


def _with_ngrams(plan: Plan, ngrams: Ngrams, uses: np.ndarray) -> Plan:
    pulls = plan.prior.pulls
    pulls["tie"] = 0  # it holds for a word's whole vector, of which the row is now only a part
    pulls["input_decay"] *= OWN_DECAY
    rate, share = (np.float32(np.interp(strength_for(uses), STRENGTHS, ends)) for ends in (NGRAM_RATES, NGRAM_CREDITS))
    rates = rate * rate_factors(_shared_uses(uses, *ngrams.spelling, ngrams.n_rows), NGRAM_RATE_EXPONENT)
    return plan._replace(
        rates=plan.rates * np.float32(OWN_RATE),
        spelling=ngrams.spelling,
        ngram_uses=_shared_uses(plan.uses, *ngrams.spelling, ngrams.n_rows) * share,
        ngram_rates=rates * _checked_locks(ngrams.locks, ngrams.n_rows),
    )


def _shared_uses(uses: np.ndarray, starts: np.ndarray, rows: np.ndarray, n_rows: int) -> np.ndarray:
    """Of tree nodes or n-grams: the sum over the words that have each. Word i has `rows[starts[i] : starts[i + 1]]`."""
    return np.bincount(rows, np.repeat(uses, np.diff(starts)), n_rows).astype(np.float32)


def uses_per_pass(counts: np.ndarray, keep_chances: np.ndarray) -> np.ndarray:
    return (counts * (keep_chances / 2**32)).astype(np.float32)


def rate_factors(uses: np.ndarray, alpha_exponent: float) -> np.ndarray:
    """A rare word has few steps in which to reach its place, and a frequent one only jitters around its own."""
    return np.clip((USES_AT_ALPHA / np.maximum(uses, 1)) ** alpha_exponent, *RATE_FACTORS).astype(np.float32)


def flat_tree(points: np.ndarray, codes: np.ndarray) -> Tree:
    """From each word's own arrays of nodes and of codes."""
    starts = np.cumsum([0, *map(len, points)], dtype=np.int64)
    tree = Tree(starts, np.concatenate(list(points)).astype(np.int32), np.concatenate(list(codes)).astype(np.uint8))
    if len(tree.codes) != len(tree.nodes) or ((tree.nodes < 0) | (tree.nodes >= len(points))).any():
        raise ValueError("the Huffman tree does not fit the vocabulary; call create_binary_tree()")
    return tree


def _checked_locks(locks: np.ndarray, n_words: int) -> np.ndarray:
    locks = np.ascontiguousarray(locks, np.float32)
    if locks.shape not in [(1,), (n_words,)] or not (np.abs(locks) <= 1000).all():
        raise ValueError(f"`wv.vectors_lockf` must hold 1 or {n_words} numbers, one a word, none beyond ±1000 or NaN")
    return locks
