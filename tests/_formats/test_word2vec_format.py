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


@pytest.mark.parametrize("key", ["new york", "line\nbreak", ""])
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


@pytest.mark.parametrize(
    ("content", "cause"),
    [("a 1 2\n", "no_header"), ("2 2\na 1 2\nb 1\n", "vector 2"), ("1 2\na nan 2\n", "NaN"), ("", "header")],
)
def test_a_bad_file_says_why(tmp_path, content, cause):
    (tmp_path / "vectors").write_text(content)
    with pytest.raises(ValueError, match=cause):
        SDKeyedVectors.load_word2vec_format(tmp_path / "vectors")
