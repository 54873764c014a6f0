"""Every theorem against its learners."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from bounds.catalog import theorems
from bounds.checking import examine
from bounds.inputs import Model
from bounds.recording.settings import Request
from bounds.result import Result
from bounds.search.falsification import Claim
from bounds.search.schedule import Extent, Schedule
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
    sharers: dict[Hashable, list[Theorem]] = {}
    for theorem in theorems().values():
        for learner in theorem.learners():
            sharers.setdefault(_search_key(theorem, learner), []).append(theorem)

    found: dict[tuple[Hashable, str], Summary] = {}
    for theorem in theorems().values():
        for learner in theorem.learners():
            key = _search_key(theorem, learner)
            for summary in _search(learner, sharers.pop(key, []), Extent(seed, streams)):
                found[key, summary.theorem] = summary
            yield found[key, theorem.name]
        if case := theorem.tight():
            report = examine(case.learner, Request(case.X, case.y, epochs=case.epochs), [theorem])
            yield _summary(theorem, "its tight case", [report[theorem.name]], should_be_tight=True)


def _search_key(theorem: Theorem, learner: Model) -> Hashable:
    """It is equal for searches that would play the same learner on the same streams, and so need do that only once."""
    own_streams = None if type(theorem).stream is Theorem.stream else theorem.name
    return repr(learner), theorem.inputs, theorem.covers_importance, Claim(learner, theorem).epochs, own_streams


def _search(learner: Model, sharers: Sequence[Theorem], extent: Extent) -> list[Summary]:
    if not sharers:
        return []
    claim = Claim(learner, sharers[0])
    reports = [examine(learner, claim.request(trial), sharers) for trial in Schedule(learner, sharers[0], {}, extent)]
    return [
        _summary(theorem, repr(learner), [report[theorem.name] for report in reports], should_be_tight=False)
        for theorem in sharers
    ]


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
