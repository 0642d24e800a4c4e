"""Per-word arrays for training."""

import math
from typing import NamedTuple

import numpy as np

from .._base.settings import Objective, Settings
from .._kernels.noise import alias_table
from . import sample_size
from .policy import Policy
from .regularization import make_penalties
from .updates import is_update
from .vocabulary import Tree, Vocabulary

TILE = 16  # queries, as in the kernels
MAX_WINDOW = 2**30  # wider than any piece of a sentence, and within the kernels' integers


class Plan(NamedTuple):
    """All that the kernels read beside the rows and the text."""

    settings: Settings
    policy: Policy
    keep_chances: np.ndarray
    effective_counts: dict[str, np.ndarray]  # for each store that is trained, by role: how much data each row has
    repetition: float  # by which those counts overstate it
    rates: np.ndarray  # the factor on each input row's learning rate
    noise: np.ndarray | None  # the alias table of negatives
    tree: Tree | None
    penalties: np.ndarray
    tie_ratio: float
    pooled: int  # how many words a query is the mean of, in the middle of a long sentence
    margin: int  # how many words past each end of a tile its queries predict
    negative_reuse: int  # how many tiles have each set of negatives
    clip: float  # how far one update may move a score
    z_step: int  # on tiles, z takes the multiples of this
    held_out_share: float = 0  # of the text


def make_plan(settings: Settings, words: Vocabulary, policy: Policy, epoch_tokens: float = math.inf) -> Plan:
    """Plan a run. Its text has `epoch_tokens`, if that is known."""
    if not ((words.counts >= 0) & (words.counts < 2.0**64)).all():
        raise ValueError("the words' counts must be numbers of at least 0")
    tree, keep_chances = words.tree, np.ascontiguousarray(words.keep_chances, np.uint32)
    counts = subsampled(words.counts, keep_chances)
    evidence = sample_size.own_counts(words.counts, words.untrained, epoch_tokens)
    if is_update(words, epoch_tokens):  # earlier text counts too, as far as this run can train what it would pay for
        evidence = np.minimum(words.counts, policy.update_reach * evidence)
    repetition = min(words.repetition, policy.max_repetition)
    objective = trained_objective(settings.objective, settings.min_gain, words.repetition, policy)
    uses = {"inputs": subsampled(evidence, keep_chances)}
    locks = _checked_locks(words.locks, len(counts)) * _checked_locks(words.own_locks, len(counts))
    window = settings.window + 1 if settings.shrink_windows else 2 * settings.window
    pooled = 1 if settings.sg or not settings.cbow_mean else min(window, policy.max_pooled)
    # A word is only one of `pooled` in CBOW's query, so each further epoch brings it that much less far.
    factors = rate_factors(counts * (1 + (settings.epochs - 1) / pooled), settings.alpha_exponent, policy)
    # A pretrained vector is in its place already, and a higher rate would wear away what it knows.
    factors = np.where(words.regularized, factors, np.minimum(factors, 1))
    if words.noise is not None:
        uses["contexts"] = uses["inputs"]
    if tree is not None:
        uses["nodes"] = _node_counts(tree, uses["inputs"])
    # Weight decay would wear away what a pretrained vector knows of a word that is rare in this corpus.
    strengths = settings.regularization * repetition * locks.clip(0, 1) * words.regularized
    summed = 1 if settings.sg or settings.cbow_mean else min(window, policy.max_summed)
    is_large = min(counts.sum(dtype=np.float64), epoch_tokens) >= policy.large_corpus
    return Plan(
        settings=settings._replace(window=min(settings.window, MAX_WINDOW), objective=objective),
        policy=policy,
        keep_chances=keep_chances,
        effective_counts=uses,
        repetition=repetition,
        rates=locks * factors,
        noise=None if words.noise is None else alias_table(words.noise),
        tree=tree,
        penalties=make_penalties(counts, strengths, factors, pooled, settings.epochs, policy),
        tie_ratio=policy.tie_ratio * pooled**0.5 / summed**0.5,
        pooled=pooled,
        clip=policy.update_clip / (1 if tree is None else _mean_depth(tree, counts)),
        margin=tile_margin(settings, is_large),
        negative_reuse=policy.negative_reuse if is_large else 1,
        z_step=z_step(objective, settings.min_gain, policy),
    )


def z_step(objective: Objective, min_gain: float, policy: Policy) -> int:
    """The step between the values of z.

    Each value costs an exponential for every pair, so blocks are joined while their penalty stays slight.
    """
    slight = min(policy.widest_z_step, policy.z_step_penalty / math.log(objective.dim_penalty)) if min_gain else 0
    return max(int(slight // objective.block_size), 1) * objective.block_size


def trained_objective(objective: Objective, min_gain: float, repetition: float, policy: Policy) -> Objective:
    """Adjust the objective for a corpus that repeats itself.

    A pair that is repeated pays the penalty on z once, unless that penalty alone has to end the rows.
    """
    shared_among = min(repetition, policy.max_repetition) if min_gain else 1
    return objective._replace(dim_penalty=max(objective.dim_penalty ** (1 / shared_among), math.nextafter(1, 2)))


def tile_margin(settings: Settings, is_large: bool) -> int:
    """Choose how many words on each side of a tile it predicts.

    Words outside a skip-gram tile cost as much as those in it, and make few pairs.
    So a large corpus leaves out as many of them as gives every pair an even chance at least.
    """
    return max(min(settings.window, MAX_WINDOW) - (TILE // 2 if settings.sg and is_large else 0), 0)


def subsampled(counts: np.ndarray, keep_chances: np.ndarray) -> np.ndarray:
    return (counts * (keep_chances / 2**32)).astype(np.float32)


def rate_factors(counts: np.ndarray, exponent: float, policy: Policy) -> np.ndarray:
    """Compute each word's factor on the learning rate.

    A rare word has few steps in which to reach its place, and a frequent one only jitters around its own.
    """
    return np.clip((policy.count_at_alpha / np.maximum(counts, 1)) ** exponent, *policy.rate_range).astype(np.float32)


def _mean_depth(tree: Tree, counts: np.ndarray) -> float:
    """Compute the mean length of a path. An update moves the scores of all its nodes, so they share the clip."""
    return max(float(np.diff(tree.starts) @ counts.astype(np.float64)) / max(float(counts.sum()), 1e-30), 1)


def _node_counts(tree: Tree, counts: np.ndarray) -> np.ndarray:
    """Count each node's uses, with a word's count divided among the nodes on its path."""
    depths = np.diff(tree.starts)
    return np.bincount(tree.nodes, np.repeat(counts / np.maximum(depths, 1), depths), len(counts)).astype(np.float32)


def _checked_locks(locks: np.ndarray, n_words: int) -> np.ndarray:
    locks = np.ascontiguousarray(locks, np.float32)
    if locks.shape not in [(1,), (n_words,)] or not (np.abs(locks) <= 1000).all():
        raise ValueError(f"`wv.vectors_lockf` must hold 1 or {n_words} numbers, one a word, none beyond ±1000 or NaN")
    return locks
