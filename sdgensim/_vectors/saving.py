"""gensim's `save` and `load` over the records of `_formats.records`, and the record of vectors."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Collection, Iterator
from contextvars import ContextVar
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from gensim import utils
from gensim.models import KeyedVectors
from gensim.models.fasttext import FastText, FastTextKeyedVectors

from .._base.files import is_mapped
from .._base.threads import holding
from .._base.types import FilePath
from .._formats import pickles, records
from .._formats.records import Layout, Record
from .._formats.side_files import SupersededError
from .._store.ragged import RaggedRows
from .._store.store import Store
from .copies import rows_of, with_rows
from .keys import check_keys, miscount, unlock_attributes

if TYPE_CHECKING:
    from ..keyedvectors import SDKeyedVectors

logger = logging.getLogger("sdgensim")

UNFINISHED = "_unfinished"  # the attribute that holds an object's record until its side files have been read
NESTED = "wv", "ngrams"  # the fields that hold objects with side files of their own
CACHES = "ngram_cache", "ngrams_before_writes", "text_cache"  # the attributes of vectors that are not saved

TRUSTED = ContextVar("trusted", default=False)  # gensim's hook for side files cannot pass it on

# For each class of gensim's, the one that its files are loaded as, and the function that converts them.
REPLACEMENTS: dict[type, tuple[type, Callable[[Any, Any], Any]]] = {}


def save(
    self: Any,
    fname_or_handle: FilePath | IO[bytes],
    separately: Collection[str] | None = None,
    sep_limit: int = 10 * 1024**2,
    ignore: Collection[str] = frozenset(),
    pickle_protocol: int = utils.PICKLE_PROTOCOL,
) -> None:
    """Save to a path or an open binary file. Whatever happens, a path holds the earlier save or this one, whole.

    Parameters
    ----------
    fname_or_handle : str, os.PathLike or binary file
        Where to save. Compressed files and open files hold everything themselves, with no side files.
    separately : list of str, optional
        The attributes that go to side files, which `load(mmap="r")` can map into memory.
    sep_limit : int
        Without that list, vectors go to a side file if their padded matrix has this many entries. 0 always sends them
        there.
    ignore, pickle_protocol
        As in gensim.
    """
    if "vectors" in ignore:
        raise ValueError("`ignore` cannot hold 'vectors': the file could not be loaded without them")
    target = str(fname_or_handle)
    self.add_lifecycle_event(
        "saving", fname_or_handle=target, separately=str(separately), sep_limit=sep_limit, ignore=ignore
    )
    store = self.weight_stores.inputs if hasattr(self, "weight_stores") else self.row_store
    with store.lock:  # or else training might rotate the stores between two copies
        parts = list(parts_of(self, separately, sep_limit, ignore))
    pickles.write(fname_or_handle, parts, pickle_protocol)


def parts_of(
    owner: Any, separately: Collection[str] | None = None, sep_limit: int = 10 * 1024**2, ignore: Collection[str] = ()
) -> Iterator[pickles.Part]:
    """An object's record with the arrays that go to side files, and then those of our objects inside it."""
    record = owner.__getstate__()
    for section in (record, record["attributes"]):
        section.update({name: None for name in ignore if name in section})
    large = _large_arrays(record, layout_of(owner), owner.vector_size, sep_limit)
    yield pickles.Part(owner, record, large if separately is None else separately)
    for inner in (record[name] for name in NESTED if hasattr(record.get(name), "row_store")):
        for part in parts_of(inner, None, sep_limit, ignore):  # as in gensim, a list does not speak for a model's `wv`
            yield part._replace(separately={*part.separately, *(separately or ())})


def load(cls: Any, source: FilePath | IO[bytes], mmap: Any, trusted: bool) -> Any:
    """Whatever the file holds. One of gensim's own becomes ours, or `cls` if that is a user's subclass of it."""
    logger.info("loading %s object from %s", cls.__name__, source)
    mmap = "r" if is_mapped(mmap) and mmap != "c" else mmap or None
    loaded = pickles.read(source, trusted)
    if isinstance(source, str | os.PathLike):
        path = os.fspath(source)
        with holding(TRUSTED, trusted):
            loaded._load_specials(path, mmap, *cls._adapt_by_suffix(path))  # noqa: SLF001 - the object may be gensim's
        loaded.add_lifecycle_event("loaded", fname=path)
    elif _is_unfinished(loaded):
        raise ValueError("this file has side files, which an open file cannot lead to; load it by its path")
    if type(loaded) in REPLACEMENTS:
        ours, convert = REPLACEMENTS[type(loaded)]
        loaded = convert(ours, loaded)
        if issubclass(cls, ours) and not issubclass(cls, FastText | FastTextKeyedVectors):
            loaded.__class__ = cls
    elif any(isinstance(loaded, theirs) and not isinstance(loaded, ours) for theirs, (ours, _) in REPLACEMENTS.items()):
        logger.info("%s holds a %s, which does more than ours, so it stays gensim's", source, type(loaded).__name__)
    return loaded


def set_state(owner: Any, state: Record, restore: Callable[[Any, Record], None]) -> None:
    """A record that has side files waits for `load_specials`."""
    record = (layout := layout_of(owner)).upgraded(state)
    if record["side_files"] or any(_is_unfinished(record.get(name)) for name in NESTED):
        vars(owner)[UNFINISHED] = record
    else:
        attributes = layout.attributes(record).items()
        vars(owner).update({name: value for name, value in attributes if name not in (UNFINISHED, *CACHES)})
        restore(owner, record)


def save_specials(owner: Any, *_: Any) -> list[Any]:
    """gensim calls this when we are part of one of its objects; `__getstate__` then saves everything."""
    return []


def load_specials(owner: Any, path: str, mmap: Any, *_: Any) -> None:
    """Read the side files."""
    if mmap and not _is_unfinished(owner):
        logger.info("%s holds its own vectors, so they are read, not mapped; save it with sep_limit=0", path)
    missing = None
    while _is_unfinished(owner):
        try:
            _finish(owner, path, mmap)
        except SupersededError as error:
            if missing == (missing := str(error)):  # no new save has come
                raise
            newer = pickles.read(path, TRUSTED.get())
            owner.__class__, owner.__dict__ = type(newer), vars(newer)


def layout_of(owner: Any) -> Layout:
    if isinstance(owner, KeyedVectors):
        return records.SUBWORD_VECTORS if isinstance(owner, FastTextKeyedVectors) else records.VECTORS
    return records.SUBWORD_MODEL if isinstance(owner, FastText) else records.MODEL


def record_of_vectors(wv: SDKeyedVectors) -> Record:
    check_keys(wv)
    attributes = {name: value for name, value in vars(wv).items() if name not in CACHES}
    store, integer_keys = attributes.pop("row_store"), attributes.pop("has_integer_keys")
    attributes["expandos"] = dict(wv.expandos)  # which the end of a run in another thread changes
    rows = store.snapshot()
    return layout_of(wv).record(
        attributes,
        {"vectors": rows},
        vector_size=max(store.width, rows.longest),
        learned_width=store.learned_width,
        from_noise=store.from_noise,
        integer_keys=integer_keys,
        coding=records.coding_of(rows),
    )


def restore_vectors(wv: SDKeyedVectors, record: Record) -> None:
    """Put back the store and the derived fields, and check that all parts agree."""
    rows = records.saved_rows(record, "vectors")
    if rows is None:
        raise ValueError("the saved file is inconsistent: it has no vectors")
    width, learned_width, from_noise = record["vector_size"], record["learned_width"], record["from_noise"]
    wv.row_store = Store(rows, width, learned_width=learned_width, from_noise=from_noise)
    wv.has_integer_keys = record["integer_keys"]
    if isinstance(wv, FastTextKeyedVectors):
        wv.__dict__.setdefault("vectors_vocab_lockf", np.ones(1, np.float32))
    unlock_attributes(wv)
    if problem := "a vector is longer than `vector_size`" if rows.longest > width else miscount(wv):
        raise ValueError(f"the saved file is inconsistent: {problem}")


def vectors_from_gensim(cls: type[SDKeyedVectors], original: KeyedVectors) -> SDKeyedVectors:
    check_keys(original)
    matrix = original.vectors
    if isinstance(matrix, np.memmap) and matrix.dtype.kind == "f":  # left in its file, unread
        rows = RaggedRows.from_flat(np.asarray(matrix).ravel(), np.full(len(matrix), matrix.shape[1]))
    else:
        rows = rows_of(original)
    wv = with_rows(cls, original, rows, matrix.shape[1] if len(matrix) else original.vector_size)
    wv.__dict__.update(attributes_of(original, but={"vectors", "vector_size", "norms", "expandos"}))
    return wv


def attributes_of(original: utils.SaveLoad, but: set[str]) -> dict[str, Any]:
    """Without the notes that gensim's `save` makes for its `load`."""
    return {name: value for name, value in vars(original).items() if name not in but and not name.startswith("__")}


def _large_arrays(record: Record, layout: Layout, width: int, sep_limit: int) -> list[str]:
    """gensim's rule for side files, with a store counted as its padded matrix."""
    sizes = {name: len(record[f"{name}_lengths"]) * width for name in layout.stores if record[name] is not None}
    attributes = layout.attributes(record).items()
    sizes |= {name: value.size for name, value in attributes if isinstance(value, np.ndarray) and name[0] != "_"}
    return [name for name, size in sizes.items() if size >= sep_limit and name not in layout.derived]


def _is_unfinished(loaded: Any) -> bool:
    return UNFINISHED in getattr(loaded, "__dict__", ())


def _finish(loaded: Any, path: str, mmap: Any) -> None:
    record = vars(loaded).pop(UNFINISHED)
    for name in NESTED:
        if _is_unfinished(record.get(name)):
            _finish(record[name], path, mmap)
    loaded.__setstate__(pickles.with_side_files(record, path, mmap))
