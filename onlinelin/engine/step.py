"""What a rule sees and what it answers."""

import math
from typing import Any, NamedTuple, Protocol

from numba import types
from numba.core.errors import TypingError

from onlinelin.jit.compiler import by_type, jitable


class Round(NamedTuple):
    """The scalars of one round, taken before the update. Norms count the intercept's constant feature."""

    margin: float
    """y·score; for a regressor, prediction − y."""
    x_squared: float
    """‖x‖² in the learner's space: K(x, x) under a kernel, xᵀQx under a covariance."""
    w_squared: float
    """‖w‖², for a rule that reads it."""
    radius_squared: float
    """The largest `x_squared` so far, this round's included."""
    weight: float
    """The example's importance weight."""
    t: float
    """The number of this round, from 1. Rounds of weight 0 are not counted, and never reach the rule."""
    updates: float
    """The number of earlier updates."""
    x_outside: float = 0.0
    """For a `Projectron`, the part of `x_squared` that lies outside the span of the stored examples."""


class Feature(Protocol):
    """One non-zero feature of a row, as a `feature_rule` sees it. The intercept is one too, with x = 1."""

    x: float
    """Its value in the row."""
    push: float
    """gain·y·x, which is what a plain step would add to its weight."""
    weight: float
    """Its weight, already multiplied by the step's `keep`. The rule sets it."""

    def __getattr__(self, name: str) -> float: ...

    def __setattr__(self, name: str, value: float) -> None: ...


class Step(NamedTuple):
    """A rule's answer. Make one with `step`, or return `PASS`."""

    gain: float
    keep: float
    limit: float
    precision: float
    is_update: bool
    is_infeasible: bool


@jitable
def step(gain: float, keep: float = 1.0, limit: float = math.inf, precision: float = 0.0) -> Step:
    """The update w ← keep·w + gain·y·x, after which w is scaled down to ‖w‖ ≤ limit.

    Under a covariance Q the direction is Q·y·x, and Q⁻¹ gains precision·xxᵀ.
    """
    return Step(float(gain * 1.0), float(keep), float(limit), float(precision), True, False)


@jitable
def decay(keep: float) -> Step:
    """w ← keep·w, on a round that does not count as an update."""
    return Step(0.0, float(keep), math.inf, 0.0, False, False)


PASS = Step(0.0, 1.0, math.inf, 0.0, False, False)
INFEASIBLE = Step(0.0, 1.0, math.inf, 0.0, True, True)
NOT_A_STEP = "the rule must return onlinelin.step(...) or onlinelin.PASS on every path"
NOT_NOTHING = "a feature_rule sets feature.weight, and returns nothing"


@by_type
def as_nothing(answer: Any) -> Any:
    if answer is not types.none:
        raise TypingError(NOT_NOTHING)
    return lambda answer: None


@by_type
def as_step(answer: Any) -> Any:
    """This does not compile if a rule may answer None, which Numba would find out only in mid-stream."""
    if getattr(answer, "instance_class", None) is not Step:
        raise TypingError(NOT_A_STEP)
    return lambda answer: answer
