"""Kalman filters: a normal belief about the weights, updated by each example.

For classes this is assumed-density filtering (Opper 1998), with MacKay's (1992) moderated odds. For numbers it is
Kalman's (1960) filter, which is recursive least squares.
"""

import math
from collections.abc import Callable
from dataclasses import field
from typing import Annotated, ClassVar, Literal

from onlinelin.engine import observers
from onlinelin.engine.heads.centred import CENTRED
from onlinelin.engine.heads.head import Head
from onlinelin.engine.heads.odds import ODDS
from onlinelin.engine.machine import Design
from onlinelin.engine.observers import LARGEST_LOGIT, Observer, moderation
from onlinelin.engine.spaces import Space, covariance
from onlinelin.engine.spaces.ranged import RANGED
from onlinelin.engine.step import Round, Step, step
from onlinelin.errors import require
from onlinelin.model.parameters import Range
from onlinelin.model.rule_learner import Classifier, Regressor, RuleLearner

Covariance = Literal["diagonal", "full"]


class _Filter(RuleLearner):
    covariance: Covariance = "diagonal"
    variance: Annotated[float, Range(at_least=1e-100, at_most=1e100)] = 1.0
    drift: Annotated[float, Range(at_least=0, at_most=1e100)] = 0.0

    _intercept_variance: ClassVar[float]

    def _check(self) -> None:
        super()._check()
        require(not self.drift or self.covariance == "diagonal", 'a drift needs covariance="diagonal"')

    def _needs(self) -> frozenset[str]:
        return frozenset({"precision"})

    def _design(self, width: int) -> Design:
        space = covariance.FULL if self.covariance == "full" else covariance.DIAGONAL
        settings = {"prior": self.variance, "constant_prior": self._intercept_variance, "drift": self.drift}
        return super()._design(width).but(space=space, settings=settings)


class Kalman(_Filter, Classifier):
    """With v = xᵀΣx, κ = 1/√(1 + πv/8) and p = σ(κ·y·w·x): w += κ(1 − p)·y·Σx, and Σ −= κ²p(1 − p)·Σx(Σx)ᵀ.

    Args:
        covariance: "diagonal", at O(non-zeros) a round, or "full", at O(width²).
        variance: Each weight's variance at the start. The intercept's is 4.
        drift: What a diagonal variance regains whenever its feature is met, so that it can follow a moving target.

    It is logistic regression with no learning rate. The score is κ·w·x, the log-odds, held within ±30. It expects
    values near 1 in size; `Auto` scales them. In `Multiclass` the odds come from a softmax of those scores.
    """

    _intercept_variance = 4.0

    def rule(self, at: Round) -> Step:
        v = at.x_squared
        kappa = moderation(v)
        doubt = 1.0 / (1.0 + math.exp(min(max(kappa * at.margin, -LARGEST_LOGIT), LARGEST_LOGIT)))
        shrinkage = kappa * kappa * doubt * (1.0 - doubt)
        # An importance weight multiplies the observation's precision.
        rest = 1.0 - shrinkage * v
        gain = kappa * doubt * at.weight
        if at.weight != 1.0:
            gain /= rest + at.weight * shrinkage * v
        return step(gain, precision=at.weight * shrinkage / rest)

    @property
    def has_probabilities(self) -> bool:
        return True

    def _observer(self) -> Callable[[Space], Observer]:
        return observers.moderated

    def _joint_head(self) -> Head:
        return ODDS


class KalmanRegressor(_Filter, Regressor):
    """With v = xᵀΣx: w += (y − w·x)·Σx/(1 + v), and Σ −= Σx(Σx)ᵀ/(1 + v).

    Args:
        covariance: "full", at O(width²) a round, or "diagonal", at O(non-zeros).
        variance: Each weight's variance at the start, as a multiple of the noise's. The intercept's is 100.
        drift: As for `Kalman`.
        unit_free: Divide each weight's first variance by the square of its feature's largest size so far. A value
            then counts in a prediction for at most three times that size. It needs a full covariance.

    With a full covariance, w is the ridge solution of all the rows so far, for λ = 1/variance. The intercept starts
    at the first label, so the labels' units and origin do not matter.
    """

    covariance: Covariance = "full"
    unit_free: bool = field(default=False, kw_only=True)

    _intercept_variance = 100.0
    _head = CENTRED

    def rule(self, at: Round) -> Step:
        return step(-at.margin / (1.0 / at.weight + at.x_squared), precision=at.weight)

    def _check(self) -> None:
        super()._check()
        require(not self.unit_free or self.covariance == "full", 'unit_free needs covariance="full"')

    def _design(self, width: int) -> Design:
        design = super()._design(width)
        return design.but(space=RANGED) if self.unit_free else design
