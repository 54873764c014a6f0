"""On any stream, PA-II's squared loss is limited by any comparator's."""

import numpy as np

from bounds.geometry.solvers import Floats
from bounds.recording.run import Run
from bounds.theorem import Sides
from bounds.theorems._passive_aggressive import PassiveAggressiveTheorem


class PA2(PassiveAggressiveTheorem):
    name = "pa2"
    rank = 4.4
    source = "Crammer et al. 2006, Theorem 5"
    inequality = r"\sum_t \ell_t^2 \le \left(R^2 + \frac{1}{2C}\right) \left(\lVert u \rVert^2 + 2 C D^2\right)"
    variant = "PA-II"
    step = "ℓ²/(‖x‖² + 1/(2C)) − 2Cℓ*²"

    def comparator(self, run: Run) -> Floats:
        return run.problem.svm(run.settings.get("C") * run.epochs, squared=True)

    def sides(self, run: Run, u: Floats) -> Sides:
        C = run.settings.get("C")
        bound = (run.radius_squared + 0.5 / C) * (u @ u + 2 * C * np.cumsum(run.losses_of(u) ** 2))
        return Sides(np.cumsum(run.losses**2), bound)

    def least_approach(self, run: Run, u: Floats) -> Floats:
        C = run.settings.get("C")
        return run.losses**2 / (run.squared + 0.5 / C) - 2 * C * run.losses_of(u) ** 2
