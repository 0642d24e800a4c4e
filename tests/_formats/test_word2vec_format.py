import gzip
import io

import numpy as np
import pytest
from gensim.models import KeyedVectors

from sdgensim import SDKeyedVectors


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("name", ["vectors", "vectors.gz"])
def test_a_round_trip_keeps_lengths_values_and_counts(model, tmp_path, binary, name):
    model.wv.save_word2vec_format(tmp_path / name, tmp_path / "counts", binary)
    loaded = SDKeyedVectors.load_word2vec_format(tmp_path / name, tmp_path / "counts", binary)
    assert loaded.index_to_key == model.wv.index_to_key
    assert np.array_equal(loaded.lengths, model.wv.lengths)
    assert np.array_equal(loaded.vectors, model.wv.vectors)
    assert np.array_equal(loaded.expandos["count"], model.wv.expandos["count"])


def test_options_write_gensims_bytes(model, tmp_path):
    for name, vectors in [("ours", model.wv), ("theirs", model.wv.to_keyedvectors())]:
        vectors.save_word2vec_format(str(tmp_path / name), binary=True, total_vec=2 * len(vectors))
        vectors.save_word2vec_format(
            str(tmp_path / name), binary=True, write_header=False, append=True, prefix="p_", sort_attr="sample_int2"
        )
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()


@pytest.mark.parametrize("key", ["new york", "line\nbreak"])
def test_a_key_with_white_space_is_refused_before_writing(tmp_path, key):
    wv = SDKeyedVectors(2)
    wv.add_vectors(["fine", key], np.eye(2))
    (tmp_path / "vectors").write_text("earlier")
    with pytest.raises(ValueError, match="white space") as refusal:
        wv.save_word2vec_format(tmp_path / "vectors")
    assert repr(key) in str(refusal.value)
    assert (tmp_path / "vectors").read_text() == "earlier"


def test_integer_keys_are_written_once(tmp_path):
    wv = SDKeyedVectors(2)
    wv.add_vectors([0, 1], np.eye(2))
    wv.save_word2vec_format(tmp_path / "vectors")
    assert KeyedVectors.load_word2vec_format(str(tmp_path / "vectors")).index_to_key == ["0", "1"]


def test_untidy_text_and_repeated_keys(tmp_path):
    (tmp_path / "vectors").write_bytes("\ufeff3 3\r\na\t1 2 0 \r\n\r\na 9 9 9\r\nb  0 0 3".encode())
    wv = SDKeyedVectors.load_word2vec_format(tmp_path / "vectors")
    assert (wv.index_to_key, wv.vectors.tolist()) == (["a", "b"], [[1, 2, 0], [0, 0, 3]])


def loaded(content, **options):
    wv = SDKeyedVectors.load_word2vec_format(io.BytesIO(content), **options)
    return dict(zip(wv.index_to_key, wv.vectors.tolist(), strict=True))


def binary_rows(*keys):
    return b"%i 2\n" % len(keys) + b"".join(key + b" " + np.float32([1, 2]).tobytes() + b"\n" for key in keys)


@pytest.mark.parametrize("binary", [False, True])
def test_odd_keys_go_to_and_from_gensim(tmp_path, binary):
    keys = ["", "\ufeffa", "\t", "\f", "\r", "a", "a\t", "b\tc", "\xa0", "\u2028", "7", "nan", "\ufeff"]
    plain = KeyedVectors(2)
    plain.add_vectors(keys, np.arange(2.0 * len(keys)).reshape(-1, 2) + 1)
    plain.save_word2vec_format(str(tmp_path / "theirs"), binary=binary)
    wv = SDKeyedVectors.load_word2vec_format(tmp_path / "theirs", binary=binary)
    assert wv.index_to_key == keys
    wv.save_word2vec_format(tmp_path / "ours", tmp_path / "counts", binary)
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()
    assert SDKeyedVectors.load_word2vec_format(tmp_path / "ours", tmp_path / "counts", binary).expandos["count"].all()


@pytest.mark.parametrize(
    "content",
    [
        b"sun 1.0 2.0\n! ! ! 3.0 4.0\n",
        b"! ! ! 3.0 4.0\r\nsun\t1\t2",
        b"\n2 2\rsun 1 2 \r! ! ! 3 4\r",
        b"My vectors\n\n2 2\n  sun  1  2\n! ! ! 3 4\n\n",
    ],
)
def test_the_content_decides_the_layout(content):
    assert loaded(content, binary=None, no_header=None) == {"sun": [1, 2], "! ! !": [3, 4]}
    assert loaded(binary_rows(b"sun"), binary=None, no_header=None) == {"sun": [1, 2]}


@pytest.mark.parametrize("binary", [False, True])
def test_rows_past_the_header_are_read(binary):
    content = binary_rows(b"a", b"b") if binary else b"2 2\na 1 2\nb 1 2\n\n"
    assert len(loaded(content, binary=binary)) == 2
    assert len(loaded(content, binary=binary, limit=1)) == 1
    assert len(loaded(b"1" + content[1:], binary=binary)) == 2


@pytest.mark.parametrize("binary", [False, True])
def test_open_files_are_written_and_read(model, tmp_path, binary):
    for opener, name in [(open, "plain"), (open, "by-name.gz"), (gzip.open, "by-itself.gz")]:
        with opener(tmp_path / name, "wb") as file:
            model.wv.save_word2vec_format(file, binary=binary)
        assert len(KeyedVectors.load_word2vec_format(str(tmp_path / name), binary=binary)) == len(model.wv)
        with opener(tmp_path / name, "rb") as file:
            assert np.array_equal(SDKeyedVectors.load_word2vec_format(file, binary=binary).vectors, model.wv.vectors)
    model.wv.save_word2vec_format(memory := io.BytesIO(), binary=binary)
    assert memory.getvalue() == (tmp_path / "plain").read_bytes()


def test_a_file_longer_than_one_read():
    wv = SDKeyedVectors(100)
    wv.add_vectors(list(map(str, range(12_000))), np.random.default_rng(0).normal(size=(12_000, 100)))
    for binary in (False, True):
        wv.save_word2vec_format(file := io.BytesIO(), binary=binary)
        assert np.array_equal(list(loaded(file.getvalue(), binary=None).values()), wv.vectors)


@pytest.mark.parametrize(
    ("content", "binary", "cause"),
    [
        (b"a 1 2\n", False, "no_header=True"),
        (b"", False, "header"),
        (b"2 2\na 1 2\nb 1\n", False, "vector 2"),
        (b"2 2\na 1 2\nb 1 2 3\n", False, "vector 2"),
        (b"1 2\na 1,5 2,5\n", None, "decimal points"),
        (b"2 2\na 1 2\nmoon -nan -nan\n", False, "vector 2.*'moon'.*NaN"),
        (b"1 2\nmoon 1e99 2\n", False, "'moon'.*too large"),
        (b"1 2\na 1.0 2.25\n", True, "is text"),
        (binary_rows(b"a"), False, "pass `binary=True`"),
        (binary_rows(b"a", "aé".encode()[:2]), True, "vector 2.*unicode_errors='replace'"),
        ("1 2\na 1 2\n".encode("utf-16"), False, "UTF-16"),
    ],
)
def test_a_bad_file_says_why(content, binary, cause):
    with pytest.raises(ValueError, match=cause):
        loaded(content, binary=binary)
