"""Our models inside the rest of gensim, beside the same rows in a plain `KeyedVectors`."""

import numpy as np
import pytest
from corpora import LEE
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel, Phrases, TranslationMatrix
from gensim.similarities import (
    SoftCosineSimilarity,
    SparseTermSimilarityMatrix,
    WmdSimilarity,
    WordEmbeddingSimilarityIndex,
)
from gensim.similarities.annoy import AnnoyIndexer

from sdgensim import SDWord2Vec

DOCUMENTS = [sentence[:20] for sentence in LEE[:12]]


def test_phrases():
    model = SDWord2Vec(Phrases(LEE)[LEE], sg=1, epochs=15, workers=1)
    assert "gaza_strip" in dict(model.wv.most_similar("west_bank"))


def test_annoy(model):
    approximate = model.wv.most_similar("israeli", indexer=AnnoyIndexer(model, 50))
    assert len(dict(approximate).keys() & dict(model.wv.most_similar("israeli")).keys()) >= 8


def word_movers(wv):
    return WmdSimilarity(DOCUMENTS, wv)[DOCUMENTS[3]]


def soft_cosine(wv):
    dictionary = Dictionary(DOCUMENTS)
    bags = [dictionary.doc2bow(document) for document in DOCUMENTS]
    return SoftCosineSimilarity(bags, SparseTermSimilarityMatrix(WordEmbeddingSimilarityIndex(wv), dictionary))[bags[3]]


def coherence(wv):
    topics = [["israeli", "palestinian", "gaza"], ["cricket", "bank", "fire"]]
    measure = CoherenceModel(topics=topics, texts=LEE, dictionary=Dictionary(LEE), coherence="c_w2v", keyed_vectors=wv)
    return measure.get_coherence_per_topic()


@pytest.mark.parametrize("workflow", [word_movers, soft_cosine, coherence])
def test_results_are_those_of_plain_vectors(model, workflow):
    result = workflow(model.wv)
    assert np.ptp(result) > 0.05
    np.testing.assert_allclose(result, workflow(model.wv.to_keyedvectors()), atol=1e-4)


def test_translation_between_models_of_different_widths(model):
    target = SDWord2Vec(LEE, sg=1, epochs=15, vector_size=30, seed=2, workers=1).wv
    pairs = [(word, word) for word in model.wv.index_to_key[:1000] if word != "israeli"]
    assert "israeli" in TranslationMatrix(model.wv, target, pairs).translate(["israeli"], topn=5)["israeli"]


def test_vectors_are_saved_inside_a_gensim_object(model, tmp_path):
    WordEmbeddingSimilarityIndex(model.wv).save(str(tmp_path / "index"), sep_limit=0)
    loaded = WordEmbeddingSimilarityIndex.load(str(tmp_path / "index"))
    assert loaded.keyedvectors.most_similar("war") == model.wv.most_similar("war")
