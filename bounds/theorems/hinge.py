"""On any stream, the Perceptron's mistakes are limited by any comparator's hinge loss."""

from bounds import comparators
from bounds.geometry.rows import Floats
from bounds.recording.run import Run
from bounds.theorem import Sides
from bounds.theorems._perceptron import PerceptronTheorem, hinge_sides


class Hinge(PerceptronTheorem):
    name = "hinge"
    rank = 1.2
    source = "The solution of M ≤ L + R‖u‖√M; a case of Gentile and Warmuth 1998"
    inequality = r"M \le H(L, R \lVert u \rVert)"

    def comparator(self, run: Run) -> Floats:
        return comparators.for_hinge(run)

    def sides(self, run: Run, u: Floats) -> Sides:
        return hinge_sides(run, u, run.mistakes)
