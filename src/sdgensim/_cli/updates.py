"""Training a saved model on new text, and comparing two models."""

import time
from argparse import Namespace

import numpy as np

from .. import SDKeyedVectors
from .._base.progress import is_terminal
from .._text.listing import files_at
from .inputs import Result, corpus_of, given, load, tokenization_for
from .paths import check_output
from .summaries import N_COMMON, by_frequency, neighbours_kept, sizes_of

CHANGEABLE = {"epochs", "workers", "seed", "alpha", "min_alpha", "min_count", "max_final_vocab", "max_vocab_size"}
N_NEIGHBOURS = 5  # shown for a word that has moved


def update(arguments: Namespace) -> Result:
    settings = given(arguments, arguments.settings)
    flags = [
        name
        for name in ("sg", "paper", "for_texts", "phrases", "subwords", "scheduler", "checkpoint")
        if getattr(arguments, name)
    ]
    if fixed := [*flags, *sorted(settings.keys() - CHANGEABLE)]:
        raise ValueError(f"an update keeps the model's own settings; leave out `{fixed[0]}`")
    paths, earlier = files_at(arguments.corpus), files_at(arguments.replay) if arguments.replay else []
    check_output(arguments.output)
    wv, model = load(arguments, arguments.update)
    if model is None:
        raise ValueError(
            f"--update needs a whole model of sdgensim's or gensim's Word2Vec, and {arguments.update} is none"
        )
    own, wv.tokenization = wv.tokenization, tokenization_for(paths, arguments, wv)
    corpus, replay = (corpus_of(each, arguments, wv.tokenization) if each else None for each in (paths, earlier))
    epochs, n_before, started = settings.pop("epochs", None), len(wv), time.perf_counter()
    for name, value in settings.items():
        setattr(model, name, value)
    if "seed" in settings:
        model.random.seed(model.seed)
    model.update(corpus, replay=replay, epochs=epochs, progress=is_terminal())
    seconds, wv.tokenization = time.perf_counter() - started, wv.tokenization if own.raw is None else own
    model.save(arguments.output)
    result = {"output": str(arguments.output), "tokens": model.corpus_total_words, "seconds": seconds}
    return result | sizes_of(model.wv) | {"new_words": len(model.wv) - n_before}


def compare(arguments: Namespace) -> Result:
    (old, _), (new, _) = load(arguments, arguments.old), load(arguments, arguments.new)
    added = [key for key in _keys(new) if key not in old.key_to_index]
    shared = [key for key in _keys(old) if key in new.key_to_index]
    if len(shared) < 2:
        raise ValueError(f"{arguments.old} and {arguments.new} share {len(shared)} words, which is too few to compare")
    # A rare word's neighbours change by chance, so only the common words are ranked.
    common = shared[: min(N_COMMON // 4, -(-len(shared) // 5))]
    overlap, aligned = old.neighbour_overlap(new, common, topn=20), old.align(new)
    cosines = [float(aligned.get_vector(key, norm=True) @ new.get_vector(key, norm=True)) for key in common]
    moved = [
        {"word": common[place], "neighbours_kept": float(overlap[place]), "aligned_cosine": cosines[place]}
        | {
            name: list(dict(wv.most_similar([common[place]], topn=N_NEIGHBOURS)))
            for name, wv in (("old", old), ("new", new))
        }
        for place in np.lexsort((np.array(cosines), overlap))[: arguments.topn]
    ]
    return {
        "n_new_words": len(added),
        "new_words": added[: arguments.topn],
        "n_lost_words": len(old) - len(shared),
        "neighbours_kept": neighbours_kept(old, new),
        "moved": moved,
    }


def _keys(wv: SDKeyedVectors) -> list[object]:
    return [wv.index_to_key[row] for row in by_frequency(wv).tolist()]
