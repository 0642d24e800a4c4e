"""What a pickle of each public class holds, and the migrations from earlier format versions.

A record is a dict of plain containers, arrays and public classes. A store named `vectors` is two fields:
`vectors`, its rows end to end, and `vectors_lengths`. Whatever else a user has set on the object is under
`attributes`. A field or attribute that went to a side file is None, and `side_files` has that file's suffix.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._store.coded import Codebook, CodedRows
from .._store.ragged import RaggedRows
from .._store.rows import Rows
from .._text import earlier_rules, raw

FORMAT_VERSION = 8

ABOUT_THE_MACHINE = "platform", "fname", "fname_or_handle"  # in gensim's lifecycle events
NAMING_A_FILE = "load_word2vec_format", "intersect_word2vec_format", "load_fasttext_format"  # in their `msg`

Record = dict[str, Any]


@dataclass(frozen=True)
class Layout:
    """The fields of one class's record."""

    plain: tuple[str, ...]  # attributes, saved as they are under their own names, less any underscore in front
    stores: tuple[str, ...] = ()
    derived: tuple[str, ...] = ()  # what the class works out when it saves, and puts back when it loads

    @property
    def fields(self) -> tuple[str, ...]:
        return *map(_field, self.plain), *self.stores, *(f"{name}_lengths" for name in self.stores), *self.derived

    def record(self, attributes: dict[str, Any], stores: dict[str, Rows | None], **derived: Any) -> Record:
        """Make an object's record. `attributes` are its own, less those that `stores` and `derived` stand for."""
        record = {_field(name): attributes[name] for name in self.plain if name in attributes}
        if record.get("lifecycle_events"):
            record["lifecycle_events"] = without_paths(record["lifecycle_events"])
        for name in self.stores:
            rows = stores[name]
            record[name] = None if rows is None else rows.packed().data if isinstance(rows, CodedRows) else rows.flat()
            record[f"{name}_lengths"] = None if rows is None else np.array(rows.lengths)
        record |= {name: derived[name] for name in self.derived}
        others = {name: value for name, value in attributes.items() if name not in self.plain}
        return {**record, "attributes": others, "side_files": {}, "format_version": FORMAT_VERSION}

    def attributes(self, record: Record) -> dict[str, Any]:
        return {name: record[_field(name)] for name in self.plain if _field(name) in record} | record["attributes"]

    def upgraded(self, record: Record) -> Record:
        """The record in today's format."""
        version = record.get("format_version")
        if not isinstance(version, int) or version < 1:
            raise ValueError("the saved file is damaged: it has no format version")
        if version > FORMAT_VERSION:
            raise ValueError(
                f"the file has format version {version}, from a newer sdgensim; this one reads up to version "
                f"{FORMAT_VERSION}. Upgrade sdgensim"
            )
        for older in range(version, FORMAT_VERSION):
            record = {**MIGRATIONS[older](self, dict(record)), "format_version": older + 1}
        return record


def _field(attribute: str) -> str:
    return attribute.removeprefix("_")


VECTORS = Layout(
    plain=(
        *("index_to_key", "key_to_index", "next_index", "expandos"),
        *("vectors_lockf", "mapfile_path", "lifecycle_events", "_known_in_order", "_returns_float16"),
    ),
    stores=("vectors",),
    derived=("vector_size", "learned_width", "from_noise", "integer_keys", "coding", "tokenization"),
)
MODEL = Layout(
    plain=(
        # gensim's settings, and ours
        *("alpha", "min_alpha", "window", "shrink_windows", "min_count", "max_vocab_size", "max_final_vocab"),
        *("sample", "seed", "workers", "sg", "hs", "negative", "ns_exponent", "cbow_mean", "hashfxn", "epochs"),
        *("null_word", "sorted_vocab", "batch_words", "compute_loss", "comment"),
        *("min_gain", "dim_penalty", "l2_penalty", "initial_size", "dim_step", "z_samples"),
        *("alpha_exponent", "regularization"),
        # what the scan and training have left
        *("wv", "raw_vocab", "effective_min_count", "corpus_count", "corpus_total_words", "history"),
        *("train_count", "total_train_time", "running_training_loss", "min_alpha_yet_reached", "lifecycle_events"),
        *("repetition", "_raw_repetition", "_is_filtered", "_chosen_epochs"),
    ),
    stores=("syn1neg", "syn1"),
    derived=("ceiling", "random", "width_curve"),
)
SUBWORD_VECTORS = replace(VECTORS, plain=(*VECTORS.plain, "ngrams", "min_n", "max_n", "bucket", "vectors_vocab_lockf"))
SUBWORD_MODEL = replace(MODEL, plain=(*MODEL.plain, "min_n", "max_n", "bucket", "word_ngrams", "_unmixed"))
ENCODER = Layout(
    plain=(
        *("min_frequency", "max_categories", "sparse_output", "n_groups", "min_gain", "epochs", "workers"),
        *("n_features_in_", "feature_names_in_", "epochs_", "widths_"),
    ),
    derived=("random_state", "columns"),  # a column is a dict of `numbers`, `rare`, `vectors` and `groups`
)
VECTORIZER = Layout(
    plain=(
        *("vectors", "tokenizer", "phrases", "vector_size", "spelling_size", "window", "min_count", "epochs"),
        *("workers", "vectors_"),
    ),
    derived=("random_state",),
)


def without_paths(events: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Lifecycle events as they are saved. The times of saving and loading would make every file differ."""
    kept = []
    for event in events:
        if event.get("event") not in ("saving", "loaded"):
            private = *ABOUT_THE_MACHINE, *["msg"] * (event.get("event") in NAMING_A_FILE)
            kept.append({name: value for name, value in event.items() if name not in private})
    return kept


def saved_rows(record: Record, name: str) -> Rows | None:
    values, lengths = record[name], record[f"{name}_lengths"]
    if values is None:
        return None
    if coding := record.get("coding"):
        books = [Codebook(**book) for book in coding["books"]]
        try:
            return CodedRows.from_flat(np.ascontiguousarray(values), lengths, coding["bits"], coding["scales"], books)
        except ValueError as error:
            raise ValueError(f"the saved file is inconsistent: {error}") from None
    if not (
        isinstance(values, np.ndarray)
        and isinstance(lengths, np.ndarray)
        and values.ndim == lengths.ndim == 1
        and lengths.dtype == np.int32
        and values.dtype.kind == "f"
        and lengths.min(initial=0) >= 0
        and lengths.sum(dtype=np.int64) == len(values)
    ):
        raise ValueError(f"the saved file is inconsistent: `{name}` does not match its lengths")
    return RaggedRows.from_flat(np.ascontiguousarray(values), lengths)


def coding_of(rows: Rows) -> dict[str, Any] | None:
    """What codes need beside their bytes and lengths, or None for floats."""
    if not isinstance(rows, CodedRows):
        return None
    return {"books": [book._asdict() for book in rows.books], "bits": rows.bits, "scales": rows.scales}


def plain_generator(random: Any) -> Any:
    """A `RandomState` as its state, since one NumPy cannot unpickle another's. Anything else stays as it is."""
    if not isinstance(random, np.random.RandomState):
        return random
    return {"RandomState": random.get_state(legacy=False)}


def restored_generator(saved: Any) -> Any:
    if not isinstance(saved, dict):
        return saved
    state = saved["RandomState"]
    random = np.random.RandomState(bit_generator(state))
    random.set_state(state)
    return random


def bit_generator(state: dict[str, Any]) -> np.random.BitGenerator:
    """Make a bit generator from a saved state, and check its positions, since NumPy may read memory there."""
    kinds = {kind.__name__: kind for kind in np.random.BitGenerator.__subclasses__()}
    try:
        (generator := kinds[state["bit_generator"]]()).state = state
    except ValueError as error:  # the newest NumPy checks some positions itself
        raise ValueError(f"the saved file is inconsistent: in its random generator, {error}") from error
    if not (0 <= generator.state["state"].get("pos", 0) <= 624 and 0 <= generator.state.get("buffer_pos", 0) <= 4):
        raise ValueError("the saved file is inconsistent: its random generator is past the end of its state")
    return generator


def _from_format_1(layout: Layout, state: Record) -> Record:
    """Format 1 was the object's `__dict__`, with stores as they are now, and side files' arrays left out."""
    del state["format_version"]
    side_files = state.pop("side_files", {})
    state |= dict.fromkeys(side_files)
    private = {"_ceiling": "ceiling", "_from_noise": "from_noise"}
    private |= {"_learned_width": "learned_width", "_integer_keys": "integer_keys"}
    record = {new: state.pop(old) for old, new in private.items() if new in layout.derived}
    if layout is MODEL:
        state.pop("load", None)  # gensim's guard against calling it on an instance
        del state["_moments"]  # the later `evidence`
    if layout is ENCODER:
        numbers, rare, vectors, groups = (
            state.pop(name, None) for name in ("_numbers", "_rare", "_vectors", "_groups")
        )
        record["columns"] = numbers and [
            {"numbers": numbers[i], "rare": rare[i], "vectors": vectors[i], "groups": groups and groups[i]}
            for i in range(len(numbers))
        ]
    record |= {name: state.pop(name) for name in layout.fields if name in state and name not in (*record, "coding")}
    return {**record, "attributes": state, "side_files": side_files}


def _from_format_2(layout: Layout, record: Record) -> Record:
    """Format 2 had no codes."""
    return {**record, "coding": None} if layout is VECTORS else record


def _from_format_4(layout: Layout, record: Record) -> Record:
    """In format 4 all rows had the same bits, and a model kept the `evidence` for growth that a run now measures."""
    record.pop("evidence", None)
    if coding := record.get("coding"):
        book, scales = {field: coding[field] for field in Codebook._fields}, coding["scales"]
        record["coding"] = {"books": [book], "bits": np.full(len(scales), book["bits"]), "scales": scales}
    return record


def _from_format_5(layout: Layout, record: Record) -> Record:
    """In format 5, `returns_float16` was an attribute under another name."""
    if "gives_halves" in (attributes := dict(record["attributes"])):
        record |= {"returns_float16": attributes.pop("gives_halves"), "attributes": attributes}
    return record


def _from_format_6(layout: Layout, record: Record) -> Record:
    """Up to format 6, text followed version 1 of the rules, and a text's vector had no spelling."""
    if layout is VECTORIZER:
        tokenizer = earlier_rules.words_in if record["tokenizer"] is raw.tokenize else record["tokenizer"]
        return record | {"tokenizer": tokenizer, "phrases": False, "spelling_size": 0}
    return record | {"tokenization": {"raw": None, "version": 1}} if "tokenization" in layout.derived else record


def _from_format_7(layout: Layout, record: Record) -> Record:
    """Up to format 7, `tokenize` had version 2 of the rules, and a model had no measured width.

    A model also had a sketch that revealed the words under `min_count`.
    """
    if layout is VECTORIZER and record["tokenizer"] is raw.tokenize:
        record["tokenizer"] = earlier_rules.tokenize
    record.pop("rare_counts", None)
    return record | {"width_curve": None} if "width_curve" in layout.derived else record


# For each earlier version, the step to the next. Format 3 only lacks attributes that have defaults.
MIGRATIONS = {
    1: _from_format_1,
    2: _from_format_2,
    3: lambda _, record: record,
    4: _from_format_4,
    5: _from_format_5,
    6: _from_format_6,
    7: _from_format_7,
}
