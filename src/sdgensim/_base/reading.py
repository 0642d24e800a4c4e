"""Opening a file to read, unpacked as its suffix says."""

import io
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import smart_open

from .files import compressing, is_compressed, suffix_of, with_retries
from .printing import listed

NOT_TEXT = (
    "It may be in another encoding, such as UTF-16, or be an archive, or be compressed with no suffix that says so. "
    "Save it as UTF-8, or unpack it"
)


class DamagedFileError(OSError, EOFError, ValueError):
    """A compressed file is damaged. It has three bases, since the decompressors do not agree on what to raise."""


@contextmanager
def reading(source: Any, encoding: str = "utf8", name: str | None = None) -> Iterator[io.BufferedReader]:
    """The bytes of a path, a URL or an open file, which stays open. One in text mode gives `encoding`."""
    with ExitStack() as stack:
        file, is_named, name = source, name is not None, name or name_of(source)
        if not hasattr(source, "read"):
            file = stack.enter_context(with_retries(lambda: smart_open.open(name, "rb", compression="disable")))
        if is_packed(name) and (is_named or file is not source or type(file) is io.BufferedReader):
            _refuse_lfs_pointer(file, name)
            file = stack.enter_context(
                compressing(_buffered(file, name), name, "rb") if is_compressed(name) else _only_member(file, name)
            )
            file = _buffered(file, name)
        file = file if type(file) is io.BufferedReader else _buffered(file, name, encoding)
        _refuse_lfs_pointer(file, name)
        yield file


def is_packed(name: str) -> bool:
    return is_compressed(name) or suffix_of(name) == ".zip"


def name_of(source: Any) -> str:
    return str(getattr(source, "name", "the open file")) if hasattr(source, "read") else os.fspath(source)


def _refuse_lfs_pointer(file: Any, name: str) -> None:
    if hasattr(file, "peek") and file.peek(1).startswith(b"version https://git-lfs.github.com/spec/"):
        raise ValueError(f"{name} is only a pointer to a file in Git LFS; run `git lfs pull` to get the file itself")


def _only_member(file: IO[bytes], name: str) -> IO[bytes]:
    try:
        archive = zipfile.ZipFile(file)
        members = [each for each in archive.namelist() if not each.endswith("/") and "/." not in f"/{each}"]
        if len(members) == 1:
            return archive.open(members[0])
    except (zipfile.BadZipFile, RuntimeError, ValueError) as error:
        raise DamagedFileError(f"{name} is no zip archive of one file; unpack it, and give the file inside") from error
    raise DamagedFileError(
        f"{name} is a zip archive of {len(members):,} files ({listed(members)}); unpack it, and give the file to read"
    )


def _buffered(file: IO[Any], name: str, encoding: str = "utf8") -> io.BufferedReader:
    """Wrap a file in a reader of its bytes. Closing the reader leaves the file open."""

    def read(size: int) -> bytes:
        try:
            data = file.read(size)
        except (DamagedFileError, MemoryError, UnicodeError):
            raise
        except Exception as error:
            raise DamagedFileError(
                f"{name} cannot be read to its end ({error}): it is cut off, damaged, or not compressed as its suffix "
                "says. Restore it from a copy, or rename it"
            ) from error
        return data.encode(encoding) if isinstance(data, str) else data

    return io.BufferedReader(FunctionReader(read))


class FunctionReader(io.RawIOBase):
    """The bytes that a function gives, which may be more than it was asked for."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read, self._rest = read, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._rest or self._read(len(buffer))
        size = min(len(data), len(buffer))
        buffer[:size], self._rest = data[:size], data[size:]
        return size
