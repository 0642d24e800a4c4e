"""Vectors in files that other programs open: word2vec's format, by gensim's methods, and safetensors."""

from __future__ import annotations

from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from .._base.reading import name_of, reading
from .._base.types import FilePath
from .._formats import projector, word2vec
from .._formats.atomic import writing
from .._formats.vectors import Contents, Subwords
from .copies import assemble, falling_counts, note_dtype
from .keys import check_keys
from .subwords import warn_of_lost_ngrams

if TYPE_CHECKING:
    from ..keyedvectors import SDKeyedVectors


def save_word2vec_format(
    self: SDKeyedVectors,
    fname: FilePath | IO[bytes],
    fvocab: FilePath | None = None,
    binary: bool = False,
    total_vec: int | None = None,
    write_header: bool = True,
    prefix: str = "",
    append: bool = False,
    sort_attr: str = "count",
) -> None:
    """Write the padded vectors in word2vec's text or binary format.

    Parameters
    ----------
    fname : str or os.PathLike
        Where to write.
    fvocab, binary, total_vec, write_header, prefix, append, sort_attr
        As in gensim.
    """
    check_keys(self)
    warn_of_lost_ngrams(self, "word2vec's format")
    view = self.row_store.consistent_view()
    order = np.fromiter(sorted(self.key_to_index.values()), np.intp)
    if sort_attr in self.expandos:
        order = order[np.argsort(-self.expandos[sort_attr][order].astype(np.float64), kind="stable")]
    elif fvocab is not None:
        raise ValueError(f"cannot write `fvocab`: the keys have no attribute {sort_attr!r}")
    keys = word2vec.encode_keys([self.index_to_key[index] for index in order], prefix)
    with writing(fname, *([] if fvocab is None else [fvocab]), append=append) as [file, *count_files]:
        if write_header:
            word2vec.write_header(file, len(keys) if total_vec is None else total_vec, view.width)
        word2vec.write_vectors(file, keys, view.rows.select(order), view.width, binary)
        for count_file in count_files:
            word2vec.write_counts(count_file, keys, self.expandos[sort_attr][order])


def load_word2vec_format(
    cls: type[SDKeyedVectors],
    fname: Any,
    fvocab: Any = None,
    binary: bool | None = False,
    encoding: str = "utf8",
    unicode_errors: str = "strict",
    limit: int | None = None,
    datatype: DTypeLike = np.float32,
    no_header: bool | None = False,
    *,
    on_disk: bool = False,
) -> SDKeyedVectors:
    """Read word2vec's or GloVe's format, keeping each vector up to its last non-zero entry.

    Of a repeated key, the first vector is kept.

    Parameters
    ----------
    fname : str, os.PathLike or file
        The file, compressed or not.
    binary, no_header : bool or None
        As in gensim. With None, the content decides.
    fvocab, encoding, unicode_errors, limit, datatype
        As in gensim.
    on_disk : bool
        Keep the vectors in a temporary file and not in memory, which suits `shrink`. Look-ups are then slow.

    Returns
    -------
    SDKeyedVectors
        The vectors.
    """
    counts = word2vec.read_counts(fvocab, encoding, unicode_errors) if fvocab is not None else None
    with reading(fname, encoding) as file:
        reader = word2vec.VectorReader(file, name_of(fname), binary, encoding, unicode_errors, no_header)
        keys, rows = reader.read_all(datatype, limit, on_disk)
    count = falling_counts(len(keys)) if counts is None else np.array([counts.get(key, 0) for key in keys])
    result = assemble(cls, keys, rows, reader.width, {"count": count})
    note_dtype(result)
    result.add_lifecycle_event(
        "load_word2vec_format",
        msg=f"loaded {len(keys)} vectors from {fname}",
        binary=reader.binary,
        encoding=encoding,
    )
    return result


def intersect_word2vec_format(
    self: SDKeyedVectors,
    fname: Any,
    lockf: float = 0.0,
    binary: bool = False,
    encoding: str = "utf8",
    unicode_errors: str = "strict",
) -> None:
    """Take the vectors of the keys that we have from a file in word2vec's format.

    Parameters
    ----------
    fname : str, os.PathLike or file
        The file.
    lockf : float
        Those keys' `vectors_lockf`: 0 keeps training from changing them.
    binary, encoding, unicode_errors
        As in gensim.
    """
    shared: dict[str, np.ndarray] = {}
    store, numbers = self.row_store, self.key_to_index
    if self.has_integer_keys:  # the file has their decimal spellings
        numbers = {str(key): index for key, index in numbers.items()} | numbers
    with reading(fname, encoding) as file:
        reader = word2vec.VectorReader(file, name_of(fname), binary, encoding, unicode_errors)
        store.fitted(np.zeros((0, reader.width)))
        for keys, matrix in reader.batches(store.rows.dtype):
            shared |= {key: row.copy() for key, row in zip(keys, matrix, strict=True) if key in numbers}
    indices = np.array([numbers[key] for key in shared], np.intp)
    store.write(indices, store.fitted(np.reshape(list(shared.values()), (-1, reader.width))))
    self.vectors_lockf = np.resize(getattr(self, "vectors_lockf", 1), len(self)).astype(np.float32)
    self.vectors_lockf[indices] = lockf
    self.add_lifecycle_event("intersect_word2vec_format", msg=f"merged {len(shared)} vectors from {fname}")


def save_projector(self: SDKeyedVectors, vectors_path: FilePath, labels_path: FilePath) -> None:
    """Write the two TSV files that TensorFlow's Embedding Projector loads.

    Parameters
    ----------
    vectors_path, labels_path : str or os.PathLike
        For the padded rows, and for the keys, which it calls metadata. Tabs and line breaks in a key become escapes,
        and one that a spreadsheet would take for a formula gets an apostrophe in front.
    """
    warn_of_lost_ngrams(self, "the Embedding Projector")
    contents = contents_of(self)
    projector.write(vectors_path, labels_path, contents.keys, contents.rows, contents.width)


def contents_of(vectors: SDKeyedVectors) -> Contents:
    """With the n-grams, if there are any. The rows are no copy."""
    check_keys(vectors)
    view, keys, counts = vectors.row_store.consistent_view(), vectors.index_to_key, vectors.expandos.get("count")
    rows, counts = view.rows, None if counts is None else np.resize(counts, len(keys))
    # A row that is only reserved, or whose key was hidden, has no key to be found by.
    if not len(rows) == len(keys) == len(vectors.key_to_index) or list(vectors.key_to_index) != keys:
        named = np.array([index for index, key in enumerate(keys) if vectors.key_to_index.get(key) == index], np.intp)
        keys, rows, counts = (
            [keys[index] for index in named],
            rows.select(named),
            None if counts is None else counts[named],
        )
    subwords = None
    if hasattr(vectors, "ngrams"):
        subwords = Subwords(contents_of(vectors.ngrams), vectors.min_n, vectors.max_n, vectors.bucket)
    return Contents(keys, rows, view.width, counts, subwords, vectors.dims_in_order)


def from_contents(cls: type[SDKeyedVectors], contents: Contents, source: Any) -> SDKeyedVectors:
    """Without the n-grams."""
    expandos = {} if contents.counts is None else {"count": contents.counts}
    vectors = assemble(cls, contents.keys, contents.rows, contents.width, expandos, in_order=contents.in_order)
    if len(vectors.key_to_index) != len(contents.keys):
        raise ValueError(f"{source} cannot be loaded: it holds a key more than once")
    return vectors
