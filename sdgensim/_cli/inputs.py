"""What the commands read: corpora, and models or vectors in any format."""

import difflib
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gensim.models import KeyedVectors, Word2Vec

from .. import SDKeyedVectors, SDWord2Vec
from .._base.files import is_compressed, local_file
from .._base.reading import reading
from .._formats import facebook
from .._formats.atomic import check_writable
from .._formats.tensors import is_safetensors
from .._text.documents import Documents, refuse_tables
from .._text.files import TextFiles
from .._text.raw import RawText, normalised

Result = dict[str, Any]  # of a command


def location(text: str) -> str:
    return text.removeprefix("file://")


def given(arguments: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Those of some flags that the user has passed."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def check_output(path: Path, inputs: list[Any]) -> None:
    if (target := local_file(path)) and target in map(local_file, inputs):
        raise ValueError(f"cannot write {path}: it is also an input; choose another name")
    check_writable(path)


def corpus_of(paths: list[str], arguments: Namespace) -> Documents | RawText | TextFiles:
    if arguments.column:
        return Documents(paths, arguments.column, raw=arguments.raw is not False)
    refuse_tables(paths)
    return RawText(TextFiles(paths)) if arguments.raw else TextFiles(paths)


def load(
    arguments: Namespace, path: Path | None = None, *, on_disk: bool = False
) -> tuple[SDKeyedVectors, SDWord2Vec | None]:
    path = path or arguments.model
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {path}")
    with reading(path) as file:
        start = file.read(len(facebook.MAGIC))
    if start == facebook.MAGIC:
        return SDKeyedVectors.load_facebook_format(path, arguments.encoding, on_disk=on_disk), None
    if not start.startswith(b"\x80") and not is_safetensors(path):  # as every pickle starts
        options = {"encoding": arguments.encoding, "unicode_errors": arguments.unicode_errors, "on_disk": on_disk}
        return SDKeyedVectors.load_word2vec_format(path, binary=None, no_header=None, **options), None
    try:
        loaded = SDKeyedVectors.load(path, mmap="r" if on_disk and not is_compressed(path) else None)
    except AttributeError as error:
        raise ValueError(f"{path} is a pickle, but not of a model or of vectors") from error
    if isinstance(loaded, SDWord2Vec):
        return loaded.wv, loaded
    vectors = loaded.wv if isinstance(loaded, Word2Vec) else loaded
    if not isinstance(vectors, KeyedVectors):
        raise ValueError(f"{path} holds a {type(loaded).__name__}, not a model or vectors")
    return vectors if isinstance(vectors, SDKeyedVectors) else SDKeyedVectors.from_keyedvectors(vectors), None


def find_key(word: str, wv: SDKeyedVectors) -> Any:
    """As it was typed, or else as `--raw` would have left it."""
    keys = {str(key): key for key in wv.key_to_index}
    for spelling in (word, normalised(word)):
        if spelling in keys:
            return keys[spelling]
    if word in wv:  # by its n-grams, in the case that the model knows
        return word if any(key != key.lower() for key in keys) else normalised(word)
    close = difflib.get_close_matches(normalised(word), keys, n=3, cutoff=0.7)
    suggestion = f"; did you mean {' or '.join(map(repr, close))}?" if close else ""
    raise ValueError(f"{word!r} is not in the vocabulary{suggestion}")
