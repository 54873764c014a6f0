"""The Strategic Perceptron keeps Novikoff's bound, although each row moves to be called positive.

The rows are the agents' true points. The check moves each, by up to `reach`, in answer to the learner's `weights`.
"""

from collections.abc import Iterator

import numpy as np

import onlinelin as ol
from bounds import comparators
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording import agents
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import Case, ProofStep, Sides, Theorem


class Strategic(Theorem[Floats]):
    name = "strategic"
    rank = 10.3
    source = "After Ahmadi, Beyhaghi, Blum and Naggita 2021"
    assumptions = "u separates the true points, with no intercept; R is their largest norm"
    inequality = r"M \le R^2 \lVert u \rVert^2"
    inputs = "separable"
    settings = ("reach",)
    reads_weights = False  # its score is not w·x, and the weights that count are those of the game

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.StrategicPerceptron)

    def learners(self) -> list[Model]:
        return [ol.StrategicPerceptron(0.5)]

    def require_start(self, run: Run) -> None:
        if _game(run).weights.states[0].any():
            raise NotApplicable("it assumes that the learner starts at w = 0; if this one is trained, pass its class")

    def comparator(self, run: Run) -> Floats:
        if run.has_intercept:
            raise NotApplicable("it is stated for a learner with no intercept")
        return comparators.separator(run)

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(np.cumsum(_game(run).mistakes), run.radius_squared * (u @ u))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        game = _game(run).audited
        old, new = game.weights.dots(u)
        before, after = game.weights.squares
        size = np.sqrt(np.maximum(before, after)) + run.settings.number("reach")

        def padded(values: Floats) -> Floats:
            return np.append(values, np.full(run.n_rounds - game.n_rounds, np.nan))

        progress = "(A) u·w + u·z ≤ u·w′ on a mistake, and u·w ≤ u·w′ otherwise"
        due = old + game.mistakes * game.margins_of(u)
        yield ProofStep(progress, padded(due), padded(new), padded(size * np.linalg.norm(u)))
        growth = "(B) ‖w′‖² ≤ ‖w‖² + ‖x‖² on a mistake, and ‖w′‖ ≤ ‖w‖ otherwise"
        yield ProofStep(growth, padded(after), padded(before + game.mistakes * game.squared), padded(size**2))

    def tight(self) -> Case:
        return Case(ol.StrategicPerceptron(0.5), np.eye(64), np.full(64, -1))


def _game(run: Run) -> Run:
    return run.remember("game", lambda: agents.record(run, run.settings.number("reach")))
