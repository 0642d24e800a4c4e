import pickle

import numpy as np
import pandas as pd
import pytest
from corpora import FIXTURES, LEE, topical
from gensim.models.doc2vec import TaggedDocument
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from sdgensim import SDTextVectorizer, tokenize

TEXTS = [" ".join(tokens) for tokens in LEE[:20]]
SMALL = {"vector_size": 16, "epochs": 2}
# The other checks feed it matrices of numbers.
CHECKS = """estimator_cloneable estimator_repr estimator_tags_renamed valid_tag_types no_attributes_set_in_init
    do_not_raise_errors_in_init_or_set_params parameters_default_constructible get_params_invariance set_params
    mixin_order"""


@pytest.mark.parametrize("name", CHECKS.split())
def test_scikit_learns_checks(name):
    getattr(estimator_checks, f"check_{name}")("SDTextVectorizer", SDTextVectorizer())


def test_it_classifies_in_a_pipeline_from_a_column():
    sentences = topical(4, n_sentences=400)
    table, labels = pd.DataFrame({"text": map(" ".join, sentences)}), [int(words[0][1:]) % 4 for words in sentences]
    pipeline = make_pipeline(make_column_transformer((SDTextVectorizer(vector_size=32), "text")), LogisticRegression())
    assert cross_val_score(pipeline, table, labels, cv=2).min() > 0.95


def test_a_fit_repeats_and_survives_pickling():
    features = (fitted := SDTextVectorizer(**SMALL)).fit_transform(iter(TEXTS))
    assert np.array_equal(features, clone(fitted).fit(TEXTS).transform(TEXTS))
    assert np.array_equal(features, pickle.loads(pickle.dumps(fitted)).transform(TEXTS))
    assert not np.allclose(features, SDTextVectorizer(**SMALL, random_state=1).fit_transform(TEXTS))
    assert list(fitted.set_output(transform="pandas").transform(TEXTS))[-1] == "sdtextvectorizer527"


def test_it_takes_given_vectors_and_a_tokenizer(trained_once):
    for given in (trained_once, trained_once.wv.to_keyedvectors()):
        assert np.allclose(SDTextVectorizer(given).fit_transform(TEXTS), trained_once.wv.encode(TEXTS), atol=1e-6)
    fitted = SDTextVectorizer(tokenizer=lambda text: text.split(";"), **SMALL).fit(["1;2 b", "2 b;3"])
    assert sorted(fitted.vectors_.index_to_key) == ["1", "2 b", "3"]
    assert np.array_equal(fitted.transform(["3;1"]), fitted.transform([["3", "1"]]))


def test_a_word_weighs_by_the_texts_that_have_it(tmp_path):
    wv = SDTextVectorizer(**SMALL).fit(["burst burst burst spread", "spread one", "spread two"]).vectors_
    assert [wv.get_vecattr(word, "idf") for word in ("burst", "spread")] == pytest.approx(np.log([4, 2]))
    both, burst, spread = wv.encode(["burst spread", "burst", "spread"])
    assert both @ burst > both @ spread + 0.1
    wv.save_safetensors(tmp_path / "v")
    assert np.array_equal(wv.load(tmp_path / "v").encode(["burst spread"])[0], both)


def test_phrases_are_found_and_then_used():
    texts = [" ".join(words) for words in LEE]
    fitted = pickle.loads(pickle.dumps(SDTextVectorizer(phrases=True, **SMALL).fit(texts)))
    assert {"prime_minister", "new_south_wales"} <= fitted.vectors_.tokenization.phrases
    joined, *others = fitted.transform([["prime_minister"], "Prime Minister", ["prime", "minister"], "prime, minister"])
    assert [np.array_equal(joined, each) for each in others] == [True, True, False]


def test_an_earlier_vectorizer_keeps_what_tokenize_then_was():
    record = SDTextVectorizer(tokenizer=tokenize, **SMALL).fit(TEXTS).__getstate__()
    (earlier := SDTextVectorizer()).__setstate__(record | {"format_version": 4})
    assert pickle.loads(pickle.dumps(earlier)).tokenizer("IL-6 in 1999") == ["il", "in"]
    earlier.__setstate__(record | {"format_version": 7})
    assert pickle.loads(pickle.dumps(earlier)).tokenizer("IL-6 l'eau 😍") == ["il-6", "l'eau"]


def test_bad_input_is_refused():
    with pytest.raises(NotFittedError):
        SDTextVectorizer().transform(TEXTS)
    for arguments, texts, cause in [
        ({}, TEXTS[0], "one text"),
        ({}, ["!", "?"], "no words"),
        ({"vectors": "path.kv"}, TEXTS, "load them first"),
        ({"tokenizer": str.lower}, TEXTS, "list of tokens"),
    ]:
        with pytest.raises((TypeError, ValueError), match=cause):
            SDTextVectorizer(**arguments).fit(texts)


def test_the_first_saved_vectorizer_still_opens():
    vectorizer, texts, features = pickle.loads((FIXTURES / "format-3.vectorizer").read_bytes())
    assert np.allclose(vectorizer.transform(texts), features, atol=1e-5)


@pytest.mark.parametrize("column", ["text", ["text"]])
def test_features_keep_the_index_of_a_reordered_frame(column):
    frame = pd.DataFrame({"text": [" ".join(words) for words in LEE[:30]], "number": range(30)})[::-1]
    features = make_column_transformer((SDTextVectorizer(epochs=1, vector_size=8), column), remainder="passthrough")
    features.set_output(transform="pandas")
    assert features.fit_transform(frame).equals(features.transform(frame))
    assert features.transform(frame).index.equals(frame.index)


def test_tagged_documents_and_bytes_are_texts():
    expected = SDTextVectorizer(epochs=1).fit_transform(LEE[:9])
    for texts in ([TaggedDocument(words, [7]) for words in LEE[:9]], [" ".join(words).encode() for words in LEE[:9]]):
        assert np.array_equal(SDTextVectorizer(epochs=1).fit_transform(texts), expected)
