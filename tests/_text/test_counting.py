"""Our counters give what gensim's scan gives, in the same order."""

import gzip
import io
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from corpora import LEE
from gensim.models import Word2Vec
from gensim.models.word2vec import LineSentence, PathLineSentences
from gensim.utils import RULE_DEFAULT, RULE_KEEP
from hypothesis import given
from hypothesis import strategies as st

from sdgensim import SDWord2Vec
from sdgensim._adapter.corpora import source_of
from sdgensim._text import counting
from sdgensim._text.counting import with_rare_words_shuffled
from sdgensim._text.files import TextFiles
from sdgensim._text.lists import blocks_and_rest
from sdgensim._text.reader import TokenIndex

pytestmark = pytest.mark.threads

ODD = "café\u3000東京 a_word_of_over_sixteen_bytes a_word_of_over_sixteen_bytez ninebytes ninebytez\n\n"
TEXT = "".join(" ".join(sentence) + "\n" for sentence in LEE) + ODD * 3 + "long " * 25_000


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(counting, "BLOCK_BYTES", 2000)
    monkeypatch.setattr(counting, "BLOCK_TOKENS", 300)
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


PLAIN = st.text("ab\0\xe9\u0101\u3001\U0001f600", min_size=1, max_size=20) | st.text("abc!", min_size=1, max_size=20)
NOT_PLAIN = TOKENS | st.sampled_from(["a b", "a\xa0", "abcdefghij\tk", "\x1c", "\u2028é", "b" * 1001])


@given(
    st.lists(st.lists(PLAIN, max_size=40), max_size=6), st.lists(NOT_PLAIN, max_size=2), st.integers(1, 30), st.data()
)
def test_lists_become_text_as_far_as_that_gives_their_tokens_back(sentences, odd, size, data):
    for token in odd if sentences else []:
        sentence = data.draw(st.sampled_from(sentences))
        sentence.insert(data.draw(st.integers(0, len(sentence))), token)
    blocks, rest = map(list, blocks_and_rest(sentences, size, longest=7))
    pieces = [
        piece
        for text, ends, *_ in blocks
        for start, end in pairwise([0, *ends, None])
        if (piece := text[start:end].decode().split())
    ]
    whole = [sentence[at : at + 7] for sentence in sentences for at in range(0, len(sentence), 7)]
    assert pieces + [sentence[at : at + 7] for sentence in rest for at in range(0, len(sentence), 7)] == whole
    assert sum(block.n_tokens for block in blocks) == sum(map(len, pieces))
    assert sum(block.n_sentences for block in blocks) + len(rest) == pytest.approx(len(sentences))
    assert odd or not rest


@pytest.mark.parametrize("odd", [7, "two words", ""])
def test_a_token_that_is_no_plain_text_is_counted_and_trained_like_the_others(odd):
    corpus = {"corpus_iterable": [*LEE[:100], ["before", odd, "after"] * 5000, *LEE[100:]]}
    assert scan(SDWord2Vec, corpus) == scan(Word2Vec, corpus)
    model, n_tokens = SDWord2Vec(min_count=1, sample=0), sum(map(len, corpus["corpus_iterable"]))
    model.build_vocab(**corpus)
    assert model.train(**corpus, total_examples=model.corpus_count, epochs=1) == (n_tokens, n_tokens)


@pytest.mark.parametrize("settings", [{}, {"sorted_vocab": 0, "sample": 1e-5}, {"hs": 1, "min_count": 1}], ids=str)
def test_a_large_vocabulary_is_prepared_as_gensim_would(settings, monkeypatch):
    counts = np.random.default_rng(0).zipf(1.6, 12_000) % 10**6 + 1
    ours, theirs = SDWord2Vec(**settings), Word2Vec(**settings)
    for model in (ours, theirs):
        model.raw_vocab = {f"w{number}": count for number, count in enumerate(counts.tolist())}
    if "min_count" in settings:
        theirs.raw_vocab = with_rare_words_shuffled(theirs.raw_vocab)
    expected = theirs.prepare_vocab()
    monkeypatch.setattr(Word2Vec, "prepare_vocab", None)
    assert ours.prepare_vocab() == expected
    assert ours.wv.key_to_index == theirs.wv.key_to_index
    assert (ours.effective_min_count, ours.raw_vocab) == (theirs.effective_min_count, {})
    for name, column in theirs.wv.expandos.items():
        assert all(map(np.array_equal, ours.wv.expandos[name], column))
