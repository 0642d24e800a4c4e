"""Keys that were sorted, deleted or renamed keep their own vectors, or the model says why not."""

import copy
import pickle

import numpy as np
import pytest
from corpora import LEE, Hooks, topical, train_more
from gensim.utils import save_as_line_sentence

from sdgensim import SDKeyedVectors, SDWord2Vec


def by_key(model):
    rows = zip(model.wv.vectors, model.syn1neg, model.wv.expandos["count"], strict=True)
    return {key: np.hstack(parts).tolist() for key, parts in zip(model.wv.index_to_key, rows, strict=True)}


def delete(wv, key, *, vectors=True, renumber=True):
    index = wv.key_to_index.pop(key)
    del wv.index_to_key[index]
    if renumber:
        wv.key_to_index = {key: index for index, key in enumerate(wv.index_to_key)}
    if vectors:
        wv.vectors = np.delete(wv.vectors, index, axis=0)
    return index


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize("settings", [{}, {"hs": 1, "negative": 0}])
def test_a_callback_may_sort(tmp_path, from_file, settings):
    text = topical(8, n_words=64, n_sentences=1500)
    model = SDWord2Vec(sg=1, sorted_vocab=0, sample=0, workers=1, **settings)
    model.build_vocab([["idle"] * 10**4, *text])
    train_more(model, text[:50])  # a first run rotates every row
    model.build_vocab([["late"] * 10**5], update=True)
    idle, late = model.wv["idle"], model.wv["late"]
    save_as_line_sentence(text, str(tmp_path / "text"))
    corpus = {"corpus_file": tmp_path / "text"} if from_file else {"corpus_iterable": text}
    sort = Hooks(on_epoch_end=lambda model: model.wv.sort_by_descending_frequency())
    model.train(**corpus, total_words=15_000, epochs=3, callbacks=[sort])
    assert model.wv.index_to_key[:2] == ["late", "idle"]
    assert np.array_equal(model.wv[["idle", "late"]][:, : len(idle)], [idle, late])
    assert {int(key[1:]) % 8 for key, _ in model.wv.most_similar("w3", topn=5)} == {3}


def test_context_vectors_and_noise_follow_a_sort(model):
    model.build_vocab([["novel"]] * 9000, update=True)
    before = by_key(model)
    model.wv.sort_by_descending_frequency()
    assert by_key(pickle.loads(pickle.dumps(model))) == by_key(model) == before
    assert model.wv.index_to_key[np.diff(model.cum_table, prepend=0).argmax()] == "novel"


@pytest.mark.parametrize("contexts_too", [False, True])
@pytest.mark.parametrize(
    "then",
    [
        lambda model: model.build_vocab([["novel"]] * 5, update=True) or model,
        lambda model: pickle.loads(pickle.dumps(model)),
    ],
)
def test_the_others_keep_their_vectors_when_a_word_is_deleted(model, then, contexts_too):
    expected = by_key(model)
    del expected["war"]
    index = delete(model.wv, "war")
    if contexts_too:
        model.syn1neg = np.delete(model.syn1neg, index, axis=0)
    model = then(model)
    assert {key: row for key, row in by_key(model).items() if key != "novel"} == expected
    assert train_more(model)[0] > 0


@pytest.mark.parametrize("half", [{"vectors": False}, {"renumber": False}], ids=str)
@pytest.mark.parametrize(
    "then",
    [
        lambda model: model.build_vocab(LEE, update=True),
        train_more,
        pickle.dumps,
        lambda model: pickle.dumps(model.wv),
        lambda model: model.wv.compress(8),
        lambda model: model.wv.to_keyedvectors(),
    ],
)
def test_half_a_deletion_is_refused_with_its_cause(model, half, then):
    delete(model.wv, "war", **half)
    with pytest.raises(ValueError, match="deleted by hand"):
        then(model)


def test_the_remedy_in_that_message_works(model):
    expected = by_key(model)
    del expected["war"]
    model.wv = model.wv.vectors_for_all(expected, copy_vecattrs=True)
    assert by_key(copy.deepcopy(model)) == expected
    assert train_more(model)[0] > 0


def test_a_renamed_key_keeps_its_context_vector(model):
    expected, index = by_key(model)["war"], model.wv.key_to_index.pop("war")
    model.wv.index_to_key[index], model.wv.key_to_index["conflict!"] = "conflict!", index
    assert by_key(model)["conflict!"] == expected
    assert train_more(model)[0] > 0


def test_a_number_that_is_not_the_row_of_its_spelling_warns(recwarn):
    (wv := SDKeyedVectors(4)).add_vectors(["2", "1", "one", "two"], np.eye(4))
    assert wv[1][1] == 1
    assert not recwarn
    with pytest.warns(UserWarning, match="for the key, write '2'"):
        assert wv[2][2] == 1


def test_integer_keys_give_what_their_spellings_give(tmp_path):
    sentences = [[1000 - 3 * int(word[1:]) for word in words] for words in topical(4, 64, 500)]
    (tmp_path / "pairs").write_text("1000 997 1\n994 991 5\n988 1000 3\n")
    (tmp_path / "questions").write_text(": ids\n1000 997 994 991\n")

    def answers(kind):
        model = SDWord2Vec([list(map(kind, words)) for words in sentences], sg=1, hs=1, vector_size=32, epochs=2)
        wv, (a, b, c) = model.wv, map(kind, (1000, 997, 994))
        wv.save_word2vec_format(tmp_path / "vectors")
        wv.intersect_word2vec_format(tmp_path / "vectors")
        return [
            *(wv.vectors_lockf, wv[a], wv[[a, b]], wv.most_similar(a), wv.most_similar_cosmul([a, b], c)),
            *(wv.similar_by_key(a), wv.nearest(a), wv.distances(a, [b, c]), wv.rank(a, b), wv.closer_than(a, b)),
            *(wv.doesnt_match([a, b, c]), wv.most_similar_to_given(a, [b, c]), wv.n_similarity([a], [b, c])),
            *(wv.relative_cosine_similarity(a, b), wv.wmdistance([a], [b, c]), wv.get_mean_vector([a, b])),
            *(wv.rank_by_centrality([a, b, c]), wv.vectors_for_all([c, a]).vectors, wv.get_vecattr(a, "count")),
            *(wv.evaluate_word_pairs(tmp_path / "pairs")[0][0], wv.evaluate_word_analogies(tmp_path / "questions")[0]),
            *(model.recommend([[a]], candidates=[b, c]), model.predict_output_word([a]), model.score([[a, b]])),
            *(model.expected_dims(a), model.dim_distribution(a, b).expected, model.dim_modes(a)[0].contexts),
        ]

    for with_numbers, with_text in zip(answers(int), answers(str), strict=True):
        assert np.array(with_numbers, float) == pytest.approx(np.array(with_text, float))
