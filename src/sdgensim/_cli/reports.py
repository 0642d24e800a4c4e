"""Each command's result as lines for people."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from .inputs import Result

HISTOGRAM_ROWS, HISTOGRAM_WIDTH = 10, 40


def train(result: Result) -> Iterator[str]:
    yield f"Trained {result['words']:,} words on {result['tokens']:,} tokens in {result['seconds']:.1f}s."
    if result.get("epochs_chosen"):
        yield f"Chose {result['epochs']} epochs for a corpus of this size; --epochs sets another number."
    if result.get("peak"):
        yield "The width is {vector_size}. The gain on held-out text peaks at {peak} dimensions.".format_map(result)
    if "phrases" in result:
        yield f"{result['phrases']:,} of the words are phrases."
    if "new_words" in result:
        yield f"{result['new_words']:,} of the words are new."
    yield ""
    yield from _histogram({int(length): count for length, count in result["words_by_length"].items()})
    yield ""
    stored, padded = (4e-6 * result["words"] * result[key] for key in ("mean_length", "vector_size"))
    yield (
        f"Mean length {result['mean_length']:.1f}: the vectors take {stored:.1f} MB, {1 - stored / padded:.0%} less "
        f"than the {padded:.1f} MB of a fixed size of {result['vector_size']}."
    )
    if "ngrams" in result:
        yield f"Beside them, {result['ngrams']:,} n-grams serve unknown words."
    yield f"Saved {result['output']}"


def evaluate(result: Result) -> Iterator[str]:
    for row in result["pairs"]:
        theirs = f" by cosine, {row['paper_spearman']:.3f} by the paper's measure" if "paper_spearman" in row else ""
        yield (
            f"{row['file']:<24} Spearman {row['spearman']:.3f}{theirs}  Pearson {row['pearson']:.3f}  "
            f"{row['unknown_percent']:.0f}% of pairs unknown"
        )
    if row := result.get("analogies"):
        yield f"{row['file']:<24} accuracy {row['accuracy']:.3f} on {row['questions']:,} questions"


def senses(result: Result) -> Iterator[str]:
    counts = result["words_by_senses"]
    yield f"Found the senses of {sum(counts.values()):,} words in {result['seconds']:.1f}s."
    yield "  senses    words"
    yield from (f"  {size:>6} {count:>8,}" for size, count in counts.items())
    yield f"Saved {result['output']}"


def explain(result: Result) -> Iterator[str]:
    seen = f", seen {result['count']:,} times" if "count" in result else ""
    yield f"{result['word']}: {result['length']} dimensions stored{seen}"
    yield "  neighbours: " + ", ".join(f"{key} {similarity:.2f}" for key, similarity in result["neighbours"])
    for sense in result.get("senses", ()):
        yield f"  sense {sense['key']}, {sense['share']:.0%} of its uses"
        yield f"    neighbours: {_listed(key for key, _ in sense['neighbours'])}"
        yield f"    contexts:   {_listed(sense['contexts'])}"
        if sense["example"]:
            yield f"    example:    {' '.join(map(str, sense['example']))}"
    if "modes" in result:
        yield f"  E[z] = {result['expected_dims']:.1f}, with {result['tail']:.0%} of p(z|w) past the stored length"
        for mode in result["modes"]:
            yield f"  mode at z = {mode['dims']}; the bars from dip to dip around it sum to {mode['probability']:.3f}"
            yield f"    neighbours: {_listed(key for key, _ in mode['neighbours'])}"
            yield f"    contexts:   {_listed(mode['contexts'])}"


def synonyms(result: Result) -> Iterator[str]:
    yield "Wrote {pairs:,} synonyms for {terms:,} terms to {output}".format_map(result)
    if unknown := result["unknown_terms"]:
        yield f"{len(unknown):,} of the terms are not in the vocabulary: {_listed(unknown[:10])}"
    if stop_words := result["stop_words"]:
        yield f"These terms were left out, since search engines remove them as stop words: {_listed(stop_words)}"
    yield "Read them before use: antonyms and sibling terms are near too."


def embed(result: Result) -> Iterator[str]:
    yield "Wrote {texts:,} vectors of size {vector_size} to {output}".format_map(result)


def search(result: Result) -> Iterator[str]:
    width = max(len(str(match["id"])) for match in result["results"])
    for match in result["results"]:
        yield f"{match['score']:.3f}  {match['id']!s:<{width}}  {match['text']}".rstrip()


def export(result: Result) -> Iterator[str]:
    shape = "of mean length {mean_length:.1f}" if result["format"] == "safetensors" else "padded to {vector_size}"
    size = "" if result["bytes"] is None else f": {result['bytes'] / 1e6:.2f} MB"
    yield f"Wrote {{words:,}} vectors, {shape}, to {{output}} ({{format}})".format_map(result) + size
    if result["format"] == "model2vec":
        yield "That format has no spelling vectors, so unknown words, numbers and names do not count there."
    if "labels" in result:
        yield f"Their keys are in {result['labels']}"
    if result["format"] == "safetensors" and "ngrams" in result:
        yield f"Beside them, {result['ngrams']:,} n-grams serve unknown words."
    if "documents_left_out" in result:
        yield (
            f"Left out the model's {result['documents_left_out']:,} document vectors. To export those, save them with "
            "model.dv.save(FILE), and give that file."
        )
    if kept := result.get("neighbours_kept"):
        yield _kept(kept)


def compare(result: Result) -> Iterator[str]:
    commonest = f", the commonest being {_listed(result['new_words'])}" if result["new_words"] else ""
    yield f"{result['n_new_words']:,} words are new{commonest}. {result['n_lost_words']:,} are gone."
    yield _kept(result["neighbours_kept"])
    yield "The common words that moved most:"
    for each in result["moved"]:
        yield f"  {each['word']}: from {_listed(each['old'])}; to {_listed(each['new'])}"


def changes(result: Result) -> Iterator[str]:
    (first, second), sizes = result["corpora"], result["tokens"]
    yield f"Compared {first} ({sizes[0]:,} tokens) with {second} ({sizes[1]:,} tokens)."
    yield "{n_significant:,} of {n_words:,} words differ, at a false discovery rate of 5%.".format_map(result)
    for row in result["words"]:
        verdict = "" if row["significant"] else ", not significant"
        yield f"  {row['word']}: change {row['change']:.2f}, p = {row['p_value']:.1g}{verdict}"
        for side in ("first", "second"):
            yield f"    {side + ',':<7} {row[f'{side}_count']:,} uses: {_listed(row[f'{side}_contexts'])}"
    if result["output"]:
        yield f"Saved {result['output']}"


def _kept(shares: dict[str, float]) -> str:
    listed = " and ".join(f"{share:.0%} for {kind} words" for kind, share in shares.items())
    return f"Of the ten nearest neighbours, it keeps {listed}."


def _listed(keys: Any) -> str:
    return ", ".join(map(str, keys))


def _histogram(counts: dict[int, int]) -> Iterator[str]:
    span = 8 * (1 + (max(counts) - min(counts)) // (8 * HISTOGRAM_ROWS))
    rows: Counter[int] = Counter()
    for length, count in sorted(counts.items()):
        rows[-(-length // span) * span] += count
    yield "  length    words"
    for top, count in rows.items():
        yield f"  <= {top:<4}{count:>8,} {'#' * -(-HISTOGRAM_WIDTH * count // max(rows.values()))}"
