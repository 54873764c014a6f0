"""Online gradient descent (Zinkevich 2003), with constant, decaying or AdaGrad steps (Duchi et al. 2011).

The default step is AdaGrad's made free of units, after Ross, Mineiro and Langford (2013).
"""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Any, ClassVar, Literal

from onlinelin import kernels, losses
from onlinelin.engine.heads.centred import CENTRED
from onlinelin.engine.heads.head import Head
from onlinelin.engine.heads.many import JOINT, SOFTMAX
from onlinelin.engine.machine import Design
from onlinelin.engine.spaces.ranged import PRIOR_SQUARES, REACH, SMALLEST_RANGE, normalised_space
from onlinelin.engine.step import PASS, Feature, Round, Step, decay, step
from onlinelin.errors import require
from onlinelin.jit.compiler import jitable
from onlinelin.model.component import per_feature, state
from onlinelin.model.parameters import Count, NotNegative, Positive, Seed, require_choice
from onlinelin.model.rule_learner import Classifier, Regressor, RuleLearner


@jitable
def _plain_step(self: Any, at: Round, slope: float) -> Step:
    rate = self._given_rate
    if not self._given_rate and at.radius_squared > 0.0:
        rate = 1.0 / math.sqrt(at.radius_squared) if self._is_adagrad else 0.5 / at.radius_squared
    if self._decays:
        rate /= math.sqrt(at.t)
    keep = 1.0
    if self.l2:
        keep = max(1.0 - self.l2 * (rate / math.sqrt(at.t) if self._is_adagrad else rate), 0.0)
    if slope == 0.0:
        return decay(keep)
    if self._is_adagrad:
        self._last_rate = rate
        return step(-slope, keep)
    gain = -rate * slope
    if not self._given_rate and abs(gain) * at.x_squared > 1.0 + abs(at.margin):
        gain = math.copysign((1.0 + abs(at.margin)) / at.x_squared, gain)
    return step(gain, keep, self._limit)


@jitable
def _normalised_step(self: Any, at: Round, slope: float) -> Step:
    """Here `at.x_squared` is how far the margin moves, for each unit of the rate times the slope."""
    self._total_weight += at.weight
    rate = self._given_rate if self._given_rate else 1.0
    farthest = 1.0 + abs(at.margin)
    unit = 1.0
    if self._has_units:
        if at.t > 1.0 or not self.fit_intercept:  # the first label only sets the intercept
            self._total_error += at.weight * abs(at.margin)
            self._total_slope += abs(slope)
        rate *= self._total_error / self._total_weight
        farthest = abs(at.margin)
        unit = self._total_slope / self._total_weight if self._total_slope else 1.0
    is_due = slope != 0.0 and farthest > 0.0
    self._last_rate = rate / (1.0 + rate * abs(slope / unit) * at.x_squared / farthest) if is_due else rate
    self._last_l2 = self.l2 / unit
    return step(-slope / unit) if is_due else PASS


def _normalised_move(self: Any, feature: Feature) -> None:
    """AdaGrad's step, on the feature divided by its range. The L2 of the rounds since it was last met is due now."""
    old = feature._range
    feature._range = max(old, abs(feature.x), SMALLEST_RANGE)
    unit = 1.0 / feature._range
    feature.weight *= min(REACH * old * unit, 1.0) if old else 1.0
    feature._squares *= (old * unit) ** 2
    rate = self._last_rate * unit / math.sqrt(PRIOR_SQUARES + feature._squares)
    feature.weight += rate * (feature.push * unit)
    feature._squares = min(feature._squares + (feature.push * unit) ** 2, 1e300)
    if self.l2:
        feature.weight /= 1.0 + rate * self._last_l2 * unit * (self._total_weight - feature._shrunk_at)
        feature._shrunk_at = self._total_weight


class _GradientDescent(RuleLearner):
    loss: Any = None
    rate: Positive | None = None
    schedule: Literal["normalised", "constant", "decaying", "adagrad"] | None = None
    l2: NotNegative = 0.0
    loss_parameter: float | tuple[float, float] | None = None
    _: KW_ONLY
    radius: Positive | None = None
    kernel: kernels.KernelLike | None = None
    budget: Count | None = None
    seed: Seed = 0

    _last_rate = state()
    _last_l2 = state()
    _total_weight = state()
    _total_error = state()
    _total_slope = state()
    _range = per_feature()
    _squares = per_feature()
    _shrunk_at = per_feature()

    _uses_kernel = True
    _losses: ClassVar[dict[str, losses.Trainable]]
    _has_units: ClassVar[bool]
    """Whether the margin is in the labels' units."""

    def __post_init__(self) -> None:
        if getattr(self.loss, "__module__", None) == losses.__name__:
            self.loss = self.loss.__name__
        super().__post_init__()

    def rule(self, at: Round) -> Step:
        slope = at.weight * self._slope(at.margin, self._first_parameter, self._second_parameter)
        return _normalised_step(self, at, slope) if self._is_normalised else _plain_step(self, at, slope)

    def feature_rule(self, feature: Feature) -> None:
        """AdaGrad's step. The other schedules do not call it."""
        feature._squares += feature.push * feature.push
        if feature._squares > 0.0:
            feature.weight += self._last_rate * feature.push / math.sqrt(feature._squares)

    @property
    def _slope(self) -> losses.Slope:
        return self._losses[self.loss].slope

    @property
    def _first_parameter(self) -> float:
        return self._losses[self.loss].arguments(self.loss_parameter)[0]

    @property
    def _second_parameter(self) -> float:
        return self._losses[self.loss].arguments(self.loss_parameter)[1]

    @property
    def _limit(self) -> float:
        return self.radius or math.inf

    @property
    def _given_rate(self) -> float:
        return self.rate or 0.0

    @property
    def _decays(self) -> bool:
        return self.schedule == "decaying"

    @property
    def _is_adagrad(self) -> bool:
        return self.schedule == "adagrad"

    @property
    def _is_normalised(self) -> bool:
        is_left_open = self.schedule is self.rate is self.radius is self.kernel is None
        return self.schedule == "normalised" or is_left_open

    def _check(self) -> None:
        super()._check()
        require_choice("loss", self.loss, self._losses)
        self._losses[self.loss].arguments(self.loss_parameter)
        kernels.require_optional(self.kernel, self.budget)
        is_plain = not (self._is_adagrad or self._is_normalised)
        require(
            is_plain or self.radius is self.kernel is None, "a radius or a kernel needs a constant or decaying step"
        )

    def _needs(self) -> frozenset[str]:
        return frozenset({"keep"} if self.l2 and not self._is_normalised else ()) | (
            {"limit"} if self.radius else set()
        )

    def _feature_rule(self) -> Callable[..., None] | None:
        if type(self).feature_rule is not _GradientDescent.feature_rule or self._is_adagrad:
            return super()._feature_rule()
        return _normalised_move if self._is_normalised else None

    def _design(self, width: int) -> Design:
        design = super()._design(width)
        if self.kernel is not None:
            return kernels.kernelised(design, self.kernel, budget=self.budget, seed=self.seed)
        if self._feature_rule() is not _normalised_move:
            return design
        space = normalised_space(design.rule, is_trusted=not self._is_overridden())
        return design.but(space=space, head=CENTRED if self._has_units else design.head)


class SGD(_GradientDescent, Classifier):
    """Each round, w ← (1 − η·l2)·w − η·loss′(y·w·x)·y·x.

    Args:
        loss: The name of a margin loss in `onlinelin.losses`.
        rate: η. Under the "normalised" schedule its default is 1. Under the others it is 1/(2R²), for the largest
            ‖x‖ so far, with each step held to moving its own margin m by 1 + |m|; or for AdaGrad, 1/R.
        schedule: "constant", the default if a rate, a radius or a kernel is given; "decaying", for η/√t; "adagrad",
            where each feature's η is divided by the root of its summed squared gradients, and the L2 decay is a shared
            1 − η·l2/√t; or "normalised", the default otherwise.
        l2: The weight of ½‖w‖², intercept included.
        loss_parameter: The loss's parameter if it has one, or a pair if it has two.
        radius: After each step, scale w down to this norm. It can then follow a target that drifts without end.
        kernel: One of `onlinelin.kernels`, or your own function `k(A, B)`. It stores each row whose slope is not 0.
        budget: With a kernel, store at most this many examples, evicting at random.
        seed: Decides the evictions.

    The normalised step is AdaGrad's on each feature divided by its range, which is its largest size so far. It is
    damped so that it moves its own margin by less than 1 + |m|. In a score, a value counts for at most three times
    its range. So the columns' units do not matter, and it cannot diverge.
    """

    loss: Any = "hinge"

    _losses = losses.MARGIN_LOSSES
    _has_units = False

    @property
    def has_probabilities(self) -> bool:
        return self.loss == "logistic"

    def _joint_head(self) -> Head | None:
        if self.radius:
            return None
        return SOFTMAX if self.loss == "logistic" else JOINT


class SGDRegressor(_GradientDescent, Regressor):
    """Each round, w ← (1 − η·l2)·w − η·loss′(w·x − y)·x.

    Args:
        loss: The name of a regression loss in `onlinelin.losses`.
        rate: As for `SGD`.
        schedule: As for `SGD`.
        l2: As for `SGD`.
        loss_parameter: Huber's δ, the pinball loss's quantile, or ε.
        radius: As for `SGD`, and so are `kernel`, `budget` and `seed`.

    The normalised step is also free of the labels' units and origin. It is measured in mean errors, it never passes
    the label, and the intercept starts at the first label.
    """

    loss: Any = "squared"

    _losses = losses.REGRESSION_LOSSES
    _has_units = True
