"""AROW keeps the second-order Perceptron's bound, adjusted for its V updates on rounds that were not mistakes."""

import onlinelin as ol
from bounds import streams
from bounds.geometry.rows import Flags
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.theorem import Case
from bounds.theorems._second_order import SecondOrderTheorem


class AROW(SecondOrderTheorem):
    name = "arow"
    rank = 6.7
    source = "Crammer, Kulesza and Dredze 2009"
    assumptions = "a full matrix A = rI + Σ_I xxᵀ; V = U − M"
    inequality = r"M \le \sqrt{u^\top A u} \sqrt{\ln \det (A / r) + V} + L_I - V"
    settings = ("r", "covariance")
    covers_importance = True
    ridge_name = "r"

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.AROW)

    def learners(self) -> list[Model]:
        return [ol.AROW(covariance="full")]

    def updates(self, run: Run) -> Flags:
        return run.margins < 1

    def tight(self) -> Case:
        return Case(ol.AROW(100, covariance="full", fit_intercept=False), *streams.basis())
