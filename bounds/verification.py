"""Every theorem against its learners."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from bounds.checking import check
from bounds.search import families
from bounds.search.falsification import trials
from bounds.theorem import Theorem, theorems

TIGHT = 0.99


class Verdict(NamedTuple):
    theorem: str
    learner: str
    streams: int
    """On how many the theorem held, without being vacuous."""
    rounds_audited: int
    largest_ratio: float
    problem: str
    """Empty if all is well."""


def verify(seed: int = 0, streams: int = 30) -> Iterator[Verdict]:
    """A verdict for each learner of each theorem, on a short search, and for each case that should be tight."""
    for theorem in theorems().values():
        for learner in theorem.learners():
            results = [result for *_, result in trials(learner, theorem.name, seed, streams, families.SCALES, {})]
            yield _verdict(theorem, repr(learner), results, 0.0)
        if case := theorem.tight():
            result = check(*case, theorems=theorem.name)[theorem.name]
            yield _verdict(theorem, "its tight case", [result], TIGHT)


def _verdict(theorem: Theorem, learner: str, results: list[Any], least_ratio: float) -> Verdict:
    # Where every round is a mistake, a bound that is all but attained still allows them all.
    sound = ("holds", "vacuous") if least_ratio else ("holds",)
    held = [result for result in results if result.verdict in sound]
    ratio = max((result.ratio or 0.0 for result in held), default=0.0)
    problems = [result.reason for result in results if result.verdict == "violated"]
    if not held:
        problems.append("it held on no stream")
    elif ratio < least_ratio:
        problems.append(f"the ratio is under {least_ratio}")
    audited = sum(result.audited_rounds for result in results)
    return Verdict(theorem.name, learner, len(held), audited, ratio, problems[0] if problems else "")
