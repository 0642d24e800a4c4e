import json
import pickle
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from corpora import FIXTURES
from scipy import sparse
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

from sdgensim import SDCategoricalEncoder
from sdgensim._categories.training import WIDEST_WINDOW, Windows
from sdgensim._formats import records


@pytest.fixture(scope="module")
def table():
    """200 cities in 10 regions; a shop and a carrier serve one region."""
    random = np.random.default_rng(0)
    city = (200 * random.random(3000) ** 2).astype(int)
    return pd.DataFrame(
        {
            "city": [f"c{number}" for number in city],
            "shop": city % 10 + 10 * random.integers(5, size=len(city)),
            "carrier": pd.Categorical(np.where(city % 10 < 5, "north", "south")),
        }
    )


def region(table):
    return table["shop"] % 10


def fitted(table, **settings):
    return SDCategoricalEncoder(epochs=10, **settings).fit(table)


@parametrize_with_checks([SDCategoricalEncoder(epochs=2)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_pipeline_predicts_from_one_encoded_column(table):
    encoded = make_column_transformer((SDCategoricalEncoder(), ["city", "shop"])).set_output(transform="pandas")
    cities = make_column_transformer(("passthrough", lambda frame: [name for name in frame if "city" in name]))
    assert cross_val_score(make_pipeline(encoded, cities, LogisticRegression()), table, region(table), cv=2).min() > 0.8


def test_widths_lengths_and_names_agree(table):
    encoder = fitted(table)
    assert encoder.widths_.tolist() == [max(lengths.values()) for lengths in encoder.lengths_]
    assert encoder.widths_[2] <= 2 < encoder.widths_[0] < 100
    frame = encoder.set_output(transform="pandas").transform(table[5:8])
    assert frame.shape == (3, encoder.widths_.sum())
    assert (frame.columns[0], frame.index[0]) == ("city_0", 5)


def test_lengths_do_not_depend_on_the_order_of_the_columns():
    shop = (600 * np.random.default_rng(0).random(3000) ** 3).astype(int)
    cells = np.column_stack([shop, shop % 180, shop % 7, np.arange(len(shop)) % 2])
    noise_last, noise_first = (fitted(cells[:, order]) for order in ([0, 1, 2, 3], [0, 3, 2, 1]))
    assert noise_last.widths_[0] == pytest.approx(noise_first.widths_[0], abs=4)
    assert len(set(noise_last.lengths_[0].values())) > 2


def test_sparse_output_stores_each_values_own_dimensions(table):
    encoder = fitted(table, sparse_output=True)
    matrix = encoder.transform(table)
    assert matrix.nnz == sum(
        lengths[value] for lengths, name in zip(encoder.lengths_, table, strict=True) for value in table[name]
    )
    assert np.array_equal(matrix.toarray(), encoder.set_params(sparse_output=False).transform(table))


@pytest.mark.parametrize("pruning", [{"min_frequency": 12}, {"min_frequency": 0.005}, {"max_categories": 20}], ids=str)
def test_rare_values_are_one_hots_and_share_a_vector_with_unseen_ones(table, pruning):
    rare = set(OneHotEncoder(**pruning).fit(table[["city"]]).infrequent_categories_[0])
    encoder, cities = fitted(table, **pruning), [*table["city"].unique(), "unseen"]
    vectors = encoder.transform(pd.DataFrame({"city": cities, "shop": 0, "carrier": "north"}))[:, : encoder.widths_[0]]
    assert vectors[-1].any()
    assert {city for city, vector in zip(cities, vectors, strict=True) if (vector == vectors[-1]).all()} == {
        *rare,
        "unseen",
    }


def test_unseen_values_are_zeros_and_missing_values_are_one_value():
    encoder = fitted([["a", 1], [None, 2], [np.nan, 2], ["b", 1]] * 20)
    rows = encoder.transform([[value, 1] for value in (None, np.nan, pd.NA, pd.NaT, "unseen")])[:, : encoder.widths_[0]]
    assert rows[0].any()
    assert (rows[:4] == rows[0]).all()
    assert not rows[4].any()


def test_values_are_told_apart_by_column_and_not_by_type(table):
    encoder = fitted(table)
    as_floats = table.astype({"shop": float, "carrier": object, "city": "category"})
    assert np.array_equal(encoder.transform(as_floats), encoder.transform(table))
    twice = fitted(np.array([["x", "x"], ["y", "z"], ["z", "y"], ["z", "x"]] * 20))
    first, second = np.split(twice.transform([["z", "z"]])[0], [twice.widths_[0]])
    assert not np.array_equal(first, second)


def test_groups_merge_the_cities_of_a_region(table):
    encoder = SDCategoricalEncoder(n_groups=10, epochs=30).fit(table)
    groups = encoder.transform(table)
    assert encoder.get_feature_names_out().tolist() == ["city_group", "shop_group", "carrier_group"]
    assert pd.crosstab(groups[:, 0], region(table)).max(axis=1).sum() > 0.95 * len(table)
    assert encoder.transform(table[:1].assign(city="unseen"))[0, 0] == -1


def test_clones_and_pickles_give_the_same_output(table, monkeypatch):
    encoder = fitted(table)
    for other in (clone(encoder).fit(table), pickle.loads(pickle.dumps(encoder))):
        assert np.array_equal(other.transform(table), encoder.transform(table))
    with monkeypatch.context() as patch:
        patch.setattr(records, "FORMAT_VERSION", 99)
        newer = pickle.dumps(encoder)
    with pytest.raises(ValueError, match="newer sdgensim"):
        pickle.loads(newer)


@pytest.mark.parametrize("version", range(1, records.FORMAT_VERSION + 1))
def test_encoders_of_every_format_always_load(version):
    """Never regenerate these files: they stand for what users have saved."""
    expected = json.loads((FIXTURES / f"format-{version}.encoders.json").read_text())
    encoders = pickle.loads((FIXTURES / f"format-{version}.encoders").read_bytes())
    assert [encoder.transform(expected["rows"]).tolist() for encoder in encoders] == expected["encoded"]
    assert encoders[0].get_params()["min_frequency"] == 20
    assert encoders[1].get_feature_names_out()[0] == "x0_group"


def test_one_column_has_no_context(table):
    with pytest.raises(ValueError, match="no context"):
        fitted(table[["city"]])


CELLS = {
    "id": [2**62 + number % 7 for number in range(120)],
    "size": [None if number % 5 == 0 else number % 3 for number in range(120)],
    "day": [None if number == 9 else date(2024, 1, 1 + number % 4) for number in range(120)],
    "wait": [timedelta(hours=number % 6) for number in range(120)],
}


def as_pandas(cells):
    return pd.DataFrame(cells).astype({"day": "datetime64[ns]"})


def as_rows(cells):
    days, waits = np.array(cells["day"], "M8[ns]"), np.array(cells["wait"], "m8[s]")
    return list(zip(cells["id"], cells["size"], days, waits, strict=True))


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize("container", [as_pandas, pl.DataFrame, pa.table, as_rows])
def test_a_value_is_the_same_in_every_container(container):
    encoder = fitted(container(CELLS))
    expected = encoder.transform(container(CELLS))
    assert [len(lengths) for lengths in encoder.lengths_] == [7, 4, 5, 6]
    assert all(block.any(axis=1).all() for block in np.split(expected, np.cumsum(encoder.widths_)[:-1], axis=1))
    for other in (as_pandas, pl.DataFrame, pa.table, as_rows):
        assert np.array_equal(encoder.transform(other(CELLS)), expected)


def test_polars_names_are_kept_and_checked():
    frame = pl.DataFrame(CELLS)
    encoder = fitted(frame).set_output(transform="polars")
    assert encoder.transform(frame).columns[0] == "id_0"
    with pytest.raises(ValueError, match="same order"):
        encoder.transform(frame.select("size", "id", "day", "wait"))
    with pytest.raises(TypeError, match="collect"):
        encoder.transform(frame.lazy())


def test_scikit_learns_configuration_is_followed(table):
    with config_context(transform_output="pandas"):
        assert fitted(table, min_frequency=5, n_groups=3).transform(table).columns[0] == "city_group"
    if "sparse_interface" in get_config():
        with config_context(sparse_interface="sparray"):
            assert isinstance(fitted(table, sparse_output=True).transform(table), sparse.csr_array)


def test_a_wide_table_is_trained_in_narrow_windows_that_mix_its_columns():
    tokens = np.arange(3 * 100).reshape(3, 100)
    windows = Windows(tokens, np.random.RandomState(0))
    first, second = list(windows), list(windows)
    assert len(first) == len(windows)
    assert max(map(len, first)) == windows.width <= WIDEST_WINDOW
    assert sorted(token for window in first for token in window) == list(range(300))
    assert all(len({token // 100 for token in window}) == 1 for window in first)
    assert first != second


def test_far_columns_of_a_wide_table_learn_from_each_other():
    random = np.random.default_rng(0)
    cells = random.integers(2, size=(4000, 40))
    cells[:, 0] = random.integers(40, size=len(cells))
    cells[:, -1] = cells[:, 0] % 4
    groups = fitted(cells, n_groups=4).transform(cells)[:, 0]
    assert pd.crosstab(groups, cells[:, -1]).max(axis=1).sum() > 0.8 * len(cells)


DAYS = [date(2024, 1, 1 + number) for number in range(3)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([10001, 10002, 7], ["10001", "10002", "7"]),
        ([10001, 10002, 7], ["10001.0", " 10002", "00007"]),
        ([1.5, 2.25, None], ["1.5", "2.25", "nan"]),
        ([True, False, None], ["True", "false", None]),
        (DAYS, [day.isoformat() for day in DAYS]),
        (["a", "b", "c"], [b"a", b"b", b"c"]),
        ([10001, "unknown", 7], ["10001", "unknown", "7"]),
    ],
    ids=str,
)
def test_a_value_is_matched_as_another_type(first, second):
    tables = [[[value, number] for number, value in enumerate(column)] * 9 for column in (first, second)]
    for seen, given in (tables, tables[::-1]):
        encoder = SDCategoricalEncoder().fit(seen)
        assert np.array_equal(encoder.transform(given), encoder.transform(seen))


@pytest.mark.parametrize(
    ("seen", "given"),
    [([10001, 10002], ["10,001", "10,002"]), (DAYS[:2], ["1/1/24", "2/1/24"]), (["07", "007"], [7, 7])],
)
def test_a_column_of_another_type_that_cannot_be_matched_is_refused_by_name(seen, given):
    encoder = SDCategoricalEncoder().fit(pd.DataFrame({"zip": seen * 9, "other": [0, 1] * 9}))
    with pytest.raises(TypeError, match=r"column 'zip'.*same type"):
        encoder.transform(pd.DataFrame({"zip": given, "other": [0, 1]}))


def test_texts_that_differ_stay_apart():
    encoder = SDCategoricalEncoder().fit([["7", 0], ["8", 1]] * 9)
    assert not encoder.transform([["007", 0]])[0, : encoder.widths_[0]].any()
