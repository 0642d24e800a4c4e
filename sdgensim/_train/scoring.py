"""The log-probability of sentences under a hierarchical softmax."""

import logging
import time
from collections.abc import Iterator
from itertools import islice

import numpy as np

from .._base.threads import ThreadPool
from .._kernels.learner import SharedState
from .._kernels.step import StepLearner
from .plan import Plan
from .span import layers
from .weights import Weights

logger = logging.getLogger("sdgensim.word2vec")


def score_sentences(
    weights: Weights, plan: Plan, sentences: Iterator[np.ndarray], chunksize: int, report_delay: float
) -> np.ndarray:
    """Each of `sentences` is an array of word numbers."""
    plan = plan._replace(noise=None, spelling=None, ngram_uses=None)  # the inputs include their n-grams
    shared = SharedState(plan, *(store.trainable() for store, _ in layers(weights, plan)))
    scores: list[float] = []
    logged = time.perf_counter()
    workers: ThreadPool[list[float]] = ThreadPool(plan.settings.workers, plan.settings.queue_factor, shared.stop)
    with workers:
        while chunk := list(islice(sentences, chunksize)):
            workers.submit(list, (StepLearner(shared, words, 0).log_likelihood() for words in chunk))
            scores += [score for part in workers.overflow() for score in part]
            if time.perf_counter() - logged >= report_delay:
                logged = time.perf_counter()
                logger.info("PROGRESS: scored %i sentences", len(scores))
        scores += [score for part in workers.drain() for score in part]
    return np.array(scores, np.float32)
