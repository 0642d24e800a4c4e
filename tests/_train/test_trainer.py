"""The trainer on its own, with no model."""

import pickle
from collections import Counter

import numpy as np
import pytest
from corpora import topical

from sdgensim._base.settings import Objective, Settings
from sdgensim._store.ragged import RaggedRows
from sdgensim._store.store import Store
from sdgensim._train.backend import ThreadBackend
from sdgensim._train.policy import Policy
from sdgensim._train.span import SpanSize
from sdgensim._train.trainer import Listener, Trainer, linear_schedule
from sdgensim._train.vocabulary import ALWAYS_KEPT, Vocabulary
from sdgensim._train.weights import Weights

TEXT = topical(128, n_sentences=8000)
SETTINGS = Settings(Objective(1.002, 0, 16, 0), True, True, 5, True, 5, 0.06, 0.3, 1, False, 1, 4, 16, seed=0)


def new_trainer(**policy):
    keys, counts = zip(*Counter(word for sentence in TEXT for word in sentence).most_common(), strict=True)
    counts, numbers = np.array(counts), {key: row for row, key in enumerate(keys)}
    words = Vocabulary(numbers, counts, np.full(len(keys), ALWAYS_KEPT), counts / counts.sum(), counts > 0)
    weights = Weights(Store(RaggedRows.zeros(0, 0), 0))
    weights.cover(len(keys), SETTINGS.initial_size, seed=1, negative=True, hs=False)
    return Trainer(
        weights, words, Policy(max_repetition=1, **policy), ThreadBackend(TEXT, SpanSize(len(TEXT), None), counts.sum())
    )


def run(trainer, listener=None):
    totals = trainer.train(SETTINGS, linear_schedule(0.025, 0, SETTINGS.epochs), np.random.RandomState(0), listener)
    return totals, trainer.weights.inputs.rows


def test_it_learns_topics_and_lengths():
    totals, rows = run(trainer := new_trainer())
    unit = rows.padded(rows.longest) / rows.norms()[:, None]
    topics = np.array([int(key[1:]) % 128 for key in trainer.vocabulary.key_to_index])
    assert (topics[(unit @ unit.T - 2 * np.eye(len(unit))).argmax(axis=1)] == topics).mean() > 0.95
    assert totals.tokens == totals.trained_words == 4 * 80_000
    assert rows.lengths.mean() > 1.5 * SETTINGS.initial_size


def test_the_policy_decides_by_its_values():
    assert run(new_trainer(width_scale=0))[1].longest == SETTINGS.initial_size


def test_pickled_weights_train_as_the_originals_do():
    original = new_trainer()
    copy = Trainer(
        pickle.loads(pickle.dumps(original.weights)), original.vocabulary, original.policy, new_trainer().backend
    )
    before = original.weights.inputs.rows.padded(8)
    assert np.array_equal(run(original)[1].flat(), run(copy)[1].flat())
    assert np.array_equal(original.weights.contexts.rows.flat(), copy.weights.contexts.rows.flat())
    assert not np.array_equal(original.weights.inputs.rows.padded(8), before)


def test_a_listener_can_stop_it_but_not_start_another():
    class Impatient(Listener):
        def on_epoch_end(self, totals, seconds):
            with pytest.raises(RuntimeError, match="already training"):
                run(Trainer(trainer.weights, trainer.vocabulary, Policy(), trainer.backend))
            trainer.stop()

    trainer = new_trainer()
    assert run(trainer, Impatient())[0].tokens == 80_000
