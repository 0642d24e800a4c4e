"""The word2vec models that a run can name. sdgensim is imported late, so that it adds nothing to a peer's memory."""

import sys
from typing import Any

import numpy as np
from gensim.models import Word2Vec


class Word2VecWithOurPenalties(Word2Vec):
    """gensim, with all words taking the penalties' steps together a few times a pass. It needs an iterable corpus."""

    STEPS = 32
    steps_taken = 0

    def _get_next_alpha(self, epoch_progress: float, cur_epoch: int) -> float:
        alpha = super()._get_next_alpha(epoch_progress, cur_epoch)
        if (cur_epoch + epoch_progress) * self.STEPS > self.steps_taken + 0.5:
            self.steps_taken += 1
            self.take_step(alpha / self.STEPS)
        return alpha

    def take_step(self, rate: float) -> None:
        from sdgensim._train.policy import Policy
        from sdgensim._train.regularization import make_penalties

        counts, pooled = subsampled_counts(self), 1 if self.sg else self.window + 1
        steps = make_penalties(counts, np.ones(len(counts)), self.wv.vectors_lockf, pooled, 1, Policy())
        ratio = Policy().tie_ratio * pooled**0.5
        input_decay, context_decay, tie = (
            (rate * counts * steps["chance"] * steps[name])[:, None] for name in ("input_decay", "context_decay", "tie")
        )
        self.wv.vectors /= 1 + input_decay
        self.syn1neg /= 1 + context_decay
        move = tie / (1 + 2 * tie) * (self.wv.vectors - ratio * self.syn1neg)
        self.wv.vectors -= move
        self.syn1neg += move / ratio


def subsampled_counts(model: Word2Vec) -> np.ndarray:
    from sdgensim._train.plan import subsampled

    return subsampled(model.wv.expandos["count"], model.wv.expandos["sample_int"])


def build_model(library: str, settings: dict[str, Any]) -> Word2Vec:
    if library == "gensim_with_our_rates_and_penalties":
        return Word2VecWithOurPenalties(**settings)
    if library.startswith("gensim"):
        return Word2Vec(**settings)
    if checkout := settings.get("checkout"):
        sys.path.insert(0, checkout)
    from sdgensim import SDWord2Vec

    if instructions := library.partition("sdgensim_on_")[2]:
        from sdgensim._kernels import simd

        simd.select(instructions)
    if library == "from_paper":
        return SDWord2Vec.from_paper(**settings)
    return SDWord2Vec(**{name: value for name, value in settings.items() if name != "checkout"})


def facebook_model(corpus: str, settings: dict[str, Any], **own_settings: Any) -> Any:
    """fastText, trained with settings that have gensim's names."""
    import fasttext

    names = {"ws": "window", "epoch": "epochs", "thread": "workers", "dim": "vector_size"}
    same = {theirs: settings[ours] for theirs, ours in names.items()} | {"t": 1e-3}  # gensim's `sample`
    kind = "skipgram" if settings["sg"] else "cbow"
    return fasttext.train_unsupervised(corpus, model=kind, verbose=0, **same, **own_settings)


def adjust_model(model: Word2Vec, library: str) -> None:
    """What some libraries change between the vocabulary scan and training."""
    if library.startswith("gensim_with_our_rates"):
        from sdgensim import SDWord2Vec
        from sdgensim._train.plan import rate_factors
        from sdgensim._train.policy import Policy

        model.wv.vectors_lockf = rate_factors(subsampled_counts(model), SDWord2Vec().alpha_exponent, Policy())
