"""Corpora, as sentences for the vocabulary scan and as jobs for training."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sized
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._base.files import FilePath, open_binary
from .reader import WordTable, encode_sentences

MAX_TOKEN_BYTES = 1 << 20
SENTENCE_PIECE = 10_000  # longer sentences are trained in pieces of this size, or of `batch_words`
BYTES_PER_TOKEN = 6  # about right for English. It sizes jobs, and the real count replaces it afterwards.

# Every white space character lies at or below U+3000.
_SPACES = b"|".join(re.escape(chr(code).encode()) for code in range(0x3001) if chr(code).isspace())
_UP_TO_LAST_SPACE = re.compile(b"(?s).*(?:" + _SPACES + b")")


class Job(NamedTuple):
    encode: Callable[[], tuple[np.ndarray, int]]  # gives the word numbers and the true count of tokens
    tokens: int  # an estimate, for a file
    sentences: float  # a piece of a sentence counts as its share; 0 for a file


def check_corpus(iterable: Any, path: Any, passes: int) -> None:
    if (iterable is None) == (path is None):
        raise TypeError("give the corpus either as an iterable of sentences or as `corpus_file`, and not as both")
    if path is not None:
        if not isinstance(path, str | os.PathLike) or not os.path.isfile(path):
            raise TypeError(f"`corpus_file` must be the path of a file, and there is none at {path!r}")
    elif isinstance(iterable, str | bytes | os.PathLike):
        raise TypeError("the corpus must be an iterable of token lists; to train on a file, pass `corpus_file=`")
    elif not isinstance(iterable, Iterable):
        raise TypeError(f"the corpus must be an iterable of token lists, not {type(iterable).__name__}")
    elif passes > 1 and _is_one_shot(iterable):
        raise TypeError(
            f"the corpus is read {passes} times, but a {type(iterable).__name__} is an iterator that can be read only "
            "once. Pass list(corpus), or an object whose __iter__ starts afresh, such as gensim's LineSentence"
        )


def _is_one_shot(iterable: Iterable[Any]) -> bool:
    # Some corpora are their own iterator but rewind in __iter__; only a pass can tell, so those are let through.
    return isinstance(iterable, Iterator) and not hasattr(type(iterable).__iter__, "__code__")


def empty_corpus_error() -> RuntimeError:
    return RuntimeError(
        "the corpus is empty: it gave no tokens. Pass at least one sentence with words in it, and if it is an "
        "iterator that has been read before, pass a list instead"
    )


def checked_sentences(sentences: Iterable[Any]) -> Iterator[list[Any]]:
    for number, sentence in enumerate(sentences):
        if type(sentence) is list:
            yield sentence
        elif isinstance(sentence, str | bytes) or not isinstance(sentence, Sized):
            raise TypeError(
                f"each sentence must be a list of tokens, but sentence {number} is a {type(sentence).__name__}: "
                f"{sentence!r:.60}. Split text first, for example with `line.split()`"
            )
        else:
            # tolist() gives Python's own str and int, which make better keys than NumPy's.
            yield sentence.tolist() if isinstance(sentence, np.ndarray) else list(sentence)  # type: ignore[call-overload]


def sentence_jobs(sentences: Iterable[Any], key_to_index: dict[Any, int], batch_words: int) -> Iterator[Job]:
    """Jobs of about `batch_words` tokens, looked up here, since that needs the GIL."""
    piece_size = max(batch_words, SENTENCE_PIECE)
    pieces: list[list[Any]] = []
    tokens, share = 0, 0.0
    for sentence in checked_sentences(sentences):
        share += not sentence
        for start in range(0, len(sentence), piece_size):
            pieces.append(sentence[start : start + piece_size])
            tokens += len(pieces[-1])
            share += len(pieces[-1]) / len(sentence)
            if tokens >= batch_words:
                yield _encoded_job(pieces, key_to_index, tokens, share)
                pieces, tokens, share = [], 0, 0.0
    if share:
        yield _encoded_job(pieces or [[]], key_to_index, tokens, share)


def _encoded_job(pieces: list[list[Any]], key_to_index: dict[Any, int], tokens: int, share: float) -> Job:
    words = encode_sentences(pieces, key_to_index)
    return Job(lambda: (words, tokens), tokens, share)


def file_jobs(path: FilePath, table: WordTable, batch_words: int) -> Iterator[Job]:
    """Jobs of raw bytes, which the workers split and look up without the GIL."""
    for block in file_blocks(path, min(batch_words * BYTES_PER_TOKEN, 1 << 26)):
        if not block.isascii():
            _decode(block, path)
        yield Job(partial(table.encode, block), len(block) // BYTES_PER_TOKEN, 0)


def file_sentences(path: FilePath) -> Iterator[list[str]]:
    """The very tokens that `file_jobs` trains on, in sentences as gensim's LineSentence counts them."""
    for block in file_blocks(path, 1 << 16):
        for line in _decode(block, path).replace("\r", "\n").split("\n"):
            tokens = line.split()
            for start in range(0, len(tokens), SENTENCE_PIECE):
                yield tokens[start : start + SENTENCE_PIECE]


def file_blocks(path: FilePath, size: int) -> Iterator[bytes]:
    """The file in blocks that end with a line or, inside a very long line, with a token."""
    with open_binary(path, "rb") as file:
        try:
            rest = file.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
            while more := file.read(size):
                block = rest + more + file.readline(SENTENCE_PIECE * BYTES_PER_TOKEN)
                end = max(block.rfind(b"\n"), block.rfind(b"\r")) + 1
                if not end and (tokens := _UP_TO_LAST_SPACE.match(block)):
                    end = tokens.end()
                if not end and len(block) > MAX_TOKEN_BYTES:
                    raise ValueError(
                        f"{path} has a token of over {MAX_TOKEN_BYTES:,} bytes; tokens must be separated by white space"
                    )
                if end:
                    yield block[:end]
                rest = block[end:]
        except (EOFError, OSError) as error:
            raise OSError(f"{path} cannot be read to its end; is it damaged, or misnamed? ({error})") from error
    if rest:
        yield rest


def _decode(block: bytes, path: FilePath) -> str:
    try:
        return block.decode("utf-8")
    except UnicodeDecodeError as error:
        nearby = block[max(error.start - 20, 0) : error.end + 20]
        raise ValueError(f"{path} is not UTF-8 text (near {nearby!r}); save it again as UTF-8") from None
