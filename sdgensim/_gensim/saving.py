"""The saved format: a gensim pickle that holds each store as two plain arrays.

A store named `vectors` is saved as `vectors` (its rows end to end) and `vectors_lengths`. An
array that went to a side file is missing from the state, and `side_files` has its file's suffix.
"""

from __future__ import annotations

import copyreg
import logging
import os
import pickle
import re
import secrets
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import IO, Any, ClassVar

import numpy as np
from gensim import utils

from .._base.files import FilePath, local_file, replacing
from .._store.ragged import RaggedRows

logger = logging.getLogger("sdgensim")

FORMAT_VERSION = 1
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".lz4")


class Persistent:
    """Saving and loading for the two public classes, ahead of gensim's `SaveLoad` in their bases."""

    _STORES: ClassVar[dict[str, str]]  # public name -> attribute
    _TRANSIENT: ClassVar[dict[str, Any]]  # attributes that are not saved -> their value after a load
    vector_size: int
    add_lifecycle_event: Any

    def _inconsistency(self) -> str | None:
        """What, if anything, makes the parts of this object disagree."""
        raise NotImplementedError

    def save(
        self,
        fname_or_handle: FilePath | IO[bytes],
        separately: Collection[str] | None = None,
        sep_limit: int = 10 * 1024**2,
        ignore: Collection[str] = frozenset(),
        pickle_protocol: int = utils.PICKLE_PROTOCOL,
    ) -> None:
        """Save to a path or an open binary file. If that fails, an earlier save at the path stays whole.

        The arguments are gensim's. Vectors go to a side file, which `load(mmap="r")` can map, when
        their padded matrix would have `sep_limit` entries or more; `sep_limit=0` always does that.
        Compressed files and open files hold everything themselves.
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
        if not isinstance(fname_or_handle, str | os.PathLike):
            _Pickler(fname_or_handle, pickle_protocol, ignore, None).dump(self)
            return
        target = local_file(fname_or_handle)
        sides = _SideFiles(target, separately, sep_limit) if target else None
        try:
            with replacing(fname_or_handle) as file:
                compressed = os.fspath(fname_or_handle).endswith(COMPRESSED_SUFFIXES)
                _Pickler(file, pickle_protocol, ignore, None if compressed else sides).dump(self)
        except Exception:  # after Ctrl-C the rename may have happened, so the next save tidies up instead
            if sides:
                sides.remove(ours=True)
            raise
        if sides:
            sides.remove(ours=False)

    @classmethod
    def load(cls, fname: FilePath | IO[bytes], mmap: str | None = None, **kwargs: Any) -> Any:
        """Load what `save` wrote. It is a pickle, which can run code: load only files that you trust."""
        try:
            if isinstance(fname, str | os.PathLike):
                return super().load(os.fspath(fname), mmap=mmap, **kwargs)  # type: ignore[misc]
            loaded = pickle.load(fname)
        except (EOFError, pickle.UnpicklingError, zlib.error) as error:
            raise ValueError(
                f"{fname} is cut off, damaged or not written by save() ({error}). Restore it from a copy; "
                "for word2vec's text or binary format, use load_word2vec_format"
            ) from error
        if "side_files" in vars(loaded) or "side_files" in vars(getattr(loaded, "wv", loaded)):
            raise ValueError("this file has side files, which an open file cannot lead to; load it by its path")
        return loaded

    def __getstate__(self) -> dict[str, Any]:
        if problem := self._inconsistency():
            raise ValueError(f"cannot save an inconsistent {type(self).__name__}: {problem}")
        state = {name: value for name, value in vars(self).items() if name not in self._TRANSIENT}
        for name, attribute in self._STORES.items():
            rows = state.pop(attribute)
            state[name] = None if rows is None else np.asarray(rows.flat())
            state[f"{name}_lengths"] = None if rows is None else rows.lengths.copy()
        return {**state, "format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format_version(state.pop("format_version", None))
        vars(self).update(self._TRANSIENT, **state)
        if "side_files" not in state:
            self._restore()

    def _save_specials(self, *_: Any) -> list[Any]:
        """gensim calls this when we are part of one of its objects; `__getstate__` then saves everything."""
        return []

    def _load_specials(self, fname: str, mmap: Any, *_: Any) -> None:
        if "side_files" in vars(self):
            for name, suffix in vars(self).pop("side_files").items():
                vars(self)[name] = _read_side_file(Path(f"{local_file(fname) or fname}{suffix}"), mmap)
            self._restore()
        elif mmap:
            logger.info("%s holds its own vectors, so they are read, not mapped; save it with sep_limit=0", fname)

    def _restore(self) -> None:
        for name, attribute in self._STORES.items():
            values, lengths = vars(self).pop(name, None), vars(self).pop(f"{name}_lengths", None)
            if values is not None and not _is_store(values, lengths):
                raise ValueError(f"the saved file is inconsistent: `{name}` does not match its lengths")
            vars(self)[attribute] = None if values is None else RaggedRows(np.ascontiguousarray(values), lengths)
        if problem := self._inconsistency():
            raise ValueError(f"the saved file is inconsistent: {problem}")


def check_format_version(version: Any) -> None:
    if not isinstance(version, int) or version < 1:
        raise ValueError("the saved file is damaged: it has no format version")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"the file has format version {version}, from a newer sdgensim; this one reads up to version "
            f"{FORMAT_VERSION}. Upgrade sdgensim"
        )


def _is_store(values: Any, lengths: Any) -> bool:
    return (
        isinstance(values, np.ndarray)
        and isinstance(lengths, np.ndarray)
        and values.ndim == lengths.ndim == 1
        and lengths.dtype == np.int32
        and values.dtype.kind == "f"
        and lengths.min(initial=0) >= 0
        and lengths.sum(dtype=np.int64) == len(values)
    )


def _read_side_file(path: Path, mmap: Any) -> np.ndarray:
    if not path.is_file():
        raise FileNotFoundError(f"the side file {path} is missing; copy it along with the main file")
    try:
        return np.load(path, mmap_mode=mmap)
    except (ValueError, EOFError) as error:
        raise ValueError(f"the side file {path} is cut off or damaged ({error}); restore it from a copy") from error


class _SideFiles:
    """The arrays beside a main file. Each save gives them new names, so that it never overwrites one in use."""

    def __init__(self, main: Path, names: Collection[str] | None, sep_limit: int) -> None:
        self.main, self.names, self.sep_limit = main, names or (), sep_limit
        self.token = secrets.token_hex(4)
        self.count = 0

    def move_out(self, owner: Persistent, state: dict[str, Any]) -> None:
        for name, array in list(state.items()):
            if not isinstance(array, np.ndarray) or array.dtype.hasobject:
                continue
            if name in owner._STORES:
                large = len(state[f"{name}_lengths"]) * owner.vector_size >= self.sep_limit
            else:
                large = array.size >= self.sep_limit and name[0] != "_" and not name.endswith("_lengths")
            if large or name in self.names:
                self.count += 1
                suffix = f".{name}.{self.token}-{self.count}.npy"
                with open(f"{self.main}{suffix}", "wb") as file:
                    np.save(file, state.pop(name))
                    file.flush()
                    os.fsync(file)
                state.setdefault("side_files", {})[name] = suffix

    def remove(self, ours: bool) -> None:
        """Delete the side files of this save, or those of all earlier ones."""
        pattern = re.compile(re.escape(self.main.name) + r"\.\w+\.([0-9a-f]{8})-\d+\.npy")
        for path in self.main.parent.glob("*.npy"):
            if (match := pattern.fullmatch(path.name)) and (match[1] == self.token) == ours:
                path.unlink()


class _Pickler(pickle.Pickler):
    """Applies `ignore` and side files to the saved state, leaving the live object alone."""

    def __init__(self, file: IO[bytes], protocol: int, ignore: Collection[str], sides: _SideFiles | None) -> None:
        super().__init__(file, protocol)
        self.ignore, self.sides = ignore, sides

    def dump(self, obj: Any) -> None:
        self.owners = [obj, getattr(obj, "wv", obj)]  # the ones that `_load_specials` will reach
        super().dump(obj)

    def reducer_override(self, obj: Any) -> Any:
        if not isinstance(obj, Persistent) or not any(obj is owner for owner in self.owners):
            return NotImplemented
        state = obj.__getstate__()
        state.update({name: None for name in self.ignore if name in state})
        if self.sides:
            self.sides.move_out(obj, state)
        return copyreg.__newobj__, (type(obj),), state  # type: ignore[attr-defined]
