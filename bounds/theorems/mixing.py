"""Perceptrons that are trained on shards, and mixed after each epoch, keep Novikoff's bound on a weighted count."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.geometry import problem as problems
from bounds.geometry.solvers import Floats
from bounds.inputs import as_matrix, as_signs
from bounds.recording.run import NotApplicable, Path, Run, Settings
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._perceptron import separator, starts_at_zero
from onlinelin import distributed


class Mixed:
    """Parameter mixing, for `bounds.check`: the rows are cut into shards in order, and a round is an epoch."""

    def __init__(self, learner: Any = None, shards: int = 4, mixing: str = "uniform") -> None:
        self.learner, self.shards, self.mixing = learner or ol.Perceptron(), shards, mixing

    def __repr__(self) -> str:
        return f"Mixed({self.learner!r}, shards={self.shards}, mixing={self.mixing!r})"

    def fresh(self) -> "Mixed":
        return self

    @property
    def base(self) -> "Mixed":
        return self


class Mixing(Theorem):
    name = "mixing"
    rank = 7
    source = "McDonald, Hall and Mann 2010"
    assumptions = "u separates all shards; shard i makes k updates in epoch n, and has the share μ"
    inequality = r"\sum_n \sum_i \mu_{i,n} k_{i,n} \le R^2 \lVert u \rVert^2"
    observed = "weighted updates"
    kinds = ("mixed",)
    inputs = "separable"

    def is_about(self, learner: Any) -> bool:
        return isinstance(learner, Mixed)

    def learners(self) -> list[Any]:
        return [Mixed(), Mixed(shards=3, mixing="mistakes")]

    def comparator(self, run: Run) -> Floats:
        return separator(run)

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(np.cumsum(run.updates), run.problem.radius**2 * (u @ u))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        (old, new), (before, after) = run.weights.dots(u), run.weights.squares
        yield starts_at_zero(run)
        yield ProofStep(
            "u·w + K ≤ u·w′, for the epoch's weighted count K",
            old + run.updates,
            new,
            np.sqrt(after * (u @ u)),
        )
        yield ProofStep("‖w′‖² ≤ ‖w‖² + R²K", after, before + run.problem.radius**2 * run.updates)

    def tight(self) -> Case:
        X, y = streams.basis()
        return Case(Mixed(ol.Perceptron(fit_intercept=False), shards=3), np.tile(X, (3, 1)), np.tile(y, 3), epochs=2)


def play(mixed: Mixed, X: Any, y: Any, epochs: int, keywords: Mapping[str, Any], audit: bool) -> Run:
    if type(mixed.learner) is not ol.Perceptron or mixed.learner.margin:
        raise NotApplicable("it is stated for the binary Perceptron without a margin")
    X = as_matrix(X)
    signs = as_signs(y, X.shape[0], mixed.learner.parameters["classes"])
    model = mixed.learner.fresh(classes=(-1, 1), average=False)
    problem = problems.binary(X, signs, model.fit_intercept)
    shards = [rows for rows in np.array_split(np.arange(len(signs)), mixed.shards) if len(rows)]
    states, counts = [np.zeros(problem.width)], []
    for _ in range(epochs):
        workers = [copy.deepcopy(model) for _ in shards]
        mistakes = np.array(
            [w.learn_many(X[rows], signs[rows]).mistakes.sum() for w, rows in zip(workers, shards, strict=True)]
        )
        model = distributed.merge(workers, mixed.mixing, start=model)
        counts.append(
            mistakes @ mistakes / mistakes.sum() if mixed.mixing == "mistakes" and mistakes.any() else mistakes.mean()
        )
        states.append(np.append(model.weights, model.intercept)[: problem.width])
    path = Path(np.array(states), np.arange(epochs + 1)) if audit else None
    return Run(
        problem,
        Settings(model, keywords),
        "mixed",
        np.zeros(epochs),
        np.zeros(epochs),
        np.array(counts),
        path,
        1e-9,
    )
