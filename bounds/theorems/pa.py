"""On a separable stream, plain PA's squared loss, and so its count of mistakes, is at most (R/γ)²."""

from collections.abc import Iterator

from bounds import comparators
from bounds.geometry.rows import Floats
from bounds.recording.run import Run
from bounds.theorem import ProofStep, Sides
from bounds.theorems._passive_aggressive import PassiveAggressiveTheorem, total_approach


class PA(PassiveAggressiveTheorem):
    name = "pa"
    rank = 4.1
    source = "Crammer et al. 2006, Theorem 2"
    assumptions = "u has no loss"
    inequality = r"\sum_t \ell_t^2 \le R^2 \lVert u \rVert^2"
    inputs = "separable"
    variant = "PA"
    least_approach_in_words = "ℓ²/‖x‖²"

    def comparator(self, run: Run) -> Floats:
        return comparators.separator(run)

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(run.total(run.losses**2), run.radius_squared * (u @ u))

    def least_approach(self, run: Run, u: Floats) -> Floats:
        return run.losses**2 / run.squared

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        most = run.radius_squared * total_approach(run, u)
        yield ProofStep("0 ≤ ‖u‖² − ‖w − u‖²", 0, total_approach(run, u))
        yield ProofStep("Σℓ² ≤ R²(‖u‖² − ‖w − u‖²)", run.total(run.losses**2), most)
