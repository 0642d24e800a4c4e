from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sdgensim import SDWord2Vec

MEALS = [["pasta", "green pesto", "Basil"], ["rice", "curry", "naan"], ["green tea", "plum jam", "scones"]]
LINES = pd.DataFrame([(order, item) for order in range(150) for item in MEALS[order % 3]], columns=["order", "product"])


def trained(run, arguments):
    run(f"train {arguments} --workers 1 -o m")
    return SDWord2Vec.load("m")


def test_rows_in_any_order_and_any_format_give_one_model_of_the_baskets(run):
    LINES.to_csv("sorted.csv", index=False)
    shuffled = LINES.sample(frac=1, random_state=0)
    shuffled.to_csv("indexed.csv", sep=";")
    shuffled.assign(price=1).to_parquet("wide.parquet")
    shuffled.to_json("lines.jsonl", orient="records", lines=True)
    model = trained(run, "sorted.csv --group-by order")
    [found], _ = model.recommend([["green tea", "scones"]], topn=1)
    assert (model.corpus_count, model.wv.index_to_key[found[0]]) == (150, "plum jam")
    for source in ("indexed.csv", "wide.parquet --column product", "lines.jsonl"):
        assert np.array_equal(trained(run, f"{source} --group-by Order").wv.vectors, model.wv.vectors)


def test_several_columns_make_a_group_and_an_update_takes_baskets_too(run):
    LINES.assign(day=LINES.order // 10, order=LINES.order % 10).to_csv("days.csv", index=False)
    assert trained(run, "days.csv --group-by order --group-by day --window 3").corpus_count == 150
    Path("new.csv").write_text("order,product\n" + "".join(f"{n},Basil\n{n},7.0\n{n},\n" for n in range(9)))
    model = trained(run, "new.csv --group-by order --update m")
    assert (model.window, model.wv.index_to_key[9:]) == (3, ["7"])


def test_bad_tables_of_items_get_their_cause(run):
    LINES.to_csv("a.csv", index=False)
    LINES.assign(price=1).to_csv("wide.csv", index=False)
    Path("gap.csv").write_text("order,product\n1,tea\n,jam\n")
    Path("null.csv").write_text("order,product\nNULL,tea\n")
    for arguments, cause in [
        ("a.csv", "--group-by"),
        ("a.csv --column product --no-raw --separator , --min-count 60", "--min-count"),
        ("wide.csv --group-by order", "'price'; name the items' with --column"),
        ("a.csv --group-by basket", "no column 'basket'"),
        ("gap.csv --group-by order", "row 3 of"),
        ("null.csv --group-by order", "has no 'order'"),
        ("a.csv --group-by order --raw", "leave out --raw"),
    ]:
        assert cause in run(f"train {arguments} -o m", 1)


@pytest.mark.parametrize("container", [list, tuple, np.array])
def test_a_csv_file_of_lists_as_pandas_writes_it(run, container):
    pd.DataFrame({"items": list(map(container, MEALS * 9))}).to_csv("lists.csv")
    assert set(trained(run, "lists.csv --column items").wv.index_to_key) == set(LINES["product"])
