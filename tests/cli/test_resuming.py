"""What `--model` may replace, and what `--resume` makes of its input."""

import os
import shutil
import tracemalloc
from pathlib import Path

import pandas as pd
import pytest

import onlinelin as ol
from tests import archive
from tests.cli.helpers import assert_same_model, libsvm, write
from tests.pipes import as_stdin, piped
from tests.zoo import stream

pytestmark = pytest.mark.xdist_group("commands")
LINES = libsvm(*stream(300)).splitlines(keepends=True)
DAY_1 = "".join(LINES[:200])
DAY_2 = "".join(LINES[200:])


def leave_checkpoint(sh, text, options=""):
    """Train until a bad line, which comes in a later block than the text."""
    write("data", text + "\n" * 2**20 + "1 oops\n")
    sh(f"onlinelin train data --learner pa1 --task binary --model m {options}", status=2)
    assert Path("m.checkpoint").exists()


@pytest.mark.parametrize("name", ["m", "m.checkpoint"])
def test_a_file_that_is_not_a_model_is_never_replaced(sh, name):
    write("data", DAY_1)
    write(name, DAY_2)
    sh("onlinelin train data --model m", status=2)
    assert sh.err == f"error: --model would overwrite {name}, which is not a model; choose another name, or delete it\n"
    assert Path(name).read_text() == DAY_2


def test_the_file_on_standard_input_is_never_replaced(sh):
    write("data", DAY_1)
    with as_stdin(open("data")):
        sh("onlinelin train - --model data", status=2)
    assert "would overwrite the data in standard input" in sh.err
    assert Path("data").read_text() == DAY_1


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="it needs a special file")
def test_a_special_file_is_never_replaced(sh):
    write("data", DAY_1)
    os.mkfifo("m")
    sh("onlinelin train data --model m", status=2)
    assert Path("m").is_fifo()


def test_an_empty_file_may_take_the_model(sh):
    write("data", DAY_1)
    write("m", "")
    sh("onlinelin train data --model m --resume")
    assert ol.load("m").n_seen == 200


@pytest.mark.parametrize("is_piped", [False, True])
def test_each_days_rows_are_learnt_once_by_the_same_command(sh, is_piped):
    write("data", DAY_1)
    sh("onlinelin train data --model m")
    for text, n_seen in ((DAY_2, 300), (DAY_2, 300), (DAY_2 + LINES[0], 301), (DAY_1, 501)):
        write("data", text)
        with piped(text):
            results = sh(f"onlinelin train {'-' if is_piped else 'data'} --init m --model m --resume --json")
        assert results["n_seen"] == n_seen
        assert ol.load("m").n_seen == n_seen


def test_other_data_is_not_taken_for_a_finished_runs_own(sh):
    with piped(DAY_2):
        sh("onlinelin train - --model m")
    with piped(DAY_1):
        sh("onlinelin train - --model m --resume", status=2)
    assert "use --init" in sh.err


@pytest.mark.parametrize("name", ["data.svm", "data.csv", "data.jsonl", "data.parquet"])
def test_a_grown_file_ends_as_if_it_had_always_been_whole(sh, name):
    X, y = stream(300)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    writers = {
        "data.svm": lambda n: write(name, "".join(LINES[:n])),
        "data.csv": lambda n: frame[:n].to_csv(name, index=False),
        "data.jsonl": lambda n: frame[:n].to_json(name, orient="records", lines=True),
        "data.parquet": lambda n: frame[:n].to_parquet(name),
    }
    writers[name](200)
    sh(f"onlinelin train {name} --model m")
    sh(f"onlinelin train {name} --model m --resume")
    assert "has no new rows" in sh.err
    writers[name](300)
    resumed = sh(f"onlinelin train {name} --model m --resume --json")
    assert resumed["progressive"] == sh(f"onlinelin train {name} --model whole --json")["progressive"]
    assert_same_model("m", "whole")
    frame.loc[250, "x0"] = 9.0
    if name != "data.svm":
        writers[name](300)
        sh(f"onlinelin train {name} --model m --resume", status=2)


@pytest.mark.parametrize("shuffle", ["", "--shuffle"])
def test_only_a_grown_files_new_rows_get_the_epochs(sh, shuffle):
    options = f"--model m --epochs 3 {shuffle}"
    write("data", DAY_1)
    sh(f"onlinelin train data {options}")
    write("day", DAY_2)
    sh(f"onlinelin train day --init m --model apart --epochs 3 {shuffle}")
    write("data", DAY_1 + DAY_2)
    assert sh(f"onlinelin train data {options} --resume --json")["n_seen"] == 900
    assert sh(f"onlinelin train data {options} --resume --json")["n_seen"] == 900
    assert_same_model("m", "apart")


@pytest.mark.parametrize("is_piped", [False, True])
def test_a_changed_row_before_the_checkpoint_is_refused(sh, is_piped):
    lines = ["1 1:1\n", "-1 2:1\n"] * 6000
    leave_checkpoint(sh, "".join(lines))
    before = Path("m.checkpoint").read_bytes()
    lines[9000] = "1 1:2\n"
    text = "".join(lines) + "\n" * 2**20 + "1 1:1\n"
    write("data", text)
    with piped(text):
        sh(f"onlinelin train {'-' if is_piped else 'data'} --model m --resume --checkpoint-every 0", status=2)
    assert "does not start with the rows that the run being resumed had learnt" in sh.err
    assert Path("m.checkpoint").read_bytes() == before
    assert not Path("m").exists()


@pytest.mark.parametrize("command", ["predict new --model", "inspect", "train new --init"])
def test_a_checkpoint_is_called_unfinished(sh, command):
    leave_checkpoint(sh, "1 1:1\n-1 2:1\n" * 6000)
    write("new", "1 1:1\n")
    sh(f"onlinelin {command} m.checkpoint")
    assert "m.checkpoint is the checkpoint of an unfinished run, saved after 12,000 rows" in sh.err


def test_a_finished_run_of_the_first_release_takes_new_rows_and_no_other_file(sh):
    shutil.copytree(archive.FOLDER / "format-1/command", ".", dirs_exist_ok=True)
    text = Path("plants.csv").read_text()
    write("other.csv", text.replace("0.84", "0.85"))
    sh("onlinelin train other.csv --model model.npz --resume", status=2)
    write("plants.csv", text + "24;0.5;clay;crop\n")
    assert sh("onlinelin train plants.csv --model model.npz --resume --json")["n_seen"] == 25


def test_the_defaults_memory_fits_classes_times_columns(sh):
    write("data", "".join(f"{label} {label % 300}:1 299:0.5\n".replace(" 299:1", "") for label in range(600)))
    results = sh("onlinelin train data --task multiclass --model m --json")
    assert results["learner"] == "Auto()"
    assert Path("m").stat().st_size < 8 * 8 * 600 * 300
    sh("onlinelin train data --task multiclass --learner arow --model m")
    write("new", "1:1\n" * 60_000)
    tracemalloc.start()
    assert len(sh("onlinelin predict new --model m").split()) == 60_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 600 * 60_000 / 2


def test_the_default_hashes_features_that_would_not_fit(sh):
    write("data", "1 1:1\n0 2:1\n" * 40_000 + "0 200000000:1\n")
    assert sh("onlinelin train data --json")["n_features"] == 2**22
    assert "hashed the 200,000,001 features" in sh.err
    with pytest.raises(ol.TooWideError, match="past this committee's limit"):
        ol.Auto().learn_many(*ol.io.read("data"))


def test_a_lack_of_memory_is_a_clear_refusal(sh, monkeypatch):
    def refuse(*arguments, **keywords):
        raise MemoryError

    monkeypatch.setattr(ol.Multiclass, "learn_many", refuse)
    write("data", "1 1:1\n2 2:1\n3 200000000:1\n")
    sh("onlinelin train data --learner arow", status=2)
    assert "not enough memory to learn 3 classes of 200,000,001 features" in sh.err
    assert "--hash-bits" in sh.err
