"""Losses, as NumPy functions of the margin m = y·score or of the error e = prediction − y.

`SGD` and `SGDRegressor` take each by its name. `derivative` gives the slope that they follow.
"""

import inspect
import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from onlinelin.errors import require
from onlinelin.jit.compiler import jitable
from onlinelin.model.parameters import Range

F = TypeVar("F", bound=Callable[..., Any])
_ROOT2 = math.sqrt(2.0)
_POSITIVE = Range(above=0)
_SHARE = Range(at_least=0, at_most=1)
_COUNTS = ("no loss_parameter", "one number as its loss_parameter", "at most two numbers as its loss_parameter")


Slope = Callable[[float, float, float], float]


class Trainable(NamedTuple):
    value: Callable[..., Any]
    slope: Slope
    """The derivative at one point, given the loss's two parameters. It is compiled."""
    defaults: tuple[float, ...]
    ranges: tuple[Range, ...]

    def arguments(self, given: Any) -> tuple[float, ...]:
        """Return the two parameters of `slope`, from none, one or a pair."""
        name = self.value.__name__
        given = () if given is None else tuple(given) if isinstance(given, tuple | list) else (given,)
        require(len(given) <= len(self.defaults), f"the {name} loss takes {_COUNTS[len(self.defaults)]}")
        for value, allowed in zip(given, self.ranges, strict=False):
            allowed.require("loss_parameter", value)
        first, second = [*given, *self.defaults[len(given) :], 0.0, 0.0][:2]
        if self.value is logitron:
            is_sound = (first > 1 and second > 0) or (first < 0 and second < 0)
            require(is_sound, "the logitron's loss_parameter is (k, μ), with k > 1 and μ > 0, or with both negative")
        return first, second


MARGIN_LOSSES: dict[str, Trainable] = {}
REGRESSION_LOSSES: dict[str, Trainable] = {}


def _trainable(family: dict[str, Trainable], slope: Slope, *ranges: Range) -> Callable[[F], F]:
    """A parameter with no range given must be positive."""

    def register(value: F) -> F:
        _, *parameters = inspect.signature(value).parameters.values()
        defaults = tuple(parameter.default for parameter in parameters)
        family[value.__name__] = Trainable(value, slope, defaults, (*ranges, _POSITIVE, _POSITIVE))
        return value

    return register


def derivative(loss: Callable[..., Any] | str, at: ArrayLike, parameter: Any = None) -> Any:
    """The derivative of a trainable loss at each point. `parameter` is one number, or a pair."""
    trainable = (MARGIN_LOSSES | REGRESSION_LOSSES)[getattr(loss, "__name__", str(loss))]
    return np.vectorize(trainable.slope, "d")(at, *trainable.arguments(parameter))[()]


def zero_one(m: ArrayLike) -> Any:
    """[m ≤ 0]. It cannot be trained."""
    return np.less_equal(m, 0) * 1.0


@_trainable(MARGIN_LOSSES, lambda m, _, __: -1.0 if m <= 0.0 else 0.0)
def perceptron(m: ArrayLike) -> Any:
    """max(0, −m)."""
    return np.maximum(0.0, np.negative(m))


@_trainable(MARGIN_LOSSES, MARGIN_LOSSES["perceptron"].slope)
def linear_hinge(m: ArrayLike) -> Any:
    """Gentile and Warmuth's name for the perceptron loss, with m = y·(w·x − threshold)."""
    return perceptron(m)


@_trainable(MARGIN_LOSSES, lambda m, _, __: -1.0 if m < 1.0 else 0.0)
def hinge(m: ArrayLike) -> Any:
    """h = max(0, 1 − m)."""
    return np.maximum(0.0, np.subtract(1.0, m))


@_trainable(MARGIN_LOSSES, lambda m, _, __: -2.0 * max(1.0 - m, 0.0))
def squared_hinge(m: ArrayLike) -> Any:
    """h²."""
    return hinge(m) ** 2


@_trainable(MARGIN_LOSSES, lambda m, s, _: -min(max(1.0 - m, 0.0) / s, 1.0))
def smoothed_hinge(m: ArrayLike, s: float = 1.0) -> Any:
    """Rennie's: h²/(2s), continued as a line past h = s."""
    return huber(hinge(m), s) / s


@_trainable(MARGIN_LOSSES, lambda m, sigma, _: -0.5 * math.erfc((m - 1.0) / (sigma * _ROOT2)))
def gaussian_hinge(m: ArrayLike, sigma: float = 0.5) -> Any:
    """Luo, Qiao and Zhang's ψ_G: (1 − m)·Φ(v) + σ·φ(v), with v = (1 − m)/σ."""
    from scipy.special import ndtr

    v = np.subtract(1.0, m) / sigma
    return sigma * (v * ndtr(v) + np.exp(-v * v / 2) / math.sqrt(2 * math.pi))


@_trainable(MARGIN_LOSSES, lambda m, sigma, _: -0.5 * (1.0 + (1.0 - m) / math.hypot(1.0 - m, sigma)))
def hyperbolic_hinge(m: ArrayLike, sigma: float = 0.5) -> Any:
    """Luo, Qiao and Zhang's ψ_M: ((1 − m) + √((1 − m)² + σ²))/2."""
    gap = np.subtract(1.0, m)
    return (gap + np.hypot(gap, sigma)) / 2


@_trainable(MARGIN_LOSSES, lambda m, _, __: -2.0 * min(max(1.0 - m, 0.0), 2.0))
def modified_huber(m: ArrayLike) -> Any:
    """h², continued as a line below m = −1."""
    return 2 * huber(hinge(m), 2.0)


@_trainable(MARGIN_LOSSES, lambda m, _, __: -1.0 / (1.0 + math.exp(min(m, 709.0))))
def logistic(m: ArrayLike) -> Any:
    """ln(1 + e⁻ᵐ)."""
    return np.logaddexp(0.0, np.negative(m))


@_trainable(MARGIN_LOSSES, lambda m, _, __: -math.exp(min(-m, 300.0)))
def exponential(m: ArrayLike) -> Any:
    """e⁻ᵐ. Its derivative is held at its value for m = −300, so that its square stays finite."""
    return np.exp(np.negative(m, dtype=np.float64))


@_trainable(MARGIN_LOSSES, lambda m, s, _: -1.0 if s < m < 1.0 else 0.0, Range(below=0))
def ramp(m: ArrayLike, s: float = -1.0) -> Any:
    """min(1 − s, h). It is not convex, and with s ≥ 0 it would never leave w = 0."""
    return np.minimum(1.0 - s, hinge(m))


@_trainable(MARGIN_LOSSES, lambda m, eta, _: eta * math.exp(eta * (m - 1.0)) / math.expm1(-eta) if m < 1.0 else 0.0)
def rescaled_hinge(m: ArrayLike, eta: float = 0.5) -> Any:
    """(1 − exp(−ηh))/(1 − exp(−η)), of Xu, Cao, Hu and Príncipe (2017). It is bounded, and so not convex."""
    return np.expm1(-eta * hinge(m)) / math.expm1(-eta)


@_trainable(MARGIN_LOSSES, lambda m, tau, _: -1.0 if m < 1.0 else tau, _SHARE)
def margin_pinball(m: ArrayLike, tau: float = 0.1) -> Any:
    """h + τ·max(0, m − 1), after Huang, Shi and Suykens (2014). The formula has not been checked against the paper."""
    return truncated_pinball(m, tau, math.inf)


@_trainable(MARGIN_LOSSES, lambda m, tau, s: -1.0 if m < 1.0 else tau * (m < 1.0 + s), _SHARE)
def truncated_pinball(m: ArrayLike, tau: float = 0.1, s: float = 1.0) -> Any:
    """h + τ·min(s, max(0, m − 1)), after Shen, Niu, Qi and Tian (2017). It has not been checked against the paper.

    It is cut off on the correct side, so it is not convex, and does not limit the cost of a wrong label.
    """
    return hinge(m) + tau * np.clip(np.subtract(m, 1.0), 0.0, s)


@jitable
def _logitron_slope(m: float, k: float, mu: float) -> float:
    t = 1.0 - m / mu
    if t <= 0.0:
        return 0.0 if k > 0.0 else -1.0
    return -((1.0 + math.exp(min(-k * math.log(t), 700.0))) ** (1.0 / k - 1.0))


@_trainable(MARGIN_LOSSES, _logitron_slope, Range(), Range())
def logitron(m: ArrayLike, k: float = 4.0, mu: float = 1.0) -> Any:
    """μ((1 + tᵏ)^(1/k) − 1) with t = max(0, 1 − m/μ), after Woo (2019). It has not been checked against the paper.

    Either k > 1 and μ > 0, or both are negative; then it is −m where t = 0. At μ = k it tends to the logistic loss as k
    grows. It is always convex.
    """
    t = 1.0 - np.divide(m, mu)
    with np.errstate(divide="ignore"):
        curved = mu * np.expm1(np.logaddexp(0.0, k * np.log(np.maximum(t, 0.0))) / k)
    return np.where((t <= 0) & (k < 0), np.negative(m), curved)[()]


@_trainable(MARGIN_LOSSES, lambda m, k, _: _logitron_slope(m, k, 1.0), Range(above=1))
def hinge_logitron(m: ArrayLike, k: float = 4.0) -> Any:
    """The `logitron` at μ = 1: (1 + hᵏ)^(1/k) − 1."""
    return logitron(m, k, 1.0)


@_trainable(REGRESSION_LOSSES, lambda e, _, __: e)
def squared(e: ArrayLike) -> Any:
    """e²/2."""
    return np.square(e) / 2


@_trainable(REGRESSION_LOSSES, lambda e, _, __: np.sign(e))
def absolute(e: ArrayLike) -> Any:
    """|e|."""
    return np.fabs(e)


@_trainable(REGRESSION_LOSSES, lambda e, delta, _: min(max(e, -delta), delta))
def huber(e: ArrayLike, delta: float = 1.0) -> Any:
    """e²/2, continued as a line past |e| = δ."""
    inner = np.minimum(np.fabs(e), delta)
    return inner * (np.fabs(e) - inner / 2)


@_trainable(REGRESSION_LOSSES, lambda e, _, __: math.tanh(e))
def log_cosh(e: ArrayLike) -> Any:
    """ln cosh e."""
    return np.logaddexp(e, np.negative(e)) - math.log(2.0)


@_trainable(REGRESSION_LOSSES, lambda e, quantile, _: 1.0 - quantile if e > 0.0 else -quantile, Range(above=0, below=1))
def pinball(e: ArrayLike, quantile: float = 0.5) -> Any:
    """max((1 − τ)e, −τe), which is least at the quantile τ."""
    return np.maximum(np.multiply(1.0 - quantile, e), np.multiply(-quantile, e))


@_trainable(REGRESSION_LOSSES, lambda e, epsilon, _: np.sign(e) if abs(e) > epsilon else 0.0, Range(at_least=0))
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
