"""What a whole model can answer, and its vectors alone cannot."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._analysis.distributions import Dimensions
from .._analysis.quantization import quantized
from .._base.settings import check
from .._base.types import KEY_TYPES, FilePath, Sentences
from .._formats import recommenders
from .._search.neighbours import nearest
from .._store.rows import Rows
from .._store.store import Store
from .._train.plan import trained_objective
from .._train.policy import Policy
from .._train.vocabulary import noise_shares
from .._train.weights import Weights
from .._vectors import recommending
from .._vectors.candidates import candidate_rows
from .._vectors.exchange import contents_of
from ..keyedvectors import SDKeyedVectors
from .adapter import objective_of, weights_of

if TYPE_CHECKING:
    from ..word2vec import SDWord2Vec


def recommend(
    model: SDWord2Vec, baskets: Sentences, topn: int, candidates: Any, popularity: float
) -> tuple[np.ndarray, np.ndarray]:
    rows = np.arange(len(model.wv)) if candidates is None else candidate_rows(model.wv, candidates)
    weights = model.weight_stores
    if candidates is None or not _is_in_step(model, rows):
        weights = weights_of(model)
    _, contexts = _paired_stores(model, weights, "recommend()")
    chosen = contexts.consistent_view().rows if candidates is None else contexts.rows.select(rows).packed()
    return recommending.recommend(model.wv, _outputs(model, chosen, rows), rows, baskets, topn, popularity)


def save_recommender(model: SDWord2Vec, path: FilePath, bits: int | None) -> None:
    _, store = _paired_stores(model, weights_of(model), "save_recommender()")
    words = contents_of(model.wv)._replace(subwords=None)
    rows = np.array([model.wv.key_to_index[key] for key in words.keys], np.intp)
    contexts = store.consistent_view().rows.select(rows, words.width)
    if bits is not None:
        words, contexts = words._replace(rows=quantized(words.rows, bits)), quantized(contexts, bits)
    recommenders.write(path, words, _outputs(model, contexts, rows))


def _outputs(model: SDWord2Vec, contexts: Rows, rows: np.ndarray) -> recommenders.Outputs:
    log_noise = np.log(np.maximum(noise_shares(model.cum_table, rows), np.finfo(np.float32).tiny))
    # CBOW learns from the mean. Skip-gram's keys would add up if each told something new; the root is between.
    return recommenders.Outputs(contexts, log_noise, overlap=0.5 if model.sg else 1)


def _is_in_step(model: SDWord2Vec, rows: np.ndarray) -> bool:
    """Whether these rows' context vectors still belong to their keys. It spares a look at all the others."""
    weights, keys = model.weight_stores, model.wv.index_to_key
    same_store = getattr(model.wv, "row_store", None) is weights.inputs and len(keys) == len(weights.keys)
    return same_store and all(keys[row] == weights.keys[row] for row in rows.tolist())


def dimensions_of(model: SDWord2Vec) -> Dimensions:
    inputs, contexts = (store.consistent_view().rows for store in _paired_stores(model, weights_of(model), "p(z|w)"))
    check(repetition=model.repetition)
    objective = trained_objective(objective_of(model), model.min_gain, model.repetition, Policy())
    return Dimensions(inputs, contexts, noise_shares(model.cum_table), objective)


def neighbours_at(wv: SDKeyedVectors, index: int, dims: int, topn: int) -> list[tuple[Any, float]]:
    """With all vectors cut there, as z cuts them whatever their order."""
    view, own = wv.row_store.consistent_view().cut(dims), np.array([index], np.int64)
    [rows], [cosines] = nearest(view, lambda _: view.rows.select(own).padded(view.width), own, int(topn))
    return [(wv.index_to_key[row], cosine) for row, cosine in zip(rows.tolist(), cosines.tolist(), strict=True)]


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
