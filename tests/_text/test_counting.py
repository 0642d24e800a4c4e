"""Our counters give what gensim's scan gives, in the same order."""

import gzip
import io
from collections import Counter

import numpy as np
import pytest
from corpora import LEE
from gensim.models import Word2Vec
from gensim.models.word2vec import LineSentence, PathLineSentences
from gensim.utils import RULE_DEFAULT, RULE_KEEP
from hypothesis import given
from hypothesis import strategies as st

from sdgensim import SDWord2Vec
from sdgensim._text import counting
from sdgensim._text.files import TextFiles
from sdgensim._text.reader import TokenIndex
from sdgensim._vectors.corpora import source_of

pytestmark = pytest.mark.threads

ODD = "café\u3000東京 a_word_of_over_sixteen_bytes a_word_of_over_sixteen_bytez ninebytes ninebytez\n\n"
TEXT = "".join(" ".join(sentence) + "\n" for sentence in LEE) + ODD * 3 + "long " * 25_000


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(counting, "BLOCK_BYTES", 2000)
    (tmp_path / "a.txt").write_bytes(TEXT.encode())
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress("\ufeffmarked\rtext\r\nunended".encode()))
    return tmp_path


def scan(cls, corpus, trim_rule=None, **settings):
    model = cls(**settings)
    return model.scan_vocab(**corpus, trim_rule=trim_rule), type(model.raw_vocab), list(model.raw_vocab.items())


CORPORA = {
    "file": lambda folder: {"corpus_file": str(folder / "a.txt")},
    "lists": lambda folder: {"corpus_iterable": [line.split() for line in TEXT.split("\n")]},
    "lines": lambda folder: {"corpus_iterable": LineSentence(str(folder / "a.txt"), max_sentence_length=50)},
    "some lines": lambda folder: {"corpus_iterable": LineSentence(str(folder / "a.txt"), limit=7)},
    "open file": lambda folder: {"corpus_iterable": LineSentence(io.BytesIO(TEXT.encode()))},
    "folder": lambda folder: {"corpus_iterable": PathLineSentences(str(folder))},
}


@pytest.mark.parametrize("corpus", CORPORA)
@pytest.mark.parametrize(
    "settings",
    [
        {"workers": 1},
        {"workers": 5},
        {"max_vocab_size": 10**6},
        {"max_vocab_size": 6900},  # more than any one thread sees
        {"max_vocab_size": 500, "trim_rule": lambda word, *_: RULE_KEEP if word < "ad" else RULE_DEFAULT},
    ],
)
def test_the_scan_is_gensims(folder, corpus, settings):
    assert scan(SDWord2Vec, CORPORA[corpus](folder), **settings) == scan(Word2Vec, CORPORA[corpus](folder), **settings)


@pytest.mark.parametrize("corpus", ["lines", "folder"])
def test_gensims_readers_are_read_as_files_and_trained_whole(folder, corpus, caplog):
    sentences = CORPORA[corpus](folder)["corpus_iterable"]
    assert isinstance(source_of(sentences, None), TextFiles)
    model = SDWord2Vec(min_count=1, sample=0)
    model.build_vocab(sentences)
    assert model.train(sentences, total_examples=model.corpus_count, epochs=1) == (sum(map(len, sentences)),) * 2
    assert model.min_alpha_yet_reached < model.alpha / 5
    assert "count was given" not in caplog.text


def test_a_subclass_of_line_sentence_is_read_as_it_wishes(folder):
    class Shouting(LineSentence):
        def __iter__(self):
            return ([word.upper() for word in sentence] for sentence in super().__iter__())

    wv = SDWord2Vec(Shouting(str(folder / "a.txt")), epochs=1).wv
    assert "the" not in wv
    assert np.any(wv["THE"])


TOKENS = st.one_of(
    st.sampled_from(
        ["\x01\x01", "\u0101", "", " ", "\ud800", "a" * 8, "a" * 9, "a" * 17, np.str_("a"), "a", 1, 1.0, (2,)]
    ),
    st.text("ab\u0101\U0001f600", max_size=20),
)


@given(st.lists(st.lists(TOKENS, max_size=150), max_size=6))
def test_lists_are_counted_and_numbered_as_a_dict_would(sentences):
    expected, counting = Counter(token for sentence in sentences for token in sentence), TokenIndex({})
    for sentence in sentences:
        counting.count(sentence)
    assert list(zip(counting.numbers, counting.counted(), strict=True)) == list(expected.items())
    numbers = {token: number for number, token in enumerate(list(expected)[::2])}
    encoded = [[numbers[token] for token in sentence if token in numbers] + [-1] for sentence in sentences]
    assert TokenIndex(numbers).encode(sentences * 2).tolist() == [word for each in encoded * 2 for word in each]
