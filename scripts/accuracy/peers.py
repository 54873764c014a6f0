"""Vowpal Wabbit, River and scikit-learn at their defaults, behind one pair of verbs.

Each is told the classes, and is given categories one-hot. River and scikit-learn are run both with and without
running standardisation of the numeric columns, which their docs advise.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import numpy as np
import vowpalwabbit
from river import linear_model, preprocessing
from scipy import sparse
from sklearn.linear_model import SGDClassifier, SGDRegressor

from accuracy.streams import Stream, one_hot


class Player(Protocol):
    def predict(self, t: int) -> Any:
        """Return row t's number, or a probability for each class."""

    def learn(self, t: int) -> None: ...


class VowpalWabbit:
    def __init__(self, stream: Stream) -> None:
        self.n_classes = stream.n_classes
        numbers: dict[str, int] = {}
        self.lines = [
            "|f "
            + " ".join(f"n{numbers.setdefault(name, len(numbers))}:{value}" for name, value in one_hot(row).items())
            for row in stream.rows
        ]
        if self.n_classes == 2:
            options = "--loss_function logistic --link logistic"
            self.labels = 2 * stream.y - 1
        elif self.n_classes:
            options = f"--oaa {self.n_classes} --loss_function logistic --probabilities"
            self.labels = stream.y + 1
        else:
            options = ""
            self.labels = stream.y
        self.model = vowpalwabbit.Workspace(f"--quiet {options}")

    def predict(self, t: int) -> Any:
        answer = self.model.predict(self.lines[t])
        return [1 - answer, answer] if self.n_classes == 2 else answer

    def learn(self, t: int) -> None:
        self.model.learn(f"{self.labels[t]} {self.lines[t]}")


class _Scaled:
    """Rows one-hot, with their numbers standardised over the rows learnt so far, or as they are."""

    def __init__(self, stream: Stream, scales: bool) -> None:
        self.stream = stream
        self.scaler = preprocessing.StandardScaler() if scales else None

    def row(self, t: int, *, learning: bool) -> dict[str, float]:
        row = self.stream.rows[t]
        if self.scaler is None:
            return one_hot(row)
        numbers = {name: value for name, value in row.items() if not isinstance(value, str)}
        if learning:
            self.scaler.learn_one(numbers)
        return one_hot(row | self.scaler.transform_one(numbers))


class River(_Scaled):
    def __init__(self, stream: Stream, scales: bool) -> None:
        super().__init__(stream, scales)
        kinds = {0: linear_model.LinearRegression, 2: linear_model.LogisticRegression}
        self.n_classes = stream.n_classes
        self.model = kinds.get(self.n_classes, linear_model.SoftmaxRegression)()

    def predict(self, t: int) -> Any:
        row = self.row(t, learning=False)
        if not self.n_classes:
            return self.model.predict_one(row)
        known = self.model.predict_proba_one(row)
        return [(known[k] * len(known) if k in known else 1) / self.n_classes for k in range(self.n_classes)]

    def learn(self, t: int) -> None:
        self.model.learn_one(self.row(t, learning=True), self.stream.y[t].item())


class ScikitLearn(_Scaled):
    def __init__(self, stream: Stream, scales: bool) -> None:
        super().__init__(stream, scales)
        names = dict.fromkeys(name for row in stream.rows for name in one_hot(row))
        self.columns = {name: column for column, name in enumerate(names)}
        self.n_classes = stream.n_classes
        self.model = SGDClassifier("log_loss") if self.n_classes else SGDRegressor()

    def predict(self, t: int) -> Any:
        """This is the estimator's own formula, without its checks, which would take most of the time."""
        if not hasattr(self.model, "coef_"):
            return np.full(self.n_classes, 1 / self.n_classes) if self.n_classes else 0.0
        values, columns = self.entries(t, learning=False)
        scores = np.atleast_2d(self.model.coef_)[:, columns] @ values + self.model.intercept_
        if not self.n_classes:
            return scores[0]
        chances = np.exp(-np.logaddexp(0, -scores.clip(-600, 600)))
        return [1 - chances[0], chances[0]] if self.n_classes == 2 else chances / chances.sum()

    def learn(self, t: int) -> None:
        values, columns = self.entries(t, learning=True)
        width = len(self.columns)
        X = sparse.csr_array((values, columns, np.array([0, len(values)], np.int32)), (1, width))
        classes = {"classes": range(self.n_classes)} if self.n_classes and not hasattr(self.model, "coef_") else {}
        self.model.partial_fit(X.toarray() if width < 1000 else X, self.stream.y[t : t + 1], **classes)

    def entries(self, t: int, *, learning: bool) -> tuple[Any, Any]:
        row = self.row(t, learning=learning)
        return np.array(list(row.values()), float), np.array([self.columns[name] for name in row], np.int32)


PEERS: dict[str, Callable[[Stream], Player]] = {
    "Vowpal Wabbit": VowpalWabbit,
    "River": partial(River, scales=False),
    "River, scaled": partial(River, scales=True),
    "scikit-learn": partial(ScikitLearn, scales=False),
    "scikit-learn, scaled": partial(ScikitLearn, scales=True),
}
