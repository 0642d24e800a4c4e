"""How much of a run's processor time more cores could share."""

import time
from collections.abc import Callable
from typing import Any


class ParallelTime:
    """The time that workers spend in the three calls that release the GIL for their whole loop. All else is serial."""

    def __init__(self, is_ours: bool) -> None:
        self._spans: list[float] = []
        if is_ours:
            from sdgensim._text import counting
            from sdgensim._train import backend, span

            counting.WordCounter = self._timing(counting.WordCounter, "count")
            backend.WordTable = self._timing(backend.WordTable, "encode")
            span.TileLearner = self._timing(span.TileLearner, "train")

    @property
    def seconds(self) -> float:
        return sum(self._spans)

    def _timing(self, kind: type, method: str) -> type:
        """A stand-in for a compiled class, which cannot be patched."""

        def timed(call: Callable[..., Any], *arguments: Any) -> Any:
            started = time.thread_time()
            result = call(*arguments)
            self._spans.append(time.thread_time() - started)
            return result

        class Timed:
            def __init__(self, *arguments: Any) -> None:
                self.inner = kind(*arguments)

            def __getattr__(self, name: str) -> Any:
                member = getattr(self.inner, name)
                return (lambda *arguments: timed(member, *arguments)) if name == method else member

        return Timed
