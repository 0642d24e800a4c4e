"""The log-probability of sentences under a hierarchical softmax."""

import logging
from collections.abc import Iterator
from itertools import islice

import numpy as np

from .._base.progress import Progress
from .._base.threads import ThreadPool
from .._kernels.learner import SharedState
from .._kernels.step import StepLearner
from .plan import Plan
from .weights import Weights

logger = logging.getLogger("sdgensim.word2vec")


def score_sentences(weights: Weights, plan: Plan, sentences: Iterator[np.ndarray], chunksize: int) -> np.ndarray:
    """The log-probability of each of `sentences`, which is an array of word numbers."""
    shared = SharedState(plan, {role: weights.by_role[role].trainable() for role in ("inputs", "nodes")})
    scores: list[float] = []
    progress = Progress(plan.settings.report_delay, show_bar=False)
    with ThreadPool[list[float]](plan.settings.workers, plan.settings.queue_factor, shared.stop) as pool:
        chunks = iter(lambda: list(islice(sentences, chunksize)), [])
        for part in pool.map(lambda chunk: [StepLearner(shared, words, 0).log_likelihood() for words in chunk], chunks):
            scores += part
            if progress.advance(len(scores)):
                logger.info("PROGRESS: scored %i sentences", len(scores))
    return np.array(scores, np.float32)
