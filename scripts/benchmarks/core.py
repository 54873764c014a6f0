"""The first-order learners and the kernel Perceptron: batches, single rows and start-up. Times are for a row."""

import os
import subprocess
import sys
import tempfile

import numpy as np
from river import linear_model as river

import onlinelin as ol
from benchmarks import data, peers
from benchmarks.timing import Job, Table

FIRST_EXAMPLE = "import onlinelin; onlinelin.Perceptron().learn_one([1.0, 2.0], 1)"


def run(table: Table) -> None:
    batches(table)
    other_rules(table)
    single_rows(table)
    kernel(table)
    start_up(table)


def batches(table: Table) -> None:
    pairs = {
        "Perceptron": (ol.Perceptron(), peers.perceptron()),
        "PA-I": (ol.PassiveAggressive(), peers.pa()),
    }
    for width, dtype in (
        (10, "float64"),
        (30, "float64"),
        (100, "float64"),
        (100, "float32"),
        (1000, "float64"),
    ):
        n = min(40_000_000 // width, 1_000_000)
        for name, (ours, theirs) in pairs.items():
            if table.wants(cell := f"{name}, dense {width:,}" + (", float32" if dtype == "float32" else "")):
                (X, y), w = data.dense(n, width, dtype=dtype), np.ones(width, dtype)
                rivals = {"scikit-learn": peers.fit(theirs, X, y)}
                rivals |= {"`X @ w`": lambda X=X, w=w: X @ w} if width >= 100 else {}
                table.race(cell, peers.batch(ours, X, y), rivals, n)
    for width in (10_000, 2**18, 2**22):
        for name, (ours, theirs) in pairs.items():
            if table.wants(cell := f"{name}, CSR {width:,}"):
                X, y = data.csr(300_000, width)
                table.race(cell, peers.batch(ours, X, y), {"scikit-learn": peers.fit(theirs, X, y)}, len(y))


def other_rules(table: Table) -> None:
    for layout, make in {
        "dense 100": lambda: data.dense(400_000, 100),
        "CSR 262,144": lambda: data.csr(300_000, 2**18),
    }.items():
        for model in (
            ol.Winnow(),
            ol.NormalizedWinnow(),
            ol.BalancedWinnow(),
            ol.PNormPerceptron(),
            ol.ROMMA(),
        ):
            if table.wants(cell := f"{type(model).__name__}, {layout}"):
                X, y = make()
                table.race(
                    cell,
                    peers.batch(model, X, y),
                    {"our Perceptron": peers.batch(ol.Perceptron(), X, y)},
                    len(y),
                )


def single_rows(table: Table) -> None:
    n = 20_000
    for width in (10, 100):
        X, y = data.dense(n, width)
        rows, named, signs, truths = list(X), data.dicts(X), y.tolist(), (y > 0).tolist()
        rival = peers.predict_then_learn(river.Perceptron, named, truths)
        rivals = {"bare NumPy": peers.bare_numpy(rows, signs), "River": rival}
        table.race(f"`learn_one`, array of {width}", peers.streamed(ol.Perceptron(), rows, signs), rivals, n)
        table.race(
            f"`learn_one`, dict of {width}",
            peers.streamed(ol.Perceptron(), named, truths),
            {"River": rival},
            n,
        )
    for keys in ("changing", "new"):
        X, y = data.csr(n, 10_000, 20)
        named, truths = data.dicts(X), (y > 0).tolist()
        if keys == "new":
            named = [{f"{name}.{i}": value for name, value in row.items()} for i, row in enumerate(named)]
        rivals = {"River": peers.predict_then_learn(river.Perceptron, named, truths)}
        table.race(f"`learn_one`, dict of 20 {keys} keys", peers.streamed(ol.Perceptron(), named, truths), rivals, n)


def kernel(table: Table) -> None:
    for n, width in ((20_000, 2), (20_000, 20), (10_000, 200)):
        X, y = data.dense(n, width)
        for name, gamma in {"RBF": 1 / width, "quadratic": None}.items():
            model = ol.KernelPerceptron(
                ol.kernels.RBF(gamma) if gamma else ol.kernels.Polynomial(2), fit_intercept=False
            )
            rivals = {"NumPy row loop": peers.kernel_loop(X, y, gamma)}
            table.race(f"kernel Perceptron, {name}, {n:,} × {width}", peers.batch(model, X, y), rivals, n)


def start_up(table: Table) -> None:
    def process(code: str, cold: bool = False) -> Job:
        def job() -> None:
            with tempfile.TemporaryDirectory() as empty:
                environment = os.environ | ({"NUMBA_CACHE_DIR": empty} if cold else {})
                subprocess.run([sys.executable, "-c", code], check=True, env=environment)

        return job

    for name, cold in (("warm", False), ("cold", True)):
        rivals = {"`import river.linear_model`": process("import river.linear_model")}
        table.race(f"import and first example, {name} cache", process(FIRST_EXAMPLE, cold), rivals)
