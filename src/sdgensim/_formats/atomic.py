"""Writing a file so that whatever happens, the path holds the earlier one or the new one, whole.

A save writes into a hidden folder beside its target, and renames the main file last. It holds a lock of its own
meanwhile, which tells later saves that the folder is not the remains of a killed one. No save waits for another,
so one may also start in a signal handler in the middle of the next. Where there are no locks, saves are as safe,
but what a killed one left stays.
"""

from __future__ import annotations

import errno
import glob
import io
import os
import secrets
import shutil
import stat
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from filelock import FileLock

from .._base.files import compressing, descriptor, is_compressed, local_file, open_to_write, with_retries
from .._base.reading import name_of
from .._base.types import FilePath
from . import side_files

LONGEST_NAME = 255  # bytes
NO_LOCK = OSError, NotImplementedError  # it is held, or the file system has no locks, as some network mounts do not


def check_writable(path: FilePath) -> None:
    """Raise now what writing to `path` would raise later, by starting a save and dropping it."""
    _check_target(path)
    if target := local_file(path):
        with AtomicSave(path, target, commits=False) as save, save.main_file():
            pass


def check_name(target: Any) -> None:
    """Refuse the suffix .safetensors for any other format, since our loaders take it as a promise."""
    if (name := name_of(target)).lower().endswith(".safetensors"):
        raise ValueError(
            f"cannot write {name}: that suffix is for the file of save_safetensors(), which `sdgensim export MODEL -o "
            f"{name}` writes too. Give this one another name, such as {name.rpartition('.')[0]}.model for a model"
        )


def _check_target(path: FilePath) -> None:
    if os.path.isdir(path):
        raise IsADirectoryError(f"cannot write {path}: it is a folder; name a file in it")
    target = local_file(path)
    if target is None:
        return
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    # A rename would not ask, and root is allowed anything, so the file's own mode is read too.
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise PermissionError(f"cannot write {path}: it is read-only; allow writing, or choose another name")
    try:
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror}: {target.parent}") from error


@contextmanager
def writing(*targets: FilePath | IO[bytes], append: bool = False, tensors: bool = False) -> Iterator[list[IO[bytes]]]:
    """A binary file for each target, compressed as its name says. None takes effect until all are complete."""
    for target in () if tensors else targets:
        check_name(target)
    paths = [path for each in targets if isinstance(each, str | os.PathLike) and (path := local_file(each))]
    if len(set(paths)) < len(paths):
        raise ValueError(f"cannot write two files to {paths[0]}; give each its own name")
    with ExitStack() as finished, ExitStack() as opened:
        files = []
        for target in targets:
            if not isinstance(target, str | os.PathLike) or not (local := local_file(target)):
                files.append(opened.enter_context(_open_directly(target, append)))
            elif append:
                _check_target(target)
                finished.enter_context(_undone_on_failure(local))
                files.append(opened.enter_context(open_to_write(target, append=True)))
            else:
                files.append(opened.enter_context(finished.enter_context(AtomicSave(target, local)).main_file()))
        yield files


class AtomicSave:
    """The files of one save. They take the place of `target`'s when its `with` block ends without an error."""

    def __init__(self, path: FilePath, target: Path, *, commits: bool = True) -> None:
        _check_target(path)
        self.target, self.token, self.commits = target, secrets.token_hex(4), commits
        self.folder = self._folder_of(self.token)
        self.main = self.folder / Path(path).name  # the name says how to compress
        self.sides: list[Path] = []
        self.lock = _lock_of(self.folder)

    def __enter__(self) -> AtomicSave:
        for folder in filter(Path.is_dir, self.target.parent.glob(glob.escape(self._folder_of("").name) + "*")):
            with suppress(*NO_LOCK):  # that save is still running, or we cannot tell
                _discard(folder, _lock_of(folder).acquire(blocking=False).lock)
        with suppress(*NO_LOCK):
            self.lock.acquire(blocking=False)
        try:
            self.folder.mkdir(0o700)
        except BaseException:
            _discard(self.folder, self.lock)
            raise
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None and self.commits:
                self._commit()
        finally:
            _discard(self.folder, self.lock)
            if error is None and self.commits:
                with suppress(OSError):  # the save stands, and the next one will try again
                    self._remove_unused_side_files()

    def main_file(self) -> AbstractContextManager[IO[bytes]]:
        return open_to_write(self.main)

    def side_file(self, name: str) -> tuple[Path, str] | None:
        """Where to write an array, and the suffix by which the main file must name it. None if that is too long."""
        suffix = side_files.suffix_for(name, self.token, len(self.sides) + 1)
        if len(os.fsencode(self.target.name + suffix)) > LONGEST_NAME:
            return None
        self.sides.append(self.folder / f"{self.target.name}{suffix}")
        return self.sides[-1], suffix

    def _folder_of(self, token: str) -> Path:
        name = self.target.name  # which may be as long as a name can be
        return self.target.with_name(f".{name[:32]}.{zlib.crc32(os.fsencode(name)):08x}.draft-{token}")

    def _commit(self) -> None:
        earlier_sides = list(side_files.beside(self.target)) if self.sides else []
        for side in self.sides:
            _finish(side, like=[self.target, *earlier_sides])
        _finish(self.main, like=[self.target])
        for side in self.sides:
            side.replace(self.target.with_name(side.name))
        if self.sides:
            _sync_folder(self.target.parent)  # so that no crash leaves the main file without them
        with_retries(lambda: self.main.replace(self.target))
        _sync_folder(self.target.parent)

    def _remove_unused_side_files(self) -> None:
        # In this order: a save whose folder has gone cannot rename its main file after we have looked at that.
        ended = {path: token for path, token in side_files.beside(self.target).items() if not self._is_running(token)}
        unused = {token for token in set(ended.values()) if not side_files.names(self.target, token)}
        for path, token in ended.items():
            if token in unused:
                with suppress(PermissionError):  # on Windows, while it is mapped
                    path.unlink(missing_ok=True)

    def _is_running(self, token: str) -> bool:
        return self._folder_of(token).exists()


def _lock_of(folder: Path) -> FileLock:
    return FileLock(f"{folder}.lock")


def _discard(folder: Path, lock: FileLock) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    with suppress(OSError):
        os.unlink(lock.lock_file)


def _finish(temporary: Path, like: list[Path]) -> None:
    """Sync a new file, and give it the owner of the files that it replaces and the rights that they all give."""
    with temporary.open("r+b") as file:
        try:
            os.fsync(file)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS):  # or else it is only not offered
                raise
    earlier = []
    for path in like:
        with suppress(FileNotFoundError):
            earlier.append(path.stat())
    if not earlier:
        return
    for owner in (-1, earlier[0].st_uid):  # only root may give a file away, but a member may keep its group
        with suppress(AttributeError, OSError):
            os.chown(temporary, owner, earlier[0].st_gid)
    mode = 0o777
    for status in earlier:
        mode &= stat.S_IMODE(status.st_mode)
    with suppress(OSError):  # some mounted drives have no modes
        temporary.chmod(mode)


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder, and some file systems cannot sync one
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


@contextmanager
def _undone_on_failure(target: Path) -> Iterator[None]:
    size = target.stat().st_size if target.exists() else None
    try:
        yield
    except BaseException:
        if size is None:
            target.unlink(missing_ok=True)
        else:
            os.truncate(target, size)
        raise


@contextmanager
def _left_open(file: IO[bytes]) -> Iterator[IO[bytes]]:
    yield file
    file.flush()


@contextmanager
def _compressed_and_closed(target: io.BufferedWriter) -> Iterator[IO[bytes]]:
    with target, compressing(target, name_of(target)) as file:  # gensim closes such a file too
        yield file


def _open_directly(target: Any, append: bool) -> AbstractContextManager[IO[bytes]]:
    if isinstance(target, io.BufferedWriter) and is_compressed(name_of(target)):
        return _compressed_and_closed(target)
    if hasattr(target, "write"):
        return _left_open(target)
    if (number := descriptor(target)) in (1, 2):
        # Opening it anew would empty a file that the shell appends to, and write over what was printed before.
        (sys.stdout if number == 1 else sys.stderr).flush()
        return open(number, "wb", closefd=False)
    return open_to_write(target, append=append)
