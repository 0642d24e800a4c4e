"""Rows that grow while other threads train them. `make asan` runs this under AddressSanitizer."""

import numpy as np
import pytest
from corpora import LEE

from sdgensim import SDWord2Vec


@pytest.mark.parametrize("settings", [{"sg": 1}, {"sg": 0, "hs": 1}, {"sg": 1, "dim_step": 3, "l2_penalty": 0.01}])
def test_many_threads_grow_rows_at_once(variant, settings):
    model = SDWord2Vec(LEE, vector_size=203, workers=16, batch_words=200, min_gain=0, epochs=2, **settings)
    assert model.wv.lengths.max() == 203
    assert np.isfinite(model.wv.vectors).all()
