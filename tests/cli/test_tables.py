"""What the commands decide about a table, what they say of it, and what they refuse."""

import json
import os
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import onlinelin as ol
from tests.cli.helpers import assert_same_model, write
from tests.pipes import as_stdin, piped, wait_until

pytestmark = pytest.mark.xdist_group("commands")


def rows(header, line, n=60):
    return header + "\n" + "".join(line(i) + "\n" for i in range(n))


def features(sh, name, text, options=""):
    write(name, text)
    sh(f"onlinelin train {name} --model m {options}")
    return ol.load("m").feature_names


def test_a_timestamp_gives_its_parts(sh):
    names = features(sh, "a.csv", rows("at,y", lambda i: f"2024-03-04 {9 + i % 2}:{i:02},{i % 2}"))
    assert names == ["at=hour 9", "at=weekday Mon", "at=month Mar", "at=hour 10"]
    assert "read column 'at' as the hour, weekday and month" in sh.err


def test_the_order_of_day_and_month_is_told_from_each_file_or_asked_for(sh):
    assert "on=month Feb" in features(sh, "a.csv", "on,y\n1/2/2024,a\n13/2/2024,b\n")
    assert "with the day first" in sh.err
    for name, text in (("same.csv", "1/2/2024\n13/2/2024"), ("other.csv", "2/1/2024\n2/13/2024")):
        write(name, f"on,more\n{text}\n".replace("4\n", "4,x\n"))
        assert sh(f"onlinelin predict {name} --model m") == "a\nb\n"
    write("unclear.csv", "on,y\n1/2/2024,a\n3/2/2024,b\n")
    sh("onlinelin train unclear.csv", status=2)
    assert "--day-first or --no-day-first" in sh.err
    assert "on=month Mar" in features(sh, "unclear.csv", Path("unclear.csv").read_text(), "--no-day-first")


def test_ids_are_left_out_with_one_note(sh):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"row": rng.permutation(200), "order_id": rng.permutation(10**5)[:200], "x": rng.random(200)})
    frame = frame.assign(token=[f"t{i}" for i in range(200)], year=range(1800, 2000), price=rng.permutation(9000)[:200])
    text = frame.assign(y=frame.x).to_csv(index=False)
    assert features(sh, "a.csv", text) == ["x", "year", "price"]
    assert "left out columns 'row', 'order_id' and 'token', in which no value repeats" in sh.err
    assert features(sh, "a.csv", text, "--numeric row")[0] == "row"


def test_notes_on_many_columns_are_one_line(sh):
    features(sh, "a.csv", rows(",".join("abcdefghijklm") + ",y", lambda i: f"v{i % 45}," * 13 + str(i % 2)))
    assert sh.err.count("hardly repeat") == 1
    assert "'f' and 7 more" in sh.err


def test_categories_that_are_spelt_nearly_alike_are_named(sh):
    assert len(features(sh, "a.csv", "tier,y\nsilver,1\nSILVER,1\nsilver.,1\nfree,0\n")) == 4
    assert "'silver', 'SILVER' and 'silver.' in column 'tier'" in sh.err


@pytest.mark.parametrize("options", ["", "--categorical code"])
def test_strings_that_look_like_one_number_are_three_values(sh, options):
    frame = pd.DataFrame({"code": ["01", "1", "1.0"], "y": [0, 1, 0]})
    frame.to_parquet("a.parquet")
    sh(f"onlinelin train a.parquet --model m {options}")
    assert ol.load("m").feature_names == ["code=01", "code=1", "code=1.0"]
    assert features(sh, "a.jsonl", frame.to_json(orient="records", lines=True), options) == ol.load("m").feature_names
    assert options or "for amounts use --numeric" in sh.err


def test_parquet_keeps_the_index_and_the_categories_of_pandas_apart(sh):
    frame = pd.DataFrame({"shop": pd.Categorical([22, 7]), "y": [0, 1]}, pd.Index([5, 3], name="order"))
    frame.to_parquet("a.parquet")
    assert sh("onlinelin train a.parquet --json")["columns"] == {"shop": "category", "order": "ignored"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rows("x,y,state", lambda i: f"{i % 5},{i % 2},done"), "column 'state' are all 'done'.*--label"),
        (rows("x,rent", lambda i: f"{i},{500 + 25 * (i % 16)}", 18), "column 'rent' have 16 different.*--task"),
        (rows("y,name", lambda i: f"{i % 2},n{i % 38}", 40), "column 'name' have 38 different.*--task.*--label"),
        (rows("y,age", lambda i: f"{i % 2},{20 + i % 40}"), "column 'age' are more than 20.*--task.*--label"),
    ],
)
def test_a_last_column_that_seems_no_label_is_named(sh, text, message):
    write("a.csv", text)
    with pytest.raises(ol.FileError, match=message.replace("--", "")):
        ol.compare("a.csv")
    sh("onlinelin train a.csv --model m", status=2)
    assert all(part in sh.err for part in message.split(".*"))
    assert not list(Path().glob("m*"))


def test_the_label_of_json_lines_is_the_first_rows_last_key(sh):
    write("a.jsonl", '{"size":1,"kept":"yes"}\n{"size":2,"town":"Lund","kept":"no"}\n')
    assert sh("onlinelin train a.jsonl --json")["label"] == "kept"
    write("a.jsonl", '{"kept":"no","town":"Lund"}\n{"kept":"yes"}\n')
    sh("onlinelin train a.jsonl", status=2)
    assert (
        "line 2: the label, column 'town', is missing; if another column is the label, name it with --label" in sh.err
    )


def test_all_a_files_problems_come_in_one_message_whose_advice_works(sh):
    write("a.csv", "size,,on,,y\n" + "1.5,1,1/2/2024,2,a\n2.5,3,2/2/2024,4,b\nlarge,5,3/2/2024,6,a\n")
    sh("onlinelin train a.csv", status=2)
    for part in ("3 problems", "columns 2 and 4 have no names", "--day-first", "line 4", "--missing large"):
        assert part in sh.err
    sh("onlinelin train a.csv --ignore 2 --ignore 4 --day-first --missing large")


def test_a_test_files_labels_may_be_spelt_another_way(sh):
    write("a.csv", rows("x,y", lambda i: ("1,>50K", "-1,<=50K")[i % 2]))
    write("b.csv", rows("x,y", lambda i: ("1,>50K.", "-1,<=50k")[i % 2]))
    assert sh("onlinelin train a.csv --test b.csv --json")["test"]["accuracy"] == 1
    assert "'>50K.' for '>50K'" in sh.err


@pytest.mark.parametrize(("header", "separator"), [("review,stars\n", ","), ("", "\t"), ("", ",")])
def test_sentences_are_words_and_bare_lines_are_answered(sh, header, separator):
    lines = [f"the {('good', 'poor')[i % 2]} dish number{i}{separator}{1 - i % 2}\n" for i in range(60)]
    assert len(features(sh, "a.txt", header + "".join(lines))) == 64
    assert "as words" in sh.err
    with piped('so good, really\n"poor\n10:30 good\n'):
        assert sh("onlinelin predict - --model m") == "1\n0\n1\n"
    assert sh("onlinelin predict a.txt --model m").split() == ["1", "0"] * 30
    if header:
        write("one.csv", 'review\n"good,\nvery"\npoor\n')
        assert sh("onlinelin predict one.csv --model m") == "1\n0\n"


@pytest.mark.parametrize("options", ["", "--hash-bits 12"])
def test_a_column_that_is_empty_or_all_new_is_remarked_on(sh, options):
    features(sh, "a.csv", rows("size,app,y", lambda i: f"{i % 5},a{i % 4},{i % 2}"), options)
    sh("onlinelin predict a.csv --model m")
    assert sh.err == ""
    write("b.csv", rows("size,app", lambda i: f",b{i % 4}"))
    sh("onlinelin predict b.csv --model m")
    assert "no values in column 'size'" in sh.err
    assert "of the values of 'app', such as 'b0', are new" in sh.err


def test_a_later_file_may_spell_its_names_and_numbers_another_way(sh):
    features(sh, "a.csv", rows("amount,y", lambda i: ("1.5,a", "-1.5,b")[i % 2]))
    write("b.csv", "Amount;more\n0,5;x\n-0,5;x\n")
    assert sh("onlinelin predict b.csv --model m") == "a\nb\n"
    assert "took column 'Amount' for 'amount'" in sh.err
    write("marks.csv", "p;q;y\n1.125;2,5;a\n-1.5;3,5;b\n")
    sh("onlinelin train marks.csv --model marks --epochs 3")
    assert sh("onlinelin predict marks.csv --model marks") == "a\nb\n"
    write("c.csv", "amount,more\n5%,x\n")
    sh("onlinelin predict c.csv --model m", status=2)
    assert "'5%' is not one" in sh.err
    write("d.jsonl", json.dumps({"price": 1}))
    sh("onlinelin predict d.jsonl --model m", status=2)
    assert "lacks the column 'amount'" in sh.err


def test_a_name_with_an_equals_sign_is_standardised(sh):
    features(sh, "a.csv", rows("spend>=2020,y", lambda i: f"{1000 + i % 2},{i % 2}"), "--standardize")
    assert ol.load("m").transform_many([{"spend>=2020": 1001}]).to_dicts()[0]["spend>=2020"] == pytest.approx(1, 0.05)


def test_a_label_keeps_its_joiners(sh):
    features(sh, "a.csv", "x,y\n1,می\u200cشود\n-1,نه\n")
    assert sh("onlinelin predict a.csv --model m") == "می\u200cشود\nنه\n"


def test_a_slow_pipes_columns_are_judged_again(sh):
    first, later = "ticket,y\n007,0\n12,1\n", "A/5,0\nPC 17,1\n" * 5

    def send(pipe):
        pipe.write(first.encode())
        wait_until(lambda: Path("m").exists())
        pipe.write(later.encode())
        pipe.close()

    reading, writing = os.pipe()
    with as_stdin(open(reading)), open(writing, "wb", buffering=0) as pipe:
        threading.Thread(target=send, args=(pipe,)).start()
        sh("onlinelin train - --model m --checkpoint-every 0")
    write("a.csv", first + later)
    sh("onlinelin train a.csv --model whole")
    assert_same_model("m", "whole")
    assert ol.load("m").feature_names[0] == "ticket=007"


def test_a_model_with_no_table_still_reads_a_file_of_categories(sh):
    write("a.csv", rows("size,town,y", lambda i: f"1,{('Oslo,a', 'Graz,b')[i % 2]}"))
    model = ol.Perceptron()
    model.learn_many(*ol.io.read("a.csv"))
    model.save("m")
    write("b.csv", "size,town\n1,Oslo\n1,Graz\n")
    assert sh("onlinelin predict b.csv --model m") == "a\nb\n"
    assert sh("onlinelin train a.csv --init m --json")["n_seen"] == 120
    assert " holds " in sh("bounds check a.csv")
