import pytest
from corpora import LEE

from sdgensim import SDFastText, SDWord2Vec


@pytest.mark.parametrize("kind", [SDWord2Vec, SDFastText])
@pytest.mark.parametrize(
    ("use", "error", "remedy"),
    [
        (lambda kind: kind(LEE, size=100), TypeError, "pass `vector_size`"),
        (lambda kind: kind(LEE, iter=5), TypeError, "pass `epochs`"),
        (lambda kind: kind().train(sentences=LEE), TypeError, "pass `corpus_iterable`"),
        (lambda kind: kind()["fire"], TypeError, "use `model.wv`"),
        (lambda kind: "fire" in kind(), TypeError, "use `model.wv`"),
        (lambda kind: kind().most_similar, AttributeError, "use `model.wv.most_similar`"),
        (lambda kind: kind().iter, AttributeError, "use `model.epochs`"),
        (lambda kind: kind().vocab, AttributeError, "use `model.wv.key_to_index`"),
        (lambda kind: kind().wv.syn0, AttributeError, "use `wv.vectors`"),
        (lambda kind: kind().syn1, AttributeError, "this model has no `syn1`"),
        (lambda kind: kind().nothing, AttributeError, "has no attribute 'nothing'"),
    ],
)
def test_a_name_of_gensim_3_gives_todays(kind, use, error, remedy):
    with pytest.raises(error, match=remedy):
        use(kind)
