"""Learners in plain NumPy, as another library would write them: some right, and some with one fault each."""

import numpy as np


class Perceptron:
    fit_intercept, step, dtype = False, 1.0, np.float64

    def __init__(self):
        self.weights, self.bias, self.count = None, 0.0, 0

    def score_one(self, x):
        return self.bias if self.weights is None else float(self.weights @ x.astype(self.dtype)) + self.bias

    def learn_one(self, x, y):
        if self.weights is None:
            self.weights = np.zeros(len(x), self.dtype)
        if self.fires(margin := y * self.score_one(x)):
            self.count += 1
            self.update(x, y, margin)

    def fires(self, margin):
        return margin <= 0

    def update(self, x, y, margin):
        self.move(x, y * self.step)

    def move(self, x, size):
        self.weights = (self.weights + size * x).astype(self.dtype)
        self.bias += size * self.fit_intercept


class PA(Perceptron):
    def fires(self, margin):
        return margin < 1

    def update(self, x, y, margin):
        self.move(x, y * self.size(1 - margin, x @ x + self.fit_intercept))

    def size(self, loss, squared):
        return loss / squared


class AggressiveROMMA(PA):
    has_case_1 = True

    def update(self, x, y, m):
        q, n = x @ x, self.weights @ self.weights
        if n == 0 or (self.has_case_1 and m >= q * n):
            self.weights = y * x / q
        elif q * n - m * m > 1e-12 * q * n:
            self.weights = ((q * n - m) * self.weights + n * (1 - m) * y * x) / (q * n - m * m)


class Winnow(Perceptron):
    def score_one(self, x):
        self.weights = np.ones(len(x)) if self.weights is None else self.weights
        return float(self.weights @ x - len(x))

    def update(self, x, y, margin):
        self.weights = self.weights * 2.0 ** (y * x)


def variant(base, name, **changes):
    return type(name, (base,), changes)


def decay(self, x, y, margin):
    self.weights = 0.99 * self.weights + y * x


def clip(self, x, y, margin):
    self.weights = np.clip(self.weights + y * x, -3, 3)


def without_bias(self, x, y, margin):
    self.weights = self.weights + y * x


BROKEN = {
    "novikoff": [
        variant(Perceptron, "SkipsEveryThird", update=lambda self, x, y, m: self.move(x, y * (self.count % 3 > 0))),
        variant(Perceptron, "IgnoresTheLast", update=lambda self, x, y, m: self.move(np.append(x[:-1], 0), y)),
        variant(Perceptron, "Decays", update=decay),
        variant(Perceptron, "AddsTheSign", update=lambda self, x, y, m: self.move(np.sign(x), y)),
        variant(Perceptron, "FlipsTheSign", step=-1.0),
        variant(Perceptron, "TestsStrictly", fires=lambda self, margin: margin < 0),
        variant(Perceptron, "Clips", update=clip),
        variant(Perceptron, "Normalises", update=lambda self, x, y, m: self.move(x / np.linalg.norm(x), y)),
        variant(Perceptron, "SlowsDown", update=lambda self, x, y, m: self.move(x, y / self.count**0.1)),
        variant(
            Perceptron,
            "FavoursPositives",
            update=lambda self, x, y, m: self.move(x, y * (1.02 if y > 0 else 1)),
        ),
        variant(Perceptron, "HasASecretMargin", fires=lambda self, margin: margin <= 0.01),
        variant(Perceptron, "ForgetsTheIntercept", fit_intercept=True, update=without_bias),
        variant(Perceptron, "WorksInFloat16", dtype=np.float16),
    ],
    "pa": [
        variant(
            PA,
            "LeavesOutTheIntercept",
            fit_intercept=True,
            size=lambda self, loss, squared: loss / (squared - 1),
        ),
        variant(PA, "DividesByTheNorm", size=lambda self, loss, squared: loss / squared**0.5),
        variant(PA, "WaitsForMistakes", fires=lambda self, margin: margin <= 0),
    ],
    "pa1": [variant(PA, "IgnoresTheCap", C=0.1)],
    "pa2": [variant(PA, "SoftensTooMuch", C=1.0, size=lambda self, loss, squared: loss / (squared + 1))],
    "romma": [variant(AggressiveROMMA, "LacksCase1", has_case_1=False)],
    "littlestone": [
        variant(Winnow, "NeverDemotes", update=lambda self, x, y, m: Winnow.update(self, x * (y > 0), y, m))
    ],
}

RIGHT = {
    "novikoff": [
        variant(Perceptron, "SmallStep", step=0.013),
        variant(Perceptron, "Float32", dtype=np.float32, step=7.0),
        variant(Perceptron, "WithIntercept", fit_intercept=True, step=0.3),
    ],
    "linear-hinge": [variant(Perceptron, "LargeStep", step=3.0)],
    "pa": [variant(PA, "Float32PA", dtype=np.float32), variant(PA, "PAWithIntercept", fit_intercept=True)],
    "pa1": [variant(PA, "PA1", C=0.1, size=lambda self, loss, squared: min(0.1, loss / squared))],
    "romma": [AggressiveROMMA],
    "littlestone": [Winnow],
}
