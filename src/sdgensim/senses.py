"""The senses of words, as `SDKeyedVectors.induce_senses` finds them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from html import escape
from typing import Any

import numpy as np

from ._base.files import is_mapped
from ._base.printing import printable
from ._base.types import FilePath
from ._search.lookup import normalized
from ._search.neighbours import highest
from ._senses import files
from ._senses.inventory import Inventory, in_pieces
from ._store.contents import Contents
from ._store.ragged import RaggedRows
from ._store.view import View
from ._text.corpus import check_key_types, check_not_string
from ._uses.contexts import ContextSpace
from .keyedvectors import SDKeyedVectors

__all__ = ["Sense", "WordSenses"]

N_NEIGHBOURS = 6
WORDS_AT_ONCE = 2048


@dataclass(frozen=True)
class Sense:
    """One sense of a word.

    Attributes
    ----------
    key : str
        Its key in `WordSenses.vectors`, such as "race#1". The commonest sense has the number 0.
    share : float
        The share of the word's uses that have this sense.
    neighbours : list of (key, float)
        The nearest words, with their cosines.
    contexts : list of key
        The words that stand near this sense far more often than chance would have it.
    example : list of key
        A typical use from the corpus, with up to ten words on each side. It is empty if the corpus had none, or if
        the senses were saved without their examples.
    """

    key: str
    share: float
    neighbours: list[tuple[Any, float]]
    contexts: list[Any]
    example: list[Any]


class SenseList(list[Sense]):
    """A list that prints as a table."""

    def _cells(self) -> Iterator[tuple[str, ...]]:
        for sense in self:
            lists = [key for key, _ in sense.neighbours], sense.contexts
            cells = sense.key, f"{sense.share:.0%}", *(", ".join(map(str, keys)) for keys in lists)
            yield tuple(map(printable, (*cells, " ".join(map(str, sense.example)))))

    def __repr__(self) -> str:
        layout = "{} ({})\n  neighbours: {}\n  contexts:   {}"
        return "\n".join(layout.format(*cells) + (use and f"\n  example:    {use}") for *cells, use in self._cells())

    def _repr_html_(self) -> str:
        header = "".join(f"<th>{name}</th>" for name in ("Sense", "Share", "Neighbours", "Contexts", "Example"))
        rows = (
            "".join(f'<td style="text-align: left">{escape(cell)}</td>' for cell in cells) for cells in self._cells()
        )
        # The classes keep a notebook from reading "$5 or $6" as a formula.
        return f'<table class="tex2jax_ignore mathjax_ignore"><tr>{"</tr><tr>".join([header, *rows])}</tr></table>'


class WordSenses(Mapping[Any, list[Sense]]):
    """The senses of every word. `SDKeyedVectors.induce_senses` makes one, and `load` opens a saved one.

    It is a read-only mapping from each word to its list of `Sense`, the commonest first, and that list prints as a
    table. It has its own copy of the word vectors.

    Examples
    --------
    >>> senses = wv.induce_senses(sentences)
    >>> senses["fire"][0].key
    'fire#0'
    >>> senses.disambiguate(["fire", "no-such-word"]).tolist()
    [0, -1]
    """

    def __init__(self, words: Contents, inventory: Inventory) -> None:
        self._words, self._numbers, self._inventory = words, words.numbers(), inventory
        self._view = View(words.rows, words.width)

    __eq__, __hash__ = object.__eq__, object.__hash__  # a mapping's own would look up every word

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._words.keys)

    def __contains__(self, word: Any) -> bool:
        return word in self._numbers

    def __repr__(self) -> str:
        return f"WordSenses<{len(self):,} words, {np.count_nonzero(self.n_senses > 1):,} with several senses>"

    def __getitem__(self, word: Any) -> list[Sense]:
        if word not in self:
            check_key_types([word], self._numbers)
            raise KeyError(f"Key '{word}' not present")
        inventory, keys, row = self._inventory, self._words.keys, np.array([self._numbers[word]])
        vectors, found = inventory.sense_rows(self._view, row).padded(self._view.width), SenseList()
        for number, sense in enumerate(inventory.senses_of(row)[0]):
            cosines = self._view.cosines(normalized(vectors[number]))
            neighbours = [(keys[i], float(cosines[i])) for i in highest(cosines, N_NEIGHBOURS + 1) if i != row[0]]
            contexts, example = (
                [keys[i] for i in rows[sense] if i >= 0] for rows in (inventory.typical, inventory.examples)
            )
            found.append(
                Sense(
                    self._key(word, number),
                    float(inventory.shares[sense]),
                    neighbours[:N_NEIGHBOURS],
                    contexts,
                    example,
                )
            )
        return found

    @property
    def n_senses(self) -> np.ndarray:
        """The number of senses of every word, in the order of the vectors' `index_to_key`."""
        return np.diff(self._inventory.starts)

    @cached_property
    def vectors(self) -> SDKeyedVectors:
        """An `SDKeyedVectors` with keys such as "race#1". A word with one sense keeps its own vector."""
        batches = np.array_split(np.arange(len(self)), len(self) // WORDS_AT_ONCE + 1)
        values = np.concatenate([self._inventory.sense_rows(self._view, words).values for words in batches])
        rows = RaggedRows.from_flat(values, np.repeat(self._view.rows.lengths, self.n_senses))
        keys = [
            self._key(word, n) for word, size in zip(self, self.n_senses.tolist(), strict=True) for n in range(size)
        ]
        counts = np.repeat(self._words.attributes.get("count", np.ones(len(self))), self.n_senses)
        counts = np.ceil(counts * self._inventory.shares).astype(np.int64)
        return SDKeyedVectors._from_contents(Contents(keys, rows, self._view.width, {"count": counts}))

    def disambiguate(self, tokens: Iterable[Any]) -> np.ndarray:
        """The sense of each token of a sentence.

        Parameters
        ----------
        tokens : list of keys
            One sentence.

        Returns
        -------
        numpy.ndarray of int
            For each token, its sense's place in `senses[token]`, or -1 for an unknown word.
        """
        return in_pieces(partial(self._inventory.disambiguated, self._view), self._rows_of(tokens))

    def in_context(self, tokens: Iterable[Any]) -> np.ndarray:
        """A vector for each token of a sentence: its word's, moved towards the senses that its context suggests.

        Parameters
        ----------
        tokens : list of keys
            One sentence.

        Returns
        -------
        numpy.ndarray of float32, of shape (len(tokens), vector_size)
            With zeros for an unknown word.
        """
        return in_pieces(partial(self._inventory.in_context, self._view), self._rows_of(tokens))

    def save(self, path: FilePath, *, examples: bool = False) -> None:
        """Write the senses and the word vectors to one safetensors file, which holds no pickle.

        Parameters
        ----------
        path : str or os.PathLike
            Where to save. Even after a crash, the path holds either the earlier file or the whole new one.
        examples : bool
            Store each sense's example too. Those are passages of the corpus, and a pickle never has them.
        """
        files.write(path, self._words, self._arrays(examples))

    @classmethod
    def load(cls, path: FilePath, *, mmap: Any = None) -> WordSenses:
        """Open what `save` wrote. It runs no code and checks all sizes.

        Parameters
        ----------
        path : str or os.PathLike
            A local file.
        mmap : {None, "r"}
            As for `SDKeyedVectors.load_safetensors`.

        Returns
        -------
        WordSenses
            The saved senses.
        """
        words, arrays = files.read(path, is_mapped(mmap))
        return cls(words, _inventory_of(arrays))

    def __getstate__(self) -> dict[str, Any]:
        words = SDKeyedVectors._from_contents(self._words)
        return {"words": words, "arrays": self._arrays(False), "format_version": files.FORMAT.version}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format_version"] > files.FORMAT.version:
            raise ValueError("these senses are from a newer sdgensim; upgrade it")
        WordSenses.__init__(self, state["words"]._contents(), _inventory_of(state["arrays"]))

    def __deepcopy__(self, _: Any = None) -> WordSenses:
        return self  # it is read-only

    __copy__ = __deepcopy__

    def _arrays(self, examples: bool) -> dict[str, np.ndarray]:
        arrays = self._inventory._asdict()
        arrays["examples"] = arrays["examples"][:, : None if examples else 0].copy()
        return arrays.pop("space")._asdict() | arrays

    def _key(self, word: Any, number: int) -> str:
        is_spelt_like_another = not isinstance(word, str) and str(word) in self
        return f"<{word}>#{number}" if is_spelt_like_another else f"{word}#{number}"

    def _rows_of(self, tokens: Iterable[Any]) -> np.ndarray:
        check_not_string(tokens)
        check_key_types(tokens := list(tokens), self._numbers)
        return np.array([self._numbers.get(token, -1) for token in tokens], np.intp)


def _inventory_of(arrays: dict[str, np.ndarray]) -> Inventory:
    space = ContextSpace(*(arrays[name] for name in ContextSpace._fields))
    return Inventory(space, *(arrays[name] for name in Inventory._fields[1:]))
