"""Progress as log lines in gensim's style, and as an optional bar."""

import logging
import time
from collections.abc import Callable

import numpy as np

from .._base.bars import progress_bar

logger = logging.getLogger("sdgensim.word2vec")

BAR_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"


class Progress:
    def __init__(self, epochs: int, sizes: Callable[[], str], report_delay: float, show_bar: bool) -> None:
        self.sizes, self.report_delay = sizes, report_delay
        self.started = self.logged = time.perf_counter()
        self.bar = progress_bar(show_bar, total=epochs, desc="training", bar_format=BAR_FORMAT)

    @property
    def elapsed(self) -> float:
        return max(time.perf_counter() - self.started, 1e-6)

    def update(self, epoch: int, fraction: float, trained_words: int) -> None:
        """Note that `fraction` of an epoch is done, and `trained_words` since training began."""
        now = time.perf_counter()
        if now - self.logged >= self.report_delay and logger.isEnabledFor(logging.INFO):
            self.logged = now
            speed = trained_words / self.elapsed
            logger.info("EPOCH %i - PROGRESS: at %.2f%%, %.0f words/s, %s", epoch, 100 * fraction, speed, self.sizes())
        if self.bar is not None:
            self.bar.n = epoch + fraction
            if self.bar.update(0):  # it was time to draw
                self.bar.set_postfix_str(self.sizes(), refresh=False)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.set_postfix_str(self.sizes(), refresh=False)
            self.bar.close()


def sizes_of(lengths: np.ndarray) -> str:
    return f"mean length {lengths.mean():.1f}, longest {lengths.max()}"
