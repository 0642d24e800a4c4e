"""word2vec that learns how many dimensions each word needs."""

from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from ._analysis import DimDistribution, DimMode
from .fasttext import SDFastText
from .keyedvectors import SDFastTextKeyedVectors, SDKeyedVectors
from .word2vec import SDWord2Vec

if TYPE_CHECKING:
    from .categorical import SDCategoricalEncoder as SDCategoricalEncoder

# The encoder is left out, so that `import *` works without scikit-learn.
__all__ = ["DimDistribution", "DimMode", "SDFastText", "SDFastTextKeyedVectors", "SDKeyedVectors", "SDWord2Vec"]
__version__ = version("sdgensim")


def __getattr__(name: str) -> Any:
    if name == "SDCategoricalEncoder":
        from .categorical import SDCategoricalEncoder

        return SDCategoricalEncoder
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
