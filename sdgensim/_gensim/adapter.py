"""From a model, whose attributes users change at will, to checked weights, settings and vocabulary."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models import FastText

from .._base.settings import MODEL_RANGES, Objective, Settings, check, noise_seed
from .._train.vocabulary import Tree, Vocabulary, noise_shares
from .._train.weights import Weights
from .._vectors.copies import rows_of, with_rows
from .._vectors.keys import UNKNOWN, check_keys, earlier_rows, reorder_locks, unlock_attributes
from .._vectors.subwords import ngram_index
from ..keyedvectors import SDFastTextKeyedVectors, SDKeyedVectors

if TYPE_CHECKING:
    from ..word2vec import SDWord2Vec

OUTPUTS = {"syn1neg": "contexts", "syn1": "nodes"}  # gensim's names for the roles
UNTRAINED = "untrained_count"  # in `wv.expandos`, from build_vocab until its text has been trained


def adapt(model: SDWord2Vec, **options: Any) -> tuple[Weights, Settings, Vocabulary]:
    """All that training needs. `options` are further `Settings`, or replace the model's."""
    check_settings(model)
    weights, wv = weights_of(model), model.wv
    expandos = wv.expandos
    if not wv.key_to_index:
        raise RuntimeError(
            "you must first build vocabulary before training the model. If build_vocab has run, no word "
            f"occurred `min_count` ({model.min_count}) times: lower it, or use more text"
        )
    needed = [weights.inputs, expandos.get("count"), expandos.get("sample_int")]
    needed += [weights.contexts, model.cum_table] if model.negative else []
    needed += [weights.nodes, expandos.get("point"), expandos.get("code")] if model.hs else []
    if any(part is None or len(part) != len(wv) for part in needed):
        raise RuntimeError(
            "some words have no training weights: vectors were added or replaced, or `hs` or `negative` was turned "
            "on, after the vocabulary was built. Call build_vocab(corpus, update=True) first"
        )
    own = {name: getattr(model, name) for name in ("min_gain", "alpha_exponent", "regularization", "initial_size")}
    own |= {name: bool(getattr(model, name)) for name in ("sg", "cbow_mean", "shrink_windows", "compute_loss")}
    own |= {name: int(getattr(model, name)) for name in ("window", "negative", "workers", "epochs", "batch_words")}
    vocabulary = Vocabulary(
        key_to_index=wv.key_to_index,
        counts=expandos["count"],
        keep_chances=expandos["sample_int"],
        noise=noise_shares(model.cum_table) if model.negative else None,
        regularized=weights.inputs.from_noise,
        locks=wv.vectors_lockf,
        tree=Tree.from_paths(expandos["point"], expandos["code"]) if model.hs else None,
        ngrams=ngram_index(wv) if weights.ngrams else None,
        ngram_locks=wv.ngrams.vectors_lockf if weights.ngrams else np.ones(1),
        own_locks=wv.vectors_vocab_lockf if isinstance(model, FastText) else np.ones(1),
        repetition=model.repetition,
        untrained=expandos.get(UNTRAINED),
        was_trained=bool(model.train_count),
    )
    return weights, Settings(objective_of(model), seed=noise_seed(model.seed), **own | options), vocabulary


def check_settings(model: SDWord2Vec) -> None:
    check(**{name: getattr(model, name) for name in (*MODEL_RANGES, "repetition")})
    if not model.hs and not model.negative:
        raise ValueError("`hs` and `negative` are both 0, so nothing would be trained; set one of them")


def objective_of(model: SDWord2Vec) -> Objective:
    check(dim_penalty=model.dim_penalty, l2_penalty=model.l2_penalty, dim_step=model.dim_step)
    return Objective(model.dim_penalty, model.l2_penalty, int(model.dim_step), int(model.z_samples))


def empty_vectors(model: SDWord2Vec, width: int) -> SDKeyedVectors:
    if isinstance(model, FastText):
        return SDFastTextKeyedVectors(width, model.min_n, model.max_n, model.bucket)
    return SDKeyedVectors(width)


def weights_of(model: SDWord2Vec, *, follow: bool = True) -> Weights:
    """The weights, in step with whatever the user has done to `wv`. A new vocabulary has no keys to `follow`."""
    if follow:
        follow_keys(model)
    wv, weights, has_ngrams = model.wv, model.weight_stores, isinstance(model, FastText)
    if weights.max_length and wv.vector_size != weights.max_length:
        raise ValueError(f"`wv` is {wv.vector_size} wide, but the model's `vector_size` is {weights.max_length}")
    if not isinstance(wv, SDFastTextKeyedVectors if has_ngrams else SDKeyedVectors):
        wv = model.wv = with_rows(lambda width: empty_vectors(model, width), wv, rows_of(wv), wv.vector_size)
    if not hasattr(wv, "vectors_lockf"):
        wv.vectors_lockf = np.ones(1, np.float32)
    unlock_attributes(wv)
    weights.inputs = wv.row_store
    weights.inputs.trainable()
    if has_ngrams:
        check_keys(wv.ngrams, complete=True)
        wv.adjust_vectors()
        weights.ngrams = wv.ngrams.row_store
    return weights


def follow_keys(model: SDWord2Vec, *, contexts_done: bool = False) -> None:
    """After keys of `wv` were sorted or deleted, or it was replaced, move along all else that belongs to them."""
    wv, weights = model.wv, model.weight_stores
    known = weights.keys
    if not contexts_done:
        if list(wv.index_to_key[: len(known)]) == known:
            return
        check_keys(wv)
    rows = earlier_rows(known, wv.index_to_key, may_be_renamed=getattr(wv, "row_store", None) is weights.inputs)
    if weights.contexts is not None and not contexts_done:
        weights.contexts.reorder(rows, weights.initial_length(model.initial_size))
    if len(wv) < len(known) and UNKNOWN not in rows:
        wv.expandos = {name: each[rows] if len(each) == len(known) else each for name, each in wv.expandos.items()}
        reorder_locks(wv, rows, len(known))
    weights.keys = list(wv.index_to_key)
    if UNKNOWN in rows and not contexts_done:
        model.cum_table = None  # new words have no counts yet, so training is refused until build_vocab has run
    elif model.cum_table is not None and not np.array_equal(rows, np.arange(len(known))):
        model.make_cum_table()
