"""The pair of TSV files that TensorFlow's Embedding Projector loads."""

from .._base.printing import spreadsheet_text
from .._base.types import FilePath
from .._store.contents import Contents
from .atomic import writing
from .word2vec import as_text


def write(vectors_path: FilePath, labels_path: FilePath, contents: Contents) -> None:
    """Write the two files of the Embedding Projector.

    The Projector skips blank lines, which would shift all later labels, so a blank key gets quotes.
    """
    labels = (spreadsheet_text(str(key)) for key in contents.keys)
    with writing(vectors_path, labels_path) as [vectors_file, labels_file]:
        vectors_file.writelines(b"\t".join(fields) + b"\n" for fields in as_text(contents.rows, contents.width))
        labels_file.writelines(f"{label if label.strip() else repr(label)}\n".encode() for label in labels)
