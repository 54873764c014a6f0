"""From a state at which a step fails, to a stream that `check` rejects."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import onlinelin as ol
from bounds import catalog, streams
from bounds.checking import check
from bounds.proving.algebra.terms import Term
from bounds.proving.chain import Failure
from bounds.proving.statement.symbols import WW, ZZ
from bounds.search.falsification import Counterexample, falsify
from bounds.theorem import GivenTheorem, Theorem

_STREAMS = 60
_LENGTH = 300
_MOST_UPDATES = 40_000
_SIZES = (1e-200, 1e200)
"""The range of ‖x‖² that is tried."""


@dataclass(frozen=True)
class Hunt:
    learner: ol.Learner
    theorem: Theorem
    parameters: Mapping[str, Term]
    """The open ones."""
    is_weighted: bool
    settings: Mapping[str, Any]

    def counterexample(self, failure: Failure) -> Counterexample | None:
        """Search at the state's parameters and scale, and then as late as the state comes."""
        try:
            found = self._at_scale(failure)
            return self._late(failure) if found is None else found
        except (ol.ParameterError, OverflowError, AssertionError):  # the learner or the theorem will not run there
            return None

    @property
    def _given_theorem(self) -> GivenTheorem:
        return self.theorem.name if self.theorem in catalog.theorems().values() else self.theorem

    def _at_scale(self, failure: Failure) -> Counterexample | None:
        size = failure.point.approximate(ZZ)
        is_short = size < 1 and ZZ in failure.unknowns  # an intercept would add 1 to it
        scale = math.sqrt(min(max(float(size), _SIZES[0]), _SIZES[1])) if size else 1.0
        return falsify(
            self._learner(failure, **{"fit_intercept": False} if is_short else {}),
            self._given_theorem,
            streams=_STREAMS,
            scales=(1.0, scale, 0.1, 10.0),
            length=_LENGTH,
            weighted=self.is_weighted,
            **self.settings,
        )

    def _late(self, failure: Failure) -> Counterexample | None:
        """On a spiral, each round is an update, and adds about 1 to ‖w‖²."""
        updates = max(failure.rounds, math.ceil(failure.point.approximate(WW)))
        if not (isinstance(self.learner, ol.Classifier) and 0 < updates <= _MOST_UPDATES):
            return None
        learner = self._learner(failure, fit_intercept=False)
        margin = float(f"{1 / math.sqrt(2 * updates + _LENGTH):.2g}")
        X, y = streams.spiral(ol.Perceptron(fit_intercept=False), margin)
        result = check(learner, X, y, theorems=[self._given_theorem], **self.settings)[self.theorem.name]
        if result.verdict != "violated":
            return None
        keywords = ", ".join(
            f"{key}={value!r}" for key, value in {"theorems": self._given_theorem, **self.settings}.items()
        )
        lines = [
            f"X, y = bounds.streams.spiral(ol.Perceptron(fit_intercept=False), {margin})",
            f"report = bounds.check({learner!r}, X, y, {keywords})",
            "assert report.ok, report",
        ]
        return Counterexample(X, y, result, "\n".join(lines))

    def _learner(self, failure: Failure, **changes: object) -> ol.Learner:
        for name, variable in self.parameters.items():
            value = failure.point.approximate(variable)
            changes[name] = int(value) if variable.operation == "whole" else float(value)
        if isinstance(self.learner, ol.Multiclass):
            return self.learner.fresh(learner=self.learner.learner.fresh(**changes), fit_intercept=None)
        return self.learner.fresh(**changes)
