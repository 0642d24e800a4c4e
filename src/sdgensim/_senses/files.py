"""Word senses in one safetensors file: the words' vectors under `word_`, and the arrays of their senses.

Each word has `n_senses`. Each sense has `shares`, and `typical` and `examples`, which list words by their row plus 1.
The senses of words with several have `centres`. `factors`, `mean` and `projection` give a context's vector, and
`regression` is the matrix B of docs/methods.md. Every matrix is flattened.
"""

from typing import Any

import numpy as np

from .._base.types import FilePath
from .._formats import tensors, vectors
from .._formats.tensors import Format, Parts, narrowest
from .._store.contents import Contents

FORMAT = Format("sdgensim-senses", 1, "WordSenses.save()")
WORDS = "word_"
WORD_LISTS = "typical", "examples"  # a word's row plus 1, and 0 for none
MOST_SENSES = MOST_DIMENSIONS = 255


def write(path: FilePath, words: Contents, arrays: dict[str, np.ndarray]) -> None:
    stored = {name: narrowest(array + 1) if name in WORD_LISTS else array for name, array in arrays.items()}
    stored["n_senses"] = narrowest(n_senses := np.diff(stored.pop("starts")))
    stored["centres"] = arrays["centres"][np.repeat(n_senses > 1, n_senses)]  # a word's only sense needs none
    sizes = {f"{name}_size": str(arrays[name].shape[1]) for name in (*WORD_LISTS, "centres")}
    parts = Parts({name: array.ravel() for name, array in stored.items()}, sizes)
    parts.add(vectors.encoded(words), WORDS)
    tensors.write(path, FORMAT, parts)


def read(path: FilePath, mapped: bool) -> tuple[Contents, dict[str, np.ndarray]]:
    with tensors.opened(path, FORMAT, mapped) as parts:
        words, n_senses = vectors.decoded(parts.under(WORDS)), parts.whole_numbers("n_senses", MOST_SENSES)
        if len(n_senses) != len(words.keys) or not n_senses.all():
            raise ValueError("`n_senses` does not give each word a sense")
        total, size = int(n_senses.sum()), int(parts.metadata["centres_size"])
        shapes: dict[str, Any] = {"factors": (len(n_senses), 2), "mean": (words.width,), "shares": (total,)}
        if size > min(words.width, MOST_DIMENSIONS):
            raise ValueError("`centres_size` is too large")
        has_centre = np.repeat(n_senses > 1, n_senses)
        shapes |= {"projection": (words.width, size), "regression": (size, words.width)}
        shapes["centres"] = int(has_centre.sum()), size
        arrays = {name: _shaped(name, parts.tensors[name], shape) for name, shape in shapes.items()}
        if odd := [name for name, array in arrays.items() if array.dtype.kind != "f" or not np.isfinite(array).all()]:
            raise ValueError(f"`{odd[0]}` must hold finite floats")
        if not (arrays["shares"] > 0).all():
            raise ValueError("`shares` must be above 0")
        (centres := np.zeros((total, size), np.float16))[has_centre] = arrays["centres"]
        for name in WORD_LISTS:
            rows = parts.whole_numbers(name, len(n_senses)).astype(np.int32) - 1
            arrays[name] = _shaped(name, rows, (total, int(parts.metadata[f"{name}_size"])))
        return words, arrays | {"centres": centres, "starts": np.append(0, np.cumsum(n_senses))}


def _shaped(name: str, array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if min(shape) < 0 or array.size != np.prod(shape, dtype=object):
        raise ValueError(f"`{name}` does not have the shape {shape}")
    return array.reshape(shape)
