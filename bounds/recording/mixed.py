"""Record Perceptrons that are trained on shards, and mixed after each epoch."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

import onlinelin as ol
from bounds.geometry import problem as problems
from bounds.geometry.rows import Floats
from bounds.inputs import as_matrix, as_signs
from bounds.recording.path import Path
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable, Request, Settings
from onlinelin import distributed


class Mixed:
    """Parameter mixing, for `bounds.check`: the rows are cut into shards in order, and a round is an epoch."""

    def __init__(
        self, learner: ol.Learner | None = None, shards: int = 4, mixing: str | Sequence[float] = "uniform"
    ) -> None:
        self.learner = ol.Perceptron() if learner is None else learner
        self.shards = shards
        self.mixing = mixing

    def __repr__(self) -> str:
        return f"Mixed({self.learner!r}, shards={self.shards}, mixing={self.mixing!r})"

    def fresh(self) -> "Mixed":
        return self

    @property
    def base(self) -> "Mixed":
        return self


@dataclass(frozen=True, eq=False)
class MixedRun(Run):
    """A round is an epoch, which has no score of its own."""

    mixed_mistakes: Floats = field(default_factory=lambda: np.zeros(0))
    """Each shard's mistakes, times its share of the mixture, summed over the shards."""

    @property
    def first_misscored_round(self) -> None:
        return None


def record(mixed: Mixed, request: Request) -> MixedRun:
    """Train and mix fresh copies, and return the record."""
    if not isinstance(mixed.learner, ol.Perceptron) or mixed.learner.margin:
        raise NotApplicable("it is stated for the binary Perceptron without a margin")
    X = as_matrix(request.X)
    n = X.shape[0]
    signs = as_signs(request.y, n, mixed.learner.parameters["classes"])
    model = mixed.learner.fresh(classes=(-1, 1), average=False)
    problem = problems.binary(X, signs, float(model.fit_intercept))
    shards = [rows for rows in np.array_split(np.arange(n), mixed.shards) if len(rows)]

    states = [np.zeros(problem.width)]
    counts = []
    for _ in range(request.epochs):
        workers = [copy.deepcopy(model) for _ in shards]
        mistakes = np.zeros(len(shards))
        for number, (worker, rows) in enumerate(zip(workers, shards, strict=True)):
            scores = worker.learn_many(X[rows], signs[rows]).scores
            mistakes[number] = (signs[rows] * scores <= 0).sum()
        model = distributed.merge(workers, mixed.mixing, start=model)
        counts.append(np.average(mistakes, weights=_shares(mixed.mixing, mistakes)))
        states.append(np.append(model.weights, model.intercept)[: problem.width])

    path = Path(np.array(states), np.arange(request.epochs + 1)) if request.audit else None
    no_scores = np.zeros(request.epochs)
    settings = Settings(model, request.keywords)
    importance = np.ones(request.epochs)
    return MixedRun(problem, settings, "mixed", no_scores, no_scores, importance, path, mixed_mistakes=np.array(counts))


def _shares(mixing: str | Sequence[float], mistakes: Floats) -> Floats:
    """Numbers in proportion to the shards' shares."""
    if not isinstance(mixing, str):
        return np.array(mixing, np.float64)
    if mixing == "mistakes" and mistakes.any():
        return mistakes
    return np.ones(len(mistakes))
