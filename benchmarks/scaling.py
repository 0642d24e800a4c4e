"""How lengths, time and memory follow the data."""

from argparse import Namespace

from cache import Runs
from report import Report
from scoring import HEADINGS, parts_of, spread_of

SMALL_CORPORA = (60_000, 250_000, 1_000_000)  # tokens
FIXED = {"max_final_vocab": 20_000, "vector_size": 64}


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


def more_work(runs: Runs, report: Report, options: Namespace) -> None:
    whole = runs.result("sdgensim", 1)
    tenth = runs.on_head(whole["tokens"] // 10)
    pairs = {
        f"At {FIXED['max_final_vocab']:,} words and a width of {FIXED['vector_size']}": [
            each.result("sdgensim", 1, **FIXED) for each in (runs, tenth)
        ],
        "With the defaults": [whole, tenth.result("sdgensim", 1)],
    }
    keys = "words", "mean_length", "total_s", "peak_mb"
    rows = [[name, *(f"{large[key] / small[key]:.1f}x" for key in keys)] for name, (large, small) in pairs.items()]
    report.table("scaling", ["Skip-gram on ten times the tokens", "Words", "Mean length", "Time", "Peak memory"], rows)


def small_corpora(runs: Runs, report: Report, options: Namespace) -> None:
    rows = []
    for n_tokens in SMALL_CORPORA:
        head = runs.on_head(n_tokens)
        for sg, architecture in options.architectures.items():
            for library in ("sdgensim", "gensim"):
                results = [head.result(library, sg, seed=seed + 1) for seed in range(options.seeds)]
                rows.append([f"{results[0]['tokens']:,}", f"{architecture}, {library}", *spread_of(results)])
    report.table("small", ["Tokens", "Model", *HEADINGS, "Range over seeds"], rows)
