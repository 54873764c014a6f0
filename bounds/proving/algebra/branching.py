"""Run a function once for each way in which its comparisons can go."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TypeVar

from bounds.proving.algebra.terms import FALSE, TRUE, Term, Unsupported, require_supported

T = TypeVar("T")
Conditions = tuple[Term, ...]

MAX_PATHS = 200
MAX_CHOICES = 40
"""On one path."""

_chooser: ContextVar[Callable[[Term], bool]] = ContextVar("chooser")


def choose(condition: Term) -> bool:
    """Whether a condition holds on the path that is being run."""
    if condition in (TRUE, FALSE):
        return condition is TRUE
    require_supported(condition)
    return _chooser.get()(condition)


def follow(function: Callable[[], T], chooser: Callable[[Term], bool]) -> T:
    """Run it once, with `chooser` answering each comparison."""
    token = _chooser.set(chooser)
    try:
        return function()
    finally:
        _chooser.reset(token)


def paths(function: Callable[[], T], is_possible: Callable[[Conditions], bool]) -> Iterator[tuple[Conditions, T]]:
    """The conditions and the result of each path. Between them they cover all that `is_possible` does not rule out.

    The function must do the same each time that it gets the same answers.
    """
    waiting: list[Conditions] = [()]
    taken: list[Term] = []

    def chooser(condition: Term) -> bool:
        if condition in taken or ~condition in taken:
            return condition in taken
        if not is_possible((*taken, condition)):
            return False
        if is_possible((*taken, ~condition)):
            waiting.append((*taken, ~condition))
            taken.append(condition)
        return True

    def limited(condition: Term) -> bool:
        if len(taken) > MAX_CHOICES:
            raise Unsupported(f"a path makes more than {MAX_CHOICES} choices, as a loop with no fixed end does")
        return chooser(condition)

    for _ in range(MAX_PATHS):
        taken[:] = waiting.pop()
        result = follow(function, limited)
        yield tuple(taken), result
        if not waiting:
            return
    raise Unsupported(f"there are more than {MAX_PATHS} paths")
