"""Padding, sentences that were not split, and strings where lists of tokens belong."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from corpora import LEE, topical, train_more

from sdgensim import SDFastText, SDKeyedVectors, SDWord2Vec
from sdgensim._cli import main

BASKETS = [basket[: 2 + number % 5] for number, basket in enumerate(topical(4, n_words=40, n_sentences=400))]
NUMBERED = [[100 + int(item[1:]) for item in basket] for basket in BASKETS]


@pytest.mark.parametrize("clean", [BASKETS, NUMBERED], ids=["names", "numbers"])
@pytest.mark.parametrize(
    "padded",
    [
        lambda table: table.values.tolist(),
        lambda table: table.values,
        lambda table: table.astype(object).where(table.notna(), None).values.tolist(),
        lambda table: table.convert_dtypes().values.tolist(),
    ],
    ids=["NaN", "array", "None", "NA"],
)
def test_padding_is_never_a_key(clean, padded):
    baskets = padded(pd.DataFrame(clean))
    model, expected = (SDWord2Vec(each, min_count=1, sample=0, epochs=5) for each in (baskets, clean))
    assert list(map(repr, model.wv.index_to_key)) == list(map(repr, expected.wv.index_to_key))
    assert model.repetition == expected.repetition
    assert np.array_equal(model.recommend(baskets)[0], model.recommend(clean)[0])
    assert np.array_equal(model.wv.encode(baskets), model.wv.encode(clean))
    model.update(baskets, replay=baskets)
    assert len(model.wv) == 40


@pytest.mark.parametrize("missing", [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT], ids=repr)
def test_nor_can_it_be_counted_or_stored(missing):
    (model := SDWord2Vec(min_count=1)).build_vocab_from_freq(Counter(["a", "b", missing, missing]))
    assert sorted(model.wv.index_to_key) == ["a", "b"]
    for store in (SDKeyedVectors(2).__setitem__, SDKeyedVectors(2, count=1).add_vector):
        with pytest.raises(ValueError, match="missing value"):
            store(missing, np.ones(2))


LINES = [",".join(basket[:2]) for basket in BASKETS] * 9


@pytest.mark.parametrize("kind", [SDWord2Vec, SDFastText])
@pytest.mark.parametrize(
    "corpus",
    [
        [[line] for line in LINES],
        [[line, np.nan] for line in LINES],
        [*([line] for line in LINES), *[["a", "title"]] * 5],
        [[f"order-{number}", basket[0]] for number, basket in enumerate(BASKETS)],
    ],
    ids=["unsplit", "padded", "nearly all", "beside an id"],
)
def test_sentences_of_one_token_are_refused(kind, corpus):
    with pytest.raises(ValueError, match=r"alone in their sentences.*not split"):
        kind(corpus)


def test_so_is_such_a_file_or_update_but_not_such_a_vocabulary(model, tmp_path, capsys):
    (tmp_path / "words").write_text("\n".join(word for story in LEE for word in story))
    assert main(["train", str(tmp_path / "words"), "-o", str(tmp_path / "model")]) == 1
    assert "one token a line" in capsys.readouterr().err
    with pytest.raises(ValueError, match="alone in their sentences"):
        model.update([[line] for line in LINES])
    (other := SDWord2Vec(min_count=1)).build_vocab([[word] for word in LEE[0]])
    assert train_more(other, LEE[:9])[0] > 0
    assert train_more(other, [["the"]])[1] == 1


@pytest.mark.parametrize("text", ["a listen", b"a listen"])
def test_a_string_is_not_taken_for_its_letters(text):
    model = SDWord2Vec([list("a listen silent")] * 9, sample=0)
    wv = model.wv
    for call in (
        *(wv.get_mean_vector, wv.doesnt_match, wv.rank_by_centrality, wv.vectors_for_all, model.predict_output_word),
        *(lambda text: wv.n_similarity(text, ["a"]), lambda text: wv.n_similarity(["a"], text)),
        *(lambda text: wv.wmdistance(text, ["a"]), lambda text: wv.wmdistance(["a"], text)),
        lambda text: wv.distances("a", text),
    ):
        with pytest.raises(TypeError, match="Split text first"):
            call(text)
