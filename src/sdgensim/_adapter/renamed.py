"""The names of gensim 3, which many tutorials still show. Each is an error that gives today's name."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])

ARGUMENTS = {"size": "vector_size", "iter": "epochs", "sentences": "corpus_iterable"}
OF_VECTORS = {
    "vocab": "key_to_index",
    "index2word": "index_to_key",
    "syn0": "vectors",
    "syn0norm": "get_normed_vectors()",
    "accuracy": "evaluate_word_analogies",
}
MOVED_TO_VECTORS = (
    *("most_similar", "most_similar_cosmul", "similarity", "n_similarity", "doesnt_match", "wmdistance"),
    *("similar_by_word", "similar_by_vector", "evaluate_word_pairs", "save_word2vec_format"),
    "intersect_word2vec_format",
)
OF_MODELS = {"iter": "epochs", "size": "vector_size"} | {
    old: f"wv.{OF_VECTORS.get(old, old)}" for old in (*OF_VECTORS, *MOVED_TO_VECTORS)
}


def refusing_old_arguments(*names: str) -> Callable[[Method], Method]:
    def decorate(method: Method) -> Method:
        @wraps(method)
        def checked(*arguments: Any, **named: Any) -> Any:
            for old in filter(named.__contains__, names):
                raise TypeError(f"`{old}` is the name in gensim 3; pass `{ARGUMENTS[old]}` in its place")
            return method(*arguments, **named)

        return cast(Method, checked)

    return decorate


def refuse_attribute(owner: str, old: str, new: str) -> NoReturn:
    raise AttributeError(f"`{owner}.{old}` is the name in gensim 3; use `{owner}.{new}`")


class OldAttribute:
    """An attribute of vectors that refuses to be read. `__getattr__` would slow every look-up of a vector."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type | None = None) -> "OldAttribute":
        if instance is None:
            return self
        refuse_attribute("wv", self.name, OF_VECTORS[self.name])
