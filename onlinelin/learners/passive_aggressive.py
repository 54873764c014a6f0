"""Crammer, Dekel, Keshet, Shalev-Shwartz and Singer, "Online passive-aggressive algorithms", JMLR 2006."""

import math
from typing import Literal

from onlinelin import kernels
from onlinelin.engine.heads.head import Head
from onlinelin.engine.heads.many import JOINT
from onlinelin.engine.machine import Design
from onlinelin.engine.step import PASS, Round, Step, step
from onlinelin.jit.compiler import jitable
from onlinelin.model.parameters import Count, NotNegative, Positive, Seed
from onlinelin.model.rule_learner import Classifier, Regressor, RuleLearner


@jitable
def _step_size(loss: float, at: Round, cap: float, softening: float) -> float:
    """Return τ. An importance weight multiplies C."""
    if at.x_squared == 0.0:
        return 0.0
    return min(cap * at.weight, loss / (at.x_squared + softening / at.weight))


class _Variants(RuleLearner):
    variant: Literal["PA", "PA-I", "PA-II"] = "PA-I"
    C: Positive = 1.0

    @property
    def _cap(self) -> float:
        return self.C if self.variant == "PA-I" else math.inf

    @property
    def _softening(self) -> float:
        return 0.5 / self.C if self.variant == "PA-II" else 0.0

    def _weighs(self) -> bool:
        return self.variant != "PA"


class PassiveAggressive(_Variants, Classifier):
    """If ℓ = 1 − y·w·x is positive, then w += τ·y·x.

    Args:
        variant: "PA" has τ = ℓ/‖x‖², "PA-I" has min(C, ℓ/‖x‖²), and "PA-II" has ℓ/(‖x‖² + 1/(2C)).
        C: How far one example may move the weights. Lower it for noisy labels.
        kernel: One of `onlinelin.kernels`, or your own function `k(A, B)`.
        budget: With a kernel, store at most this many examples, evicting at random.
        seed: Decides the evictions.

    The intercept counts in ‖x‖², as the proofs need. scikit-learn and River leave it out.

    >>> model = PassiveAggressive("PA", fit_intercept=False)
    >>> _ = model.learn_one([2, 0], +1)
    >>> model.score_one([2, 0])
    1.0
    """

    kernel: kernels.KernelLike | None = None
    budget: Count | None = None
    seed: Seed = 0

    _uses_kernel = True

    def rule(self, at: Round) -> Step:
        if at.margin >= 1.0:
            return PASS
        return step(_step_size(1.0 - at.margin, at, self._cap, self._softening))

    def _check(self) -> None:
        super()._check()
        kernels.require_optional(self.kernel, self.budget)

    def _design(self, width: int) -> Design:
        design = super()._design(width)
        return kernels.kernelised(design, self.kernel, budget=self.budget, seed=self.seed) if self.kernel else design

    def _joint_head(self) -> Head:
        return JOINT


class PassiveAggressiveRegressor(_Variants, Regressor):
    """If ℓ = |y − w·x| − epsilon is positive, then w += sign(y − w·x)·τ·x (section 5).

    Args:
        variant: "PA", "PA-I" or "PA-II", with the τ of `PassiveAggressive`.
        C: How far one example may move the weights.
        epsilon: Errors up to this are ignored. It is in the labels' units.
    """

    epsilon: NotNegative = 0.1

    def rule(self, at: Round) -> Step:
        loss = abs(at.margin) - self.epsilon
        if loss <= 0.0:
            return PASS
        return step(math.copysign(_step_size(loss, at, self._cap, self._softening), -at.margin))
