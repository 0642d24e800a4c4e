"""Text files, as blocks of bytes and as sentences."""

import codecs
import re
from collections.abc import Iterator

from .._base.files import open_binary
from .._base.limits import MAX_TOKEN_BYTES
from .._base.types import FilePath

SENTENCE_PIECE = 10_000  # longer sentences are trained in pieces of this size, or of `batch_words`
BYTES_PER_TOKEN = 6  # about right for English. It sizes jobs, and the real count replaces it afterwards.

# Every white space character lies at or below U+3000.
_SPACES = b"|".join(re.escape(chr(code).encode()) for code in range(0x3001) if chr(code).isspace())
_UP_TO_LAST_SPACE = re.compile(b"(?s).*(?:" + _SPACES + b")")


def file_sentences(path: FilePath) -> Iterator[list[str]]:
    """The very tokens that `file_jobs` trains on, in sentences as gensim's LineSentence counts them."""
    for block in file_blocks(path, 1 << 16):
        for line in decoded(block, path).replace("\r", "\n").split("\n"):
            tokens = line.split()
            for start in range(0, len(tokens), SENTENCE_PIECE):
                yield tokens[start : start + SENTENCE_PIECE]


def file_blocks(path: FilePath, size: int) -> Iterator[bytes]:
    """The file in blocks that end with a line or, inside a very long line, with a token."""
    with open_binary(path, "rb") as file:
        try:
            rest = file.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
            while more := file.read(size):
                block = rest + more + file.readline(SENTENCE_PIECE * BYTES_PER_TOKEN)
                end = max(block.rfind(b"\n"), block.rfind(b"\r")) + 1
                if not end and (tokens := _UP_TO_LAST_SPACE.match(block)):
                    end = tokens.end()
                if not end and len(block) > MAX_TOKEN_BYTES:
                    raise ValueError(
                        f"{path} has a token of over {MAX_TOKEN_BYTES:,} bytes; tokens must be separated by white space"
                    )
                if end:
                    yield block[:end]
                rest = block[end:]
        except (EOFError, OSError) as error:
            raise OSError(f"{path} cannot be read to its end; is it damaged, or misnamed? ({error})") from error
    if rest:
        yield rest


def decoded(block: bytes, path: FilePath) -> str:
    try:
        return block.decode("utf-8")
    except UnicodeDecodeError as error:
        nearby = block[max(error.start - 20, 0) : error.end + 20]
        raise ValueError(f"{path} is not UTF-8 text (near {nearby!r}); save it again as UTF-8") from None
