"""Online gradient descent (Zinkevich 2003), with constant, decaying or AdaGrad steps (Duchi et al. 2011)."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar

import numpy as np

from onlinelin import losses
from onlinelin.data.labels import Label
from onlinelin.engine import heads
from onlinelin.engine.machine import Design
from onlinelin.engine.spaces import euclidean
from onlinelin.engine.state import Floats
from onlinelin.engine.step import Round, Step, decay, step
from onlinelin.errors import require
from onlinelin.jit.compiler import jitable
from onlinelin.model.rule_learner import Classifier, Regressor, RuleLearner


@cache
def _descent(derivative: Callable[[float, float], float], schedule: str, has_rate: bool) -> Callable[..., Step]:
    slope_at, decays, adapts = jitable(derivative), schedule == "decaying", schedule == "adagrad"

    def rule(self: Any, at: Round) -> Step:
        slope = at.weight * slope_at(at.margin, self._loss_parameter)
        if has_rate:
            rate = self.rate
        elif at.radius_squared == 0.0:
            rate = 0.0
        else:
            rate = 1.0 / math.sqrt(at.radius_squared) if adapts else 0.5 / at.radius_squared
        if decays:
            rate /= math.sqrt(at.t)
        keep = max(1.0 - self.l2 * (rate / math.sqrt(at.t) if adapts else rate), 0.0) if self.l2 else 1.0
        if slope == 0.0:
            return decay(keep)
        gain = -rate * slope
        if not has_rate and not adapts and abs(gain) * at.x_squared > 1.0 + abs(at.margin):
            gain = math.copysign((1.0 + abs(at.margin)) / at.x_squared, gain)
        return step(gain, keep, math.inf, slope * slope if adapts else 0.0)

    return rule


class _GradientDescent(RuleLearner):
    loss: Any = None
    rate: float | None = None
    schedule: str = "constant"
    l2: float = 0.0
    loss_parameter: float | None = None

    _losses: ClassVar[dict[str, losses.Trainable]]

    def __post_init__(self) -> None:
        if getattr(self.loss, "__module__", None) == losses.__name__:
            self.loss = self.loss.__name__
        super().__post_init__()

    @property
    def _loss_parameter(self) -> float:
        return (self._losses[self.loss].default or 0.0) if self.loss_parameter is None else self.loss_parameter

    def _check(self) -> None:
        super()._check()
        self._require_choice("loss", self._losses)
        self._require_choice("schedule", ("constant", "decaying", "adagrad"))
        self._require_number("l2", 0, closed=True)
        if self.rate is not None:
            self._require_number("rate", 0)
        if self.loss_parameter is not None:
            trainable = self._losses[self.loss]
            require(trainable.default is not None, f"the {self.loss} loss takes no loss_parameter")
            self._require_number("loss_parameter", trainable.allowed[0])
            require(
                self.loss_parameter < trainable.allowed[1],
                f"loss_parameter must be under {trainable.allowed[1]}",
            )

    def _rule(self) -> Callable[..., Step]:
        return _descent(self._losses[self.loss].slope, self.schedule, self.rate is not None)

    def _design(self, width: int) -> Design:
        plain = euclidean.scaled(tracks_norm=False) if self.l2 else euclidean.PLAIN
        return replace(super()._design(width), space=euclidean.ADAGRAD if self.schedule == "adagrad" else plain)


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

    def predict_proba_many(self, X: Any) -> Floats:
        """For the logistic loss: a row of probabilities for each row, in the order of `classes`."""
        self._require_probabilities()
        scores = self.score_many(X)
        both = np.exp(-losses.logistic(np.column_stack([-scores, scores])))
        return both if len(self.classes) == 2 else np.ones((len(both), len(self.classes)))

    def predict_proba_one(self, x: Any) -> dict[Label, float]:
        """For the logistic loss: the probability of each known label."""
        self._require_probabilities()
        score, classes = self.score_one(x), self.classes
        if len(classes) < 2:
            return dict.fromkeys(classes, 1.0)
        odds = math.exp(-abs(score))
        unlikely, likely = odds / (1.0 + odds), 1.0 / (1.0 + odds)
        return {classes[0]: unlikely if score > 0 else likely, classes[1]: likely if score > 0 else unlikely}

    def _require_probabilities(self) -> None:
        require(self.loss == "logistic", f'only loss="logistic" gives probabilities, not loss="{self.loss}"')

    def _joint_head(self) -> heads.Head:
        return heads.SOFTMAX if self.loss == "logistic" else heads.JOINT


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
