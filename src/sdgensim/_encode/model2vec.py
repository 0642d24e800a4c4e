"""The folder of a static embedding model, as model2vec and sentence-transformers load it."""

import json
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
import regex
from safetensors import SafetensorError, safe_open

from .._base.types import FilePath
from .._formats.atomic import writing
from .._formats.tensors import Parts, dump
from .._text import earlier_rules, normalisation, raw
from .._text.terms import HYPHEN_IN_TERM, LETTER, UNSPACED
from .lexicon import Lexicon

FILES = "model.safetensors", "config.json", "tokenizer.json", "modules.json"
FINAL_SIGMA = "(?<=[\\p{L}\\p{M}])\u03a3(?![\\p{L}\\p{M}])"  # their lower-casing does not know that it differs
UNKNOWN_TOKEN = "[UNK]"
PLAIN_WORD = regex.compile(rf"{raw.EMOJI}|{LETTER}+|(?:{UNSPACED}\p{{M}}*){{1,2}}")
MODULES = [
    {"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"},
    {"idx": 1, "name": "1", "path": "1_Normalize", "type": "sentence_transformers.models.Normalize"},
]


def write(folder: FilePath, lexicon: Lexicon, table: np.ndarray, width: int) -> None:
    """Write a folder that model2vec can load.

    `table` has a row for each key, and a text's vector is the direction of its rows' sum.
    """
    check_folder(folder := Path(folder).expanduser())
    rows = _keys_by_token(lexicon)
    if not rows:
        raise ValueError("model2vec finds words in text, and none of these keys is a word")
    embeddings = np.zeros((len(rows) + 1, width), np.float32)
    embeddings[1:, : table.shape[1]] = table[[lexicon.keys[key] for key in rows.values()]]
    for number, key in enumerate(rows.values(), 1):
        for word in filter(None, map(lexicon.find, lexicon.parts_of(key))):
            embeddings[number, : table.shape[1]] += table[lexicon.keys[word]]
    documents = _config(width), _tokenizer([UNKNOWN_TOKEN, *rows], _normalizers(lexicon)), MODULES
    folder.mkdir(parents=True, exist_ok=True)
    with writing(*(folder / name for name in FILES), tensors=True) as [weights, *files]:
        dump(Parts({"embeddings": embeddings}, {}), weights)
        for file, document in zip(files, documents, strict=True):
            file.write(json.dumps(document).encode())


def is_export(folder: Path) -> bool:
    """Whether the folder's files are those that `write` left there."""
    try:
        with safe_open(folder / FILES[0], "numpy") as weights:
            return json.loads((folder / FILES[1]).read_bytes()) == _config(
                weights.get_slice("embeddings").get_shape()[1]
            )
    except (OSError, ValueError, LookupError, SafetensorError):
        return False


def check_folder(folder: Path) -> None:
    if (taken := [name for name in FILES if (folder / name).exists()]) and not is_export(folder):
        raise FileExistsError(
            f"cannot write to {folder}: its {taken[0]} is not from an earlier export for model2vec; choose a new folder"
        )


def _config(width: int) -> dict[str, Any]:
    kind = {"model_type": "model2vec", "architectures": ["StaticModel"]}
    return kind | {"hidden_dim": width, "normalize": True, "max_length": None}


def _keys_by_token(lexicon: Lexicon) -> dict[str, str]:
    """The key for each of the export's tokens.

    Their tokenizer cannot try a second spelling, so each likely one gets a token. A phrase has spaces.
    """
    spellings = [*(key for key in lexicon.keys if isinstance(key, str)), *lexicon.respelt]
    if lexicon.has_capitals:
        spellings += ["_".join(map(str.capitalize, spelling.split("_"))) for spelling in spellings]
    found = {each.replace("_", " "): lexicon.find(each) for each in reversed(spellings)}  # the first one stands
    words = {
        token: key
        for token, key in reversed(found.items())
        if (" " not in token or key in lexicon.phrases)
        and all(PLAIN_WORD.fullmatch(word) or lexicon.rules.terms_in(word) == [word] for word in token.split(" "))
    }
    return {token: key for token, key in words.items() if key is not None}


def _normalizers(lexicon: Lexicon) -> list[dict[str, Any]]:
    """The steps of the model's version of the rules, and one that leaves a space between the words of a phrase."""

    def replace(pattern: str, content: str) -> dict[str, Any]:
        return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}

    if lexicon.tokenization.version < 3:
        steps = [*(replace(variant, usual) for usual, variant in earlier_rules.VARIANTS.items()), {"type": "NFC"}]
    else:
        steps = [*starmap(replace, normalisation.BEFORE_NFKC.items()), {"type": "NFKC"}]
        steps += [replace(f"[{variants}]", usual) for usual, variants in normalisation.VARIANTS.items()]
        steps.append(replace(normalisation.OPTIONAL_MARKS, ""))
    if not lexicon.has_capitals:
        steps += [replace(FINAL_SIGMA, "\u03c2"), {"type": "Lowercase"}, {"type": "NFC"}]
    return [*steps, replace(rf"[\s_]+|(?!{HYPHEN_IN_TERM})(?<=\w)-(?=\w)", " ")]


def _tokenizer(tokens: list[str], steps: list[dict[str, Any]]) -> dict[str, Any]:
    """The tokenizer, in the format of Hugging Face's `tokenizers`.

    Its added tokens are found first, and may span several words.
    """
    flags = {"single_word": True, "normalized": True, "lstrip": False, "rstrip": False, "special": False}
    added = [
        {"id": number, "content": token, **flags}
        for number, token in enumerate(tokens)
        if number and not PLAIN_WORD.fullmatch(token)
    ]
    return {
        "version": "1.0",
        "added_tokens": added,
        "normalizer": {"type": "Sequence", "normalizers": steps},
        "pre_tokenizer": {
            "type": "Split",
            "pattern": {"Regex": PLAIN_WORD.pattern},
            "behavior": "Removed",
            "invert": True,
        },
        "model": {
            "type": "WordLevel",
            "vocab": {token: number for number, token in enumerate(tokens)},
            "unk_token": UNKNOWN_TOKEN,
        },
        **dict.fromkeys(["truncation", "padding", "post_processor", "decoder"]),
    }
