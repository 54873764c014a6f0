"""The peers' equivalents of our learners, set to make one pass in order, and the loops that feed both sides."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn import linear_model

from benchmarks.timing import Job


def sgd(**settings: Any) -> Any:
    return linear_model.SGDClassifier(**{"penalty": None, "max_iter": 1, "tol": None, "shuffle": False} | settings)


def perceptron(**settings: Any) -> Any:
    return sgd(loss="perceptron", learning_rate="constant", eta0=1.0, **settings)


def pa() -> Any:
    return sgd(loss="hinge", learning_rate="pa1", eta0=1.0)


def batch(model: Any, X: Any, y: Any) -> Job:
    return lambda: model.fresh().learn_many(X, y)


def fit(estimator: Any, X: Any, y: Any) -> Job:
    return lambda: estimator.fit(X, y)


def streamed(model: Any, rows: Sequence[Any], y: Sequence[Any]) -> Job:
    def job() -> None:
        learner = model.fresh()
        for x, label in zip(rows, y, strict=True):
            learner.learn_one(x, label)

    return job


def predict_then_learn(make: Callable[[], Any], rows: Sequence[Any], y: Sequence[Any]) -> Job:
    def job() -> None:
        learner = make()
        for x, label in zip(rows, y, strict=True):
            learner.predict_one(x)
            learner.learn_one(x, label)

    return job


def bare_numpy(rows: Sequence[Any], labels: Sequence[Any]) -> Job:
    def job() -> None:
        w = np.zeros(len(rows[0]))
        for x, y in zip(rows, labels, strict=True):
            if y * w.dot(x) <= 0:
                w += y * x

    return job


def kernel_loop(X: Any, y: Any, gamma: float | None) -> Job:
    """One row against all stored rows, with an RBF kernel, or a quadratic one if there is no gamma."""

    def job() -> None:
        stored, norms, alpha, count = np.empty_like(X), np.empty(len(X)), np.empty(len(X)), 0
        for x, label, squared in zip(X, y.tolist(), np.einsum("ij,ij->i", X, X).tolist(), strict=True):
            products = stored[:count] @ x
            values = np.exp(gamma * (2 * products - norms[:count] - squared)) if gamma else (products + 1) ** 2
            if label * (alpha[:count] @ values) <= 0:
                stored[count], norms[count], alpha[count] = x, squared, label
                count += 1

    return job
