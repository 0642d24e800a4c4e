"""Every token is trained once an epoch, however the corpus comes."""

import bz2
import gzip
import lzma
from unittest import mock

import numpy as np
import pytest
from corpora import LEE
from hypothesis import given, settings
from hypothesis import strategies as st

from sdgensim import SDWord2Vec
from sdgensim._base.limits import MAX_TOKEN_BYTES
from sdgensim._text.files import TextFiles
from sdgensim._text.reader import WordCounter, WordTable, split_sentences

TEXT = "".join(" ".join(sentence) + " café 東京\n" for sentence in LEE[:60])
SPACES = [chr(code) for code in range(0x110000) if chr(code).isspace()]


def words_trained(**corpus):
    workers = corpus.pop("workers", 3)
    model = SDWord2Vec(min_count=1, sample=0, workers=workers)
    model.build_vocab(**corpus)
    trained, read = model.train(**corpus, total_words=model.corpus_total_words, epochs=2)
    assert trained == read == 2 * model.wv.expandos["count"].sum()
    return trained // 2


@pytest.mark.parametrize("workers", [1, 5])
@pytest.mark.parametrize("separator", ["\n", " ", "\u3000"], ids=["lines", "one line", "no ascii space"])
@pytest.mark.threads
def test_a_file_is_trained_whole(tmp_path, workers, separator):
    space = separator if separator != "\n" else " "
    (tmp_path / "text").write_text(separator.join(space.join(sentence) for sentence in LEE), "utf-8")
    assert words_trained(corpus_file=tmp_path / "text", workers=workers) == sum(map(len, LEE))


def test_the_end_of_a_very_long_sentence_is_trained():
    sentence = [word for words in LEE for word in words] + ["last", "words"] * 5
    assert words_trained(corpus_iterable=[sentence]) == len(sentence)
    model = SDWord2Vec([sentence], batch_words=10**6, epochs=1, sample=0)
    assert model.syn1neg[model.wv.get_index("words")].any()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("crlf", TEXT.replace("\n", "\r\n").encode()),
        ("cr", TEXT.replace("\n", "\r").encode()),
        ("bom", TEXT.encode("utf-8-sig")),
        ("tabs", TEXT.replace(" ", "\t").encode()),
        ("nbsp", TEXT.replace(" ", "\xa0").encode()),
        ("blank", TEXT.replace("\n", "\n \n\n").encode()),
        ("unended", TEXT.rstrip().encode()),
        ("text.gz", gzip.compress(TEXT.encode())),
        ("text.bz2", bz2.compress(TEXT.encode())),
        ("text.xz", lzma.compress(TEXT.encode())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    clean = [line.split() for line in TEXT.splitlines()]
    assert list(TextFiles([tmp_path / name])) == clean
    assert words_trained(corpus_file=tmp_path / name) == sum(map(len, clean))


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            [*SPACES, *"\n\r  ab\x01é\u200b€\u3001😀", "abcdefg", "seventeen_letters", "x" * 70, "a b " * 20]
        )
    ).map("".join),
    st.integers(1, 9),
    st.integers(1, 4),
    st.booleans(),
)
def test_fuzz_the_reader_against_str_split(tmp_path_factory, text, block_size, longest, literal):
    path = tmp_path_factory.getbasetemp() / "fuzz"
    path.write_bytes(text.encode())
    lines = [line.split() for line in (text if literal else text.replace("\r", "\n")).split("\n")]
    sentences = [line[start : start + longest] for line in lines for start in range(0, len(line), longest)]
    files = TextFiles([path], longest, literal)
    assert list(files) == sentences
    with mock.patch("sdgensim._text.files.LINE_BYTES", 0):  # so that blocks end inside lines too
        blocks = list(files.blocks(block_size))
    assert sum(block.n_tokens for block in blocks) == len(text.split())
    assert sum(block.n_sentences for block in blocks) == len(sentences)

    keys = sorted(set(text.split()))[::2]
    table = WordTable({key: word for word, key in enumerate(keys)})
    found = [keys[word] for block in blocks for word in table.encode(block.text, block.ends) if word >= 0]
    assert found == [token for token in text.split() if token in keys]
    at_once = table.encode(text.encode(), split_sentences(text.encode(), not literal, longest, 0)[0])
    found = " ".join(keys[word] if word >= 0 else "\n" for word in at_once).split("\n")
    known = ([token for token in sentence if token in keys] for sentence in sentences)
    assert [line.split() for line in found if line.split()] == [sentence for sentence in known if sentence]


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from(b"a \n\r\0\xc2\xa0\x85\xe1\xe2\xe3\x80\xff")).map(bytes) | st.binary(), st.integers(1, 9)
)
def test_fuzz_the_reader_with_any_bytes(data, times):
    data *= times  # long enough to be split many bytes at a time
    # In an array of its exact size, so that AddressSanitizer sees a read one byte past the end.
    exact = np.frombuffer(data, np.uint8).copy()
    ends, n_tokens, _ = split_sentences(exact, True, 1, 0)
    words = WordTable({"a": 0, "aa": 1}).encode(exact, ends)
    assert set(words) <= {-1, 0, 1}
    assert np.count_nonzero(words >= 0) <= n_tokens <= len(data)
    assert len(WordCounter().count(exact, ends)) <= n_tokens


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_other_encodings_are_refused_by_name(tmp_path, model, encoding):
    (tmp_path / "old.txt").write_text("the café said\n", encoding)
    with pytest.raises(ValueError, match=r"old\.txt is not UTF-8"):
        SDWord2Vec(corpus_file=tmp_path / "old.txt")
    with pytest.raises(ValueError, match=r"old\.txt is not UTF-8"):
        model.train(corpus_file=tmp_path / "old.txt", total_words=3, epochs=1)


def test_an_endless_token_and_a_cut_off_archive_are_refused(tmp_path):
    (tmp_path / "blob").write_bytes(b"x" * 2 * MAX_TOKEN_BYTES)
    with pytest.raises(ValueError, match="separated by white space"):
        SDWord2Vec(corpus_file=tmp_path / "blob")
    (tmp_path / "cut.gz").write_bytes(gzip.compress(TEXT.encode())[:-200])
    with pytest.raises(OSError, match=r"cut\.gz cannot be read"):
        SDWord2Vec(corpus_file=tmp_path / "cut.gz")


@pytest.mark.parametrize(
    ("corpus", "remedy"),
    [
        (["a sentence", "another"], "split"),
        ([["fine"], "late string"], "sentence 1"),
        ([["fine"], float("nan")], "list of tokens"),
        ("corpus.txt", "corpus_file"),
        (map(str.split, ["a b"]), "list"),
        ((sentence for sentence in LEE), "only once"),
    ],
)
def test_wrong_kinds_of_corpus_say_what_to_do(corpus, remedy):
    with pytest.raises(TypeError, match=remedy):
        SDWord2Vec(corpus, min_count=1)


def test_a_generator_serves_for_a_single_pass_and_says_when_it_is_spent():
    model, sentences = SDWord2Vec(), (sentence for sentence in LEE)
    model.build_vocab(sentences)
    with pytest.raises(RuntimeError, match="read before"):
        model.train(sentences, total_examples=len(LEE), epochs=1)
    assert model.train(iter(LEE), total_examples=len(LEE), epochs=1)[1] == model.corpus_total_words


def test_an_empty_corpus_is_refused_and_costs_nothing(tmp_path, model):
    (tmp_path / "empty").write_text("\n\n")
    before = model.wv.vectors
    for corpus in ({"corpus_iterable": []}, {"corpus_iterable": [[]]}, {"corpus_file": tmp_path / "empty"}):
        with pytest.raises(RuntimeError, match="empty"):
            model.build_vocab(**corpus)
    assert np.array_equal(model.wv.vectors, before)
    with pytest.raises(RuntimeError, match="min_count"):
        SDWord2Vec([["too", "rare"]])


@pytest.mark.parametrize("settings", [{}, {"hs": 1, "negative": 0}])
def test_integer_tokens_in_arrays_train_as_strings_in_lists_do(settings):
    numbers = np.random.default_rng(0).zipf(1.5, (400, 12)) % 50 * 2
    as_numbers = SDWord2Vec(numbers, workers=1, **settings)
    as_strings = SDWord2Vec(numbers.astype(str).tolist(), workers=1, **settings)
    assert np.array_equal(as_numbers.wv.vectors, as_strings.wv.vectors)
    assert np.array_equal(as_numbers.wv[2], as_strings.wv["2"])
    assert 3 not in as_numbers.wv
    with pytest.raises(KeyError):
        as_numbers.wv[3]
    as_numbers.build_vocab([[3, 5]] * 5, update=True)
    assert as_numbers.wv.get_index(3) >= len(as_strings.wv)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("line", ["some plain words\n", "несколько простых слов\n"])
def test_utf16_with_no_mark_is_refused(tmp_path, encoding, line):
    (tmp_path / "text").write_bytes((line * 50).encode(encoding))
    with pytest.raises(ValueError, match="UTF-16"):
        SDWord2Vec(corpus_file=tmp_path / "text")


def test_the_limit_on_a_token_is_exact(tmp_path):
    (tmp_path / "text").write_text(f"a b {'x' * 2**20} c\n")
    assert len(SDWord2Vec(corpus_file=tmp_path / "text", min_count=1, epochs=1).wv) == 4
    (tmp_path / "text").write_text(f"a b {'x' * 2**20}x c\n")
    with pytest.raises(ValueError, match="a token of over"):
        SDWord2Vec(corpus_file=tmp_path / "text")
