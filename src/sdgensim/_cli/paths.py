"""The files that a command line names. Their types say which are written, so that none replaces one that is read."""

import re
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from .._base.files import link_chain, local_file
from .._encode import model2vec
from .._formats.atomic import check_name, check_writable, writing
from .._formats.tensors import check_uncompressed
from .._text.listing import files_at

LABELS_SUFFIX = "_metadata.tsv"  # of the Embedding Projector's second file
OUTPUTS = "output", "plot"  # every other argument that is a `Path` or a `Location` is an input


class Location(str):
    """A file, a folder, a glob or a URL."""


def location(text: str) -> Location:
    return Location(text.removeprefix("file://"))


def path(text: str) -> Path:
    return Path(location(text))


def check_outputs(arguments: Namespace) -> None:
    """Refuse any output that is also an input. This runs before every command."""
    for name in OUTPUTS:
        if output := getattr(arguments, name, None):
            check_is_no_input(output, arguments)


def check_is_no_input(output: Path, arguments: Namespace) -> None:
    """Refuse an output that is also an input. Only the model of `--update` may be replaced by its new version."""
    if not ((target := local_file(output)) and target.exists()):
        return
    for name, source in _inputs(arguments):
        is_side_file = re.fullmatch(re.escape(str(source)) + r"\..+\.np[yz]", str(target))
        if is_side_file or (name != "update" and source.exists() and source.samefile(target)):
            raise ValueError(f"cannot write {output}: it is also an input; choose another name")


def check_output(output: Path, *, tensors: bool = False) -> None:
    """Check, before any work, that a file can be written. `tensors` says that it will be a safetensors file."""
    check_uncompressed(output) if tensors else check_name(output)
    if (target := local_file(output)) and target.exists():
        vectors = target.with_name(target.name.removesuffix(LABELS_SUFFIX) + ".tsv")
        if (target.name in model2vec.FILES and model2vec.is_export(target.parent)) or (
            target.name.endswith(LABELS_SUFFIX) and vectors.exists()
        ):
            raise ValueError(f"cannot write {output}: it is a part of another export; choose another name")
    check_writable(output)


def save_plot(ax: Any, path: Path) -> None:
    """Write a plot in the format that the path's suffix names, and close it."""
    from ..plots import pyplot

    with writing(path) as [file]:
        ax.figure.savefig(file, format=path.suffix[1:].lower() or "png", dpi=150)
    pyplot.close(ax.figure)


def _inputs(arguments: Namespace) -> Iterator[tuple[str, Path]]:
    """Each local file that is read, after the name of its argument."""
    for name, given in vars(arguments).items():
        for value in () if name in OUTPUTS else given if isinstance(given, list) else [given]:
            names = [value] if isinstance(value, Path) else []
            if isinstance(value, Location) and link_chain(value):
                with suppress(FileNotFoundError):  # which the command reports, unless only a cluster reads it
                    names = list(map(Path, files_at(value)))
            yield from ((name, source) for source in map(local_file, names) if source)
