"""Gentile, "A new approximate maximal margin classification algorithm", NIPS 2000 and JMLR 2001."""

import math

from onlinelin import links
from onlinelin.engine.machine import Design
from onlinelin.engine.spaces.link import link_space
from onlinelin.engine.step import PASS, Round, Step, step
from onlinelin.model.parameters import Positive, Share
from onlinelin.model.rule_learner import Classifier


class ALMA(Classifier):
    """With ẑ = y·x/‖x‖_p: if w·ẑ ≤ (1 − alpha)·B·√((p − 1)/k), then θ += C·ẑ/√((p − 1)k), projected to ‖θ‖_p ≤ 1.

    Here k is one more than the number of updates, and w comes from θ by the p-norm link.

    Args:
        alpha: The share of the best margin that may be given up.
        B: √8/alpha unless given, as in Theorem 1. The paper's experiments use 1/alpha, which has no theorem.
        C: The size of the steps.
        p: The norm of the examples.
    """

    alpha: Share = 0.9
    B: Positive | None = None
    C: Positive = math.sqrt(2.0)
    p: links.Order = 2.0

    def rule(self, at: Round) -> Step:
        length = math.sqrt(at.x_squared)
        k = at.updates + 1.0
        if length == 0.0 or at.margin > self._wanted * length / math.sqrt(k):
            return PASS
        return step(at.weight * self.C / (length * math.sqrt((self.p - 1.0) * k)), limit=1.0)

    @property
    def _wanted(self) -> float:
        return (1.0 - self.alpha) * (self.B or math.sqrt(8.0) / self.alpha) * math.sqrt(self.p - 1.0)

    def _needs(self) -> frozenset[str]:
        return frozenset({"limit"})

    def _design(self, width: int) -> Design:
        design = super()._design(width)
        if self.p == 2:
            return design
        link = links.PNorm(self.p)
        return design.but(space=link_space(link._functions, homogeneous=True), settings=link._settings(1.0))
