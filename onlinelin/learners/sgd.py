"""Online gradient descent (Zinkevich 2003), with constant, decaying or AdaGrad steps (Duchi et al. 2011)."""

import math
from collections.abc import Callable
from typing import Any, ClassVar, Literal

from onlinelin import losses
from onlinelin.engine.heads.head import Head
from onlinelin.engine.heads.many import JOINT, SOFTMAX
from onlinelin.engine.step import Feature, Round, Step, decay, step
from onlinelin.errors import require
from onlinelin.model.component import per_feature, state
from onlinelin.model.parameters import NotNegative, Positive, require_choice
from onlinelin.model.rule_learner import Classifier, Regressor, RuleLearner


class _GradientDescent(RuleLearner):
    loss: Any = None
    rate: Positive | None = None
    schedule: Literal["constant", "decaying", "adagrad"] = "constant"
    l2: NotNegative = 0.0
    loss_parameter: float | None = None

    last_rate = state()
    squared_gradients = per_feature()

    _losses: ClassVar[dict[str, losses.Trainable]]

    def __post_init__(self) -> None:
        if getattr(self.loss, "__module__", None) == losses.__name__:
            self.loss = self.loss.__name__
        super().__post_init__()

    def rule(self, at: Round) -> Step:
        slope = at.weight * self._slope(at.margin, self._loss_parameter)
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
            self.last_rate = rate
            return step(-slope, keep)
        gain = -rate * slope
        if not self._given_rate and abs(gain) * at.x_squared > 1.0 + abs(at.margin):
            gain = math.copysign((1.0 + abs(at.margin)) / at.x_squared, gain)
        return step(gain, keep)

    def feature_rule(self, feature: Feature) -> None:
        """AdaGrad's step. The other schedules do not call it."""
        feature.squared_gradients += feature.push * feature.push
        if feature.squared_gradients > 0.0:
            feature.weight += self.last_rate * feature.push / math.sqrt(feature.squared_gradients)

    @property
    def _slope(self) -> Callable[[float, float], float]:
        return self._losses[self.loss].slope

    @property
    def _loss_parameter(self) -> float:
        return (self._losses[self.loss].default or 0.0) if self.loss_parameter is None else self.loss_parameter

    @property
    def _given_rate(self) -> float:
        return self.rate or 0.0

    @property
    def _decays(self) -> bool:
        return self.schedule == "decaying"

    @property
    def _is_adagrad(self) -> bool:
        return self.schedule == "adagrad"

    def _check(self) -> None:
        super()._check()
        require_choice("loss", self.loss, self._losses)
        if self.loss_parameter is not None:
            trainable = self._losses[self.loss]
            require(trainable.default is not None, f"the {self.loss} loss takes no loss_parameter")
            trainable.allowed.require("loss_parameter", self.loss_parameter)

    def _needs(self) -> frozenset[str]:
        return frozenset({"keep"} if self.l2 else ())

    def _feature_rule(self) -> Callable[..., None] | None:
        is_inherited = type(self).feature_rule is _GradientDescent.feature_rule
        return None if is_inherited and not self._is_adagrad else super()._feature_rule()


class SGD(_GradientDescent, Classifier):
    """Each round, w ← (1 − η·l2)·w − η·loss′(y·w·x)·y·x.

    Args:
        loss: The name of a margin loss in `onlinelin.losses`.
        rate: η. The default is 1/(2R²), for the largest ‖x‖ so far, with each step held to moving its own
            margin m by 1 + |m|; for AdaGrad it is 1/R. Neither can diverge, whatever the columns' units.
        schedule: "constant"; "decaying", for η/√t; or "adagrad", where each feature's η is divided by the
            root of its summed squared gradients, and the L2 decay is a shared 1 − η·l2/√t.
        l2: The weight of ½‖w‖², intercept included. It costs O(1) a round.
        loss_parameter: The second argument of the loss, if it has one.

    The default rate is safe on columns of very different scales, but slow to learn the small ones:
    standardise them, or use `AROW`.
    """

    loss: Any = "hinge"

    _losses = losses.MARGIN_LOSSES

    @property
    def has_probabilities(self) -> bool:
        return self.loss == "logistic"

    def _joint_head(self) -> Head:
        return SOFTMAX if self.loss == "logistic" else JOINT


class SGDRegressor(_GradientDescent, Regressor):
    """Each round, w ← (1 − η·l2)·w − η·loss′(w·x − y)·x.

    Args:
        loss: The name of a regression loss in `onlinelin.losses`.
        rate: As for `SGD`.
        schedule: As for `SGD`.
        l2: As for `SGD`.
        loss_parameter: Huber's δ, the pinball loss's quantile, or ε.
    """

    loss: Any = "squared"

    _losses = losses.REGRESSION_LOSSES
