"""One theorem's verdict on one run."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from bounds.geometry.rows import Floats, Integers

Verdict: TypeAlias = Literal["violated", "holds", "vacuous", "not-applicable"]
"""From the gravest to the least telling."""


class ProofFailure(NamedTuple):
    round: int
    """Counted from 1."""
    step: str
    left: float
    right: float
    is_identity: bool

    def __str__(self) -> str:
        relation = "≠" if self.is_identity else ">"
        sides = f"{self.left:.10g} {relation} {self.right:.10g}"
        return f"a step of the proof fails at round {self.round}: {self.step}, but {sides}"


@dataclass(frozen=True, eq=False)
class Result:
    """One theorem's verdict on one run."""

    theorem: str
    verdict: Verdict
    """"holds", "violated", "vacuous" or "not-applicable"."""
    reason: str = ""
    quantity: str = ""
    """What `observed` is: mistakes, updates or a cumulative loss."""
    observed: float | None = None
    """At the end of the stream; if the bound is broken, where it is broken most."""
    bound: float | None = None
    comparator: Floats | None = field(default=None, repr=False)
    """u, with the intercept last; under a kernel, a coefficient for each row."""
    observed_by_round: Floats | None = field(default=None, repr=False)
    bound_by_round: Floats | None = field(default=None, repr=False)
    audited_rounds: int = 0
    broken_at: int | None = None
    """The first round, from 1, after which the bound is broken."""
    proof_failure: ProofFailure | None = None
    label: str | None = field(default=None, repr=False)
    """For `OneVsRest`, the class whose learner this is about."""
    inequality: str = field(default="", repr=False)
    """The theorem's, in LaTeX."""
    comparator_at: Integers | None = field(default=None, repr=False)
    """If the comparator moves, it has a row for each of its positions, and this gives each round's row."""

    @property
    def ratio(self) -> float | None:
        if self.observed is None or not self.bound:
            return None
        return self.observed / self.bound

    @property
    def first_bad_round(self) -> int | None:
        rounds = [self.broken_at, self.proof_failure.round if self.proof_failure else None]
        return min(filter(None, rounds), default=None)

    def to_dict(self) -> dict[str, str | float | None]:
        """What JSON can hold."""
        return {
            "theorem": self.theorem,
            "verdict": self.verdict,
            "reason": self.reason,
            "quantity": self.quantity,
            "audited_rounds": self.audited_rounds,
            "observed": _if_finite(self.observed),
            "bound": _if_finite(self.bound),
            "ratio": _if_finite(self.ratio),
        }


def _if_finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None
