"""Tables as people and programs really save them, read with no option."""

import datetime
import json
import lzma
import tarfile
import time
import tracemalloc
import zipfile

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

import onlinelin as ol
from onlinelin import io

CLEAN = "size,colour,kind\n1.5,red,cat\n2,blue,dog\n"
EXPECTED = ([{"size": 1.5, "colour=red": 1}, {"size": 2, "colour=blue": 1}], ["cat", "dog"])


def texts_of(path, content):
    path.write_text(content, encoding="utf-8")
    return io.read(path, text="note")[0].texts


@pytest.mark.parametrize(
    "content",
    [
        "Pets\n" + CLEAN,
        "Pets,,\n,,\n" + CLEAN,
        "Pets, by kind\nSource: a shelter\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        ",size,colour,kind\n0,1.5,red,cat\n1,2,blue,dog\n",
        'size,colour,kind\n"a",1.5,red,cat\n"b",2,blue,dog\n',
        CLEAN.replace("\n", ";\n"),
        CLEAN.replace("cat\n", "cat,\n").replace("dog\n", "dog,,\n"),
        "size,colour,kind,,\n1.5,red,cat,,\n2,blue,dog,stray,words\n",
        lzma.compress(CLEAN.encode()),
    ],
)
def test_titles_indices_and_trailing_separators_change_nothing(read, content):
    assert read(content) == EXPECTED


def test_what_is_passed_over_is_said(tmp_path):
    (tmp_path / "a.csv").write_text("Pets\n,note,kind\n0,so good,yes\n1,so bad,no\n")
    (examples,) = io.batches(tmp_path / "a.csv")
    assert examples.X.to_dicts() == [{"note=so good": 1}, {"note=so bad": 1}]
    assert examples.lines.tolist() == [3, 4]
    assert "above the header, which is on line 2" in examples.notes[0]
    assert "left out column 1" in examples.notes[1]


def test_apostrophes_do_not_swallow_rows(tmp_path):
    notes = [f"row {row}" for row in range(1000)]
    notes[200] = "'twas fine"
    notes[800] = "the cats'"
    content = "note,y\n" + "".join(f"{note},{row % 2}\n" for row, note in enumerate(notes))
    assert texts_of(tmp_path / "a.csv", content) == notes


def test_cells_that_are_wholly_in_apostrophes_are_quoted(tmp_path):
    content = "note,y\n'a, b',1\n'it''s',0\nplain,1\n\"c, d\",0\n"
    assert texts_of(tmp_path / "a.csv", content) == ["a, b", "it's", "plain", "c, d"]


@pytest.mark.parametrize("separator", [",", "\t"])
def test_the_first_quote_may_come_late(tmp_path, separator):
    content = "note,y\n" + "plain,0\n" * 30_000 + '"a, ""b""",1\n"plain",0\n'
    texts = texts_of(tmp_path / "a.csv", content.replace(",", separator))
    assert texts[-3:] == ["plain", f'a{separator} "b"', "plain"]


def test_a_quote_may_be_escaped_by_a_backslash(tmp_path):
    content = 'note,y\n"say \\"hi\\", then go",1\n"C:\\",0\n'
    assert texts_of(tmp_path / "a.csv", content) == ['say "hi", then go', "C:\\"]


def test_cells_of_many_lines_are_read_past_the_first_block(tmp_path):
    notes = [f"note {row}\n" + "looks like a row,1\n" * 100 + "end" for row in range(700)]
    content = pd.DataFrame({"note": notes, "y": [0, 1] * 350}).to_csv(index=False)
    assert texts_of(tmp_path / "a.csv", content) == notes


@pytest.mark.parametrize("line", ["{note}\t{y}\n", "{y}\t{note}\n"])
def test_stray_quotes_among_tabs_do_not_join_lines(tmp_path, line):
    notes = ['"It opens well', "and goes on", 'for all of 12"', "the end"]
    rows = [line.format(note=note, y=row % 2) for row, note in enumerate(notes)]
    (tmp_path / "a.tsv").write_text(line.format(note="note", y="y") + "".join(rows))
    assert io.read(tmp_path / "a.tsv", text="note", label="y")[0].texts == notes


def test_json_keys_and_strings_are_as_written(read):
    content = '{"US": 1, "day": "10-11-12", "y": 0}\n{"us": 2, "day": "10-11-13", "y": 1}\n'
    rows = [{"US": 1, "day=10-11-12": 1}, {"us": 2, "day=10-11-13": 1}]
    assert read(content, "a.jsonl", label="y")[0] == rows
    assert read(content * 100, "a.jsonl", label="y")[0] == rows * 100


def test_json_lines_with_many_keys_take_little_memory(tmp_path):
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"y": i % 2, f"k{i}": i + 1}) + "\n" for i in range(4000)))
    tracemalloc.start()
    X, _ = io.read(tmp_path / "a.jsonl", label="y")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert X.to_dicts() == [{f"k{i}": i + 1} for i in range(4000)]
    assert peak < 150e6


def test_parquet_leaves_out_the_index_of_pandas_and_takes_any_name(read):
    frame = pd.DataFrame({"file_row_number": [1.5, 2, 3], "y": [0, 1, 0]}, index=[7, 3, 5])
    assert read(frame.to_parquet(), "a.parquet") == ([{"file_row_number": x} for x in (1.5, 2, 3)], [0, 1, 0])


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="it sets the time zone")
def test_a_parquet_time_is_the_same_in_every_zone(tmp_path, monkeypatch):
    noon = datetime.datetime(2020, 1, 2, 12, 0, 0, 500_000, datetime.UTC)
    columns = {"at": pa.array([noon], pa.timestamp("us", "Asia/Tokyo")), "on": [noon.date()], "y": [1]}
    write_table(pa.table(columns), tmp_path / "a.parquet")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/Lima")
        time.tzset()
        names = io.read(tmp_path / "a.parquet")[0].names
    time.tzset()
    assert names == ["at=hour 12", "at=weekday Thu", "at=month Jan", "on=hour 0", "on=weekday Thu", "on=month Jan"]


def test_a_path_through_a_link_is_the_file_that_the_system_opens(tmp_path):
    (tmp_path / "far/inner").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "far/inner")
    write_table(pa.table({"x": [1], "y": [1]}), tmp_path / "far/a.parquet")
    write_table(pa.table({"x": [9], "y": [1]}), tmp_path / "a.parquet")
    assert io.read(f"{tmp_path}/link/../a.parquet")[0].to_dicts() == [{"x": 1}]


def test_archives_are_opened_or_named(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("./a.csv", CLEAN)
    assert read((tmp_path / "a.zip").read_bytes()) == EXPECTED
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as archive:
        archive.add(tmp_path / "data.csv")
    with pytest.raises(ol.FileError, match="is a tar archive"):
        io.read(tmp_path / "a.tgz")
    with pytest.raises(ol.FileError, match="zstd"):
        read(b"\x28\xb5\x2f\xfd" + bytes(20))


def test_python_is_advised_in_keywords(read):
    with pytest.raises(ol.FileError, match="say which, with header=True or header=False") as caught:
        read("red,cat\nblue,dog\nred,cat\n")
    assert caught.value.options == ("header",)


@pytest.mark.parametrize(
    ("cells", "separator", "sizes"),
    [
        (["1,5", "-2", "1.200,25"], ";", [1.5, -2, 1200.25]),
        (["1,250", "2,500", "3"], ";", [1.25, 2.5, 3]),
        (['"1,250"', '"2,500.5"', "3"], ",", [1250, 2500.5, 3]),
        (["NA", "n/a", "?", "null", "4"], ",", [None, None, None, None, 4]),
        (["−2.5", "(3)", "4-"], ",", [-2.5, -3, -4]),
        (["$1.50", "-$2", "$3"], ",", [1.5, -2, 3]),
        (["1.5 kg", "2 kg", "3 kg"], ",", [1.5, 2, 3]),
    ],
)
def test_numbers_are_read_as_people_write_them(read, cells, separator, sizes):
    content = f"size{separator}y\n" + "".join(f"{cell}{separator}k{row % 2}\n" for row, cell in enumerate(cells))
    assert [row.get("size") for row in read(content, header=True)[0]] == sizes


@pytest.mark.parametrize("cells", [["B/7 90", "2210", "88"], ["2", "3", "4", "5more"], ["1,2", "2,3", "1,2"]])
def test_codes_are_categories_though_some_look_like_numbers(read, cells):
    content = "code,y\n" + "".join(f'"{cell}",{row % 2}\n' for row, cell in enumerate(cells))
    assert read(content)[0] == [{f"code={cell}": 1} for cell in cells]


def test_a_dotted_date_is_a_date(read):
    rows, _ = read("on,y\n04.03.2024,0\n")
    assert rows == [{"on=hour 0": 1, "on=weekday Mon": 1, "on=month Mar": 1}]


def test_json_that_quotes_all_its_numbers_reads_as_csv_would(read):
    content = '{"size":"1.5","n":"2","zip":"007","y":"0"}\n{"size":"2","n":"3","zip":"008","y":"1"}\n'
    assert read(content, "a.jsonl") == (
        [{"size": 1.5, "n": 2, "zip=007": 1}, {"size": 2, "n": 3, "zip=008": 1}],
        [0, 1],
    )


@pytest.mark.parametrize("name", ["a.arff", "a.data"])
def test_arff(read, name):
    head = "% it's pets\n@RELATION pets\n@attribute 'body size' real\n"
    head += "@attribute legs {2,4}\n@attribute kind {a,'b c'}\n@data\n"
    content = head + "1.5, 4, a\n% don't, \"count\n\n?,2,'b c'\n2,?,a\n"
    rows = [{"body size": 1.5, "legs=4": 1}, {"legs=2": 1}, {"body size": 2}]
    assert read(content, name) == (rows, ["a", "b c", "a"])
    with pytest.raises(ol.FileError, match="line 7: sparse ARFF"):
        read(head + "{0 1.5, 2 a}\n", name)


def test_another_file_can_be_read_as_the_first_was(read, tmp_path):
    read("code,y\nA1,a\n7,b\n")
    schema = next(io.batches(tmp_path / "data.csv")).schema
    assert read("y,code\n1,7\n2,8\n", schema=schema) == ([{"code=7": 1}, {"code=8": 1}], ["1", "2"])
