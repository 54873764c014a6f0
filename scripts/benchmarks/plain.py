"""Plain NumPy versions of the learners that no peer has. Labels are ±1."""

from typing import Any

import numpy as np


class Plain:
    def __init__(self, width: int) -> None:
        self.w = np.zeros(width)

    def learn_one(self, x: Any, y: int) -> None:
        raise NotImplementedError

    def learn_many(self, X: Any, y: Any) -> None:
        for x, label in zip(np.ascontiguousarray(X), y.tolist(), strict=True):
            self.learn_one(x, label)

    def predict(self, X: Any) -> Any:
        return X @ self.w > 0


class Balanced(Plain):
    def __init__(self, width: int) -> None:
        self.w, self.theta = np.zeros(width), np.zeros(width)

    def learn_one(self, x: Any, y: int) -> None:
        if y * self.w.dot(x) <= 0:
            self.theta += 0.1 * y * x
            self.w = np.sinh(self.theta)


class Diagonal(Plain):
    def __init__(self, width: int) -> None:
        self.w, self.q = np.zeros(width), np.ones(width)

    def learn_one(self, x: Any, y: int) -> None:
        if (margin := y * self.w.dot(x)) < 1:
            direction = self.q * x
            beta = 1 / (direction.dot(x) + 1)
            self.w += (1 - margin) * beta * y * direction
            self.q -= beta * direction * direction


class Full(Plain):
    def __init__(self, width: int) -> None:
        self.w, self.Q = np.zeros(width), np.eye(width)

    def learn_one(self, x: Any, y: int) -> None:
        if (margin := y * self.w.dot(x)) < 1:
            direction = self.Q @ x
            beta = 1 / (direction.dot(x) + 1)
            self.w += (1 - margin) * beta * y * direction
            self.Q -= np.outer(beta * direction, direction)


class Kernel(Plain):
    """With an RBF kernel whose gamma is 1/width."""

    def __init__(self, width: int) -> None:
        self.stored, self.norms, self.alpha, self.count = (
            np.empty((2**16, width)),
            np.empty(2**16),
            np.empty(2**16),
            0,
        )

    def learn_one(self, x: Any, y: int) -> None:
        if y * self.score(x, x.dot(x)) <= 0:
            self.stored[self.count], self.norms[self.count], self.alpha[self.count] = x, x.dot(x), y
            self.count += 1

    def score(self, X: Any, norms: Any) -> Any:
        used = slice(self.count)
        return np.exp((2 * (X @ self.stored[used].T) - self.norms[used] - norms) / X.shape[-1]) @ self.alpha[used]

    def predict(self, X: Any) -> Any:
        return self.score(X, (X * X).sum(axis=-1, keepdims=True)) > 0
