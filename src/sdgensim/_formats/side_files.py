"""The arrays beside a main file, which names them by their suffixes.

Each save gives them new names, with its own token in them, so that it never overwrites one that is in use.
"""

import mmap
import re
from pathlib import Path
from typing import Any

import numpy as np

from .._base.files import is_compressed, link_chain, local_file, with_retries
from .._base.types import FilePath

SUFFIX = r"\.\w+\.([0-9a-f]{8})-\d+\.npy"  # with the save's token
MAPPED_PAST_THE_END = 8  # Windows calls it "not enough memory"


class SupersededError(FileNotFoundError):
    """The main file has been saved again since it was read, and that save has removed its side files."""


def suffix_for(name: str, token: str, number: int) -> str:
    safe_name = re.sub(r"\W", "_", name)
    return f".{safe_name}.{token}-{number}.npy"


def beside(main: Path) -> dict[Path, str]:
    """The side files of all saves to `main`, each with its save's token."""
    pattern = re.compile(re.escape(main.name) + SUFFIX)
    return {path: match[1] for path in main.parent.glob("*.npy") if (match := pattern.fullmatch(path.name))}


def names(main: Path, token: str) -> bool:
    """Whether the main file, as it is now, names side files with that token."""
    with with_retries(lambda: main.open("rb")) as file:
        if not file.read(1):
            return False
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return content.find(token.encode()) >= 0


def read(main: FilePath, suffix: str, mmap_mode: Any) -> np.ndarray:
    """Read a side file.

    In a download cache every file is a link of its own, so it is looked for beside each link and their target.
    """
    if not re.fullmatch(SUFFIX, suffix):
        raise ValueError(f"{main} is damaged: {suffix!r:.60} is not the name of a side file")
    places = [f"{hop}{suffix}" for hop in link_chain(main)] or [f"{main}{suffix}"]
    for place in places:
        try:
            return np.load(place, mmap_mode=mmap_mode)
        except FileNotFoundError:
            continue
        except (ValueError, EOFError, OSError) as error:
            if isinstance(error, OSError) and getattr(error, "winerror", None) != MAPPED_PAST_THE_END:
                raise
            raise ValueError(
                f"the side file {place} is cut off or damaged ({error}); restore it from a copy"
            ) from error
    if (target := local_file(main)) and not is_compressed(main) and not names(target, suffix.split(".")[-2]):
        raise SupersededError(f"the side file {places[0]} is missing")
    raise FileNotFoundError(f"the side file {places[0]} is missing; copy it along with the main file")
