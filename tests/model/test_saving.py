import datetime
import enum
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import onlinelin as ol
from onlinelin.model import archive as saving
from tests import archive
from tests.processes import python
from tests.zoo import Counting, Relaxation, laplacian, stream

SAVED = sorted(archive.FOLDER.glob("*/*.npz"))


@pytest.fixture
def path(tmp_path):
    model = ol.PassiveAggressive("PA-II", 0.5)
    model.learn_many(*(part[:30] for part in stream(60)))
    model.save(tmp_path / "model")
    return tmp_path / "model"


def rewritten(path, change):
    with np.load(path) as file:
        arrays = dict(file)
    manifest = json.loads(arrays["manifest"].tobytes())
    change(manifest)
    with open(path, "wb") as file:
        np.savez(file, **arrays | {"manifest": np.frombuffer(json.dumps(manifest).encode(), np.uint8)})
    return path


def test_a_new_process_resumes_with_the_same_bits(path):
    (X, y), whole = stream(60), ol.PassiveAggressive("PA-II", 0.5)
    whole.learn_many(X, y)
    python(
        "-c",
        f"import onlinelin, sys; m = onlinelin.load(sys.argv[1]); m.learn_many({X[30:].tolist()}, "
        f"{y[30:].tolist()}); m.save(sys.argv[1])",
        path,
    )
    resumed = ol.load(path)
    assert_array_equal([*resumed.weights, resumed.intercept], [*whole.weights, whole.intercept])
    assert (resumed.n_seen, resumed.n_errors, resumed.n_mistakes, resumed.n_updates) == (
        60,
        whole.n_errors,
        whole.n_mistakes,
        whole.n_updates,
    )


def test_a_save_that_fails_half_way_leaves_the_previous_file(path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"PK half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        ol.Perceptron().save(path)
    assert ol.load(path).n_seen == 30
    assert os.listdir(path.parent) == ["model"]


def test_names_and_labels_keep_their_types(tmp_path):
    model, names = ol.Multiclass(), ["1", 1, 2.5, ("pair", 3), None, "\x00\udc80"]
    model.learn_many([dict.fromkeys(names, 1)] * 4, [True, "True", 7, 0.5])
    model.save(tmp_path / "model")
    loaded = ol.load(tmp_path / "model")
    assert repr((loaded.feature_names, loaded.classes)) == repr((names, (True, "True", 7, 0.5)))


def test_any_damage_is_a_clear_error_or_harmless(path):
    content, weights, rng = path.read_bytes(), ol.load(path).weights, np.random.default_rng(0)
    for at in rng.integers(len(content), size=300):
        for damaged in (content[:at], content[:at] + bytes([content[at] ^ 1 << at % 8]) + content[at + 1 :]):
            path.write_bytes(damaged)
            try:
                assert_array_equal(ol.load(path).weights, weights)
            except ol.FileError as error:
                assert str(path) in str(error)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(version=saving.VERSION + 1), "upgrade onlinelin"),
        (lambda m: m.update(format="other"), "not an onlinelin model"),
        (lambda m: m["model"].update({"class": "load"}), "holds a 'load'"),
        (lambda m: m["model"]["state"]["dict"]["machine"]["dict"]["ledger"]["dict"].update(width=99), "damaged"),
        (lambda m: m["model"]["state"]["dict"].update(classes=[None, 1]), "damaged"),
    ],
)
def test_a_foreign_or_newer_file_is_named(path, change, message):
    with pytest.raises(ol.FileError, match=message):
        ol.load(rewritten(path, change))


@pytest.mark.parametrize(("model", "keyword"), [(Relaxation(), "rule"), (ol.KernelPerceptron(laplacian), "kernel")])
def test_a_file_holds_no_code(model, keyword, tmp_path):
    model.save(tmp_path / "model")
    with pytest.raises(ol.FileError, match=f"{keyword}="):
        ol.load(tmp_path / "model")


def test_the_archive_has_every_model_in_the_current_format():
    assert {path.stem for path in SAVED if path.parent.name == f"format-{saving.VERSION}"} == set(archive.MODELS)


@pytest.mark.parametrize(
    "file",
    [
        pytest.param(
            path,
            id=f"{path.parent.name}/{path.stem}",
            marks=pytest.mark.xdist_group(path.stem.split("-")[-1]),
        )
        for path in SAVED
    ],
)
def test_an_archived_model_opens_and_goes_on_as_it_did(file):
    expected = json.loads(Path(file.parent, "expected.json").read_text())[file.stem]
    assert_allclose(
        archive.outcome(ol.load(file, rule=[Relaxation, Counting], kernel=laplacian), file.stem),
        expected,
        rtol=1e-9,
        atol=1e-12,
    )


def test_only_a_model_file_is_ever_replaced(path, tmp_path):
    data = tmp_path / "rows.csv"
    data.write_text("x,y\n1,2\n")
    np.savez(tmp_path / "other.npz", manifest=np.zeros(3))
    os.mkfifo(tmp_path / "pipe")
    for target in (data, tmp_path / "other.npz", tmp_path / "pipe"):
        with pytest.raises(ol.FileError, match="not an onlinelin model, so it will not be replaced"):
            ol.Perceptron().save(target)
    assert data.read_text() == "x,y\n1,2\n"
    (tmp_path / "empty").touch()
    for target in (path, tmp_path / "empty"):
        ol.Perceptron().save(target)
        assert ol.load(target).n_seen == 0


def test_the_folder_is_synced_after_the_renaming(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda number: synced.append((os.fstat(number).st_ino, os.listdir(tmp_path))))
    ol.Perceptron().save(tmp_path / "model")
    assert synced[-1] == (tmp_path.stat().st_ino, ["model"])


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_weights_that_are_not_finite_are_refused(value, tmp_path):
    model = ol.Perceptron()
    model.learn_many(np.full((1, 30), 7.0), [1])
    model.save(tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz") as file:
        arrays = {name: np.where(array == 7, value, array) if array.ndim > 1 else array for name, array in file.items()}
    np.savez(tmp_path / "model.npz", **arrays)
    with pytest.raises(ol.FileError, match=r"damaged.*(NaN|infinite)"):
        ol.load(tmp_path / "model.npz")


class Colour(enum.Enum):
    RED = 1


@pytest.mark.parametrize(
    "names",
    [
        [np.datetime64("2024-01-01"), np.datetime64("2024-01-01T06:30:00.000000001")],
        [datetime.date(2024, 1, 1), datetime.datetime(2024, 1, 1, 6, 30)],
        [Colour.RED, (Colour.RED, np.int64(2))],
        [np.str_("a"), np.float32(0.5)],
    ],
    ids=str,
)
def test_what_was_learnt_loads(names, tmp_path):
    model, row = ol.Perceptron(), dict(zip(names, [2.0, 3.0], strict=True))
    model.learn_one(row, 1)
    model.save(tmp_path / "model")
    assert ol.load(tmp_path / "model").score_one(row) == model.score_one(row) == 14


@pytest.mark.parametrize("name", [float("nan"), np.float64("nan"), np.datetime64("NaT"), object(), ("a", float("nan"))])
def test_a_name_that_could_not_be_loaded_is_refused_before_learning(name):
    model = ol.Perceptron()
    model.learn_one({"a": 1}, 1)
    for row in ({"b": 1, name: 1}, pd.Series([1, 1], pd.Index(["b", name], object))):
        with pytest.raises(ol.InputError, match="a feature's name must be"):
            model.learn_one(row, 0)
    assert model.feature_names == ["a"]


@pytest.mark.parametrize("model", [ol.Perceptron(average=True), ol.AROW(), ol.BalancedWinnow()], ids=repr)
def test_a_model_that_is_mostly_zeros_is_saved_small(model, tmp_path):
    columns = np.sort(np.random.default_rng(0).choice(2**22, 29_000, replace=False)).astype(np.int32)
    X = sparse.csr_array((np.ones(29_000), columns, np.arange(0, 29_001, 29, np.int32)), (1000, 2**22))
    model = model.fresh(fit_intercept=False)
    model.learn_many(X, np.resize([1, -1], 1000))
    model.save(tmp_path / "model")
    assert np.count_nonzero(model.weights) == 29_000
    assert (tmp_path / "model").stat().st_size < 10**6
    assert_array_equal(ol.load(tmp_path / "model").weights, model.weights)
