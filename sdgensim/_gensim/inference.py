"""What a whole model can answer, and its vectors alone cannot."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._analysis.distributions import Dimensions
from .._base.types import KEY_TYPES, Sentences
from .._search.neighbours import recommendations
from .._store.store import Store
from .._text.corpus import checked_sentences
from .._train.vocabulary import noise_shares
from .._train.weights import Weights
from .._vectors.candidates import candidate_rows
from ..keyedvectors import SDKeyedVectors
from .adapter import objective_of, weights_of

if TYPE_CHECKING:
    from ..word2vec import SDWord2Vec


def recommend(model: SDWord2Vec, baskets: Sentences, topn: int, candidates: Any) -> tuple[np.ndarray, np.ndarray]:
    wv, numbers = model.wv, model.wv.key_to_index
    known = [[numbers[key] for key in basket if key in numbers] for basket in checked_sentences(baskets)]
    rows = np.arange(len(wv)) if candidates is None else candidate_rows(wv, candidates)
    weights = model.weight_stores
    if candidates is None or not _is_in_step(model, rows):
        weights = weights_of(model)
    inputs, contexts = _paired_stores(model, weights, "recommend()")
    chosen = contexts.consistent_view().rows if candidates is None else contexts.rows.select(rows).packed()
    # Negative sampling learns each key's odds against the noise, so the noise gives its frequency back.
    log_noise = np.log(np.maximum(noise_shares(model.cum_table, rows), np.finfo(np.float32).tiny))
    # CBOW learns from the mean. Skip-gram's keys would add up if each told something new; the root is between.
    overlap = 0.5 if model.sg else 1
    return recommendations(inputs.view_for_search(), chosen, log_noise, rows, known, overlap, topn)


def _is_in_step(model: SDWord2Vec, rows: np.ndarray) -> bool:
    """Whether these rows' context vectors still belong to their keys. It spares a look at all the others."""
    weights, keys = model.weight_stores, model.wv.index_to_key
    same_store = getattr(model.wv, "row_store", None) is weights.inputs and len(keys) == len(weights.keys)
    return same_store and all(keys[row] == weights.keys[row] for row in rows.tolist())


def dimensions_of(model: SDWord2Vec) -> Dimensions:
    inputs, contexts = (store.consistent_view().rows for store in _paired_stores(model, weights_of(model), "p(z|w)"))
    return Dimensions(inputs, contexts, noise_shares(model.cum_table), objective_of(model))


def context_rows(wv: SDKeyedVectors, context: Any, word_index: int) -> np.ndarray:
    """The rows of a word, or of a sentence's other known words."""
    if isinstance(context, str) and not wv.has_index_for(context) and len(context.split()) > 1:
        context = context.split()
    if isinstance(context, KEY_TYPES):
        return np.array([wv.get_index(context)])
    known = [index for word in context if (index := wv.get_index(word, -1)) not in (-1, word_index)]
    if not known:
        raise KeyError(f"the context {context!r} has no other word that is in the vocabulary")
    return np.array(known)


def _paired_stores(model: SDWord2Vec, weights: Weights, purpose: str) -> tuple[Store, Store]:
    if weights.contexts is None or model.cum_table is None or not 0 < len(weights.contexts) == len(model.wv):
        raise RuntimeError(
            f"{purpose} needs a context vector for every word: train with `negative` above 0, and after adding "
            "vectors call build_vocab(corpus, update=True)"
        )
    return weights.inputs, weights.contexts
