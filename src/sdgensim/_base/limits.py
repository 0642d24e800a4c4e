"""The stated limits. docs/settings.md says what happens past each."""

MAX_LEARNED_LENGTH = 4096  # where growth stops when no `vector_size` is given
MAX_VECTOR_SIZE = 65_536
MAX_VOCABULARY = 2**31 - 1
MAX_TOKEN_BYTES = 1 << 20
MAX_ALPHA = 1000  # up to here, divergence is caught before any float overflows
MAX_NGRAM = 64  # characters
MAX_PHRASE_WORDS = 32
MAX_ROTATED_WIDTH = 8192  # whitening and rotating take a matrix of its square


def check_rotatable(width: int) -> None:
    if width > MAX_ROTATED_WIDTH:
        raise ValueError(
            f"these vectors use {width:,} dimensions, and at most {MAX_ROTATED_WIDTH:,} can be whitened or rotated; "
            "truncate them first, by assigning a smaller `vector_size`"
        )
