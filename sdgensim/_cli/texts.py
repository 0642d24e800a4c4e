"""The commands that embed texts and search them."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import SDKeyedVectors
from .._base.progress import Progress, is_terminal
from .._formats import documents
from .._text.documents import Documents, refuse_tables
from .._text.listing import files_at
from .inputs import Result, check_output, load

PREVIEW_CHARACTERS = 120
SAME_MODEL = 0.9  # the least cosine between fingerprints; a quantised copy of the model passes


def embed(arguments: Namespace) -> Result:
    paths = files_at(arguments.texts)
    check_output(arguments.output, inputs=[arguments.model, *paths])
    if not arguments.column:
        refuse_tables(paths)
        if arguments.id is not None:
            raise ValueError("`id` names a column of a table; name the text's with `column` too")
    wv, _ = load(arguments)
    previews: dict[Any, str] = {}

    def texts(progress: Progress) -> Iterator[Any]:
        for number, (key, text) in enumerate(Documents(paths, arguments.column or (), arguments.id).texts(), 1):
            if key in previews:
                first = list(previews).index(key) + 1
                raise ValueError(f"texts {first} and {number} both have the id {key!r}; give each its own, or no `id`")
            start = text if isinstance(text, str) else " ".join(map(str, text[:PREVIEW_CHARACTERS]))
            previews[number if key is None else key] = " ".join(start[:PREVIEW_CHARACTERS].split())
            progress.advance(number)
            yield text

    with Progress(np.inf, is_terminal(), desc="embedding", unit=" texts") as progress:
        matrix = wv.encode(texts(progress))
    if not len(matrix):
        raise ValueError(f"{arguments.texts} has no texts")
    documents.write(
        arguments.output, list(previews), matrix, documents.Extras(list(previews.values()), _fingerprint(wv))
    )
    n_empty = len(matrix) - int(np.count_nonzero(np.einsum("ij,ij->i", matrix, matrix)))
    return {"output": str(arguments.output), "texts": len(matrix), "empty": n_empty, "vector_size": matrix.shape[1]}


def search(arguments: Namespace) -> Result:
    previews, fingerprint = documents.read_extras(arguments.documents)
    wv, _ = load(arguments)
    if len(own := _fingerprint(wv)) != len(fingerprint) or (own.any() and own @ fingerprint < SAME_MODEL):
        raise ValueError(
            f"{arguments.documents} was not embedded with {arguments.model}; use that model, or embed again"
        )
    if not (query := wv.encode([arguments.query])[0]).any():
        raise ValueError(f"no word of the query {arguments.query!r} is in the vocabulary of {arguments.model}")
    texts = SDKeyedVectors.load_safetensors(arguments.documents)
    if len(previews) != len(texts):
        raise ValueError(f"{arguments.documents} is damaged: it does not have a preview for each text")
    found = texts.most_similar([query], topn=arguments.topn)
    matches = [{"id": key, "score": score, "text": previews[texts.key_to_index[key]]} for key, score in found]
    return {"query": arguments.query, "results": matches}


def _fingerprint(wv: SDKeyedVectors) -> np.ndarray:
    """The vector of a text made of every other one of the first keys."""
    return wv.encode([wv.index_to_key[:200:2]])[0]
