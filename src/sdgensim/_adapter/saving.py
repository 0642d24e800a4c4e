"""gensim's `save` and `load` over the records of `_formats.records`, and the record of vectors."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Collection, Iterator
from contextvars import ContextVar
from typing import IO, Any

import numpy as np
from gensim import utils
from gensim.models import Word2Vec
from gensim.models.fasttext import FastText, FastTextKeyedVectors

from .._base.files import is_mapped
from .._base.reading import name_of
from .._base.threads import Lock, with_value
from .._base.types import FilePath
from .._formats import pickles, records
from .._formats.records import Layout, Record
from .._formats.side_files import SupersededError
from .._formats.unpickling import UntrustedError
from .._store.keys import size_mismatch
from .._store.store import Store
from .._text.tokenization import Tokenization
from . import gensim_side_files
from .protocols import Saved, Vectors
from .vectors import make_writable

logger = logging.getLogger("sdgensim")

UNFINISHED = "_unfinished"  # the attribute that holds an object's record until its side files have been read
NESTED = "wv", "ngrams", "unmixed"  # the fields that hold objects with side files of their own
CACHES = "_ngram_state", "_ngrams_follow", "_fitted_view", "_encoder"  # the attributes of vectors that are not saved

TRUSTED = ContextVar("trusted", default=False)  # gensim's hook for side files cannot pass it on


def save(
    owner: Saved, target: FilePath | IO[bytes], separately: Collection[str] | None, sep_limit: int,
    ignore: Collection[str], protocol: int, lock: Lock,
) -> None:  # fmt: skip
    """Save one of our objects, with its large arrays in side files.

    `lock` is that of the word vectors. Without it, training might rotate the stores between two copies.
    """
    if "vectors" in ignore:
        raise ValueError("`ignore` cannot hold 'vectors': the file could not be loaded without them")
    options = {"separately": str(separately), "sep_limit": sep_limit, "ignore": ignore}
    owner.add_lifecycle_event("saving", fname_or_handle=str(target), **options)
    with lock:
        parts = list(parts_of(owner, separately, sep_limit, ignore))
    pickles.write(target, parts, protocol)


def parts_of(
    owner: Saved, separately: Collection[str] | None = None, sep_limit: int = 10 * 1024**2, ignore: Collection[str] = ()
) -> Iterator[pickles.Part]:
    """An object's record with the arrays that go to side files, and then those of our objects inside it."""
    record = owner.__getstate__()
    for section in (record, record["attributes"]):
        section.update({name: None for name in ignore if name in section})
    large = _large_arrays(record, owner._layout, owner.vector_size, sep_limit)
    yield pickles.Part(owner, record, large if separately is None else separately)
    for inner in (record[name] for name in NESTED if hasattr(record.get(name), "_store")):
        for part in parts_of(inner, None, sep_limit, ignore):  # as in gensim, a list does not speak for a model's `wv`
            yield part._replace(separately={*part.separately, *(separately or ())})


def load(source: FilePath | IO[bytes], mmap: Any, trusted: bool) -> Any:
    """The object that a file holds, with its side files."""
    logger.info("loading an object from %s", source)
    mmap = "r" if is_mapped(mmap) and mmap != "c" else mmap or None
    loaded = pickles.read(source, trusted)
    if isinstance(loaded, Word2Vec) and not {"wv", UNFINISHED} & vars(loaded).keys():
        raise AttributeError(  # gensim's kind of error for this
            f"{name_of(source)} was saved by a gensim older than 1.0, which gensim 4 cannot open either. Load it with "
            "gensim 3.8, and save it again from there"
        )
    if isinstance(source, str | os.PathLike):
        path = os.fspath(source)
        with with_value(TRUSTED, trusted):
            _load_specials(loaded, path, mmap, trusted)
        loaded.add_lifecycle_event("loaded", fname=path)
    elif _is_unfinished(loaded):
        raise ValueError("this file has side files, which an open file cannot lead to; load it by its path")
    return loaded


def as_ours(loaded: Any, theirs: type, convert: Callable[[Any], Any], cls: type) -> Any:
    """An object of gensim's class `theirs` as ours, or as `cls` if that is a user's subclass of ours.

    A subclass of gensim's, such as `Doc2Vec`, does more than ours, so it stays what it is.
    """
    if type(loaded) is not theirs:
        return loaded
    loaded = convert(loaded)
    if not issubclass(cls, FastText | FastTextKeyedVectors):
        loaded.__class__ = cls
    return loaded


def _load_specials(loaded: Any, path: str, mmap: Any, trusted: bool) -> None:
    is_compressed, name_side_file = utils.SaveLoad._adapt_by_suffix(path)
    try:
        if trusted:
            loaded._load_specials(path, mmap, is_compressed, name_side_file)
        else:
            gensim_side_files.read_into(loaded, path, mmap, is_compressed)
    except UntrustedError as error:
        raise pickles.refusal(path, error) from None


def set_state(owner: Saved, state: Record, restore: Callable[[Any, Record], None]) -> None:
    """Restore an object from its record, or leave that to `read_side_files` if it has side files."""
    record = (layout := owner._layout).upgraded(state)
    if record["side_files"] or any(_is_unfinished(record.get(name)) for name in NESTED):
        vars(owner)[UNFINISHED] = record
    else:
        attributes = layout.attributes(record).items()
        vars(owner).update({name: value for name, value in attributes if name not in (UNFINISHED, *CACHES)})
        restore(owner, record)


def read_side_files(owner: Saved, path: str, mmap: Any) -> None:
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


def record_of_vectors(wv: Vectors) -> Record:
    wv._check_keys()
    attributes = {name: value for name, value in vars(wv).items() if name not in CACHES}
    store, integer_keys = attributes.pop("_store"), attributes.pop("_has_integer_keys")
    attributes["expandos"] = dict(wv.expandos)  # which the end of a run in another thread changes
    rows = store.snapshot()
    return wv._layout.record(
        attributes,
        {"vectors": rows},
        vector_size=max(store.width, rows.longest),
        learned_width=store.learned_width,
        from_noise=store.from_noise,
        integer_keys=integer_keys,
        coding=records.coding_of(rows),
        tokenization=attributes.pop("tokenization", Tokenization()).record(wv.key_to_index),
    )


def restore_vectors(wv: Vectors, record: Record) -> None:
    """Put back the store and the derived fields, and check that all parts agree."""
    rows = records.saved_rows(record, "vectors")
    if rows is None:
        raise ValueError("the saved file is inconsistent: it has no vectors")
    width, learned_width, from_noise = record["vector_size"], record["learned_width"], record["from_noise"]
    wv._store = Store(rows, width, learned_width=learned_width, from_noise=from_noise)
    wv._has_integer_keys, wv.tokenization = record["integer_keys"], Tokenization.from_record(record["tokenization"])
    make_writable(wv)
    problem = size_mismatch(wv.index_to_key, wv.key_to_index, len(rows))
    if problem := "a vector is longer than `vector_size`" if rows.longest > width else problem:
        raise ValueError(f"the saved file is inconsistent: {problem}")


def attributes_of(original: utils.SaveLoad, but: set[str]) -> dict[str, Any]:
    """An object's attributes, without the notes that gensim's `save` makes for its `load`."""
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
