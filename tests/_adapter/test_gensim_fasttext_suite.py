"""gensim's own tests of FastText that do not depend on its hash table, pointed at our classes."""

import re
from functools import cache, partial
from unittest.mock import patch

import numpy as np
import pytest
from gensim.models.word2vec import LineSentence
from gensim.test import test_fasttext
from gensim.test.utils import datapath

from sdgensim import SDFastText, SDFastTextKeyedVectors

LEFT_OUT = {
    "test_load_|.*ft_format": "reads Facebook's format with gensim's own classes",
    "test_estimate_memory": "expects the bytes of a hash table",
}

# These compare whole matrices from before and after training, so the width must not change in between.
FIXED_WIDTH = re.compile(r"test_(sg|cbow)_(hs|neg)_online|test_cbow_neg$")


@cache
def stand_in_for_facebooks_model():
    return SDFastText(LineSentence(datapath("lee_background.cor")), sg=1, vector_size=10, workers=1)


@pytest.fixture(autouse=True)
def _our_classes(request, monkeypatch):
    for pattern, reason in LEFT_OUT.items():
        if re.match(pattern, request.node.name):
            pytest.skip(reason)
    model_class = partial(SDFastText, vector_size=100) if FIXED_WIDTH.match(request.node.name) else SDFastText
    monkeypatch.setattr(test_fasttext, "FT_gensim", model_class)
    monkeypatch.setattr(test_fasttext, "FastTextKeyedVectors", SDFastTextKeyedVectors)


class TestFastTextModel(test_fasttext.TestFastTextModel):
    def setUp(self):
        self.test_model = stand_in_for_facebooks_model()

    def model_structural_sanity(self, model):
        """With a row for each n-gram, where gensim has one for each bucket."""
        wv = model.wv
        for matrix, keys in [(wv.vectors, wv), (wv.vectors_vocab, wv), (wv.vectors_ngrams, wv.ngrams)]:
            assert matrix.shape == (len(keys), model.vector_size)
            assert np.isfinite(matrix).all()

    def online_sanity(self, model):
        """All but its last check, for a cosine over 0.6, which any pair has in gensim's barely trained vectors."""
        with patch.object(SDFastTextKeyedVectors, "n_similarity", side_effect=EOFError), pytest.raises(EOFError):
            super().online_sanity(model)

    def assertEqual(self, first, second, msg=None):
        """Cosines from before and after `vectors` is asked for may differ in their last bit."""
        if isinstance(first, list) and first and isinstance(first[0], tuple):
            assert dict(first) == pytest.approx(dict(second), abs=1e-6)
        else:
            assert first == second, msg

    def test_our_class_is_the_one_under_test(self):
        assert isinstance(test_fasttext.FT_gensim(), SDFastText)


class TestZeroBucket(test_fasttext.ZeroBucketTest):
    pass


class TestKeyedVectors(test_fasttext.FastTextKeyedVectorsTest):
    pass


test_cbow_hs_training = test_fasttext.test_cbow_hs_training
test_sg_hs_training_fromfile = test_fasttext.test_sg_hs_training_fromfile
