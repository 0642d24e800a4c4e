"""A model as a record of `_formats.records`, and gensim's own model as ours."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING

import numpy as np
from gensim import utils
from gensim.models import FastText, Word2Vec

from .._formats import records
from .._formats.records import Record
from .._store.ragged import RaggedRows
from .._store.store import Store
from .._store.view import checked_matrix
from .._train.weights import Weights
from .._vectors.saving import attributes_of, layout_of, vectors_from_gensim
from ..keyedvectors import SDKeyedVectors
from .adapter import OUTPUTS, follow_keys

if TYPE_CHECKING:
    from ..word2vec import SDWord2Vec


def record_of_model(model: SDWord2Vec) -> Record:
    follow_keys(model)
    attributes = {name: value for name, value in vars(model).items() if name not in ("cum_table", "load")}
    if isinstance(model, FastText):
        attributes.pop("callbacks", None)  # they may not pickle, and have had their turn
    if not isinstance(wv := attributes["wv"], SDKeyedVectors) and getattr(wv, "lifecycle_events", None):
        attributes["wv"] = copy.copy(wv)
        attributes["wv"].lifecycle_events = records.without_paths(wv.lifecycle_events)
    weights, random = attributes.pop("weight_stores"), attributes.pop("random")
    stores = {name: getattr(weights, role) for name, role in OUTPUTS.items()}
    return layout_of(model).record(
        attributes,
        {name: None if store is None else store.snapshot() for name, store in stores.items()},
        ceiling=weights.max_length,
        random=records.plain_generator(random),
    )


def restore_model(model: SDWord2Vec, record: Record) -> None:
    """Put back the stores and the derived fields, and check that all parts agree."""
    wv = model.wv
    inputs = (wv if isinstance(wv, SDKeyedVectors) else SDKeyedVectors(0)).row_store
    weights = Weights(inputs, max_length=record["ceiling"])
    for name, role in OUTPUTS.items():
        if (rows := records.saved_rows(record, name)) is not None:
            if rows.dtype != np.float32:
                raise ValueError(f"the saved file is inconsistent: `{name}` does not hold float32")
            setattr(weights, role, Store(rows, wv.vector_size))
    weights.keys = list(wv.index_to_key[: len(weights.contexts or wv)])
    model.weight_stores, model.random = weights, records.restored_generator(record["random"])
    model.__dict__.update(cum_table=None, load=utils.call_on_class_only)
    if weights.contexts is not None:
        if len(weights.contexts) > len(wv):
            raise ValueError("the saved file is inconsistent: `syn1neg` has more rows than there are words")
        model.make_cum_table()
    if inputs.learned_width:  # in the middle of an epoch, the stores were copied one after another
        weights.set_width(max(inputs.width, weights.longest))


def model_from_gensim(cls: type[SDWord2Vec], original: Word2Vec) -> SDWord2Vec:
    """Its width becomes `vector_size`, and its rows count as the user's own."""
    wv = original.wv if isinstance(original.wv, SDKeyedVectors) else vectors_from_gensim(SDKeyedVectors, original.wv)
    model = cls(vector_size=wv.vector_size)
    model.__dict__.update(attributes_of(original, but={"vector_size", "layer1_size", "callbacks", *OUTPUTS}), wv=wv)
    if not isinstance(model.random, np.random.RandomState):  # as gensim leaves a file of version 3
        model.random = np.random.RandomState(model.seed)
    weights = model.weight_stores
    weights.inputs, weights.keys = wv.row_store, list(wv.index_to_key)
    for name, role in OUTPUTS.items():
        if (matrix := getattr(original, name, None)) is not None:
            rows = RaggedRows.from_matrix(checked_matrix(matrix, np.float32), np.full(len(matrix), wv.vector_size))
            setattr(weights, role, Store(rows, wv.vector_size))
    return model
