"""The side files of an untrusted file of gensim's.

gensim's hook `_load_specials` reads them, some as pickles, and then upgrades an object that an old version saved. Here
the arrays are read first. The hook still runs for its upgrades, but it has no way to learn the name of any file.
"""

from typing import Any, NoReturn
from zipfile import BadZipFile

import numpy as np
from gensim.utils import SaveLoad

from .._formats.unpickling import ARRAYS, NESTED, UntrustedError, names_in


def read_into(owner: Any, main: str, mmap: Any, is_compressed: bool) -> None:
    """Read the side files that gensim's notes on an object name.

    Our own classes have no such notes, and read their side files safely in a hook of their own.
    """
    hook, attributes = type(owner)._load_specials, vars(owner)
    nested, arrays = names_in(attributes, NESTED), names_in(attributes, ARRAYS)
    attributes.update({note: [] for note in (NESTED, ARRAYS) if note in attributes})  # which also ends any circle
    for name in nested:
        if not isinstance(attributes.get(name), SaveLoad):
            raise ValueError(f"{main} is damaged: its {name!r:.60} is no model")
        read_into(attributes[name], f"{main}.{name}", mmap, is_compressed)
    for name in arrays:
        attributes[name] = _array(f"{main}.{name}.{'npz' if is_compressed else 'npy'}", mmap, is_compressed)
    hook(owner, main, mmap, is_compressed, _no_path)


def _no_path(*_: Any) -> NoReturn:
    raise UntrustedError("it asks gensim to open a side file")


def _array(path: str, mmap: Any, is_compressed: bool) -> np.ndarray:
    if is_compressed and mmap:
        raise OSError(f"{path} is compressed, so it cannot be mapped; leave out `mmap`")
    try:
        if mmap:
            return np.lib.format.open_memmap(path, mmap)
        with open(path, "rb") as file:
            return np.asarray(np.lib.npyio.NpzFile(file)["val"]) if is_compressed else np.lib.format.read_array(file)
    except (ValueError, KeyError, EOFError, BadZipFile) as error:
        raise ValueError(f"the side file {path} is cut off or damaged ({error}); restore it from a copy") from error
