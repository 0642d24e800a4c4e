"""gensim's attributes and hooks, where their meaning depends on our weights."""

import copy

import numpy as np
import pytest
from corpora import LEE, train_more

from sdgensim import SDWord2Vec


@pytest.mark.parametrize("size", [24, 40])
def test_a_size_set_before_the_vocabulary_is_a_ceiling(size):
    model = SDWord2Vec(min_gain=0)
    model.vector_size = size
    model.build_vocab(LEE)
    train_more(model)
    assert model.vector_size == model.wv.lengths.max() == size


@pytest.mark.parametrize("restart", [lambda model, _: model.build_vocab(LEE), SDWord2Vec.reset_from])
def test_fresh_weights_have_no_past(model, trained_once, restart):
    restart(model, trained_once)
    assert (model.history, model.train_count, model.total_train_time) == ([], 0, 0)


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda model: setattr(model.wv, "vectors", model.wv.vectors.copy()),
        lambda model: setattr(model, "syn1neg", model.syn1neg.copy()),
        lambda model: model.wv.add_vectors(model.wv.index_to_key, model.wv.vectors.copy(), replace=True),
    ],
)
def test_storing_what_is_there_changes_nothing(rewrite):
    untouched = SDWord2Vec(workers=1)
    untouched.build_vocab(LEE)
    rewrite(rewritten := copy.deepcopy(untouched))
    for each in (untouched, rewritten):
        train_more(each)
    assert np.array_equal(rewritten.wv.vectors, untouched.wv.vectors)


def test_only_the_rows_that_an_assignment_changes_count_as_the_users(model):
    matrix = model.wv.vectors.copy()
    matrix[7] += 1
    model.wv.vectors = matrix
    assert np.flatnonzero(~model.wv._store.from_noise).tolist() == [7]


def test_scoring_leaves_a_mapped_model_mapped(tmp_path):
    model = SDWord2Vec(LEE, hs=1, epochs=1)
    model.save(tmp_path / "model", sep_limit=0)
    mapped = SDWord2Vec.load(tmp_path / "model", mmap="r")
    assert np.array_equal(mapped.score(LEE[:3]), model.score(LEE[:3]))
    assert all(isinstance(store.rows.values.base, np.memmap) for store in mapped._weights.by_role.values())
