"""On any stream, PA-II's squared loss is limited by any comparator's."""

from collections.abc import Iterator

from bounds.geometry.rows import Floats
from bounds.recording.run import Run
from bounds.theorem import ProofStep, Sides
from bounds.theorems._passive_aggressive import PassiveAggressiveTheorem, total_approach


class PA2(PassiveAggressiveTheorem):
    name = "pa2"
    rank = 4.4
    source = "Crammer et al. 2006, Theorem 5"
    inequality = r"\sum_t \ell_t^2 \le \left(R^2 + \frac{1}{2C}\right) \left(\lVert u \rVert^2 + 2 C D^2\right)"
    settings = ("C",)
    covers_importance = True
    variant = "PA-II"
    least_approach_in_words = "ℓ²/(‖x‖² + 1/(2C)) − 2Cℓ*²"

    def comparator(self, run: Run) -> Floats:
        return run.problem.svm(run.settings.number("C") * run.epochs, squared=True)

    def sides(self, run: Run, u: Floats) -> Sides:
        C = run.settings.number("C")
        bound = (run.radius_squared + 1 / (2 * C)) * (u @ u + 2 * C * run.total(run.losses_of(u) ** 2))
        return Sides(run.total(run.losses**2), bound)

    def least_approach(self, run: Run, u: Floats) -> Floats:
        C = run.settings.number("C") * run.importance
        return 2 * C * run.losses**2 / (2 * C * run.squared + 1) - 2 * C * run.losses_of(u) ** 2

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        C = run.settings.number("C")
        budget = total_approach(run, u) + 2 * C * run.total(run.losses_of(u) ** 2)
        most = (run.radius_squared + 1 / (2 * C)) * budget
        yield ProofStep("Σℓ² ≤ (R² + 1/(2C))·(‖u‖² − ‖w − u‖² + 2CD²)", run.total(run.losses**2), most)
