"""An `SDFastText` trains plain word vectors. Between runs its `wv` shows them mixed with their n-grams."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .._store.keys import earlier_rows
from .._store.ngrams import plus_means
from .._store.ragged import RaggedRows
from .._subwords.fitting import with_subwords
from .protocols import SubwordModel
from .state import weights_of


def unmixed_rows(model: SubwordModel, but: Any = False) -> RaggedRows:
    """A row for each key of `wv`. One that the user has stored since, or that is in the mask `but`, is as in `wv`."""
    wv, unmixed = model.wv, model._unmixed
    rows = RaggedRows.copy_of(wv._store.snapshot())
    if unmixed is None or len(rows) != len(wv):
        return rows
    places = earlier_rows(unmixed.index_to_key, wv.index_to_key, may_be_renamed=False)
    which = np.flatnonzero((places >= 0) & wv._store.from_noise & np.logical_not(but))
    return rows.assigned(which, RaggedRows.copy_of(unmixed._store.rows.select(places[which], wv.vector_size)))


@contextmanager
def in_training(model: SubwordModel) -> Iterator[None]:
    """Put the plain vectors into `wv` for the length of a run, and the mixed ones afterwards.

    Meanwhile `wv` fits n-grams to the plain vectors if any are asked for. An error leaves it in that state.
    """
    store, wv, unmixed = weights_of(model).inputs, model.wv, model._unmixed
    before, n_trainings, locked = store.snapshot(), store.n_trainings, _locked(wv)
    following = np.flatnonzero(np.resize(np.equal(wv.vectors_vocab_lockf, 0), len(wv)) & ~locked)
    own_rows = wv.vectors_vocab[following] if len(following) else None
    store.replace(unmixed_rows(model, but=locked))
    held = [key for key, is_locked in zip(wv.index_to_key, locked, strict=True) if is_locked]
    model._unmixed, wv._ngrams_follow = unmixed and unmixed.vectors_for_all(held), True
    try:
        yield
    except BaseException:
        if store.n_trainings == n_trainings and len(before) == len(store):  # the call was refused
            store.replace(before)
            model._unmixed, wv._ngrams_follow = unmixed, False
        raise
    _mix(model)
    if own_rows is not None and wv.bucket:  # as in gensim, such a word is its locked row plus its n-grams' mean
        own = RaggedRows.from_matrix(
            np.pad(own_rows, [(0, 0), (0, wv.vector_size - own_rows.shape[1])]), np.full(len(own_rows), wv.vector_size)
        )
        whole = plus_means(own, wv.ngrams._store.rows, wv._ngram_index()[following], 1)
        store.replace(store.trainable().assigned(following, whole))


def _mix(model: SubwordModel) -> None:
    store, wv = weights_of(model).inputs, model.wv
    wv._ngrams_follow = False
    if not wv.bucket:
        return
    contents = wv._contents()
    mixed = with_subwords(contents, contents.subwords, "full", _locked(wv) | ~store.from_noise, wv._held_ngrams())
    with store.lock:
        model._unmixed = wv.ngrams._from_contents(
            contents._replace(rows=unmixed_rows(model), subwords=None, attributes={})
        )
        store.replace(mixed.rows)
        wv._take_ngrams(mixed.subwords)


def _locked(wv: Any) -> np.ndarray:
    """Mark the words whose vectors cannot change, because they are locked whole or in both their parts."""
    whole, own = (np.resize(np.equal(locks, 0), len(wv)) for locks in (wv.vectors_lockf, wv.vectors_vocab_lockf))
    return whole | (own & np.all(wv._held_ngrams()))
