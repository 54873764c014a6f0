"""`prove` and `assert_proved`."""

import numbers
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import onlinelin as ol
from bounds import catalog
from bounds.inputs import GivenLearner, new_learner
from bounds.proving import account
from bounds.proving.algebra.solver import Solver, TimeIsUp
from bounds.proving.algebra.terms import ONE, Unsupported
from bounds.proving.chain import Chain, Failure
from bounds.proving.coverage import COVERAGE
from bounds.proving.induction import Induction
from bounds.proving.proof import Proof, Section
from bounds.proving.rule.parameters import ForEvery, intervals_of
from bounds.proving.rule.subject import Subject
from bounds.proving.statement import reading, symbols
from bounds.proving.witness import Hunt
from bounds.theorem import GivenTheorem, Theorem
from onlinelin.features import Pipeline

_RECORDER_CLAIMS = ("epsilon", "rate")
"""Of the settings that any check takes, those that leave the engine's rounds as they are."""


def prove(
    learner: GivenLearner,
    theorem: GivenTheorem,
    *,
    for_every: ForEvery = (),
    weighted: bool = True,
    seconds: float = 60.0,
    **settings: object,
) -> Proof:
    """Prove that a learner keeps a theorem on every stream, by running its `rule` on symbols.

    Args:
        learner: An onlinelin learner, or a class or function that makes one.
        theorem: A name, or a `Theorem` of your own.
        for_every: Parameters to leave open, over their declared ranges: a name, a list of names, or a dict such as
            `{"overshoot": (0, 2)}`, whose intervals leave out their ends.
        weighted: Whether to cover importance weights, if the learner takes them and the theorem covers them.
        seconds: After this long, the verdict is "unknown".
        settings: As for `check`: what the theorem must know, in place of the learner's attributes.

    It needs the `prove` extra.
    """
    chosen = catalog.look_up(theorem)
    if not (isinstance(seconds, numbers.Real) and seconds > 0):
        raise ol.ParameterError(f"seconds must be a positive number, not {seconds!r}")
    for name in settings:
        if name not in (known := sorted({*chosen.settings, *_RECORDER_CLAIMS})):
            raise ol.ParameterError(f"a proof of {chosen.name} does not read {name}=; it reads: {', '.join(known)}")
    model = new_learner(learner)
    title = repr(model) if hasattr(type(model), "fresh") else type(model).__name__
    while type(model) in (Pipeline, ol.OneVsRest):  # as for `check`, the theorem is about the learner within
        model = model.learner  # type: ignore[union-attr]
    intervals = intervals_of(for_every, model.learner if isinstance(model, ol.Multiclass) else model)

    blank = Proof("unknown", title, chosen.name, inequality=chosen.inequality)
    try:
        subject = Subject(model, intervals)
        blank = replace(blank, scope=account.scope(subject))
        assert isinstance(model, ol.Learner)
        if subject.parts.kind not in chosen.kinds:
            raise Unsupported(f"it is not stated for {subject.parts.kind} learners")
        if chosen.seeds:
            raise Unsupported("a bound in expectation is not modelled")
        is_weighted = weighted and chosen.covers_importance and model.takes_weights
        return _Attempt(model, subject, chosen, is_weighted, settings, Solver(seconds), blank).verdict()
    except Unsupported as obstacle:
        return replace(blank, reason=str(obstacle))
    except TimeIsUp:
        return replace(blank, reason="time ran out")
    except RecursionError:
        return replace(blank, reason="its formulas are too deep")


def assert_proved(learner: GivenLearner, theorem: GivenTheorem, **options: object) -> None:
    """For a test suite: raise AssertionError, with the page that explains why, unless `prove` says "proved"."""
    __tracebackhide__ = True
    proof = prove(learner, theorem, **options)  # type: ignore[arg-type]
    if not proof:
        raise AssertionError(str(proof))


def prove_all(names: list[str]) -> Iterator[Proof]:
    """Each proof that is listed for these theorems, or with no names, for all."""
    for name in names:
        catalog.look_up(name)
    for name in names or COVERAGE:
        if name not in COVERAGE:
            yield prove(catalog.look_up(name).learners()[0], name)  # type: ignore[arg-type]
        for learner, for_every in COVERAGE.get(name, ()):
            yield prove(learner, name, for_every=for_every)


@dataclass(frozen=True)
class _Attempt:
    learner: ol.Learner
    subject: Subject
    theorem: Theorem
    is_weighted: bool
    settings: Mapping[str, object]
    solver: Solver
    blank: Proof

    def verdict(self) -> Proof:
        """A theorem with no invariants of its own may borrow those of any other: they are proved all the same."""
        proof = self._with_invariants_of(self.theorem)
        if proof or self.theorem.has_invariants or proof.stage != "bound":
            return proof
        for name in COVERAGE:
            try:
                if borrowed := self._with_invariants_of(catalog.look_up(name)):
                    return borrowed
            except Unsupported:
                continue
        if proof.counterexample is not None:
            return proof
        raise Unsupported("the theorem has no `invariants`, and none of the built-in ones give its bound")

    def _with_invariants_of(self, helper: Theorem) -> Proof:
        importance = symbols.IMPORTANCE if self.is_weighted else ONE
        statements = reading.read(self.theorem, self.subject, importance, self.settings, helper, self.solver)
        names = reading.shorthand(self.subject, importance, self.settings)
        sections: list[Section] = []
        for statement in statements:
            induction = Induction(self.subject, statement, importance, self.solver)
            chain = Chain(induction, statement, self.solver)
            try:
                chain.prove()
            except Failure as failure:
                return self._refutation(failure, account.Account(self.subject, statement, induction, names))
            if chain.can_be_met():
                sections += account.Account(self.subject, statement, induction, names).of_proof()
        if not sections:
            raise Unsupported("no stream meets the theorem's assumptions, so a proof would say nothing")
        return replace(self.blank, verdict="proved", sections=sections)

    def _refutation(self, failure: Failure, words: account.Account) -> Proof:
        hunt = Hunt(self.learner, self.theorem, self.subject.parameters.variables, self.is_weighted, self.settings)
        return replace(
            self.blank,
            verdict="refuted",
            stage=failure.goal.stage,
            reason=words.reason(failure),
            state=words.state(failure),
            sections=words.of_failure(failure),
            search=partial(hunt.counterexample, failure),
        )
