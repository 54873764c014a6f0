"""Cycle the Perceptron until it makes no mistake. Only a row that caused an update can be wrong when it is left out.

So on independent rows, its expected risk after T of them is at most the expected k/(T + 1) on T + 1. The check trains
a learner without each row, and so runs only when it is named.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import onlinelin as ol
from bounds import comparators, streams
from bounds.draw import Draw
from bounds.geometry.rows import Flags, Floats, Integers
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.streams import Stream
from bounds.theorem import Case, ProofStep, Sides, Theorem

_MOST_ROUNDS = 10**9
_MOST_CELLS = 2**27


class _Outcomes(NamedTuple):
    mistakes: Floats
    """For each example, while cycling through them all."""
    is_wrong_when_left_out: Flags


class LeaveOneOut(Theorem[Floats]):
    name = "leave-one-out"
    rank = 15.2
    source = "Freund and Schapire 1999"
    assumptions = "u separates the rows; k of them ever cause an update, and E are wrong when left out"
    inequality = r"E \le k \le R^2 \lVert u \rVert^2"
    observed = "left-out errors"
    reads_weights = False

    def learners(self) -> list[Model]:
        return [ol.Perceptron(fit_intercept=False)]

    def stream(self, draw: Draw) -> Stream:
        margin = draw.choose(0.2, 0.5) * draw.scale
        return streams.separable(min(draw.length, 16), draw.width, margin, draw.scale, draw.seed())

    def comparator(self, run: Run) -> Floats:
        return comparators.separator(run)

    def sides(self, run: Run, u: Floats) -> Sides:
        outcomes = _outcomes(run, u)
        bound = min(float(np.count_nonzero(outcomes.mistakes)), _most_mistakes(run, u))
        return Sides(int(outcomes.is_wrong_when_left_out.sum()), bound)

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        """Each is shown on the round of its example."""
        mistakes, is_wrong = _outcomes(run, u)
        yield ProofStep("[wrong when left out] ≤ its mistakes", is_wrong[run.order].astype(float), mistakes[run.order])
        name = "the mistakes on the rows up to this one ≤ R²‖u‖²"
        yield ProofStep(name, np.cumsum(mistakes)[run.order], _most_mistakes(run, u))

    def tight(self) -> Case:
        return Case(ol.Perceptron(fit_intercept=False), *streams.basis(16))


def _most_mistakes(run: Run, u: Floats) -> float:
    return float(run.problem.radius**2 * (u @ u))


def _outcomes(run: Run, u: Floats) -> _Outcomes:
    def compute() -> _Outcomes:
        examples = np.arange(run.problem.n)
        most = _most_mistakes(run, u)
        whole, passes = _cycled(run, examples, examples[:0], 4, most)
        is_wrong = [
            _cycled(run, np.delete(examples, i), examples[i : i + 1], passes, most)[0].mistakes[-1] for i in examples
        ]
        return _Outcomes(np.bincount(whole.order, whole.mistakes).astype(float), np.array(is_wrong))

    return run.remember("left out", compute)


def _cycled(run: Run, examples: Integers, then: Integers, passes: int, most_mistakes: float) -> tuple[Run, int]:
    """A run that cycles until a pass is clean, or it has made too many mistakes, and then meets some more rows."""
    n = len(examples)
    while True:
        cells = passes * n * run.problem.X.size / run.problem.n
        if passes * n * run.problem.n > _MOST_ROUNDS or cells > _MOST_CELLS:
            raise NotApplicable(f"it would take {passes:,} passes for each row that is left out, which is too long")
        cycled = run.again(np.concatenate([np.tile(examples, passes), then]))
        mistakes = cycled.mistakes[: passes * n]
        if not mistakes[(passes - 1) * n :].any() or mistakes.sum() > most_mistakes + 1:
            return cycled, passes
        passes *= 2
