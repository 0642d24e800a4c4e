import numpy as np
import pandas as pd
import polars as pl
import pytest
from corpora import LEE

from sdgensim import SDFastText
from sdgensim._store.ragged import RaggedRows

STOCK = ["fire", "cricket", "police", "never seen", "officers", "fire", "israel", "the"]
KNOWN = {"fire", "cricket", "police", "officers", "israel", "the"}


@pytest.mark.parametrize("dims", [None, 8])
@pytest.mark.parametrize("form", [list, set, iter, np.array, pd.Series])
def test_most_similar_is_the_whole_ranking_filtered(trained_once, dims, form):
    wv = trained_once.wv
    expected = [pair for pair in wv.most_similar("police", topn=len(wv), dims=dims) if pair[0] in KNOWN]
    found = wv.most_similar("police", dims=dims, candidates=form(STOCK))
    assert [key for key, _ in found] == [key for key, _ in expected]
    assert dict(found) == pytest.approx(dict(expected), abs=1e-5)


def test_all_scores_line_up_with_the_candidates_and_restrict_vocab_still_holds(trained_once):
    wv = trained_once.wv
    expected = [wv.similarity("police", key) if key in wv else -np.inf for key in STOCK]
    assert wv.most_similar("police", topn=None, candidates=STOCK) == pytest.approx(expected, abs=1e-5)
    assert [key for key, _ in wv.most_similar("police", restrict_vocab=3, candidates=STOCK)] == ["the"]
    assert wv.most_similar("police", candidates=[]) == []


@pytest.mark.parametrize("bits", [None, 4])
def test_nearest_agrees_and_fills_up(trained_once, bits):
    wv = trained_once.wv.quantize(bits) if bits else trained_once.wv
    rows, cosines = wv.nearest(["police", "australia"], candidates=STOCK)
    for key, found in zip(["police", "australia"], rows, strict=True):
        assert [wv.index_to_key[row] for row in found if row < len(wv)] == list(
            dict(wv.most_similar(key, candidates=STOCK))
        )
    assert (rows.shape, rows[0, -1], cosines[0, -1]) == ((2, 6), len(wv), -np.inf)


def test_recommend_is_the_whole_ranking_filtered(trained_once):
    wv, baskets = trained_once.wv, [["police", "said"], []]
    every, found = trained_once.recommend(baskets, len(wv))[0], trained_once.recommend(baskets, 4, candidates=STOCK)[0]
    for all_rows, rows in zip(every, found, strict=True):
        assert rows.tolist() == [row for row in all_rows if row < len(wv) and wv.index_to_key[row] in KNOWN][:4]


def test_no_other_row_is_read(model, monkeypatch):
    sizes = []
    for name in ("dots", "padded", "packed"):
        method = getattr(RaggedRows, name)
        monkeypatch.setattr(
            RaggedRows, name, lambda rows, *a, method=method: sizes.append(len(rows)) or method(rows, *a)
        )
    model.wv.most_similar("police", candidates=STOCK)
    model.wv.nearest(["police"], candidates=STOCK)
    model.recommend([["police"]], candidates=STOCK)
    assert 0 < max(sizes) <= len(STOCK)


def test_fasttexts_unknown_words_are_candidates_too():
    wv = SDFastText(LEE[:50], epochs=1).wv
    assert set(dict(wv.most_similar("police", candidates=["polices", "the", "ЖЖЖ"]))) == {"polices", "the"}


def test_mistakes_are_named(trained_once):
    wv = trained_once.wv
    for search in (wv.most_similar, wv.most_similar_cosmul, wv.similar_by_key):
        with pytest.raises(TypeError, match="`candidates`"):
            search("police", restrict_vocab=STOCK)
    for wrong in ("fire", np.ones(len(wv), bool)):
        with pytest.raises(TypeError, match="list of keys"):
            wv.nearest(["police"], candidates=wrong)
    with pytest.raises(KeyError, match="none of"):
        wv.most_similar("police", candidates=["FIRE"])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_data_frame_holds_vectors(trained_once, frame):
    wv, matrix = trained_once.wv, trained_once.wv[["police", "fire"]]
    assert np.array_equal(wv.nearest(frame(matrix))[0], wv.nearest(matrix)[0])
    assert wv.most_similar(frame(matrix)) == wv.most_similar(matrix)
    assert wv.most_similar(pd.Series(matrix[0])) == wv.most_similar(matrix[0])
