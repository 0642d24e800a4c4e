"""The stated limits. docs/settings.md says what happens past each."""

MAX_LEARNED_LENGTH = 4096  # where growth stops when no `vector_size` is given
MAX_VECTOR_SIZE = 65_536
MAX_VOCABULARY = 2**31 - 1
MAX_TOKEN_BYTES = 1 << 20
MAX_ALPHA = 1000  # up to here, divergence is caught before any float overflows
MAX_NGRAM = 64  # characters
