"""Writing a file so that a failure leaves the earlier one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from .._base.files import local_file, open_binary
from .._base.types import FilePath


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
