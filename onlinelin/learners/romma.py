"""Li and Long, "The relaxed online maximum margin algorithm", NIPS 1999 and Machine Learning 2002."""

import math

from onlinelin import kernels
from onlinelin.engine.machine import Design
from onlinelin.engine.step import INFEASIBLE, PASS, Round, Step, step
from onlinelin.model.parameters import NotNegative
from onlinelin.model.rule_learner import Classifier

CEILING = 1e6


class ROMMA(Classifier):
    """The new w is the shortest vector with y·w′·x ≥ 1 and w′·w ≥ ‖w‖².

    Args:
        aggressive: Update whenever y·w·x < 1, not only on mistakes. Cycling then nears the best margin.
        noise: The paper's λ, a private feature √λ for each round, which makes any stream separable.
        kernel: One of `onlinelin.kernels`, or your own function `k(A, B)`.

    On data that is not separable ‖w‖ grows geometrically. So, beyond the paper, w is scaled down whenever
    R·‖w‖ passes 10⁶, where R is the largest ‖x‖ so far. That cannot happen if R/γ ≤ 10⁶.
    """

    aggressive: bool = False
    noise: NotNegative = 0.0
    kernel: kernels.KernelLike | None = None

    _uses_kernel = True

    def rule(self, at: Round) -> Step:
        m = at.margin
        q = at.x_squared
        n = at.w_squared
        if m >= 1.0 or (m > 0.0 and not self.aggressive):
            return PASS
        if q == 0.0:
            return step(0.0)
        limit = CEILING / math.sqrt(at.radius_squared)
        if m >= q * n:  # the shortest vector with margin 1 meets the other constraint too
            return step(1.0 / q, keep=0.0, limit=limit)
        determinant = q * n - m * m
        if m > 0.0:  # the same, as a sum of positive terms, which holds its digits when x is parallel to w
            determinant = (q * n - m) + m * (1.0 - m)
        elif determinant <= 1e-12 * q * n:
            return INFEASIBLE
        return step(n * (1.0 - m) / determinant, keep=(q * n - m) / determinant, limit=limit)

    @property
    def n_capped(self) -> int:
        """How often the ceiling has acted. After that, ROMMA's theorems do not apply."""
        return self._register("capped")

    @property
    def n_infeasible(self) -> int:
        """Updates skipped because y·x pointed straight against w, which proves the stream inseparable."""
        return self._register("infeasible")

    def _register(self, name: str) -> int:
        return int(self._machine.state.registers[name][0]) if self._machine else 0

    def _check(self) -> None:
        super()._check()
        kernels.require_optional(self.kernel)

    def _needs(self) -> frozenset[str]:
        return frozenset({"keep", "limit", "w_squared"})

    def _design(self, width: int) -> Design:
        design = super()._design(width).but(settings={"noise": self.noise})
        return kernels.kernelised(design, self.kernel) if self.kernel else design

    def _weighs(self) -> bool:
        return False
