"""CBOW on a table, in which a row's other cells predict each cell together."""

from collections.abc import Iterator

import numpy as np

from .._base.settings import Objective, Settings, check, noise_seed
from .._store.ragged import RaggedRows
from .._store.rows import Rows
from .._store.store import Store
from .._train.backend import ThreadBackend
from .._train.policy import FOR_TABLES
from .._train.span import SpanSize
from .._train.trainer import Trainer, linear_schedule
from .._train.trimming import Trimmer
from .._train.vocabulary import ALWAYS_KEPT, Vocabulary, cumulative_noise, noise_shares
from .._train.weights import Weights

WIDEST_WINDOW = 16  # cells
WIDEST_START = 64  # dimensions
ROWS_AT_ONCE = 256


def train_cells(tokens: np.ndarray, min_gain: float, epochs: int, workers: int, random: np.random.RandomState) -> Rows:
    """Train a vector for each token of a table. The tokens are numbered from 0."""
    check(min_gain=min_gain, epochs=epochs, workers=workers)
    seed, windows, counts = random.randint(2**31), Windows(tokens, random), np.bincount(tokens.ravel())
    # A cell rules out its own column, which takes a dimension for each column before weaker relations get any.
    start = min(4 * -(-tokens.shape[1] // 4), WIDEST_START)
    # Columns tell far more about each other than words do, and would grow wide under a lower `dim_penalty`.
    # Regularization takes a value to be like its contexts, which here are other columns'.
    settings = Settings(
        Objective(dim_penalty=1.012, l2_penalty=0, block_size=4, z_samples=0), sg=False, cbow_mean=True,
        window=windows.width, shrink_windows=False, negative=5, min_gain=min_gain, alpha_exponent=0.3, regularization=0,
        compute_loss=False, workers=int(workers), epochs=int(epochs), initial_size=start,
        seed=noise_seed(seed),
    )  # fmt: skip
    order = np.argsort(counts, kind="stable")[::-1]  # the most frequent first, as the kernels expect
    rows, counts = {token: row for row, token in enumerate(order.tolist())}, counts[order]
    kept = np.full(len(rows), ALWAYS_KEPT)  # subsampling would throw away most of a small column
    noise = noise_shares(cumulative_noise(counts, 0.75))
    vocabulary = Vocabulary(rows, counts, kept, noise, np.ones(len(rows), bool), untrained=counts)
    weights = Weights(Store(RaggedRows.zeros(0, 0), 0))
    weights.cover(len(rows), settings.initial_size, seed, negative=True, hs=False)
    trainer = Trainer(
        weights, vocabulary, FOR_TABLES, ThreadBackend(windows, SpanSize(len(windows), None), tokens.size)
    )
    trainer.trimmer = Trimmer(weights, {})  # none: a weak column, such as the month, lies in the faint dimensions
    trainer.train(settings, linear_schedule(0.05, 0.0001, settings.epochs), np.random.RandomState(seed))
    return weights.inputs.rows.select(np.argsort(order))


class Windows:
    """The rows as sentences. A cell costs as much as its window is wide, so wide rows are dealt anew into several."""

    def __init__(self, tokens: np.ndarray, random: np.random.RandomState) -> None:
        # Tables often come sorted, and the last rows would then have the last word.
        self.tokens, self.random = tokens[random.permutation(len(tokens))], random
        self.n_parts = -(-tokens.shape[1] // WIDEST_WINDOW)
        self.width = -(-tokens.shape[1] // self.n_parts)

    def __len__(self) -> int:
        return len(self.tokens) * self.n_parts

    def __iter__(self) -> Iterator[list[int]]:
        dealer = np.random.default_rng(self.random.randint(2**31)) if self.n_parts > 1 else None
        for start in range(0, len(self.tokens), ROWS_AT_ONCE):
            rows = self.tokens[start : start + ROWS_AT_ONCE]
            for part in np.array_split(dealer.permuted(rows, axis=1) if dealer else rows, self.n_parts, axis=1):
                yield from part.tolist()
