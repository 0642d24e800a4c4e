"""What each command does. Each returns its result as plain data."""

import codecs
import glob
import time
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

import gensim

from .. import SDFastText, SDWord2Vec
from .._base.files import local_file
from .._base.progress import is_terminal
from .._encode.presets import VECTOR_SIZE, document_settings
from .._text.listing import files_at
from .inputs import Result, check_output, corpus_of, given, load
from .summaries import has_frequencies, sizes_of
from .updates import update

GENSIM_DATA = Path(gensim.__file__).parent / "test" / "test_data"
ANALOGIES = GENSIM_DATA / "questions-words.txt"
DEFAULT_PAIRS = [GENSIM_DATA / "wordsim353.tsv", GENSIM_DATA / "simlex999.txt"]


def train(arguments: Namespace) -> Result:
    if arguments.update:
        return update(arguments)
    if arguments.replay:
        raise ValueError("--replay is earlier text for an update; pass --update too")
    is_elsewhere = arguments.scheduler and not glob.glob(arguments.corpus)  # only the workers may reach it
    paths = [arguments.corpus] if is_elsewhere else files_at(arguments.corpus)
    check_output(arguments.output, inputs=paths)
    if arguments.checkpoint and local_file(arguments.checkpoint) == local_file(arguments.output):
        raise ValueError("the model would replace the checkpoint; give --checkpoint and --output different names")
    settings = given(arguments, arguments.settings)
    if not arguments.subwords and (needless := settings.keys() & arguments.subword_settings):
        raise ValueError(f"`{min(needless)}` is for n-grams; pass --subwords too")
    if arguments.checkpoint and not arguments.scheduler:
        raise ValueError("--checkpoint is for a cluster; pass --scheduler too")
    if arguments.scheduler and (arguments.raw or arguments.column or arguments.for_texts or arguments.separator):
        raise ValueError(
            "a cluster reads tokens between white space; tokenise first, and leave out --raw, --column, --separator "
            "and --for-texts"
        )
    if arguments.scheduler and (arguments.header or codecs.lookup(arguments.encoding).name != "utf-8"):
        raise ValueError("a cluster reads whole files of UTF-8; convert them, and leave out --encoding and --header")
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
            model, arguments.corpus, arguments.scheduler, checkpoint=arguments.checkpoint, progress=progress,
            trusted=arguments.trusted,
        )  # fmt: skip
    else:
        model = build(corpus, progress=progress)
    seconds = time.perf_counter() - started
    model.save(arguments.output)
    return {
        "output": str(arguments.output),
        "tokens": model.corpus_total_words,
        "seconds": seconds,
        **sizes_of(model.wv),
    }


def evaluate(arguments: Namespace) -> Result:
    wv, model = load(arguments)
    if arguments.counts:
        wv.sort_by_descending_frequency()
    n_paired, n_asked = (300_000, 30_000) if has_frequencies(wv) else (len(wv), len(wv))  # the commonest, or all
    result: Result = {"pairs": []}
    for path in arguments.pairs or DEFAULT_PAIRS:
        pearson, spearman, unknown = wv.evaluate_word_pairs(path, restrict_vocab=n_paired)
        scores = {"spearman": float(spearman[0]), "pearson": float(pearson[0]), "unknown_percent": unknown}
        if model is not None and model.negative and not model.min_gain:  # as `from_paper` leaves it
            scores["paper_spearman"] = float(model.evaluate_as_paper(path)[1][0])
        result["pairs"].append({"file": path.name, **scores})
    if arguments.analogies:
        accuracy, sections = wv.evaluate_word_analogies(arguments.analogies, restrict_vocab=n_asked)
        asked = len(sections[-1]["correct"]) + len(sections[-1]["incorrect"])
        result["analogies"] = {"file": arguments.analogies.name, "accuracy": accuracy, "questions": asked}
    return result
