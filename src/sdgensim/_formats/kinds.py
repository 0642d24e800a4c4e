"""Telling the kinds of file apart by their first bytes, so that a loader can say which other loader a file needs."""

import re
from typing import Any, NamedTuple

FACEBOOK_MAGIC = (793712314).to_bytes(4, "little")
SIGNATURE_BYTES = 512


class Kind(NamedTuple):
    signature: bytes  # a regular expression
    description: str  # with the remedy


PICKLE = Kind(rb"\x80[\x02-\x05]", "a pickle, as save() writes; open it with SDWord2Vec.load or SDKeyedVectors.load")
SAFETENSORS = Kind(rb".{4}\0{4}\{\"", "a safetensors file; open it with SDKeyedVectors.load_safetensors")
FACEBOOK = Kind(
    re.escape(FACEBOOK_MAGIC), "in the format of Facebook's fastText; open it with SDKeyedVectors.load_facebook_format"
)
WORD2VEC = Kind(
    rb"(\xef\xbb\xbf)?(\d+ \d+\s*\n|\S+( -?\d*\.\d+\S*){3})",
    "in word2vec's or GloVe's format; open it with SDKeyedVectors.load_word2vec_format, and pass `binary=None` and "
    "`no_header=None` to let the content decide",
)
KINDS = (
    SAFETENSORS,  # first, since the size of its header may look like the start of a pickle
    PICKLE,
    FACEBOOK,
    WORD2VEC,
    Kind(rb"\x93NUMPY", "an array of NumPy's. If it is the side file of a saved model, open the model's main file"),
    Kind(rb"PAR1.*\0", "a Parquet table, which holds no model; train on it with `sdgensim train --column`"),
    Kind(rb"(?i:\s*<(!doctype html|html)[\s>])", "a web page, which a failed download may leave; download it again"),
)


def refuse_other_kinds(start: bytes, name: Any, own: Kind) -> None:
    """Refuse a file whose first bytes, `start`, show another kind than `own`, which its reader takes."""
    kind = next((kind for kind in KINDS if re.match(kind.signature, start[:SIGNATURE_BYTES], re.DOTALL)), own)
    if kind is not own:
        raise ValueError(f"{name} is {kind.description}")
