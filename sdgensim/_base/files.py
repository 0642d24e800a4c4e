"""Opening files, and writing one so that a failure leaves the earlier one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from gensim import utils

FilePath = str | os.PathLike[str]


def open_binary(source: Any, mode: str) -> IO[bytes]:
    return utils.open(os.fspath(source) if isinstance(source, os.PathLike) else source, mode)


def local_file(path: FilePath) -> Path | None:
    """Where `path` leads, unless it is a URL, a device or something else that cannot be renamed over."""
    if "://" in os.fspath(path):
        return None
    given = Path(path).expanduser()
    return given.resolve() if given.is_file() or not given.exists() else None


@contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """A binary file, compressed as its name says, that takes the place of `path` once it is complete."""
    target = local_file(path)
    if target is None:
        with open_binary(path, "wb") as file:
            yield file
        return
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    draft = target.with_name(f".{secrets.token_hex(4)}.draft{Path(path).suffix}")
    try:
        with open_binary(draft, "wb") as file:
            yield file
        with draft.open("r+b") as written:
            os.fsync(written)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
