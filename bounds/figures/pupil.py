"""Any learner, taught the examples of a plane one at a time."""

from typing import cast

import numpy as np

import onlinelin as ol
from bounds.figures.plane import Plane
from bounds.figures.shared import GivenStream
from bounds.geometry.rows import Floats
from bounds.inputs import GivenLearner, OnlineLearner, is_one_vs_rest, new_learner

_Ours = ol.Learner | ol.features.Pipeline
_COARSE_GRID = 60  # for a learner that scores one row at a time


class Pupil:
    """An untrained copy of a learner. A regressor, or another library's learner, is given the labels as ±1."""

    def __init__(self, given: GivenLearner, stream: GivenStream) -> None:
        model = new_learner(given)
        self.name = repr(model) if type(model).__repr__ is not object.__repr__ else type(model).__name__
        if isinstance(model, _Ours) and model.task != "regression":
            self.plane = Plane(stream, model.classes or None)
            self.is_binary = model.task == "binary"
            self._taught = [(cast(OnlineLearner, model), self.plane.labels)]
            return
        self.plane = Plane(stream) if isinstance(model, _Ours) else Plane(stream, steps=_COARSE_GRID)
        self.is_binary = not is_one_vs_rest(model, self.plane.labels)
        sides = [self.plane.signs > 0] if self.is_binary else np.unique(self.plane.codes)[:, None] == self.plane.codes
        self._taught = [(cast(OnlineLearner, new_learner(given)), np.where(side, 1, -1).tolist()) for side in sides]

    def learn(self, example: int) -> None:
        for model, labels in self._taught:
            model.learn_one(self.plane.X[example].copy(), cast(float, labels[example]))

    def scores(self, points: Floats) -> Floats:
        """A score for each point; with several classes, a column for each that it has met."""
        columns = [_scores(model, points) for model, _ in self._taught]
        return columns[0] if len(columns) == 1 else np.column_stack(columns)


def _scores(model: OnlineLearner, points: Floats) -> Floats:
    if isinstance(model, _Ours):
        return model.score_many(points)
    return np.array([float(model.score_one(x.copy())) for x in points])
