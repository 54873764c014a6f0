"""The general additive algorithm of Gentile and Warmuth (NIPS 1998, section 2), and its named cases."""

import math
from dataclasses import field
from typing import Annotated, ClassVar

from onlinelin import links
from onlinelin.data.columns import Columns
from onlinelin.engine.machine import Design
from onlinelin.engine.spaces.link import link_space
from onlinelin.errors import require
from onlinelin.learners.perceptron import MistakeDriven
from onlinelin.limits import MAX_FEATURES
from onlinelin.model.parameters import Range
from onlinelin.model.rule_learner import RuleLearner

Rate = Annotated[float, Range(above=0, at_most=1e100)]


class Linked(RuleLearner):
    """The weights are a link function of θ, the sum of the steps."""

    n_features: Annotated[int, Range(at_least=1, at_most=MAX_FEATURES)] | None = field(default=None, kw_only=True)

    def _link_form(self, width: int) -> tuple[links.Link, float, float]:
        """Return the link, the rate and the threshold."""
        raise NotImplementedError

    def _design(self, width: int) -> Design:
        link, rate, threshold = self._link_form(width)
        settings = {**link._settings(rate), "threshold": threshold, "constants": link.constants * self.fit_intercept}
        return super()._design(width).but(space=link_space(link._functions), settings=settings)

    def _can_grow(self) -> bool:
        return self.n_features is None and self._link_form(1)[0].can_grow

    def _new_columns(self) -> Columns:
        return Columns(self.n_features, None if self._can_grow() else type(self).__name__)


class LinkLearner(Linked, MistakeDriven):
    """On a mistake, θ += rate·y·x."""

    def general_form(self, width: int) -> tuple[links.Link, float, float]:
        """Return the link, rate and threshold with which `LinearThreshold` is this learner on `width` features."""
        raise NotImplementedError

    def _link_form(self, width: int) -> tuple[links.Link, float, float]:
        return self.general_form(width)

    def _is_symmetric(self) -> bool:
        link, _, threshold = self.general_form(1)
        return link.is_signed and threshold == 0


class LinearThreshold(LinkLearner):
    """If y·(w·x − threshold) ≤ 0, then f(w) += rate·y·x, for a link f.

    Args:
        link: One of `onlinelin.links`.
        rate: The step η.
        threshold: The score is w·x minus this.
        n_features: A fixed width. Links whose weights do not start at zero take that of the first input.

    The paper lets a tie predict +1. Here a tie is a mistake for either label, as for every learner, and the
    paper's results carry over.
    """

    link: links.Link = links.Identity()
    rate: Rate = 1.0
    threshold: Annotated[float, Range(above=-1e150, at_most=1e150)] = 0.0

    def general_form(self, width: int) -> tuple[links.Link, float, float]:
        return self.link, self.rate, self.threshold

    def _check(self) -> None:
        super()._check()
        require(isinstance(self.link, links.Link), f"link must be like links.Softmax(), not {self.link!r}")


class Winnow(LinkLearner):
    """Weights start at 1; on a mistake, each is multiplied by alpha^(y·x) (Littlestone 1988, Winnow2).

    Args:
        alpha: The factor of a promotion or a demotion.
        threshold: The number of features, unless given.
        n_features: The width, unless that of the first input.

    It learns a disjunction of k out of n Boolean features with O(k log n) mistakes. Its weights are positive
    and it has no intercept, so it cannot learn that a feature speaks against the label.
    """

    alpha: Annotated[float, Range(above=1)] = 2.0
    threshold: Annotated[float, Range(above=0, at_most=1e150)] | None = None
    fit_intercept: ClassVar[bool] = False  # type: ignore[misc]

    def general_form(self, width: int) -> tuple[links.Link, float, float]:
        return links.Exponential(), math.log(self.alpha), self.threshold or max(width, 1)


class NormalizedWinnow(LinkLearner):
    """On a mistake, each weight is multiplied by exp(rate·y·x), and all are rescaled to sum to 1.

    Args:
        rate: Best at γ/X², for an L1 margin γ and values up to X.
        n_features: The width, unless that of the first input.

    Its weights are positive, so its intercept is two constant features, +1 and −1.
    """

    rate: Rate = 0.1

    def general_form(self, width: int) -> tuple[links.Link, float, float]:
        return links.Softmax(), self.rate, 0.0


class BalancedWinnow(NormalizedWinnow):
    """`NormalizedWinnow` on (x, −x), so that a weight, the difference of a pair, can have either sign.

    Args:
        rate: Best at γ/X², for an L1 margin γ and values up to X.
        n_features: The width, unless that of the first input.
    """

    def general_form(self, width: int) -> tuple[links.Link, float, float]:
        return links.Balanced(), self.rate, 0.0


class PNormPerceptron(LinkLearner):
    """On a mistake θ += y·x, and w ∝ sign(θ)·|θ|^(p−1) (Grove, Littlestone and Schuurmans 2001; Gentile 2003).

    Args:
        p: 2 is the Perceptron. The default, 2·ln(width), behaves like a Winnow with no rate to tune.
        n_features: A fixed width. Without it or `p`, the width is that of the first input.
    """

    p: links.Order | None = None

    def general_form(self, width: int) -> tuple[links.Link, float, float]:
        tuned = max(2.0, 2 * math.log(max(width + self.fit_intercept, 1)))
        return links.PNorm(tuned if self.p is None else self.p), 1.0, 0.0

    def _can_grow(self) -> bool:
        return super()._can_grow() and self.p is not None
