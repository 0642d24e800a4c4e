"""What the commands read: corpora, and models or vectors in any format."""

import difflib
from argparse import Namespace
from collections.abc import Iterable
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec

from .. import SDKeyedVectors, SDWord2Vec
from .._base.files import is_compressed
from .._base.reading import reading
from .._encode.lexicon import tagged_keys
from .._formats import word2vec
from .._formats.kinds import FACEBOOK_MAGIC
from .._formats.tensors import is_safetensors
from .._text.baskets import Baskets
from .._text.delimited import Dialect
from .._text.documents import Documents, only_other_column, refuse_tables
from .._text.files import Lines, TextFiles
from .._text.normalisation import without_accents
from .._text.tokenization import Tokenization
from .._text.tokenized import Tokenized

SAMPLED_TOKENS, CLEARLY_MORE = 10_000, 0.05  # of them must be known as running text, for it to be taken as such

Result = dict[str, Any]  # of a command


def given(arguments: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """The values of those of some flags that the user has passed."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def documents_of(paths: list[str], arguments: Namespace, id_column: str | None = None, raw: bool = True) -> Documents:
    dialect = Dialect(arguments.encoding, arguments.separator, arguments.header, arguments.quotes)
    columns = arguments.column or ()
    if not columns and (groups := getattr(arguments, "group_by", None)):
        columns = [only_other_column(paths[0], groups, dialect)]
    if not columns:
        refuse_tables(paths, dialect)
    return Documents(paths, columns, id_column, raw, dialect)


def texts_of(paths: list[str], arguments: Namespace, raw: bool | None) -> Documents | Lines | Baskets:
    if arguments.group_by:
        if arguments.raw or getattr(arguments, "phrases", False):
            raise ValueError("with --group-by, each cell is one item as it stands; leave out --raw and --phrases")
        return Baskets(documents_of(paths, arguments).grouped_items(arguments.group_by))
    documents = documents_of(paths, arguments, raw=bool(raw))
    return documents if documents.columns or documents.dialect != Dialect() else Lines(TextFiles(paths))


def corpus_of(paths: list[str], arguments: Namespace, tokenization: Tokenization) -> Tokenized | TextFiles:
    texts = texts_of(paths, arguments, tokenization.raw)
    is_cut = isinstance(texts, Lines) and not tokenization.raw and not tokenization.phrases
    return TextFiles(paths) if is_cut else Tokenized(texts, tokenization)


def tokenization_for(paths: list[str], arguments: Namespace, wv: SDKeyedVectors) -> Tokenization:
    """How to tokenize more text for a model.

    It is the model's own way, unless a flag says otherwise or the keys show that this is running text.
    """
    if arguments.group_by:
        return wv.tokenization
    own = wv.tokenization.raw
    raw = arguments.raw if arguments.raw is not None else True if own is None and arguments.column else own
    is_open = not raw and arguments.raw is None
    if is_open and all(isinstance(key, str) and key == key.lower() for key in wv.key_to_index):

        def known_share(raw: bool) -> float:
            tokens = chain.from_iterable(
                map(wv.tokenization._replace(raw=raw).tokenizer(), texts_of(paths, arguments, raw))
            )
            return float(np.mean([token in wv.key_to_index for token in islice(tokens, SAMPLED_TOKENS)] or [False]))

        raw = known_share(True) > known_share(False) + CLEARLY_MORE or own
    return wv.tokenization._replace(raw=raw)


def load(arguments: Namespace, path: Path | None = None) -> tuple[SDKeyedVectors, SDWord2Vec | None]:
    wv, model = load_any(arguments, path)
    return wv, model if isinstance(model, SDWord2Vec) else None


def load_any(arguments: Namespace, path: Path | None = None, *, on_disk: bool = False) -> tuple[SDKeyedVectors, Any]:
    """The word vectors, and the model that holds them, if there is one."""
    wv, model = _opened(arguments, path or arguments.model, on_disk)
    if arguments.counts:
        counts = word2vec.read_counts(arguments.counts, arguments.model_encoding, arguments.unicode_errors)
        wv.expandos["count"] = np.array([counts.get(str(key), 0) for key in wv.index_to_key])
        if not wv.expandos["count"].any():
            raise ValueError(f"{arguments.counts} has a count for none of the keys, such as {wv.index_to_key[0]!r}")
    return wv, model


def _opened(arguments: Namespace, path: Path, on_disk: bool) -> tuple[SDKeyedVectors, Any]:
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {path}")
    with reading(path) as file:
        start = file.read(len(FACEBOOK_MAGIC))
    if start == FACEBOOK_MAGIC:
        return SDKeyedVectors.load_facebook_format(path, arguments.model_encoding, on_disk=on_disk), None
    if not start.startswith(b"\x80") and not is_safetensors(path):  # as every pickle starts
        options = {"encoding": arguments.model_encoding, "unicode_errors": arguments.unicode_errors}
        return SDKeyedVectors.load_word2vec_format(path, binary=None, no_header=None, on_disk=on_disk, **options), None
    mmap = on_disk and not is_compressed(path)
    try:
        loaded: Any = SDKeyedVectors.load(path, mmap=mmap, trusted=arguments.trusted)
    except AttributeError as error:
        raise ValueError(f"{path} is a pickle, but not of a model or of vectors that can be used: {error}") from error
    if type(loaded) is Word2Vec:  # gensim's, which only the model's own loader makes ours
        del loaded
        loaded = SDWord2Vec.load(path, mmap=mmap, trusted=arguments.trusted)
    vectors = loaded.wv if isinstance(loaded, Word2Vec) else loaded
    if not isinstance(vectors, KeyedVectors):
        raise ValueError(f"{path} holds a {type(loaded).__name__}, not a model or vectors")
    return vectors if isinstance(vectors, SDKeyedVectors) else SDKeyedVectors.from_keyedvectors(vectors), loaded


def keys_for(terms: Iterable[str], wv: SDKeyedVectors) -> dict[str, Any]:
    """The key of each term that has one: as it was typed, as training may have left it, or else with other accents."""
    keys, rules, found = {str(key): key for key in wv.key_to_index}, wv.tokenization.rules, {}
    by_plain_spelling = cache(lambda: {without_accents(text): key for text, key in reversed(keys.items())})
    tokenize = Tokenization(True, wv.tokenization.version).tokenizer()
    for term in terms:
        normal, words = rules.normalised(term), tokenize(term)
        spellings = [term, normal, "_".join(term.split()), "_".join(normal.split()), "_".join(words)]
        candidates = chain(map(keys.get, spellings), (by_plain_spelling().get(without_accents(s)) for s in spellings))
        if (key := next((key for key in candidates if key is not None), None)) is not None:
            found[term] = key
    return found


def find_key(word: str, wv: SDKeyedVectors) -> Any:
    if found := keys_for([word], wv):
        return found[word]
    keys, normal = list(map(str, wv.key_to_index)), wv.tokenization.rules.normalised(word)
    if word in wv:  # by its n-grams, in the case that the model knows
        return word if any(key != key.lower() for key in keys) else normal
    close = tagged_keys(keys).get(normal, [])[:3] or difflib.get_close_matches(normal, keys, 3, 0.7)
    suggestion = f"; did you mean {' or '.join(map(repr, close))}?" if close else ""
    raise ValueError(f"{word!r} is not in the vocabulary{suggestion}")
