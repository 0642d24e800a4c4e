"""`Word2Vec`'s arguments and methods, each with its gensim meaning."""

import copy
import inspect
import logging

import numpy as np
import pytest
from corpora import LEE, Hooks, topical, train_more
from gensim.models import Word2Vec
from gensim.utils import RULE_DISCARD, RULE_KEEP
from reference import Reference
from scipy.special import softmax

from sdgensim import SDFastText, SDKeyedVectors, SDWord2Vec


@pytest.mark.parametrize("method", ["__init__", "train", "score", "prepare_vocab", "scan_vocab"])
def test_arguments_are_gensims_in_gensims_order(method):
    def positional(cls):
        parameters = inspect.signature(getattr(cls, method)).parameters.values()
        return [(p.name, p.default) for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]

    differing = {
        ours[0] for ours, theirs in zip(positional(SDWord2Vec), positional(Word2Vec), strict=True) if ours != theirs
    }
    assert differing == {"__init__": {"vector_size", "epochs"}, "train": {"compute_loss"}}.get(method, set())


@pytest.mark.parametrize(
    "settings",
    [
        {"hs": 1, "ns_exponent": -0.5},
        {"max_final_vocab": 300, "sample": 1e-4},
        {"max_vocab_size": 2000, "sorted_vocab": 0},
        {"trim_rule": lambda word, count, _: RULE_KEEP if word < "c" and count >= 5 else RULE_DISCARD},
    ],
)
def test_the_vocabulary_is_gensims(settings):
    ours, theirs = (cls(LEE, epochs=1, vector_size=8, **settings) for cls in (SDWord2Vec, Word2Vec))
    assert ours.wv.index_to_key == theirs.wv.index_to_key
    for name, values in theirs.wv.expandos.items():
        assert all(map(np.array_equal, ours.wv.expandos[name], values)), name
    np.testing.assert_allclose(ours.cum_table, theirs.cum_table, atol=1)
    assert [event["event"] for event in ours.lifecycle_events] == [event["event"] for event in theirs.lifecycle_events]


@pytest.mark.parametrize(
    "change",
    [
        *[{"cbow_mean": 0}, {"shrink_windows": False}, {"ns_exponent": 0}, {"window": 2}, {"negative": 3}],
        *[{"min_alpha": 0.02}, {"sample": 0}, {"batch_words": 500}, {"hs": 1}, {"null_word": 1}],
        *[{"l2_penalty": 0.1}, {"z_samples": 1}, {"dim_step": 4}, {"dim_penalty": 1.1}],
    ],
    ids=str,
)
def test_no_setting_is_ignored(change):
    usual, changed = (SDWord2Vec(LEE[:50], workers=1, epochs=1, **settings) for settings in ({}, change))
    assert not np.array_equal(usual.wv["the"], changed.wv["the"])


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("window", [2, 30])
def test_the_loops_and_score_follow_the_reference(variant, sg, window):
    settings = {"hs": 1, "negative": 0, "epochs": 2, "shrink_windows": False, "l2_penalty": 0.01}
    model = SDWord2Vec(LEE[:60], sg=sg, window=window, **settings)
    wv, reference = model.wv, Reference(model.dim_penalty, model.l2_penalty, model.dim_step)
    sentence = [word for word in LEE[0] if word in wv][:25]
    expected = 0
    for at, word in enumerate(sentence):
        rows = [wv[other] for other in sentence[max(at - window, 0) : at] + sentence[at + 1 : at + 1 + window]]
        path, codes = model.syn1[wv.get_vecattr(word, "point")], wv.get_vecattr(word, "code")
        for inputs in [[row] for row in rows] if sg else [rows]:
            expected += reference.log_likelihood(inputs, path, 1 / len(inputs), codes)[0]
    scores = model.score([sentence, [], ["unheard-of", *sentence], sentence], total_sentences=3, chunksize=1)
    np.testing.assert_allclose(scores, [expected, 0, expected], rtol=1e-4)

    wv.expandos["sample_int"][:], model.min_gain = 2**32 - 1, 1e20  # no subsampling, and no growth
    train_more(model, [sentence, sentence], start_alpha=1e-12, end_alpha=0, compute_loss=True)
    assert model.get_latest_training_loss() == pytest.approx(-2 * expected, rel=1e-4)


def test_the_learning_rate_falls_evenly_from_a_file_and_from_a_word_count(tmp_path):
    (tmp_path / "lee").write_text("\n".join(map(" ".join, LEE)))
    rates = []
    record = Hooks(on_epoch_end=lambda model: rates.append(model.min_alpha_yet_reached))
    model = SDWord2Vec(corpus_file=tmp_path / "lee", batch_words=500, alpha=0.04, epochs=4, callbacks=[record])
    np.testing.assert_allclose(rates, [0.03, 0.02, 0.01, 0], atol=0.001)
    train_more(model, epochs=4, word_count=2 * model.corpus_total_words, callbacks=[record])
    assert rates[4] == pytest.approx(0.01, abs=0.001)


@pytest.mark.threads
def test_the_loss_is_kept_per_epoch_whatever_the_workers():
    one = SDWord2Vec(LEE, sg=1, compute_loss=True, workers=1)
    losses = [epoch["loss"] for epoch in one.history]
    assert losses[0] > losses[-1] > 0
    assert one.get_latest_training_loss() == pytest.approx(sum(losses))
    still = [copy.deepcopy(one) for _ in range(2)]  # at a rate that moves nothing, the order of jobs cannot matter
    for model, workers in zip(still, (1, 4), strict=True):
        model.workers, model.min_gain = workers, 1e20
        train_more(model, start_alpha=1e-12, end_alpha=0)
    assert still[1].get_latest_training_loss() == pytest.approx(still[0].get_latest_training_loss(), rel=1e-6)
    train_more(one)
    assert one.get_latest_training_loss() == one.history[30]["loss"] > 0  # the constructor's setting is remembered


def test_the_loss_keeps_counting_past_the_reach_of_float32(model):
    def start_high(model):
        model.running_training_loss = 2.0**40

    train_more(model, LEE[:1], compute_loss=True, callbacks=[Hooks(on_train_begin=start_high)])
    assert model.get_latest_training_loss() - 2.0**40 == pytest.approx(model.history[-1]["loss"], abs=0.01)


def test_callbacks_run_in_order_see_fresh_vectors_and_can_stop():
    events = []

    def end_epoch(model):
        events.append("end")
        nearest, similarity = model.wv.most_similar("war")[0]
        assert similarity == pytest.approx(model.wv.similarity("war", nearest), abs=1e-5)
        assert np.array_equal(model.wv.vectors[0], model.wv[0])
        if len(model.history) == 3:
            model.stop_training()

    hooks = Hooks(
        on_train_begin=lambda _: events.append("start"),
        on_epoch_begin=lambda _: events.append("begin"),
        on_epoch_end=end_epoch,
        on_train_end=lambda _: events.append("finish"),
    )
    model = SDWord2Vec(LEE, sg=1, epochs=50, callbacks=[hooks])
    assert events == ["start", *["begin", "end"] * 3, "finish"]
    assert train_more(model)[1] == model.corpus_total_words


def test_the_constructor_draws_its_counting_too(capsys):
    model = SDWord2Vec(LEE, epochs=1, progress=True)
    assert f"counting: {model.corpus_total_words / 1000:.1f}k words" in capsys.readouterr().err
    model.build_vocab(LEE)
    assert not capsys.readouterr().err


def test_progress_is_logged_and_drawn(model, caplog, capsys):
    with caplog.at_level(logging.INFO):
        train_more(model, report_delay=0, progress=True)
    assert "PROGRESS: at" in caplog.text
    assert "mean length" in caplog.text
    assert "100%" in capsys.readouterr().err
    train_more(model)
    assert not capsys.readouterr().err


@pytest.mark.parametrize("sg", [0, 1])
def test_locked_rows_neither_change_nor_grow(sg):
    model = SDWord2Vec(sg=sg, min_gain=0, vector_size=64)
    model.build_vocab(LEE)
    model.wv.vectors_lockf = np.arange(len(model.wv), dtype=np.float64) % 2
    before = model.wv.vectors
    train_more(model, epochs=3)
    assert np.array_equal((model.wv.vectors == before).all(axis=1), model.wv.vectors_lockf == 0)


def test_a_loaded_model_learns_new_words_and_keeps_the_old(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = SDWord2Vec.load(tmp_path / "model")
    loaded.build_vocab(corpus := topical(8, n_words=64, n_sentences=2000), update=True)
    train_more(loaded, corpus, epochs=5)
    assert np.array_equal(loaded.wv.get_vector("war", padded=False), model.wv.get_vector("war", padded=False))
    assert {int(key[1:]) % 8 for key, _ in loaded.wv.most_similar("w3", topn=5)} == {3}


@pytest.mark.parametrize("convert", [SDKeyedVectors.from_keyedvectors, lambda plain: plain])
def test_training_starts_from_pretrained_vectors_and_never_trims_them(convert):
    pretrained = Word2Vec(LEE[:150], vector_size=50).wv
    pretrained.unit_normalize_all()
    model = SDWord2Vec(sg=1)
    model.wv = convert(pretrained)
    model.build_vocab(LEE, update=True)
    assert np.array_equal(model.wv["the"], pretrained["the"])
    train_more(model)
    assert not np.array_equal(model.wv["the"][:50], pretrained["the"])
    assert len(model.wv) > len(pretrained)
    assert model.wv.lengths[: len(pretrained)].min() >= 50


@pytest.mark.parametrize("binary", [False, True])
def test_intersecting_wider_vectors_widens_and_locks(tmp_path, binary):
    pretrained = Word2Vec(LEE[:50], vector_size=70).wv
    pretrained.save_word2vec_format(str(tmp_path / "vectors"), binary=binary)
    model = SDWord2Vec()
    model.build_vocab(LEE)
    model.wv.intersect_word2vec_format(tmp_path / "vectors", binary=binary)
    train_more(model)
    assert np.array_equal(model.wv["the"][:70], pretrained["the"])
    assert np.count_nonzero(model.wv.vectors_lockf == 0) == len(pretrained)


def test_reset_from_copies_the_vocabulary_and_trains(model):
    borrower = SDWord2Vec(hs=1)
    borrower.reset_from(model)
    assert isinstance(borrower.wv, SDKeyedVectors)
    assert borrower.wv.key_to_index == model.wv.key_to_index
    assert train_more(borrower)[0] > 0
    borrower.build_vocab([["novel"]] * 5, update=True)
    assert "novel" not in model.wv


def test_a_vocabulary_from_frequencies_trains():
    model = SDWord2Vec(sample=0)
    model.build_vocab_from_freq({"the": 50, "of": 20, "rare": 1})
    assert train_more(model, [["the", "rare", "of"]]) == (2, 3)


def test_a_dry_run_changes_nothing(model):
    model.build_vocab([["novel"]] * 9000, update=True, keep_raw_vocab=True)
    before = model.wv.vectors
    assert model.prepare_vocab(dry_run=True)["num_retained_words"] == 1
    assert np.array_equal(model.wv.vectors, before)


def test_predict_output_word_is_a_softmax_that_cannot_overflow(model):
    chances = softmax(model.syn1neg @ model.wv[["israeli", "army"]].mean(axis=0))
    chances[[model.wv.get_index("israeli"), model.wv.get_index("army")]] = 0
    (word, chance), *_ = model.predict_output_word(["israeli", "army", "unheard-of"])
    assert (word, chance) == (model.wv.index_to_key[chances.argmax()], pytest.approx(chances.max(), rel=1e-4))
    model.syn1neg = model.syn1neg * 1000
    assert model.predict_output_word(["israeli", "army"])[0][0] == word
    assert all(0 <= chance <= 1 for _, chance in model.predict_output_word(["israeli", "army"]))


def test_no_word_predicts_itself(model):
    for row, word in enumerate(model.wv.index_to_key[::50]):
        assert len({key for key, _ in model.predict_output_word([word, word])} - {word}) == 10
        assert model.predict_output_word([50 * row]) == model.predict_output_word([word])
        assert all(word not in mode.contexts for mode in model.dim_modes(word))
    assert len(model.predict_output_word(["war", "fire"], topn=10**6)) == len(model.wv) - 2


def test_estimate_memory_follows_the_lengths(model):
    report = model.estimate_memory()
    assert report["vectors"] == model.wv._store.rows.values.nbytes + model.wv._store.rows.slots.nbytes
    assert report["total"] == report["vocab"] + report["vectors"] + report["syn1neg"]


def test_a_model_and_its_vectors_print_their_sizes():
    (model := SDWord2Vec(sg=1, min_count=1)).build_vocab([list(map(str, range(1000)))])
    sizes = "1,000 words, width 16, mean length 16.0, 0.06 MB"
    assert repr(model) == str(model) == f"SDWord2Vec<skip-gram, {sizes}>"
    assert repr(model.wv) == str(model.wv) == f"SDKeyedVectors<{sizes}>"
    assert repr(model.wv.quantize(4)).endswith("0.01 MB>")
    assert repr(SDFastText()) == "SDFastText<CBOW, 0 words, width 16, mean length 0.0, 0.00 MB with 0 n-grams>"
