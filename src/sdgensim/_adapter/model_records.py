"""A model as a record of `_formats.records`, and gensim's own model as ours."""

import copy

import numpy as np
from gensim import utils
from gensim.models import Word2Vec

from .._formats import records
from .._formats.records import Record
from .._store.ragged import RaggedRows
from .._store.store import Store
from .._store.view import checked_matrix
from .._text.counting import with_rare_words_shuffled
from .._train.weights import Weights
from .._train.width_curve import WidthCurve
from .protocols import Model, Vectors
from .saving import attributes_of
from .state import OUTPUTS, follow_keys


def record_of_model(model: Model) -> Record:
    follow_keys(model)
    attributes = {name: value for name, value in vars(model).items() if name not in ("cum_table", "load", "callbacks")}
    attributes["hashfxn"] = hash  # we never call the user's own, and another script could not find it
    if not hasattr(wv := attributes["wv"], "_store") and getattr(wv, "lifecycle_events", None):  # it is gensim's
        attributes["wv"] = copy.copy(wv)
        attributes["wv"].lifecycle_events = records.without_paths(wv.lifecycle_events)
    if attributes.get("raw_vocab"):
        attributes["raw_vocab"] = with_rare_words_shuffled(attributes["raw_vocab"])
    curve = attributes.pop("width_curve", None)
    weights, random = attributes.pop("_weights"), attributes.pop("random")
    stores = {name: getattr(weights, role) for name, role in OUTPUTS.items()}
    return model._layout.record(
        attributes,
        {name: None if store is None else store.snapshot() for name, store in stores.items()},
        ceiling=weights.max_length,
        width_curve=curve and vars(curve),
        random=records.plain_generator(random),
    )


def restore_model(model: Model, record: Record) -> None:
    """Put back the stores and the derived fields, and check that all parts agree."""
    wv = model.wv
    inputs = wv._store if hasattr(wv, "_store") else Store(RaggedRows.zeros(0, 0), 0)
    weights = Weights(inputs, max_length=record["ceiling"])
    for name, role in OUTPUTS.items():
        if (rows := records.saved_rows(record, name)) is not None:
            if rows.dtype != np.float32:
                raise ValueError(f"the saved file is inconsistent: `{name}` does not hold float32")
            setattr(weights, role, Store(rows, wv.vector_size))
    weights.keys = list(wv.index_to_key[: len(weights.contexts or wv)])
    model._weights, model.random = weights, records.restored_generator(record["random"])
    model.width_curve = record["width_curve"] and WidthCurve(**record["width_curve"])
    model.__dict__.update(cum_table=None, load=utils.call_on_class_only)
    if weights.contexts is not None:
        if len(weights.contexts) > len(wv):
            raise ValueError("the saved file is inconsistent: `syn1neg` has more rows than there are words")
        model.make_cum_table()
    if inputs.learned_width:  # in the middle of an epoch, the stores were copied one after another
        weights.set_width(max(inputs.width, weights.longest))


def take_over(model: Model, wv: Vectors, original: Word2Vec) -> None:
    """Give a new model the state of gensim's model. The rows count as stored by the user."""
    model.__dict__.update(attributes_of(original, but={"vector_size", "layer1_size", "callbacks", *OUTPUTS}), wv=wv)
    if not isinstance(model.random, np.random.RandomState):  # as gensim leaves a file of version 3
        model.random = np.random.RandomState(model.seed)
    weights = model._weights
    weights.inputs, weights.keys = wv._store, list(wv.index_to_key)
    for name, role in OUTPUTS.items():
        if (matrix := getattr(original, name, None)) is not None:
            rows = RaggedRows.from_matrix(checked_matrix(matrix, np.float32), np.full(len(matrix), wv.vector_size))
            setattr(weights, role, Store(rows, wv.vector_size))
