"""Rows that grow while other threads train them. `make asan` runs this under AddressSanitizer."""

import numpy as np
import pytest
from corpora import LEE, topical

from sdgensim import SDFastText, SDWord2Vec

pytestmark = pytest.mark.threads


@pytest.mark.parametrize(
    "settings", [{"sg": 1}, {"sg": 0}, {"sg": 0, "hs": 1}, {"sg": 1, "dim_step": 3, "l2_penalty": 0.01}]
)
def test_many_threads_grow_rows_at_once(variant, settings):
    model = SDWord2Vec(LEE, vector_size=203, workers=16, batch_words=200, min_gain=0, epochs=2, **settings)
    assert model.wv.lengths.max() == 203
    assert np.isfinite(model.wv.vectors).all()


@pytest.mark.parametrize("settings", [{"sg": 1}, {"sg": 0}, {"sg": 1, "hs": 1}])
def test_many_threads_grow_ngrams_at_once(variant, settings):
    wv = SDFastText(LEE[:100], vector_size=91, workers=16, batch_words=200, min_gain=0, epochs=2, **settings).wv
    assert wv.ngrams.lengths.max() == 91
    assert np.isfinite(wv.vectors).all()
    assert np.isfinite(wv.vectors_ngrams).all()


@pytest.mark.parametrize("sg", [0, 1])
def test_many_threads_learn_what_is_plain_to_see(sg):
    wv = SDWord2Vec(topical(8, n_words=128), sg=sg, sample=0, workers=8, batch_words=500).wv
    assert all(int(wv.most_similar(f"w{word}")[0][0][1:]) % 8 == word % 8 for word in range(128))
