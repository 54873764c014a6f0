"""Perceptrons that are trained on shards, and mixed after each epoch, keep Novikoff's bound on a weighted count."""

from collections.abc import Iterator

import numpy as np

import onlinelin as ol
from bounds import comparators, streams
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.mixed import Mixed, MixedRun
from bounds.recording.run import Run
from bounds.theorem import Case, ProofStep, Sides, Theorem


class Mixing(Theorem[Floats]):
    name = "mixing"
    rank = 7
    source = "McDonald, Hall and Mann 2010"
    assumptions = "u separates all shards; shard i makes k mistakes in epoch n, and has the share μ"
    inequality = r"\sum_n \sum_i \mu_{i,n} k_{i,n} \le R^2 \lVert u \rVert^2"
    observed = "weighted updates"
    kinds = ("mixed",)
    inputs = "separable"

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, Mixed)

    def learners(self) -> list[Model]:
        return [Mixed(), Mixed(shards=3, mixing="mistakes")]

    def comparator(self, run: Run) -> Floats:
        return comparators.separator(run)

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(np.cumsum(_counts(run)), run.problem.radius**2 * (u @ u))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        counts = _counts(run)
        old, new = run.weights.dots(u)
        before, after = run.weights.squares
        yield ProofStep("u·w + K ≤ u·w′, for the epoch's weighted count K", old + counts, new, np.sqrt(after * (u @ u)))
        yield ProofStep("‖w′‖² ≤ ‖w‖² + R²K", after, before + run.problem.radius**2 * counts)

    def tight(self) -> Case:
        X, y = streams.basis()
        return Case(Mixed(ol.Perceptron(fit_intercept=False), shards=3), np.tile(X, (3, 1)), np.tile(y, 3), epochs=2)


def _counts(run: Run) -> Floats:
    assert isinstance(run, MixedRun)
    return run.mixed_mistakes
