"""Writing a model in the format of Facebook's fastText, whose n-grams are hashed into a table."""

from functools import partial, singledispatch
from typing import Any

import numpy as np
from gensim.models import FastText, _fasttext_bin
from gensim.models.fasttext import ft_hash_bytes

from .._formats.atomic import writing
from .._formats.hashed import bucket_members
from .state import weights_of


def take_over_facebook_writer(cls: type) -> None:
    """Make gensim's `save_facebook_model` convert a model of this class first.

    gensim's `save_facebook_model` has no hook, and would take our n-grams for its table.
    """
    theirs = _fasttext_bin.save
    _fasttext_bin.save = singledispatch(theirs)
    _fasttext_bin.save.register(cls, partial(_save, theirs))


def _save(write: Any, model: Any, target: Any, *options: Any) -> None:
    hashed = with_hashed_ngrams(model)
    with writing(target) as [file]:
        write(hashed, file, *options)


def with_hashed_ngrams(model: Any) -> FastText:
    """gensim's model with the same word vectors. N-grams that share a bucket are averaged there."""
    weights, wv = weights_of(model), model.wv
    wv._check_keys(complete=True)
    if odd := [key for key in wv.index_to_key if not isinstance(key, str) or "\0" in key]:
        raise ValueError(f"Facebook's fastText format holds only text without NUL as keys, not {odd[0]!r}; use save()")
    if not (outputs := weights.contexts if model.negative else weights.nodes) or len(outputs) != len(wv):
        raise ValueError("Facebook's fastText format needs output vectors for every word; build the vocabulary first")
    width, bucket, sizes = wv.vector_size, wv.bucket, (max(wv.min_n, 1), wv.max_n if wv.bucket else 0)
    table = np.zeros((bucket, width), np.float32)
    buckets = np.array([ft_hash_bytes(ngram.encode()) % bucket for ngram in wv.ngrams.index_to_key if bucket], np.intp)
    for which, rows in wv.ngrams._store.snapshot().select(slice(len(buckets))).batches(width):
        np.add.at(table, buckets[which], rows)
    table /= np.maximum(np.bincount(buckets, minlength=bucket), 1).astype(np.float32)[:, None]

    # There a word is the mean of its own row and its buckets, so its own row makes up the difference.
    members = bucket_members([key.encode() for key in wv.index_to_key], *sizes, bucket)
    own = wv._store.snapshot().padded(width) * (np.diff(members.indptr)[:, None] + 1) - members @ table

    same = {name: getattr(model, name) for name in ("sg", "window", "min_count", "epochs", "negative")}
    hashed = FastText(**same, hs=not model.negative, sample=model.sample or 1, vector_size=width, bucket=bucket)
    hashed.corpus_total_words = model.corpus_total_words or 0
    hashed.syn1 = hashed.syn1neg = outputs.snapshot().padded(width)
    vars(hashed.wv).update(min_n=sizes[0], max_n=sizes[1], vectors_vocab=own.astype(np.float32), vectors_ngrams=table)
    vars(hashed.wv).update(index_to_key=wv.index_to_key, key_to_index=wv.key_to_index, expandos=wv.expandos)
    return hashed
