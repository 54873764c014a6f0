"""`ol.train`, `ol.compare` and their kin, as a program uses them."""

import ast
import graphlib
import pickle
import signal
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import onlinelin as ol
from onlinelin import training
from onlinelin.cli.console import spelt
from onlinelin.errors import Message, Option
from onlinelin.io import sources
from onlinelin.io.text import scanning
from tests.cli.helpers import libsvm
from tests.processes import ROOT, python
from tests.zoo import stream

pytestmark = pytest.mark.xdist_group("commands")


@pytest.fixture
def table(tmp_path):
    X, y = stream(300)
    rows = "".join(f"{'ab'[int(label > 0)]},{','.join(map(str, x))}\n" for x, label in zip(X, y, strict=True))
    (tmp_path / "a.csv").write_text("y," + ",".join(f"x{j}" for j in range(X.shape[1])) + "\n" + rows)
    return tmp_path / "a.csv"


def test_train_is_silent_and_equals_learning_by_hand(table, tmp_path, capfd):
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    seen = []
    run = ol.train(
        table,
        label="y",
        learner="pa1",
        param={"C": 0.1},
        classes=["a", "b"],
        test=table,
        model=tmp_path / "m",
        on_progress=lambda progress: seen.append([signal.getsignal(number) for number in signal.valid_signals()]),
    )
    X, y = ol.io.read(table, label="y")
    by_hand = ol.PassiveAggressive("PA-I", 0.1, classes=("a", "b"))
    errors = by_hand.learn_many(X, y).errors
    assert_array_equal(run.model.weights, by_hand.weights)
    assert run.metrics.overall()["error_rate"] == errors.mean()
    assert run.test.overall()["accuracy"] == (by_hand.predict_many(X) == y).mean()
    (predictions,) = training.predict(table, tmp_path / "m", scores=True)
    assert_array_equal(predictions.guesses, by_hand.predict_many(X))
    assert_array_equal(predictions.scores[:, 0], by_hand.score_many(X))
    assert seen == [handlers]
    assert capfd.readouterr() == ("", "")


def test_notes_are_spelt_for_each_front_end(table):
    heard = []
    run = ol.train(table, label="y", on_note=heard.append)
    assert heard == run.notes
    assert run.notes[0] == "chose Auto() for this binary task; learner= names another"
    assert spelt(run.notes[0]).endswith("; --learner names another")


def test_an_error_keeps_its_options_and_a_users_text_stays_text():
    cause = Message("{header} header=True: use ", Option("header", False), " or ", Option("missing", "n a"))
    error = pickle.loads(pickle.dumps(ol.FileError(cause, 3)))
    assert str(error) == "row 3: {header} header=True: use header=False or missing='n a'"
    assert spelt(error.message) == "row 3: {header} header=True: use --no-header or --missing 'n a'"
    assert error.options == ("header", "missing")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lable": "y"}, "no option named 'lable'; did you mean label=?"),
        ({"resume": True}, "resume=True needs the run's model="),
        ({"epochs": 0}, "epochs= must be 1 or more"),
        ({"learner": ol.Perceptron()}, "learner= must be a name"),
        ({"label": "y", "ngrams": 2}, "name one with text="),
    ],
)
def test_a_bad_option_is_named(table, options, message):
    with pytest.raises(ol.ParameterError, match=message):
        ol.train(table, **options)


def test_compare_ranks_what_train_would_score(table):
    comparison = ol.compare(table, label="y", learner=["perceptron", "arow"])
    assert [entry.name for entry in comparison.ranking] == ["arow", "perceptron"]
    for entry in comparison.ranking:
        assert entry.metrics.overall() == ol.train(table, label="y", learner=entry.name).metrics.overall()
    assert str(comparison).splitlines()[1].startswith("arow ")


def test_prepare_gives_the_start_of_trains_run(table):
    model, examples, _ = training.prepare(table, label="y", classifier="perceptron", shuffle=True, seed=3)
    model.learn_many(examples.X, examples.y)
    run = ol.train(table, label="y", learner="perceptron", shuffle=True, seed=3)
    assert_array_equal(model.weights, run.model.weights)


@pytest.mark.parametrize("options", [{}, {"epochs": 3}, {"epochs": 3, "shuffle": True}, {"delay": 700}])
def test_a_run_stopped_after_every_batch_ends_with_the_same_bits(tmp_path, monkeypatch, options):
    monkeypatch.setattr(scanning, "BLOCK_BYTES", 50_000)
    monkeypatch.setattr(sources, "_HEAD_BYTES", 50_000)
    monkeypatch.setattr(ol.io.reading, "OPENING_ROWS", 100)
    monkeypatch.setattr(training.shuffling, "_BATCH_ROWS", 400)
    (tmp_path / "data").write_text(libsvm(*stream(1500)))
    whole = ol.train(tmp_path / "data", learner="pa1", **options)
    stop = threading.Event()
    counts = []

    def stop_after_progress(progress):
        if progress.n_rows > max(counts, default=-1):
            stop.set()

    while True:
        stop.clear()
        hooks = {"stop": stop, "on_progress": stop_after_progress}
        try:
            run = ol.train(tmp_path / "data", learner="pa1", model=tmp_path / "m", resume=True, **hooks, **options)
            break
        except training.Interrupted as interruption:
            counts.append(interruption.n_seen)
            assert interruption.checkpoint == tmp_path / "m"
    assert len(counts) > 2
    assert_array_equal(run.model.weights, whole.model.weights)
    assert run.metrics.overall() == whole.metrics.overall()


def test_only_a_table_imports_pyarrow_and_nothing_imports_pandas(tmp_path, table):
    (tmp_path / "a.svm").write_text("1 1:1\n0 2:1\n")
    (tmp_path / "a.jsonl").write_text('{"a": "b", "on": true, "x": 1.5, "y": 1}\n')
    program = """
import sys, onlinelin.cli.commands
for path in sys.argv[1:]:
    onlinelin.io.read(path)
    print(sorted({"pyarrow", "pandas"} & set(sys.modules)))
"""
    printed = python("-c", program, tmp_path / "a.svm", table, tmp_path / "a.jsonl").stdout
    assert printed.splitlines() == ["[]", "['pyarrow']", "['pyarrow']"]


def test_imports_run_one_way_from_the_commands_down():
    """Imports inside functions count too."""
    layers = ["io", "training", "cli"]
    paths = [path for layer in layers for path in (ROOT / "onlinelin" / layer).rglob("*.py")]
    modules = {".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path for path in paths}
    graph = {module: set() for module in modules}
    for module, path in modules.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            for alias in node.names if isinstance(node, ast.ImportFrom) else ():
                graph[module].add(name if (name := f"{node.module}.{alias.name}") in modules else node.module)
        for other in graph[module] & modules.keys():
            assert layers.index(other.split(".")[1]) <= layers.index(module.split(".")[1]), (module, other)
    graphlib.TopologicalSorter(graph).prepare()


def test_classes_that_are_yet_to_come_are_not_guessed():
    rows = [{"x": x, "y": f"c{t:04}"} for t, x in enumerate(np.random.default_rng(0).normal(size=200))]
    assert ol.train(rows, task="multiclass").metrics.overall()["accuracy"] == 0


def test_other_spellings_of_a_class_do_not_become_classes(tmp_path):
    def rows(*labels):
        return [{"x": float(t % 2), "y": labels[t % len(labels)]} for t in range(60)]

    ol.train(rows("kept", "lost"), model=tmp_path / "m")
    assert ol.train(rows("Kept", "LOST"), init=tmp_path / "m").model.classes == ("kept", "lost")
    with pytest.raises(ol.FileError, match="but the model's are 'kept' and 'lost'"):
        ol.train(rows("0", "1"), init=tmp_path / "m")
    with pytest.raises(ol.FileError, match=r"both 'kept' and 'kept\.'"):
        ol.train(rows("kept", "lost", "kept."))
