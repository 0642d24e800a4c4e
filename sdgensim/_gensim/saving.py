"""gensim's `save` and `load`, over the records of `_formats.records`."""

from __future__ import annotations

import logging
import os
from collections.abc import Collection
from typing import IO, Any, ClassVar

import numpy as np
from gensim import utils
from gensim.models import KeyedVectors, Word2Vec

from .._base.types import FilePath
from .._formats import pickles, records, tensors
from .._formats.records import Layout, Record
from .._formats.side_files import SupersededError
from .._store.padded import checked_matrix
from .._store.ragged import RaggedRows
from .._store.store import Store
from .._train.growth import CovarianceStats
from .._train.weights import Weights
from .keys import check_keys, miscount
from .model import WeightedModel
from .vectors import StoredVectors, rows_of, unlock_attributes, with_rows

logger = logging.getLogger("sdgensim")

UNFINISHED = "_unfinished"  # the attribute that holds an object's record until its side files have been read
NESTED = "wv", "ngrams"  # the fields that hold objects with side files of their own

_REPLACEMENTS: dict[type, Any] = {}  # for each class of gensim's, the one that its files are loaded as


class Saved(utils.SaveLoad):
    """What models and vectors have in common. Each gives `__getstate__` and `_restore`."""

    _LAYOUT: ClassVar[Layout]

    def __init_subclass__(cls, replaces: type | None = None) -> None:
        if replaces is not None:
            _REPLACEMENTS[replaces] = cls

    def save(
        self,
        fname_or_handle: FilePath | IO[bytes],
        separately: Collection[str] | None = None,
        sep_limit: int = 10 * 1024**2,
        ignore: Collection[str] = frozenset(),
        pickle_protocol: int = utils.PICKLE_PROTOCOL,
    ) -> None:
        """Save to a path or an open binary file. Whatever happens, a path holds the earlier save or this one, whole.

        The arguments are gensim's. Unless `separately` lists others, the vectors go to a side file, which
        `load(mmap="r")` can map, when their padded matrix would have `sep_limit` entries or more; `sep_limit=0`
        always does that. Compressed files and open files hold everything themselves.
        """
        if "vectors" in ignore:
            raise ValueError("`ignore` cannot hold 'vectors': the file could not be loaded without them")
        self.add_lifecycle_event(
            "saving",
            fname_or_handle=str(fname_or_handle),
            separately=str(separately),
            sep_limit=sep_limit,
            ignore=ignore,
        )
        parts = []
        for owner, layout in self._parts():
            record = owner.__getstate__()
            for section in (record, record["attributes"]):
                section.update({name: None for name in ignore if name in section})
            names = set(separately or ())
            if separately is None or owner is not self:  # as in gensim, a list does not speak for a model's `wv`
                names.update(_large_arrays(record, layout, owner.vector_size, sep_limit))
            parts.append(pickles.Part(owner, record, names))
        pickles.write(fname_or_handle, parts, pickle_protocol)

    @classmethod
    def load(cls, fname: FilePath | IO[bytes], mmap: str | None = None) -> Any:
        """Load what `save` wrote. It is a pickle, which can run code: load only files that you trust."""
        logger.info("loading %s object from %s", cls.__name__, fname)
        loaded = pickles.read(fname)
        if isinstance(fname, str | os.PathLike):
            path = os.fspath(fname)
            loaded._load_specials(path, mmap, *cls._adapt_by_suffix(path))  # noqa: SLF001 - it may be gensim's own
            loaded.add_lifecycle_event("loaded", fname=path)
        elif _unfinished(loaded):
            raise ValueError("this file has side files, which an open file cannot lead to; load it by its path")
        if ours := _REPLACEMENTS.get(type(loaded)):
            converted = ours._converted(loaded)  # noqa: SLF001
            converted.__class__ = cls if issubclass(cls, ours) and cls._LAYOUT is ours._LAYOUT else ours  # noqa: SLF001
            return converted
        if isinstance(loaded, tuple(_REPLACEMENTS)) and not isinstance(loaded, Saved):
            logger.warning(
                "%s holds a %s, which does more than ours and is left as it is", fname, type(loaded).__name__
            )
        return loaded

    @classmethod
    def _converted(cls, original: Any) -> Any:
        """From the class of gensim's that this one replaces."""
        raise NotImplementedError

    def __setstate__(self, state: Record) -> None:
        record = self._LAYOUT.upgraded(state)
        if record["side_files"] or any(_unfinished(record.get(name)) for name in NESTED):
            self.__dict__[UNFINISHED] = record
        else:
            self.__dict__.update(self._LAYOUT.attributes(record))
            self._restore(record)

    def _restore(self, record: Record) -> None:
        """Put back the stores and the derived fields, and check that all parts agree."""
        raise NotImplementedError

    def _parts(self) -> list[tuple[Any, Layout]]:
        """The objects in a saved file that may have side files."""
        return [(self, self._LAYOUT)]

    def _save_specials(self, *_: Any) -> list[Any]:
        """gensim calls this when we are part of one of its objects; `__getstate__` then saves everything."""
        return []

    def _load_specials(self, fname: str, mmap: Any, *_: Any) -> None:
        if mmap and not _unfinished(self):
            logger.info("%s holds its own vectors, so they are read, not mapped; save it with sep_limit=0", fname)
        while _unfinished(self):
            try:
                _finish(self, fname, mmap)
            except SupersededError:
                newer = pickles.read(fname)
                self.__class__, self.__dict__ = type(newer), vars(newer)


class SavedVectors(Saved, StoredVectors):
    _LAYOUT = records.VECTORS

    @classmethod
    def load(cls, fname: FilePath | IO[bytes], mmap: str | None = None) -> Any:
        """Load what `save` or `save_safetensors` wrote. The first is a pickle: load only files that you trust."""
        return cls.load_safetensors(fname) if tensors.is_safetensors(fname) else super().load(fname, mmap)

    @classmethod
    def _converted(cls, original: KeyedVectors) -> SavedVectors:
        check_keys(original)
        matrix = original.vectors
        if isinstance(matrix, np.memmap) and matrix.dtype.kind == "f":  # left in its file, unread
            rows = RaggedRows.from_flat(np.asarray(matrix).ravel(), np.full(len(matrix), matrix.shape[1]))
        else:
            rows = rows_of(original)
        vectors = with_rows(cls, original, rows, matrix.shape[1] if len(matrix) else original.vector_size)
        vectors.__dict__.update(_attributes_of(original, but={"vectors", "vector_size", "norms", "expandos"}))
        return vectors

    def __getstate__(self) -> Record:
        check_keys(self)
        attributes = dict(vars(self))
        store, integer_keys = attributes.pop("row_store"), attributes.pop("has_integer_keys")
        attributes["expandos"] = dict(self.expandos)  # which the end of a run in another thread changes
        rows = store.snapshot()
        return self._LAYOUT.record(
            attributes,
            {"vectors": rows},
            vector_size=max(store.width, rows.longest),
            learned_width=store.learned_width,
            from_noise=store.from_noise,
            integer_keys=integer_keys,
            coding=records.coding_of(rows),
        )

    def _restore(self, record: Record) -> None:
        rows = records.saved_rows(record, "vectors")
        if rows is None:
            raise ValueError("the saved file is inconsistent: it has no vectors")
        width, learned_width, from_noise = record["vector_size"], record["learned_width"], record["from_noise"]
        self.row_store = Store(rows, width, learned_width=learned_width, from_noise=np.array(from_noise))
        self.has_integer_keys = record["integer_keys"]
        unlock_attributes(self)
        if problem := "a vector is longer than `vector_size`" if rows.longest > width else miscount(self):
            raise ValueError(f"the saved file is inconsistent: {problem}")


class SavedModel(Saved, WeightedModel):
    _LAYOUT = records.MODEL

    @classmethod
    def load(cls, fname: FilePath | IO[bytes], mmap: str | None = None, rethrow: bool = False) -> Any:
        """Load what `save` wrote. It is a pickle, which can run code: load only files that you trust."""
        if tensors.is_safetensors(fname):
            raise ValueError(f"{fname} holds vectors and no model; open it with SDKeyedVectors.load")
        loaded = super().load(fname, mmap)
        if not isinstance(loaded, Word2Vec):  # gensim's kind of error for this
            raise AttributeError(f"{fname} holds a {type(loaded).__name__}, not a model; use that class's load()")
        return loaded

    @classmethod
    def _converted(cls, original: Word2Vec) -> SavedModel:
        """Its width becomes the ceiling, and its rows count as the user's own."""
        wv = original.wv if isinstance(original.wv, Saved) else _REPLACEMENTS[KeyedVectors]._converted(original.wv)  # noqa: SLF001
        model = cls(vector_size=wv.vector_size)
        outputs = {"syn1neg": "contexts", "syn1": "nodes"}
        model.__dict__.update(
            _attributes_of(original, but={"vector_size", "layer1_size", "callbacks", *outputs}), wv=wv
        )
        model.corpus_count, model.corpus_total_words = model.corpus_count or 0, model.corpus_total_words or 0
        if not isinstance(model.random, np.random.RandomState):  # as gensim leaves a file of version 3
            model.random = np.random.RandomState(model.seed)
        model._weights.inputs, model._known_keys = wv.row_store, list(wv.index_to_key)
        for name, role in outputs.items():
            if (matrix := getattr(original, name, None)) is not None:
                rows = RaggedRows.from_matrix(checked_matrix(matrix, np.float32), np.full(len(matrix), wv.vector_size))
                setattr(model._weights, role, Store(rows, wv.vector_size))
        return model

    def __getstate__(self) -> Record:
        self._follow_keys()
        weights = self._weights
        attributes = dict(vars(self))
        random = attributes.pop("random")
        for rebuilt in ("_weights", "_known_keys", "_call", "_spelt", "cum_table", "load"):
            attributes.pop(rebuilt, None)
        stores = {"syn1neg": weights.contexts, "syn1": weights.nodes}
        return self._LAYOUT.record(
            attributes,
            {name: None if store is None else store.snapshot() for name, store in stores.items()},
            ceiling=weights.ceiling,
            evidence=weights.evidence.moments.copy(),
            random=records.plain_generator(random),
        )

    def _restore(self, record: Record) -> None:
        def store(name: str) -> Store | None:
            rows = records.saved_rows(record, name)
            if rows is not None and rows.dtype != np.float32:
                raise ValueError(f"the saved file is inconsistent: `{name}` does not hold float32")
            return None if rows is None else Store(rows, self.vector_size)

        inputs = (self.wv if isinstance(self.wv, StoredVectors) else self._VECTORS_CLASS(0)).row_store
        evidence = CovarianceStats(np.array(record["evidence"]))
        self._weights = Weights(inputs, store("syn1neg"), store("syn1"), evidence, record["ceiling"])
        self.random = records.restored_generator(record["random"])
        self.__dict__.update(cum_table=None, load=utils.call_on_class_only)
        self._known_keys = list(self.wv.index_to_key[: len(self._weights.contexts or self.wv)])
        if self._weights.contexts is not None:
            if len(self._weights.contexts) > len(self.wv):
                raise ValueError("the saved file is inconsistent: `syn1neg` has more rows than there are words")
            self.make_cum_table()
        if inputs.learned_width:  # in the middle of an epoch, the stores were copied one after another
            self._weights.refresh(max(inputs.width, self._weights.longest))

    def _parts(self) -> list[tuple[Any, Layout]]:
        return super()._parts() + (self.wv._parts() if isinstance(self.wv, SavedVectors) else [])  # noqa: SLF001


def _large_arrays(record: Record, layout: Layout, width: int, sep_limit: int) -> list[str]:
    """gensim's rule for side files, with a store counted as its padded matrix."""
    sizes = {name: len(record[f"{name}_lengths"]) * width for name in layout.stores if record[name] is not None}
    attributes = layout.attributes(record).items()
    sizes |= {name: value.size for name, value in attributes if isinstance(value, np.ndarray) and name[0] != "_"}
    return [name for name, size in sizes.items() if size >= sep_limit and name not in layout.derived]


def _attributes_of(original: utils.SaveLoad, but: set[str]) -> dict[str, Any]:
    """Without the notes that gensim's `save` makes for its `load`."""
    return {name: value for name, value in vars(original).items() if name not in but and not name.startswith("__")}


def _unfinished(loaded: Any) -> bool:
    return isinstance(loaded, Saved) and UNFINISHED in vars(loaded)


def _finish(loaded: Saved, fname: str, mmap: Any) -> None:
    record = loaded.__dict__.pop(UNFINISHED)
    for name in NESTED:
        if _unfinished(record.get(name)):
            _finish(record[name], fname, mmap)
    loaded.__setstate__(pickles.with_side_files(record, fname, mmap))
