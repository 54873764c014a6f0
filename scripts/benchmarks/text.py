"""From messages to a model. Times are for a message."""

import numpy as np
from river import feature_extraction, preprocessing
from river import linear_model as river
from sklearn.feature_extraction.text import HashingVectorizer

import onlinelin as ol
from benchmarks import data, peers
from benchmarks.timing import Table
from onlinelin.features import BagOfWords, Hasher, Pipeline, Standardizer


def messages(n: int, length: int) -> tuple[list[str], list[bool]]:
    """Words of 2 to 9 letters, as common as Zipf's law says."""
    rng = np.random.default_rng(length)
    words = np.array(
        ["".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz"), rng.integers(2, 10))) for _ in range(30_000)]
    )
    drawn = (len(words) ** rng.random((n, length))).astype(int)
    return [" ".join(row).capitalize() + "." for row in words[drawn]], (
        rng.normal(size=len(words))[drawn].sum(axis=1) > 0
    ).tolist()


def run(table: Table) -> None:
    for n, length in ((20_000, 15), (2000, 200)):
        X, y = messages(n, length)
        rival = peers.predict_then_learn(lambda: feature_extraction.BagOfWords() | river.PAClassifier(), X, y)

        def vectorised(X: list[str] = X, y: list[bool] = y) -> None:
            model, vectorizer = peers.pa(), HashingVectorizer(norm=None, alternate_sign=False)
            for start in range(0, len(y), 1000):
                model.partial_fit(vectorizer.transform(X[start : start + 1000]), y[start : start + 1000], [False, True])

        for name, steps in {"words": [BagOfWords()], "hashed words": [BagOfWords(), Hasher()]}.items():
            model = Pipeline(steps, ol.PassiveAggressive())

            def batched(model: Pipeline = model, X: list[str] = X, y: list[bool] = y) -> None:
                model = model.fresh()
                for start in range(0, len(y), 1000):
                    model.learn_many(X[start : start + 1000], y[start : start + 1000])

            table.race(
                f"{length} {name}, one at a time",
                peers.streamed(model, X, y),
                {"River's bag of words and PA": rival},
                n,
            )
            table.race(
                f"{length} {name}, batches of 1,000",
                batched,
                {"`HashingVectorizer`, `partial_fit`": vectorised},
                n,
            )
    X, y = data.dense(20_000, 12)
    rows, truths = data.dicts(X), (y > 0).tolist()
    rivals = {
        "River's scaler and Perceptron": peers.predict_then_learn(
            lambda: preprocessing.StandardScaler() | river.Perceptron(), rows, truths
        )
    }
    table.race(
        "standardised dict of 12",
        peers.streamed(Pipeline(Standardizer(), ol.Perceptron()), rows, truths),
        rivals,
        len(y),
    )
    X, y = data.csr(20_000, 10_000, 20)
    rows = [{f"{name}.{i}": value for name, value in row.items()} for i, row in enumerate(data.dicts(X))]
    truths = (y > 0).tolist()
    rival = peers.predict_then_learn(lambda: preprocessing.StandardScaler() | river.Perceptron(), rows, truths)
    ours = peers.streamed(Pipeline(Standardizer(), ol.Perceptron()), rows, truths)
    table.race("standardised dict of 20 new keys", ours, {"River's scaler and Perceptron": rival}, len(y))
