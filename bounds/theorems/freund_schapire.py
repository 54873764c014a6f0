"""On any stream, the Perceptron's mistakes are limited by any comparator's squared hinge loss."""

from collections.abc import Iterator

import numpy as np

from bounds import comparators
from bounds.geometry.rows import Floats
from bounds.recording.run import Run
from bounds.theorem import ProofStep, Sides
from bounds.theorems._perceptron import PerceptronTheorem, cauchy_schwarz


class FreundSchapire(PerceptronTheorem):
    name = "freund-schapire"
    rank = 1.3
    source = "Freund and Schapire 1999"
    inequality = r"M \le (R \lVert u \rVert + D)^2"

    def comparator(self, run: Run) -> Floats:
        return comparators.for_squared_hinge(run, run.problem.radius)

    def sides(self, run: Run, u: Floats) -> Sides:
        deviation = np.sqrt(run.total(run.losses_of(u) ** 2))
        return Sides(run.total(run.mistakes), (np.sqrt(run.radius_squared * (u @ u)) + deviation) ** 2)

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        yield from super().invariants(run, u)
        yield cauchy_schwarz(run, u)
