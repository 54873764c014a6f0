"""A proof or a refutation, in words."""

from collections.abc import Callable, Iterator
from fractions import Fraction

from bounds.proving.algebra import terms
from bounds.proving.algebra.printing import show, show_number
from bounds.proving.algebra.terms import ONE, TRUE, ZERO, Term
from bounds.proving.chain import Failure
from bounds.proving.induction import Branch, Induction
from bounds.proving.proof import Section
from bounds.proving.rule.subject import Move, Subject
from bounds.proving.statement import symbols
from bounds.proving.statement.reading import Statement

_LONGEST_SIDE = 100
"""In characters."""
_FAILURES = {
    "rule": "The rule gives no step",
    "step": "This step fails",
    "start": "This invariant fails before the first round",
    "invariant": "A round does not keep this invariant",
    "bound": "The invariants do not give the bound",
}


class Account:
    def __init__(self, subject: Subject, statement: Statement, induction: Induction, names: dict[Term, str]) -> None:
        self._subject = subject
        self._statement = statement
        self._induction = induction
        self._names = names | {variable: show(node, names) for variable, node in induction.meanings().items()}
        self._names |= induction.input_names()

    def of_proof(self) -> list[Section]:
        statement = self._statement
        moves = [branch for branch in self._induction.branches if isinstance(branch.answer, Move)]
        sections = [
            Section("Given", list(self._given())),
            Section("The rule's paths", [self._path(branch) for branch in moves]),
            Section("On each path", [claim.name for claim in statement.of_each_round]),
            Section("So, from the start and after every round", [claim.name for claim in statement.invariants]),
            Section("And so", [self._bound()]),
        ]
        return [section for section in sections if section.lines]

    def of_failure(self, failure: Failure) -> list[Section]:
        goal = failure.goal
        lines = [self.reason(failure)]
        if goal.stage != "rule":
            left, right = (failure.point.approximate(side) for side in (failure.claim.left, failure.claim.right))
            lines.append(f"but {show_number(left)} {'≠' if goal.claim.is_identity else '>'} {show_number(right)}")
            if abs(left - right) * 10**5 < abs(left):
                gap = failure.point.approximate(failure.claim.left - failure.claim.right)
                lines[-1] += f", by {show_number(abs(gap))}"
        values = [f"{name} = {show_number(value)}" for name, value in self.state(failure).items()]
        place = "At" if failure.branch is None else "On a round that begins with"
        sections = [Section(_FAILURES[goal.stage], lines), Section(place, [", ".join(values) or "any state"])]
        if failure.branch is not None and isinstance(move := failure.branch.answer, Move):
            step = _step(move, lambda term: show_number(failure.point.approximate(term)))
            sections.append(Section("Where the rule, run in exact arithmetic, gives", [step]))
        return sections

    def reason(self, failure: Failure) -> str:
        return self._bound() if failure.goal.stage == "bound" else failure.goal.claim.name

    def state(self, failure: Failure) -> dict[str, Fraction]:
        """The values that the failure depends on, as they were before the round."""
        used = set(failure.unknowns) | set(self._subject.parameters.variables.values())
        used.update(*(premise.unknowns - symbols.OF_ONE_ROUND for premise in self._induction.premises))
        values = {self._show(variable): failure.point.approximate(variable) for variable in used}
        return dict(sorted(values.items()))

    def _given(self) -> Iterator[str]:
        parts = self._subject.parts
        stated = [each for premise in self._statement.premises for each in terms.conjuncts(premise)]
        premises = [self._show(each) for each in stated]
        weighted = " with importance weights c" if self._induction.is_weighted else ""
        moving = ", which may move," if self._statement.u_moves else ""
        given = f"any stream{weighted}, and any u{moving}"
        yield f"{given} with {', '.join(premises)}" if premises else given.removesuffix(",")
        if parts.has_kernel:
            yield "a kernel that is positive semidefinite"
        if parts.kind == "multiclass":
            yield "classes that are known from the start"

    def _bound(self) -> str:
        bound = self._statement.bound
        left = self._show(bound.left)
        right = self._show(bound.right)
        if len(left) > _LONGEST_SIDE:
            left = bound.name
        if len(right) > _LONGEST_SIDE:
            right = "the bound that `sides` gives"
        return f"{left} ≤ {right}"

    def _path(self, branch: Branch) -> str:
        assert isinstance(branch.answer, Move)
        is_implied = (TRUE, symbols.IMPORTANCE > 0)
        conditions = ", ".join(self._show(each) for each in branch.conditions if each not in is_implied)
        return f"{'if ' + conditions if conditions else 'always'}: {_step(branch.answer, self._show)}"

    def _show(self, term: Term) -> str:
        return show(term, self._names)


def scope(subject: Subject) -> str:
    """The open parameters and their ranges."""
    parameters = subject.parameters
    names = {variable: name for name, variable in parameters.variables.items()}
    phrases = []
    for variable, name in names.items():
        limits = [show(limit, names).removeprefix(name) for limit in parameters.ranges if variable in limit.unknowns]
        phrases.append(f"every {name}{' and'.join(limits)}")
    return ", ".join(phrases)


def _step(move: Move, shown: Callable[[Term], str]) -> str:
    fields = [] if move.gain is ZERO else [f"gain {shown(move.gain)}"]
    if move.keep is not ONE:
        fields.append(f"keep {shown(move.keep)}")
    if move.limit is not None:
        fields.append(f"limit {shown(move.limit)}")
    return ", ".join(fields) or "no change"
