"""Reading a file by what it holds, whatever it is called."""

import io
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import smart_open
from smart_open.compression import compression_wrapper

from .files import with_retries

# How each kind of file starts.
COMPRESSIONS = {
    ".gz": rb"\x1f\x8b\x08",
    ".bz2": rb"BZh\d(1AY&SY|\x17rE8P)",
    ".xz": rb"\xfd7zXZ\0",
    ".zst": rb"\x28\xb5\x2f\xfd",
    ".lz4": rb"\x04\x22\x4d\x18",
}
ZIP = rb"PK(\x03\x04|\x05\x06)"
OTHER_ARCHIVES = {"tar": rb"(?s).{257}ustar(\0|  \0)", "7z": rb"7z\xbc\xaf", "RAR": rb"Rar!\x1a\x07"}
START_BYTES = 512


class DamagedFileError(OSError, EOFError, ValueError):
    """It is all three, since the decompressors do not agree on what to raise."""


@contextmanager
def reading(source: Any, encoding: str = "utf8", name: str | None = None) -> Iterator[io.BufferedReader]:
    """The unpacked bytes of a path, a URL or an open file, which stays open. One in text mode gives `encoding`."""
    with ExitStack() as stack:
        given, name = source, name or name_of(source)
        if not hasattr(source, "read"):
            path = os.fspath(source) if isinstance(source, os.PathLike) else source
            given = stack.enter_context(with_retries(lambda: smart_open.open(path, "rb", compression="disable")))
        file = given if type(given) is io.BufferedReader else _buffered(given, name, encoding)
        if re.match(ZIP, file.peek(START_BYTES)):
            file = _buffered(stack.enter_context(_only_member(given, name)), name, encoding)
        for suffix, start in COMPRESSIONS.items():
            if re.match(start, file.peek(START_BYTES)):
                unpacked = compression_wrapper(_buffered(file, name, encoding), "rb", suffix)
                file = _buffered(stack.enter_context(unpacked), name, encoding)
        for kind, start in OTHER_ARCHIVES.items():
            if re.match(start, file.peek(START_BYTES)):
                raise ValueError(f"{name} is a {kind} archive; unpack it, and give the file inside")
        yield file


def is_packed(start: bytes) -> bool:
    """Whether a file that starts so is compressed, or an archive."""
    return any(re.match(kind, start) for kind in (ZIP, *COMPRESSIONS.values(), *OTHER_ARCHIVES.values()))


def refuse_utf16(start: bytes, name: Any) -> None:
    """With no byte order mark it passes for UTF-8, but there is a NUL beside every space and line end."""
    if (n_nuls := start.count(0)) < 4:
        return
    n_spaces = start.count(b" ") + start.count(b"\n")
    n_paired = max(start.count(b" \0") + start.count(b"\n\0"), start.count(b"\0 ") + start.count(b"\0\n"))
    if 2 * n_paired > n_spaces > 1 or (len(start) >= 16 and 5 * n_nuls > 2 * len(start)):
        raise ValueError(
            f"{name} is not UTF-8 text: its NUL bytes show the encoding UTF-16 or UTF-32. Save it as UTF-8"
        )


def name_of(source: Any) -> str:
    """For messages."""
    return str(getattr(source, "name", "the open file") if hasattr(source, "read") else source)


def _only_member(file: IO[bytes], name: str) -> IO[bytes]:
    try:
        archive = zipfile.ZipFile(file)
        members = [each for each in archive.namelist() if not re.search(r"/$|(^|/)\.|^__MACOSX/", each)]
        if len(members) == 1:
            return archive.open(members[0])
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise DamagedFileError(f"{name} is a zip archive that cannot be opened ({error}); unpack it first") from error
    raise ValueError(
        f"{name} is a zip archive of {len(members)} files ({', '.join(members[:5])}); unpack it, and give one of them"
    )


def _buffered(file: IO[Any], name: str, encoding: str) -> io.BufferedReader:
    """Another file's bytes. Closing this one leaves that open."""

    def read(size: int) -> bytes:
        try:
            data = file.read(size)
        except (DamagedFileError, MemoryError):
            raise
        except Exception as error:
            raise DamagedFileError(
                f"{name} cannot be read to its end: it is cut off or damaged ({error}). Restore it from a copy"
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
