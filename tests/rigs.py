"""Rows, plans and vectors made by hand, for tests that need no trained model."""

import numpy as np
from gensim.models import KeyedVectors

from sdgensim import SDKeyedVectors
from sdgensim._adapter.state import adapt
from sdgensim._base.settings import Settings
from sdgensim._kernels.learner import SharedState
from sdgensim._store.ragged import RaggedRows
from sdgensim._train.plan import make_plan
from sdgensim._train.policy import Policy
from sdgensim._train.vocabulary import Vocabulary
from sdgensim._train.weights import ROLES


def random_rows(random, lengths, scale=0.4):
    return [random.normal(scale=scale, size=length).astype(np.float32) for length in lengths]


def as_store(rows):
    return RaggedRows.from_flat(np.concatenate(rows), [len(row) for row in rows])


def plan_for(objective, n_words, *, rates=1, clip=np.inf, **changed):
    """No subsampling and no regularization, and by default no clipping."""
    plain = Settings(objective, True, True, 16, False, 16, 1, 0, 0, True, workers=1, epochs=1, initial_size=1, seed=0)
    ones = np.ones(n_words)
    words = Vocabulary({}, ones, ones * (2**32 - 1), noise=ones, regularized=ones, locks=ones * rates)
    return make_plan(plain._replace(**changed), words, Policy(update_clip=clip))


def shared_for(objective, stores, **changed):
    plan = plan_for(objective, max(map(len, stores)), **changed)
    counts = {role: plan.effective_counts[role][: len(rows)] for role, rows in zip(ROLES, stores, strict=False)}
    return SharedState(plan._replace(effective_counts=counts), dict(zip(ROLES, stores, strict=False)))


def plan_of(model):
    return make_plan(*adapt(model)[1:], Policy())


def twins(lengths, seed=0, dtype=np.float32):
    """The same random rows, ragged and padded."""
    width = max(lengths) + 2
    matrix = np.random.default_rng(seed).normal(size=(len(lengths), width)) * (np.arange(width) < np.c_[lengths])
    pair = SDKeyedVectors(width, dtype=dtype), KeyedVectors(width, dtype=dtype)
    for vectors in pair:
        vectors.add_vectors([f"k{row}" for row in range(len(lengths))], matrix)
    return pair


def assert_alike(ours, theirs):
    if isinstance(theirs, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    elif isinstance(theirs, str):
        assert ours == theirs
    else:
        assert np.shape(ours) == np.shape(theirs)
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-5)


QUERIES = [
    lambda kv: kv["k1"],
    lambda kv: kv[["k0", 2]],
    lambda kv: kv.get_vector("k2", norm=True),
    lambda kv: kv.get_mean_vector(["k0", "k1", "missing"], [1, -2, 3], post_normalize=True),
    lambda kv: kv.most_similar("k0"),
    lambda kv: kv.most_similar([("k0", 0.3), kv["k1"]], "k2", topn=3),
    lambda kv: kv.most_similar("k0", topn=None, clip_start=1, clip_end=4),
    lambda kv: kv.most_similar("k3", restrict_vocab=3),
    lambda kv: kv.most_similar_cosmul(["k0", "k1"], "k2"),
    lambda kv: kv.most_similar_cosmul(kv.get_vector("k0", norm=True), topn=None),
    lambda kv: kv.most_similar_to_given("k0", ["k1", "k2", "k3"]),
    lambda kv: kv.similar_by_vector(np.ones(kv.vector_size)),
    lambda kv: kv.similarity("k0", "k1"),
    lambda kv: kv.n_similarity(["k0", "k1"], ["k2"]),
    lambda kv: kv.distances("k0"),
    lambda kv: kv.distances(kv["k0"] * 3, ["k3", "k1"]),
    lambda kv: kv.closer_than("k0", "k1"),
    lambda kv: kv.rank("k0", "k2"),
    lambda kv: kv.rank_by_centrality(["k0", "k1", "k2", "k3"]),
    lambda kv: kv.doesnt_match(["k0", "k1", "k2"]),
    lambda kv: kv.relative_cosine_similarity("k0", "k1", topn=1),
    lambda kv: kv.wmdistance(["k0", "k1"], ["k2", "k1", "k3"]),
    lambda kv: kv.vectors_for_all(["k3", "missing", "k0", "k3"])["k0"],
]
