"""Learners for drift, budgets and experts. Times are for a row."""

import tracemalloc
from typing import Any

import numpy as np
from sklearn.kernel_approximation import RBFSampler

import onlinelin as ol
from benchmarks import data, peers
from benchmarks.timing import Job, Table, best_times, duration
from onlinelin.features import Fourier, Pipeline

BUDGET = 500
WIDTH = 20
KERNEL = ol.kernels.RBF(1 / WIDTH)


def run(table: Table) -> None:
    relatives(table)
    budgets(table)
    fourier(table)
    if table.wants("flat"):
        flatness()


def relatives(table: Table) -> None:
    X, y = data.dense(200_000, 100)
    votes = np.sign(X)
    amounts = (y + 1) / 2
    for ours, relative, rows, labels in (
        (ol.ShiftingPerceptron(), ol.Perceptron(), X, y),
        (ol.StrategicPerceptron(), ol.Perceptron(), X, y),
        (ol.AcceleratedPerceptron(), ol.SGD("squared_hinge", schedule="constant"), X, y),
        (ol.WeightedMajority(), ol.NormalizedWinnow(), votes, y),
        (ol.Hedge(), ol.NormalizedWinnow(), (votes + 1) / 2, amounts),
        (ol.ExponentiatedGradient(), ol.NormalizedWinnow(), X, amounts),
    ):
        rivals = {f"our {type(relative).__name__}": peers.batch(relative, rows, y)}
        table.race(f"{type(ours).__name__}, dense 100", peers.batch(ours, rows, labels), rivals, len(y))


def budgets(table: Table) -> None:
    X, y = data.dense(20_000, WIDTH)
    forgetron = peers.batch(ol.Forgetron(KERNEL, BUDGET), X, y)
    table.race(f"Forgetron, budget {BUDGET}", forgetron, {"NumPy row loop": forgetting_loop(X, y)}, len(y))
    projectron = peers.batch(ol.Projectron(KERNEL, budget=BUDGET), X, y)
    table.race(f"Projectron, budget {BUDGET}", projectron, {"NumPy row loop": projecting_loop(X, y)}, len(y))


def fourier(table: Table) -> None:
    X, y = data.dense(50_000, WIDTH)

    def sampled() -> None:
        sampler = RBFSampler(gamma=KERNEL.gamma, n_components=BUDGET).fit(X[:1])
        model = peers.perceptron()
        for start in range(0, len(y), 1000):
            model.partial_fit(sampler.transform(X[start : start + 1000]), y[start : start + 1000], [-1, 1])

    ours = peers.batch(Pipeline(Fourier(KERNEL.gamma, BUDGET // 2), ol.Perceptron()), X, y)
    table.race(f"Fourier, {BUDGET} features", ours, {"`RBFSampler`, `partial_fit`": sampled}, len(y))


def flatness() -> None:
    X, y = data.dense(10**6, WIDTH)
    print("\n| time a row, and peak memory | 10⁵ rows | 10⁶ rows |\n|---|--:|--:|")
    for model in (ol.Forgetron(KERNEL, BUDGET), ol.Projectron(KERNEL, budget=BUDGET)):
        cells = []
        for n in (10**5, 10**6):

            def job(model: Any = model, n: int = n) -> None:
                model.fresh().learn_many(X[:n], y[:n], trace=False)

            (seconds,) = best_times(job, at_least=1)
            tracemalloc.start()
            job()
            cells.append(f"{duration(seconds / n)}, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
            tracemalloc.stop()
        print(f"| {type(model).__name__} | {' | '.join(cells)} |")


def _values(stored: Any, norms: Any, x: Any, squared: float) -> Any:
    return np.exp(KERNEL.gamma * (2 * (stored @ x) - norms - squared))


def forgetting_loop(X: Any, y: Any) -> Job:
    """It shrinks by a constant, which spares it the Forgetron's equation."""

    def job() -> None:
        stored = np.zeros((BUDGET, WIDTH))
        norms = np.zeros(BUDGET)
        alpha = np.zeros(BUDGET)
        oldest = 0
        for x, label, squared in zip(X, y.tolist(), (X * X).sum(axis=1).tolist(), strict=True):
            if label * (alpha @ _values(stored, norms, x, squared)) <= 0:
                stored[oldest], norms[oldest], alpha[oldest] = x, squared, label
                alpha *= 0.99
                oldest = (oldest + 1) % BUDGET

    return job


def projecting_loop(X: Any, y: Any) -> Job:
    def job() -> None:
        stored = np.zeros((BUDGET, WIDTH))
        norms = np.zeros(BUDGET)
        alpha = np.zeros(BUDGET)
        inverse = np.zeros((BUDGET, BUDGET))
        n = 0
        for x, label, squared in zip(X, y.tolist(), (X * X).sum(axis=1).tolist(), strict=True):
            values = _values(stored[:n], norms[:n], x, squared)
            if label * (alpha[:n] @ values) > 0:
                continue
            projection = inverse[:n, :n] @ values
            rest = 1 - values @ projection
            if n == BUDGET or rest <= 0.01:
                alpha[:n] += label * projection
                continue
            direction = np.append(projection, -1.0)
            stored[n], norms[n], alpha[n] = x, squared, label
            n += 1
            inverse[:n, :n] += np.outer(direction, direction / rest)

    return job
