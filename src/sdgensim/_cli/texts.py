"""The commands that embed texts and search them."""

import hashlib
import warnings
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from .. import SDKeyedVectors
from .._base.progress import Progress, is_terminal
from .._encode import documents
from .._encode.lexicon import hint_for, tagged_keys
from .._text.delimited import Dialect
from .._text.documents import Documents
from .._text.listing import files_at
from .._text.tokenization import Tokenization
from .inputs import Result, documents_of, load
from .paths import check_output

PREVIEW_CHARACTERS = 120
SAME, QUANTISED = 0.99999, 0.9  # the least cosines between two vectors of one text, if only rounding or codes differ


def embed(arguments: Namespace) -> Result:
    paths = files_at(arguments.texts)
    check_output(arguments.output, tensors=True)
    if arguments.id is not None and not arguments.column:
        raise ValueError("`id` names a column of a table; name the text's with `column` too")
    source = documents_of(paths, arguments, arguments.id)
    wv, _ = load(arguments)
    previews: dict[Any, str] = {}

    def texts(progress: Progress) -> Iterator[Any]:
        for number, (key, text) in enumerate(source.texts(), 1):
            if key in previews:
                first = list(previews).index(key) + 1
                raise ValueError(f"texts {first} and {number} both have the id {key!r}; give each its own, or no `id`")
            previews[number if key is None else key] = _preview(text) if arguments.previews else ""
            progress.advance(number)
            yield text

    with Progress(np.inf, is_terminal(), desc="embedding", unit=" texts") as progress:
        matrix = wv.encode(texts(progress), spelling_size=arguments.spelling_size)
    if not len(matrix):
        raise ValueError(f"{arguments.texts} has no texts")
    stored = list(previews.values()) if arguments.previews else None
    columns = {"columns": arguments.column or [], "id_column": arguments.id, "dialect": source.dialect}
    extras = documents.Extras(stored, *_fingerprints(wv), columns, arguments.spelling_size, wv.tokenization.version)
    documents.write(arguments.output, list(previews), matrix, extras)
    n_empty = len(matrix) - int(np.count_nonzero(np.einsum("ij,ij->i", matrix, matrix)))
    return {"output": str(arguments.output), "texts": len(matrix), "empty": n_empty, "vector_size": matrix.shape[1]}


def search(arguments: Namespace) -> Result:
    extras, (wv, _) = documents.read_extras(arguments.documents), load(arguments)
    if extras.spelling_size is None:
        wv.tokenization = Tokenization(version=1)
    wv.tokenization = wv.tokenization._replace(version=min(wv.tokenization.version, extras.rules))
    (own, vocabulary), encode = _fingerprints(wv), partial(wv.encode, spelling_size=extras.spelling_size or 0)
    was_whitened_padded = extras.vocabulary is None and wv.lengths.max() < wv.vector_size  # for a file of version 1
    least = QUANTISED if wv.is_quantized or was_whitened_padded else SAME
    if extras.vocabulary not in (None, vocabulary) or not _agree(own, extras.fingerprint, least):
        raise ValueError(
            f"{arguments.documents} was not embedded with {arguments.model} as it is now; use the model of that time, "
            "or embed again"
        )
    with warnings.catch_warnings(record=True):
        query = encode([arguments.query])[0]
    hint = "" if query[: wv.vector_size].any() else hint_for(arguments.query, tagged_keys(wv.key_to_index))
    if hint or not query.any():
        raise ValueError(f"no word of the query {arguments.query!r} is in the vocabulary of {arguments.model}{hint}")
    texts = SDKeyedVectors.load_safetensors(arguments.documents)
    found = dict(texts.most_similar([query], topn=arguments.topn))
    shown: dict[Any, str] = {}
    if arguments.texts:
        columns, id_column, dialect = map(extras.columns.get, ("columns", "id_column", "dialect"))
        source = Documents(files_at(arguments.texts), columns or (), id_column, dialect=Dialect(*dialect or ()))
        by_id = ((number if key is None else key, text) for number, (key, text) in enumerate(source.texts(), 1))
        whole = {key: text for key, text in by_id if key in found}
        with warnings.catch_warnings(record=True):  # of texts with no known word
            now = dict(zip(whole, encode(list(whole.values())), strict=True))
        if odd := [key for key in found if key not in now or not _agree(now[key], texts[key], least**4)]:
            raise ValueError(f"text {odd[0]!r} of {arguments.texts} is gone or has changed; embed the texts again")
        shown = {key: _preview(text) for key, text in whole.items()}
    elif extras.previews is not None:
        if len(extras.previews) != len(texts):
            raise ValueError(f"{arguments.documents} is damaged: it does not have a preview for each text")
        shown = {key: extras.previews[texts.key_to_index[key]] for key in found}
    matches = [{"id": key, "score": score, "text": shown.get(key, "")} for key, score in found.items()]
    return {"query": arguments.query, "results": matches}


def _preview(text: str | list[Any]) -> str:
    start = text if isinstance(text, str) else " ".join(map(str, text[:PREVIEW_CHARACTERS]))
    return " ".join(start[:PREVIEW_CHARACTERS].split())


def _fingerprints(wv: SDKeyedVectors) -> tuple[np.ndarray, str]:
    """The vector of a text made of every other one of the first keys, and a digest that any update changes."""
    digest = hashlib.sha256("\n".join(map(str, wv.index_to_key)).encode("utf-8", "surrogatepass"))
    digest.update(np.rint(wv.expandos.get("count", [])).astype("<i8").data)
    return wv.encode([wv.index_to_key[:200:2]], spelling_size=0)[0], digest.hexdigest()


def _agree(first: np.ndarray, second: np.ndarray, least_cosine: float) -> bool:
    return len(first) == len(second) and (first @ second >= least_cosine or not (first.any() or second.any()))
