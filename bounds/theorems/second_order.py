"""The second-order Perceptron's mistakes depend on the spectrum of the rows that it gets wrong."""

import onlinelin as ol
from bounds import streams
from bounds.geometry.rows import Flags
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.theorem import Case
from bounds.theorems._second_order import SecondOrderTheorem


class SecondOrder(SecondOrderTheorem):
    name = "second-order"
    rank = 6.6
    source = "Cesa-Bianchi, Conconi and Gentile 2005"
    assumptions = "a full matrix A = aI + Σ_I xxᵀ"
    inequality = r"M \le L_I + \sqrt{u^\top A u \cdot \ln \det (A / a)}"
    settings = ("a", "covariance")
    ridge_name = "a"

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.SecondOrderPerceptron)

    def learners(self) -> list[Model]:
        return [ol.SecondOrderPerceptron(covariance="full")]

    def updates(self, run: Run) -> Flags:
        return run.mistakes

    def tight(self) -> Case:
        return Case(ol.SecondOrderPerceptron(100, covariance="full", fit_intercept=False), *streams.basis())
