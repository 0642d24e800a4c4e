"""The command line's arguments and help."""

import argparse
import inspect
import re
from typing import Any, NoReturn

from .. import SDFastText, SDKeyedVectors, SDWord2Vec, __version__
from .._encode.presets import SPELLING_SIZE
from . import commands, reports, synonyms, texts, updates, words
from .changes import changes as run_changes
from .export import export as run_export
from .paths import location, path

# The `SDWord2Vec` arguments that `train` offers, each as --its-name.
SETTINGS: dict[str, tuple[type, str]] = {
    "epochs": (int, "the number of passes over the corpus (default: from 5 for a large one to 30 for a small one)"),
    "window": (int, "the number of words on each side that count as context"),
    "min_count": (int, "drop words that occur fewer times"),
    "max_final_vocab": (int, "keep only this many of the most frequent words"),
    "max_vocab_size": (int, "while counting, drop rare words whenever there are more than this"),
    "negative": (int, "the number of negative samples for each example"),
    "ns_exponent": (float, "negative samples are drawn in proportion to their counts to this power"),
    "hs": (bool, "use the hierarchical softmax; add --negative 0 to use only that"),
    "cbow_mean": (bool, "CBOW takes the mean of a window, and not its sum"),
    "shrink_windows": (bool, "give the nearer words of a window more weight"),
    "alpha": (float, "the learning rate at the start"),
    "min_alpha": (float, "the learning rate at the end"),
    "alpha_exponent": (float, "how much faster rare words learn; 0 gives all words one learning rate"),
    "regularization": (float, "the strength of weight decay, and of the penalty that ties word and context vectors"),
    "sample": (float, "subsample the words whose share of the corpus is above this"),
    "min_gain": (
        float,
        "double it for shorter vectors of a lower quality, or halve it for longer ones",
    ),
    "dim_penalty": (float, "the paper's a: a larger value shortens the longest vectors"),
    "l2_penalty": (float, "the paper's lambda: a penalty on squared entries"),
    "initial_size": (int, "the least length of a vector"),
    "dim_step": (int, "the vectors' lengths are multiples of this"),
    "z_samples": (int, "draws for the paper's estimate of the gradient; 0 uses the exact gradient"),
    "vector_size": (int, "a fixed width for the vectors, as in gensim; by default it is measured on held-out text"),
    "workers": (int, "the number of threads; with 1, a seed repeats a run exactly"),
    "batch_words": (int, "the number of words that a thread takes at a time"),
    "compute_loss": (bool, "keep each epoch's loss in the model's history"),
    "seed": (int, "the seed of the random numbers"),
}
SUBWORD_SETTINGS: dict[str, tuple[type, str]] = {
    "min_n": (int, "with --subwords, the shortest n-gram"),
    "max_n": (int, "with --subwords, the longest n-gram"),
    "bucket": (int, "with --subwords, the most n-grams that get a vector"),
}
COMMON = "epochs", "min_count", "window", "vector_size", "workers", "seed"
TEXTS_HELP = "a UTF-8 file, compressed or not, or a folder of them"
MODEL_HELP = "a saved model or vectors, ours or gensim's, a .safetensors file, or a file of word2vec, GloVe or fastText"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def build_parser() -> Parser:
    parser = Parser(
        prog="sdgensim",
        description="A faster word2vec that learns how many dimensions a corpus needs.",
    )
    parser.add_argument("--version", action="version", version=f"sdgensim {__version__}")
    subparsers = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")

    def command(run: Any, summary: str, example: str) -> Any:
        name = run.__name__
        sub = subparsers.add_parser(name, help=summary, description=summary, epilog=f"example: sdgensim {example}")
        sub.add_argument("--json", action="store_true", help="print the result as JSON")
        sub.add_argument("--trusted", action="store_true", help="open a saved model even if it could run code")
        sub.set_defaults(run=run, describe=getattr(reports, name))
        return sub

    def add_model(sub: Any, *, has_texts: bool = False) -> None:
        sub.add_argument("model", type=path, help=MODEL_HELP)
        add_decoding(sub, has_texts=has_texts)

    def add_decoding(sub: Any, *, has_texts: bool = False) -> None:
        sub.add_argument(
            "--model-encoding", *["--encoding"] * (not has_texts), type=encoding, default="utf8", metavar="NAME",
            help="the encoding of the keys in word2vec's or Facebook's format",
        )  # fmt: skip
        sub.add_argument(
            "--unicode-errors", choices=["strict", "replace", "ignore"], default="strict",
            help="what to do with a key that is not in that encoding",
        )  # fmt: skip
        sub.add_argument("--counts", type=path, metavar="FILE", help="a file with a key and its count on each line")

    def add_encoding(sub: Any, files: str) -> None:
        summary = f"the encoding of {files} (default: UTF-8)"
        sub.add_argument("--encoding", type=encoding, default="UTF-8", metavar="NAME", help=summary)

    def add_columns(sub: Any) -> Any:
        group = sub.add_argument_group("tables and encodings")
        group.add_argument(
            "--column", action="append", metavar="NAME",
            help="read this column of a CSV, TSV, JSON Lines or Parquet file; give it again to join several",
        )  # fmt: skip
        group.add_argument(
            "--separator", type=separator, metavar="CHARACTER",
            help="the character between a row's cells; without --column, each cell is a token, as in a basket",
        )  # fmt: skip
        group.add_argument("--header", type=positive, metavar="LINE", help="the line with the columns' names, from 1")
        group.add_argument("--quotes", action=argparse.BooleanOptionalAction, help="whether quotes enclose cells")
        add_encoding(group, "the texts")
        return group

    def add_corpus(sub: Any, common: Any) -> None:
        sub.add_argument("corpus", type=location, help=f"{TEXTS_HELP}; without --column, each line is a sentence")
        common.add_argument(
            "--raw", action=argparse.BooleanOptionalAction,
            help="tokenize and lower-case running text; --no-raw only splits at white space. By default, text "
            "is read as the model's was. For a new model, a table's column is tokenized, and a plain file is not",
        )  # fmt: skip
        add_columns(sub).add_argument(
            "--group-by", action="append", metavar="NAME",
            help="make a basket of the rows that have the same value in this column; give it again for several",
        )  # fmt: skip

    train = command(commands.train, "train a model on text", "train corpus.txt -o corpus.model --sg")
    common = train.add_argument_group("common flags")
    common.add_argument("-o", "--output", type=path, required=True, help="where to save the model")
    add_corpus(train, common)
    common.add_argument("--phrases", action="store_true", help='find phrases such as "new york", and make them words')
    common.add_argument(
        "--sg", action="store_true", help="train skip-gram in place of CBOW; it does better on small corpora"
    )
    preset = common.add_mutually_exclusive_group()
    preset.add_argument("--for-texts", action="store_true", help="start from the settings that suit embed and search")
    preset.add_argument("--paper", action="store_true", help="start from the paper's settings, not the defaults")
    later, ngrams, cluster, other = map(train.add_argument_group, ["updates", "n-grams", "clusters", "other settings"])
    later.add_argument(
        "--update", type=path, metavar="MODEL", help="update this model, with the corpus as its new text"
    )
    later.add_argument("--replay", type=location, metavar="OLD", help="with --update, earlier text to mix in")
    ngrams.add_argument("--subwords", action="store_true", help="fit n-grams too, so that unknown words get vectors")
    cluster.add_argument(
        "--scheduler", metavar="ADDRESS",
        help="train on this Dask cluster; the corpus may be a URL that its workers reach",
    )  # fmt: skip
    cluster.add_argument("--checkpoint", type=path, metavar="FILE", help="with --scheduler, where to save and resume")
    defaults = {**inspect.signature(SDFastText).parameters, **inspect.signature(SDWord2Vec).parameters}
    for name, (kind, summary) in (SETTINGS | SUBWORD_SETTINGS).items():
        default = defaults[name].default
        shown = (
            "" if name == "epochs" or default is None else f" (default: {bool(default) if kind is bool else default})"
        )
        form = {"action": argparse.BooleanOptionalAction} if kind is bool else {"type": kind, "metavar": "N"}
        group = common if name in COMMON else ngrams if name in SUBWORD_SETTINGS else other
        group.add_argument(flag_of(name), help=summary + shown, **form)
    train.usage = "%(prog)s corpus -o OUTPUT [flags]"
    train.set_defaults(settings=[*SETTINGS, *SUBWORD_SETTINGS], subword_settings=list(SUBWORD_SETTINGS))
    train.set_defaults(model_encoding="utf8", unicode_errors="strict", counts=None)

    compare = command(
        updates.compare, "show what has changed between two models", "compare last-week.model today.model"
    )
    for name in ("old", "new"):
        compare.add_argument(name, type=path, help=MODEL_HELP)
    add_decoding(compare)
    compare.add_argument("--topn", type=positive, default=10, metavar="N", help="words to list (default: 10)")

    changes = command(
        run_changes, "find the words that two corpora use differently", "changes before.txt after.txt -o changes.tsv"
    )
    changes.add_argument("first", type=location, help=f"{TEXTS_HELP}; or a table that has both corpora")
    changes.add_argument("second", type=location, nargs="?", help="the second corpus, unless a table has both")
    changes.add_argument("-o", "--output", type=path, help="write every word's result to this .tsv or .json file")
    changes.add_argument("--plot", type=path, metavar="FILE", help="draw the result, as .png, .svg or .pdf")
    changes.add_argument("--topn", type=positive, default=20, metavar="N", help="words to print (default: 20)")
    changes.add_argument("--model", type=path, help="use these vectors, in place of training on the two corpora")
    add_decoding(changes, has_texts=True)
    changes.add_argument(
        "--raw", action=argparse.BooleanOptionalAction,
        help="tokenize running text, or else split at white space (default: --raw, or as --model was trained)",
    )  # fmt: skip
    changes.add_argument("--workers", type=positive, metavar="N", help="threads (default: one for each processor)")
    changes.add_argument("--seed", type=int, default=1, metavar="N", help="the seed for training (default: 1)")
    table = add_columns(changes)
    table.add_argument("--split-by", metavar="NAME", help="the column that says to which corpus a row belongs")
    split = table.add_mutually_exclusive_group()
    split.add_argument("--at", metavar="VALUE", help="the number or date at which the second corpus starts")
    split.add_argument("--values", nargs=2, metavar=("FIRST", "SECOND"), help="the two values to compare")
    changes.set_defaults(group_by=None)

    evaluate = command(commands.evaluate, "score vectors on word pairs and analogies", "evaluate corpus.model men.tsv")
    add_model(evaluate, has_texts=True)
    add_encoding(evaluate, "the pairs and analogies")
    evaluate.add_argument(
        "pairs",
        type=path,
        nargs="*",
        help="files of word pairs with scores (default: WordSim-353 and SimLex-999)",
    )
    evaluate.add_argument(
        "--analogies", nargs="?", const=commands.ANALOGIES, type=path, metavar="FILE",
        help="also score analogies among the 30,000 most frequent words (default file: gensim's)",
    )  # fmt: skip

    senses = command(words.senses, "learn each word's senses", "senses corpus.model corpus.txt -o senses.safetensors")
    add_model(senses, has_texts=True)
    add_corpus(senses, senses)
    senses.add_argument("-o", "--output", type=path, required=True, help="the .safetensors file to write")
    threshold = inspect.signature(SDKeyedVectors.induce_senses).parameters["threshold"].default
    senses.add_argument(
        "--threshold",
        type=float,
        metavar="N",
        help=f"merge two senses whose contexts have a cosine above this (default: {threshold})",
    )
    senses.add_argument("--examples", action="store_true", help="store a passage of the corpus for each sense")
    senses.add_argument("--workers", type=positive, metavar="N", help="threads (default: one for each processor)")
    senses.add_argument("--seed", type=int, metavar="N", help="the seed for sampling each word's uses (default: 1)")

    explain = command(words.explain, "show a word's neighbours, length and senses", "explain corpus.model race")
    add_model(explain)
    explain.add_argument("word")
    explain.add_argument("--topn", type=positive, default=8, metavar="N", help="neighbours to show (default: 8)")
    explain.add_argument("--senses", type=path, metavar="FILE", help="show its senses, from the file that senses wrote")
    explain.add_argument(
        "--modes",
        action="store_true",
        help="show the numbers of dimensions that the word is likeliest to use, for a model trained with --paper",
    )
    explain.add_argument(
        "--plot",
        type=path,
        metavar="FILE",
        help="draw the senses, or else the probability of each number of dimensions, as .png, .svg or .pdf",
    )

    listing = command(synonyms.synonyms, "list synonyms for a search engine", "synonyms corpus.model -o synonyms.txt")
    add_model(listing, has_texts=True)
    listing.add_argument(
        "-o", "--output", type=path, required=True,
        help="a file in Solr's format, which Elasticsearch and OpenSearch read too; or a .tsv, with cosines and counts",
    )  # fmt: skip
    listing.add_argument("--terms", type=path, metavar="FILE", help="a file with the terms to expand, one on each line")
    add_encoding(listing, "the terms")
    for flag, parse, default, summary in [
        ("--topn", positive, 5, "each word of a pair must be among this many nearest of the other"),
        ("--min-cosine", float, 0.7, "the lowest cosine that a pair may have"),
        ("--words", positive, synonyms.MOST_WORDS, "look among this many of the most frequent words"),
    ]:
        listing.add_argument(flag, type=parse, default=default, metavar="N", help=f"{summary} (default: {default})")

    embed = command(
        texts.embed, "give each text a vector", "embed corpus.model news.csv --column text -o news.safetensors"
    )
    add_model(embed, has_texts=True)
    embed.add_argument("texts", type=location, help=f"{TEXTS_HELP}; without --column, each line is a text")
    embed.add_argument("-o", "--output", type=path, required=True, help="the .safetensors file to write")
    add_columns(embed)
    embed.add_argument("--id", metavar="NAME", help="the column of ids (default: the texts' numbers, from 1)")
    embed.add_argument("--previews", action="store_true", help="store the start of each text, for search to show")
    embed.add_argument(
        "--spelling-size", type=int, default=SPELLING_SIZE, metavar="N",
        help=f"the number of dimensions for the tokens' spelling (default: {SPELLING_SIZE})",
    )  # fmt: skip

    search = command(texts.search, "find the texts nearest to a query", 'search corpus.model news.safetensors "a fire"')
    add_model(search)
    search.add_argument("documents", type=path, help="the file that embed wrote with this model")
    search.add_argument("query")
    search.add_argument("--texts", type=location, metavar="FILE", help="show the texts, from the file that embed read")
    search.add_argument("--topn", type=positive, default=10, metavar="N", help="texts to show (default: 10)")

    export = command(
        run_export,
        "make vectors small, or write them for other programs",
        "export cc.de.bin -o de.safetensors --size 50MB",
    )
    add_model(export)
    export.add_argument("-o", "--output", type=path, required=True, help="the file to write")
    export.add_argument(
        "--format", choices=["safetensors", "text", "binary", "keyedvectors", "projector", "model2vec"],
        help="our one small file, word2vec's text or binary format, plain gensim KeyedVectors, the Embedding "
        "Projector's two files, or a folder for model2vec (default: by the suffix, .safetensors, .txt or .vec, .bin, "
        ".kv, or .tsv)",
    )  # fmt: skip
    export.add_argument("--subwords", action="store_true", help="fit n-grams, so that unknown words get vectors")
    export.add_argument(
        "--mix", choices=["full", "light"],
        help="with --subwords, how much of its n-grams a known word takes; light mends only rare words (default: full)",
    )  # fmt: skip
    export.add_argument("--size", type=size, help="the most that a .safetensors file may take, such as 50MB or 1.5GB")
    export.add_argument("--words", type=positive, metavar="N", help="keep only this many of the most frequent words")
    export.add_argument("--mean-length", type=float, metavar="N", help="first compress to this many floats a word")
    export.add_argument(
        "--bits", type=int, choices=[2, 3, 4, 8, 16], help="the number of bits for each entry in a .safetensors file"
    )
    return parser


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def encoding(text: str) -> str:
    try:
        b"?".decode(text, "ignore")
    except LookupError:
        raise ValueError from None
    return text


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def separator(text: str) -> str:
    if len(text := {"tab": "\t", "\\t": "\t"}.get(text, text)) != 1:
        raise ValueError
    return text


def size(text: str) -> float:
    """Parse a size into megabytes, which is also the unit of a bare number."""
    if not (match := re.fullmatch(r"(\d+\.?\d*|\.\d+) ?(?:([kmg])(i?))?(b?)", text.strip().lower())):
        raise ValueError
    number, prefix, binary, in_bytes = match.groups()
    power = " kmg".index(prefix) if prefix else 0 if in_bytes else 2
    return float(number) * (1024 if binary else 1000) ** power / 1e6
