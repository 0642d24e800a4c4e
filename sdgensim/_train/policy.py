"""Every tuned constant of training. docs/model.md has the formulas in which they stand."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Policy:
    """The defaults are for sentences. A count here is a word's count in one epoch, after subsampling."""

    # Growth and trimming. Tuned on Wikipedia, for score and size.
    forecast: float = 0.36  # dimension j is expected to gain this times log(1 + all covariances) / j
    penalty_share: float = 0.28  # of log a that a dimension costs, since z stops early where it would add nothing
    cbow_margin: float = 1.5  # CBOW's forecast runs high, so it must reach this many times `min_gain`
    cbow_exponent: float = 0.7  # CBOW's covariances are scaled by n to minus this power, for windows of n words
    covariance_memory: int = 100_000  # pairs over which the statistics fade, since the vectors move on
    covariance_prior: int = 200  # pairs with no covariance are added, so that a few real ones cannot start growth
    spare_block_margin: float = 6  # in a loop of short runs, a last block that pays this many times keeps one more

    # The effective sample size. Tuned on small texts, purchases, and walks over a graph.
    small_vocabulary: int = 10_000  # words, below which dimensions get cheaper: the model is small at any length
    max_discount: float = 5  # how much cheaper they get at most
    max_repetition: float = 100  # so that a small catalogue with a great deal of data still gains from it
    walk_repetition: float = 4  # from which a corpus is taken for walks over a graph, whose nodes are all rare words
    walk_length: int = 64  # at which their rows start in place of 32: a node must be told from its few neighbours

    # Updates. Tuned on Wikipedia in 16 instalments.
    update_reach: float = 6  # a row grows on all its word's uses so far, but on at most this many times the new ones
    skip_gram_damping: float = 0.5  # a vector keeps this power of (new uses / all uses) of its move
    cbow_damping: float = 0.4  # CBOW moves less to begin with

    # Learning rates. Tuned on Wikipedia.
    count_at_alpha: int = 30_000  # a word with this count learns at `alpha` itself
    rate_range: tuple[float, float] = 0.5, 4  # the least and the greatest factor on `alpha`
    input_rate: float = 1  # a further factor for all input rows
    update_clip: float = 8  # how far one update may move a score; tuned on sessions that repeat an item
    input_noise: float = 0.005  # a new dimension of an input row starts within this of zero
    output_noise: float = 0.25  # and of a context row. Larger noise learns sooner, and similarities do not see it

    # Regularization. Tuned on Wikipedia, and `tie_fading` on German analogies.
    weight_decay: float = 10  # in one epoch, at a learning rate of 1
    input_decay: float = 1  # a further factor for input rows
    full_decay_at: int = 4_000_000  # tokens after subsampling; the whole decay would flatten a much smaller corpus
    tie: float = 25  # the penalty that ties input and context vectors, for a count of 100
    tie_fading: float = 0.6  # the tie falls with this power of the epochs, which average out noise too
    tie_ratio: float = 1.5  # of the norms of the two vectors, as skip-gram leaves them without a tie

    # Shared negatives. Tuned on Wikipedia for score and speed, and for wide windows on shopping baskets.
    skip_gram_negatives: int = 16  # the fewest for a tile
    cbow_negatives: int = 12  # likewise
    negatives_per_neighbour: int = 2  # skip-gram draws more where windows are wide
    max_negatives: int = 128  # but no more than this, unless `negative` is more
    large_corpus: int = 1_000_000  # tokens, from which skip-gram samples its pairs and CBOW reuses negatives, for speed
    negative_reuse: int = 4  # tiles that then have the same negatives; in skip-gram that only made rows longer
    growth_trials: int = 4  # true pairs of each tile whose rows may grow

    # The hierarchical softmax. Tuned on Wikipedia, to match the score of gensim at 128 dimensions.
    tree_scale: float = 0.4  # on a path's covariances, since each of its nodes pays the penalty on z
    node_count_share: float = 0.1  # of a word's count, towards the length of each node on its path
    node_noise: float = 0.1  # a new dimension of a node starts within this of zero

    # N-grams. Tuned on German and Russian. A pair is for a tiny corpus and for one of `full_decay_at` tokens.
    ngram_length: int = 16  # at which their rows start
    ngram_min_words: int = 3  # an n-gram that fewer words share adds little to their own rows
    ngram_small_table: int = 30_000  # rows, which cost so little that rarer n-grams fill them up
    ngram_rate: tuple[float, float] = 0.5, 1.5  # a factor on `alpha`; in a small corpus, fast n-grams lose typos
    ngram_rate_exponent: float = 0.3  # their `alpha_exponent`
    ngram_count_share: tuple[float, float] = 0.1, 0.05  # of a word's count, towards each n-gram's length

    # Clusters. Tuned on Wikipedia, with up to eight workers.
    rounds: int = 11  # in one epoch, times the root of the number of other replicas
    max_rate_scale: float = 4  # replicas learn faster by the root of their number, but by this at most
    max_scaled_rate: float = 0.2  # and never past this learning rate

    def with_ngrams(self) -> "Policy":
        """A word's own row learns slowly and decays fast, leaving most to its n-grams. A tie needs the whole vector."""
        return replace(self, input_rate=0.3, input_decay=3, tie=0)


# A column's values are few and frequent by nature, so their counts need no correction. Tuned on two public tables.
FOR_TABLES = Policy(penalty_share=1, cbow_margin=1, cbow_exponent=0.6, max_discount=1, max_repetition=1)
