import numpy as np
import pytest
from corpora import FIXTURES

from sdgensim import Recommender, SDKeyedVectors

BASKETS = [["police", "fire"], [], ["cricket", "unknown"]]


@pytest.mark.parametrize("arguments", [{}, {"popularity": 0.4}, {"candidates": ["test", "police", "crews", "unknown"]}])
def test_the_file_recommends_as_the_model_does(trained_once, tmp_path, arguments):
    trained_once.save_recommender(tmp_path / "file")
    found, expected = (
        each.recommend(BASKETS, 5, **arguments) for each in (Recommender.load(tmp_path / "file"), trained_once)
    )
    assert np.array_equal(found[0], expected[0])
    assert np.allclose(found[1], expected[1], atol=1e-4)
    assert np.array_equal(SDKeyedVectors.load(tmp_path / "file")["fire"], trained_once.wv["fire"])


def test_popularity_weighs_the_frequencies(trained_once):
    usual, halved = (trained_once.recommend([[]], popularity=weight)[1] for weight in (1, 0.5))
    assert np.allclose(halved, usual / 2)


def test_codes_serve_too_and_plain_vectors_are_refused(trained_once, tmp_path):
    trained_once.save_recommender(tmp_path / "file", bits=8)
    assert np.allclose(
        Recommender.load(tmp_path / "file").recommend(BASKETS)[1], trained_once.recommend(BASKETS)[1], atol=0.1
    )
    trained_once.wv.save_safetensors(tmp_path / "file")
    with pytest.raises(ValueError, match="save_recommender"):
        Recommender.load(tmp_path / "file")


def test_the_first_saved_recommender_still_opens():
    recommender = Recommender.load(FIXTURES / "recommender-1.safetensors")
    [found], _ = recommender.recommend([["w1", "w5"]], topn=3)
    assert {int(recommender.index_to_key[index][1:]) % 4 for index in found} == {1}


def test_each_basket_has_its_own_exclusions(trained_once):
    keys, (ranked, scores) = np.array(trained_once.wv.index_to_key), trained_once.recommend(BASKETS, 40)
    seen = [[*keys[ranked[0, :30]], "unknown", "fire"], [], keys[ranked[2, [0, 0, 2]]]]
    found = trained_once.recommend(iter(BASKETS), 3, exclude=iter(seen))
    places = np.array([[30, 31, 32], [0, 1, 2], [1, 3, 4]])
    assert np.array_equal(found[0], np.take_along_axis(ranked, places, axis=1))
    assert np.allclose(found[1], np.take_along_axis(scores, places, axis=1))
    with pytest.raises(ValueError, match="has 1 for 3 baskets"):
        trained_once.recommend(BASKETS, exclude=[["fire"]])
    with pytest.raises(TypeError, match="list of tokens"):
        trained_once.recommend(BASKETS[:1], exclude=["fire"])
