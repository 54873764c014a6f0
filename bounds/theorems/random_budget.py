"""A kernel Perceptron that evicts at random keeps a mistake bound in expectation, against a short comparator.

The audit checks that each eviction is one of the B possible, and takes the exact mean over those. Only the runs with
other seeds can show whether they are equally likely.
"""

from collections.abc import Iterator

import numpy as np

import onlinelin as ol
from bounds.geometry.kernel_space import distinct_rows
from bounds.geometry.rows import Floats, row_squares
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import ProofStep, Sides
from bounds.theorems._budget import BudgetTheorem, row_of, short_comparator


class RandomBudget(BudgetTheorem):
    name = "random-budget"
    rank = 11.3
    source = "After Cavallanti, Cesa-Bianchi and Gentile 2007"
    assumptions = "no row comes twice, and a² = R²‖u‖² is under the budget B"
    inequality = r"\mathbb{E}\, M \le \frac{2 (L + a^2)}{1 - a^2 / B}"
    settings = ("budget",)
    seeds = 200

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.KernelPerceptron) and learner.budget is not None

    def learners(self) -> list[Model]:
        return [ol.KernelPerceptron(budget=12)]

    def comparator(self, run: Run) -> Floats:
        budget = run.settings.number("budget")
        if len(distinct_rows(run.problem.X)) < run.n_rounds:
            raise NotApplicable(
                "a row comes twice, and shares its place in the store; the proof gives each mistake one"
            )
        radius_squared = run.radius_squared[-1]
        longest = 0.95 * np.sqrt(budget / radius_squared)
        return short_comparator(run, longest, lambda squared, loss: _bound(radius_squared * squared, loss, budget))

    def sides(self, run: Run, u: Floats) -> Sides:
        bound = _bound(run.radius_squared * (u @ u), run.total(run.losses_of(u)), run.settings.number("budget"))
        return Sides(run.total(run.mistakes), bound)

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        budget = run.settings.number("budget")
        radius_squared = run.problem.radius**2
        centre = 2 * radius_squared * u
        gaps = run.weights.distances
        falls = np.zeros(run.n_rounds)
        stored: list[Floats] = []
        for t in np.flatnonzero(run.mistakes).tolist():
            before, after = run.weights.pair(t)
            z = row_of(run, t)
            is_full = len(stored) >= budget
            outcomes = before + z - (np.array(stored) if is_full else np.zeros((1, len(z))))
            misses = np.sqrt(row_squares(outcomes - after))
            gaps[t] = misses.min()
            falls[t] = (before - centre) @ (before - centre) - row_squares(outcomes - centre).mean()
            if is_full:
                del stored[misses.argmin()]
            stored.append(z)
        size = np.minimum(np.cumsum(run.mistakes), budget) * run.problem.radius
        name = "w′ = w + z on a mistake, less one stored z if there are B; and w′ = w otherwise"
        yield ProofStep(name, gaps, 0.0, size, is_identity=True)
        due = 2 * radius_squared * (1 - radius_squared * (u @ u) / budget - 2 * run.losses_of(u))
        name = "2R²(1 − a²/B − 2ℓ*) ≤ ‖w − 2R²u‖² − E‖w′ − 2R²u‖² on a mistake"
        yield ProofStep(name, due, falls, size**2 + centre @ centre, where=run.mistakes)


def _bound(a_squared: Floats, loss: Floats | float, budget: float) -> Floats:
    return 2 * (loss + a_squared) / (1 - a_squared / budget)
