"""The files that paths, URLs, folders and globs stand for."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

PARQUET_SIGNS = ".parquet", "/_SUCCESS", "/_metadata", "/_common_metadata"


def list_files(names: Iterable[str], options: dict[str, Any] | None = None) -> list[str]:
    """The files' URLs in order, without hidden ones. A file counts once, however many names or links lead to it."""
    distinct: dict[Any, str] = {}
    for url in (url for name in names for url in _expanded(name, options or {})):
        status = os.stat(url.removeprefix("file://")) if url.startswith("file://") else None
        distinct.setdefault((status.st_dev, status.st_ino) if status and status.st_ino else url, url)
    return list(distinct.values())


def _expanded(name: str, options: dict[str, Any]) -> Iterator[str]:
    import fsspec  # late, since only the commands and clusters need it

    system, path = fsspec.url_to_fs(name, **options)
    system.invalidate_cache()  # a remote one would list what it saw in an earlier call
    _, chained, outer = name.partition("::")  # as in zip://*.txt::s3://bucket/texts.zip
    found = [path] if system.isfile(path) else system.find(path) if system.isdir(path) else system.glob(path)
    named = set(path.split("/"))  # a hidden name counts only if it was spelt out
    visible = (each for each in found if not any(part.startswith(".") for part in set(each.split("/")) - named))
    paths = sorted(filter(system.isfile, visible))
    if any(each.endswith(PARQUET_SIGNS) for each in paths):  # as pyarrow and Spark read such a folder
        paths = [each for each in paths if not any(part.startswith("_") for part in set(each.split("/")) - named)]
    if not paths:
        raise FileNotFoundError(f"there is no file at {name}: no file or folder has that name, or the folder is empty")
    return (system.unstrip_protocol(path) + chained + outer for path in paths)


def files_at(name: str) -> list[str]:
    """The files of one path, folder or glob, with local ones as plain paths."""
    return [url.removeprefix("file://") for url in list_files([name])]
