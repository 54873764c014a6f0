"""On any stream, the Perceptron's mistakes are limited by any comparator's hinge loss."""

import numpy as np

from bounds.geometry.solvers import Floats
from bounds.recording.run import Run
from bounds.theorem import Sides
from bounds.theorems._perceptron import PerceptronTheorem, largest_count


class Hinge(PerceptronTheorem):
    name = "hinge"
    rank = 1.2
    source = "The solution of M ≤ L + R‖u‖√M; a case of Gentile and Warmuth 1998"
    inequality = r"M \le H(L, R \lVert u \rVert)"

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(np.cumsum(run.mistakes), largest_count(np.cumsum(run.losses_of(u)), run.radius_squared * (u @ u)))
