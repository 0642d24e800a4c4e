import copy
import pickle
from collections import Counter
from itertools import chain

import numpy as np
import pytest
from corpora import FIXTURES, LEE, Hooks
from gensim.models import Word2Vec
from gensim.utils import RULE_DEFAULT, RULE_DISCARD, save_as_line_sentence

from sdgensim import SDFastText, SDKeyedVectors, SDWord2Vec
from sdgensim._text.jobs import Job
from sdgensim._text.replay import Replay

OLD, NEW = LEE[:260], LEE[260:]


def counts_of(model):
    return {word: model.wv.get_vecattr(word, "count") for word in model.wv.index_to_key}


@pytest.mark.parametrize("kind", [SDWord2Vec, SDFastText])
@pytest.mark.parametrize("source", ["list", "iterator", "file"])
def test_instalments_with_replay_give_the_words_and_counts_of_one_run(kind, source, tmp_path):
    model = kind(LEE[:50], epochs=1)
    for start in range(50, 300, 50):
        save_as_line_sentence(LEE[:start], tmp_path / "old")
        replay = {"list": LEE[:start], "iterator": iter(LEE[:start]), "file": tmp_path / "old"}[source]
        model.update(LEE[start : start + 50], replay=replay)
        model = pickle.loads(pickle.dumps(model))
    assert counts_of(model) == {word: count for word, count in Counter(chain(*LEE)).items() if count >= 5}
    assert np.isfinite(model.wv.vectors).all()


def test_without_replay_the_vocabulary_is_gensims():
    ours, theirs = SDWord2Vec(LEE[:50], epochs=1), Word2Vec(LEE[:50], epochs=1)
    for start in range(50, 300, 50):
        new = [[*sentence, f"account-{start}-{n}"] for n, sentence in enumerate(LEE[start : start + 50])]
        ours.update(new)
        theirs.build_vocab(new, update=True)
    assert list(counts_of(ours).items()) == list(counts_of(theirs).items())


def test_replay_finds_the_words_that_updates_without_it_have_missed():
    model = SDWord2Vec(LEE[:100], epochs=1)
    model.update(LEE[100:200])
    model.update(LEE[200:], replay=LEE[:200])
    real = Counter(chain(*LEE))
    assert {word for word in chain(*LEE[200:]) if real[word] >= 5} <= model.wv.key_to_index.keys()


@pytest.mark.parametrize("how", ["trim_rule", "by hand", "in gensim"])
@pytest.mark.parametrize("replay", [None, OLD], ids=["alone", "replayed"])
def test_a_word_that_was_removed_does_not_come_back_by_its_earlier_uses(how, replay, tmp_path):
    def rule(word, *_):
        return RULE_DISCARD if word == "arafat" else RULE_DEFAULT

    model = (Word2Vec if how == "in gensim" else SDWord2Vec)(
        OLD, epochs=1, trim_rule=None if how == "by hand" else rule
    )
    if how == "by hand":
        model.wv = model.wv.vectors_for_all(
            [key for key in model.wv.index_to_key if key != "arafat"], copy_vecattrs=True
        )
    model.save(str(tmp_path / "model"))
    (model := SDWord2Vec.load(tmp_path / "model")).update([["arafat", "said"]] * 4, replay=replay)
    assert "arafat" not in model.wv
    model.update([["arafat", "said"]] * 9, replay=replay, trim_rule=rule)
    assert "arafat" not in model.wv


def test_a_save_says_nothing_of_a_word_that_was_seen_once():
    def saved(secret):
        model = SDWord2Vec(OLD, epochs=1)
        model.update([*NEW, ["the", secret]], replay=[*OLD, ["the", secret * 2]])
        model.lifecycle_events, model.total_train_time = None, 0
        return pickle.dumps(model)

    assert saved("diabetes") == saved("leukemia")


def test_an_earlier_file_loses_its_sketch():
    state = SDWord2Vec.load(FIXTURES / "format-7.model").__getstate__()
    (loaded := SDWord2Vec.__new__(SDWord2Vec)).__setstate__(state | {"format_version": 7, "rare_counts": np.ones(9)})
    assert b"rare_counts" in (FIXTURES / "format-7.model").read_bytes()
    assert b"rare_counts" not in pickle.dumps(loaded) + pickle.dumps(SDWord2Vec.load(FIXTURES / "format-7.model"))


def test_replayed_words_get_their_final_numbers():
    replay, seen = Replay([["a", "x", "y"], ["z", "y", "y"]], {"a": 0, "x": 1, "y": 2}, 9, seed=0), []
    replay.renumber(np.array([0, -1, 1]))
    for job in replay.mixed_into([Job(lambda *_: 0, 9, 1)]):
        job.run(lambda words, _: seen.extend(words.tolist()), 0)
    assert (replay.counts.tolist(), seen) == ([1, 1, 3], [0, 1, -1, 1, 1, -1])


@pytest.mark.parametrize("sg", [0, 1])
def test_an_update_keeps_the_tree_and_its_score(sg):
    model, held_out = SDWord2Vec(LEE[:200], sg=sg, hs=1, negative=0), LEE[280:]
    held_out = [[word for word in sentence if word in model.wv] for sentence in held_out]
    paths, score = list(model.wv.expandos["point"]), model.score(held_out).sum()
    model.update(LEE[200:280], replay=LEE[:200])
    assert model.score(held_out).sum() > 1.01 * score
    model.update(LEE[280:], replay=LEE[:280])
    points, codes = model.wv.expandos["point"], model.wv.expandos["code"]
    assert all(np.array_equal(now[: len(before)], before) for before, now in zip(paths, points, strict=False))
    assert np.mean([len(before) == len(now) for before, now in zip(paths, points, strict=False)]) > 0.95
    assert len({code.tobytes() for code in codes}) == len(model.wv) > len(paths) + 300
    assert sum(0.5 ** len(code) for code in codes) == 1
    assert len(np.unique(np.concatenate(points))) == len(model.wv) - 1


def test_padded_vectors_keep_their_width(tmp_path):
    SDWord2Vec(OLD, epochs=1).wv.to_keyedvectors(width=200).save_word2vec_format(tmp_path / "padded")
    (model := SDWord2Vec(epochs=1)).wv = SDKeyedVectors.load_word2vec_format(tmp_path / "padded")
    for _ in range(2):
        (model := pickle.loads(pickle.dumps(model))).update(NEW)
        assert model.wv.lengths.max() < model.wv["police"].size == 200


def test_max_final_vocab_holds_over_updates():
    (model := SDWord2Vec(LEE[:50], max_final_vocab=400, epochs=1)).update(LEE[50:], epochs=2)
    assert (len(model.wv), model.epochs) == (400, 1)


def test_an_update_keeps_more_neighbours_than_an_undamped_one():
    before = SDWord2Vec(OLD, sg=1, epochs=20)
    damped, undamped = copy.deepcopy(before), copy.deepcopy(before)
    damped.update(NEW)
    undamped.update(NEW, callbacks=[Hooks(on_train_begin=lambda model: setattr(model, "train_count", 0))])
    assert before.wv.neighbour_overlap(damped.wv).mean() > before.wv.neighbour_overlap(undamped.wv).mean() + 0.05


def test_replay_trains_earlier_words_from_a_list_a_generator_or_a_file(tmp_path):
    before = SDWord2Vec(OLD, sg=1)
    absent = sorted(before.wv.key_to_index.keys() - set(chain(*NEW)))
    save_as_line_sentence(OLD, tmp_path / "old")
    for replay in (None, OLD, iter(OLD), tmp_path / "old"):
        _, n_read = (model := copy.deepcopy(before)).update(NEW, replay=replay)
        moved = (model.wv[absent][:, :32] != before.wv[absent][:, :32]).any(axis=1)
        assert moved.mean() > 0.9 if replay else not moved.any()
        assert n_read == model.epochs * sum(map(len, NEW))


def test_each_epoch_replays_as_much_fresh_text_from_all_over():
    replay = Replay([[n] * 1000 for n in range(400)], {n: n for n in range(400)}, 60_000, seed=0)
    epochs = []
    for _ in range(3):
        epochs.append(seen := [])
        for job in replay.mixed_into([Job(lambda *_: 0, 5000, 1)] * 4):
            job.run(lambda words, _, seen=seen: seen.extend(set(words.tolist()) - {-1}), 0)
    assert (list(map(len, epochs)), len(set(chain(*epochs)))) == ([20] * 3, 60)
    assert all(100 < np.mean(seen) < 300 for seen in epochs)


class FailsInPass:
    def __init__(self, number):
        self.left = number

    def __iter__(self):
        self.left -= 1
        yield from NEW
        if not self.left:
            raise KeyboardInterrupt


@pytest.mark.parametrize("kind", [SDWord2Vec, SDFastText])
@pytest.mark.parametrize("stage", ["counting", "rows", "replay", "training"])
def test_an_interrupted_update_leaves_a_whole_model(kind, stage, monkeypatch):
    model = kind(OLD[:80], epochs=2, hs=1)
    saved = pickle.loads(pickle.dumps(model))
    with monkeypatch.context() as patch:
        if stage == "rows":
            patch.setattr(kind, "update_weights", lambda _: list(FailsInPass(1)))
        with pytest.raises(KeyboardInterrupt):
            model.update(
                FailsInPass({"counting": 1, "training": 2}.get(stage, 9)),
                replay=FailsInPass(1 if stage == "replay" else 9),
            )
    if stage != "training":
        assert np.array_equal(model.wv.vectors, saved.wv.vectors)
        assert np.array_equal(model.wv.expandos["count"], saved.wv.expandos["count"])
    (model := pickle.loads(pickle.dumps(model))).update(NEW)
    assert len(model.wv) > len(saved.wv)
    assert model.wv.most_similar("police")


def test_bad_input_changes_nothing(model):
    n_words = len(model.wv)
    for arguments, cause in [
        ({"sentences": iter(NEW)}, "only once"),
        ({"sentences": [["novel"] * 9], "replay": iter([])}, "`replay` gave no tokens"),
        ({"sentences": NEW, "replay": "missing.txt"}, "no file"),
        ({"sentences": []}, "empty"),
    ]:
        with pytest.raises((TypeError, ValueError, OSError, RuntimeError), match=cause):
            model.update(**arguments)
    assert len(model.wv) == n_words
