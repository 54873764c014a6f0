"""FTRL-Proximal's regret, which grows as the root of each feature's summed squared gradients, n.

With Δ the farthest that a weight has been from u's, the sum in the bound is at most Σ(Δ²/(2α) + α)√n over the features.
"""

import onlinelin as ol
from bounds import streams
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import Case
from bounds.theorems._leader import LeaderTheorem, Rates


class FTRL(LeaderTheorem):
    name = "ftrl"
    rank = 14.1
    source = "McMahan et al. 2013; McMahan 2017"
    assumptions = "s = λ₂ + (β + √n)/α after each round, and σ is its rise; r(u) = λ₁‖u‖₁ + (λ₂ + β/α)‖u‖²/2"
    inequality = (
        r"\sum_t f_t(w_t) \le \sum_t f_t(u) + r(u) + \frac{1}{2} \sum_t \sum_i "
        r"\left(\sigma_{t,i} (u_i - w_{t,i})^2 + \frac{g_{t,i}^2}{s_{t,i}}\right)"
    )
    settings = ("alpha", "beta", "l1", "l2", "loss", "loss_parameter")
    default_loss = "logistic"

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.FTRL)

    def learners(self) -> list[Model]:
        return [ol.FTRL(), ol.FTRL(0.5, 0.0, 0.4, 0.2)]

    def rates(self, run: Run) -> Rates:
        number = run.settings.number
        return Rates(number("alpha"), number("beta"), number("l1", 0.0), number("l2", 0.0))

    def tight(self) -> Case:
        return Case(ol.FTRL(fit_intercept=False), *streams.basis())


class AdaGrad(LeaderTheorem):
    """Diagonal AdaGrad is the case α = η and β = λ₁ = λ₂ = 0."""

    name = "adagrad"
    rank = 14.2
    source = "Duchi, Hazan and Singer 2011; McMahan and Streeter 2010"
    assumptions = (
        "a given rate η, no L2, and a perceptron, hinge, squared hinge, logistic, squared, absolute or Huber loss"
    )
    inequality = (
        r"\sum_t f_t(w_t) \le \sum_t f_t(u) + \frac{1}{2} \sum_t \sum_i "
        r"\left(\frac{\sqrt{n_{t,i}} - \sqrt{n_{t-1,i}}}{\eta} (u_i - w_{t,i})^2 + "
        r"\frac{\eta g_{t,i}^2}{\sqrt{n_{t,i}}}\right)"
    )
    kinds = ("binary", "regression")
    settings = ("loss", "loss_parameter", "schedule", "l2")

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.SGD | ol.SGDRegressor) and learner.schedule == "adagrad"

    def learners(self) -> list[Model]:
        return [ol.SGD("hinge", 0.5, "adagrad")]

    def rates(self, run: Run) -> Rates:
        if run.settings.get("schedule", "adagrad") != "adagrad" or not run.settings.has("rate"):
            raise NotApplicable('it needs schedule="adagrad", with a rate that is given')
        if run.settings.flag("l2"):
            raise NotApplicable("its proof does not include weight decay; see FTRL")
        return Rates(run.settings.number("rate"))

    def tight(self) -> Case:
        return Case(ol.SGD("hinge", 0.5, "adagrad", fit_intercept=False), *streams.basis())
