"""Nothing is taken for a key, or found as one, that is none."""

import numpy as np
import pytest
from corpora import train_more

from sdgensim import Recommender, SDKeyedVectors, SDWord2Vec

BASKETS = [[11, 12, 13], [1, 2, 14]] * 50


def as_text(baskets):
    return [list(map(str, basket)) for basket in baskets]


@pytest.mark.parametrize(("trained", "given"), [(str, int), (str, np.int64), (int, str)])
def test_an_id_of_the_other_type_is_refused_wherever_keys_are_taken(trained, given, tmp_path):
    baskets = [list(map(trained, basket)) for basket in BASKETS]
    model, key, right = SDWord2Vec(baskets, hs=1, sample=0), given(1), trained(2)
    model.save_recommender(tmp_path / "shop")
    wv, senses = model.wv, model.wv.induce_senses(baskets)
    for call in (
        *(wv.__getitem__, wv.__contains__, wv.most_similar, wv.most_similar_cosmul, wv.nearest, wv.distances),
        *(model.dim_distribution, senses.__getitem__, lambda key: wv.similarity(key, right)),
        *(lambda key: wv.get_vecattr(key, "count"), lambda key: wv.most_similar(right, candidates=[key])),
    ):
        with pytest.raises(KeyError, match=f"write {trained(1)!r}"):
            call(key)
    for call in (wv.get_mean_vector, wv.vectors_for_all, wv.doesnt_match, model.predict_output_word, senses.in_context):
        with pytest.raises(KeyError, match="write"):
            call([key, right])
    serve = Recommender.load(tmp_path / "shop").recommend
    for call in (model.recommend, serve, wv.encode, model.score):
        with pytest.raises(KeyError, match="write"):
            call([[right], [key]])


def test_integers_cannot_train_or_overwrite_keys_of_digits():
    model = SDWord2Vec(as_text(BASKETS))
    for call in (train_more, SDWord2Vec.update, lambda model, _: model.wv.__setitem__(11, model.wv["12"])):
        with pytest.raises(KeyError, match="write '11'"):
            call(model, BASKETS)
    assert len(model.wv) == 6


def test_rows_by_number_stay_for_words(model):
    assert np.array_equal(model.wv[2], model.wv[model.wv.index_to_key[2]])


def test_where_keys_run_out_no_index_is_a_key():
    model = SDWord2Vec(as_text(BASKETS), sample=0)
    keys = model.wv.index_to_key
    [found], _ = model.recommend([["11", "12"]], topn=10)
    assert {keys[index] for index in found} == {"13", "1", "2", "14"}
    for indices, scores in (
        model.recommend([["11", "12"], ["1"]]),
        model.wv.nearest(["1", "2"], candidates=["1", "11"]),
    ):
        assert (indices[0, -1], scores[0, -1]) == (len(keys), -np.inf)
        assert (indices[1] >= 0).all() & (indices[1] < len(keys)).all()


def test_rows_that_are_set_aside_are_never_found():
    wv = SDKeyedVectors(2, count=5)
    for key, vector in zip("abc", [[1, 0], [-1, 0.5], [-1, 0]], strict=True):
        wv.add_vector(key, vector)
    for found in (wv.most_similar("a"), wv.most_similar_cosmul("a"), wv.similar_by_word("a", topn=2)):
        assert [key for key, _ in found] == ["b", "c"]
    assert wv.nearest(["a"])[0].tolist() == [[1, 2]]
    assert (wv.closer_than("a", "c"), wv.rank("a", "c")) == (["b"], 2)


def test_keys_deleted_by_numpy_save_and_grow(model, tmp_path):
    wv = model.wv
    wv.vectors, wv.index_to_key = np.delete(wv.vectors, 3, axis=0), np.delete(wv.index_to_key, 3)
    wv.key_to_index = {key: index for index, key in enumerate(wv.index_to_key)}
    model.save(tmp_path / "model")
    wv.save_safetensors(tmp_path / "vectors")
    wv["novel"] = wv["war"]
    assert SDWord2Vec.load(tmp_path / "model").wv.index_to_key == wv.index_to_key[:-1]
