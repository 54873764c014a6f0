"""Gentile, "A new approximate maximal margin classification algorithm", NIPS 2000 and JMLR 2001."""

import math
from dataclasses import replace

from onlinelin import links
from onlinelin.engine.machine import Design
from onlinelin.engine.spaces.link import link_space
from onlinelin.engine.step import PASS, Round, Step, step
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

    alpha: float = 0.9
    B: float | None = None
    C: float = math.sqrt(2.0)
    p: float = 2.0

    def rule(self, at: Round) -> Step:
        length, k = math.sqrt(at.x_squared), at.updates + 1.0
        if length == 0.0 or at.margin > self._wanted * length / math.sqrt(k):
            return PASS
        return step(at.weight * self.C / (length * math.sqrt((self.p - 1.0) * k)), 1.0, 1.0)

    @property
    def _wanted(self) -> float:
        return (1.0 - self.alpha) * (self.B or math.sqrt(8.0) / self.alpha) * math.sqrt(self.p - 1.0)

    def _check(self) -> None:
        super()._check()
        self._require_number("alpha", 0, 1)
        self._require_number("C", 0)
        links.PNorm(self.p)
        if self.B is not None:
            self._require_number("B", 0)

    def _design(self, width: int) -> Design:
        design, link = super()._design(width), links.PNorm(self.p)
        if self.p == 2:
            return design
        space = link_space(link._functions, homogeneous=True)
        return replace(design, space=space, ledger={**design.ledger, **link._ledger(1.0)})
