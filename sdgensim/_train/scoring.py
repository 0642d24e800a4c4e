"""The log-probability of sentences under a hierarchical softmax."""

import logging
import time
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np

from .._kernels.loops import Loops
from .._text.corpus import checked_sentences
from .._text.reader import encode_sentences
from .plan import Plan
from .workers import Workers

logger = logging.getLogger("sdgensim.word2vec")


def score_sentences(
    plan: Plan,
    key_to_index: dict[Any, int],
    sentences: Iterable[Any],
    *,
    n_workers: int,
    chunksize: int,
    queue_factor: int,
    report_delay: float,
) -> np.ndarray:
    for layer in plan.layers:
        if not layer.rows.values.flags.writeable:
            layer.rows.make_room()  # the loops take only stores that they could train
    loops = Loops(plan._replace(negative=0))
    encoded = (encode_sentences([sentence], key_to_index) for sentence in checked_sentences(sentences))
    scores: list[float] = []
    logged = time.perf_counter()
    workers: Workers[list[float]] = Workers(n_workers, queue_factor, loops.stop)
    with workers:
        while chunk := list(islice(encoded, chunksize)):
            workers.submit(list, map(loops.log_likelihood, chunk))
            scores += [score for part in workers.overflow() for score in part]
            if time.perf_counter() - logged >= report_delay:
                logged = time.perf_counter()
                logger.info("PROGRESS: scored %i sentences", len(scores))
        scores += [score for part in workers.drain() for score in part]
    return np.array(scores, np.float32)
