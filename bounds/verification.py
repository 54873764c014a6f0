"""Every theorem against its learners."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bounds.catalog import theorems
from bounds.checking import examine
from bounds.recording.settings import Request
from bounds.result import Result
from bounds.search.falsification import Claim
from bounds.search.schedule import Extent
from bounds.theorem import Theorem

TIGHT = 0.99
"""The least share of its bound that a tight case must reach."""


class Summary(NamedTuple):
    """How one learner fared against one theorem."""

    theorem: str
    learner: str
    streams: int
    """On how many the theorem held, without being vacuous."""
    rounds_audited: int
    largest_ratio: float
    problem: str
    """Empty if all is well."""


def verify(seed: int = 0, streams: int = 30) -> Iterator[Summary]:
    """A verdict for each learner of each theorem, on a short search, and for each case that should be tight."""
    for theorem in theorems().values():
        for learner in theorem.learners():
            results = [result for _, result in Claim(learner, theorem).trials(Extent(seed, streams))]
            yield _summary(theorem, repr(learner), results, should_be_tight=False)
        if case := theorem.tight():
            report = examine(case.learner, Request(case.X, case.y, epochs=case.epochs), [theorem])
            yield _summary(theorem, "its tight case", [report[theorem.name]], should_be_tight=True)


def _summary(theorem: Theorem, learner: str, results: Sequence[Result], should_be_tight: bool) -> Summary:
    # Where every round is a mistake, a bound that is all but attained still allows them all.
    sound = ("holds", "vacuous") if should_be_tight else ("holds",)
    held = [result for result in results if result.verdict in sound]
    ratio = max((result.ratio or 0.0 for result in held), default=0.0)
    problem = ""
    if violations := [result for result in results if result.verdict == "violated"]:
        problem = violations[0].reason
    elif not held:
        problem = "it held on no stream"
    elif should_be_tight and ratio < TIGHT:
        problem = f"the ratio is under {TIGHT}"
    audited = sum(result.audited_rounds for result in results)
    return Summary(theorem.name, learner, len(held), audited, ratio, problem)
