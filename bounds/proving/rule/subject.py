"""A learner's rule, run on terms."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import NamedTuple

import onlinelin as ol
from bounds.proving.algebra import terms
from bounds.proving.algebra.terms import ONE, ZERO, Term, Unsupported
from bounds.proving.rule import rebinding
from bounds.proving.rule.engine import parts_of
from bounds.proving.rule.numbers import Fault, Number, as_float
from bounds.proving.rule.parameters import Interval, Parameters


class Inputs(NamedTuple):
    """What the rule is given: the fields of `Round`, and its declared state."""

    margin: Term
    x_squared: Term
    w_squared: Term
    radius_squared: Term
    weight: Term
    t: Term
    updates: Term
    state: Mapping[str, Term]


class Move(NamedTuple):
    """What the rule answers on one path."""

    state: Mapping[str, Term]
    gain: Term = ZERO
    keep: Term = ONE
    limit: Term | None = None
    is_update: bool = False


class Stop(NamedTuple):
    """A path on which there is no answer."""

    reason: str
    is_fault: bool
    """Whether the rule is to blame, and not the limits of the prover."""


class Subject:
    """Raises Unsupported if the learner has a part that is not modelled."""

    def __init__(self, learner: object, intervals: Mapping[str, Interval | None]) -> None:
        self.parts = parts_of(learner)
        self.parameters = Parameters(self.parts, intervals)
        self.starts = {name: _finite_state(as_float(start)) for name, start in self.parts.state.items()}

    def decide(self, inputs: Inputs) -> Move | Stop:
        """Run the rule once. Each of its comparisons chooses a path."""
        try:
            return self._decide(inputs)
        except Fault as fault:
            return Stop(str(fault), is_fault=True)
        except AssertionError:
            return Stop("an assertion fails", is_fault=True)
        except UnboundLocalError:
            return Stop("it reads a variable that it has not set", is_fault=True)
        except Unsupported as obstacle:
            return Stop(str(obstacle), is_fault=False)
        except (TypeError, AttributeError, ValueError, LookupError, ArithmeticError, RuntimeError) as error:
            return Stop(f"it does something that is not modelled ({error})", is_fault=False)

    def first_gain(self) -> Term:
        """The size of the gain on a first row of norm 1, or 1 if there is none."""
        answer = self.decide(Inputs(ZERO, ONE, ZERO, ONE, ONE, ONE, ZERO, self.starts))
        if isinstance(answer, Stop) or not Number(answer.gain):
            return ONE
        return abs(Number(answer.gain)).term

    def _decide(self, inputs: Inputs) -> Move:
        own = SimpleNamespace(
            **self.parameters.numbers(),
            **{name: rebinding.reached_when_compiled(function) for name, function in self.parts.functions.items()},
            **{name: Number(value) for name, value in inputs.state.items()},
        )
        given = inputs._asdict() | {"x_outside": ZERO}
        if "w_squared" not in self.parts.honours:
            given["w_squared"] = terms.unsupported("‖w‖², which this learner does not track,")
        at = ol.Round._make(Number(given[name]) for name in ol.Round._fields)
        step = rebinding.compiled(type(self.parts.owner).rule)(own, at)
        if not isinstance(step, ol.Step):
            raise Unsupported("it does not return a step")
        return self._carried_out(step, {name: _finite_state(getattr(own, name)) for name in inputs.state})

    def _carried_out(self, step: ol.Step, state: dict[str, Term]) -> Move:
        """Raises Fault where the engine would refuse the row."""
        gain, keep, limit, precision = map(as_float, (step.gain, step.keep, step.limit, step.precision))
        if gain.infinity or keep.infinity:
            raise Fault("its step is infinite")
        if limit < 0:
            raise Fault("its limit is negative")
        for name, value, neutral in (("keep", keep, 1), ("limit", limit, float("inf")), ("precision", precision, 0)):
            if name not in self.parts.honours and value != neutral:
                raise Fault(f"it sets a {name}, which this learner cannot carry out")
        terms.require_supported(gain.term, keep.term, limit.term, *state.values())
        return Move(state, gain.term, keep.term, None if limit.infinity else limit.term, bool(step.is_update))


def _finite_state(value: Number) -> Term:
    if as_float(value).infinity:
        raise Unsupported("infinite state is not modelled")
    return as_float(value).term
