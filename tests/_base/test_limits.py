"""Below a limit, memory follows the job; past it, the refusal is quick."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from corpora import LEE

from sdgensim import SDFastText, SDKeyedVectors
from sdgensim._encode.lexicon import Lexicon
from sdgensim._senses import inventory
from sdgensim._text.tokenization import Tokenization


def peak_megabytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def test_a_long_token_takes_little_memory_and_a_huge_one_is_refused():
    wv, token = SDFastText(LEE[:20], epochs=1).wv, "".join(np.random.default_rng(0).choice(list("abcdefgh"), 50_000))
    wv.encode(["police"])
    assert peak_megabytes(lambda: wv.encode([token])) < 3
    with pytest.raises(ValueError, match="1,048,576 characters"):
        wv.encode([token * 200])


def test_only_phrases_that_exist_are_tried(monkeypatch):
    keys = {"the" + "_a" * 1000: 0, "the" + "_b" * 20: 1, "the": 2}
    lexicon, tried = Lexicon(keys, np.ones(3), Tokenization()), []
    monkeypatch.setattr(lexicon, "find", lambda token, find=lexicon.find: tried.append(token) or find(token))
    assert lexicon.splitter()("the " * 100 + "b " * 20) == ["the"] * 99 + ["the" + "_b" * 20]
    assert len(tried) == 1


def test_a_long_text_is_disambiguated_in_pieces(model, monkeypatch):
    senses, tokens = model.wv.induce_senses(LEE), [word for words in LEE for word in words]
    assert peak_megabytes(lambda: senses.disambiguate(tokens)) < 40
    whole = senses.disambiguate(tokens[:500]), senses.in_context(tokens[:500])
    monkeypatch.setattr(inventory, "PIECE_TOKENS", 37)
    assert np.array_equal(senses.disambiguate(tokens[:500]), whole[0])
    assert np.allclose(senses.in_context(tokens[:500]), whole[1], atol=1e-6)


def test_padding_costs_nothing_and_changes_nothing(model):
    wv, width = model.wv, model.vector_size
    before = wv.encode(LEE[:3])
    wv.vector_size = 65_536
    assert peak_megabytes(lambda: (wv.encode(LEE[:3]), wv.shrink(0.05), wv.from_keyedvectors(wv, pca=True))) < 40
    assert np.array_equal(wv.encode(LEE[:3]), np.insert(before, [width] * (65_536 - width), 0, axis=1))


def test_too_many_dimensions_in_use_are_refused():
    (wv := SDKeyedVectors(10_000)).add_vectors(["a", "b"], np.ones((2, 10_000)))
    for work in (lambda: wv.encode(["a"]), lambda: wv.compress(8), lambda: wv.induce_senses([["a", "b"]])):
        with pytest.raises(ValueError, match="at most 8,192"):
            work()


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a limit on the size of files")
@pytest.mark.parametrize("work", ["wv.induce_senses(LEE)", "wv.load_word2vec_format('vectors', on_disk=True)"])
def test_a_full_temporary_folder_is_named(model, tmp_path, work):
    model.wv.save_word2vec_format(tmp_path / "vectors")
    program = f"""
import resource
from gensim.test.utils import lee_corpus_list as LEE
from sdgensim import SDKeyedVectors
wv = SDKeyedVectors.load_word2vec_format("vectors")
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
{work}
"""
    ended = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "set TMPDIR" in ended.stderr.splitlines()[-1]
