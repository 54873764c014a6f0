"""The template of a theorem, and the one procedure that gives a verdict on any of them."""

import importlib
import pkgutil
from collections.abc import Iterator
from functools import cache
from typing import Any, ClassVar, NamedTuple

import numpy as np

import onlinelin as ol
from bounds.geometry.solvers import Floats
from bounds.recording.run import NotApplicable, Run
from bounds.report import ProofFailure, Result


class Sides(NamedTuple):
    """observed ≤ bound, for each prefix of the stream."""

    observed: Any
    bound: Any
    scale: Any = 0.0
    """The size of any terms that cancel within them, which sets the allowance for rounding."""


class ProofStep(NamedTuple):
    """left ≤ right, or left = right, on each round that `where` selects."""

    name: str
    left: Any
    right: Any
    scale: Any = 0.0
    where: Any = True
    is_identity: bool = False


class Case(NamedTuple):
    learner: Any
    X: Any
    y: Any
    epochs: int = 1


class Theorem:
    """To add one, put a subclass in a new file under `bounds/theorems`."""

    name: ClassVar[str]
    source: ClassVar[str]
    assumptions: ClassVar[str] = "any stream"
    inequality: ClassVar[str]
    """In LaTeX."""
    observed: ClassVar[str] = "mistakes"
    kinds: ClassVar[tuple[str, ...]] = ("binary",)
    inputs: ClassVar[str] = "any"
    """Which streams can meet the assumptions: a key of `bounds.search.FAMILIES`."""
    rank: ClassVar[float]
    """Its place in a report."""

    def is_about(self, learner: Any) -> bool:
        """Whether `check` applies it to this onlinelin learner unasked."""
        raise NotImplementedError

    def learners(self) -> list[Any]:
        """Those that `verify` holds to it."""
        raise NotImplementedError

    def comparator(self, run: Run) -> Floats:
        """The u to compare with. Raises NotApplicable if the assumptions are not met."""
        raise NotImplementedError

    def sides(self, run: Run, u: Floats) -> Sides:
        raise NotImplementedError

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        """The inequalities that the proof sums."""
        raise NotImplementedError

    def tight(self) -> Case | None:
        """A case that attains the bound, to within 1%, if there is one."""
        return None

    def judge(self, run: Run) -> Result:
        if not (is_finite := np.isfinite(run.margins)).all():
            reason = f"the bound is broken: the score at round {is_finite.argmin() + 1} is not a finite number"
            return Result(self.name, "violated", reason, self.observed, broken_at=int(is_finite.argmin()) + 1)
        try:
            if run.kind not in self.kinds:
                raise NotApplicable(f"it is not stated for {run.kind} learners")
            if run.settings.get("budget", None):
                raise NotApplicable("a budget evicts at random, and its guarantee holds only in expectation")
            with np.errstate(all="ignore"):
                u = self.comparator(run)
                sides = self.sides(run, u)
                failure = self._first_failure(run.audited(), u) if run.path else None
        except NotApplicable as obstacle:
            return Result(self.name, "not-applicable", str(obstacle), self.observed)
        return self._verdict(run, u, sides, failure)

    def _verdict(self, run: Run, u: Floats, sides: Sides, failure: ProofFailure | None) -> Result:
        observed, bound = np.broadcast_arrays(sides.observed, np.where(np.isnan(sides.bound), np.inf, sides.bound))
        with np.errstate(invalid="ignore", over="ignore"):
            slack = run.tolerance * (np.abs(bound) + sides.scale) + 1e-9
            broken = np.flatnonzero(observed > bound + slack)
            is_attained = observed[-1] >= bound[-1] - slack[-1]
        last = broken[np.argmax((observed - bound)[broken])] if len(broken) else -1
        verdict, reasons = "holds", []
        if len(broken):
            first = broken[0]
            reasons.append(
                f"the bound is broken at round {first + 1}: {self.observed} {observed[first]:.10g} > "
                f"{bound[first]:.10g}"
            )
        if failure:
            reasons.append(str(failure))
        is_count = self.observed in ("mistakes", "updates")
        if reasons:
            verdict = "violated"
        elif bound[-1] == np.inf or (is_count and bound[-1] >= run.n_rounds and not is_attained):
            verdict, reasons = (
                "vacuous",
                [f"the bound allows all {run.n_rounds:,} rounds" if is_count else "the bound overflows"],
            )
        return Result(
            self.name, verdict, "; ".join(reasons), self.observed, observed[last].item(), float(bound[last]),
            self.published(run, u), observed, bound, run.path.n_rounds if run.path else 0,
            int(broken[0]) + 1 if len(broken) else None, failure,
        )  # fmt: skip

    def published(self, run: Run, u: Floats) -> Floats:
        return run.problem.publish(u)

    def _first_failure(self, run: Run, u: Floats) -> ProofFailure | None:
        is_finite = run.weights.around(lambda states: np.isfinite(states).all(axis=1))[1]
        failures = []
        for step in [ProofStep("the weights stay finite", 1.0 * ~is_finite, 0.0), *self.audit(run, u)]:
            left, right, scale, where = np.broadcast_arrays(step.left, step.right, step.scale, step.where, run.margins)[
                :4
            ]
            excess = np.abs(left - right) if step.is_identity else left - right
            rounds = np.flatnonzero(where & (excess > run.tolerance * (scale + np.abs(left) + np.abs(right))))
            if len(rounds):
                t = rounds[0]
                failures.append(ProofFailure(int(t) + 1, step.name, float(left[t]), float(right[t]), step.is_identity))
        return min(failures, key=lambda failure: failure.round, default=None)


@cache
def theorems() -> dict[str, Theorem]:
    """Every theorem, by name."""
    package = importlib.import_module("bounds.theorems")
    found = {
        kind
        for module in pkgutil.iter_modules(package.__path__, "bounds.theorems.")
        for kind in vars(importlib.import_module(module.name)).values()
        if isinstance(kind, type) and issubclass(kind, Theorem) and "name" in vars(kind)
    }
    return {kind.name: kind() for kind in sorted(found, key=lambda kind: kind.rank)}


def look_up(name: str) -> Theorem:
    if name not in theorems():
        raise ol.ParameterError(f"there is no theorem named {name!r}; choose from {', '.join(theorems())}")
    return theorems()[name]
