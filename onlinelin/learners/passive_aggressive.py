"""Crammer, Dekel, Keshet, Shalev-Shwartz and Singer, "Online passive-aggressive algorithms", JMLR 2006."""

import math

from onlinelin import kernels
from onlinelin.engine import heads
from onlinelin.engine.machine import Design
from onlinelin.engine.spaces import euclidean
from onlinelin.engine.step import PASS, Round, Step, step
from onlinelin.errors import require
from onlinelin.jit.compiler import jitable
from onlinelin.model.rule_learner import Classifier, Regressor, RuleLearner


@jitable
def _step_size(loss: float, at: Round, cap: float, softening: float) -> float:
    """τ. An importance weight multiplies C."""
    if at.x_squared == 0.0:
        return 0.0
    return min(cap * at.weight, loss / (at.x_squared + softening / at.weight))


class _Variants(RuleLearner):
    variant: str = "PA-I"
    C: float = 1.0

    _space = euclidean.PLAIN

    @property
    def _cap(self) -> float:
        return self.C if self.variant == "PA-I" else math.inf

    @property
    def _softening(self) -> float:
        return 0.5 / self.C if self.variant == "PA-II" else 0.0

    def _check(self) -> None:
        super()._check()
        self._require_choice("variant", ("PA", "PA-I", "PA-II"))
        self._require_number("C", 0)

    def _takes_weights(self) -> bool:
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
    budget: int | None = None
    seed: int = 0

    def rule(self, at: Round) -> Step:
        if at.margin >= 1.0:
            return PASS
        return step(_step_size(1.0 - at.margin, at, self._cap, self._softening))

    def _check(self) -> None:
        super()._check()
        self._require_count("seed", 0, 2**62)
        if self.kernel is not None:
            kernels.require_kernel(self.kernel)
        if self.budget is not None:
            require(self.kernel is not None, "a budget limits a kernel's stored examples, but there is no kernel")
            self._require_count("budget", 1, 2**62)

    def _design(self, width: int) -> Design:
        design = super()._design(width)
        return kernels.kernelised(design, self.kernel, budget=self.budget, seed=self.seed) if self.kernel else design

    def _joint_head(self) -> heads.Head:
        return heads.JOINT


class PassiveAggressiveRegressor(_Variants, Regressor):
    """If ℓ = |y − w·x| − epsilon is positive, then w += sign(y − w·x)·τ·x (section 5).

    Args:
        variant: "PA", "PA-I" or "PA-II", with the τ of `PassiveAggressive`.
        C: How far one example may move the weights.
        epsilon: Errors up to this are ignored. It is in the labels' units.
    """

    epsilon: float = 0.1

    def rule(self, at: Round) -> Step:
        loss = abs(at.margin) - self.epsilon
        if loss <= 0.0:
            return PASS
        return step(math.copysign(_step_size(loss, at, self._cap, self._softening), -at.margin))

    def _check(self) -> None:
        super()._check()
        self._require_number("epsilon", 0, closed=True)
