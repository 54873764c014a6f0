"""What a check found."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from onlinelin.display.text import table


class ProofFailure(NamedTuple):
    round: int
    """Counted from 1."""
    step: str
    left: float
    right: float
    is_identity: bool

    def __str__(self) -> str:
        sides = f"{self.left:.10g} {'≠' if self.is_identity else '>'} {self.right:.10g}"
        return f"a step of the proof fails at round {self.round}: {self.step}, but {sides}"


@dataclass(frozen=True, eq=False)
class Result:
    """One theorem's verdict on one run."""

    theorem: str
    verdict: str
    """"holds", "violated", "vacuous" or "not-applicable"."""
    reason: str = ""
    quantity: str = ""
    """What `observed` is: mistakes, updates or a cumulative loss."""
    observed: Any = None
    """At the end of the stream; if the bound is broken, where it is broken most."""
    bound: Any = None
    comparator: Any = field(default=None, repr=False)
    """u, with the intercept last; under a kernel, a coefficient for each row."""
    observed_by_round: Any = field(default=None, repr=False)
    bound_by_round: Any = field(default=None, repr=False)
    audited_rounds: int = 0
    broken_at: int | None = None
    """The first round, from 1, after which the bound is broken."""
    proof_failure: ProofFailure | None = None

    @property
    def ratio(self) -> float | None:
        return self.observed / self.bound if self.bound else None

    def to_dict(self) -> dict[str, Any]:
        """What JSON can hold."""
        numbers = {"observed": self.observed, "bound": self.bound, "ratio": self.ratio}
        return {
            **{name: getattr(self, name) for name in ("theorem", "verdict", "reason", "quantity", "audited_rounds")},
            **{name: value if value is not None and math.isfinite(value) else None for name, value in numbers.items()},
        }


class Report(Mapping[str, Result]):
    """The results of a check, by the theorems' names. Printing it gives a table."""

    def __init__(self, learner: str, n_rounds: int, results: Sequence[Result]) -> None:
        self.learner, self.n_rounds = learner, n_rounds
        self._results = {result.theorem: result for result in results}

    def __getitem__(self, theorem: str) -> Result:
        if theorem not in self._results:
            raise KeyError(f"{theorem!r} was not checked for {self.learner}; there are {', '.join(self)}")
        return self._results[theorem]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __bool__(self) -> bool:
        return self.ok

    @property
    def ok(self) -> bool:
        """No theorem is violated and at least one holds, so that a check cannot pass on nothing."""
        verdicts = {result.verdict for result in self.values()}
        return "holds" in verdicts and "violated" not in verdicts

    def __repr__(self) -> str:
        rows = [
            (
                r.theorem,
                r.verdict,
                r.quantity,
                number(r.observed),
                number(r.bound),
                number(r.audited_rounds or None),
            )
            for r in self.values()
        ]
        reasons: dict[str, list[str]] = {}
        for result in self.values():
            if result.reason:
                reasons.setdefault(result.reason, []).append(result.theorem)
        lines = [
            f"{self.learner}, {self.n_rounds:,} rounds",
            table([("theorem", "verdict", "limits", "observed", "bound", "rounds audited"), *rows], left=3),
            *(f"{', '.join(names)}: {reason}" for reason, names in reasons.items()),
        ]
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        results = [result.to_dict() for result in self.values()]
        return {"learner": self.learner, "n_rounds": self.n_rounds, "ok": self.ok, "results": results}

    def plot(self, ax: Any = None) -> Any:
        """Draw the count over time under its bounds, and return the axes."""
        from bounds.figures import report_curves

        return report_curves(self, ax)


def number(value: float | None) -> str:
    if value is None:
        return "-"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.1f}" if 10 <= abs(value) < 1e6 else f"{value:.3g}"
