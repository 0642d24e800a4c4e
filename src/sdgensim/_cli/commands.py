"""What each command does. Each returns its result as plain data."""

import codecs
import glob
import io
import time
from argparse import Namespace
from itertools import accumulate
from pathlib import Path

import gensim

from .. import SDFastText, SDWord2Vec
from .._base.files import local_file
from .._base.progress import is_terminal
from .._encode.phrases import phrases_in
from .._encode.pooling import idf_of
from .._encode.presets import VECTOR_SIZE, document_settings
from .._text.files import TextFiles
from .._text.listing import files_at
from .._text.tables import lines_of
from .._text.tokenization import Tokenization
from .._text.tokenized import Tokenized
from .inputs import Result, corpus_of, given, load, texts_of
from .paths import check_output
from .summaries import has_frequencies, sizes_of
from .updates import update

GENSIM_DATA = Path(gensim.__file__).parent / "test" / "test_data"
ANALOGIES = GENSIM_DATA / "questions-words.txt"
DEFAULT_PAIRS = [GENSIM_DATA / "wordsim353.tsv", GENSIM_DATA / "simlex999.txt"]
LARGE_CORPUS = 100_000  # tokens
# The narrow window makes a shuffled basket count for its size, and not for the square of that.
BASKET_SETTINGS = {"sg": 1, "window": 2, "shrink_windows": False, "sample": 0, "ns_exponent": 1}


def train(arguments: Namespace) -> Result:
    if arguments.update:
        return update(arguments)
    is_elsewhere = arguments.scheduler and not glob.glob(arguments.corpus)  # only the workers may reach it
    paths = [arguments.corpus] if is_elsewhere else files_at(arguments.corpus)
    check_output(arguments.output)
    _check_flags(arguments)
    settings = given(arguments, arguments.settings)
    kind, progress, started = SDFastText if arguments.subwords else SDWord2Vec, is_terminal(), time.perf_counter()
    has_text_column = bool(arguments.column) and not arguments.group_by
    tokenization = Tokenization(raw=has_text_column if arguments.raw is None else arguments.raw)
    if arguments.phrases:
        phrases = phrases_in(texts_of(paths, arguments, tokenization.raw), tokenization)
        tokenization = tokenization._replace(phrases=phrases)
    corpus = None if arguments.scheduler else corpus_of(paths, arguments, tokenization)
    settings["sg"] = int(arguments.sg or arguments.for_texts)
    if arguments.group_by and not (arguments.for_texts or arguments.paper):
        settings = BASKET_SETTINGS | given(arguments, arguments.settings)
    if corpus is not None and arguments.for_texts:
        settings = document_settings(_n_tokens(corpus), settings.get("vector_size", VECTOR_SIZE)) | settings
    model = (kind.from_paper if arguments.paper else kind)(corpus, **settings, progress=progress)
    model.wv.tokenization = tokenization
    if corpus is not None and arguments.for_texts:
        model.wv.expandos["idf"] = idf_of(model.wv.index_to_key, corpus, tokenization.phrases)
    if corpus is None:
        from .. import distributed

        distributed.train(
            model, arguments.corpus, arguments.scheduler, checkpoint=arguments.checkpoint, progress=progress,
            trusted=arguments.trusted,
        )  # fmt: skip
    seconds = time.perf_counter() - started
    model.save(arguments.output)
    return {
        "output": str(arguments.output),
        "tokens": model.corpus_total_words,
        "epochs": model.epochs,
        "epochs_chosen": arguments.epochs is None and not arguments.paper,
        "peak": model.width_curve and model.width_curve.peak,
        "seconds": seconds,
        **sizes_of(model.wv),
    } | ({"phrases": len(tokenization.phrases.intersection(model.wv.key_to_index))} if arguments.phrases else {})


def _check_flags(arguments: Namespace) -> None:
    if arguments.replay:
        raise ValueError("--replay is earlier text for an update; pass --update too")
    if arguments.checkpoint and local_file(arguments.checkpoint) == local_file(arguments.output):
        raise ValueError("the model would replace the checkpoint; give --checkpoint and --output different names")
    if not arguments.subwords and (needless := given(arguments, arguments.subword_settings)):
        raise ValueError(f"`{min(needless)}` is for n-grams; pass --subwords too")
    if arguments.checkpoint and not arguments.scheduler:
        raise ValueError("--checkpoint is for a cluster; pass --scheduler too")
    reading_flags = "raw", "column", "separator", "group_by", "phrases", "for_texts"
    if arguments.scheduler and any(getattr(arguments, name) for name in reading_flags):
        raise ValueError(
            "a cluster reads tokens between white space; tokenize first, and leave out --raw, --column, --separator, "
            "--group-by, --phrases and --for-texts"
        )
    if arguments.scheduler and (arguments.header or codecs.lookup(arguments.encoding).name != "utf-8"):
        raise ValueError("a cluster reads whole files of UTF-8; convert them, and leave out --encoding and --header")


def _n_tokens(corpus: Tokenized | TextFiles) -> int:
    """Count the tokens, but stop at `LARGE_CORPUS`, past which no setting changes. The result is at least 1."""
    for total in accumulate(map(len, corpus), initial=0):
        if total >= LARGE_CORPUS:
            return LARGE_CORPUS
    return max(total, 1)


def evaluate(arguments: Namespace) -> Result:
    wv, model = load(arguments)
    if arguments.counts:
        wv.sort_by_descending_frequency()
    n_paired, n_asked = (300_000, 30_000) if has_frequencies(wv) else (len(wv), len(wv))  # the commonest, or all
    result: Result = {"pairs": []}

    def encoding_of(path: Path) -> str:
        return "UTF-8" if path.parent == GENSIM_DATA else arguments.encoding

    for path in arguments.pairs or DEFAULT_PAIRS:
        pearson, spearman, unknown = wv.evaluate_word_pairs(path, encoding=encoding_of(path), restrict_vocab=n_paired)
        scores = {"spearman": float(spearman[0]), "pearson": float(pearson[0]), "unknown_percent": unknown}
        if model is not None and model.negative and not model.min_gain:  # as `from_paper` leaves it
            scores["paper_spearman"] = float(model.evaluate_as_paper(path, encoding=encoding_of(path))[1][0])
        result["pairs"].append({"file": path.name, **scores})
    if arguments.analogies:
        with lines_of(str(arguments.analogies), encoding_of(arguments.analogies)) as lines:
            questions = io.StringIO("".join(lines))
        questions.name = str(arguments.analogies)  # for messages
        accuracy, sections = wv.evaluate_word_analogies(questions, restrict_vocab=n_asked)
        asked = len(sections[-1]["correct"]) + len(sections[-1]["incorrect"])
        result["analogies"] = {"file": arguments.analogies.name, "accuracy": accuracy, "questions": asked}
    return result
