"""How lengths, time and memory follow the data and the threads."""

from argparse import Namespace

from cache import Runs
from report import Report
from scoring import HEADINGS, parts_of, spread_of

SMALL_CORPORA = (60_000, 250_000, 1_000_000)  # tokens


def settling(runs: Runs, report: Report, options: Namespace) -> None:
    rows = []
    for sg, architecture in options.architectures.items():
        for name, corpus, epochs in [
            ("5 epochs", runs, 5),
            ("20 epochs", runs, 20),
            ("shuffled", runs.on_shuffled(), 5),
        ]:
            result = corpus.result("sdgensim", sg, epochs=epochs)
            lengths = f"{result['mean_length']:.1f}", result["length_percentiles"][-1]
            rows.append([f"{architecture}, {name}", *lengths, *parts_of(result)])
    report.table("settling", ["Run", "Mean length", "Longest", *HEADINGS], rows)


def threads(runs: Runs, report: Report, options: Namespace) -> None:
    rows = []
    for sg, architecture in options.architectures.items():
        two, one, iterable = (
            runs.result("sdgensim", sg, epochs=1, **changes)["train_s"]
            for changes in ({}, {"workers": 1}, {"iterable": True})
        )
        rows.append([architecture, f"{one / two:.2f}x as fast", f"{iterable / two:.2f}x as long"])
    report.table("threads", ["One epoch", "Two workers against one", "An iterable against a file"], rows)


def more_work(runs: Runs, report: Report, options: Namespace) -> None:
    whole = runs.result("sdgensim", 1, epochs=1)
    rows = []
    for name, part in [
        ("Ten times the tokens", runs.on_head(whole["tokens"] // 10).result("sdgensim", 1, epochs=1)),
        ("Ten times the vocabulary", runs.result("sdgensim", 1, epochs=1, max_final_vocab=whole["words"] // 10)),
    ]:
        keys = "tokens", "words", "mean_length", "train_s", "peak_mb"
        rows.append([name, *(f"{whole[key] / part[key]:.1f}x" for key in keys)])
    report.table("scaling", ["One epoch of skip-gram", "Tokens", "Words", "Mean length", "Time", "Peak memory"], rows)


def small_corpora(runs: Runs, report: Report, options: Namespace) -> None:
    rows = []
    for n_tokens in SMALL_CORPORA:
        head = runs.on_head(n_tokens)
        for sg, architecture in options.architectures.items():
            for library in ("sdgensim", "gensim"):
                results = [head.result(library, sg, seed=seed + 1) for seed in range(options.seeds)]
                rows.append([f"{results[0]['tokens']:,}", f"{architecture}, {library}", *spread_of(results)])
    report.table("small", ["Tokens", "Model", *HEADINGS, "Range over seeds"], rows)
