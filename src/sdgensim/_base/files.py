"""Where a path leads, and opening it to write."""

import gzip
import io
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, TypeVar
from urllib.parse import urlsplit

import smart_open
from smart_open.compression import compression_wrapper, get_supported_extensions

from .types import FilePath

OPEN_FILES_STAY = os.name == "nt"  # Windows neither replaces nor deletes a file that is open or mapped
PATIENCE_SECONDS = 10
MOST_LINKS = 40  # followed one after another, as in Linux

_DESCRIPTORS = re.compile(r"/dev/fd|/proc/\d+(/task/\d+)?/fd")

Result = TypeVar("Result")


def with_retries(action: Callable[[], Result]) -> Result:
    """Open or replace a file. Windows refuses either while another program is doing the other."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return action()
        except PermissionError as error:
            if not OPEN_FILES_STAY:
                raise
            if time.monotonic() > deadline:
                raise PermissionError(f"{error}. If a program has that file open, close it there") from error
            time.sleep(0.05)


@contextmanager
def open_to_write(target: FilePath, *, append: bool = False) -> Iterator[IO[bytes]]:
    """Open a file to write, compressed as its suffix says."""
    if suffix_of(target) == ".zip" and not is_compressed(target):
        raise ValueError(f"cannot write {target}: zip archives are only read; end the name in .gz")
    with (
        smart_open.open(os.fspath(target), "ab" if append else "wb", compression="disable") as raw,
        compressing(raw, os.fspath(target)) as file,
    ):
        yield file


def compressing(file: IO[bytes], name: str, mode: str = "wb") -> Any:
    if not is_compressed(name):
        return nullcontext(file)
    if (suffix := suffix_of(name)) == ".gz" and mode == "wb":
        return gzip.GzipFile("", "wb", fileobj=file, mtime=0)  # with no name or time, equal content gives equal bytes
    try:
        return compression_wrapper(file, mode, suffix)
    except (ImportError, ValueError) as error:
        raise ImportError(
            f"{name} has no codec for {suffix}; install 'smart_open[{suffix[1:]}]', or use .gz"
        ) from error


class _Scratch(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            place = tempfile.gettempdir()
            raise OSError(
                f"a temporary file has no room in {place} ({error.strerror}); set TMPDIR to another"
            ) from error


def temporary_file() -> io.BufferedRandom:
    """A temporary file with no name. If it cannot grow, the error says where it lies."""
    with tempfile.TemporaryFile() as file:
        return io.BufferedRandom(_Scratch(os.dup(file.fileno()), "r+"))


def is_mapped(mmap: Any) -> bool:
    """Say whether a loader's `mmap` argument asks for a mapping. No file is ever written through one."""
    if mmap not in (None, False, True, "r", "c"):
        raise ValueError(f"`mmap` must be None or 'r', not {mmap!r}; mapped vectors can be changed, but only in memory")
    return bool(mmap)


def is_compressed(path: FilePath) -> bool:
    return suffix_of(path) in get_supported_extensions()


def suffix_of(path: FilePath) -> str:
    """The suffix in lower case. That of a URL stands before its query, as smart_open has it."""
    name = os.fspath(path)
    has_query = re.match(r"https?://.*[?#]|s3\w?://.*\?versionId=", name)
    return Path(urlsplit(name).path if has_query else name).suffix.lower()


def link_chain(path: FilePath) -> list[Path]:
    """A local path, and then each one that its symbolic links lead to. It is empty for a remote URL."""
    name = os.fspath(path).removeprefix("file://")
    if "://" in name:
        return []
    chain, hop = [], Path(name).expanduser()
    for _ in range(MOST_LINKS):
        chain.append(hop := Path(os.path.realpath(hop.parent), hop.name))
        if not hop.is_symlink():
            return chain
        hop = hop.parent / os.readlink(hop)
    raise OSError(f"{path} is a symbolic link that leads in a circle")


def descriptor(path: FilePath) -> int | None:
    """The number of the open file that a path such as /dev/stdout stands for."""
    numbered = (hop for hop in link_chain(path) if _DESCRIPTORS.fullmatch(hop.parent.as_posix()) and hop.name.isdigit())
    return next((int(hop.name) for hop in numbered), None)


def local_file(path: FilePath) -> Path | None:
    """Where `path` leads, unless it is remote, a device or something else that cannot be renamed over."""
    chain = link_chain(path)
    if not chain or descriptor(path) is not None:
        return None
    return chain[-1] if chain[-1].is_file() or not chain[-1].exists() else None
