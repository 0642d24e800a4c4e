"""Progress as log lines in gensim's style, and as an optional bar."""

import logging
import sys
import time
from collections.abc import Callable

import numpy as np

logger = logging.getLogger("sdgensim.word2vec")

BAR_WIDTH = 24
BAR_DELAY = 0.2  # seconds between redraws


class Progress:
    def __init__(self, epochs: int, lengths: Callable[[], np.ndarray], report_delay: float, show_bar: bool) -> None:
        self.epochs, self.lengths, self.report_delay, self.show_bar = epochs, lengths, report_delay, show_bar
        self.started = self.logged = self.drawn = time.perf_counter()
        self.fraction = 0.0

    @property
    def elapsed(self) -> float:
        return max(time.perf_counter() - self.started, 1e-6)

    def update(self, epoch: int, fraction: float, trained_words: int) -> None:
        """Note that `fraction` of an epoch is done, and `trained_words` since training began."""
        now = time.perf_counter()
        self.fraction = (epoch + fraction) / self.epochs
        if now - self.logged >= self.report_delay and logger.isEnabledFor(logging.INFO):
            self.logged = now
            speed = trained_words / self.elapsed
            logger.info("EPOCH %i - PROGRESS: at %.2f%%, %.0f words/s, %s", epoch, 100 * fraction, speed, self.sizes())
        if self.show_bar and now - self.drawn >= BAR_DELAY:
            self.drawn = now
            self._draw(f"{self.elapsed * (1 / max(self.fraction, 1e-6) - 1):.0f}s left", end="")

    def close(self) -> None:
        if self.show_bar:
            self._draw(f"in {self.elapsed:.1f}s", end="\n")

    def sizes(self) -> str:
        lengths = self.lengths()
        return f"mean length {lengths.mean():.1f}, longest {lengths.max()}"

    def _draw(self, timing: str, end: str) -> None:
        bar = "#" * round(self.fraction * BAR_WIDTH)
        line = f"[{bar:.<{BAR_WIDTH}}] {self.fraction:4.0%} {timing}, {self.sizes()}"
        print(f"\r{line:<79}", end=end, file=sys.stderr, flush=True)
