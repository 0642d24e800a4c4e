"""Word senses against people's labels, on made-up ambiguity and on shuffled text; and what they cost."""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from itertools import islice
from pathlib import Path

import numpy as np
from gensim.models.word2vec import LineSentence
from judges import lines_of
from paper import within_bands
from report import Report, add_page_option
from scipy.stats import spearmanr
from sklearn.metrics import adjusted_rand_score

from sdgensim import SDKeyedVectors, SDWord2Vec, WordSenses

TRAINING = {"sg": 1, "window": 6, "epochs": 1, "workers": 2}
WORDNET_COUNTS = 500, 30_000
# Unrelated words that each have one sense.
PAIRS = "photon regatta, banana parliament, violin glacier, enzyme cavalry, bishop molecule, rainfall guitarist"
HEAD_LINES = 250_000  # of the corpus, for the tests that change it
STEP = """
import json, sys, time, measure, sdgensim
corpus, folder, started = *sys.argv[1:], time.perf_counter()
{}
print(json.dumps([seconds, peak]))
"""
MEASURED = "seconds, peak = time.perf_counter() - started, measure.peak_megabytes()"
STEPS = {
    "Training the vectors": f"model = sdgensim.SDWord2Vec(corpus_file=corpus, **{TRAINING}); {MEASURED}; "
    "model.wv.save_safetensors(folder + '/vectors.safetensors')",
    "`induce_senses`": "wv = sdgensim.SDKeyedVectors.load(folder + '/vectors.safetensors'); "
    f"senses = wv.induce_senses(corpus_file=corpus, workers=2); {MEASURED}; "
    "senses.save(folder + '/senses.safetensors')",
}


def wwsi(senses: WordSenses, data: Path) -> list[tuple[float, float]]:
    """For every other word, and then the rest: the mean adjusted Rand index and the mean number of senses."""
    labels = defaultdict(list)
    for word, sense, position, text in (line.split("\t") for line in lines_of(data / "senses/wwsi.tsv.xz")):
        tokens = text.split()
        tokens[int(position)] = word
        labels[word].append((sense, senses.disambiguate(tokens)[int(position)]))
    scores = [
        (adjusted_rand_score(*zip(*labels[word], strict=True)), len(senses[word]))
        for word in sorted(labels)
        if word in senses
    ]
    return [tuple(np.mean(scores[half::2], axis=0).tolist()) for half in (0, 1)]


def wordnet(senses: WordSenses, wv: SDKeyedVectors, data: Path) -> float:
    meanings, counts = (
        dict(line.rsplit("\t", 1) for line in lines_of(data / "wordnet_senses.tsv.xz")),
        wv.expandos["count"],
    )
    in_range = np.flatnonzero((WORDNET_COUNTS[0] <= counts) & (counts <= WORDNET_COUNTS[1]))
    rows = [row for row in in_range if wv.index_to_key[row] in meanings]
    return within_bands(
        senses.n_senses[rows], np.array([int(meanings[wv.index_to_key[row]]) for row in rows]), counts[rows]
    )


def scws(senses: WordSenses, wv: SDKeyedVectors, data: Path) -> list[list[float]]:
    """For every other pair, and then the rest: Spearman's correlation in context, and with the plain vectors."""
    rows = []
    for *sides, rating in (line.split("\t") for line in lines_of(data / "senses/scws.tsv.xz")):
        uses = [(sides[at + 1].split(), int(sides[at])) for at in (0, 2)]
        if all(tokens[place] in wv for tokens, place in uses):
            first, second = (senses.in_context(tokens)[place] for tokens, place in uses)
            plain = wv.similarity(*(tokens[place] for tokens, place in uses))
            rows.append((float(rating), wv.cosine_similarities(first, second[None])[0], plain))
    return [spearmanr(rows[half::2]).statistic[0, 1:].tolist() for half in (0, 1)]


def merged_words(sentences: list[list[str]]) -> tuple[float, float]:
    """Each pair becomes one token before training. The share that get two senses, and the share of uses told apart."""
    token_of = {word: "+".join(pair.split()) for pair in PAIRS.split(", ") for word in pair.split()}
    merged = [[token_of.get(word, word) for word in sentence] for sentence in sentences]
    senses, tables = SDWord2Vec(merged, **TRAINING).wv.induce_senses(merged), defaultdict(lambda: np.zeros((8, 2)))
    for original, tokens in zip(sentences, merged, strict=True):
        if original != tokens:
            for word, token, sense in zip(original, tokens, senses.disambiguate(tokens), strict=True):
                if word != token:
                    tables[token][sense, token.split("+").index(word)] += 1
    told_apart = np.mean([table.max(axis=1).sum() / table.sum() for table in tables.values()])
    return float(np.mean([len(senses[token]) == 2 for token in tables])), float(told_apart)


def shuffled_words(wv: SDKeyedVectors, sentences: list[list[str]]) -> float:
    """The share with one sense, among the words that have enough uses for several."""
    rows = np.random.default_rng(0).permutation(
        [wv.key_to_index[word] for each in sentences for word in each if word in wv]
    )
    words = np.array(wv.index_to_key, object)[rows]
    senses = wv.induce_senses(np.split(words, np.cumsum([len(each) for each in sentences[:-1]])))
    return float(np.mean(senses.n_senses[np.bincount(rows, minlength=len(wv)) >= 50] == 1))


def main(options: argparse.Namespace) -> None:
    report, rows = Report(options.page, "senses"), []
    options.work.mkdir(parents=True, exist_ok=True)
    for name, code in STEPS.items():
        command = [sys.executable, "-c", STEP.format(code), options.corpus.resolve(), options.work.resolve()]
        seconds, peak = json.loads(subprocess.check_output(command, cwd=Path(__file__).parent))
        rows.append([name, f"{seconds:.0f} s", f"{peak:.0f} MB"])
    report.table("cost", ["Step", "Time ↓", "Peak memory ↓"], rows)
    wv, senses = (
        SDKeyedVectors.load(options.work / "vectors.safetensors"),
        WordSenses.load(options.work / "senses.safetensors"),
    )
    (tuned, other), similarities = wwsi(senses, options.data), scws(senses, wv, options.data)
    rows = [[name, index, f"{count:.1f}"] for name, (index, count) in [("Used in tuning", tuned), ("Held out", other)]]
    report.table("wwsi", ["Half of WWSI's words", "Mean adjusted Rand index ↑", "Senses a word"], rows)
    header = ["Vectors", "Spearman, odd pairs of SCWS ↑", "Spearman, even pairs ↑"]
    report.table("scws", header, zip(["`in_context`", "Plain word vectors"], *similarities, strict=True))
    sentences = [list(map(sys.intern, each)) for each in islice(LineSentence(str(options.corpus)), HEAD_LINES)]
    share_with_two, told_apart = merged_words(sentences)
    rows = [
        ["Spearman with WordNet's number of senses, at equal frequency", wordnet(senses, wv, options.data)],
        ["Of the tokens that stand for two words, the share with exactly two senses", share_with_two],
        ["The share of their uses that are told apart", told_apart],
        ["In shuffled text, the share of words with one sense", shuffled_words(wv, sentences)],
    ]
    report.table("checks", ["Measure", "Result ↑"], rows)


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="lower-case English, split by spaces, a paragraph a line")
    parser.add_argument("data", type=Path, help="the folder with senses/ and wordnet_senses.tsv.xz")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks/senses"), help="where the results stay")
    add_page_option(parser)
    return parser.parse_args(argv)


if __name__ == "__main__":
    main(parse_arguments(None))
