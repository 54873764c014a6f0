"""The convex losses, by the names that the learners give them.

They are written again here, so that a fault in `onlinelin.losses` cannot sit on both sides of a check.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import expit, ndtr

from bounds.geometry.rows import Floats


def hinge(m: Floats) -> Floats:
    return np.maximum(0.0, 1.0 - m)


def linear_hinge(m: Floats) -> Floats:
    return np.maximum(0.0, -m)


def logistic(m: Floats) -> Floats:
    return np.maximum(0.0, -m) + np.log1p(np.exp(-np.abs(m)))


def log_cosh(e: Floats) -> Floats:
    """ln cosh e, accurate both near 0 and far from it."""
    size = np.abs(e)
    near = np.log1p(2 * np.sinh(np.minimum(size, 1) / 2) ** 2)
    far = size + np.log1p(np.exp(-2 * size)) - math.log(2)
    return np.where(size < 1, near, far)


def _gaussian_hinge(m: Floats, sigma: float = 0.5) -> Floats:
    gap = 1 - m
    density = np.exp(-((gap / sigma) ** 2) / 2) / math.sqrt(2 * math.pi)
    return gap * ndtr(gap / sigma) + sigma * density


def _logitron(m: Floats, k: float = 4.0, mu: float = 1.0) -> Floats:
    t = 1 - m / mu
    curved = mu * ((1 + np.where(t > 0, t, 1.0) ** k) ** (1 / k) - 1)
    return np.where(t > 0, curved, 0.0 if k > 0 else -m)


def _huber(e: Floats, delta: float = 1.0) -> Floats:
    return np.where(np.abs(e) <= delta, e * e / 2, delta * (np.abs(e) - delta / 2))


CONVEX: dict[str, Callable[..., Floats]] = {
    # Of the margin m.
    "perceptron": linear_hinge,
    "linear_hinge": linear_hinge,
    "hinge": hinge,
    "squared_hinge": lambda m: hinge(m) ** 2,
    "smoothed_hinge": lambda m, s=1.0: np.where(hinge(m) > s, hinge(m) - s / 2, hinge(m) ** 2 / (2 * s)),
    "gaussian_hinge": _gaussian_hinge,
    "hyperbolic_hinge": lambda m, sigma=0.5: (1 - m + np.sqrt((1 - m) ** 2 + sigma**2)) / 2,
    "modified_huber": lambda m: np.where(m < -1, -4 * m, hinge(m) ** 2),
    "logistic": logistic,
    "exponential": lambda m: np.exp(-m),
    "hinge_logitron": lambda m, k=4.0: _logitron(m, k),
    "logitron": _logitron,
    "margin_pinball": lambda m, tau=0.1: np.maximum(1 - m, tau * (m - 1)),
    # Of the error e = prediction − y.
    "squared": lambda e: e * e / 2,
    "absolute": np.abs,
    "huber": _huber,
    "log_cosh": log_cosh,
    "pinball": lambda e, quantile=0.5: np.where(e > 0, (1 - quantile) * e, -quantile * e),
    "epsilon_insensitive": lambda e, epsilon=0.1: np.maximum(0.0, np.abs(e) - epsilon),
}

SLOPES: dict[str, Callable[..., Floats]] = {
    "perceptron": lambda m: -1.0 * (m <= 0),
    "hinge": lambda m: -1.0 * (m < 1),
    "squared_hinge": lambda m: -2 * hinge(m),
    "logistic": lambda m: -expit(-m),
    "squared": lambda e: e,
    "absolute": np.sign,
    "huber": lambda e, delta=1.0: np.clip(e, -delta, delta),
}
"""Exact derivatives, for a theorem that must replay a rule. At a corner, each is the one that the learners take."""
