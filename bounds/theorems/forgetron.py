"""The self-tuned Forgetron keeps a mistake bound on any budget.

Each removal first shrinks f by φ, and adds its harm to Q ≤ 15M/32. The check works out both from the mistakes.
That magnifies rounding, so after many times the budget in removals, the audit ends and this bound is vacuous.
"""

import math
from collections.abc import Iterator

import numpy as np

import onlinelin as ol
from bounds import comparators, streams
from bounds.draw import Draw
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.streams import Stream
from bounds.theorem import Case, ProofStep, Sides
from bounds.theorems._budget import BudgetTheorem, row_of, short_comparator
from bounds.theorems._forgetting import removals_of, unit_of

_LEAST_BUDGET = 83


class Forgetron(BudgetTheorem):
    name = "forgetron"
    rank = 12.1
    source = "After Dekel, Shalev-Shwartz and Singer 2008"
    assumptions = "a² = max(R², 1)·‖u‖², and that maximum does not grow after the first removal"
    inequality = r"M \le a^2 \left(1 + \frac{1}{2} \sum_t \ln \frac{1}{\varphi_t}\right) + 2 L + Q"
    settings = ("budget",)

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.Forgetron)

    def learners(self) -> list[Model]:
        return [ol.Forgetron(ol.kernels.RBF(0.3), 8)]

    def comparator(self, run: Run) -> Floats:
        price = unit_of(run) * (1 - np.log(removals_of(run).shrinks).sum() / 2)
        return comparators.svm(run, 1 / price)

    def sides(self, run: Run, u: Floats) -> Sides:
        removals = removals_of(run)
        price = unit_of(run) * (1 - np.cumsum(np.log(removals.shrinks)) / 2)
        bound = price * (u @ u) + 2 * run.total(run.losses_of(u)) + np.cumsum(removals.harms)
        known = np.where(np.isnan(removals.doubts), np.inf, bound)
        return Sides(run.total(run.mistakes), known, np.cumsum(np.abs(removals.harms)))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        unit = unit_of(run)
        shrinks, weights, harms, rounds, doubts = removals_of(run)
        gaps = run.weights.distances
        for t in np.flatnonzero(run.mistakes).tolist():
            before, after = run.weights.pair(t)
            due = shrinks[t] * (before + row_of(run, t)) - weights[t] * row_of(run, int(rounds[t]))
            gaps[t] = np.linalg.norm(after - due)
        magnified = 1 + doubts / run.tolerance
        size = np.minimum(np.cumsum(run.mistakes), run.settings.number("budget") + 1) * math.sqrt(unit)
        name = "w′ = φ(w + z) − φσ·(the oldest z) on a mistake, and w′ = w otherwise"
        yield ProofStep(name, gaps, 0.0, size * magnified, is_identity=True)

        margins = run.margins_of(u)
        removal = 2 * weights * (1 - margins[rounds]) - harms
        least = run.mistakes * (2 * margins - 1) + unit * (u @ u) * np.log(shrinks) / 2 + removal
        delta, terms = run.weights.approach(unit * u)
        name = "2u·z − 1 − ½a²·ln(1/φ) + 2φσ(1 − u·(the oldest z)) − Ψ ≤ the fall in ‖f − u‖², for K ≤ 1"
        yield ProofStep(name, least, delta / unit, (terms + size**2) * magnified / unit)

    def tight(self) -> Case | None:
        return Case(ol.Forgetron(ol.kernels.Linear(), 64, fit_intercept=False), *streams.basis())


class ShortForgetron(Forgetron):
    """The paper's form, which needs a short comparator, but has no term from the run."""

    name = "forgetron-short"
    rank = 12.11
    source = "Dekel, Shalev-Shwartz and Singer 2008"
    assumptions = "as above, with a budget B ≥ 83 and a ≤ ¼√((B + 1)/ln(B + 1))"
    inequality = r"M \le 2 a^2 + 4 L"

    def learners(self) -> list[Model]:
        return [ol.Forgetron(ol.kernels.Linear(), _LEAST_BUDGET, fit_intercept=False)]

    def stream(self, draw: Draw) -> Stream:
        """Only rows that nearly agree leave so short a comparator little loss. A long stream overflows the store."""
        clean = streams.separable(min(draw.length, 1000), 2, 0.95 * draw.scale, draw.scale, draw.seed())
        return streams.noisy(clean, draw.choose(0.02, 0.1), draw.seed())

    def comparator(self, run: Run) -> Floats:
        slots = run.settings.number("budget") + 1
        if slots <= _LEAST_BUDGET:
            raise NotApplicable(f"it needs a budget of at least {_LEAST_BUDGET}")
        unit = unit_of(run)
        longest = math.sqrt(slots / math.log(slots) / unit) / 4
        return short_comparator(run, longest, lambda squared, loss: 2 * unit * squared + 4 * loss)

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(run.total(run.mistakes), 2 * unit_of(run) * (u @ u) + 4 * run.total(run.losses_of(u)))

    def tight(self) -> Case | None:
        return None
