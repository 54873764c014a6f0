"""The Perceptron's mistakes, against the comparator's loss on the mistake rounds alone, in three forms.

At u = 0 each equals the count itself, so the comparator is fitted to the whole stream instead.
"""

import math
from collections.abc import Iterator

import numpy as np

from bounds import comparators
from bounds.geometry.losses import logistic
from bounds.geometry.rows import Floats
from bounds.recording.run import Run
from bounds.theorem import ProofStep, Sides, Theorem
from bounds.theorems._perceptron import PerceptronTheorem, cauchy_schwarz, summed_progress, summed_squares


class _MistakeRounds(PerceptronTheorem):
    source = "Mohri and Rostamizadeh 2013"

    def comparator(self, run: Run) -> Floats:
        return comparators.unless_zero(comparators.for_hinge(run))

    def sides(self, run: Run, u: Floats) -> Sides:
        reach = np.sqrt((u @ u) * summed_squares(run))
        return Sides(run.total(run.mistakes), self.bound(run, u, reach))

    def bound(self, run: Run, u: Floats, reach: Floats) -> Floats:
        """The right side, given ‖u‖·S as `reach`."""
        raise NotImplementedError

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        yield summed_progress(run, u, run.mistakes)
        yield ProofStep("‖w‖² ≤ η²S²", run.weights.squares[1], run.step_size**2 * summed_squares(run))


class L1(_MistakeRounds):
    name = "mohri-l1"
    rank = 1.41
    inequality = r"M \le L_I + \lVert u \rVert S"

    def bound(self, run: Run, u: Floats, reach: Floats) -> Floats:
        return run.total(run.mistakes * run.losses_of(u)) + reach


class L2(_MistakeRounds):
    name = "mohri-l2"
    rank = 1.42
    inequality = r"M \le \left(D_I/2 + \sqrt{D_I^2/4 + \lVert u \rVert S}\right)^2"

    def bound(self, run: Run, u: Floats, reach: Floats) -> Floats:
        half_deviation = np.sqrt(run.total(run.mistakes * run.losses_of(u) ** 2)) / 2
        return (half_deviation + np.sqrt(half_deviation**2 + reach)) ** 2

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        yield from super().invariants(run, u)
        yield cauchy_schwarz(run, u)


class Convex(_MistakeRounds):
    """It holds for any convex, Lipschitz loss that is positive at 0, and is checked for the logistic one."""

    name = "mohri-logistic"
    rank = 1.43
    tight = Theorem.tight  # no stream is known to attain it
    inequality = r"M \le \left(\sum_I \ln(1 + e^{-u \cdot z}) + \lVert u \rVert S\right) / \ln 2"

    def bound(self, run: Run, u: Floats, reach: Floats) -> Floats:
        return (run.total(run.mistakes * logistic(run.margins_of(u))) + reach) / math.log(2)
