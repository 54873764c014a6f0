"""Learners in plain NumPy, as another library would write them: some right, and some with one fault each."""

import numpy as np

import onlinelin as ol


class Perceptron:
    fit_intercept = False
    step = 1.0
    dtype = np.float64

    def __init__(self):
        self.weights = None
        self.bias = 0.0
        self.rounds = 0
        self.count = 0

    def score_one(self, x):
        return self.bias if self.weights is None else float(self.weights @ x.astype(self.dtype)) + self.bias

    def learn_one(self, x, y):
        if self.weights is None:
            self.weights = np.zeros(len(x), self.dtype)
        self.rounds += 1
        margin = y * self.score_one(x)
        if self.fires(margin):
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
        if squared := x @ x + self.fit_intercept:
            self.move(x, y * self.size(1 - margin, squared))

    def size(self, loss, squared):
        return loss / squared


class AggressiveROMMA(PA):
    has_case_1 = True

    def update(self, x, y, m):
        q = x @ x
        n = self.weights @ self.weights
        if q == 0:
            return
        if n == 0 or (self.has_case_1 and m >= q * n):
            self.weights = y * x / q
        elif q * n - m * m > 1e-12 * q * n:
            self.weights = ((q * n - m) * self.weights + n * (1 - m) * y * x) / (q * n - m * m)


class Winnow(Perceptron):
    factor = 2.0

    def score_one(self, x):
        if self.weights is None:
            self.weights = np.ones(len(x))
        return float(self.weights @ x - len(x))

    def update(self, x, y, margin):
        self.weights = self.weights * self.factor ** (y * x)


class KernelPerceptron:
    """It says that its kernel is `kernel`, and uses `true_kernel`."""

    kernel = ol.kernels.Polynomial(2)

    def __init__(self):
        self.rows = []
        self.signs = []

    def true_kernel(self, rows, x):
        return (1 + rows @ x) ** 2

    def score_one(self, x):
        return float(self.true_kernel(np.array(self.rows), x) @ self.signs) if self.rows else 0.0

    def learn_one(self, x, y):
        if y * self.score_one(x) <= 0:
            self.rows.append(x)
            self.signs.append(y)


class Hidden:
    """Another learner, which shows only its scores, and any `claims` as attributes."""

    def __init__(self, inner, **claims):
        self.inner = inner
        vars(self).update(claims)

    def score_one(self, x):
        return self.inner.score_one(x)

    def learn_one(self, x, y):
        self.inner.learn_one(x, y)


class Guessing(Hidden):
    """A score of 0 guesses the label `on_a_tie`, and only a wrong guess updates."""

    on_a_tie = 1

    def learn_one(self, x, y):
        if self.score_one(x) != 0 or y != self.on_a_tie:
            self.inner.learn_one(x, y)


class AlwaysPasses(ol.Perceptron):
    def rule(self, at):
        return ol.PASS


def variant(base, name, **changes):
    return type(name, (base,), changes)


def decay(self, x, y, margin):
    self.weights = 0.99 * self.weights + y * x


def clip(self, x, y, margin):
    self.weights = np.clip(self.weights + y * x, -3, 3)


def without_bias(self, x, y, margin):
    self.weights = self.weights + y * x


Decays = variant(Perceptron, "Decays", update=decay)
FlipsTheSign = variant(Perceptron, "FlipsTheSign", step=-1.0)
TestsStrictly = variant(Perceptron, "TestsStrictly", fires=lambda self, margin: margin < 0)

BROKEN = {
    "novikoff": [
        variant(Perceptron, "SkipsEveryThird", update=lambda self, x, y, m: self.move(x, y * (self.count % 3 > 0))),
        variant(Perceptron, "IgnoresTheLast", update=lambda self, x, y, m: self.move(np.append(x[:-1], 0), y)),
        Decays,
        variant(Perceptron, "AddsTheSign", update=lambda self, x, y, m: self.move(np.sign(x), y)),
        FlipsTheSign,
        TestsStrictly,
        variant(Perceptron, "Clips", update=clip),
        variant(Perceptron, "Normalises", update=lambda self, x, y, m: self.move(x / (np.linalg.norm(x) or 1), y)),
        variant(Perceptron, "SlowsDown", update=lambda self, x, y, m: self.move(x, y / self.count**0.1)),
        variant(Perceptron, "FavoursPositives", update=lambda self, x, y, m: self.move(x, y * (1.02 if y > 0 else 1))),
        variant(Perceptron, "HasASecretMargin", fires=lambda self, margin: margin <= 0.01),
        variant(Perceptron, "ForgetsTheIntercept", fit_intercept=True, update=without_bias),
        variant(Perceptron, "WorksInFloat16", dtype=np.float16),
    ],
    "pa": [
        variant(PA, "LeavesOutTheIntercept", fit_intercept=True, size=lambda self, loss, q: loss / (q - 1 or 1)),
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
        KernelPerceptron,
    ],
    "fixed-margin": [variant(Perceptron, "StrictMargin", margin=1.0, fires=lambda self, margin: margin < 1)],
    "linear-hinge": [variant(Perceptron, "LargeStep", step=3.0)],
    "pa": [variant(PA, "Float32PA", dtype=np.float32), variant(PA, "PAWithIntercept", fit_intercept=True)],
    "pa1": [variant(PA, "PA1", C=0.1, size=lambda self, loss, squared: min(0.1, loss / squared))],
    "romma": [AggressiveROMMA],
    "littlestone": [Winnow, variant(Winnow, "UnstatedFactor", factor=1.5)],
}
