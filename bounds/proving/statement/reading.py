"""What a theorem says, as terms: read from its `comparator`, `audit`, `lemmas`, `invariants` and `sides`."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar

from bounds.proving.algebra import terms
from bounds.proving.algebra.branching import Conditions, paths
from bounds.proving.algebra.solver import Solver
from bounds.proving.algebra.terms import ONE, TRUE, Term, Unsupported
from bounds.proving.rule.subject import Subject
from bounds.proving.statement import symbols
from bounds.proving.statement.quantities import MovingVector, Vector, quantity
from bounds.proving.statement.run import SymbolicRun
from bounds.proving.statement.symbols import NEW_WW, UU, WW, ZZ
from bounds.recording.settings import NotApplicable
from bounds.theorem import ProofStep, Sides, Theorem
from onlinelin.errors import ParameterError

T = TypeVar("T")
Hook: TypeAlias = Callable[[Any, Any], Iterable[ProofStep]]

_MISUSES = (TypeError, AttributeError, ValueError, LookupError, AssertionError)
"""What code that was written for arrays raises when it gets symbols that it cannot use."""


class Claim(NamedTuple):
    """left ≤ right, or left = right, if `where` holds."""

    name: str
    left: Term
    right: Term
    where: Term = TRUE
    is_identity: bool = False

    @property
    def condition(self) -> Term:
        holds = self.left.equals(self.right) if self.is_identity else terms.at_most(self.left, self.right)
        return terms.implies(self.where, holds)

    def mapped(self, change: Callable[[Term], Term]) -> "Claim":
        return self._replace(left=change(self.left), right=change(self.right), where=change(self.where))


class Statement(NamedTuple):
    premises: Conditions
    """What `comparator` requires of the parameters and the stream, and what it ensures of u."""
    of_each_round: list[Claim]
    """The lemmas, and then the steps of the audit."""
    invariants: list[Claim]
    bound: Claim
    u_moves: bool


def read(
    theorem: Theorem,
    subject: Subject,
    importance: Term,
    keywords: Mapping[str, object],
    helper: Theorem,
    solver: Solver,
) -> list[Statement]:
    """A statement for each way in which the theorem's own `if`s can go. `helper` has the lemmas and invariants.

    Raises Unsupported if there is none.
    """

    def is_possible(conditions: Conditions) -> bool:
        if any(term.operation == "last" for term in terms.subterms(*conditions)):
            return True  # it depends on the stream
        return solver.may_hold([*subject.parameters.ranges, UU >= 0], conditions)

    def once() -> Statement | NotApplicable:
        try:
            return _statement(theorem, SymbolicRun.of(subject, importance, keywords), helper)
        except NotApplicable as obstacle:
            return obstacle

    found = list(paths(once, is_possible))
    statements = [_with_conditions(each, conditions) for conditions, each in found if isinstance(each, Statement)]
    if not statements:
        raise Unsupported(f"the theorem does not apply: {found[0][1]}")
    return statements


def shorthand(subject: Subject, importance: Term, keywords: Mapping[str, object]) -> dict[Term, str]:
    """The usual letters, for showing terms."""
    run: Any = SymbolicRun.of(subject, importance, keywords)
    u: Any = Vector(UU)
    names = {
        symbols.UPDATES: "(updates)",
        symbols.rounds(importance): "T",
        symbols.radius_squared(importance): "(largest ‖x‖²)",
        symbols.last(symbols.peak(ZZ)): "R̄²",
        run.radius_squared.term: "R²",
        symbols.total(symbols.SHIFT): "P",
        symbols.peak(UU): "Γ²",
        run.losses.term: "ℓ",
        run.losses_of(u).term: "ℓ*",
        run.total(run.mistakes).term: "M",
    }
    if run.kind != "regression":
        names[symbols.WZ] = "m"
    return names | {variable: name for name, variable in subject.parameters.variables.items()}


def _statement(theorem: Theorem, run: Any, helper: Theorem) -> Statement:
    u, premises = _comparator(theorem, run)
    sides = _on_symbols("sides", lambda: theorem.sides(run, u))
    if not isinstance(sides, Sides):
        raise ParameterError(f"sides of {theorem.name} must return bounds.Sides(observed, bound)")
    bound = Claim(theorem.observed, quantity(sides.observed).number, quantity(sides.bound).number)

    def claims(owner: Theorem, hook: str) -> list[Claim]:
        steps: Hook = getattr(owner, hook)
        return _on_symbols(hook, lambda: [_claim(step) for step in steps(run, u)])

    steps = claims(helper, "lemmas") + claims(theorem, "audit")
    invariants = claims(helper, "invariants")
    for gain in run.first_gains:  # `check` measures η by the first move, so it must find this one
        length_squared = (gain * run.importance.term) ** 2 * ZZ
        is_first_move = WW.equals(0) & (NEW_WW > 0)
        steps.append(Claim("‖w′‖ = η‖x‖ on a move from w = 0", NEW_WW, length_squared, is_first_move, is_identity=True))
    return Statement(premises, steps, invariants, bound, isinstance(u, MovingVector))


def _comparator(theorem: Theorem, run: Any) -> tuple[Vector, Conditions]:
    """u, and what is known of it."""
    if theorem.holds_for_every_u:
        return Vector(UU), ()
    if type(theorem).comparator is Theorem.comparator:
        return Vector(UU), (UU >= 0, UU.equals(0))
    advice = "; if the bound holds for every fixed vector u, set `holds_for_every_u = True`"
    found = _on_symbols("comparator", lambda: theorem.comparator(run), advice)
    if not isinstance(found, Vector):
        raise Unsupported(f"the theorem's `comparator` gives neither one vector nor `comparators.moving`{advice}")
    premises = [found.base_squared >= 0, UU.equals(found.squared)]
    if isinstance(found, MovingVector):
        if found.longest is not None:
            premises.append(found.longest**2 >= UU)
        return MovingVector(UU), tuple(premises)
    if found.is_separator and (found.scale is ONE or run.kind != "regression"):
        premises.append(terms.implies(found.scale > 0, run.margins_of(Vector(UU)).term >= found.scale))
    return Vector(UU), tuple(premises)


def _with_conditions(statement: Statement, conditions: Conditions) -> Statement:
    """Add the conditions of its path. A vector that `comparator` returns as it is, is called u in them."""
    premises = [*statement.premises, *conditions]
    if statement.premises and (base := premises[1].parts[1]).operation == "real":
        premises = [terms.substitute(premise, {base: UU}) for premise in premises[2:]]
    return statement._replace(premises=tuple(premises))


def _claim(step: ProofStep) -> Claim:
    left = quantity(step.left).number
    right = quantity(step.right).number
    return Claim(str(step.name), left, right, quantity(step.where).condition, bool(step.is_identity))


def _on_symbols(method: str, call: Callable[[], T], advice: str = "") -> T:
    """Only `comparator` and `sides` can make a theorem not applicable, as only they are run by every check."""
    refusals = () if method in ("comparator", "sides") else (NotApplicable,)
    try:
        return call()
    except (Unsupported, *_MISUSES, *refusals) as obstacle:
        raise Unsupported(f"the theorem's `{method}` cannot be run on symbols: {obstacle}{advice}") from obstacle
