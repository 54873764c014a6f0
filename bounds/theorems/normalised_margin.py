"""The Perceptron that updates when m ≤ (1 − ε)γ‖w‖, for a known margin γ, makes at most 2R²/(εγ)² updates."""

import math
from collections.abc import Iterator

import numpy as np

import onlinelin as ol
from bounds import comparators
from bounds.geometry.rows import Flags, Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import ProofStep, Sides, Theorem
from bounds.theorems._perceptron import due, progress


class NormalisedMargin(Theorem[Floats]):
    name = "normalised-margin"
    rank = 1.6
    source = "Blum's lecture notes"
    assumptions = "some unit vector has the margin γ that the learner was given"
    inequality = r"U \le 2 R^2 / (\varepsilon \gamma)^2"
    observed = "updates"
    inputs = "given-margin"
    settings = ("gamma", "epsilon")
    covers_importance = True

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.MarginPerceptron)

    def learners(self) -> list[Model]:
        return [ol.MarginPerceptron(0.5), ol.MarginPerceptron(0.05, 0.9, fit_intercept=False)]

    def comparator(self, run: Run) -> Floats:
        gamma = run.settings.number("gamma")
        u = comparators.separator(run)
        best = 1 / np.linalg.norm(u)
        if best < gamma * (1 - run.tolerance / 1000):
            raise NotApplicable(f"the best margin found, {best:.4g}, is under the learner's gamma of {gamma:.4g}")
        return u

    def sides(self, run: Run, u: Floats) -> Sides:
        given_up = run.settings.number("epsilon") * run.settings.number("gamma")
        return Sides(run.total(_fired(run)), 2 * run.radius_squared / given_up**2)

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        gamma = run.settings.number("gamma")
        epsilon = run.settings.number("epsilon")
        fired = _fired(run)
        before, after = (np.sqrt(squares) / run.step_size for squares in run.weights.squares)
        floor = run.radius_squared / (epsilon * gamma)
        yield progress(run, u, fired, run.step_size)
        yield ProofStep(
            "max(‖w′‖, N) ≤ max(‖w‖, N) + (1 − ε/2)γ on an update, with N = R²/(εγ)",
            np.maximum(after, floor),
            np.maximum(before, floor) + fired * run.importance * (1 - epsilon / 2) * gamma,
        )

    def lemmas(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        gamma = run.settings.number("gamma")
        epsilon = run.settings.number("epsilon")
        w_squared = run.weights.squares[0] / run.step_size**2
        length = np.maximum(np.sqrt(run.weights.squares[0]) / run.step_size, run.radius_squared / (epsilon * gamma))
        rise = 2 * run.margins / run.step_size + run.importance * run.squared
        yield ProofStep(
            "‖w + z‖ ≤ max(‖w‖, N) + (1 − ε/2)γ on an update",
            w_squared + run.importance * rise,
            (length + run.importance * (1 - epsilon / 2) * gamma) ** 2,
            where=_fired(run),
        )

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        gamma = run.settings.number("gamma")
        epsilon = run.settings.number("epsilon")
        count = run.total(_fired(run))
        length = np.sqrt(run.weights.squares[1]) / run.step_size
        most = run.radius_squared / (epsilon * gamma) + (1 - epsilon / 2) * gamma * count
        yield ProofStep("ηU ≤ u·w, after U updates", run.step_size * count, run.weights.dots(u)[1])
        yield ProofStep("‖w‖/η ≤ N + (1 − ε/2)γU", length, most)


def _fired(run: Run) -> Flags:
    """The rounds on which the rule had to update. Past an audit, ‖w‖ follows from the margins of those before."""
    share = (1 - run.settings.number("epsilon")) * run.settings.number("gamma")
    if run.path and run.path.n_rounds == run.n_rounds:
        return due(run, share * np.sqrt(run.path.squares[0]))
    steps = run.step_size * run.importance
    growths = 2 * steps * run.margins + steps**2 * run.squared
    fired = np.zeros(run.n_rounds, bool)
    w_squared = 0.0
    for t, growth in enumerate(growths.tolist()):
        if run.is_due(t, share * math.sqrt(w_squared)):
            fired[t] = True
            w_squared = max(w_squared + growth, 0.0)
    return fired
