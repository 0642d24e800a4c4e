"""Every tuned constant of training. docs/model.md has the formulas in which they stand."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Policy:
    """All the tuned constants of training.

    The defaults are for sentences. Counts and tokens are those that subsampling leaves.
    """

    # The width and the lengths. Tuned on 50k to 100M tokens of Wikipedia, for the score, twins, features and size.
    width_scale: float = 3.25  # the width's budget is this times (tokens / `min_gain`) ...
    width_exponent: float = 0.2  # ... to this power
    least_tokens: float = 5.7e6  # a first run has the budget of this many at least, which is 128 dimensions
    rotate_at: float = 0.15  # the share of a model's first run after which its dimensions are put in order
    unpaid_uses: float = 4  # a row's first uses only find its place; each further one pays for 1 / `min_gain` entries
    least_length: tuple[int, int] = 32, 64  # of a rare row in training: in text, and at most in walks over a graph
    small_table: int = 30_000  # so many rows cost little: they all get the whole width
    max_repetition: float = 100  # so that a small catalogue with a great deal of data still gains from it

    # The measured width. Tuned on Wikipedia, reviews and planted topics.
    least_epochs: float = 4  # a shorter run is not measured: it may be the first of a loop, and has learned too little
    held_out: tuple[float, int] = 0.05, 30_000  # the sample is at most this share of the text, and this many tokens
    headroom: float = 4  # the width is this times the peak, since cosines and classifiers gain from weaker dimensions
    tiny_corpus: int = 20_000  # tokens of natural text, below which the vectors are mostly noise

    # Updates. Tuned on Wikipedia in 16 instalments.
    update_reach: float = 6  # a row grows on all its word's uses so far, but on at most this many times the new ones
    damping: float = 0.4  # a vector keeps this power of (new uses / all uses) of its move

    # Learning rates. Tuned on Wikipedia.
    count_at_alpha: int = 30_000  # a word with this many uses in a run learns at `alpha` itself
    rate_range: tuple[float, float] = 0.5, 8  # the least and the greatest factor on `alpha`
    update_clip: float = 8  # how far one update may move a score; tuned on sessions that repeat an item
    input_noise: float = 1 / 64  # the most in a new input row; gensim's 1 / length would drown a short one
    output_noise: float = 0.15  # a new dimension of an output row starts within this of zero; more learns sooner
    noisy_count: float = 1000  # a row with fewer uses in the run starts with less noise, since it could not unlearn it

    # Regularization. Tuned on Wikipedia, and on German analogies.
    weight_decay: float = 10  # in one epoch, at a learning rate of 1
    pooled_exponent: float = 0.25  # CBOW's is divided by this power of the words in a typical window
    full_decay_at: int = 10_000_000  # tokens in a run; the whole decay would flatten a much shorter one
    tie: float = 20  # the penalty that ties input and context vectors, in a whole run and for a single use
    tie_exponent: float = 0.25  # it rises with this power of the uses
    tie_ratio: float = 1.5  # of the norms of the two vectors, as skip-gram leaves them without a tie
    penalty_steps: int = 64  # the most for one word in an epoch; a more frequent word's are that much larger
    max_pooled: int = 16  # words in CBOW's typical mean; a wider window is mostly cut short by its sentence
    max_summed: int = 100  # likewise for a sum, but there it is safer to guess too many

    # The values of z on tiles. Tuned on Wikipedia for speed, at the same score, twins and size.
    widest_z_step: int = 64  # dimensions between one value and the next
    z_step_penalty: float = 0.13  # nats; a stronger penalty on z keeps the steps finer

    # Shared negatives. Tuned on Wikipedia for score and speed, and for wide windows on shopping baskets.
    skip_gram_negatives: int = 24  # the fewest for a tile; with fewer, their noise blurs rare words
    cbow_negatives: int = 12  # the fewest for a tile
    negatives_per_neighbour: int = 2  # skip-gram draws more where windows are wide
    max_negatives: int = 128  # but no more than this, unless `negative` is more
    large_corpus: float = 1e6  # tokens, from which skip-gram samples its pairs and tiles reuse negatives, for speed
    negative_reuse: int = 4  # tiles that then have the same negatives

    # Clusters. Tuned on Wikipedia, with up to eight workers.
    rounds: int = 11  # in one epoch, times the root of the number of other replicas
    max_rate_scale: float = 4  # replicas learn faster by the root of their number, but by this at most
    max_scaled_rate: float = 0.2  # and never past this learning rate


# A column's values are few and frequent by nature, and each dimension is a column of output. Tuned on two tables.
FOR_TABLES = Policy(
    width_scale=1.6,
    least_tokens=0,
    least_length=(0, 0),
    least_epochs=math.inf,
    tiny_corpus=0,
    small_table=0,
    max_repetition=1,
    rate_range=(0.5, 4),
)
