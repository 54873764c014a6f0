"""Kernel Perceptrons whose memory stays bounded, and which keep a mistake bound."""

import math
from typing import Annotated

from onlinelin import kernels
from onlinelin.engine.kernel.eviction import NEVER, OLDEST
from onlinelin.engine.machine import Design
from onlinelin.engine.spaces.projection import projecting
from onlinelin.engine.step import PASS, Round, Step, step
from onlinelin.limits import MAX_FULL_COVARIANCE
from onlinelin.model.parameters import Count, Positive, Range
from onlinelin.model.rule_learner import Classifier


class _Bounded(Classifier):
    kernel: kernels.KernelLike = kernels.Polynomial(degree=2)

    _uses_kernel = True

    def _check(self) -> None:
        super()._check()
        kernels.require_kernel(self.kernel)


class Forgetron(_Bounded):
    """The kernel Perceptron, which forgets its oldest example (Dekel, Shalev-Shwartz and Singer 2008).

    Before it does, it shrinks f just enough to keep the harm of all such removals under 15/32 of its mistakes. This is
    the paper's self-tuned form.

    Args:
        kernel: One of `onlinelin.kernels`, or your own function `k(A, B)`.
        budget: How many examples it stores. One that is met again is stored again.

    The paper needs K(x, x) ≤ 1. Past that, as with an RBF and an intercept, the shrinking is worked out for K over the
    largest K(x, x) so far.
    """

    budget: Count = 500

    def rule(self, at: Round) -> Step:
        return step(1.0) if at.margin <= 0.0 else PASS

    def _design(self, width: int) -> Design:
        design = super()._design(width)
        return kernels.kernelised(design, self.kernel, budget=self.budget, eviction=OLDEST, merges=False)


class Projectron(_Bounded):
    """The kernel Perceptron, which adds an example's projection in its place (Orabona, Keshet and Caputo 2009).

    On a mistake, if K(x, ·) is within `tolerance` of the span of the stored examples, its projection is added to f.
    Otherwise x is stored.

    Args:
        kernel: One of `onlinelin.kernels`, or your own function `k(A, B)`.
        tolerance: The paper's η. Smaller stores more; from √K(x, x) on, it would store nothing.
        aggressive: Projectron++, which also takes a step along the projection when the margin is under 1.
        budget: Once this many are stored, every example is projected, and the theorem lapses.

    On rows from a bounded set, it stops storing by itself. An update costs the square of the number stored.
    """

    tolerance: Positive = 0.1
    aggressive: bool = False
    budget: Annotated[int, Range(at_least=1, at_most=MAX_FULL_COVARIANCE)] = MAX_FULL_COVARIANCE

    def rule(self, at: Round) -> Step:
        if at.margin <= 0.0:
            return step(1.0)
        if not self.aggressive or at.margin >= 1.0:
            return PASS
        loss = 1.0 - at.margin
        excess = loss - math.sqrt(at.x_outside) / self.tolerance
        projected = at.x_squared - at.x_outside
        if excess <= 0.0 or projected <= 0.0:
            return PASS
        return step(min(1.0, loss / projected, 2.0 * excess / projected))

    def _design(self, width: int) -> Design:
        design = kernels.kernelised(super()._design(width), self.kernel, budget=self.budget, eviction=NEVER)
        settings = {"tolerance": self.tolerance, "passive_above": float(self.aggressive)}
        return design.but(space=projecting(design.space), settings=settings)
