"""New vectors from keys and rows, or from other vectors."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from gensim.models import KeyedVectors

from .._store.ragged import RaggedRows
from .._store.rows import Rows
from .._store.view import checked_matrix
from .keys import check_keys, note_keys

Vectors = TypeVar("Vectors", bound=KeyedVectors)


def assemble(
    cls: Callable[[int], Vectors],
    keys: Sequence[Any],
    rows: Rows,
    width: int,
    expandos: dict[str, np.ndarray],
    *,
    in_order: bool = False,
) -> Vectors:
    """New vectors that take `rows` as their own, and copy the rest."""
    vectors = cls(width)
    vectors.row_store.replace(rows)
    _set_vocabulary(vectors, keys, expandos)
    note_keys(vectors, keys)
    if in_order:
        vectors.known_in_order = True
    return vectors


def note_dtype(vectors: KeyedVectors) -> None:
    """Call it where the rows have the type that the user chose. Look-ups then give that, as gensim's do."""
    if vectors.row_store.rows.dtype == np.float16:
        vectors.gives_halves = True


def rows_of(vectors: KeyedVectors) -> RaggedRows:
    """A copy of the rows of any gensim vectors."""
    check_keys(vectors)
    if hasattr(vectors, "row_store"):
        return RaggedRows.copy_of(vectors.row_store.rows)
    return RaggedRows.from_matrix(checked_matrix(vectors.vectors))


def with_rows(cls: Callable[[int], Vectors], vectors: KeyedVectors, rows: Rows, width: int) -> Vectors:
    """New vectors with the keys, attributes and locks of any gensim vectors, and other rows."""
    result = assemble(
        cls, vectors.index_to_key, rows, width, vectors.expandos, in_order=getattr(vectors, "dims_in_order", False)
    )
    if getattr(vectors, "gives_halves", True):
        note_dtype(result)
    if hasattr(vectors, "vectors_lockf"):
        result.vectors_lockf = np.array(vectors.vectors_lockf)
    return result


def plain_copy(vectors: KeyedVectors, width: int | None) -> KeyedVectors:
    check_keys(vectors)
    view = vectors.row_store.consistent_view()
    plain = KeyedVectors(view.width if width is None else int(width))
    plain.vectors = view.rows.padded(plain.vector_size)
    _set_vocabulary(plain, vectors.index_to_key, vectors.expandos)
    return plain


def falling_counts(n_keys: int) -> np.ndarray:
    """What gensim makes up for keys without counts, so that an export keeps their order."""
    return np.arange(n_keys, 0, -1)


def _set_vocabulary(target: KeyedVectors, keys: Sequence[Any], expandos: dict[str, np.ndarray]) -> None:
    target.index_to_key = list(keys)
    target.key_to_index = dict(zip(keys, range(len(keys)), strict=True))
    target.key_to_index.pop(None, None)  # of reserved rows
    target.next_index = len(target.key_to_index)
    target.expandos = {name: copy.copy(values) for name, values in expandos.items()}
    target.allocate_vecattrs()
