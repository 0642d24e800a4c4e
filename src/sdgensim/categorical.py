"""Learned-size embeddings for the columns of a table, as a scikit-learn transformer."""

from __future__ import annotations

from typing import Any

import numpy as np

try:
    import narwhals  # noqa: F401
    from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
    from sklearn.utils import check_random_state
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "SDCategoricalEncoder needs scikit-learn and narwhals: install them, or sdgensim's `sklearn` extra"
    ) from error

from ._base.settings import check
from ._categories import columns
from ._categories.tables import Categories, Table
from ._categories.training import train_cells
from ._formats import records
from ._search.grouping import grouped
from ._store.contents import Contents
from .keyedvectors import SDKeyedVectors

__all__ = ["SDCategoricalEncoder"]


class SDCategoricalEncoder(TransformerMixin, BaseEstimator):
    """Encode each categorical value as a vector of learned length, from the values that share its rows.

    There is no target and no size to choose. Missing values (None, NaN, NaT, `pandas.NA`) are together
    one value of their column. A value that `fit` did not see gets the vector of its column's rare
    values or, if none was rare, zeros (group -1 with `n_groups`). A value that has only changed its type, such as
    "10001" for 10001, is matched. A column whose new type leaves no match at all is refused.

    Parameters
    ----------
    min_frequency : int or float, optional
        As in `OneHotEncoder`: values with a lower count, or share of the rows, are rare. The rare
        values of a column share one trained vector.
    max_categories : int, optional
        As in `OneHotEncoder`: the most vectors for one column, that of the rare values included.
    sparse_output : bool
        Return a CSR matrix that stores only each value's own dimensions, or a CSR array if scikit-learn's
        `sparse_interface` asks for that.
    n_groups : int, optional
        Merge each column's values into at most this many groups of similar ones, and output one
        group number a column in place of vectors.
    min_gain : float
        The trade-off between size and quality, as in `SDWord2Vec`. A larger value gives fewer output columns.
    epochs : int, optional
        The number of passes over the table. By default it ranges from 3 for a large table to 30 for a small one.
    workers : int
        The number of training threads. `random_state` repeats a fit exactly only with 1.
    random_state : int, RandomState or None
        The seed for training and for grouping.

    Attributes
    ----------
    widths_ : numpy.ndarray
        The number of output columns of each input column.
    lengths_ : list of dict
        For each column, the length of each value's vector. Missing values are under None.
    epochs_ : int
        The number of passes that `fit` made.

    Examples
    --------
    >>> table = [["paris", "france"], ["lyon", "france"], ["rome", "italy"]] * 10
    >>> encoder = SDCategoricalEncoder().fit(table)
    >>> encoder.transform(table).shape == (30, encoder.widths_.sum())
    True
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
        """Learn the values' vectors from a data frame or an array of two or more categorical columns."""
        if self.n_groups is not None:
            check(n_groups=self.n_groups)
        table = Table(X)
        if table.shape[1] < 2:
            raise ValueError(
                "the table has 1 feature(s), but a value is learned from the other columns of its rows, so one column "
                "alone has no context. Pass two or more columns together, or use OneHotEncoder or TargetEncoder"
            )
        random = check_random_state(self.random_state)
        pruning = self.min_frequency, self.max_categories
        categories = [Categories.learn(table.values(place), *pruning) for place in range(table.shape[1])]
        tokens, ranges = columns.as_sentences(table, categories)
        epochs = columns.automatic_epochs(tokens.size) if self.epochs is None else self.epochs
        trained = train_cells(tokens, self.min_gain, epochs, self.workers, random)
        fitted = []
        for column, own_tokens in zip(categories, ranges, strict=True):
            rows = columns.narrowed(trained.select(np.array(own_tokens)))
            groups = None
            if self.n_groups is not None:
                groups = grouped(rows, min(int(self.n_groups), len(rows)), random.randint(2**31))
            fitted.append(columns.Column(column, rows, groups))

        validate_data(self, table.for_sklearn, skip_check_array=True)
        self._columns, self.epochs_, self.widths_ = fitted, epochs, np.array([column.width for column in fitted])
        return self

    @property
    def lengths_(self) -> list[dict[Any, int]]:
        check_is_fitted(self)
        return [column.lengths() for column in self._columns]

    def transform(self, X: Any) -> Any:
        """The cells' vectors side by side, or their groups, as float32."""
        check_is_fitted(self)
        table = Table(X)
        validate_data(self, table.for_sklearn, reset=False, skip_check_array=True)
        for place, name in enumerate(getattr(self, "feature_names_in_", range(table.shape[1]))):
            self._columns[place].categories.check_types(table.values(place), name)
        return (columns.sparse_side_by_side if self.sparse_output else columns.side_by_side)(table, self._columns)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """`city_0`, `city_1` and so on for a column `city`; with `n_groups`, `city_group`."""
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        if self._columns[0].groups is not None:
            return np.array([f"{name}_group" for name in names], object)
        return np.array([f"{name}_{j}" for name, n in zip(names, self.widths_, strict=True) for j in range(n)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def __getstate__(self) -> records.Record:
        attributes = dict(super().__getstate__())
        saved = [
            {
                "numbers": categories.numbers,
                "rare": categories.rare,
                "vectors": SDKeyedVectors._from_contents(Contents(range(len(rows)), rows, rows.longest, {})),
                "groups": groups,
            }
            for categories, rows, groups in attributes.pop("_columns", [])
        ]
        random_state = records.plain_generator(attributes.pop("random_state"))
        return records.ENCODER.record(attributes, {}, columns=saved, random_state=random_state)

    def __setstate__(self, state: records.Record) -> None:
        record = records.ENCODER.upgraded(state)
        super().__setstate__(records.ENCODER.attributes(record))
        self.random_state = records.restored_generator(record["random_state"])
        if saved := record["columns"]:
            self._columns = [
                columns.Column(Categories(each["numbers"], each["rare"]), each["vectors"]._store.rows, each["groups"])
                for each in saved
            ]
