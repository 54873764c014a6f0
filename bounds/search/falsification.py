"""Hunt for a stream on which a learner breaks a theorem, and shrink it until it can be read."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import onlinelin as ol
from bounds.checking import check
from bounds.inputs import new_learner
from bounds.report import Result
from bounds.search import families
from bounds.theorem import look_up

_SHRINK_TRIES = 600
_MIXING_EPOCHS = 5


@dataclass(frozen=True, eq=False)
class Counterexample:
    """A small stream that breaks a bound or a step of its proof. Printing it gives code that replays it."""

    X: Any
    y: Any
    result: Result = field(repr=False)
    code: str

    @property
    def reason(self) -> str:
        return self.result.reason

    def __repr__(self) -> str:
        return f"# {self.result.theorem}: {self.reason}\n{self.code}"


def trials(
    learner: Any, theorem: str, seed: int, streams: int, scales: Sequence[float], settings: Mapping[str, Any]
) -> Iterator[Any]:
    """(X, y, the result) for each stream of the search."""
    inputs = look_up(theorem).inputs
    for X, y in families.candidates(lambda: new_learner(learner), inputs, settings, seed, streams, scales):
        if (result := _judge(learner, theorem, X, y, settings)) is not None:
            yield X, y, result


def falsify(
    learner: Any, theorem: str, seed: int = 0, *, streams: int = 300, scales: Sequence[float] = families.SCALES,
    **settings: Any,
) -> Counterexample | None:  # fmt: skip
    """Search tight, adaptive and random streams for a violation, and return it shrunk; or None.

    Args:
        learner: A class or function that makes a fresh learner with `learn_one(x, y)` and `score_one(x)`.
            If the learner also has `weights`, each round of the proof is audited, which finds far more.
        theorem: Its name picks the rule to audit.
        seed: The same seed gives the same search.
        streams: How many to try.
        scales: The sizes of the rows, taken in turn.
        settings: As for `check`.

    Raises ParameterError if the theorem applied to none of the streams, so that it cannot pass on nothing.
    """
    obstacle, applied = "no stream was tried", False
    for X, y, result in trials(learner, theorem, seed, streams, scales, settings):
        if result.verdict == "violated":
            return _counterexample(learner, theorem, X, y, settings)
        applied |= result.verdict == "holds"
        obstacle = result.reason
    if not applied:
        raise ol.ParameterError(f"{theorem} could not be checked on any stream: {obstacle}")
    return None


def assert_holds(learner: Any, theorem: str, seed: int = 0, **options: Any) -> None:
    """For a test suite: raise AssertionError, with code to paste, if `falsify` finds a counterexample."""
    __tracebackhide__ = True
    if (found := falsify(learner, theorem, seed, **options)) is not None:
        raise AssertionError(f"{_source(learner)} does not keep {theorem}:\n\n{found}")


def _judge(learner: Any, theorem: str, X: Any, y: Any, settings: Mapping[str, Any]) -> Result | None:
    """The gravest result, or None if the learner stopped rather than overflow."""
    try:
        results = check(learner, X, y, _epochs(theorem), theorems=theorem, **settings).values()
    except ol.DivergenceError:
        return None
    return min(results, key=lambda result: ("violated", "holds", "vacuous", "not-applicable").index(result.verdict))


def _epochs(theorem: str) -> int:
    return _MIXING_EPOCHS if theorem == "mixing" else 1


def _counterexample(learner: Any, theorem: str, X: Any, y: Any, settings: Mapping[str, Any]) -> Counterexample:
    def fails(X: Any, y: Any) -> bool:
        try:
            result = _judge(learner, theorem, X, y, settings)
        except ol.InputError:  # shrinking went too far, as to one class or another width
            return False
        return result is not None and result.verdict == "violated"

    is_fixed = settings.get("n_features") or getattr(new_learner(learner), "n_features", None)
    X, y = _shrink(X, y, fails, keep_width=bool(is_fixed))
    rows, labels = (a.tolist() if isinstance(a, np.ndarray) else a for a in (X, y))
    result = _judge(learner, theorem, rows, labels, settings)
    if result is None or result.verdict != "violated":
        raise RuntimeError(f"{_source(learner)} broke {theorem}, but not again on the same stream; seed its randomness")
    options = {
        **({"epochs": _epochs(theorem)} if _epochs(theorem) > 1 else {}),
        "theorems": theorem,
        **settings,
    }
    call = ", ".join([_source(learner), "X", "y", *(f"{name}={value!r}" for name, value in options.items())])
    return Counterexample(
        X, y, result, f"X = {rows!r}\ny = {labels!r}\nreport = bounds.check({call})\nassert report.ok, report"
    )


def _source(learner: Any) -> str:
    if hasattr(learner, "fresh") and not isinstance(learner, type):
        return repr(learner)
    name = getattr(learner, "__name__", "")
    return name if name.isidentifier() else "make_learner"


def _shrink(X: Any, y: Any, fails: Callable[[Any, Any], bool], keep_width: bool) -> tuple[Any, Any]:
    """Take the first simpler stream that still fails, and begin again, until none does."""
    tries = 0
    while True:
        for rows, labels in _simpler(X, y, keep_width):
            if (tries := tries + 1) > _SHRINK_TRIES:
                return X, y
            if (isinstance(rows, list) or rows.any(axis=1).all()) and fails(rows, labels):
                X, y = rows, labels
                break
        else:
            return X, y


def _simpler(X: Any, y: Any, keep_width: bool) -> Iterator[tuple[Any, Any]]:
    for kept in _without_blocks(len(y)):
        yield ([X[i] for i in kept], [y[i] for i in kept]) if isinstance(X, list) else (X[kept], y[kept])
    if isinstance(X, list):
        return
    for kept in _without_blocks(1 if keep_width else X.shape[1]):
        yield X[:, kept], y
    for rounded in (np.sign(X), *(_to_digits(X, digits) for digits in (1, 2, 3, 5))):
        if (rounded == X).all():
            return
        yield rounded + 0.0, y


def _without_blocks(n: int) -> Iterator[Any]:
    """range(n) without each half, then each quarter, and so on; later blocks go first."""
    size = n // 2
    while size:
        for stop in range(n, 0, -size):
            yield np.r_[: max(stop - size, 0), stop:n]
        size //= 2


def _to_digits(X: Any, digits: int) -> Any:
    return np.array([float(f"{value:.{digits}g}") for value in X.ravel()]).reshape(X.shape)
