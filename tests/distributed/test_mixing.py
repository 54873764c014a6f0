import os
import signal
import socket
from pathlib import Path

import dask
import dask.array
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from dask.distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import onlinelin as ol
from onlinelin import distributed
from onlinelin.features import Pipeline, Table
from tests.cli.test_train import libsvm
from tests.learners.test_structured import as_table, sentences
from tests.zoo import as_dicts, as_frame, positional_weights, stream, with_one

pytestmark = pytest.mark.xdist_group("mixing")
X, Y = stream(300)
SHARDS = [(X[rows], Y[rows]) for rows in (slice(50), slice(50, 180), slice(180, None))]


@pytest.fixture(scope="module")
def client():
    with (
        dask.config.set({"distributed.scheduler.work-stealing": False}),  # whether it happens depends on timing
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
    ):
        yield client


def mixed_in_numpy(epochs, by_mistakes=False):
    """The last mix, and the mean of the weights after every round on every shard."""
    w, history = np.zeros(X.shape[1] + 1), []
    for _ in range(epochs):
        copies, mistakes = [], []
        for rows, labels in SHARDS:
            v, count = w, 0
            for x, y in zip(with_one(rows), labels, strict=True):
                if y * (v @ x) <= 0:
                    v, count = v + y * x, count + 1
                history.append(v)
            copies.append(v), mistakes.append(count)
        w = np.average(copies, axis=0, weights=mistakes if by_mistakes else None)
    return w, np.mean(history, axis=0)


@pytest.mark.parametrize("mixing", ["uniform", "mistakes"])
def test_workers_give_the_mix_of_numpy(client, mixing):
    start = ol.Perceptron(average=True)
    model = distributed.train(start, SHARDS, client, 3, mixing=mixing)
    assert_allclose(
        [positional_weights(model.base), positional_weights(model)], mixed_in_numpy(3, mixing == "mistakes")
    )
    assert (model.n_seen, start.n_seen) == (900, 0)


def test_files_partitions_and_frames_are_shards_too(client, tmp_path):
    for number, shard in enumerate(SHARDS):
        (tmp_path / f"{number}.svm").write_text(libsvm(*shard))
    sizes = (50, 130, 120)
    for shards in (
        sorted(tmp_path.iterdir()),
        [(dask.array.from_array(X, (sizes, 4)), dask.array.from_array(Y, (sizes,)))],
        [dask.delayed(as_frame(rows).assign(label=labels)) for rows, labels in SHARDS],
        [(as_dicts(rows), labels.tolist()) for rows, labels in SHARDS],
    ):
        assert_allclose(positional_weights(distributed.train(ol.Perceptron(), shards, client, 2)), mixed_in_numpy(2)[0])


def test_a_malformed_shard_is_named(client, tmp_path):
    (tmp_path / "bad.svm").write_text("1 1:1\n1 1:x\n")
    with pytest.raises(ol.FileError, match=r"bad\.svm, line 2"):
        distributed.train(ol.Perceptron(), [SHARDS[0], tmp_path / "bad.svm"], client)
    with pytest.raises(ol.InputError, match="shard 1: row 0: feature 0 is NaN"):
        distributed.train(ol.Perceptron(), [SHARDS[0], (X[:1] * np.nan, [1])], client)
    with pytest.raises(ol.InputError, match=r"shard 1: .*Multiclass"):
        distributed.train(ol.Perceptron(), [SHARDS[0], (X[:1], [7])], client)


def test_a_shard_stays_on_its_worker(client, tmp_path):
    def received(dask_worker):
        return {key for transfer in dask_worker.transfer_incoming_log for key in transfer["keys"]}

    paths = [tmp_path / f"{number}.svm" for number in range(4)]
    for path in paths:
        path.write_text(f"1 {' '.join(f'{j}:1' for j in range(100))}\n-1 1:1\n" * 10_000)
    before = set().union(*client.run(received).values())
    distributed.train(ol.Perceptron(), paths, client, 10)
    moved = set().union(*client.run(received).values()) - before
    assert {key.partition("-")[0] for key in moved} == {"model"}


class Deadly:
    """Rows that kill the worker which reads them for the second time, in the middle of the second epoch."""

    def __init__(self, rows, tally):
        self.rows, self.tally = rows, tally

    def __array__(self, dtype=None, copy=None):
        with open(self.tally, "a") as file:
            file.write(f"{os.getpid()}\n")
        if len(Path(self.tally).read_text().split()) == 2:
            os.kill(os.getpid(), signal.SIGKILL)
        return self.rows


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="it needs POSIX signals")
def test_a_worker_killed_in_mid_epoch_changes_nothing(client, tmp_path):
    unbroken = distributed.train(ol.Perceptron(), SHARDS, client, 3)
    shards = [SHARDS[0], (Deadly(SHARDS[1][0], tmp_path / "tally"), SHARDS[1][1]), SHARDS[2]]
    model = distributed.train(ol.Perceptron(), shards, client, 3)
    readers = (tmp_path / "tally").read_text().split()
    assert readers[1] not in readers[2:] != []
    assert_array_equal(model.weights, unbroken.weights)
    assert model.n_mistakes == unbroken.n_mistakes


def test_with_no_client_it_runs_on_threads_and_shards_share_their_labels():
    shards = [([{"hi": 1}], ["ham"]), ([{"buy": 1}], ["spam"]), ([{"login": 1}], ["phish"])]
    model = distributed.train(ol.Multiclass(), shards, epochs=50, until_converged=True)
    assert model.predict_many([rows[0] for rows, _ in shards]).tolist() == ["ham", "spam", "phish"]
    assert model.n_seen < 150


def trained(model, *stream):
    model = model.fresh()
    model.learn_many(*stream)
    return model


def test_merging_matches_labels_and_names_that_were_met_in_other_orders():
    plain = ol.Perceptron(fit_intercept=False)
    merged = distributed.merge(
        [
            trained(plain, [{"a": 2}, {"b": 4}], ["ham", "spam"]),
            trained(plain, [{"c": 6}, {"a": 8}], ["spam", "ham"]),
        ]
    )
    assert (merged.classes, merged.feature_names, merged.weights.tolist()) == (
        ("ham", "spam"),
        ["a", "b", "c"],
        [-5, 2, 3],
    )
    many = ol.OneVsRest(plain)
    merged = distributed.merge([trained(many, [[4, 0]], ["x"]), trained(many, [[0, 4], [4, 0]], ["y", "x"])], [3, 1])
    assert (merged.classes, merged.weights.tolist(), merged.n_seen) == (("x", "y"), [[4, 0], [-1, 1]], 3)


@pytest.mark.parametrize("model", [ol.SGD(rate=0.1, l2=0.1), ol.PassiveAggressiveRegressor()], ids=repr)
def test_merging_takes_the_mean_of_other_linear_rules(model):
    models = [trained(model, *shard) for shard in SHARDS]
    assert_allclose(
        positional_weights(distributed.merge(models)), np.mean(list(map(positional_weights, models)), axis=0)
    )


def test_taggers_merge_by_name():
    models = [
        trained(ol.StructuredPerceptron(), *sentences(20, seed, tags)) for seed, tags in enumerate(("ABC", "DCA"))
    ]
    merged = distributed.merge(models)
    for view in (lambda model: model, lambda model: model.base):
        tables = [as_table(view(model)) for model in models]
        assert as_table(view(merged)) == pytest.approx(
            {key: sum(table.get(key, 0) for table in tables) / 2 for key in as_table(merged)}
        )


@pytest.mark.parametrize(
    "model", [ol.AROW(), ol.ROMMA(), ol.KernelPerceptron(), ol.Winnow(), ol.PocketPerceptron()], ids=repr
)
def test_a_learner_that_cannot_be_mixed_is_refused_by_name(model):
    with pytest.raises(ol.ParameterError, match=type(model).__name__):
        distributed.train(model, SHARDS)


def test_with_no_client_no_port_is_opened(monkeypatch):
    monkeypatch.setattr(socket.socket, "bind", lambda *arguments: pytest.fail("a port was opened"))
    shards = [(dask.array.from_array(X, ((50, 130, 120), 4)), dask.array.from_array(Y, ((50, 130, 120),)))]
    assert_allclose(positional_weights(distributed.train(ol.Perceptron(), shards, epochs=2)), mixed_in_numpy(2)[0])


@pytest.mark.parametrize("has_table", [False, True])
def test_files_share_the_first_ones_kinds(client, tmp_path, has_table):
    (tmp_path / "0.csv").write_text("code,y\nA1,no\nB2,yes\n")
    (tmp_path / "1.csv").write_text("code,y\n7,no\n8,yes\n")
    start = Pipeline(Table(), ol.Perceptron()) if has_table else ol.Perceptron()
    model = distributed.train(start, sorted(tmp_path.iterdir()), client, 5)
    assert model.feature_names == ["code=A1", "code=B2", "code=7", "code=8"]
    assert model.predict_one({"code": 8} if has_table else {"code=8": 1}) == "yes"


def test_frames_of_any_library_share_one_table():
    shards = [
        pd.DataFrame({"shop": pd.Categorical([1, 2]), "y": [0, 1]}),
        pl.DataFrame({"shop": [3, 4], "y": [0, 1]}),
        pa.table({"shop": [5, 6], "y": [0, 1]}),
    ]
    model = distributed.train(Pipeline(Table(), ol.Perceptron()), shards, epochs=5)
    assert model.predict_many([{"shop": shop} for shop in range(1, 7)]).tolist() == [0, 1] * 3
    assert distributed.train(ol.Perceptron(), shards[1:]).feature_names == ["shop"]
    copies = [trained(Pipeline(Table(), ol.Perceptron()), [{"shop": shop}], [1]) for shop in (1, "one")]
    with pytest.raises(ol.InputError, match="'shop' is a number to one model and a category to another"):
        distributed.merge(copies)
