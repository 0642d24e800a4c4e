import numpy as np
import pytest
from corpora import LEE
from gensim.models import KeyedVectors, Word2Vec
from scipy import sparse

from sdgensim import SDFastText, SDFastTextKeyedVectors, SDKeyedVectors, SDWord2Vec
from sdgensim._cli import main
from sdgensim._search.lookup import normalized
from sdgensim._subwords import fitting


@pytest.fixture(scope="module")
def plain():
    return SDWord2Vec(LEE, sg=1, epochs=15, workers=1).wv


def test_the_regression_converges_to_the_ridge_solution(monkeypatch):
    random = np.random.default_rng(0)
    features, weights = (random.random((60, 20)) < 0.2).astype(np.float32), random.random(60)
    targets = random.normal(size=(60, 70)).astype(np.float32)
    weighted = features.T * weights
    exact = np.linalg.solve(weighted @ features + fitting.RIDGE * np.eye(20), weighted @ targets)
    np.testing.assert_allclose(fitting._regression(sparse.csr_matrix(features), weights, targets), exact, atol=0.02)
    monkeypatch.setattr(fitting, "N_STEPS", 20)
    np.testing.assert_allclose(fitting._regression(sparse.csr_matrix(features), weights, targets), exact, atol=1e-4)


@pytest.mark.parametrize("mix", ["full", "light"])
def test_the_copy_serves_misspellings_and_the_original_is_unchanged(plain, mix):
    before, mixed = plain.vectors.copy(), plain.with_subwords(mix)
    assert type(mixed) is SDFastTextKeyedVectors
    assert "government" in dict(mixed.most_similar("goverment"))
    assert mixed.get_vecattr("police", "count") == plain.get_vecattr("police", "count")
    assert np.array_equal(plain.vectors, before)


def test_the_light_mix_moves_common_words_least(plain):
    unit = np.array([normalized(row) for row in plain.vectors])
    centred = np.array([normalized(row) for row in unit - unit.mean(axis=0)])
    light, full = ((plain.with_subwords(mix).vectors * centred).sum(axis=1) for mix in ("light", "full"))
    assert light[:10].mean() > 0.97 > full[:10].mean()
    assert light[-500:].mean() < light[:10].mean() - 0.03


def test_gensims_vectors_get_subwords_from_the_command_line(tmp_path):
    Word2Vec(LEE, sg=1, epochs=15, workers=1).wv.save_word2vec_format(given := str(tmp_path / "v.txt"))
    assert not main(["export", given, "-o", str(tmp_path / "v.safetensors"), "--subwords", "--mix", "light"])
    exported, words = SDKeyedVectors.load(tmp_path / "v.safetensors"), ["goverment", "police"]
    assert "government" in dict(exported.most_similar("goverment"))
    np.testing.assert_allclose(
        exported[words], SDKeyedVectors.load_word2vec_format(given).with_subwords("light")[words], atol=1e-6
    )


@pytest.mark.parametrize("keys", [["a"], ["cat", "cats"], ["cat", 7, ("x", 1), "cats", ""]], ids=str)
@pytest.mark.parametrize("scale", [0, 1])
def test_a_few_keys_of_any_type_get_finite_vectors(keys, scale):
    (given := KeyedVectors(3)).add_vectors(keys, scale * np.random.default_rng(0).normal(size=(len(keys), 3)))
    mixed = SDKeyedVectors.from_keyedvectors(given).with_subwords()
    assert np.isfinite([*mixed.vectors, *mixed.vectors_ngrams]).all()
    assert mixed.vectors.any(axis=1).tolist() == [bool(scale)] * len(keys)


def test_keys_without_text_have_no_subwords():
    model = SDFastText([[1, 2, 3]] * 9, epochs=1)
    assert np.isfinite(model.wv[[1, 2, 3]]).all()
    with pytest.raises(ValueError, match="keys that are text"):
        model.wv.with_subwords()


def test_an_unknown_mix_is_refused(plain):
    with pytest.raises(ValueError, match="'full' or 'light'"):
        plain.with_subwords("heavy")
