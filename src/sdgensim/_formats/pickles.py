"""gensim's kind of file: a pickle, with its large arrays in side files that can be mapped."""

import copyreg
import os
import pickle
from collections.abc import Collection, Sequence
from typing import IO, Any, NamedTuple

import numpy as np

from .._base.files import is_compressed, local_file
from .._base.reading import name_of, reading
from .._base.types import FilePath
from . import kinds, side_files, unpickling
from .atomic import AtomicSave, check_name, writing
from .records import Record


class Part(NamedTuple):
    """An object in the file, the record that stands for it, and the names in that which may go to side files."""

    owner: Any
    record: Record
    separately: Collection[str]


def write(target: FilePath | IO[bytes], parts: Sequence[Part], protocol: int) -> None:
    """Save the first part's owner, which holds the others."""
    check_name(target)
    if not isinstance(target, str | os.PathLike):
        _Pickler(target, protocol, parts).dump(parts[0].owner)
        return
    main = local_file(target)
    if main is None or is_compressed(target):
        with writing(target) as [file]:
            _Pickler(file, protocol, parts).dump(parts[0].owner)
        return
    with AtomicSave(target, main) as save, save.main_file() as file:
        for part in parts:
            _move_out(part, save)
        _Pickler(file, protocol, parts).dump(parts[0].owner)


def read(source: FilePath | IO[bytes], trusted: bool = False) -> Any:
    """The pickled object, without its side files. Only a `trusted` file can run code."""
    load = _load_trusted if trusted else unpickling.load
    try:
        if not isinstance(source, str | os.PathLike):
            return load(source)
        with reading(source) as file:
            kinds.refuse_other_kinds(file.peek(kinds.SIGNATURE_BYTES), source, kinds.PICKLE)
            return load(file)
    except unpickling.UntrustedError as error:
        raise refusal(source, error) from None
    except (EOFError, pickle.UnpicklingError) as error:
        raise ValueError(
            f"{source} is cut off, damaged or not written by save() ({error}). Restore it from a copy, or "
            "if it is compressed, give it that suffix; for word2vec's text or binary format, use load_word2vec_format"
        ) from error


def refusal(source: FilePath | IO[bytes], cause: Exception) -> unpickling.UntrustedError:
    return unpickling.UntrustedError(
        f"{name_of(source)} was not opened, since {cause}, and a pickle can run code that way. If you trust "
        "whoever made the file, pass `trusted=True`. For word2vec's format, use load_word2vec_format"
    )


def with_side_files(record: Record, main: FilePath, mmap: Any) -> Record:
    """The record with the arrays of its side files put back."""
    record = {**record, "attributes": dict(record["attributes"])}
    for name, suffix in record["side_files"].items():
        _section(record, name)[name] = side_files.read(main, suffix, mmap)
    return {**record, "side_files": {}}


def _section(record: Record, name: str) -> dict[str, Any]:
    return record if name in record else record["attributes"]


def _move_out(part: Part, save: AtomicSave) -> None:
    for name in sorted(part.separately):
        section = _section(part.record, name)
        is_plain = isinstance(array := section.get(name), np.ndarray) and not array.dtype.hasobject
        if is_plain and (side_file := save.side_file(name)):
            path, part.record["side_files"][name] = side_file
            np.save(path, section[name])
            section[name] = None


class _Pickler(pickle.Pickler):
    """Writes each part as its record, and NumPy's objects by names that every NumPy has."""

    def __init__(self, file: IO[bytes], protocol: int, parts: Sequence[Part]) -> None:
        super().__init__(file, protocol)
        self.records = {id(part.owner): part.record for part in parts}

    def reducer_override(self, obj: Any) -> Any:
        if id(obj) in self.records:
            return copyreg.__newobj__, (type(obj),), self.records[id(obj)]  # type: ignore[attr-defined]
        if type(obj) is np.ndarray:
            return np.ndarray, ((0,),), obj.__reduce__()[2]
        if isinstance(obj, np.generic) and obj.dtype.kind in "biufU" and obj.dtype != np.longdouble:
            return type(obj), (obj.item(),)
        return NotImplemented


def _load_trusted(file: IO[bytes]) -> Any:
    return _Unpickler(file, encoding="latin1").load()


class _Unpickler(pickle.Unpickler):
    """Lets NumPy 1 read the random generator that NumPy 2 wrote into a file of format 1."""

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        if module != "numpy.random._pickle" or np.lib.NumpyVersion(np.__version__).major > 1:
            return found
        # NumPy 1 names a bit generator by a string. NumPy 2 gives its class, and then the generator itself.
        if name == "__bit_generator_ctor":
            return lambda kind: found(kind) if isinstance(kind, str) else _Discarded()
        if name == "__randomstate_ctor":
            return lambda *arguments: found() if isinstance(arguments[0], _Discarded) else found(*arguments)
        return found


class _Discarded:
    """Takes the place of a bit generator whose state its `RandomState` repeats."""

    def __setstate__(self, state: Any) -> None:
        pass
