"""The kinds of stream that can meet each theorem's assumptions."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bounds import streams
from bounds.draw import Draw
from bounds.geometry.sentences import Sentence, Tagging
from bounds.streams import Stream

Text = tuple[list[Sentence], list[Tagging]]


@dataclass(frozen=True)
class Family:
    varied: Callable[[Draw], Stream | Text]
    """A short stream, of one of many shapes."""
    pool: Callable[[Draw], Stream | Text]
    """Hard examples, of just the size drawn, which meet the assumptions in any order and with any repeats."""
    has_features: bool = True
    """Whether an example is a vector, which may be zero or sparse."""
    cost: int = 1
    """How many rows take as long to check as one of its examples."""


def _planted(draw: Draw) -> Stream:
    """Rows of one norm, which a single feature separates by the margin. The other features are noise."""
    rng = draw.rng
    y = rng.choice([-1, 1], draw.length)
    telling = rng.integers(draw.width)
    X = rng.normal(size=(draw.length, draw.width)) * (rng.random((draw.length, draw.width)) < draw.density)
    X[:, telling] = 0.0
    norms = np.linalg.norm(X, axis=1)
    X *= np.sqrt(1 - draw.margin**2) / np.where(norms > 0, norms, 1.0)[:, None]
    X[:, telling] = y * np.where(norms > 0, draw.margin, 1.0)
    return draw.scale * X, y


def _separable(draw: Draw) -> Stream:
    rng = draw.rng
    X, y = streams.separable(draw.length, draw.width, draw.choose(0.02, 0.1, 0.3), 1.0, draw.seed())
    shapes = ("basis", "sphere", "norms", "norms", "columns", "offset", "integers", "greedy", "repeated", "one-sided")
    match draw.choose(*shapes, "sparse"):
        case "basis":
            X, y = streams.basis(draw.width, draw.seed())
        case "norms":
            X = X * np.exp(rng.uniform(-3, 0.5, (len(X), 1)))
        case "columns":
            X = X * np.exp(rng.uniform(-2, 1, draw.width))
        case "offset" if draw.settings.flag("fit_intercept"):
            X = X + rng.normal(size=draw.width)
        case "integers":
            X = np.where(rng.random(X.shape) < 0.7, rng.integers(-2, 3, X.shape), 0.0)
            scores = X @ rng.normal(size=draw.width)
            X = X[scores != 0]
            y = np.sign(scores[scores != 0]).astype(int)
        case "greedy":
            return _greedy(draw, (X * draw.scale, y))
        case "repeated":
            rows = rng.integers(min(len(X), 3), size=len(X))
            X = X[rows]
            y = y[rows]
        case "one-sided":
            side = draw.choose(-1, 1)
            X = X * y[:, None] * side
            y = np.full(len(y), side)
        case "sparse":
            return _planted(replace(draw, density=0.2))
    return X * draw.scale, y


def _greedy(draw: Draw, stream: Stream) -> Stream:
    X, y = stream
    return streams.greedy(draw.adversary, (X[:20], y[:20]), min(draw.length, 60))


def _any(draw: Draw) -> Stream:
    match draw.choose("separable", "separable", "noisy", "noisy", "drifting", "boolean"):
        case "noisy":
            return streams.noisy(_separable(draw), draw.choose(0.05, 0.2), draw.seed())
        case "drifting":
            margin = 0.1 * draw.scale
            return streams.drifting(draw.length, draw.width, margin=margin, radius=draw.scale, seed=draw.seed())
        case "boolean":
            X, y = _boolean(draw)
            return X * draw.scale, y
    return _separable(draw)


def _unit(draw: Draw) -> Stream:
    X, y = _any(draw)
    return X * (draw.scale / np.linalg.norm(X, axis=1, keepdims=True)), y


def _learners_margin(draw: Draw) -> float:
    """A margin that is at least the one that the learner was given."""
    return draw.settings.number("gamma", 0.1) * draw.choose(1.01, 1.5)


def _given_margin(draw: Draw) -> Stream:
    margin = _learners_margin(draw)
    return streams.separable(draw.length, draw.width, margin, margin * draw.choose(1.2, 2, 4, 10), draw.seed())


def _given_margin_pool(draw: Draw) -> Stream:
    return _planted(replace(draw, scale=_learners_margin(draw) / draw.margin))


def _disjunction(draw: Draw, relevant: int, density: float) -> Stream:
    X, y = streams.disjunction(draw.length, draw.width, relevant, density, draw.seed())
    return X[:, draw.rng.permutation(draw.width)], y


def _boolean(draw: Draw) -> Stream:
    relevant = int(draw.rng.integers(1, min(draw.width, 4) + 1))
    X, y = _disjunction(draw, relevant, draw.choose(0.1, 0.5))
    is_kept = X.any(axis=1)
    stream = (X[is_kept], y[is_kept])
    if draw.choose("as drawn", "greedy") == "greedy" and is_kept.any():
        return _greedy(draw, stream)
    return stream


def _boolean_pool(draw: Draw) -> Stream:
    return _disjunction(draw, max(1, draw.width // 10), draw.density / 2)


def _vertices(draw: Draw) -> Stream:
    size = getattr(draw.settings.get("kernel"), "size", 1)
    vertices = draw.rng.integers(size, size=draw.length)
    labels = np.where(vertices < draw.rng.integers(size), 1, -1)
    return streams.noisy((vertices[:, None].astype(np.float64), labels), draw.choose(0, 0.05), draw.seed())


def _sentences(draw: Draw) -> Text:
    """Each word has its own tag, which noise may change."""
    noise = draw.choose(0, 0.05)
    X: list[Sentence] = []
    y: list[Tagging] = []
    for length in draw.rng.integers(1, 5, min(draw.length, 30)):
        words = draw.rng.integers(2 * draw.width + 1, size=length)
        tags = (words + (draw.rng.random(length) < noise)) % 3
        X.append([[f"word={word}", "bias"] for word in words])
        y.append(["ABC"[tag] for tag in tags])
    return X, y


def _text(draw: Draw) -> Text:
    """Sentences, or a few over and over, since the bound allows every round of a short stream of new ones."""
    X, y = _sentences(draw)
    if draw.choose("new", "repeated") == "new":
        return X, y
    rounds = draw.rng.integers(min(len(y), 2), size=draw.length)
    return [X[t] for t in rounds], [y[t] for t in rounds]


FAMILIES = {
    "separable": Family(_separable, _planted),
    "any": Family(_any, _planted),
    "unit": Family(_unit, _planted),
    "given-margin": Family(_given_margin, _given_margin_pool),
    "boolean": Family(_boolean, _boolean_pool),
    "vertices": Family(_vertices, _vertices, has_features=False),
    "sentences": Family(_text, _sentences, has_features=False, cost=10),
}
