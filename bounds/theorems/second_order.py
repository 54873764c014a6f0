"""The second-order Perceptron's mistakes depend on the spectrum of the rows that it gets wrong."""

from typing import Any

import onlinelin as ol
from bounds import streams
from bounds.theorem import Case
from bounds.theorems._second_order import SecondOrderTheorem


class SecondOrder(SecondOrderTheorem):
    name = "second-order"
    rank = 6.6
    source = "Cesa-Bianchi, Conconi and Gentile 2005"
    assumptions = "a full matrix A = aI + Σ_I xxᵀ"
    inequality = r"M \le L_I + \sqrt{u^\top A u \cdot \ln \det (A / a)}"
    ridge = "a"

    def is_about(self, learner: Any) -> bool:
        return isinstance(learner, ol.SecondOrderPerceptron)

    def learners(self) -> list[Any]:
        return [ol.SecondOrderPerceptron(covariance="full")]

    def tight(self) -> Case:
        return Case(ol.SecondOrderPerceptron(100, covariance="full", fit_intercept=False), *streams.basis())
