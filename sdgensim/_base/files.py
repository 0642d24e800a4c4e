"""Opening files, wherever they are and however they are compressed."""

import os
from pathlib import Path
from typing import IO, Any

from gensim import utils

from .types import FilePath

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".lz4")


def open_binary(source: Any, mode: str) -> IO[bytes]:
    return utils.open(os.fspath(source) if isinstance(source, os.PathLike) else source, mode)


def is_compressed(path: FilePath) -> bool:
    return os.fspath(path).lower().endswith(COMPRESSED_SUFFIXES)


def local_file(path: FilePath) -> Path | None:
    """Where `path` leads, unless it is a URL, a device or something else that cannot be renamed over."""
    if "://" in os.fspath(path):
        return None
    given = Path(path).expanduser()
    return given.resolve() if given.is_file() or not given.exists() else None
