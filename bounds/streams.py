"""Seeded streams. Each function returns (X, y), with labels ±1 unless it says otherwise.

The adversaries take a learner, or a class that makes one, and use only `score_one` and `learn_one` of a copy.
"""

import math
from collections.abc import Callable
from typing import TypeAlias, cast

import numpy as np

from bounds.geometry.rows import Floats, Integers
from bounds.inputs import GivenLearner, OnlineLearner, new_learner
from onlinelin import Learner, ParameterError

Stream: TypeAlias = tuple[Floats, Integers]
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
    X, y, _ = _turning(n, width, turn, margin, radius, seed)
    return X, y


def moving_target(
    n: int = 1000,
    width: int = 10,
    turn: float = math.pi / 2,
    margin: float = 0.1,
    radius: float = 1.0,
    seed: int = 0,
) -> tuple[Floats, Integers, Floats]:
    """The stream of `drifting`, and for `check(targets=)`, each round's hyperplane, scaled to a margin of 1 or more."""
    if not margin > 0:
        raise ParameterError(f"the margin must be above 0, not {margin}")
    X, y, normals = _turning(n, width, turn, margin, radius, seed)
    return X, y, normals / margin


def _turning(
    n: int, width: int, turn: float, margin: float, radius: float, seed: int
) -> tuple[Floats, Integers, Floats]:
    """Rows, labels, and each round's unit normal."""
    if not 0 <= margin <= radius:
        raise ParameterError(f"the margin must lie between 0 and the radius {radius}, not at {margin}")
    rng = np.random.default_rng(seed)
    points = _unit(rng.normal(size=(n, width)))
    y = np.where(points[:, 0] > 0, 1, -1)
    least = margin / radius
    normals = np.tile(np.eye(1, width), (n, 1))
    if width > 1:
        turns = np.exp(1j * np.linspace(0, turn, n))
        normals[:, 0] = turns.real
        normals[:, 1] = turns.imag
        height = least + (1 - least) * np.abs(points[:, 0])
        points[:, 1:] = _unit(points[:, 1:]) * np.sqrt(1 - height**2)[:, None]
        turned = (y * height + 1j * points[:, 1]) * turns
        points[:, 0] = turned.real
        points[:, 1] = turned.imag
    rotation = np.linalg.qr(rng.normal(size=(width, width)))[0]
    return radius * points @ rotation, y, normals @ rotation


def noisy(stream: Stream, noise: float = 0.1, seed: int = 0) -> Stream:
    """The same stream, with each label flipped with probability `noise`."""
    X, y = stream
    is_flipped = np.random.default_rng([seed, 1]).random(len(y)) < noise
    return X, np.where(is_flipped, -y, y)


def disjunction(n: int = 1000, width: int = 100, relevant: int = 3, density: float = 0.5, seed: int = 0) -> Stream:
    """Boolean rows, positive if any of the first `relevant` features is on, which is so for about half.

    Each other feature is on with probability `density`.
    """
    chances = np.where(np.arange(width) < relevant, 1 - 0.5 ** (1 / relevant), density)
    X = np.random.default_rng(seed).random((n, width)) < chances
    return X.astype(np.float64), np.where(X[:, :relevant].any(axis=1), 1, -1)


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


def flip(n: int = 16, phases: int = 20, seed: int = 0) -> Stream:
    """Each phase shows the rows of `basis(n)` twice, with the opposite labels to the phase before."""
    X, y = basis(n, seed)
    signs = np.repeat(np.resize([1, -1], phases), 2 * n)
    return np.tile(X, (2 * phases, 1)), np.tile(y, 2 * phases) * signs


def changing_experts(n: int = 1000, experts: int = 10, switches: int = 3, noise: float = 0.1, seed: int = 0) -> Stream:
    """Labels of 0 or 1, and each expert's forecast, which is one of those too.

    One expert at a time is wrong only with probability `noise`, and the others guess. Which one it is changes
    `switches` times, at even intervals.
    """
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    X = rng.integers(2, size=(n, experts)).astype(np.float64)
    leaders = np.resize(rng.permutation(experts), switches + 1)
    rounds = np.arange(n)
    X[rounds, leaders[rounds * (switches + 1) // n]] = np.where(rng.random(n) < noise, 1 - y, y)
    return X, y


def halving(k: int = 10) -> Stream:
    """k positive rows of 2ᵏ signs, each of which half the surviving features get right; the first always does."""
    bits = np.arange(2**k) >> np.arange(k)[:, None] & 1
    return 1.0 - 2.0 * bits, np.ones(k, int)


def spiral(
    learner: GivenLearner,
    margin: float = 1 / 32,
    threshold: float | Callable[[int, Floats], float] = 0.0,
    max_rounds: int = 100_000,
) -> Stream:
    """Unit rows in ℝ³, `margin` from a hyperplane, each placed to score just under the learner's threshold.

    `threshold` is a number, or a function of the round (from 1) and the weights. The stream ends when no such
    row is left. A Perceptron without an intercept then has made 1/margin² mistakes, or one fewer.
    """
    model = cast(OnlineLearner, new_learner(learner))
    side = math.sqrt(1 - margin**2)
    rows: list[Floats] = []
    labels = []
    while len(rows) < max_rounds:
        offset = float(model.score_one(np.zeros(3)))
        w = np.array([float(model.score_one(axis)) - offset for axis in np.eye(3)])
        y = -1 if offset > 0 else 1
        wanted = threshold(len(rows) + 1, w) if callable(threshold) else threshold
        # The row's first value is fixed, and the other two can add from −reach to +reach to its margin.
        reach = math.hypot(w[1], w[2]) * side
        room = wanted - y * offset - w[0] * margin - 1e-9 * reach
        if not room >= -reach:
            break
        cosine = min(room / reach, 1.0) if reach else 1.0
        angle = math.atan2(w[2], w[1]) + math.acos(cosine)
        rows.append(y * np.array([margin, side * math.cos(angle), side * math.sin(angle)]))
        labels.append(y)
        model.learn_one(rows[-1].copy(), y)
    return np.array(rows).reshape(-1, 3), np.array(labels, int)


def greedy(learner: GivenLearner, pool: Stream, n: int = 100) -> Stream:
    """Each round, the pool's row that the learner gets wrong by least, or else the one it gets right by least.

    A bare mistake teaches least, so this draws out many more of them than the pool's own order.
    """
    model = cast(OnlineLearner, new_learner(learner))
    X, y = pool
    chosen = []
    for _ in range(n):
        scores = model.score_many(X) if isinstance(model, Learner) else [model.score_one(x.copy()) for x in X]
        margins = y * np.asarray(scores, np.float64)
        is_wrong = margins <= 0
        row = np.argmax(np.where(is_wrong, margins, -np.inf)) if is_wrong.any() else np.argmin(margins)
        chosen.append(row)
        model.learn_one(X[row].copy(), int(y[row]))
    return X[chosen], y[chosen]


def _unit(rows: Floats) -> Floats:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
