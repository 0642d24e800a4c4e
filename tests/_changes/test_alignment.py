import numpy as np
import pytest
from corpora import LEE
from gensim.models import Word2Vec
from scipy.stats import ortho_group

from sdgensim import SDKeyedVectors, SDWord2Vec


def vectors(keys, matrix):
    (wv := SDKeyedVectors(matrix.shape[1])).add_vectors(keys, matrix)
    return wv


@pytest.mark.parametrize("widths", [(8, 8), (8, 20), (20, 8)])
def test_a_rotation_is_undone_whatever_the_widths_and_the_vocabularies(widths):
    matrix, keys = np.random.default_rng(0).normal(size=(100, 8)), [f"k{n}" for n in range(100)]
    own, theirs = (matrix @ ortho_group.rvs(width, random_state=seed)[:8] for seed, width in enumerate(widths))
    wv = vectors(keys[:80], own[:80])
    aligned = wv.align(vectors(keys[:29:-1], 3 * theirs[:29:-1]))
    assert (aligned.index_to_key, aligned.vector_size, aligned.dims_in_order) == (keys[:80], widths[1], False)
    assert np.allclose(aligned.vectors, theirs[:80], atol=1e-4)
    assert np.allclose(wv.vectors, own[:80], atol=1e-6)


def test_two_seeds_and_gensims_model_find_the_same_words(trained_once):
    wv, words = trained_once.wv, ["police", "fire", "cricket", "israel"]
    for reference in (SDWord2Vec(LEE, sg=1, seed=2, vector_size=200), Word2Vec(LEE, sg=1, epochs=20, workers=1)):
        aligned = wv.quantize(8).align(reference)
        assert all(word in dict(reference.wv.most_similar([aligned[word]], topn=3)) for word in words)


def test_the_ngrams_turn_with_the_words(trained_once, tmp_path):
    wv = trained_once.wv.with_subwords()
    wv.align(trained_once.wv.to_keyedvectors(width=300)).save_safetensors(tmp_path / "v")
    aligned = SDKeyedVectors.load(tmp_path / "v")
    assert aligned["goverment"].shape == (300,)
    assert aligned.similarity("goverment", "police") == pytest.approx(wv.similarity("goverment", "police"), abs=1e-4)


def test_too_few_shared_keys_are_named(trained_once):
    wv = trained_once.wv
    with pytest.raises(ValueError, match="share 0 keys"):
        wv.align(vectors(["A", "B"], np.eye(2)))
    with pytest.warns(UserWarning, match="only 3 keys are shared"):
        wv.align(wv.vectors_for_all(["police", "fire", "the"]))
    with pytest.raises(TypeError, match="`reference` must be word vectors"):
        wv.align("other.kv")
