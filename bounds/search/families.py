"""The streams that `falsify` tries: tight ones first, then adaptive and random ones of growing size."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.recording.run import Settings
from bounds.streams import Stream

SCALES = (1.0, 1.0, 1.0, 0.1, 10.0, 1e-3, 1e3)


@dataclass
class Draw:
    """The random choices for one stream."""

    make: Callable[[], Any]
    settings: Settings
    rng: np.random.Generator
    width: int
    length: int
    scale: float

    def seed(self) -> int:
        return int(self.rng.integers(2**32))

    def choose(self, *options: Any) -> Any:
        return options[self.rng.integers(len(options))]


def _separable(draw: Draw) -> Stream:
    rng, width = draw.rng, draw.width
    X, y = streams.separable(draw.length, width, draw.choose(0.02, 0.1, 0.3), 1.0, draw.seed())
    match draw.choose(
        "basis",
        "sphere",
        "norms",
        "norms",
        "columns",
        "offset",
        "integers",
        "greedy",
        "repeated",
        "one-sided",
    ):
        case "basis":
            X, y = streams.basis(width, draw.seed())
        case "norms":
            X = X * np.exp(rng.uniform(-3, 0.5, (len(X), 1)))
        case "columns":
            X = X * np.exp(rng.uniform(-2, 1, width))
        case "offset" if draw.settings.get("fit_intercept", False):
            X = X + rng.normal(size=width)
        case "integers":
            X = rng.integers(-2, 3, (draw.length, width)) * (rng.random((draw.length, width)) < 0.7) * 1.0
            scores = X @ rng.normal(size=width)
            X, y = X[scores != 0], np.sign(scores[scores != 0]).astype(int)
        case "greedy":
            return streams.greedy(draw.make, (X[:20] * draw.scale, y[:20]), min(draw.length, 60))
        case "repeated":
            rows = rng.integers(min(len(X), 3), size=len(X))
            X, y = X[rows], y[rows]
        case "one-sided":
            X, y = X * y[:, None] * (side := draw.choose(-1, 1)), np.full(len(y), side)
    return X * draw.scale, y


def _any(draw: Draw) -> Stream:
    match draw.choose("separable", "separable", "noisy", "noisy", "drifting", "boolean"):
        case "noisy":
            return streams.noisy(_separable(draw), draw.choose(0.05, 0.2), draw.seed())
        case "drifting":
            return streams.drifting(
                draw.length, draw.width, margin=0.1 * draw.scale, radius=draw.scale, seed=draw.seed()
            )
        case "boolean":
            X, y = _boolean(draw)
            return X * draw.scale, y
    return _separable(draw)


def _unit(draw: Draw) -> Stream:
    X, y = _any(draw)
    return X * (draw.scale / np.linalg.norm(X, axis=1, keepdims=True)), y


def _given_margin(draw: Draw) -> Stream:
    margin = draw.settings.get("gamma", 0.1) * draw.choose(1.01, 1.5)
    return streams.separable(8 * draw.length, draw.width, margin, margin * draw.choose(1.2, 2, 4, 10), draw.seed())


def _boolean(draw: Draw) -> Stream:
    relevant = int(draw.rng.integers(1, min(draw.width, 4) + 1))
    X, y = streams.disjunction(draw.length, draw.width, relevant, draw.choose(0.1, 0.5), draw.seed())
    X, y = X[X.any(axis=1)][:, draw.rng.permutation(draw.width)], y[X.any(axis=1)]
    return streams.greedy(draw.make, (X[:20], y[:20]), min(draw.length, 60)) if len(y) and draw.choose(0, 1) else (X, y)


def _vertices(draw: Draw) -> Stream:
    size = getattr(draw.settings.get("kernel", None), "size", 1)
    vertices = draw.rng.integers(size, size=draw.length)
    labels = np.where(vertices < draw.rng.integers(size), 1, -1)
    return streams.noisy((vertices[:, None] * 1.0, labels), draw.choose(0, 0.05), draw.seed())


def _sentences(draw: Draw) -> Any:
    lengths, noise = draw.rng.integers(1, 5, min(draw.length, 30)), draw.choose(0, 0.05)
    words = [draw.rng.integers(2 * draw.width + 1, size=length).tolist() for length in lengths]
    X = [[[f"word={word}", "bias"] for word in sentence] for sentence in words]
    return X, [["ABC"[(word + (draw.rng.random() < noise)) % 3] for word in sentence] for sentence in words]


FAMILIES: dict[str, Callable[[Draw], Any]] = {
    "separable": _separable,
    "any": _any,
    "unit": _unit,
    "given-margin": _given_margin,
    "boolean": _boolean,
    "vertices": _vertices,
    "sentences": _sentences,
}


def candidates(
    make: Callable[[], Any], inputs: str, keywords: Any, seed: int, count: int, scales: Any
) -> Iterator[Any]:
    """`count` streams of a family, or a few less. None has a zero row, which a rule need not handle to be right."""
    rng, learner = np.random.default_rng(seed), make()
    settings = Settings(getattr(learner, "learner", learner), keywords)
    is_regression = isinstance(learner, ol.Regressor) or settings.get("regression", False)
    # Adversaries need a signed score from rows of any width.
    can_adapt = not (is_regression or isinstance(learner, ol.Multiclass | ol.OneVsRest)) and hasattr(
        learner, "score_one"
    )
    adversary = make if can_adapt else ol.Perceptron
    fixed_width = settings.get("n_features", None)
    for number in range(count):
        reach = (number + 1) / count
        width = fixed_width or int(np.exp(rng.uniform(0, np.log(4 + 60 * reach))))
        length = int(np.exp(rng.uniform(np.log(3), np.log(12 + 300 * reach))))
        draw = Draw(adversary, settings, rng, width, length, scales[number % len(scales)])
        try:
            if number % 50 == 3 and inputs in ("any", "separable", "unit") and fixed_width in (None, 3):
                X, y = streams.spiral(adversary, draw.choose(1 / 2, 1 / 4, 1 / 8), max_rounds=200)
            else:
                X, y = FAMILIES[inputs](draw)
        except ol.DivergenceError:  # a fixed rate is too large for this scale
            continue
        if len(y) and is_regression:
            y = X @ rng.normal(size=X.shape[1]) / draw.scale + rng.normal(size=len(y)) * (inputs != "separable") / 3
        elif len(y) > 2 and isinstance(learner, ol.Multiclass | ol.OneVsRest):
            y = np.where((y > 0) & (draw.choose(0, 1) * X[:, 0] > 0), 2, y)
        if len(y) and (not isinstance(learner, ol.Multiclass) or len(set(y)) > 1):
            yield X, y
