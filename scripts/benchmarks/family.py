"""Gradient, averaged and multiclass learners. Times are for a row."""

from river import linear_model as river
from river import optim

import onlinelin as ol
from benchmarks import data, peers
from benchmarks.timing import Table

PAIRS = {
    "SGD, hinge, L2": (
        ol.SGD(rate=0.01, l2=1e-4),
        peers.sgd(learning_rate="constant", eta0=0.01, penalty="l2"),
    ),
    "SGD, logistic": (
        ol.SGD("logistic", 0.01),
        peers.sgd(loss="log_loss", learning_rate="constant", eta0=0.01),
    ),
    "Pegasos": (ol.Pegasos(), peers.sgd(learning_rate="optimal", penalty="l2")),
    "averaged Perceptron": (ol.Perceptron(average=True), peers.perceptron(average=True)),
}


def hinge() -> river.LogisticRegression:
    return river.LogisticRegression(optim.SGD(0.01), loss=optim.losses.Hinge(), l2=1e-4)


NEAREST = [
    *((model, river.Perceptron) for model in (
        ol.Perceptron(average=True), ol.MarginPerceptron(0.1), ol.PocketPerceptron(), ol.Winnow(n_features=20),
        ol.NormalizedWinnow(n_features=20), ol.BalancedWinnow(n_features=20), ol.PNormPerceptron(4), ol.ROMMA(),
    )),
    (ol.PassiveAggressive(), river.PAClassifier),
    (ol.ALMA(), river.ALMAClassifier),
    (ol.Pegasos(), hinge),
    (ol.SGD("logistic"), river.LogisticRegression),
    (ol.PassiveAggressiveRegressor(), river.PARegressor),
    (ol.SGDRegressor(), river.LinearRegression),
]  # fmt: skip


def run(table: Table) -> None:
    inputs = {
        "dense 25": lambda classes: data.dense(2_000_000 // classes, 25, classes),
        "dense 300": lambda classes: data.dense(200_000 // classes, 300, classes),
        "CSR 50,000": lambda classes: data.csr(400_000 // classes, 50_000, 70, classes),
        "CSR 1,048,576": lambda classes: data.csr(400_000 // classes, 2**20, 70, classes),
    }
    for layout, make in inputs.items():
        for name, (ours, theirs) in PAIRS.items():
            if table.wants(cell := f"{name}, {layout}"):
                X, y = make(2)
                table.race(cell, peers.batch(ours, X, y), {"scikit-learn": peers.fit(theirs, X, y)}, len(y))
        if table.wants(cell := f"OneVsRest, 10 classes, {layout}"):
            X, y = make(10)
            table.race(
                cell,
                peers.batch(ol.OneVsRest(), X, y),
                {"scikit-learn": peers.fit(peers.perceptron(), X, y)},
                len(y),
            )

    X, y = data.dense(20_000, 20)
    rows, truths = data.dicts(X), (y > 0).tolist()
    for ours, theirs in NEAREST:
        labels = y.astype(float).tolist() if isinstance(ours, ol.Regressor) else truths
        rivals = {f"River's {type(theirs()).__name__}": peers.predict_then_learn(theirs, rows, labels)}
        table.race(
            f"`learn_one`, dict of 20, {type(ours).__name__}",
            peers.streamed(ours, rows, labels),
            rivals,
            len(y),
        )

    for model in (ol.Perceptron(average=True), ol.SGD(l2=1e-4), ol.AROW(), ol.ROMMA()):
        if table.wants(cell := f"32 sparse rows, 2²² features, {type(model).__name__}"):
            wide, narrow = (small_batches(model.fresh(), width) for width in (2**22, 2**10))
            table.race(cell, wide, {"itself at 2¹⁰": narrow}, 32_000)


def small_batches(model: ol.Learner, width: int) -> peers.Job:
    X, y = data.csr(32_000, width, 20)
    parts = [(X[start : start + 32], y[start : start + 32]) for start in range(0, len(y), 32)]
    return lambda: [model.learn_many(*part) for part in parts]
