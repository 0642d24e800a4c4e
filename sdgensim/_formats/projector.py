"""The pair of TSV files that TensorFlow's Embedding Projector loads."""

from collections.abc import Sequence
from typing import Any

from .._base.printing import spreadsheet_text
from .._base.types import FilePath
from .._store.rows import Rows
from .atomic import writing
from .word2vec import as_text


def write(vectors_path: FilePath, labels_path: FilePath, keys: Sequence[Any], rows: Rows, width: int) -> None:
    """It passes over blank lines, which would shift all later labels, so a blank key gets quotes."""
    labels = (spreadsheet_text(str(key)) for key in keys)
    with writing(vectors_path, labels_path) as [vectors_file, labels_file]:
        vectors_file.writelines(b"\t".join(fields) + b"\n" for fields in as_text(rows, width))
        labels_file.writelines(f"{label if label.strip() else repr(label)}\n".encode() for label in labels)
