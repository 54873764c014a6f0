"""A learner's `rule` and `feature_rule` as compiled code, with the state that they declare."""

import itertools
import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
from numba import types
from numba.core.errors import NumbaError

from onlinelin.engine.state import Floats
from onlinelin.engine.step import NOT_A_STEP, NOT_NOTHING, Round, as_nothing, as_step
from onlinelin.errors import ParameterError
from onlinelin.jit.compiler import Compiled, entry_point, jitable, vector
from onlinelin.jit.fields import UNREADABLE, UNWRITABLE, Attributes, stack_array, tuple_reader, viewer

# `State.attributes` is indexed by output, by one of these, and by attribute.
KEPT, DRAFT = 0, 1
X, PUSH, WEIGHT = range(3)  # a feature's numbers; its declared values follow

_STEP_FIELDS = ("keep", "limit", "precision")
_HOW_TO_KEEP = (
    "declare self's with `onlinelin.state` and a feature's with `onlinelin.per_feature`, write a helper as a plain "
    "function, and for the counts use at.t and at.updates"
)
_COUNTERS = {"n_updates": "at.updates", "n_seen": "at.t", "weights": "at.w_squared", "intercept": "at.margin"}


@dataclass(frozen=True, eq=False)
class Rule:
    """The compiled functions of one rule. A round works on a draft of `self`, which is kept only if it commits."""

    attributes: Attributes
    per_feature: dict[str, float]
    """The values that it keeps for each feature, and their starts."""
    decide: Compiled
    """(State.attributes, k, round) -> the step. It changes output k's draft."""
    share: Compiled
    """(State.attributes, k): make output k's draft that of output 0."""
    keep: Compiled
    """(State.attributes, k): keep output k's draft."""
    draft: Compiled
    """(State.attributes, k) -> output k's draft as a tuple, which a loop can hold in registers."""
    move: Compiled | None
    """(that tuple, a feature's numbers): the `feature_rule`, if there is one."""
    source: Callable[..., Any]
    """The `rule` itself."""


@cache
def compiled_rule(
    rule: Compiled, feature_rule: Any, attributes: Attributes, per_feature: tuple[tuple[str, float], ...]
) -> Rule:
    as_self = viewer(attributes)
    as_frozen = viewer(Attributes(attributes.numbers, (), attributes.functions))
    as_feature = viewer(Attributes(("x", "push"), ("weight", *dict(per_feature))))
    size = len(attributes.numbers)
    as_tuple = tuple_reader(size)
    first_writable = len(attributes.fixed)
    has_state = bool(attributes.writable)

    @jitable
    def decide(numbers: Floats, k: int, at: Round) -> Any:
        for position in range(first_writable, size):
            numbers[k, DRAFT, position] = numbers[k, KEPT, position]
        return as_step(rule(as_self(numbers[k * has_state, DRAFT]), at))

    @jitable
    def share(numbers: Floats, k: int) -> None:
        for position in range(first_writable, size):
            numbers[k, DRAFT, position] = numbers[0, DRAFT, position]

    @jitable
    def keep(numbers: Floats, k: int) -> None:
        for position in range(first_writable, size):
            numbers[k, KEPT, position] = numbers[k, DRAFT, position]

    @jitable
    def draft(numbers: Floats, k: int) -> Any:
        return as_tuple(numbers[k, DRAFT])

    @jitable
    def move(own: Any, feature: Floats) -> None:
        as_nothing(feature_rule(as_frozen(own), as_feature(feature)))

    return Rule(attributes, dict(per_feature), decide, share, keep, draft, feature_rule and move, rule)


@cache
def fields_used(rule: Rule, values: tuple[float, ...]) -> frozenset[str]:
    """Compile a user's rule alone, try it on many rounds, and return the fields of `Step` that it sets.

    Raises ParameterError if it does not compile. The loop still refuses a field that only a rare round sets.
    """
    try:
        probe = _prober(rule)
    except NumbaError as error:
        raise ParameterError(f"the rule cannot be compiled: {_cause(str(error))}") from None
    numbers = np.tile(np.array(values, float), (1, 2, 1))
    used = 0
    for margin, x_squared, t in itertools.product((-30.0, -0.3, 0.0, 0.4, 30.0), (0.01, 100.0), (1.0, 7.0, 1e9)):
        _require_variables_set(rule, values, Round(margin, x_squared, 1.0, x_squared, 1.0, t, t // 2))
        with suppress(Exception):  # a rule may assert what only real rounds have
            used |= probe(numbers, np.array([margin, x_squared, 4.0 * margin * margin / x_squared, t]))
    return frozenset(name for bit, name in enumerate(_STEP_FIELDS) if used >> bit & 1)


def _require_variables_set(rule: Rule, values: tuple[float, ...], at: Round) -> None:
    """Run the rule in Python, since compiled code reads a variable that was never set as zero."""
    code = rule.source.__code__
    named = [rule.source.__globals__.get(name) for name in code.co_names]
    has_own_variables = code.co_nlocals > code.co_argcount
    if not has_own_variables or "print" in code.co_names or any(hasattr(each, "py_func") for each in named):
        return  # Python would print, or compile the helper in each process
    numbers = dict(zip(rule.attributes.numbers, values, strict=True))
    try:
        with np.errstate(all="ignore"):
            rule.source(SimpleNamespace(**numbers, **dict(rule.attributes.functions)), at)
    except UnboundLocalError as error:
        raise ParameterError(f"at a margin of {at.margin:g}, the rule fails: {error}") from None
    except Exception:  # Python raises where compiled code gives inf, and the loop looks out for that
        return


def _prober(rule: Rule) -> Callable[[Floats, Floats], int]:
    decide = rule.decide
    draft = rule.draft
    move = rule.move or _move_nothing
    feature_room = stack_array(WEIGHT + 1 + len(rule.per_feature))

    def probe(numbers: Floats, given: Floats) -> int:
        margin, x_squared, w_squared, t = given[0], given[1], given[2], given[3]
        step = decide(numbers, 0, Round(margin, x_squared, w_squared, x_squared, 1.0, t, np.floor(t / 2.0), 0.0))
        if t < 0.0:  # never, but it must compile
            move(draft(numbers, 0), feature_room())
        return (step.keep != 1.0) + 2 * (step.limit != math.inf) + 4 * (step.precision != 0.0)

    floats = vector(np.float64, writable=True)
    return entry_point(probe, types.intp(floats.copy(ndim=3), floats), nogil=False)


@jitable
def _move_nothing(self: Any, feature: Any) -> None:
    pass


def _cause(message: str) -> str:
    """Return the heart of Numba's message, with advice where the cause is one of ours."""
    if found := re.search(rf"{UNWRITABLE} (\w+)", message):
        return (
            f"it sets {found[1]}; only `rule` may set an attribute of self, which the class declares as "
            f"`{found[1]} = onlinelin.state(0.0)`; `feature_rule` sets those of its feature, declared with "
            "`onlinelin.per_feature`"
        )
    if found := re.search(rf"{UNREADABLE} (\w+)", message):
        advice = f"use {_COUNTERS[found[1]]}" if found[1] in _COUNTERS else _HOW_TO_KEEP
        return f"it reads {found[1]}, which is neither a number fixed by the parameters nor declared state; {advice}"
    if NOT_NOTHING in message:
        return NOT_NOTHING
    if NOT_A_STEP in message or "unify return type" in message:
        return NOT_A_STEP
    innermost = message.rpartition("Failed in nopython mode pipeline")[2].partition("\n")[2] or message
    return " ".join(innermost.partition("During: ")[0].split())
