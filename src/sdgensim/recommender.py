"""Completing baskets without the model that learned them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from ._base.files import is_mapped
from ._base.settings import check
from ._base.types import FilePath, Sentences
from ._recommend import files, ranking
from .keyedvectors import SDKeyedVectors

__all__ = ["Recommender"]


class Recommender:
    """Completes baskets from the file that `SDWord2Vec.save_recommender` wrote. Open one with `load`.

    Attributes
    ----------
    index_to_key : list
        The keys that the indices of `recommend` stand for.

    Examples
    --------
    >>> model.save_recommender("shop.safetensors")
    >>> indices, scores = Recommender.load("shop.safetensors").recommend([["fire", "police"]], topn=3)
    >>> indices.shape
    (1, 3)
    """

    def __init__(self, wv: SDKeyedVectors, outputs: ranking.Outputs) -> None:
        self._wv, self._outputs, self.index_to_key = wv, outputs, wv.index_to_key

    @classmethod
    def load(cls, path: FilePath, *, mmap: Any = None) -> Recommender:
        """Open a file. It runs no code and checks all sizes.

        Parameters
        ----------
        path : str or os.PathLike
            A local file.
        mmap : {None, "r"}
            As for `SDKeyedVectors.load_safetensors`.

        Returns
        -------
        Recommender
            The recommender, which needs no model.
        """
        words, outputs = files.read(path, is_mapped(mmap))
        return cls(SDKeyedVectors._from_contents(words), outputs)

    def recommend(
        self, baskets: Sentences, topn: int = 10, *, candidates: Iterable[Any] | None = None,
        exclude: Sentences | None = None, popularity: float = 1,
    ) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
        """The keys that most likely belong with each of many baskets.

        Parameters
        ----------
        baskets, topn, candidates, exclude, popularity
            As for `SDWord2Vec.recommend`.

        Returns
        -------
        indices, scores : numpy.ndarray of shape (n, topn)
            Indices into `index_to_key`, the likeliest first, and their scores, as from `SDWord2Vec.recommend`.
        """
        check(topn=topn, popularity=popularity)
        lookup = self._wv._searched()
        return ranking.recommend(lookup, self._outputs, baskets, int(topn), candidates, popularity, exclude)
