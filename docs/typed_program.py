"""A user's program, which `make lint` gives to mypy to show that an editor sees these types. It is never run."""

import numpy as np
from gensim.models import KeyedVectors
from typing_extensions import assert_type

from sdgensim import SDFastText, SDFastTextKeyedVectors, SDKeyedVectors, SDWord2Vec, WordSenses

sentences = [["cats", "chase", "mice"]]
model = SDWord2Vec(sentences, sg=1)
assert_type(model.wv, SDKeyedVectors)
assert_type(model.wv["cats"], np.ndarray)
assert_type(model.wv.most_similar("cats")[0][1], float)
assert_type(model.wv.most_similar("cats", topn=None), np.ndarray)
assert_type(model.wv.similarity("cats", "mice"), float)
assert_type(model.wv.induce_senses(sentences), WordSenses)
assert_type(model.wv.with_subwords(), SDFastTextKeyedVectors)
assert_type(model.expected_dims("cats"), float)
assert_type(SDWord2Vec.load("news.model"), SDWord2Vec)
assert_type(SDFastText.load("news.model").wv, SDFastTextKeyedVectors)
assert_type(SDKeyedVectors.load("news.vectors"), SDKeyedVectors)

# Each of these mistakes must be reported, or mypy reports that its comment is unused.
SDWord2Vec(sentences, size=100)  # type: ignore[call-arg]
model.wv.most_similar("cats", topn="3")  # type: ignore[call-overload]

model.wv = KeyedVectors(100)  # gensim's vectors may be assigned
