"""What gensim's `prepare_vocab` does in the usual case, on whole arrays. Its own loops keep all other cores waiting."""

from collections import defaultdict
from itertools import compress

import numpy as np

from .._train.vocabulary import ALWAYS_KEPT
from .protocols import Model

LARGE = 10_000  # distinct words, from which this saves any time worth having


def is_usual(model: Model, sample: float) -> bool:
    return (
        len(model.raw_vocab) >= LARGE
        and 0 < sample < 1
        and model.max_final_vocab is None
        and not model.null_word
        and set(map(type, model.raw_vocab.values())) == {int}
        and min(model.raw_vocab.values()) > 0
        and sum(model.raw_vocab.values()) < 2**53
    )


def prepare(model: Model, keep_raw_vocab: bool, min_count: int, sample: float) -> dict[str, int]:
    """Keep the words of `raw_vocab` that have `min_count`. Returns gensim's report."""
    wv, raw_counts = model.wv, np.fromiter(model.raw_vocab.values(), np.int64, len(model.raw_vocab))
    model.effective_min_count, model.min_count, model.sample = min_count, min_count, sample
    is_kept = raw_counts >= min_count
    wv.index_to_key, counts = list(compress(model.raw_vocab, is_kept.tolist())), raw_counts[is_kept]
    threshold = sample * int(counts.sum())  # the count from which a word starts to be dropped
    chances = np.minimum((np.sqrt(counts / threshold) + 1) * (threshold / counts), 1)
    wv.expandos = {"count": counts, "sample_int": (chances * ALWAYS_KEPT).astype(np.uint32)}
    report = {
        "num_retained_words": len(counts),
        "drop_unique": len(raw_counts) - len(counts),
        "retain_total": int(counts.sum()),
        "downsample_unique": int((chances < 1).sum()),
        "downsample_total": int(np.cumsum(chances * counts)[-1:].sum()),  # in gensim's order of additions
    }
    for message in (
        f"effective_min_count={min_count} keeps {len(counts)} of {len(raw_counts)} distinct words",
        f"effective_min_count={min_count} keeps {counts.sum()} of {raw_counts.sum()} tokens",
        f"sample={sample:g} thins {report['downsample_unique']} words, to about {report['downsample_total']} tokens",
    ):
        model.add_lifecycle_event("prepare_vocab", msg=message)
    if not keep_raw_vocab:
        model.raw_vocab = defaultdict(int)
    wv.key_to_index = {} if model.sorted_vocab else dict(zip(wv.index_to_key, range(len(counts)), strict=True))
    if model.sorted_vocab:
        wv.sort_by_descending_frequency()
    if model.hs:
        model.create_binary_tree()
    if model.negative:
        model.make_cum_table()
    return report
