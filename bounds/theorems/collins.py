"""The structured Perceptron is the Perceptron on z = Φ(x, y) − Φ(x, rival), so it keeps the hinge bound.

R is taken from the data alone: with f a sentence's feature counts and n its length, ‖z‖² ≤ 2‖f‖² + 2(n − 1)².
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

import onlinelin as ol
from bounds.comparators import largest_count
from bounds.geometry import solvers
from bounds.geometry.losses import hinge
from bounds.geometry.rows import Floats
from bounds.geometry.sentences import Sentences
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._perceptron import growth, hinge_sides, progress


class Collins(Theorem[Floats]):
    """The comparator has a column for each tag, and a row for each feature and then for each previous tag."""

    name = "collins"
    rank = 6.9
    source = "Collins 2002"
    assumptions = "any sentences; u's loss is taken against its own best rival"
    inequality = r"M \le H(L, R \lVert u \rVert), \quad \text{which is } (R / \gamma)^2 \text{ if } u \text{ separates}"
    kinds = ("structured",)
    inputs = "sentences"
    settings = ("update",)
    covers_importance = True

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.StructuredPerceptron)

    def learners(self) -> list[Model]:
        return [ol.StructuredPerceptron()]

    def comparator(self, run: Run) -> Floats:
        if run.settings.get("update", "perceptron") != "perceptron":
            raise NotApplicable('it is stated for update="perceptron"')
        problem = run.problem
        assert isinstance(problem, Sentences)

        def bound(candidate: tuple[Floats, Floats]) -> float:
            u, margins = candidate
            return float(largest_count(run.epochs * hinge(margins).sum(), problem.radius**2 * (u @ u)))

        candidates = list(_cutting_planes(problem))
        not_zero = [(u, margins) for u, margins in candidates if u.any()]  # at zero, the audit would test little
        return min(not_zero or candidates, key=bound)[0]

    def sides(self, run: Run, u: Floats) -> Sides:
        return hinge_sides(run, u, run.mistakes)

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        rate = run.settings.number("rate")
        yield progress(run, u, run.mistakes, rate)
        yield growth(run, run.mistakes, rate)

    def tight(self) -> Case:
        return Case(ol.StructuredPerceptron(), [[[f"word{i}"]] for i in range(64)], [["AB"[i % 2]] for i in range(64)])


def _cutting_planes(problem: Sentences) -> Iterator[tuple[Floats, Floats]]:
    """Comparators, each with its margins. Each next one is fitted against the best rivals of all those before."""
    u = np.zeros(problem.width)
    constraints = []
    for _ in range(int(np.clip(3e5 / problem.tokens.shape[0], 3, 40))):
        differences = problem.against_best_rivals(u)
        margins = differences @ u
        least = margins.min()
        yield u, margins
        if least > 0:
            yield u / least, margins / least
        if least > 1 - 1e-3:
            return
        constraints.append(differences[margins < 1])
        Z = sparse.vstack(constraints, format="csr")
        descent = solvers.Descent(Z, np.ones(Z.shape[0]))
        for _ in range(8):
            u = descent.solve(100 / problem.radius**2, squared=False)
