"""word2vec that learns how many dimensions a corpus needs."""

import sys
from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from . import _kernels  # noqa: F401  first, since it explains an import from an unbuilt source folder

# isort: split
from . import _dimensions
from ._dimensions import DimDistribution, DimMode
from ._text.raw import tokenize
from ._train.width_curve import WidthCurve
from .fasttext import SDFastText
from .fasttext_vectors import SDFastTextKeyedVectors
from .keyedvectors import SDKeyedVectors
from .recommender import Recommender
from .senses import Sense, WordSenses
from .word2vec import SDWord2Vec

if TYPE_CHECKING:
    from .categorical import SDCategoricalEncoder as SDCategoricalEncoder
    from .vectorizer import SDTextVectorizer as SDTextVectorizer

__all__ = [
    "DimDistribution",
    "DimMode",
    "Recommender",
    "SDFastText",
    "SDFastTextKeyedVectors",
    "SDKeyedVectors",
    "SDWord2Vec",
    "Sense",
    "WidthCurve",
    "WordSenses",
    "tokenize",
]
__version__ = version("sdgensim")
sys.modules[f"{__name__}._analysis"] = _dimensions  # where earlier pickles look for its two records

# These are imported on first use, and left out of `__all__`, so that all else works without scikit-learn.
_TRANSFORMERS = {"SDCategoricalEncoder": ".categorical", "SDTextVectorizer": ".vectorizer"}


def __getattr__(name: str) -> Any:
    if name in _TRANSFORMERS:
        return getattr(import_module(_TRANSFORMERS[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
