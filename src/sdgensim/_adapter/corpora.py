"""gensim's ways of giving a corpus."""

import os
from typing import Any

from gensim.models.word2vec import LineSentence, PathLineSentences

from .._base.types import FilePath, Sentences
from .._text.corpus import check_corpus, checked_texts
from .._text.files import Lines, TextFiles
from .._text.listing import files_at
from .._text.tokenization import Tokenization
from .._text.tokenized import Tokenized

LONGEST_SENTENCE = 2**62  # as good as none, and within the reader's integers


def source_of(sentences: Any, corpus_file: FilePath | None) -> Sentences | TextFiles:
    """The files behind a corpus, if reading them gives the very same sentences; or else the corpus itself."""
    if corpus_file is not None:
        return TextFiles([corpus_file])
    if type(sentences) not in (LineSentence, PathLineSentences) or sentences.limit is not None:
        return sentences  # a subclass may do anything
    paths = [sentences.source] if type(sentences) is LineSentence else sentences.input_files
    longest = sentences.max_sentence_length
    if all(isinstance(path, str | os.PathLike) for path in paths) and isinstance(longest, int) and longest > 0:
        return TextFiles(paths, min(longest, LONGEST_SENTENCE), literal=True)
    return sentences


def cut_as_trained(
    tokenization: Tokenization, sentences: Any, corpus_file: FilePath | None
) -> tuple[Any, FilePath | None]:
    """The same two arguments, with the text tokenized if the model has a saved tokenizer."""
    if not (tokenization.raw or tokenization.phrases) or isinstance(sentences, Tokenized):
        return sentences, corpus_file
    source = source_of(sentences, corpus_file)
    return Tokenized(Lines(source) if isinstance(source, TextFiles) else checked_texts(source), tokenization), None


def corpus_or_files(tokenization: Tokenization, given: Sentences | FilePath) -> Sentences | TextFiles:
    """A corpus to be read once, from token lists or from the path of a file, a folder or a glob."""
    if isinstance(given, str | os.PathLike):
        return cut_as_trained(tokenization, TextFiles(files_at(os.fspath(given))), None)[0]
    check_corpus(given, None, passes=1)
    return cut_as_trained(tokenization, source_of(given, None), None)[0]
