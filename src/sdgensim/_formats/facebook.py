"""Reading the `.bin` files of Facebook's fastText.

gensim's reader holds the whole table in memory, and never returns from a file that ends inside its vocabulary.
"""

import io
import mmap
import re
import shutil
import struct
from typing import Any, NamedTuple

import numpy as np

from .._base.files import temporary_file
from .._base.limits import MAX_NGRAM, MAX_VECTOR_SIZE
from .._base.reading import name_of, reading
from . import kinds

# The magic number, the version and `dim`; six settings of training; `model`, `bucket`, `minn` and `maxn`; two more;
# and of the vocabulary its size, its words, its labels, its tokens, and its pruned n-grams.
HEADER = struct.Struct("<4xii24xiiii12xiii8xq")
ENTRY = re.compile(rb"([^\0]*)\0(.{8}).", re.DOTALL)  # a word, its count and its kind
MATRIX_HEADER = struct.Struct("<?qq")  # whether it is quantised, and its shape
VERSION = 12  # the newest
SUPERVISED = 3  # as the `model`


class Table(NamedTuple):
    words: list[str]
    spellings: list[bytes]  # as in the file, which is what fastText hashes
    encoding: str
    counts: np.ndarray
    own_rows: np.ndarray  # of the words, without their n-grams
    buckets: np.ndarray
    min_n: int
    max_n: int


def read(source: Any, encoding: str) -> Table:
    """Read Facebook's fastText model. The matrices stay in the file, or in a decompressed copy of it."""
    content, name = _mapped(source), name_of(source)
    cut_off = EOFError(f"{name} is a fastText model that is cut off; download or copy it again")
    if len(content) < HEADER.size:
        raise cut_off
    version, width, model, n_buckets, min_n, max_n, n_entries, n_words, n_labels, n_pruned = HEADER.unpack_from(content)
    if version > VERSION:
        raise ValueError(f"{name} is a fastText model of version {version}, and only those up to {VERSION} are known")
    if n_buckets and max_n > MAX_NGRAM:
        raise ValueError(f"{name} has n-grams of up to {max_n} characters, and the limit is {MAX_NGRAM}; use its .vec")
    at, words, counts = HEADER.size, [], bytearray()
    for _ in range(n_entries):
        if not (entry := ENTRY.match(content, at)):
            raise cut_off
        words.append(entry[1])
        counts += entry[2]
        at = entry.end()
    if (at := at + 8 * max(n_pruned, 0)) + MATRIX_HEADER.size > len(content):
        raise cut_off
    is_quantised, *shape = MATRIX_HEADER.unpack_from(content, at)
    if is_quantised:
        raise ValueError(
            f"{name} is a quantised fastText model (.ftz), which cannot be read; use the .bin that it came from"
        )
    if model == SUPERVISED:
        raise ValueError(f"{name} is a supervised fastText model: a classifier, with no vectors for words' similarity")
    fits = 0 < width <= MAX_VECTOR_SIZE and n_buckets >= 0 and min(min_n, max_n, n_labels) >= 0
    if not fits or n_words + n_labels != len(words) or shape != [n_words + n_buckets, width]:
        raise ValueError(f"{name} is a damaged fastText model: its sizes do not agree")
    # The output vectors follow, and are not needed; but without them the file is not whole.
    if (at := at + MATRIX_HEADER.size) + 4 * width * (2 * n_words + n_buckets) > len(content):
        raise cut_off
    matrix = np.frombuffer(content, "<f4", shape[0] * width, at).reshape(shape)
    del words[n_words:], counts[8 * n_words :]  # a token that starts as a label does is listed last, and has no row
    keys = [word.decode(encoding, "backslashreplace") for word in words]
    return Table(keys, words, encoding, np.frombuffer(counts, "<i8"), matrix[:n_words], matrix[n_words:], min_n, max_n)


def _mapped(source: Any) -> mmap.mmap:
    with reading(source) as file, temporary_file() as copy:
        kinds.refuse_other_kinds(start := file.peek(kinds.SIGNATURE_BYTES), name_of(source), kinds.FACEBOOK)
        if not start.startswith(kinds.FACEBOOK_MAGIC):
            raise ValueError(
                f"{name_of(source)} is not in the format of Facebook's fastText. For word2vec's text or binary format, "
                "use load_word2vec_format; for fastText's first format, gensim's load_facebook_vectors"
            )
        if not (is_plain := isinstance(file.raw, io.FileIO) and file.seekable() and not file.tell()):
            shutil.copyfileobj(file, copy)
            copy.flush()
        return mmap.mmap((file if is_plain else copy).fileno(), 0, access=mmap.ACCESS_READ)
