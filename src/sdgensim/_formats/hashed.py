"""From fastText's hashed table, Facebook's or gensim's, to n-grams that each have a row."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import numpy as np
from gensim.models.fasttext import ft_hash_bytes, ft_ngram_hashes
from scipy import sparse

from .._store.contents import Contents, Subwords
from .._store.rows import BATCH_FLOATS
from .._store.spooled import gathered
from .._store.view import checked_matrix
from .._text.ngrams import common_ngrams
from .facebook import Table

END_OF_LINE = b"</s>"  # the one word to which fastText gives no n-grams
WORDS_AT_ONCE = 4096
LEAST_ROOM = 2_000_000  # n-grams, as by default in `SDFastText`


def unhashed(
    words: list[str], buckets: np.ndarray, min_n: int, max_n: int, on_disk: bool, encoding: str = "utf8"
) -> Subwords | None:
    """Give each n-gram of the words its bucket's row. If there are very many, only the commonest are kept."""
    if not len(buckets) or max_n < max(min_n, 1):
        return None
    most, width = max(len(buckets), LEAST_ROOM), buckets.shape[1]
    ngrams, counts, _ = common_ngrams(words, range(max(min_n, 1), max_n + 1), most, min_words=1, least=0)
    hashes = (ft_hash_bytes(ngram.encode(encoding, "backslashreplace")) for ngram in ngrams)
    places = np.fromiter(hashes, np.int64) % len(buckets)
    parts = np.array_split(places, len(places) * width // BATCH_FLOATS + 1)
    rows = gathered((checked_matrix(buckets[part]) for part in parts), width, np.float32, on_disk)
    return Subwords(Contents(ngrams, rows, width, {"count": counts}), min_n, max_n, most)


def facebook_contents(table: Table, on_disk: bool) -> Contents:
    width = table.own_rows.shape[1]
    rows = gathered(_word_vectors(table), width, np.float32, on_disk)
    subwords = unhashed(table.words, table.buckets, table.min_n, table.max_n, on_disk, table.encoding)
    return Contents(table.words, rows, width, {"count": table.counts}, subwords)


def _hashes(word: bytes, min_n: int, max_n: int, n_buckets: int) -> list[int]:
    """Find the buckets of a word's n-grams.

    fastText takes any byte but UTF-8's continuation bytes for the start of a character, whatever the encoding.
    """
    with suppress(UnicodeDecodeError):
        return ft_ngram_hashes(word.decode(), min_n, max_n, n_buckets)
    letters = re.findall(rb"[^\x80-\xbf][\x80-\xbf]*", b"<%s>" % word)
    runs = (letters[at : at + n] for n in range(min_n, max_n + 1) for at in range(n == 1, len(letters) - n + (n > 1)))
    return [ft_hash_bytes(b"".join(run)) % n_buckets for run in runs]


def bucket_members(words: list[bytes], min_n: int, max_n: int, n_buckets: int) -> sparse.csr_array:
    """How often each word has each bucket."""
    hashes = [_hashes(word, min_n, max_n, n_buckets) if n_buckets and word != END_OF_LINE else [] for word in words]
    starts, columns = np.cumsum([0, *map(len, hashes)]), np.fromiter(chain.from_iterable(hashes), np.int64)
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), (len(words), n_buckets))


def _word_vectors(table: Table) -> Iterator[np.ndarray]:
    """Yield the words' vectors in batches. Each is the mean of the word's own row and its buckets."""
    for start in range(0, len(table.words), WORDS_AT_ONCE):
        which = slice(start, start + WORDS_AT_ONCE)
        members = bucket_members(table.spellings[which], max(table.min_n, 1), table.max_n, len(table.buckets))
        # SciPy would copy the whole table, which need not be aligned in the file.
        used, columns = np.unique(members.indices, return_inverse=True)
        narrow = sparse.csr_array((members.data, columns, members.indptr), (members.shape[0], len(used)))
        sums = table.own_rows[which] + narrow @ table.buckets[used]
        yield checked_matrix(sums / (1 + np.diff(members.indptr))[:, None], np.float32)
