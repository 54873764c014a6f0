"""Sorted files, shuffling, and the order of the classes."""

import tempfile
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import onlinelin as ol
from onlinelin import io, training
from onlinelin.io import sources
from onlinelin.io.tables import delimited
from onlinelin.io.text import scanning
from onlinelin.training import shuffling
from onlinelin.training.feed import Feed
from tests.pipes import piped

pytestmark = pytest.mark.xdist_group("commands")


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sources, "_HEAD_BYTES", 3000)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 3000)
    monkeypatch.setattr(scanning, "BLOCK_BYTES", 3000)
    monkeypatch.setattr(io.reading, "OPENING_ROWS", 300)


def table(labels):
    codes = pd.factorize(np.asarray(labels))[0]
    noise = np.random.default_rng(0).normal(size=(len(codes), 2)) / 4
    return pd.DataFrame({"u": np.cos(2 * codes) + noise[:, 0], "v": np.sin(2 * codes) + noise[:, 1], "y": labels})


def is_shuffled(frame, **options):
    frame.to_csv("a.csv", index=False)
    return any(note.startswith("shuffled") for note in ol.train("a.csv", **options).notes)


@pytest.mark.parametrize("size", [30, 1000])
def test_a_sorted_file_gives_the_model_of_a_shuffled_one(size):
    frame = table(np.repeat(["cat", "ant", "bee"], size))
    frame.to_csv("a.csv", index=False)
    run = ol.train("a.csv", learner="pa1")
    assert "shuffle=False keeps their order" in run.notes[0]
    assert (run.model.predict_many(frame) == frame.y).mean() > 0.95
    assert_array_equal(run.model.weights, ol.train("a.csv", learner="pa1", shuffle=True).model.weights)
    assert ol.compare("a.csv", learner="pa1").ranking[0].metrics.overall() == run.metrics.overall()
    assert "long runs" in ol.train("a.csv", learner="pa1", shuffle=False).caveats[0]
    with piped(frame.to_csv(index=False)):
        assert "long runs" in ol.train("-", learner="pa1", task="multiclass").caveats[0]


def test_only_a_file_that_is_sorted_all_through_is_shuffled():
    assert is_shuffled(table(np.arange(400) / 3))
    assert is_shuffled(table(np.repeat([0, 1, 0], [300, 40, 300])))
    assert not is_shuffled(table(np.repeat([0, 1] * 6, 100)))
    assert not is_shuffled(table([0] * 500 + [0, 1] * 200))
    dated = table(np.repeat([0, 1], 20))
    dated.insert(0, "at", pd.date_range("2024-01-01", periods=40))
    assert not is_shuffled(dated)
    assert is_shuffled(dated.assign(at=np.random.default_rng(0).permutation(dated["at"])))


@pytest.mark.parametrize("most_ranked", [10**6, 100])
@pytest.mark.parametrize("name", ["a.csv", "a.vw"])
def test_the_order_is_the_same_however_little_is_held(name, most_ranked, monkeypatch, tmp_path):
    monkeypatch.setattr(shuffling, "_MOST_RANKED", most_ranked)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    form = "k{0},{0}\n" if name == "a.csv" else "{0} | kind=k{0}\n"
    (tmp_path / name).write_text("kind,y\n" * (name == "a.csv") + "".join(map(form.format, range(2000))))

    def order(epoch):
        with Feed(name, io.Options(), seed=5) as feed:
            examples = io.concatenate([batch for _, batch in feed.epoch(epoch, first_row=10)])
            assert list(tmp_path.iterdir()) == [tmp_path / name]
        assert examples.X.to_dicts() == [{f"kind=k{label}": 1} for label in examples.y]
        return examples.y.tolist()

    held = order(0)
    monkeypatch.setattr(shuffling, "_HELD_VALUES", 300)
    assert order(0) == held != order(1)
    monkeypatch.setattr(shuffling, "_MOST_PILES", 2)
    assert order(0) == held
    assert held[:10] == list(range(10))
    assert sorted(held) == list(range(2000))
    assert abs(np.corrcoef(held, range(2000))[0, 1]) < 0.1


def test_shuffling_holds_only_a_part_of_a_file(monkeypatch, tmp_path):
    monkeypatch.setattr(scanning, "BLOCK_BYTES", 50_000)
    monkeypatch.setattr(shuffling, "_HELD_VALUES", 100_000)
    row = " ".join(f"{j}:1" for j in range(100))
    (tmp_path / "a.svm").write_text(f"1 {row}\n" * 20_000)
    io.read("a.svm")
    tracemalloc.start()
    with Feed("a.svm", io.Options(), seed=0) as feed:
        batches = feed.epoch(0)
        n_rows = len(next(batches)[1])
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        assert n_rows + sum(len(batch) for _, batch in batches) == 20_000
    assert held < 12 * 100 * 20_000 / 3


@pytest.mark.parametrize("labels", [["ok", "fraud"] * 200, ["c", "b"] * 200 + ["a"], ["c", "b", "d"] * 200 + ["a"]])
def test_a_files_classes_are_sorted_and_each_score_says_whose_it_is(labels):
    table(labels).to_csv("a.csv", index=False)
    assert ol.train("a.csv", model="m").model.classes == tuple(sorted(set(labels)))
    notes = []
    answers = next(training.predict("a.csv", "m", scores=True, on_note=notes.append))
    assert answers.classes == tuple(sorted(set(labels)))
    assert notes[0].endswith("of 'ok', against 'fraud'") or "of 'a', 'b', 'c'" in notes[0]
