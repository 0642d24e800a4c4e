"""The commands that find words' senses, and show one word."""

import time
from argparse import Namespace
from dataclasses import asdict

import numpy as np

from .. import SDKeyedVectors, SDWord2Vec, WordSenses
from .._base.progress import is_terminal
from .._text.listing import files_at
from .inputs import Result, corpus_of, find_key, given, load, tokenization_for
from .paths import check_output, save_plot


def senses(arguments: Namespace) -> Result:
    paths = files_at(arguments.corpus)
    check_output(arguments.output, tensors=True)
    (wv, _), started = load(arguments), time.perf_counter()
    wv.tokenization = tokenization_for(paths, arguments, wv)
    corpus = corpus_of(paths, arguments, wv.tokenization)
    settings = given(arguments, ("threshold", "workers", "seed"))
    found = wv.induce_senses(corpus, **settings, progress=is_terminal())
    found.save(arguments.output, examples=arguments.examples)
    sizes, counts = np.unique(found.n_senses, return_counts=True)
    by_size = dict(zip(map(str, sizes), counts.tolist(), strict=True))
    return {"output": str(arguments.output), "seconds": time.perf_counter() - started, "words_by_senses": by_size}


def explain(arguments: Namespace) -> Result:
    if arguments.plot:
        check_output(arguments.plot)
    wv, model = load(arguments)
    word = find_key(arguments.word, wv)
    result: Result = {
        "word": word,
        "length": len(wv.get_vector(word, padded=False)),
        "neighbours": wv.most_similar([word], topn=arguments.topn),
    }
    found = WordSenses.load(arguments.senses) if arguments.senses else None
    if found is not None:
        if word not in found:
            raise ValueError(f"{word!r} has no senses in {arguments.senses}; run `sdgensim senses` on this model")
        result["senses"] = list(map(asdict, found[word]))
    if model is not None and model.negative and word in wv.key_to_index:
        result["count"] = int(wv.get_vecattr(word, "count"))
        if arguments.modes:
            distribution = model.dim_distribution(word)
            result |= {"expected_dims": distribution.expected, "tail": distribution.tail}
            result["modes"] = [asdict(mode) for mode in model.dim_modes(word, min(arguments.topn, 5))]
    elif arguments.modes:
        raise ValueError("--modes needs a word of the vocabulary, and a whole model that was trained with negatives")
    if arguments.plot:
        _plot(arguments, word, wv, model, found)
    return result


def _plot(
    arguments: Namespace, word: str, wv: SDKeyedVectors, model: SDWord2Vec | None, found: WordSenses | None
) -> None:
    if word not in wv.key_to_index:
        raise ValueError(f"--plot needs a word of the vocabulary, and {word!r} has a vector from its n-grams alone")
    from ..plots import plot_dim_distribution, plot_senses

    if found is not None:
        save_plot(plot_senses(found, word), arguments.plot)
    elif model is not None:
        save_plot(plot_dim_distribution(model, word, modes=arguments.modes), arguments.plot)
    else:
        raise ValueError(f"--plot needs --senses or a whole model from `train`; {arguments.model} holds only vectors")
