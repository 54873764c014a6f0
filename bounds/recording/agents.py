"""Record a classifier whose rows are agents, who see its weights and move to be called positive."""

from dataclasses import replace

import numpy as np

from bounds.geometry.rows import Floats
from bounds.inputs import OnlineLearner
from bounds.recording.players import Examples, Player
from bounds.recording.readers import OutsideLinear
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable


class _Gamed:
    """A learner that is given each agent's true point, but sees only where the agent has moved."""

    def __init__(self, learner: OnlineLearner, reach: float, width: int) -> None:
        if not hasattr(learner, "weights"):
            raise NotApplicable("the agents must see the learner's weights; give it a `weights` array")
        self._learner = learner
        self._reach = reach
        self._width = width
        self.weights = self._read()

    def score_one(self, point: Floats) -> float:
        return self._learner.score_one(self._moved(point))

    def learn_one(self, point: Floats, y: float) -> None:
        self._learner.learn_one(self._moved(point), y)
        self.weights = self._read()

    def _read(self) -> Floats:
        shown = getattr(self._learner, "weights", None)
        return np.zeros(self._width) if shown is None or not len(shown) else np.array(shown, np.float64)

    def _moved(self, point: Floats) -> Floats:
        if not self.weights.any():
            return point
        direction = self.weights / np.linalg.norm(self.weights)
        height = direction @ point
        return point + (self._reach - height) * direction if 0 <= height < self._reach else point


def record(run: Run, reach: float) -> Run:
    """Play the stream again, with its rows as the agents' true points. A score of 0 calls an agent positive."""
    problem = run.problem
    learner = _Gamed(run.new_learner(), reach, problem.width)
    player = Player(learner, Examples(problem.X, problem.labels.astype(np.intp), np.ones(problem.n)))
    scores, path = player.play(run.n_rounds // problem.n, OutsideLinear(learner, problem.width, 0.0, 0.0))
    return replace(run, scores=scores, margins=scores * run.labels, path=path, ties="positive")
