import gzip
import json

import pandas as pd
import pytest

from sdgensim._text.documents import Documents, refuse_tables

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


def read(tmp_path, content, columns=("text",), id_column="id"):
    (path := tmp_path / "table").write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(Documents([str(path)], columns, id_column).texts())


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_rows_and_needs_a_column(tmp_path, name):
    assert read(tmp_path, FILES[name]) == ROWS
    (tmp_path / name).write_bytes(FILES[name])
    with pytest.raises(ValueError, match=r"(?i)'url', 'id', 'text'; name the text's"):
        refuse_tables([str(tmp_path / name)])
    with pytest.raises(ValueError, match=r"no column 'body'; its columns are .*'url'"):
        read(tmp_path, FILES[name], ["body"])


def test_plain_text_is_no_table_whatever_its_name(tmp_path):
    for text in ["n1\tn2\tn3\nn2\tn4\tn1\n", "The fire spread to the north, and then it stopped\nSo it goes\n", ""]:
        (tmp_path / "walks.tsv").write_text(text)
        refuse_tables([str(tmp_path / "walks.tsv")])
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
    ],
    ids=range(12),
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, content)
