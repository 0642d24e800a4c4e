"""What each command does. Each returns its result as plain data."""

import time
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

import gensim
import numpy as np

from .. import SDFastText, SDKeyedVectors, SDWord2Vec
from .._base.files import is_compressed, local_file
from .._base.presets import VECTOR_SIZE, document_settings
from .._base.progress import is_terminal
from .._formats.atomic import writing
from .inputs import Result, check_output, corpus_of, files_at, load

GENSIM_DATA = Path(gensim.__file__).parent / "test" / "test_data"
ANALOGIES = GENSIM_DATA / "questions-words.txt"
DEFAULT_PAIRS = [GENSIM_DATA / "wordsim353.tsv", GENSIM_DATA / "simlex999.txt"]

FORMATS = {".safetensors": "safetensors", ".bin": "binary", ".kv": "keyedvectors"}
FORMATS |= dict.fromkeys([".txt", ".text", ".vec", ".w2v", ".emb", ""], "text")


def train(arguments: Namespace) -> Result:
    paths = [arguments.corpus] if arguments.scheduler else files_at(arguments.corpus)
    check_output(arguments.output, inputs=paths)
    settings = {name: value for name in arguments.settings if (value := getattr(arguments, name)) is not None}
    if not arguments.subwords and (needless := settings.keys() & arguments.subword_settings):
        raise ValueError(f"`{min(needless)}` is for n-grams; pass --subwords too")
    if arguments.checkpoint and not arguments.scheduler:
        raise ValueError("--checkpoint is for a cluster; pass --scheduler too")
    if arguments.scheduler and (arguments.raw or arguments.column or arguments.for_texts):
        raise ValueError(
            "a cluster reads tokens between white space; tokenise first, and leave out --raw, --column and --for-texts"
        )
    kind, progress, started = SDFastText if arguments.subwords else SDWord2Vec, is_terminal(), time.perf_counter()
    corpus = None if arguments.scheduler else corpus_of(paths, arguments)
    settings["sg"] = int(arguments.sg or arguments.for_texts)
    if corpus is not None and arguments.for_texts:
        settings = document_settings(sum(map(len, corpus)), settings.get("vector_size", VECTOR_SIZE)) | settings
    build: Any = partial(kind.from_paper if arguments.paper else kind, **settings)
    if arguments.scheduler:
        from .. import distributed

        model = build()
        distributed.train(
            model, arguments.corpus, arguments.scheduler, checkpoint=arguments.checkpoint, progress=progress
        )
    else:
        model = build(corpus, progress=progress)
    seconds = time.perf_counter() - started
    model.save(arguments.output)
    return {"output": str(arguments.output), "tokens": model.corpus_total_words, "seconds": seconds, **_sizes(model.wv)}


def evaluate(arguments: Namespace) -> Result:
    wv, _ = load(arguments)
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


def export(arguments: Namespace) -> Result:
    kind = arguments.format or FORMATS.get(_extension(arguments.output))
    if kind != "model2vec":
        check_output(arguments.output, inputs=[arguments.model])
    if kind is None:
        known = ", ".join(suffix for suffix in FORMATS if suffix)
        raise ValueError(
            f"cannot tell which format {arguments.output} should have; end it in one of {known}, or pass --format"
        )
    if arguments.bits is not None and kind != "safetensors":
        raise ValueError("--bits needs a .safetensors file: the other formats hold every entry as a float")
    wv, _ = load(arguments)
    if arguments.mean_length is not None:
        wv = wv.compress(arguments.mean_length)
    if kind == "safetensors":
        (wv if arguments.bits is None else wv.quantize(arguments.bits)).save_safetensors(arguments.output)
    elif kind == "model2vec":
        wv.save_model2vec(arguments.output)
    elif kind == "keyedvectors":
        (plain := wv.to_keyedvectors()).lifecycle_events = None  # whose times would make every file differ
        with writing(arguments.output) as [file]:  # one file, since gensim's side files cannot change along with it
            plain.save(file)
    else:
        wv.save_word2vec_format(arguments.output, binary=kind == "binary")
    written = local_file(arguments.output / "model.safetensors" if kind == "model2vec" else arguments.output)
    return {"output": str(arguments.output), "format": kind, "bytes": written and written.stat().st_size, **_sizes(wv)}


def _extension(path: Path) -> str:
    return (path.with_suffix("") if is_compressed(path) else path).suffix.lower()


def _sizes(wv: SDKeyedVectors) -> Result:
    lengths, counts = np.unique(wv.lengths, return_counts=True)
    return {
        "words": len(wv),
        "vector_size": wv.vector_size,
        "mean_length": float(wv.lengths.mean()),
        **({"ngrams": len(wv.ngrams)} if hasattr(wv, "ngrams") else {}),
        "words_by_length": dict(zip(map(str, lengths), counts.tolist(), strict=True)),
    }
