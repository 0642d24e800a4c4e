"""The order of the keys must not spell out the text."""

import pickle

import numpy as np
import pytest
from corpora import LEE
from gensim.models import Word2Vec
from gensim.utils import RULE_KEEP

from sdgensim import SDFastText, SDTextVectorizer, SDWord2Vec

RECORD = [f"secret{number}" for number in range(30)]
OTHER_ORDER = np.random.default_rng(0).permutation(RECORD).tolist()


def updated(text, **options):
    (model := SDWord2Vec(LEE[20:30], min_count=1, epochs=1)).update(text, **options)
    return model.wv


def extended(text):
    (model := SDWord2Vec(LEE[20:30], min_count=1, epochs=1)).build_vocab(text, update=True)
    return model.wv


WAYS = {
    "constructor": lambda text: SDWord2Vec(text, min_count=1, epochs=1).wv,
    "trim_rule": lambda text: SDWord2Vec(text, trim_rule=lambda *_: RULE_KEEP, epochs=1).wv,
    "n-grams": lambda text: SDFastText(text, min_count=1, epochs=1).wv.ngrams,
    "vectorizer": lambda text: SDTextVectorizer(epochs=1).fit(text).vectors_,
    "update": updated,
    "replay": lambda text: updated(text, replay=LEE[20:30]),
    "build_vocab": extended,
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("uses", [1, 4])
def test_the_order_of_rare_words_does_not_depend_on_the_text(way, uses):
    first, second = (WAYS[way]([*LEE[:9], *[record] * uses]).index_to_key for record in (RECORD, OTHER_ORDER))
    assert any("cret" in key for key in first)
    assert first == second


def test_nor_does_that_of_saved_raw_counts():
    def saved(record):
        (model := SDWord2Vec()).build_vocab([*LEE[:9], record], keep_raw_vocab=True)
        return list(pickle.loads(pickle.dumps(model)).raw_vocab.items())

    assert saved(RECORD) == saved(OTHER_ORDER)


def test_the_other_words_keep_gensims_order():
    ours, theirs = SDWord2Vec(LEE, min_count=1, epochs=1).wv, Word2Vec(LEE, epochs=1).wv
    assert ours.index_to_key[: len(theirs)] == theirs.index_to_key
    assert (np.diff(ours.expandos["count"]) <= 0).all()
