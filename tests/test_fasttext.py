import copy
import inspect
import json
import pickle

import numpy as np
import pytest
from corpora import FIXTURES, LEE, Hooks, train_more
from gensim.models import FastText, KeyedVectors

from sdgensim import SDFastText, SDFastTextKeyedVectors, SDKeyedVectors, SDWord2Vec
from sdgensim._text import ngrams

TYPOS = {"palestinain": "palestinian", "goverment": "government", "afganistan": "afghanistan"}


@pytest.fixture(scope="module")
def trained_once():
    return SDFastText(LEE, sg=1, epochs=15, workers=1)


def mean_of_ngrams(wv, word):
    marked = f"<{word}>"
    found = {
        marked[at : at + n] for n in range(3, 7) for at in range(len(marked) - n + 1)
    } & wv.ngrams.key_to_index.keys()
    return wv.ngrams[list(found)].mean(axis=0)


def test_it_takes_gensims_arguments_in_their_order():
    assert list(inspect.signature(SDFastText).parameters)[:-1] == list(inspect.signature(FastText).parameters)
    assert SDFastText(min_gain=0.5, max_n=4).wv.max_n == 4


@pytest.mark.parametrize("settings", [{"sg": 1}, {"sg": 0, "alpha": 0.1}, {"sg": 1, "hs": 1, "negative": 0}], ids=str)
def test_a_misspelt_word_lands_beside_the_one_that_was_meant(settings):
    wv = SDFastText(LEE, epochs=10, **settings).wv
    for typed, meant in TYPOS.items():
        assert meant in dict(wv.most_similar(typed))


def test_a_vector_is_the_mean_of_its_ngrams_and_a_known_words_own_row(model):
    wv = model.wv
    np.testing.assert_allclose(wv["goverment"], mean_of_ngrams(wv, "goverment"), atol=1e-6)
    index = wv.get_index("government")
    whole = wv.vectors_vocab[index] + mean_of_ngrams(wv, "government")
    np.testing.assert_allclose(wv.get_vector("government", padded=False), whole[: wv.lengths[index]], atol=1e-6)
    assert set(wv.ngrams.lengths) == {wv.vector_size}


def test_every_query_serves_an_unknown_word(model):
    wv, asked = model.wv, ["goverment", "police"]
    plain = wv.to_keyedvectors()
    assert type(plain) is KeyedVectors
    assert 10**9 not in wv
    assert wv.similarity("goverment", "police") == pytest.approx(1 - wv.distances("goverment", ["police"])[0], abs=1e-6)
    assert dict(wv.most_similar("goverment")) == pytest.approx(dict(plain.most_similar([wv["goverment"]])), abs=1e-5)
    assert wv.most_similar_cosmul("goverment")[0][0] == wv.most_similar("goverment")[0][0]
    assert wv.most_similar("goverment", dims=16)
    indices, cosines = wv.nearest(asked, topn=3)
    for word, row, its_cosines in zip(asked, indices, cosines, strict=True):
        assert dict(zip(np.array(wv.index_to_key)[row], its_cosines, strict=True)) == pytest.approx(
            dict(wv.most_similar([word], topn=3)), abs=1e-5
        )
    assert np.array_equal(wv.vectors_for_all(asked, copy_vecattrs=True)[asked], wv[asked])


@pytest.mark.parametrize("word", ["POLICE", "", "\N{SNOWMAN}" * 3])
def test_every_query_says_so_if_a_word_has_no_vector(model, word):
    wv = model.wv
    assert word in wv
    for search in (wv.most_similar, wv.most_similar_cosmul, wv.nearest, wv.distances, wv.similar_by_word):
        with pytest.raises(KeyError, match="has no vector"):
            search(word)
    with pytest.raises(KeyError, match="has no vector"):
        wv.most_similar(["war", "fire"], [(word, 0.5)])
    for look_up in (
        lambda: wv[word],
        lambda: wv[[word]],
        lambda: wv.similarity(word, "war"),
        lambda: wv.get_mean_vector([word]),
    ):
        with pytest.warns(UserWarning, match="has no vector"):
            assert not np.any(look_up())


def test_ngrams_are_of_characters():
    assert ngrams.ngrams_of("ёж🦔", range(3, 5)) == ["<ёж", "ёж🦔", "ж🦔>", "<ёж🦔", "ёж🦔>"]
    assert ngrams.ngrams_of("aab", range(1, 3)) == ["a", "b", "<a", "aa", "ab", "b>"]


def test_the_commonest_ngrams_get_rows():
    words = ["cat", "cats", "bat", "bats", "rat", 7]
    keys, counts, members = ngrams.common_ngrams(words, range(3, 4), 2, 3, 99)
    assert dict(zip(keys, counts, strict=True)) == {"at>": 3, "<ca": 2}
    assert members.toarray().tolist() == [[1, 1], [0, 1], [1, 0], [0, 0], [1, 0], [0, 0]]
    assert ngrams.common_ngrams(words, range(2, 4), 99, 3, 0)[0] == ["at", "t>", "at>"]


@pytest.mark.parametrize("none", [{"bucket": 0}, {"max_n": 0}])
def test_without_ngrams_it_is_word2vec(none):
    wv = SDFastText(LEE, epochs=1, **none).wv
    assert np.array_equal(wv.vectors, SDWord2Vec(LEE, epochs=1).wv.vectors)
    assert "goverment" not in wv
    with pytest.raises(KeyError):
        wv["goverment"]


def test_a_very_long_token_is_a_word_like_any_other():
    long = "".join(np.random.default_rng(0).choice(list("abcd"), 100_000))
    wv = SDFastText([[long, "a" * 100_000, "abcd"]] * 5, epochs=3, sample=0).wv
    assert np.isfinite(wv[[long, long + "x"]]).all()
    assert wv[long + "x"].any()


def test_an_update_adds_words_and_ngrams_and_moves_no_vector_before_training(model):
    before, unknown = model.wv[model.wv.index_to_key], model.wv["governmentzq"]
    more = [["governmentzq", "minister", "said"]] * 20
    model.build_vocab(more, update=True)
    assert "zq>" in model.wv.ngrams.key_to_index
    assert np.array_equal(model.wv.vectors[:-1], before)
    assert KeyedVectors.cosine_similarities(unknown, model.wv[["governmentzq"]]) > 0.8
    model.sample = 0
    train_more(model, more * 50)
    assert model.wv.ngrams["zq>"].any()


@pytest.mark.parametrize("sg", [0, 1])
def test_a_word_that_an_update_adds_keeps_the_vector_of_its_ngrams(sg):
    model, more = SDFastText(LEE, sg=sg), [["the", "governmints", "minister", "said"]] * 5
    before = model.wv["governmints"]
    model.build_vocab(more, update=True)
    assert KeyedVectors.cosine_similarities(before, model.wv[["governmints"]]) > 0.99
    train_more(model, more, epochs=5)
    assert KeyedVectors.cosine_similarities(before, model.wv[["governmints"]]) > 0.8


@pytest.mark.parametrize("settings", [{"sg": 1}, {"sg": 0}, {"hs": 1}], ids=str)
def test_a_locked_word_keeps_its_whole_vector_but_a_locked_own_row_follows_its_ngrams(settings):
    model = SDFastText(LEE[:60], epochs=1, vector_size=48, **settings)
    wv, kinds = model.wv, np.arange(len(model.wv)) % 3
    wv.vectors_lockf, wv.vectors_vocab_lockf = (kinds != 0).astype(np.float32), (kinds != 1).astype(np.float32)
    whole, own = wv[wv.index_to_key], wv.vectors_vocab
    train_more(model, LEE[:60], epochs=3)
    assert (wv.vectors == whole).all(axis=1).tolist() == (kinds == 0).tolist()
    np.testing.assert_allclose(wv.vectors_vocab[kinds == 1], own[kinds == 1], atol=1e-5)


@pytest.mark.parametrize("then", [SDFastTextKeyedVectors.adjust_vectors, pickle.dumps])
def test_a_write_into_the_ngrams_reaches_their_words(model, then):
    wv = model.wv
    own, untouched, matrix = wv.vectors_vocab, wv["war"], wv.vectors_ngrams
    index, length = wv.get_index("government"), len(wv.get_vector("government", padded=False))
    for value in (1, -2):
        matrix[wv.buckets_word[index]] = value
        np.testing.assert_allclose(wv.vectors_vocab, own, atol=1e-5)
        then(wv)
        np.testing.assert_allclose(wv["government"][:length], own[index, :length] + value, atol=1e-5)
    assert np.array_equal(wv["war"], untouched)
    wv.vectors_vocab = own * 0
    np.testing.assert_allclose(wv["government"][:length], -2, atol=1e-5)


def test_a_context_may_be_a_sentence(model):
    expected = model.dim_distribution("police", ["the", "fire"]).probabilities
    assert np.array_equal(model.dim_distribution("police", "the fire").probabilities, expected)


def test_a_new_vocabulary_starts_afresh(model):
    for start in (lambda: model.reset_from(copy.deepcopy(model)), lambda: model.build_vocab(LEE[:50])):
        start()
        assert len(model.wv.ngrams) > 0
        assert not model.wv["goverment"].any()
        train_more(model)


def test_writes_and_locks_hold_through_training(model):
    wv = model.wv
    wv.vectors[wv.get_index("police")] = 0.25
    wv.sort_by_descending_frequency()
    wv.vectors_vocab_lockf = wv.vectors_ngrams_lockf = np.zeros(1, np.float32)
    before = wv[["police", "war", "goverment"]]
    train_more(model)
    np.testing.assert_allclose(wv[["police", "war", "goverment"]][:, : before.shape[1]], before, atol=1e-6)


def test_the_middle_of_an_epoch_shows_and_saves_the_plain_vectors_with_ngrams_that_fit_them(model):
    seen = {}

    class Watched:
        def __iter__(self):
            yield from LEE[:1]  # too little for a job, so nothing has been trained yet
            seen.update(vector=model.wv["police"], near=model.wv.most_similar("goverment"), copy=copy.deepcopy(model))
            yield from LEE[1:]

    before = SDWord2Vec(LEE, sg=1, epochs=15, workers=1).wv
    model.train(Watched(), total_examples=len(LEE), epochs=1)
    np.testing.assert_allclose(seen["vector"], before["police"], atol=1e-6)
    np.testing.assert_allclose(seen["copy"].wv.vectors, before.vectors, atol=1e-6)
    assert "government" in dict(seen["near"])
    assert dict(seen["copy"].wv.most_similar("goverment")) == pytest.approx(dict(seen["near"]), abs=1e-5)


def test_it_trains_on_as_word2vec_does_and_predicts_with_the_plain_vectors(model):
    plain, more = SDWord2Vec(LEE, sg=1, epochs=15, workers=1), [["the", "police", "said", "fire"]] * 50
    for each in (model, plain):
        train_more(each, more)
    assert model.predict_output_word(["the", "police"]) == plain.predict_output_word(["the", "police"])
    np.testing.assert_allclose(model.wv.vectors, plain.wv.with_subwords().vectors, atol=1e-5)


@pytest.mark.parametrize("name", ["format-3.fasttext.model", "format-8.fasttext.model"])
def test_a_saved_model_of_any_format_trains_on(name):
    model = SDFastText.load(FIXTURES / name)
    word, before = model.wv.index_to_key[0], model.wv.vectors.copy()
    model.sample = 0
    train_more(model, [model.wv.index_to_key] * 5)
    assert np.isfinite(model.wv.vectors).all()
    assert model.wv[word + "s"].any()
    assert not np.array_equal(model.wv.vectors, before)


def test_callbacks_see_each_epochs_vectors():
    seen = []
    SDFastText(LEE, epochs=2, callbacks=[Hooks(on_epoch_end=lambda model: seen.append(model.wv["goverment"][:16]))])
    assert seen[0].any()
    assert not np.array_equal(*seen)


def mapped(model, folder):
    model.save(folder / "model", sep_limit=0)
    assert len(list(folder.glob("*.npy"))) >= 3
    return SDFastText.load(folder / "model", mmap="r")


@pytest.mark.parametrize("round_trip", [mapped, lambda model, _: pickle.loads(pickle.dumps(model))])
def test_a_saved_model_trains_on_identically(model, round_trip, tmp_path):
    loaded = round_trip(model, tmp_path)
    for each in (model, loaded):
        train_more(each)
    assert np.array_equal(loaded.wv[["police", *TYPOS]], model.wv[["police", *TYPOS]])


@pytest.mark.parametrize("shrink", [lambda wv: wv, lambda wv: wv.quantize(4), lambda wv: wv.compress(16).quantize(8)])
def test_small_copies_and_their_files_serve_unknown_words(model, shrink, tmp_path):
    small = shrink(model.wv)
    small.save_safetensors(tmp_path / "v.safetensors")
    small.save(tmp_path / "v.kv")
    for name in ("v.safetensors", "v.kv"):
        loaded = SDKeyedVectors.load(tmp_path / name)
        assert type(loaded) is SDFastTextKeyedVectors
        assert np.array_equal(loaded[list(TYPOS)], small[list(TYPOS)])
    assert "palestinian" in dict(small.most_similar("palestinain"))


@pytest.mark.parametrize(
    "name", ["format-3.fasttext.model", "vectors-1.fasttext.safetensors", "format-8.fasttext.model"]
)
def test_saved_files_always_load(name):
    """Never regenerate these files: they stand for what users have saved."""
    expected = json.loads((FIXTURES / name.replace("vectors-1", "format-3")).with_suffix(".json").read_text())
    loaded = SDKeyedVectors.load(FIXTURES / name)
    np.testing.assert_allclose(getattr(loaded, "wv", loaded)[list(expected)], list(expected.values()), atol=1e-6)


@pytest.mark.parametrize("bad", [{"min_n": -1}, {"max_n": 1000}, {"bucket": 1.5}], ids=str)
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        SDFastText(**bad)
