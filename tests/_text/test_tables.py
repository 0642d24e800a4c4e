import gzip
import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from sdgensim._text.delimited import Dialect
from sdgensim._text.documents import Documents, refuse_tables
from sdgensim._text.listing import files_at

ROWS = [("a1", 'Fire, "big" fire;\nand smoke'), ("2", "x" * 200_000 + " y"), ("ü", "Plain\ttext")]
TABLE = pd.DataFrame({"url": "https://x", "id": [row[0] for row in ROWS], "text": [row[1] for row in ROWS]})
CSV, JSON_LINES = TABLE.to_csv(index=False), TABLE.to_json(orient="records", lines=True)
FILES = {
    "plain.csv": CSV.encode(),
    "with-index.csv": TABLE.to_csv().encode(),
    "excel.csv": TABLE.to_csv(index=False, sep=";", lineterminator="\r\n").encode("utf-8-sig"),
    "titled.csv": f"Our texts, 2020\n\n{CSV.replace('id,text', 'ID, Text ', 1)},,\n\n".encode(),
    "tabs.tsv.gz": gzip.compress(TABLE.to_csv(index=False, sep="\t").encode()),
    "lines.jsonl": f"\n{JSON_LINES}\n".encode(),
    "unnamed-json": JSON_LINES.encode(),
    "unnamed-parquet": TABLE.to_parquet(),
}


def as_parquet(columns):
    parquet.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def read(tmp_path, content, columns=("text",), id_column="id", name="table", **dialect):
    (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(Documents([str(path)], columns, id_column, dialect=Dialect(**dialect)).texts())


def texts(tmp_path, content, column="text", **options):
    return [text for _, text in read(tmp_path, content, [column], None, **options)]


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_rows_and_needs_a_column(tmp_path, name):
    assert read(tmp_path, FILES[name], name=name) == ROWS
    with pytest.raises(ValueError, match=r"(?i)'url', 'id', 'text'; name the text's"):
        refuse_tables([str(tmp_path / name)], Dialect())
    with pytest.raises(ValueError, match=r"no column 'body'; its columns are .*'url'"):
        read(tmp_path, FILES[name], ["body"], name=name)


def test_plain_text_is_no_table_even_in_a_tsv_file(tmp_path):
    for text in ["n1\tn2\tn3\nn2\tn4\tn1\n", "The fire spread to the north, and then it stopped\nSo it goes\n", ""]:
        (tmp_path / "walks.tsv").write_text(text)
        refuse_tables([str(tmp_path / "walks.tsv")], Dialect())
        assert [text for _, text in read(tmp_path, text, (), None)] == text.splitlines()


def test_columns_are_joined_and_cells_may_be_tokens_or_have_stray_quotes(tmp_path):
    records = [{"title": "A", "text": "b"}, {"title": None, "text": 12}, {"text": ["New York", 7]}]
    found = read(tmp_path, "\n".join(map(json.dumps, records)), ["title", "text"], None)
    assert [text for _, text in found] == ["A b", "12", ["New York", 7]]
    assert read(tmp_path, 'id\ttext\n1\t"Go" he said\n2\t5" nail\n') == [("1", '"Go" he said'), ("2", '5" nail')]
    assert read(tmp_path, 'text\nOne, two\n"Three,\nfour"\n', id_column=None) == [
        (None, "One, two"),
        (None, "Three,\nfour"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,text\n1,a\n2\n", "row 3 .* has no 'text'"),
        ("id,text\n,a\n", "row 2 .* has no 'id'"),
        ("id,text\n1,a, b\n", "line 2 .* 3 cells"),
        ('id,text\n1,"a\n2,b\n', "line 2 .* unclosed quote"),
        ("id,text,text\n1,a,b\n", "2 columns called"),
        ('{"id": 1, "text": null}', "row 1 .* has no 'text'"),
        ('{"id": 1, "text": {"a": 1}}', "neither text nor"),
        ('{"id": 1, "text": "a"}\n{"id": 2, "te', "line 2 .* not a JSON object"),
        ('[{"id": 1, "text": "a"}]', "JSON array"),
        ("id,text\n1,café\n".encode("latin-1"), "not UTF-8"),
        ("id,text\n1,a b c d e\n".encode("utf-16"), "UTF-16"),
        (FILES["unnamed-parquet"][:-9], "cut off"),
        ("id,text,year\n1,a text with\na break,2020\n", "line 2 has 2 cells, and the header has 3"),
        ("text\tid\tyear\nx\t0\t1\na text with\na break\t1\t2020\n", "line 3 has 1 cells"),
        ("id,text,note\n1,a,with\na break\n", "line 3 has 1 cells"),
        ('{"id": 1, "text": NaN}', "row 1 .* has no 'text'"),
        ('{"id": NaN, "text": "a"}', "row 1 .* has no 'id'"),
        ('{"id": -Infinity, "text": "a"}', "row 1 .* has no 'id'"),
        (as_parquet({"id": [1.0, float("nan")], "text": ["a", "b"]}), "row 2 .* has no 'id'"),
    ],
    ids=range(19),
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, content)


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("cells", [["a", "", "c"], ["text", "Text, or not", 'a "b"'], ["1,5", "2,5"], ["", "a;b|c"]])
def test_what_pandas_writes_comes_back(tmp_path, separator, width, cells):
    table = pd.DataFrame({"text": ["first", *cells], "n": 1}).iloc[:, :width]
    assert texts(tmp_path, table.to_csv(index=False, sep=separator)) == ["first", *cells]


def test_stray_quotes_in_a_tsv_file_join_no_rows(tmp_path):
    unclosed = 'id\ttext\n1\t"Unclosed\n2\tplain\n'
    assert texts(tmp_path, unclosed) == ['"Unclosed', "plain"]
    with pytest.raises(ValueError, match=r"1 rows if quotes enclose cells, and 3 .*no_quotes"):
        texts(tmp_path, both := unclosed + '3\ta nail of 5"\n')
    assert texts(tmp_path, both, quotes=False) == ['"Unclosed', "plain", 'a nail of 5"']
    assert len(texts(tmp_path, both, quotes=True)) == 1
    assert texts(tmp_path, 'id,text\n1,"a\n2,b\n', quotes=False) == ['"a', "b"]


@pytest.mark.parametrize(
    "content",
    [
        "Reviews\nreviews\ngood\nbad\n",
        "Reviews\n\nreviews\ngood\nbad\n",
        "Reviews\nid,reviews\n1,good\n2,bad\n",
        "Reviews,\nid,reviews\n1,good\n2,bad\n",
        "Reviews, 2020\n\nid,reviews\n1,good\n2,bad\n",
        "What our customers say\nreviews\ngood\nbad\n",
        "Our report\nExported: 2020\nreviews\ngood\n  \nbad\n",
        "id;Reviews;;\n1;good;;\n;;;\n2;bad;;\n",
    ],
)
def test_a_title_is_no_header(tmp_path, content):
    assert texts(tmp_path, content, "reviews") == ["good", "bad"]


@pytest.mark.parametrize("content", ["id,kind\n1,image\n2,text\n3,sound\n", "kind\nimage\ntext\nsound\n"])
def test_nor_is_a_row_that_has_the_name_unless_the_user_says_so(tmp_path, content):
    with pytest.raises(ValueError, match=r"no column 'text'; its columns are .*'kind'.*header=3"):
        texts(tmp_path, content)
    assert texts(tmp_path, content, header=3) == ["sound"]
    with pytest.raises(ValueError, match="line 1 or 2"):
        texts(tmp_path, "text\nText\nmore\n")


def test_optional_fields_and_lists_of_sentences(tmp_path):
    records = [{"text": ["It was cold.", "We left."]}, {"title": "Later", "text": ["Yes.", "So we all went home"]}]
    found = read(tmp_path, "\n".join(map(json.dumps, records)), ["title", "text"], None)
    assert [text for _, text in found] == ["It was cold. We left.", "Later Yes. So we all went home"]


def test_a_parquet_folder_reads_as_in_pyarrow(tmp_path):
    TABLE.assign(year=[2020, 2020, 2021]).to_parquet(tmp_path, partition_cols=["year"])
    for name in ("_SUCCESS", "_metadata", "_common_metadata"):
        (tmp_path / name).touch()
    found = Documents(files_at(str(tmp_path)), ["text", "year"], "id").texts()
    assert list(found) == [(key, f"{text} {2020 + (key == 'ü')}") for key, text in ROWS]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_encoding_applies(tmp_path, encoding):
    for content in (CSV, TABLE.to_json(orient="records", lines=True, force_ascii=False)):
        assert read(tmp_path, content.encode(encoding), encoding=encoding) == ROWS
    with pytest.raises(ValueError, match="save it as CSV"):
        read(tmp_path, b"PK", name="book.xlsx")


def test_nan_in_json_is_passed_over_as_a_null_is(tmp_path):
    content = '{"title": NaN, "text": "a"}\n{"title": NaN, "text": ["b", NaN]}'
    assert [text for _, text in read(tmp_path, content, ["title", "text"], None)] == ["a", ["b"]]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1], [1, 2, 0]])
@pytest.mark.parametrize(
    "question", ["Q1\nYour age", "Q1\r\n\r\nYour age, or so", 'Q1\n"text"' + "\nmore" * 50], ids=len
)
@pytest.mark.parametrize("title", ["", "Our survey\n\n", '"Our\nsurvey"\n'], ids=len)
def test_the_header_is_a_record(tmp_path, separator, order, question, title):
    table = pd.DataFrame({"id": ["a", "b"], "text": ["one two", "three"], question: ["31", "45"]}).iloc[:, order]
    content = title + table.to_csv(index=False, sep=separator)
    for header in (None, title.count("\n") + 1):
        assert read(tmp_path, content, header=header) == [("a", "one two"), ("b", "three")]
    assert texts(tmp_path, content, " ".join(question.split())) == ["31", "45"]


def test_also_in_a_file_of_baskets(tmp_path):
    found = read(tmp_path, '"First\nitem",Second\na,b\n', (), None, separator=",", header=1)
    assert found == [(None, ["a", "b"])]


@pytest.mark.parametrize(
    ("cell", "items"),
    [
        ("['green tea', 'plum jam']", ["green tea", "plum jam"]),
        ("['green tea' 'plum jam'\n 'b']", ["green tea", "plum jam", "b"]),
        (r"""("ben's", 'a, [b]', 'caf\xe9', nan)""", ["ben's", "a, [b]", "café"]),
        (json.dumps(["tea", "😍", None]), ["tea", "😍"]),
        ("[np.str_('tea'), np.int64(7)]", ["tea", "7"]),
        ("[ 7. 12.]", ["7", "12"]),
        ("[['a'], ['b', 'c']]", ["a", "b", "c"]),
        ("[green tea, ben's jam]", ["green tea", "ben's jam"]),
        ('{tea,"plum jam"}', ["tea", "plum jam"]),
    ],
)
def test_a_list_that_is_spelt_out_in_a_cell(tmp_path, cell, items):
    assert texts(tmp_path, pd.DataFrame({"text": [cell, "[]", ""]}).to_csv()) == [items, [], []]


def test_text_in_brackets_is_no_list_and_a_shortened_list_is_refused(tmp_path):
    for cells in (["[deleted]", "[removed]"], ["[1, 2]", "Plain text"], ["(Cheers, laughter)"]):
        assert texts(tmp_path, pd.DataFrame({"text": cells}).to_csv()) == cells
    with pytest.raises(ValueError, match=r"row 3 .* not a whole list"):
        texts(tmp_path, "id,text\n1,[1 2]\n2,[1 2 ... 9]\n")


@pytest.mark.parametrize("separator", [",", "\t"])
def test_sparks_escapes_and_a_standard_file_with_backslashes(tmp_path, separator):
    spark = 'id;text\n1;"He said \\"go\\"\nat 5\\""\n2;C:\\dir\n3;"\\"C:\\\\"\n'.replace(";", separator)
    assert texts(tmp_path, spark) == ['He said "go"\nat 5"', "C:\\dir", '"C:\\']
    cells = ['say \\"hi\\"', f"a{separator} C:\\"]
    assert texts(tmp_path, pd.DataFrame({"text": cells}).to_csv(sep=separator)) == cells


def test_the_id_may_be_pandas_range_index(tmp_path):
    table = pd.DataFrame({"text": ["a", "b"]}, pd.RangeIndex(10, 14, 2, name="id"))
    assert read(tmp_path, table.to_parquet()) == [("10", "a"), ("12", "b")]


def test_a_parquet_file_is_streamed(tmp_path):
    cells = [bytes(row).hex() for row in np.random.default_rng(0).integers(256, size=(40_000, 200), dtype=np.uint8)]
    parquet.write_table(pa.table({"text": cells}), path := tmp_path / "large", row_group_size=2000)
    before = pa.total_allocated_bytes()
    most = max(pa.total_allocated_bytes() for _ in Documents([str(path)], ["text"]))
    assert most - before < path.stat().st_size / 3
