"""CSV, JSON Lines and Parquet."""

import csv
import gzip
import json
import random

import numpy as np
import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

import onlinelin as ol
from onlinelin import io
from onlinelin.io import sources
from onlinelin.io.tables import delimited, json_lines, typed

CLEAN = "size,colour,kind\n1.5,red,cat\n2,blue,dog\n-3,red,dog\n4.25,green,cat\n"
ROWS = [
    {"size": size, f"colour={colour}": 1}
    for size, colour in zip((1.5, 2, -3, 4.25), ("red", "blue", "red", "green"), strict=True)
]
LABELS = ["cat", "dog", "dog", "cat"]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN, {}),
        (CLEAN.replace(",", ";"), {}),
        (CLEAN.replace(",", "\t"), {}),
        (CLEAN.replace(",", ", "), {}),
        (CLEAN.replace("\n", "\r\n"), {}),
        (CLEAN.replace("\n", "\r"), {}),
        (CLEAN.replace("\n", ",\n"), {}),
        ("\ufeff" + CLEAN.rstrip(), {}),
        ("\n" + CLEAN.replace("dog\n", "dog\n\n,,\n"), {}),
        (CLEAN.replace("red", '"red"'), {}),
        (gzip.compress(CLEAN.encode(), mtime=0), {}),
        (CLEAN.replace(",", " "), {"separator": "space"}),
        (CLEAN.replace(",", ";").replace(".", ","), {"decimal": ","}),
        (CLEAN.replace(",", "::").replace("red", '"red"'), {"separator": "::"}),
        (CLEAN.replace("dog\n", "dog\n  \n"), {}),
        (CLEAN.replace(",red", ', "red" '), {}),
        (CLEAN.replace("red", "'red'"), {}),
        (CLEAN.replace("red", "~red~"), {"quote": "~"}),
        ("Pets\nof 2020\n" + CLEAN, {"skip": 2}),
        (CLEAN.replace("red,dog", "red,DOG"), {"ignore_case": True}),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
        ("".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.split())), {"ignore": 1}),
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(read, content, options):
    assert read(content, **options) == (ROWS, LABELS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            CLEAN.replace("-3", "about 3"),
            r"line 4: column 'size' has numbers, but 'about 3' is not one.*missing='about 3'.*categorical='size'",
        ),
        ("size\tkind\n1,250\ta\n2,500\tb\n", "line 2: in column 'size', the comma in '1,250'.*decimal=','"),
        ("on,kind\n1/2/2024,a\n3/2/2024,b\n", "line 2: in column 'on', '1/2/2024' could have.*day_first=True"),
        ("size,kind\n$1.5,a\n$2,b\n€3,b\n", "line 4: column 'size' has numbers, but '€3'"),
        ("Pets\n" + CLEAN[17:], "line 1: the table seems to start lower down.*skip=1"),
        ("a,b\n0.5,2,1\n0.7,3,0\n", "line 1: the table seems to start lower down"),
        ("a,,b,\n1,2,3,4\n", "columns 2 and 4 have no names.*ignore=2"),
        (CLEAN.replace("red,dog", "red,DOG"), "line 4: the labels 'dog' and 'DOG'.*ignore_case=True"),
        (CLEAN.replace("blue,dog", "blue,"), "line 3: the label, column 'kind', is missing"),
        (CLEAN + "5,red\n" + CLEAN[17:], "line 6: there are 2 columns, where 3 are due"),
        (CLEAN.replace("colour", "size"), "two columns named 'size'"),
        (CLEAN.replace(",", " "), "separator="),
        (CLEAN.replace("red", "réd").encode("latin-1"), "line 2: .*encoding="),
        (CLEAN.encode("utf-16"), "encoding="),
        ("red,cat\nblue,dog\nred,cat\n", "header=False"),
        ("size,colour,kind\n", "no examples"),
    ],
)
def test_an_ambiguous_table_names_the_cause_and_the_option(read, content, message):
    with pytest.raises(ol.FileError, match=message):
        read(content)


def test_options_settle_the_columns(read, tmp_path):
    assert read("a,b\n1,x\n?,y\n", missing="?") == ([{"a": 1}, {}], ["x", "y"])
    assert next(io.batches(tmp_path / "data.csv", missing="?")).n_missing == 1
    assert read("a,b\n1,x\n?,y\n", categorical="a") == ([{"a=1": 1}, {"a=?": 1}], ["x", "y"])
    assert read("0,5,6\n1.0,7,8\n", label=1) == ([{"x1": 5, "x2": 6}, {"x1": 7, "x2": 8}], [0, 1])
    assert read("a,b\n1,TRUE\n2,false\n")[1] == [True, False]
    with pytest.raises(ol.FileError, match="no column 'c'; its columns are 'a', 'b'"):
        read("a,b\n1,2\n", label="c")


def test_quotes_in_tab_separated_text_are_text(tmp_path):
    lines = ['"Best" film\t1', 'a 5" nail\x85here\t0', "plain\t1", 'the end"\t0']
    (tmp_path / "reviews.txt").write_text("\n".join(lines), encoding="utf-8")
    X, y = io.read(tmp_path / "reviews.txt", text=1)
    assert [f"{text}\t{label}" for text, label in zip(X.texts, y, strict=True)] == lines


def test_later_blocks_keep_their_records_kinds_and_line_numbers(read, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 3000)
    monkeypatch.setattr(sources, "_HEAD_BYTES", 3000)
    content = "n,note,kind\n" + "".join(f'{i},"two\nlines",k{i % 2}\n' for i in range(500))
    assert read(content)[0] == [{"n": i, "note=two\nlines": 1} for i in range(500)]
    with pytest.raises(ol.FileError, match="line 1003: column 'n' has numbers, but 'many'"):
        read(content + "\nmany,x,k0\n")
    monkeypatch.setattr(io.reading, "OPENING_ROWS", 100)
    assert read("n,kind\n" + ",a\n,b\n" * 1000 + "1,a\n2,b\n" * 1000)[0] == [{}] * 2000 + [{"n": 1}, {"n": 2}] * 1000
    with pytest.raises(ol.FileError, match="line 1003: column 'n' has numbers, but 'many'"):
        read(content + "\nmany,x,k0\n")


def test_json_lines_may_gain_and_lose_keys(read):
    records = [{"size": 1.5, "wild": True, "kind": "cat"}, {"size": None, "kind": "dog", "age": 3}]
    content = "\n\n".join(map(json.dumps, records))
    assert read(content, "data.jsonl", label="kind") == (
        [{"size": 1.5, "wild=true": 1}, {"age": 3}],
        ["cat", "dog"],
    )
    for bad, message in (
        ('{"size": "big", "kind": "cat"}', "line 4: column 'size'"),
        ('{"size": 1,', "line 4"),
        ('{"tags": [1], "kind": "cat"}', "'tags' is nested"),
    ):
        with pytest.raises(ol.FileError, match=message):
            read(f"{content}\n{bad}\n", "data.jsonl", label="kind")


def test_an_accent_is_the_same_composed_or_not(read):
    assert read("city,y\nK\u00f6ln,s\u00ed\nKo\u0308ln,si\u0301\n", header=True) == ([{"city=Köln": 1}] * 2, ["sí"] * 2)


def test_a_key_that_comes_and_goes_is_counted_as_missing_in_every_other_row(tmp_path, monkeypatch):
    monkeypatch.setattr(json_lines, "_BLOCK_BYTES", 300)
    monkeypatch.setattr(sources, "_HEAD_BYTES", 300)
    rows = [{"late": 1.0} if 40 <= i < 50 else {} for i in range(100)]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row | {"x": 2.0, "y": 1}) + "\n" for row in rows))
    assert sum(batch.n_missing for batch in io.batches(tmp_path / "a.jsonl")) == 90


def test_parquet_is_read_in_parts(read, tmp_path, monkeypatch):
    monkeypatch.setattr(typed, "_BATCH_CELLS", 2000)
    rows = [{"half": i / 2, "group_": f"c{i % 3}", "y": i % 2} for i in range(10_000)]
    write_table(pa.Table.from_pylist(rows), tmp_path / "made", row_group_size=2048)
    expected = (
        [{"half": i / 2, f"group_=c{i % 3}": 1} for i in range(10_000)],
        (np.arange(10_000) % 2).tolist(),
    )
    content = (tmp_path / "made").read_bytes()
    assert read(content, "data.parquet") == read(gzip.compress(content), "data") == expected
    with pytest.raises(ol.FileError, match="cannot be read"):
        read(content[:-20], "data.parquet")


def test_names_and_paths_stay_text(read, tmp_path):
    name = """x"); DROP TABLE t; --' $1 *"""
    quoted = name.replace('"', '""')
    assert read(f'"{quoted}",y\n1,a\n2,b\n', "it's [a]*.csv")[0] == [{name: 1}, {name: 2}]
    for stem, value in (("other", 9), ("x", 1)):
        write_table(pa.table({name: [value], "y": [1]}), tmp_path / f"{stem}.parquet")
    assert read((tmp_path / "x.parquet").read_bytes(), "*.parquet")[0] == [{name: 1}]


@pytest.mark.parametrize("seed", range(12))
def test_what_the_csv_module_writes_is_read_back_across_blocks(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", rng.choice([7, 100, 1000]))
    monkeypatch.setattr(sources, "_HEAD_BYTES", 500)
    separator = ",;|\t"[seed % 4]
    letters = 'ab é""\',;|\\\n'
    texts = ["".join(rng.choices(letters, k=rng.randrange(8))) for _ in range(150)]
    with open(tmp_path / "a.csv", "w", newline="", encoding="utf-8") as file:
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        writer = csv.writer(file, delimiter=separator, lineterminator=rng.choice(["\n", "\r\n"]), quoting=quoting)
        writer.writerows([("note", "n", "y"), *((text, row, row % 2) for row, text in enumerate(texts))])
    examples = io.concatenate(list(io.batches(tmp_path / "a.csv", text="note")))
    assert examples.X.texts == [text.strip() for text in texts]
    assert examples.X.matrix[:, 0].tolist() == list(range(150))
    assert np.diff(examples.lines).tolist() == [1 + text.count("\n") for text in texts[:-1]]


def test_both_json_parsers_give_the_same_rows(read, monkeypatch):
    rng = random.Random(0)
    choices = {"n": [1, 2.5, None], "code": [7, 8], "day": ["2020-01-02", "é"], "on": [True, False], "y": [0, 1]}
    content = "".join(json.dumps({key: rng.choice(own) for key, own in choices.items()}) + "\n" for _ in range(300))
    with monkeypatch.context() as patch:
        patch.delattr(json_lines, "_parsed_by_python")
        by_arrow = read(content, "a.jsonl", categorical="code")
    monkeypatch.setattr(json_lines, "_SAMPLE_LINES", 1000)
    assert read(content, "a.jsonl", categorical="code") == by_arrow
