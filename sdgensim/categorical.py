"""Learned-size embeddings for the columns of a table, as a scikit-learn transformer."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

try:
    from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
    from sklearn.utils import check_random_state
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("SDCategoricalEncoder needs scikit-learn: install it, or sdgensim's `sklearn` extra") from error

from ._base.settings import check
from ._encoder.tables import UNKNOWN, Categories, as_table, column_values
from ._gensim.saving import FORMAT_VERSION, check_format_version
from ._store.ragged import RaggedRows
from .keyedvectors import SDKeyedVectors
from .word2vec import SDWord2Vec

__all__ = ["SDCategoricalEncoder"]

# By default a small table gets more passes, so that about this many cells are trained in all.
CELLS_TO_TRAIN, FEWEST_EPOCHS, MOST_EPOCHS = 3_000_000, 3, 30


class SDCategoricalEncoder(TransformerMixin, BaseEstimator):
    """Encode each categorical value as a vector of learned length, from the values that share its rows.

    There is no target and no size to choose. Missing values (None, NaN, NaT, `pandas.NA`) are together
    one value of their column. A value that `fit` did not see gets the vector of its column's rare
    values or, if none was rare, zeros (group -1 with `n_groups`).

    Parameters
    ----------
    min_frequency : int or float, optional
        As in `OneHotEncoder`: values with a lower count, or share of the rows, are rare. The rare
        values of a column share one trained vector.
    max_categories : int, optional
        As in `OneHotEncoder`: the most vectors for one column, that of the rare values included.
    sparse_output : bool
        Return a CSR matrix that stores only each value's own dimensions.
    n_groups : int, optional
        Merge each column's values into at most this many groups of similar ones, and output one
        group number a column in place of vectors.
    min_gain : float
        The size-for-quality dial, as in `SDWord2Vec`: a larger one gives narrower columns.
    epochs : int, optional
        Passes over the table. By default from 3 for a large table to 30 for a small one.
    workers : int
        Training threads. Only with 1 does `random_state` repeat a fit exactly.
    random_state : int, RandomState or None
        Seeds the training and the grouping.

    Attributes
    ----------
    widths_ : numpy.ndarray
        The number of output columns of each input column.
    lengths_ : list of dict
        For each column, the length of each value's vector. Missing values are under None.
    epochs_ : int
        The number of passes that `fit` made.
    """

    def __init__(
        self,
        *,
        min_frequency: float | None = None,
        max_categories: int | None = None,
        sparse_output: bool = False,
        n_groups: int | None = None,
        min_gain: float = 0.2,
        epochs: int | None = None,
        workers: int = 1,
        random_state: Any = 0,
    ) -> None:
        self.min_frequency = min_frequency
        self.max_categories = max_categories
        self.sparse_output = sparse_output
        self.n_groups = n_groups
        self.min_gain = min_gain
        self.epochs = epochs
        self.workers = workers
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> SDCategoricalEncoder:
        """Learn the vectors from a DataFrame or 2-D array of two or more columns. `y` is not used."""
        if self.n_groups is not None:
            check(n_groups=self.n_groups)
        table = as_table(X)
        if table.shape[1] < 2:
            raise ValueError(
                "the table has 1 feature(s), but a value is learned from the other columns of its rows, so one column "
                "alone has no context. Pass two or more columns together, or use OneHotEncoder or TargetEncoder"
            )
        random = check_random_state(self.random_state)
        columns, tokens, starts = [], np.empty(table.shape, np.int32), [0]
        for place in range(table.shape[1]):
            values = column_values(table, place)
            columns.append(Categories.learn(values, self.min_frequency, self.max_categories))
            tokens[:, place] = starts[-1] + columns[-1].look_up(values)
            starts.append(int(tokens[:, place].max()) + 1)
        automatic = int(np.clip(CELLS_TO_TRAIN // tokens.size, FEWEST_EPOCHS, MOST_EPOCHS))
        epochs = automatic if self.epochs is None else self.epochs
        wv = self._train(tokens, epochs, random)
        vectors = [_column_vectors(wv, range(start, end)) for start, end in pairwise(starts)]
        groups = None
        if self.n_groups is not None:
            groups = [each.group_keys(min(self.n_groups, len(each)), seed=random.randint(2**31)) for each in vectors]

        validate_data(self, table, skip_check_array=True)
        # Plain containers and public classes only: these are what a pickle holds.
        self._numbers, self._rare = [column.numbers for column in columns], [column.rare for column in columns]
        self._vectors, self._groups, self.epochs_ = vectors, groups, epochs
        self.widths_ = np.array([each.vector_size if groups is None else 1 for each in vectors])
        return self

    @property
    def lengths_(self) -> list[dict[Any, int]]:
        check_is_fitted(self)
        return [
            dict(zip(numbers, vectors.lengths[list(numbers.values())].tolist(), strict=True))
            for numbers, vectors in zip(self._numbers, self._vectors, strict=True)
        ]

    def transform(self, X: Any) -> Any:
        """Look up each cell's vector, or its group, and set the columns side by side as float32."""
        check_is_fitted(self)
        table = as_table(X)
        validate_data(self, table, reset=False, skip_check_array=True)
        blocks = (self._encode(table, place) for place in range(table.shape[1]))
        if self.sparse_output:
            parts = [rows.to_sparse(width) for rows, width in zip(blocks, self.widths_, strict=True)]
            return sparse.csr_matrix(sparse.hstack(parts, format="csr"))
        result = np.empty((len(table), self.widths_.sum()), np.float32)
        for rows, width, end in zip(blocks, self.widths_, self.widths_.cumsum(), strict=True):
            for which, matrix in rows.batches(width):
                result[which, end - width : end] = matrix
        return result

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """`city_0`, `city_1` and so on for a column `city`; with `n_groups`, `city_group`."""
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        if self._groups is not None:
            return np.array([f"{name}_group" for name in names], object)
        return np.array([f"{name}_{j}" for name, n in zip(names, self.widths_, strict=True) for j in range(n)], object)

    def _train(self, tokens: np.ndarray, epochs: int, random: np.random.RandomState) -> SDKeyedVectors:
        model = SDWord2Vec(
            sg=0,  # a row's other cells predict each cell together
            alpha=0.05,
            window=tokens.shape[1],
            shrink_windows=False,
            sample=0,  # subsampling would throw away most of a small column
            min_count=1,
            initial_size=4,
            dim_step=4,
            dim_penalty=1.012,  # columns tell far more about each other than words do, and would grow wide
            min_gain=self.min_gain,
            regularization=0,  # it takes a value to be like its contexts, which here are other columns'
            epochs=epochs,
            workers=self.workers,
            seed=random.randint(2**31),
        )
        model.build_vocab_from_freq(dict(enumerate(np.bincount(tokens.ravel()).tolist())))
        # Tables often come sorted, and the last rows would then have the last word.
        model.train(tokens[random.permutation(len(tokens))], total_examples=len(tokens), epochs=model.epochs)
        return model.wv

    def _encode(self, table: Any, place: int) -> RaggedRows:
        numbers = Categories(self._numbers[place], self._rare[place]).look_up(column_values(table, place))
        if self._groups is not None:
            groups = np.where(numbers == UNKNOWN, UNKNOWN, self._groups[place][numbers])
            return RaggedRows(groups.astype(np.float32), np.ones(len(groups)))
        return self._vectors[place]._rows.select(numbers, limit=np.where(numbers == UNKNOWN, 0, self.widths_[place]))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format_version(state.pop("format_version", None))
        super().__setstate__(state)


def _column_vectors(wv: SDKeyedVectors, tokens: range) -> SDKeyedVectors:
    """One column's vectors, in no more dimensions than they need."""
    rows = wv._rows.select(np.array([wv.key_to_index[token] for token in tokens])).packed()
    if len(rows) < rows.longest:
        # n vectors span n dimensions at most. QR turns them into those, keeping all their inner products.
        rows = RaggedRows.from_matrix(np.linalg.qr(rows.padded(rows.longest).T).R.T)
    return SDKeyedVectors._assemble(range(len(rows)), rows, rows.longest, {})
