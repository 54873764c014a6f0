"""Learning from experts: each feature is one expert's vote or forecast, and the weights sum to 1."""

import math
from dataclasses import field
from typing import Annotated, Literal

from onlinelin import links
from onlinelin.engine.machine import Design
from onlinelin.engine.spaces import experts
from onlinelin.engine.step import Round, Step, step
from onlinelin.errors import require
from onlinelin.learners.linear_threshold import Linked, Rate
from onlinelin.model.parameters import Range
from onlinelin.model.rule_learner import Classifier, Regressor

Fraction = Annotated[float, Range(at_least=0, below=1)]


class _Panel(Linked):
    fit_intercept: bool = field(default=False, kw_only=True)

    def rule(self, at: Round) -> Step:
        return step(at.weight)

    def _check(self) -> None:
        super()._check()
        require(not self.fit_intercept, "a panel of experts has no intercept; add a constant expert if you want one")


class WeightedMajority(_Panel, Classifier):
    """Follow the weighted vote, and multiply each wrong expert's weight by beta (Littlestone and Warmuth 1994).

    Args:
        beta: At 0 this is Halving, which stops with a DivergenceError before it would lose its last expert.
        n_features: The number of experts, unless that of the first input.

    A value above zero votes for the positive class, and any other value, or none, for the negative. The score is the
    weighted mean of the votes, from −1 to 1.
    """

    beta: Fraction = 0.5

    def _link_form(self, width: int) -> tuple[links.Link, float, float]:
        return links.Softmax(), -0.5 * math.log(self.beta or 0.5), 0.0

    def _design(self, width: int) -> Design:
        design = super()._design(width)
        return design.but(space=experts.voting(design.space, eliminates=self.beta == 0))

    def _is_symmetric(self) -> bool:
        return False

    def _why_it_stops(self) -> str:
        if self.beta:
            return super()._why_it_stops()
        return "every expert has now been wrong, so Halving would have none left; use a beta above 0"


class Hedge(_Panel, Regressor):
    """Answer the weighted mean forecast, and multiply each weight by exp(−rate·loss) (Freund and Schapire 1997).

    Args:
        rate: For n experts, T rounds and losses from 0 to 1, √(8·ln(n)/T) is best.
        share: After each round this share of the weight is spread equally, so that the best expert may change
            (Herbster and Warmuth 1998). It is best at the share of rounds on which that happens.
        loss: An expert's "absolute" or "squared" error.
        n_features: The number of experts, unless that of the first input.

    If you have the experts' losses and not their forecasts, pass those as the row, with the label 0. The answer is
    then the loss that Hedge pays.
    """

    rate: Rate = 1.0
    share: Fraction = 0.0
    loss: Literal["absolute", "squared"] = "absolute"

    def _link_form(self, width: int) -> tuple[links.Link, float, float]:
        return links.Softmax(), self.rate, 0.0

    def _design(self, width: int) -> Design:
        design = super()._design(width)
        space = experts.forecasting(design.space, is_squared=self.loss == "squared")
        return design.but(space=space, settings={"share": self.share})


class ExponentiatedGradient(Linked, Regressor):
    """With e = w·x − y, multiply each weight by exp(−rate·e·x), and rescale to a sum of 1 (Kivinen and Warmuth 1997).

    Args:
        rate: The default is 4/(3S²), for the widest gap S between the values of one row so far. The paper's η is half.
        size: If given, weights can have either sign, and ‖w‖₁ ≤ size. This is the paper's EG±, on (size·x, −size·x).
        n_features: The width, unless that of the first input.

    Without `size` it learns only a weighted mean of the features, and its intercept is two of them, +1 and −1.
    """

    rate: Rate | None = None
    size: Annotated[float, Range(at_least=1e-50, at_most=1e50)] | None = None

    def rule(self, at: Round) -> Step:
        rate = self._scaled_rate
        if not rate and at.radius_squared > 0.0:
            rate = 4.0 / (3.0 * at.radius_squared)
        return step(-rate * at.weight * at.margin)

    def _link_form(self, width: int) -> tuple[links.Link, float, float]:
        return links.Balanced() if self.size else links.Softmax(), 1.0, 0.0

    @property
    def _scaled_rate(self) -> float:
        """The space divides a gain by the size, and the rows that the rate is for are that much larger."""
        return (self.rate or 0.0) * (self.size or 1.0) ** 2

    def _design(self, width: int) -> Design:
        design = super()._design(width)
        return design.but(space=experts.spread_out(design.space), settings={"size": self.size or 0.0})
