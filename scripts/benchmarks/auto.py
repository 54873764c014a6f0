"""The default models, and the click learners. Times are for a row."""

from river import linear_model, preprocessing

import onlinelin as ol
from benchmarks import data, peers
from benchmarks.timing import Table


def run(table: Table) -> None:
    logistic = peers.sgd(loss="log_loss")
    for layout, make in {
        "dense 25": lambda: data.dense(200_000, 25),
        "CSR 50,000, 70 a row": lambda: data.csr(100_000, 50_000, 70),
    }.items():
        for model in (ol.Auto(), ol.Kalman(), ol.FTRL(), ol.SGD("logistic")):
            if table.wants(cell := f"{model!r}, {layout}"):
                X, y = make()
                rivals = {"scikit-learn's logistic SGD": peers.fit(logistic, X, y)}
                table.race(cell, peers.batch(model, X, y), rivals, len(y))
    for width in (10, 25):
        X, y = data.dense(20_000, width)
        rows = data.dicts(X)
        truths = (y > 0).tolist()
        rival = peers.predict_then_learn(
            lambda: preprocessing.StandardScaler() | linear_model.LogisticRegression(), rows, truths
        )
        rivals = {"River's scaler and logistic regression": rival}
        table.race(f"Auto(), `learn_one`, dict of {width}", peers.streamed(ol.Auto(), rows, truths), rivals, len(y))
