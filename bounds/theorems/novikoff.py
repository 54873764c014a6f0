"""On a stream that u separates with margin γ = 1/‖u‖, the Perceptron makes at most (R/γ)² mistakes."""

from bounds import comparators
from bounds.geometry.rows import Floats
from bounds.recording.run import Run
from bounds.theorem import Sides
from bounds.theorems._perceptron import PerceptronTheorem


class Novikoff(PerceptronTheorem):
    name = "novikoff"
    rank = 1.1
    source = "Block 1962; Novikoff 1962. With a kernel, Aizerman et al. 1964; with classes, Crammer and Singer 2003"
    assumptions = "u separates the stream"
    inequality = r"M \le R^2 \lVert u \rVert^2 = (R/\gamma)^2"
    inputs = "separable"

    def comparator(self, run: Run) -> Floats:
        return comparators.separator(run)

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(run.total(run.mistakes), run.radius_squared * (u @ u))
