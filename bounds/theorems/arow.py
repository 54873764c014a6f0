"""AROW keeps the second-order Perceptron's bound, adjusted for its V updates on rounds that were not mistakes."""

from typing import Any

import onlinelin as ol
from bounds import streams
from bounds.theorem import Case
from bounds.theorems._second_order import SecondOrderTheorem


class AROW(SecondOrderTheorem):
    name = "arow"
    rank = 6.7
    source = "Crammer, Kulesza and Dredze 2009"
    assumptions = "a full matrix A = rI + Σ_I xxᵀ; V = U − M"
    inequality = r"M \le \sqrt{u^\top A u} \sqrt{\ln \det (A / r) + V} + L_I - V"
    ridge = "r"

    def is_about(self, learner: Any) -> bool:
        return isinstance(learner, ol.AROW)

    def learners(self) -> list[Any]:
        return [ol.AROW(covariance="full")]

    def tight(self) -> Case:
        return Case(ol.AROW(100, covariance="full", fit_intercept=False), *streams.basis())
