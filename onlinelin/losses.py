"""Losses, as NumPy functions of the margin m = y·score or of the error e = prediction − y.

`SGD` and `SGDRegressor` take each by its name. `derivative` gives the slope that they follow.
"""

import inspect
import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from onlinelin.model.parameters import Range

F = TypeVar("F", bound=Callable[..., Any])
_ROOT2 = math.sqrt(2.0)
_POSITIVE = Range(above=0)


class Trainable(NamedTuple):
    value: Callable[..., Any]
    slope: Callable[[float, float], float]
    """The derivative at one point, given the loss's parameter. It is compiled."""
    default: float | None
    """The parameter's default, if the loss has one."""
    allowed: Range
    """The parameter's range."""


MARGIN_LOSSES: dict[str, Trainable] = {}
REGRESSION_LOSSES: dict[str, Trainable] = {}


def _trainable(
    family: dict[str, Trainable],
    slope: Callable[[float, float], float],
    allowed: Range = _POSITIVE,
) -> Callable[[F], F]:
    def register(value: F) -> F:
        _, *parameter = inspect.signature(value).parameters.values()
        family[value.__name__] = Trainable(value, slope, parameter[0].default if parameter else None, allowed)
        return value

    return register


def derivative(loss: Callable[..., Any] | str, at: ArrayLike, parameter: float | None = None) -> Any:
    """The derivative of a trainable loss at each point."""
    trainable = (MARGIN_LOSSES | REGRESSION_LOSSES)[getattr(loss, "__name__", str(loss))]
    return np.vectorize(trainable.slope, "d")(at, trainable.default if parameter is None else parameter)[()]


def zero_one(m: ArrayLike) -> Any:
    """[m ≤ 0]. It cannot be trained."""
    return np.less_equal(m, 0) * 1.0


@_trainable(MARGIN_LOSSES, lambda m, _: -1.0 if m <= 0.0 else 0.0)
def perceptron(m: ArrayLike) -> Any:
    """max(0, −m)."""
    return np.maximum(0.0, np.negative(m))


@_trainable(MARGIN_LOSSES, MARGIN_LOSSES["perceptron"].slope)
def linear_hinge(m: ArrayLike) -> Any:
    """Gentile and Warmuth's name for the perceptron loss, with m = y·(w·x − threshold)."""
    return perceptron(m)


@_trainable(MARGIN_LOSSES, lambda m, _: -1.0 if m < 1.0 else 0.0)
def hinge(m: ArrayLike) -> Any:
    """h = max(0, 1 − m)."""
    return np.maximum(0.0, np.subtract(1.0, m))


@_trainable(MARGIN_LOSSES, lambda m, _: -2.0 * max(1.0 - m, 0.0))
def squared_hinge(m: ArrayLike) -> Any:
    """h²."""
    return hinge(m) ** 2


@_trainable(MARGIN_LOSSES, lambda m, _: -min(max(1.0 - m, 0.0), 1.0))
def smoothed_hinge(m: ArrayLike) -> Any:
    """Rennie's: h²/2, continued as a line below m = 0."""
    return huber(hinge(m), 1.0)


@_trainable(MARGIN_LOSSES, lambda m, sigma: -0.5 * math.erfc((m - 1.0) / (sigma * _ROOT2)))
def gaussian_hinge(m: ArrayLike, sigma: float = 0.5) -> Any:
    """Luo, Qiao and Zhang's ψ_G: (1 − m)·Φ(v) + σ·φ(v), with v = (1 − m)/σ."""
    from scipy.special import ndtr

    v = np.subtract(1.0, m) / sigma
    return sigma * (v * ndtr(v) + np.exp(-v * v / 2) / math.sqrt(2 * math.pi))


@_trainable(MARGIN_LOSSES, lambda m, sigma: -0.5 * (1.0 + (1.0 - m) / math.hypot(1.0 - m, sigma)))
def hyperbolic_hinge(m: ArrayLike, sigma: float = 0.5) -> Any:
    """Luo, Qiao and Zhang's ψ_M: ((1 − m) + √((1 − m)² + σ²))/2."""
    gap = np.subtract(1.0, m)
    return (gap + np.hypot(gap, sigma)) / 2


@_trainable(MARGIN_LOSSES, lambda m, _: -2.0 * min(max(1.0 - m, 0.0), 2.0))
def modified_huber(m: ArrayLike) -> Any:
    """h², continued as a line below m = −1."""
    return 2 * huber(hinge(m), 2.0)


@_trainable(MARGIN_LOSSES, lambda m, _: -1.0 / (1.0 + math.exp(min(m, 709.0))))
def logistic(m: ArrayLike) -> Any:
    """ln(1 + e⁻ᵐ)."""
    return np.logaddexp(0.0, np.negative(m))


@_trainable(MARGIN_LOSSES, lambda m, _: -math.exp(min(-m, 300.0)))
def exponential(m: ArrayLike) -> Any:
    """e⁻ᵐ. Its derivative is held at its value for m = −300, so that its square stays finite."""
    return np.exp(np.negative(m, dtype=np.float64))


@_trainable(MARGIN_LOSSES, lambda m, s: -1.0 if s < m < 1.0 else 0.0, Range(below=0))
def ramp(m: ArrayLike, s: float = -1.0) -> Any:
    """min(1 − s, h). It is not convex, and with s ≥ 0 it would never leave w = 0."""
    return np.minimum(1.0 - s, hinge(m))


@_trainable(
    MARGIN_LOSSES,
    lambda m, k: -((1.0 + max(1.0 - m, 10.0 ** (-300.0 / k)) ** -k) ** (1.0 / k - 1.0)) if m < 1.0 else 0.0,
    Range(above=1),
)
def hinge_logitron(m: ArrayLike, k: float = 4.0) -> Any:
    """(1 + hᵏ)^(1/k) − 1, after the description in the abstract of Woo's "Logitron" (2019)."""
    return (1.0 + hinge(m) ** k) ** (1.0 / k) - 1.0


@_trainable(REGRESSION_LOSSES, lambda e, _: e)
def squared(e: ArrayLike) -> Any:
    """e²/2."""
    return np.square(e) / 2


@_trainable(REGRESSION_LOSSES, lambda e, _: np.sign(e))
def absolute(e: ArrayLike) -> Any:
    """|e|."""
    return np.fabs(e)


@_trainable(REGRESSION_LOSSES, lambda e, delta: min(max(e, -delta), delta))
def huber(e: ArrayLike, delta: float = 1.0) -> Any:
    """e²/2, continued as a line past |e| = δ."""
    inner = np.minimum(np.fabs(e), delta)
    return inner * (np.fabs(e) - inner / 2)


@_trainable(REGRESSION_LOSSES, lambda e, _: math.tanh(e))
def log_cosh(e: ArrayLike) -> Any:
    """ln cosh e."""
    return np.logaddexp(e, np.negative(e)) - math.log(2.0)


@_trainable(REGRESSION_LOSSES, lambda e, quantile: 1.0 - quantile if e > 0.0 else -quantile, Range(above=0, below=1))
def pinball(e: ArrayLike, quantile: float = 0.5) -> Any:
    """max((1 − τ)e, −τe), which is least at the quantile τ."""
    return np.maximum(np.multiply(1.0 - quantile, e), np.multiply(-quantile, e))


@_trainable(REGRESSION_LOSSES, lambda e, epsilon: np.sign(e) if abs(e) > epsilon else 0.0, Range(at_least=0))
def epsilon_insensitive(e: ArrayLike, epsilon: float = 0.1) -> Any:
    """max(0, |e| − ε)."""
    return np.maximum(0.0, np.fabs(e) - epsilon)


def categorical_hinge(scores: ArrayLike, label: ArrayLike) -> Any:
    """max(0, 1 + the best other score − the label's), for rows of scores and their labels' columns."""
    own, others = _split(scores, label)
    return hinge(own - others.max(axis=-1))


def cross_entropy(scores: ArrayLike, label: ArrayLike) -> Any:
    """−ln softmax(scores)[label]."""
    own, others = _split(scores, label)
    return logistic(own - np.logaddexp.reduce(others, axis=-1))


def _split(scores: ArrayLike, label: ArrayLike) -> tuple[Any, Any]:
    scores = np.asarray(scores, np.float64)
    is_own = np.arange(scores.shape[-1]) == np.expand_dims(label, -1)
    return np.where(is_own, scores, 0.0).sum(axis=-1), np.where(is_own, -np.inf, scores)
