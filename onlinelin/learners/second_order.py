"""Learners that keep a covariance Q beside w, and so step further along directions they have seldom seen."""

import math
from dataclasses import field
from statistics import NormalDist
from typing import Annotated, ClassVar, Literal

from onlinelin.engine.heads.head import Head
from onlinelin.engine.heads.many import JOINT
from onlinelin.engine.machine import Design
from onlinelin.engine.spaces import covariance
from onlinelin.engine.step import PASS, Round, Step, step
from onlinelin.model.parameters import Positive, Range
from onlinelin.model.rule_learner import Classifier


class SecondOrder(Classifier):
    """Each takes `covariance="full"`, the papers' rule at O(width²) an update, or `"diagonal"`.

    The diagonal form keeps the diagonal of each new Q, and costs O(non-zeros). No theorem covers it.
    """

    covariance: Literal["diagonal", "full"] = field(default="diagonal", kw_only=True)

    # xᵀQx is costly, and is not computed for a larger margin than this.
    _passive_above: ClassVar[float] = math.inf

    def _needs(self) -> frozenset[str]:
        return frozenset({"precision"})

    def _design(self, width: int) -> Design:
        space = covariance.FULL if self.covariance == "full" else covariance.DIAGONAL
        passive_above = math.inf if self._is_overridden() else self._passive_above
        return super()._design(width).but(space=space, settings={"passive_above": passive_above})

    def _joint_head(self) -> Head:
        return JOINT


class SecondOrderPerceptron(SecondOrder):
    """On a mistake, v += y·x and A += xxᵀ, with w = A⁻¹v (Cesa-Bianchi, Conconi and Gentile 2005).

    Args:
        a: A starts as a·I. A large one gives the Perceptron.
        covariance: "diagonal" or "full".

    The score is w·x. The paper's vᵀ(A + xxᵀ)⁻¹x has the same sign.
    """

    a: Positive = 1.0

    _passive_above = 0.0

    def rule(self, at: Round) -> Step:
        if at.margin > 0.0:
            return PASS
        return step((1.0 - at.margin) / (at.x_squared + self.a), precision=1.0 / self.a)

    def _weighs(self) -> bool:
        return False


class AROW(SecondOrder):
    """If m < 1: with β = 1/(xᵀQx + r), w += (1 − m)·β·Q·y·x and Q −= β·Qx(Qx)ᵀ (Crammer, Kulesza and Dredze 2009).

    Args:
        r: Larger values take smaller steps. An importance weight divides it.
        covariance: "diagonal" or "full".

    It needs little tuning and bears label noise well. Q only shrinks, so it is slow to follow a drift.
    """

    r: Positive = 1.0

    _passive_above = 1.0

    def rule(self, at: Round) -> Step:
        if at.margin >= 1.0:
            return PASS
        r = self.r / at.weight
        return step((1.0 - at.margin) / (at.x_squared + r), precision=1.0 / r)


class SCW(SecondOrder):
    """Soft confidence-weighted learning (Wang, Zhao and Hoi 2012), and CW (Crammer, Dredze and Pereira 2008).

    With w ~ N(w, Q), it makes the least change after which the example is right with probability eta.

    Args:
        variant: "CW" insists on that; "SCW-I" and "SCW-II" pay a linear or a squared price for falling short.
        C: That price.
        eta: The confidence, between ½ and 1.
        covariance: "diagonal" or "full".

    On noisy labels CW's covariance collapses and it stops learning. It skips rows with xᵀQx under 10⁻¹⁰⁰.
    """

    variant: Literal["CW", "SCW-I", "SCW-II"] = "SCW-I"
    C: Positive = 1.0
    eta: Annotated[float, Range(above=0.5, at_most=1 - 1e-9)] = 0.75

    def rule(self, at: Round) -> Step:
        m = at.margin
        v = at.x_squared
        phi = self._phi
        if v < 1e-100 or m >= phi * math.sqrt(v):
            return PASS
        # With n = v, SCW-II's step is CW's.
        n = v + self._softening / at.weight
        spread = 4.0 * n * (n + v * phi * phi)
        root = phi * math.sqrt(v) * math.sqrt(phi * phi * m * m * v + spread)
        alpha = min(self._cap * at.weight, 2.0 * (root - m * (2.0 * n + phi * phi * v)) / spread)
        deviation = 2.0 * v / (alpha * v * phi + math.sqrt((alpha * v * phi) ** 2 + 4.0 * v))
        return step(alpha, precision=max(alpha, 0.0) * phi / deviation)

    @property
    def _phi(self) -> float:
        return NormalDist().inv_cdf(self.eta)

    @property
    def _cap(self) -> float:
        return self.C if self.variant == "SCW-I" else math.inf

    @property
    def _softening(self) -> float:
        return 0.5 / self.C if self.variant == "SCW-II" else 0.0

    def _weighs(self) -> bool:
        return self.variant != "CW"
