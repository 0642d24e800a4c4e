"""Training on a Dask cluster. It needs the `distributed` extra."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from ._base.settings import check
from ._base.types import FilePath
from .word2vec import SDWord2Vec

try:
    from distributed import Client

    from ._adapter.cluster import train_on_cluster
    from ._cluster.pool import worker_pool
except ModuleNotFoundError as error:
    raise ImportError(f"training on a cluster needs {error.name}: pip install 'sdgensim[distributed]'") from error

__all__ = ["train"]


def train(
    model: SDWord2Vec,
    files: FilePath | Iterable[FilePath],
    client: Client | str | None = None,
    *,
    epochs: int | None = None,
    callbacks: Sequence[Any] = (),
    checkpoint: FilePath | None = None,
    progress: bool = False,
    storage_options: dict[str, Any] | None = None,
    trusted: bool = False,
) -> tuple[int, int]:
    """Train a model in place, with a replica of it on each worker of a cluster.

    Every token counts once an epoch, whichever workers die. After an error or Ctrl-C, the model is as it was at the
    last checkpoint or the end of the last epoch.

    Parameters
    ----------
    model : SDWord2Vec or SDFastText
        If it has no vocabulary yet, the cluster counts the words first.
    files : path or list of paths
        UTF-8 text with a sentence a line. Each is a path, a URL, a folder or a glob that all workers can read through
        fsspec. Plain files are split between the workers, and a compressed one goes to one of them.
    client : distributed.Client or str, optional
        A client, or a scheduler's address. By default, `model.workers` replicas run in this process, and open no port.
    epochs : int, optional
        By default `model.epochs`, which follows the size of the corpus unless the model was given a number.
    callbacks : list of gensim.models.callbacks.CallbackAny2Vec
        They run on the client, and see the merged model.
    checkpoint : path, optional
        A file of the client's, to which the run is saved between rounds. The same call resumes from it.
    progress : bool
        Draw progress bars.
    storage_options : dict, optional
        For fsspec, such as the keys and the endpoint of an `s3://` URL. They go to the workers, and are never saved.
    trusted : bool
        Open the checkpoint as `SDWord2Vec.load` does with this argument.

    Returns
    -------
    (int, int)
        The words trained after subsampling, and the words read.
    """
    if not isinstance(model, SDWord2Vec):
        raise TypeError(f"`model` must be an SDWord2Vec or an SDFastText, not a {type(model).__name__}")
    check(epochs=epochs)
    names = _names_of(files)
    with worker_pool(client, int(model.workers)) as pool:
        options = storage_options or {}
        return train_on_cluster(model, pool, names, options, epochs, callbacks, checkpoint, progress, trusted)


def _names_of(files: Any) -> list[str]:
    """List the files' names. A path is made absolute, since workers have working folders of their own."""
    names = []
    for file in files if isinstance(files, Iterable) and not isinstance(files, str | bytes) else [files]:
        if not isinstance(file, str | os.PathLike):
            raise TypeError(f"`files` must be paths or URLs, not {file!r:.60}; sentences go into text files first")
        name = os.fspath(file)
        names.append(name if "://" in name else os.path.abspath(os.path.expanduser(name)))
    if not names:
        raise ValueError("`files` is empty; give the paths or URLs of the corpus")
    return names
