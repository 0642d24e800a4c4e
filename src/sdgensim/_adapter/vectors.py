"""gensim's plain vectors as our value and back, and the attributes that both kinds have."""

from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from gensim.models import KeyedVectors

from .._formats.hashed import unhashed
from .._store.contents import Contents
from .._store.keys import check_keys
from .._store.ragged import RaggedRows
from .._store.view import checked_matrix
from .._text.tokenization import Tokenization
from .protocols import Vectors

TOKENIZATION = "sdgensim_tokenization"  # the attribute of gensim's vectors that holds its record
Kind = TypeVar("Kind")


def contents_of_gensims(plain: KeyedVectors, *, leave_mapped: bool = False) -> Contents:
    keys, matrix = list(plain.index_to_key), plain.vectors
    check_keys(keys, plain.key_to_index, len(matrix))
    if leave_mapped and isinstance(matrix, np.memmap) and matrix.dtype.kind == "f":
        rows = RaggedRows.from_flat(np.asarray(matrix).ravel(), np.full(len(matrix), matrix.shape[1]))
    else:
        rows = RaggedRows.from_matrix(checked_matrix(matrix))
    is_hashed = getattr(plain, "bucket", 0)
    subwords = unhashed(keys, plain.vectors_ngrams, plain.min_n, plain.max_n, False) if is_hashed else None
    contents = Contents(keys, rows, matrix.shape[1] if len(matrix) else plain.vector_size, plain.expandos, subwords)
    record = getattr(plain, TOKENIZATION, None)
    return contents._replace(tokenization=Tokenization.from_record(record)) if record else contents


def to_gensims(contents: Contents, width: int) -> KeyedVectors:
    plain, numbers = KeyedVectors(width), contents.numbers()
    vars(plain).update(index_to_key=list(contents.keys), key_to_index=numbers, next_index=len(numbers))
    plain.vectors, plain.expandos = contents.rows.padded(width), dict(contents.attributes)
    if contents.tokenization != Tokenization():
        setattr(plain, TOKENIZATION, contents.tokenization.record(numbers))
    return plain


def lock_names(vectors: Any) -> list[str]:
    return [name for name in vars(vectors) if name.endswith("_lockf")]


def cover_locks(vectors: Vectors) -> None:
    """Where each key has a lock of its own, give new keys an open one."""
    for name in lock_names(vectors):
        if 1 < len(locks := getattr(vectors, name)) < (n_keys := len(vectors.index_to_key)):
            setattr(vectors, name, np.pad(locks, (0, n_keys - len(locks)), constant_values=1))


def reorder_locks(vectors: Vectors, order: np.ndarray, n_before: int) -> None:
    for name in lock_names(vectors):
        if len(locks := getattr(vectors, name)) == n_before:
            setattr(vectors, name, np.asarray(locks)[order])


def make_writable(vectors: Vectors) -> None:
    """Copy the small arrays that came read-only, as from a mapped file. The store does so for the rows, if need be."""
    vectors.expandos = {name: np.require(values, requirements="W") for name, values in vectors.expandos.items()}
    if getattr(vectors, "vectors_lockf", None) is not None:
        vectors.vectors_lockf = np.require(vectors.vectors_lockf, requirements="W")


class AssignedVectors(Generic[Kind]):
    """A model's `wv`. Vectors that are assigned to it are the user's own, whoever trained them."""

    if TYPE_CHECKING:  # without this method, Python reads the attribute straight from the model's `__dict__`

        def __get__(self, model: object, owner: type | None = None) -> Kind: ...

    def __set__(self, model: object, vectors: Any) -> None:
        if vectors is not vars(model).get("wv") and hasattr(vectors, "_store") and vectors._store.from_noise.any():
            vectors._known_in_order = vectors.dims_in_order
            vectors._store.mark_as_users()
        vars(model)["wv"] = vectors
