"""What each command does. Each returns its result as plain data."""

import difflib
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import gensim
import numpy as np
from gensim.models import Word2Vec

from .. import SDKeyedVectors, SDWord2Vec
from .._base.files import is_compressed, local_file, open_binary
from .._formats.drafts import check_writable, writing
from .._formats.tensors import is_safetensors
from .._text.files import TextFiles

GENSIM_DATA = Path(gensim.__file__).parent / "test" / "test_data"
ANALOGIES = GENSIM_DATA / "questions-words.txt"
DEFAULT_PAIRS = [GENSIM_DATA / "wordsim353.tsv", GENSIM_DATA / "simlex999.txt"]

FORMATS = {".safetensors": "safetensors", ".bin": "binary", ".kv": "keyedvectors"}
FORMATS |= dict.fromkeys([".txt", ".text", ".vec", ".w2v", ".emb", ""], "text")

Result = dict[str, Any]


@dataclass
class RawText:
    files: TextFiles

    def __iter__(self) -> Iterator[list[str]]:
        return (list(gensim.utils.tokenize(" ".join(tokens), lowercase=True)) for tokens in self.files)


def train(arguments: Namespace) -> Result:
    paths = _text_files(arguments.corpus)
    _check_writable(arguments.output, inputs=paths)
    settings = {name: value for name in arguments.settings if (value := getattr(arguments, name)) is not None}
    settings["sentences"] = RawText(TextFiles(paths)) if arguments.raw else TextFiles(paths)
    started = time.perf_counter()
    build: Any = SDWord2Vec.from_paper if arguments.paper else SDWord2Vec
    model = build(**settings, sg=int(arguments.sg), progress=sys.stderr.isatty())
    seconds = time.perf_counter() - started
    model.save(arguments.output)
    return {"output": str(arguments.output), "tokens": model.corpus_total_words, "seconds": seconds, **_sizes(model.wv)}


def evaluate(arguments: Namespace) -> Result:
    wv, _ = _load(arguments.model)
    result: Result = {"pairs": []}
    for path in arguments.pairs or DEFAULT_PAIRS:
        pearson, spearman, unknown = wv.evaluate_word_pairs(path)
        scores = {"spearman": float(spearman[0]), "pearson": float(pearson[0]), "unknown_percent": unknown}
        result["pairs"].append({"file": path.name, **scores})
    if arguments.analogies:
        accuracy, sections = wv.evaluate_word_analogies(arguments.analogies, restrict_vocab=30_000)
        asked = len(sections[-1]["correct"]) + len(sections[-1]["incorrect"])
        result["analogies"] = {"file": arguments.analogies.name, "accuracy": accuracy, "questions": asked}
    return result


def explain(arguments: Namespace) -> Result:
    if arguments.plot:
        _check_writable(arguments.plot, inputs=[arguments.model])
    wv, model = _load(arguments.model)
    word = _find(arguments.word, wv)
    result: Result = {
        "word": word,
        "length": len(wv.get_vector(word, padded=False)),
        "neighbours": wv.most_similar([word], topn=arguments.topn),
    }
    if model is not None and model.negative:
        distribution = model.dim_distribution(word)
        result["count"] = int(wv.get_vecattr(word, "count"))
        result |= {"expected_dims": distribution.expected, "tail": distribution.tail}
        result["modes"] = [asdict(mode) for mode in model.dim_modes(word, min(arguments.topn, 5))]
    if arguments.plot:
        if model is None:
            raise ValueError(f"--plot needs a whole model from `train`, and {arguments.model} holds only vectors")
        from ..plots import plot_dim_distribution, pyplot

        plot_dim_distribution(model, word)
        with writing(arguments.plot) as [file]:
            pyplot.savefig(file, format=arguments.plot.suffix[1:].lower() or "png", dpi=150)
        pyplot.close()
    return result


def export(arguments: Namespace) -> Result:
    _check_writable(arguments.output, inputs=[arguments.model])
    kind = arguments.format or FORMATS.get(_extension(arguments.output))
    if kind is None:
        known = ", ".join(suffix for suffix in FORMATS if suffix)
        raise ValueError(
            f"cannot tell which format {arguments.output} should have; end it in one of {known}, or pass --format"
        )
    if arguments.bits is not None and kind != "safetensors":
        raise ValueError("--bits needs a .safetensors file: the other formats hold every entry as a float")
    wv, _ = _load(arguments.model)
    if arguments.mean_length is not None:
        wv = wv.compress(arguments.mean_length)
    if kind == "safetensors":
        (wv if arguments.bits is None else wv.quantize(arguments.bits)).save_safetensors(arguments.output)
    elif kind == "keyedvectors":
        with writing(arguments.output) as [file]:  # one file, since gensim's side files cannot change along with it
            wv.to_keyedvectors().save(file)
    else:
        wv.save_word2vec_format(arguments.output, binary=kind == "binary")
    written = local_file(arguments.output)
    return {"output": str(arguments.output), "format": kind, "bytes": written and written.stat().st_size, **_sizes(wv)}


def _text_files(corpus: Path) -> list[Path]:
    if corpus.is_file():
        return [corpus]
    if not corpus.is_dir():
        raise FileNotFoundError(f"there is no file or folder {corpus}")
    visible = (path for path in corpus.rglob("*") if not any(part[0] == "." for part in path.relative_to(corpus).parts))
    if paths := sorted(path for path in visible if path.is_file()):
        return paths
    raise FileNotFoundError(f"the folder {corpus} has no files in it")


def _check_writable(path: Path, inputs: list[Path]) -> None:
    if local_file(path) in [source.resolve() for source in inputs]:
        raise ValueError(f"cannot write {path}: it is also an input; choose another name")
    check_writable(path)


def _extension(path: Path) -> str:
    return (path.with_suffix("") if is_compressed(path) else path).suffix.lower()


def _load(path: Path) -> tuple[SDKeyedVectors, SDWord2Vec | None]:
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {path}")
    with open_binary(path, "rb") as file:
        is_pickle = file.read(1) == b"\x80"
    if not is_pickle and not is_safetensors(path):
        return SDKeyedVectors.load_word2vec_format(path, binary=_extension(path) == ".bin"), None
    try:
        loaded = SDKeyedVectors.load(path)
    except AttributeError as error:
        raise ValueError(f"{path} is a pickle, but not of a model or of vectors") from error
    if isinstance(loaded, SDWord2Vec):
        return loaded.wv, loaded
    vectors = loaded.wv if isinstance(loaded, Word2Vec) else loaded
    if not isinstance(vectors, gensim.models.KeyedVectors):
        raise ValueError(f"{path} holds a {type(loaded).__name__}, not a model or vectors")
    return vectors if isinstance(vectors, SDKeyedVectors) else SDKeyedVectors.from_keyedvectors(vectors), None


def _find(word: str, wv: SDKeyedVectors) -> Any:
    keys = {str(key): key for key in wv.key_to_index}
    if word in keys:
        return keys[word]
    close = difflib.get_close_matches(word.lower(), keys, n=3, cutoff=0.7)
    suggestion = f"; did you mean {' or '.join(map(repr, close))}?" if close else ""
    raise ValueError(f"{word!r} is not in the vocabulary{suggestion}")


def _sizes(wv: SDKeyedVectors) -> Result:
    lengths, counts = np.unique(wv.lengths, return_counts=True)
    return {
        "words": len(wv),
        "vector_size": wv.vector_size,
        "mean_length": float(wv.lengths.mean()),
        "words_by_length": dict(zip(map(str, lengths), counts.tolist(), strict=True)),
    }
