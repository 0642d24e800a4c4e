"""gensim's own tests, imported from the installed package and pointed at our classes."""

import re
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest.mock import patch

import gensim
import pytest
from gensim.models import keyedvectors, word2vec
from gensim.test import test_keyedvectors, test_word2vec

from sdgensim import SDKeyedVectors, SDWord2Vec

LEFT_OUT = {
    "test_build_vocab_warning": "demands a mere warning for strings in place of token lists; we raise TypeError",
    "test_evaluate_word_analogies": "demands that `similarity_function` change nothing, since gensim ignores it",
    "test_method_in_bulk": "gensim's opt-in repeater of another test",
}
# Also left out, since they never touch either class: TestWord2VecSentenceIterators, TestWord2VecScripts,
# Gensim320Test (an old file) and LoadWord2VecFormatTest (calls a private function of gensim's).

# These compare whole matrices from before and after training, so the width must not change in between.
FIXED_WIDTH = re.compile(r"test_(sg|cbow)_(hs|neg|fixedwindowsize)")


def like(module, **replaced):
    return SimpleNamespace(**(vars(module) | replaced))


@pytest.fixture(autouse=True)
def _our_classes(request, monkeypatch):
    name = request.node.name
    if name in LEFT_OUT:
        pytest.skip(LEFT_OUT[name])
    model_class = (
        (lambda **settings: SDWord2Vec(vector_size=100, **settings)) if FIXED_WIDTH.match(name) else SDWord2Vec
    )
    monkeypatch.setattr(test_word2vec, "word2vec", like(word2vec, Word2Vec=model_class))
    monkeypatch.setattr(test_word2vec, "keyedvectors", like(keyedvectors, KeyedVectors=SDKeyedVectors))
    monkeypatch.setattr(test_keyedvectors, "KeyedVectors", SDKeyedVectors)
    monkeypatch.setattr(
        test_keyedvectors, "gensim", like(gensim, models=like(gensim.models, KeyedVectors=SDKeyedVectors))
    )


class TestWord2VecModel(test_word2vec.TestWord2VecModel):
    @pytest.mark.threads
    def test_parallel(self):
        with patch("sdgensim._base.threads.ThreadPoolExecutor", wraps=ThreadPoolExecutor) as pool:
            super().test_parallel()
        assert {call.args[0] for call in pool.call_args_list} == {4, 1}  # one thread moves the rows

    def test_persistence_backwards_compatible(self):
        """It scores a string, which gensim takes for a list of letters and we refuse."""
        score = SDWord2Vec.score
        with patch.object(SDWord2Vec, "score", lambda model, sentences: score(model, map(list, sentences))):
            super().test_persistence_backwards_compatible()

    def test_our_class_is_the_one_under_test(self):
        assert isinstance(test_word2vec.word2vec.Word2Vec(), SDWord2Vec)


class TestWMD(test_word2vec.TestWMD):
    pass


class TestKeyedVectors(test_keyedvectors.TestKeyedVectors):
    def test_our_class_is_the_one_under_test(self):
        assert isinstance(self.vectors, SDKeyedVectors)
