"""gensim's private hooks of training, which subclasses in other libraries override."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import partial
from typing import Any

from gensim.models import FastText, Word2Vec

from .._base.settings import Settings
from .._text.corpus import checked_sentences
from .._text.jobs import Job, Train, sentence_jobs
from .._text.reader import TokenIndex
from .._train.backend import ThreadBackend
from .._train.span import SpanSize

# These stand for gensim's queues and threads, of which we have none.
REFUSED = (
    *("_train_epoch", "_train_epoch_corpusfile", "_do_train_epoch", "_worker_loop", "_worker_loop_corpusfile"),
    *("_job_producer", "_log_epoch_progress", "_log_progress"),
)

# In a worker thread that is inside an overridden `_do_train_job`: how it trains on sentences at a learning rate.
RUNNING_JOB: ContextVar[Callable[[Any, float], tuple[int, int]] | None] = ContextVar("running_job", default=None)


def is_overridden(model: Word2Vec, name: str) -> bool:
    """Whether a subclass, or the instance itself, overrides that method."""
    method = getattr(model, name)
    inherited = getattr(Word2Vec, name), getattr(FastText, name)
    is_ours = getattr(method, "__module__", None) == "sdgensim.word2vec"
    return not is_ours and getattr(method, "__func__", method) not in inherited


def call_override(model: Word2Vec, name: str, *arguments: Any) -> None:
    """Call a hook only if it is overridden, since we have done its usual work already."""
    if is_overridden(model, name):
        getattr(model, name)(*arguments)


def refuse_overrides(model: Word2Vec, names: tuple[str, ...] = REFUSED, trainer: str = "sdgensim") -> None:
    if overridden := [name for name in names if is_overridden(model, name)]:
        raise NotImplementedError(
            f"{type(model).__name__} overrides gensim's `{overridden[0]}`, which {trainer} never calls. Move that "
            "work into the corpus or into a callback"
        )


def do_train_job(sentences: Any, alpha: float) -> tuple[int, int]:
    if (train := RUNNING_JOB.get()) is None:
        raise RuntimeError("`_do_train_job` works only when train() calls an override of it; call train() instead")
    return train(sentences, alpha)


def refuse_inside_job() -> None:
    """Raise an error if this thread is inside an override of `_do_train_job`.

    gensim's kernels would train a padded copy of the matrices, and all that they learned would be lost.
    """
    if RUNNING_JOB.get() is not None:
        raise NotImplementedError(
            "an override of `_do_train_job` cannot use the matrices or gensim's train_batch functions; "
            "have it call super()._do_train_job(sentences, alpha, inits)"
        )


class HookedBackend(ThreadBackend):
    """Hands each batch of whole sentences to the model's `_do_train_job`, as gensim does."""

    def __init__(self, model: Word2Vec, corpus: Any, size: SpanSize, epoch_tokens: float) -> None:
        super().__init__(corpus, size, epoch_tokens)
        self.model = model

    def jobs(self, key_to_index: dict[Any, int], settings: Settings) -> Iterator[Job]:
        batch: list[list[Any]] = []
        run, tokens = partial(self._run, TokenIndex(key_to_index)), 0
        for sentence in checked_sentences(self.corpus):
            length = self.model._raw_word_count([sentence])
            if batch and tokens + length > settings.batch_words:
                yield Job(partial(run, batch), tokens, len(batch))
                batch, tokens = [], 0
            batch.append(sentence)
            tokens += length
        if batch:
            yield Job(partial(run, batch), tokens, len(batch))

    def _run(self, index: TokenIndex, batch: list[list[Any]], train: Train, alpha: float) -> None:
        def train_on(sentences: Any, alpha: float) -> tuple[int, int]:
            jobs = list(sentence_jobs(sentences, index, self.model.batch_words))
            return sum(job.run(train, alpha) or 0 for job in jobs), sum(job.tokens for job in jobs)

        earlier = RUNNING_JOB.set(train_on)
        try:
            self.model._do_train_job(batch, alpha, self.model._get_thread_working_mem())
        finally:
            RUNNING_JOB.reset(earlier)
