"""The Perceptron's mistakes, against the comparator's loss on the mistake rounds alone, in three forms.

At u = 0 each equals the count itself, so the comparator is fitted to the whole stream instead.
"""

import math

import numpy as np

from bounds.geometry.solvers import Floats
from bounds.recording.run import NotApplicable, Run
from bounds.theorem import Sides
from bounds.theorems._perceptron import PerceptronTheorem, hinge_comparator


class _MistakeRounds(PerceptronTheorem):
    source = "Mohri and Rostamizadeh 2013"

    def comparator(self, run: Run) -> Floats:
        if not (u := hinge_comparator(run)).any():
            raise NotApplicable("the best comparator is zero, at which this bound only repeats the count")
        return u

    def sides(self, run: Run, u: Floats) -> Sides:
        reach = np.sqrt((u @ u) * np.cumsum(run.mistakes * run.squared))
        return Sides(np.cumsum(run.mistakes), self.bound(run, u, reach))

    def bound(self, run: Run, u: Floats, reach: Floats) -> Floats:
        raise NotImplementedError


class L1(_MistakeRounds):
    name = "mohri-l1"
    rank = 1.41
    inequality = r"M \le L_I + \lVert u \rVert S"

    def bound(self, run: Run, u: Floats, reach: Floats) -> Floats:
        return np.cumsum(run.mistakes * run.losses_of(u)) + reach


class L2(_MistakeRounds):
    name = "mohri-l2"
    rank = 1.42
    inequality = r"M \le \left(D_I/2 + \sqrt{D_I^2/4 + \lVert u \rVert S}\right)^2"

    def bound(self, run: Run, u: Floats, reach: Floats) -> Floats:
        half = np.sqrt(np.cumsum(run.mistakes * run.losses_of(u) ** 2)) / 2
        return (half + np.sqrt(half**2 + reach)) ** 2


class Convex(_MistakeRounds):
    """It holds for any convex, Lipschitz loss that is positive at 0, and is checked for the logistic one."""

    name = "mohri-logistic"
    rank = 1.43
    inequality = r"M \le \left(\sum_I \ln(1 + e^{-u \cdot z}) + \lVert u \rVert S\right) / \ln 2"

    def bound(self, run: Run, u: Floats, reach: Floats) -> Floats:
        return (np.cumsum(run.mistakes * np.logaddexp(0, -run.margins_of(u))) + reach) / math.log(2)

    def tight(self) -> None:  # type: ignore[override]
        return None
