"""Time and peak memory of SDCategoricalEncoder on made-up tables: one of a million rows, and ever wider ones."""

import argparse
import time
import timeit

import numpy as np
import pandas as pd
from measure import peak_megabytes
from report import Report, add_page_option

from sdgensim import SDCategoricalEncoder, SDKeyedVectors


def made_up_table(n_rows: int = 1_000_000) -> pd.DataFrame:
    """Shops and cities lean towards the customers of their own region."""
    random = np.random.default_rng(0)
    customer = random.integers(90_000, size=n_rows)
    region = np.where(random.random(n_rows) < 0.8, customer % 100, random.integers(100, size=n_rows))
    shop, city = (region + 100 * random.integers(n, size=n_rows) for n in (90, 10))
    return pd.DataFrame({"customer": customer, "shop": shop, "city": city, "weekday": customer % 7}).astype(str)


def first_column(encoder: SDCategoricalEncoder, table: pd.DataFrame) -> SDKeyedVectors:
    distinct = table.drop_duplicates(table.columns[0])
    vectors = SDKeyedVectors(encoder.widths_[0])
    vectors.add_vectors(range(len(distinct)), encoder.transform(distinct)[:, : vectors.vector_size])
    return vectors


def seconds_to_fit(n_columns: int, n_rows: int = 3_000) -> float:
    """Each column is another noisy reading of a row's one hidden kind."""
    random = np.random.default_rng(0)
    cells = (random.integers(50, size=(n_rows, 1)) + random.integers(5, size=(n_rows, n_columns))) % 50
    return timeit.timeit(lambda: SDCategoricalEncoder(epochs=3).fit(pd.DataFrame(cells)), number=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_page_option(parser)
    page, table = parser.parse_args().page, made_up_table()
    started = time.perf_counter()
    encoder = SDCategoricalEncoder().fit(table)
    fit = f"{time.perf_counter() - started:.0f} s", f"{peak_megabytes():.0f} MB"
    started = time.perf_counter()
    encoder.transform(table)
    transform = f"{time.perf_counter() - started:.0f} s", f"{peak_megabytes():.0f} MB"
    one_row = f"{timeit.timeit(lambda: encoder.transform(table[:1]), number=100) * 10:.1f} ms"
    vectors = first_column(encoder, table)
    started = time.perf_counter()
    vectors.group_keys(1000)
    grouping = f"{time.perf_counter() - started:.0f} s"
    rows = [
        [f"`fit`, for {table.nunique().sum():,} values and {encoder.widths_.sum()} output columns", *fit],
        ["`transform`, dense", *transform],
        ["`transform` of one row", one_row, ""],
        ["`group_keys`, from 90,000 keys to 1,000 groups", grouping, ""],
    ]
    Report(page, "table").table("large", ["Step", "Time ↓", "Peak memory ↓"], rows)
    rows = [[f"{n_columns:,}", f"{seconds_to_fit(n_columns):.1f} s"] for n_columns in (10, 100, 1000)]
    Report(page, "table").table("wide", ["Columns", "Time to fit ↓"], rows)
