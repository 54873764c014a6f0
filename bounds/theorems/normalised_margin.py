"""The Perceptron that asks for a share of a known margin γ makes at most 2R²/(εγ)² updates."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import onlinelin as ol
from bounds.geometry.solvers import Floats
from bounds.recording.run import NotApplicable, Run
from bounds.theorem import ProofStep, Sides, Theorem
from bounds.theorems._perceptron import progress, separator, starts_at_zero


class NormalisedMargin(Theorem):
    name = "normalised-margin"
    rank = 1.6
    source = "Blum's lecture notes"
    assumptions = "some unit vector has the margin γ that the learner was given"
    inequality = r"U \le 2 R^2 / (\varepsilon \gamma)^2"
    observed = "updates"
    inputs = "given-margin"

    def is_about(self, learner: Any) -> bool:
        return isinstance(learner, ol.MarginPerceptron)

    def learners(self) -> list[Any]:
        return [ol.MarginPerceptron(0.5), ol.MarginPerceptron(0.05, 0.9, fit_intercept=False)]

    def comparator(self, run: Run) -> Floats:
        u, gamma = separator(run), run.settings.get("gamma")
        if (best := 1 / np.linalg.norm(u)) < gamma * (1 - 1e-12):
            raise NotApplicable(f"the best margin found, {best:.4g}, is under the learner's gamma of {gamma:.4g}")
        return u

    def sides(self, run: Run, u: Floats) -> Sides:
        given_up = run.settings.get("epsilon") * run.settings.get("gamma")
        return Sides(np.cumsum(run.updates), 2 * run.radius_squared / given_up**2)

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        gamma, epsilon = run.settings.get("gamma"), run.settings.get("epsilon")
        before, after = np.sqrt(run.weights.squares) / (run.step_size or 1.0)
        floor = run.radius_squared / (epsilon * gamma)
        yield starts_at_zero(run)
        yield progress(run, u, run.updates)
        yield ProofStep(
            "max(‖w′‖, N) ≤ max(‖w‖, N) + (1 − ε/2)γ on an update, with N = R²/(εγ)",
            np.maximum(after, floor),
            np.maximum(before, floor) + run.updates * (1 - epsilon / 2) * gamma,
        )
