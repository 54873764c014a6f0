"""Vaswani, Bach and Schmidt, "Fast and faster convergence of SGD for over-parameterized models", AISTATS 2019."""

from collections.abc import Callable
from typing import Annotated

from onlinelin.engine.machine import Design
from onlinelin.engine.observers import Observer
from onlinelin.engine.spaces import Space, momentum
from onlinelin.engine.step import PASS, Round, Step, step
from onlinelin.model.parameters import Positive, Range
from onlinelin.model.rule_learner import Classifier


class AcceleratedPerceptron(Classifier):
    """Nesterov's method on the squared hinge, with the step η = 1/(2·rho·R²), for many passes over separable rows.

    Args:
        rho: How much a row's gradient may exceed the mean one. Larger is slower and safer.
        radius: R, the largest ‖x‖ with the intercept. Unless given, it is the largest so far.

    Its 1/T² rate is proved only for rho ≥ n·R²/γ² on n rows. That step is too small to use: on 50 rows with γ = 0.1,
    5,000 rounds barely lower the loss. The default has no theorem. Momentum also sums noise, so on rows that no
    hyperplane separates it gets worse with time, and may end in a DivergenceError.
    """

    rho: Annotated[float, Range(at_least=1, at_most=1e100)] = 10.0
    radius: Positive | None = None

    def rule(self, at: Round) -> Step:
        if at.margin >= 1.0 or at.x_squared == 0.0:
            return PASS
        return step((1.0 - at.margin) / (self.rho * max(self._radius_squared, at.radius_squared)))

    @property
    def _radius_squared(self) -> float:
        return (self.radius or 0.0) ** 2

    def _why_it_stops(self) -> str:
        return "momentum has run away, as it does on rows that no hyperplane separates; raise rho, or use SGD"

    def _observer(self) -> Callable[[Space], Observer]:
        return momentum.behind

    def _design(self, width: int) -> Design:
        return super()._design(width).but(space=momentum.MOMENTUM, settings={"rho": self.rho})
