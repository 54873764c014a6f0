"""Slow, plain NumPy versions of the rules, written from the papers. They share no code with the engine.

Each takes rows that already hold any constant feature, and labels ±1 or class numbers. Each is a
generator that yields (score before the round, whether it updated), and returns the final weights.
"""

import math
from statistics import NormalDist

import numpy as np


def run(rounds):
    scores, updates = [], []
    while True:
        try:
            score, updated = next(rounds)
        except StopIteration as end:
            return np.array(scores), np.array(updates, bool), end.value
        scores.append(score)
        updates.append(updated)


def perceptron(X, y, margin=0.0):
    w = np.zeros(X.shape[1])
    for x, label in zip(X, y, strict=True):
        fires = label * (w @ x) <= margin
        yield w @ x, fires
        if fires:
            w = w + label * x
    return w


def margin_perceptron(X, y, gamma, epsilon):
    w = np.zeros(X.shape[1])
    for x, label in zip(X, y, strict=True):
        fires = label * (w @ x) <= (1 - epsilon) * gamma * np.linalg.norm(w)
        yield w @ x, fires
        if fires:
            w = w + label * x
    return w


def _watched_perceptron(X, y, deployed):
    w, history = np.zeros(X.shape[1]), []
    for x, label in zip(X, y, strict=True):
        fires = label * (w @ x) <= 0
        yield deployed(np.array(history), x) if history else 0.0, fires
        if fires:
            w = w + label * x
        history.append(w)
    return np.array(history)


def averaged_perceptron(X, y):
    history = yield from _watched_perceptron(X, y, lambda history, x: history.mean(axis=0) @ x)
    return history.mean(axis=0)


def voted_perceptron(X, y):
    yield from _watched_perceptron(X, y, lambda history, x: np.sign(history @ x).mean())


def pocket_perceptron(X, y):
    w = pocket = np.zeros(X.shape[1])
    run = best = 0
    for x, label in zip(X, y, strict=True):
        fires = label * (w @ x) <= 0
        yield pocket @ x, fires
        if fires:
            w, run = w + label * x, 0
        else:
            run += 1
            if run > best:
                pocket, best = w, run
    return pocket


def winnow(X, y, alpha, threshold):
    w = np.ones(X.shape[1])
    for x, label in zip(X, y, strict=True):
        fires = label * (w @ x - threshold) <= 0
        yield w @ x - threshold, fires
        if fires:
            w = w * alpha ** (label * x)
    return w


def normalized_winnow(X, y, rate):
    w = np.full(X.shape[1], 1 / X.shape[1])
    for x, label in zip(X, y, strict=True):
        score = math.fsum(w * x)
        yield score, label * score <= 0
        if label * score <= 0:
            w = w * np.exp(rate * label * x)
            w = w / w.sum()
    return w


def balanced_winnow(X, y, rate):
    w = yield from normalized_winnow(np.hstack([X, -X]), y, rate)
    return w[: X.shape[1]] - w[X.shape[1] :]


def _p_link(theta, p):
    size = np.linalg.norm(theta, p)
    return np.sign(theta) * np.abs(theta) ** (p - 1) / size ** (p - 2) if size else theta


def p_norm(X, y, p):
    theta = np.zeros(X.shape[1])
    for x, label in zip(X, y, strict=True):
        score = _p_link(theta, p) @ x
        yield score, label * score <= 0
        if label * score <= 0:
            theta = theta + label * x
    return _p_link(theta, p)


def alma(X, y, alpha, B, C, p):
    theta, k = np.zeros(X.shape[1]), 1
    for x, label in zip(X, y, strict=True):
        w, size = _p_link(theta, p), np.linalg.norm(x, p)
        fires = size > 0 and label * (w @ x) / size <= (1 - alpha) * B * math.sqrt((p - 1) / k)
        yield w @ x, fires
        if fires:
            theta = theta + C * label * x / size / math.sqrt((p - 1) * k)
            theta, k = theta / max(1, np.linalg.norm(theta, p)), k + 1
    return _p_link(theta, p)


def _tau(loss, squared, variant, C):
    if squared == 0:
        return 0.0
    return {"PA": loss / squared, "PA-I": min(C, loss / squared), "PA-II": loss / (squared + 1 / (2 * C))}[variant]


def passive_aggressive(X, y, variant, C=1.0):
    w = np.zeros(X.shape[1])
    for x, label in zip(X, y, strict=True):
        loss = max(0.0, 1 - label * (w @ x))
        yield w @ x, loss > 0
        w = w + _tau(loss, x @ x, variant, C) * label * x
    return w


def pa_regression(X, y, variant, C, epsilon):
    w = np.zeros(X.shape[1])
    for x, label in zip(X, y, strict=True):
        loss = max(0.0, abs(label - w @ x) - epsilon)
        yield w @ x, loss > 0
        w = w + np.sign(label - w @ x) * _tau(loss, x @ x, variant, C) * x
    return w


def romma(X, y, aggressive=False, noise=0.0):
    width = X.shape[1]
    if noise:
        X = np.hstack([X, math.sqrt(noise) * np.eye(len(X))])
    w, radius = np.zeros(X.shape[1]), 0.0
    for x, label in zip(X, y, strict=True):
        m, q, n, radius = label * (w @ x), x @ x, w @ w, max(radius, np.linalg.norm(x))
        fires = m < 1 if aggressive else m <= 0
        yield w @ x, fires
        if not fires or q == 0:
            continue
        if m >= q * n:
            w = label * x / q
        elif q * n - m * m > 1e-12 * q * n:
            w = ((q * n - m) * w + n * (1 - m) * label * x) / (q * n - m * m)
        w = w * min(1.0, 1e6 / (radius * np.linalg.norm(w)))
    return w[:width]


def pegasos(X, y, l2, project):
    w = np.zeros(X.shape[1])
    for t, (x, label) in enumerate(zip(X, y, strict=True), 1):
        fires = label * (w @ x) < 1
        yield w @ x, fires
        w = (1 - 1 / t) * w + fires * label * x / (l2 * t)
        if project and w.any():
            w = w * min(1.0, 1 / math.sqrt(l2) / np.linalg.norm(w))
    return w


def sgd(X, y, slope, rate, schedule="constant", l2=0.0, largest=math.inf):
    """`slope(score, label)` is the loss's derivative in the score."""
    w, history, radius = np.zeros(X.shape[1]), np.zeros(X.shape[1]), 0.0
    for t, (x, label) in enumerate(zip(X, y, strict=True), 1):
        gradient, radius = slope(w @ x, label) * x, max(radius, x @ x)
        yield w @ x, slope(w @ x, label) != 0
        eta = (rate or 0.5 / radius) / (math.sqrt(t) if schedule == "decaying" else 1)
        if schedule == "adagrad":
            history += gradient**2
            w = (1 - eta * l2 / math.sqrt(t)) * w - eta * gradient / np.sqrt(np.where(history, history, 1))
        else:
            w = (1 - eta * l2) * w - eta * gradient
        w = w / max(1, np.linalg.norm(w) / largest)
    return w


def normalised_sgd(X, y, slope, l2, is_regression):
    """The last column is the constant feature."""
    w, ranges, squares, last_met = np.zeros((4, X.shape[1]))
    errors = slopes = 0.0
    for t, (x, label) in enumerate(zip(X, y, strict=True), 1):
        met = x != 0
        score = w @ x.clip(-3 * ranges, 3 * ranges)
        g = slope(score, label)
        yield score, g != 0
        w[met] *= np.minimum(1, 3 * ranges[met] / abs(x[met]))
        ranges = np.maximum(ranges, abs(x))
        if is_regression and t == 1:
            w[-1], last_met[met] = label, 1
            continue
        errors, slopes = errors + abs(score - label), slopes + abs(g)
        eta, unit, farthest = (errors / t, slopes / t, abs(score - label)) if is_regression else (1, 1, 1 + abs(score))
        metric = 1 / (ranges[met] * np.sqrt(0.1 * ranges[met] ** 2 + squares[met]))
        eta /= 1 + eta * abs(g) / unit * (metric @ x[met] ** 2) / farthest
        w[met] = (w[met] - eta * metric * g / unit * x[met]) / (1 + eta * metric * l2 / unit * (t - last_met[met]))
        squares += (g / unit * x) ** 2
        last_met[met] = t
    return w


def ftrl(X, y, alpha, beta, l1, l2):
    z, n = np.zeros((2, X.shape[1]))

    def weights():
        return np.where(abs(z) <= l1, 0, -(z - np.sign(z) * l1) / ((beta + np.sqrt(n)) / alpha + l2))

    for x, label in zip(X, y, strict=True):
        w = weights()
        yield w @ x, True
        g = (1 / (1 + math.exp(-w @ x)) - (label > 0)) * x
        z += g - (np.sqrt(n + g**2) - np.sqrt(n)) / alpha * w
        n += g**2
    return weights()


class Belief:
    """A normal belief about weights. The last is the intercept."""

    def __init__(self, width, variance, diagonal, drift=0.0, intercept_variance=4.0):
        self.w, self.diagonal, self.drift = np.zeros(width), diagonal, drift
        self.S = np.append(np.full(width - 1, variance), intercept_variance)
        self.S = self.S if diagonal else np.diag(self.S)

    def direction(self, x):
        return self.S * x if self.diagonal else self.S @ x

    def kappa(self, x):
        return 1 / math.sqrt(1 + math.pi * (x @ self.direction(x)) / 8)

    def logit(self, x):
        return np.clip(self.kappa(x) * (self.w @ x), -30, 30)

    def update(self, x, g, h):
        u = self.direction(x)
        self.w = self.w + g * u
        self.S = self.S + self.drift * (x != 0) - h * u**2 if self.diagonal else self.S - h * np.outer(u, u)

    def observe(self, x, is_positive, p):
        self.update(x, self.kappa(x) * (is_positive - p), self.kappa(x) ** 2 * p * (1 - p))


def kalman(X, y, variance, diagonal, drift):
    belief = Belief(X.shape[1], variance, diagonal, drift)
    for x, label in zip(X, y, strict=True):
        yield belief.logit(x), True
        belief.observe(x, label > 0, 1 / (1 + math.exp(-belief.logit(x))))
    return belief.w


def softmax_kalman(X, y, n_classes, variance, diagonal):
    beliefs = [Belief(X.shape[1], variance, diagonal) for _ in range(n_classes)]
    for x, label in zip(X, y, strict=True):
        logits = np.array([belief.logit(x) for belief in beliefs])
        yield _lead(logits, label), True
        for k, belief in enumerate(beliefs):
            belief.observe(x, k == label, math.exp(logits[k]) / np.exp(logits).sum())
    return np.array([belief.w for belief in beliefs])


def ridge(X, y, variance, unit_free):
    """Each round is solved afresh. The last column is the constant feature, whose prior mean is the first label."""
    w, ranges = np.zeros((2, X.shape[1]))
    for t, x in enumerate(X, 1):
        yield w @ (x.clip(-3 * ranges, 3 * ranges) if unit_free else x), True
        ranges = abs(X[:t]).max(axis=0)
        units = np.where(unit_free & (ranges > 0), ranges, 1)
        precisions = np.append(units[:-1] ** 2 / variance, 0.01)
        w = np.linalg.solve(np.diag(precisions) + X[:t].T @ X[:t], X[:t].T @ (y[:t] - y[0]))
        w[-1] += y[0]
    return w


def second_order_perceptron(X, y, a):
    v, A = np.zeros(X.shape[1]), a * np.eye(X.shape[1])
    for x, label in zip(X, y, strict=True):
        fires = label * (v @ np.linalg.solve(A + np.outer(x, x), x)) <= 0
        yield v @ np.linalg.solve(A, x), fires
        if fires:
            v, A = v + label * x, A + np.outer(x, x)
    return np.linalg.solve(A, v)


def _gaussian_learner(X, y, sizes, diagonal):
    w, Q = np.zeros(X.shape[1]), np.eye(X.shape[1])
    for x, label in zip(X, y, strict=True):
        alpha_and_beta = sizes(label * (w @ x), x @ Q @ x)
        yield w @ x, alpha_and_beta is not None
        if alpha_and_beta:
            alpha, beta = alpha_and_beta
            w, Q = w + alpha * label * Q @ x, Q - beta * np.outer(Q @ x, Q @ x)
            Q = np.diag(np.diag(Q)) if diagonal else Q
    return w


def arow(X, y, r, diagonal):
    return _gaussian_learner(X, y, lambda m, v: ((1 - m) / (v + r), 1 / (v + r)) if m < 1 else None, diagonal)


def diagonal_second_order_perceptron(X, y, a):
    return _gaussian_learner(X, y, lambda m, v: ((1 - m) / (v + a), 1 / (v + a)) if m <= 0 else None, True)


def scw(X, y, variant, C, eta, diagonal):
    phi = NormalDist().inv_cdf(eta)
    psi, zeta = 1 + phi**2 / 2, 1 + phi**2

    def sizes(m, v):
        if m >= phi * math.sqrt(v):
            return None
        alpha = (-m * psi + math.sqrt(m**2 * phi**4 / 4 + v * phi**2 * zeta)) / (v * zeta)
        if variant == "SCW-I":
            alpha = min(C, alpha)
        if variant == "SCW-II":
            n = v + 1 / (2 * C)
            root = phi * math.sqrt(phi**2 * m**2 * v**2 + 4 * n * v * (n + v * phi**2))
            alpha = (-m * (2 * n + phi**2 * v) + root) / (2 * n * (n + v * phi**2))
        s = (-alpha * v * phi + math.sqrt(alpha**2 * v**2 * phi**2 + 4 * v)) / 2
        return alpha, alpha * phi / (s + alpha * v * phi)

    return _gaussian_learner(X, y, sizes, diagonal)


def shifting_perceptron(X, y, decay):
    w, k = np.zeros(X.shape[1]), 0
    for x, label in zip(X, y, strict=True):
        fires = label * (w @ x) <= 0
        yield w @ x, fires
        if fires:
            w, k = w - decay / (decay + k) * w + label * x, k + 1
    return w


def accelerated_perceptron(X, y, rho):
    w = v = np.zeros(X.shape[1])
    kappa = radius = 0.0
    for z, label in zip(X * y[:, None], y, strict=True):
        kappa, radius = (1 / rho + math.sqrt(1 / rho**2 + 4 * kappa**2)) / 2, max(radius, z @ z)
        between, eta = w + (v - w) / (rho * kappa), 1 / (2 * rho * radius)
        gradient = -2 * max(0, 1 - between @ z) * z
        yield label * w @ z, gradient.any()
        w, v = between - eta * gradient, v - kappa * eta * gradient
    return w


def strategic_perceptron(X, y, reach):
    w = np.zeros(X.shape[1])
    for x, label in zip(X, y, strict=True):
        unit = w / (np.linalg.norm(w) or 1)
        is_on_the_line = abs(unit @ x - reach) < 1e-9
        fires = (not w.any() or is_on_the_line or unit @ x > reach) != (label > 0)
        yield w @ x - reach * np.linalg.norm(w), fires
        if fires:
            w = w + label * (x - reach * unit if is_on_the_line else x)
    return w


def weighted_majority(X, y, beta):
    w = np.ones(X.shape[1])
    for votes, label in zip(np.where(X > 0, 1, -1), y, strict=True):
        yield math.fsum(w * votes) / w.sum(), True
        w = np.where(votes == label, w, beta * w)
    return w / w.sum()


def hedge(X, y, rate, share, power):
    p = np.full(X.shape[1], 1 / X.shape[1])
    for forecasts, outcome in zip(X, y, strict=True):
        yield p @ forecasts, True
        p = p * np.exp(-rate * abs(forecasts - outcome) ** power)
        p = (1 - share) * p / p.sum() + share / len(p)
    return p


def exponentiated_gradient(X, y, rate):
    w, spread = np.full(X.shape[1], 1 / X.shape[1]), 0.0
    for x, label in zip(X, y, strict=True):
        yield w @ x, True
        spread = max(spread, np.ptp(x))
        w = w * np.exp(-(rate or 4 / (3 * spread**2)) * (w @ x - label) * x)
        w = w / w.sum()
    return w


def signed_exponentiated_gradient(X, y, rate, size):
    w = yield from exponentiated_gradient(size * np.hstack([X, -X]), y, rate)
    return size * (w[: X.shape[1]] - w[X.shape[1] :])


def forgetron(K, y, budget):
    """K is the Gram matrix, with no entry over 1."""
    alpha, stored, mistakes, harm = np.zeros(len(y)), [], 0, 0.0
    for t, label in enumerate(y):
        fires = label * (alpha @ K[t]) <= 0
        yield alpha @ K[t], fires
        if fires:
            alpha[t], mistakes = label, mistakes + 1
            stored.append(t)
        if len(stored) > budget:
            r = stored.pop(0)
            sigma, mu = abs(alpha[r]), y[r] * (alpha @ K[r])
            a, b, c = sigma**2 - 2 * sigma * mu, 2 * sigma, harm - 15 / 32 * mistakes
            phi = 1 if a + b + c <= 0 else (-b + math.sqrt(b * b - 4 * a * c)) / (2 * a)
            harm += a * phi**2 + b * phi
            alpha *= phi
            alpha[r] = 0


def projectron(K, y, eta, aggressive):
    alpha, stored = np.zeros(len(y)), []
    for t, label in enumerate(y):
        c = np.linalg.solve(K[np.ix_(stored, stored)], K[t, stored])
        p, score = K[t, stored] @ c, alpha @ K[t]
        delta, loss = math.sqrt(max(0, K[t, t] - p)), 1 - label * score
        yield score, loss >= 1 or (aggressive and loss > delta / eta)
        if loss >= 1 and delta > eta:
            alpha[t] = label
            stored.append(t)
        elif loss >= 1:
            alpha[stored] += label * c
        elif aggressive and loss > delta / eta:
            alpha[stored] += label * min(1, loss / p, 2 * (loss - delta / eta) / p) * c


def kernel_features(gram):
    """Rows whose products are the Gram matrix, so that any linear rule above is also its kernel form."""
    values, vectors = np.linalg.eigh(gram)
    return vectors * np.sqrt(np.clip(values, 0, None))


def _lead(scores, label):
    return scores[label] - np.delete(scores, label).max()


def joint(X, y, n_classes, size):
    """`size(margin, ‖z‖²)` is the step along z, or None."""
    W = np.zeros((n_classes, X.shape[1]))
    for x, label in zip(X, y, strict=True):
        scores = W @ x
        rival = max((k for k in range(n_classes) if k != label), key=lambda k: scores[k])
        tau = size(scores[label] - scores[rival], 2 * x @ x)
        yield _lead(scores, label), tau is not None
        if tau is not None:
            W[label] += tau * x
            W[rival] -= tau * x
    return W


def joint_arow(X, y, n_classes, r, diagonal):
    W, Q = np.zeros((n_classes, X.shape[1])), [np.eye(X.shape[1]) for _ in range(n_classes)]
    for x, label in zip(X, y, strict=True):
        scores = W @ x
        rival = max((k for k in range(n_classes) if k != label), key=lambda k: scores[k])
        m, beta = scores[label] - scores[rival], 1 / (x @ Q[label] @ x + x @ Q[rival] @ x + r)
        yield m, m < 1
        for k, sign in ((label, 1), (rival, -1)) if m < 1 else ():
            W[k] += sign * (1 - m) * beta * Q[k] @ x
            Q[k] = Q[k] - beta * np.outer(Q[k] @ x, Q[k] @ x)
            Q[k] = np.diag(np.diag(Q[k])) if diagonal else Q[k]
    return W


def softmax(X, y, n_classes, rate, l2):
    W = np.zeros((n_classes, X.shape[1]))
    for x, label in zip(X, y, strict=True):
        scores = W @ x
        yield _lead(scores, label), True
        gradient = np.exp(scores) / np.exp(scores).sum() - np.eye(n_classes)[label]
        W = (1 - rate * l2) * W - rate * np.outer(gradient, x)
    return W
