"""Seeded streams. Each function returns (X, y), with labels ±1 unless it says otherwise.

The adversaries take a learner, or a class that makes one, and use only `score_one` and `learn_one` of a copy.
"""

import math
from typing import Any

import numpy as np

from bounds.geometry.solvers import Floats
from bounds.inputs import new_learner
from onlinelin import ParameterError

Stream = tuple[Any, Any]
_GATES = {"and": [-1, -1, -1, 1], "or": [-1, 1, 1, 1], "xor": [-1, 1, 1, -1], "nand": [1, 1, 1, -1]}


def separable(n: int = 1000, width: int = 10, margin: float = 0.1, radius: float = 1.0, seed: int = 0) -> Stream:
    """Rows of norm `radius`, which a random hyperplane through the origin separates by at least `margin`."""
    return drifting(n, width, 0.0, margin, radius, seed)


def drifting(
    n: int = 1000,
    width: int = 10,
    turn: float = math.pi / 2,
    margin: float = 0.1,
    radius: float = 1.0,
    seed: int = 0,
) -> Stream:
    """Like `separable`, but the hyperplane turns steadily, by `turn` radians in all."""
    if not 0 <= margin <= radius:
        raise ParameterError(f"the margin must lie between 0 and the radius {radius}, not at {margin}")
    rng = np.random.default_rng(seed)
    points = _unit(rng.normal(size=(n, width)))
    y, least = np.where(points[:, 0] > 0, 1, -1), margin / radius
    if width > 1:
        height = least + (1 - least) * np.abs(points[:, 0])
        points[:, 1:] = _unit(points[:, 1:]) * np.sqrt(1 - height**2)[:, None]
        turned = (y * height + 1j * points[:, 1]) * np.exp(1j * np.linspace(0, turn, n))
        points[:, 0], points[:, 1] = turned.real, turned.imag
    return radius * points @ np.linalg.qr(rng.normal(size=(width, width)))[0], y


def noisy(stream: Stream, noise: float = 0.1, seed: int = 0) -> Stream:
    """The same stream, with each label flipped with probability `noise`."""
    X, y = stream
    return X, np.where(np.random.default_rng([seed, 1]).random(len(y)) < noise, -y, y)


def disjunction(n: int = 1000, width: int = 100, relevant: int = 3, density: float = 0.5, seed: int = 0) -> Stream:
    """Boolean rows, positive if any of the first `relevant` features is on, which is so for about half.

    Each other feature is on with probability `density`.
    """
    chances = np.where(np.arange(width) < relevant, 1 - 0.5 ** (1 / relevant), density)
    X = np.random.default_rng(seed).random((n, width)) < chances
    return X * 1.0, np.where(X[:, :relevant].any(axis=1), 1, -1)


def circles(n: int = 400, gap: float = 0.3, seed: int = 0) -> Stream:
    """A positive ring out to radius ½, inside a negative one out to 1, with a gap of at most ½ between them."""
    rng = np.random.default_rng(seed)
    y = rng.choice([-1, 1], n)
    radii = np.where(y > 0, 0.25 + 0.25 * rng.random(n), 1 - (0.5 - gap) * rng.random(n))
    return _unit(rng.normal(size=(n, 2))) * radii[:, None], y


def gate(name: str) -> Stream:
    """The truth table of "and", "or", "xor" or "nand"."""
    if name.lower() not in _GATES:
        raise ParameterError(f"there is no gate named {name!r}; choose from {', '.join(_GATES)}")
    return np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array(_GATES[name.lower()])


def basis(n: int = 64, seed: int = 0) -> Stream:
    """The n basis vectors, with random labels. Every round is a mistake, which attains most bounds."""
    return np.eye(n), np.random.default_rng(seed).choice([-1, 1], n)


def halving(k: int = 10) -> Stream:
    """k positive rows of 2ᵏ signs, each of which half the surviving features get right; the first always does."""
    return 1.0 - 2.0 * (np.arange(2**k) >> np.arange(k)[:, None] & 1), np.ones(k, int)


def spiral(learner: Any, margin: float = 1 / 32, threshold: Any = 0.0, max_rounds: int = 100_000) -> Stream:
    """Unit rows in ℝ³, `margin` from a hyperplane, each placed to score just under the learner's threshold.

    `threshold` is a number, or a function of the round (from 1) and the weights. The stream ends when no such
    row is left. A Perceptron without an intercept then has made 1/margin² mistakes, or one fewer.
    """
    learner, rows, side = new_learner(learner), list[tuple[Floats, int]](), math.sqrt(1 - margin**2)
    while len(rows) < max_rounds:
        offset = float(learner.score_one(np.zeros(3)))
        w = np.array([float(learner.score_one(axis)) - offset for axis in np.eye(3)])
        y = -1 if offset > 0 else 1
        wanted = (threshold(len(rows) + 1, w) if callable(threshold) else threshold) - y * offset
        across = math.hypot(w[1], w[2]) * side
        room = wanted - w[0] * margin - 1e-9 * across
        if not room >= -across:
            break
        angle = math.atan2(w[2], w[1]) + math.acos(min(room / across, 1.0) if across else 1.0)
        rows.append((y * np.array([margin, side * math.cos(angle), side * math.sin(angle)]), y))
        learner.learn_one(rows[-1][0].copy(), y)
    return np.array([x for x, _ in rows]).reshape(-1, 3), np.array([y for _, y in rows])


def greedy(learner: Any, pool: Stream, n: int = 100) -> Stream:
    """Each round, the pool's row that the learner gets wrong by least, or else the one it gets right by least.

    A bare mistake teaches least, so this draws out many more of them than the pool's own order.
    """
    learner, (X, y), chosen = new_learner(learner), pool, []
    for _ in range(n):
        scores = learner.score_many(X) if hasattr(learner, "score_many") else [learner.score_one(x.copy()) for x in X]
        margins = y * np.asarray(scores, np.float64)
        row = np.argmax(np.where(margins <= 0, margins, -np.inf)) if (margins <= 0).any() else np.argmin(margins)
        chosen.append(row)
        learner.learn_one(X[row].copy(), int(y[row]))
    return X[chosen], y[chosen]


def _unit(rows: Floats) -> Floats:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
