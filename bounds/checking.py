"""`check` and `margin`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import onlinelin as ol
from bounds.geometry import problem as problems
from bounds.geometry.solvers import Floats
from bounds.inputs import as_codes, as_matrix, as_signs, new_learner
from bounds.recording.play import play
from bounds.recording.run import NotApplicable
from bounds.report import Report, Result
from bounds.theorem import Theorem, look_up
from bounds.theorem import theorems as all_theorems
from bounds.theorems import collins, mixing
from onlinelin.features import Pipeline

_OBSERVERS = {
    "average": "no theorem limits the average's own mistakes; the others are about `model.base`",
    "vote": "the vote's guarantee holds only in expectation; the others are about `model.base`",
    "pocket": "the pocket has no finite-time bound; the others are about `model.base`",
}


def check(
    learner: Any, X: Any, y: Any, epochs: int = 1, *, theorems: str | Iterable[str] | None = None,
    audit: bool = True, **settings: Any,
) -> Report:  # fmt: skip
    """Run a fresh copy of a learner, and check theorems on every prefix of the stream.

    Args:
        learner: An onlinelin learner, or any object with `learn_one(x, y)` and `score_one(x)`, or its class.
        X: An array, a sparse matrix, a data frame or a list of dicts.
        y: The labels.
        epochs: Passes over the rows. They form one long stream.
        theorems: Names. For an onlinelin learner, the default is all that are about it.
        audit: Whether to check each round of the proofs too, if the learner shows its `weights`.
        settings: What the theorems must know, such as `fit_intercept`, `C` or `rate`, in place of the
            learner's attributes. They are claims about the learner, and do not change it.
    """
    if not isinstance(epochs, int | np.integer) or epochs < 1:
        raise ol.ParameterError(f"epochs must be 1 or more, not {epochs!r}")
    learner = new_learner(learner)
    if isinstance(learner, Pipeline):  # the theorems are about the rows that its learner gets
        learner, X = learner.learner, learner.absorb(X)
    if isinstance(learner, ol.OneVsRest):
        return _check_each_class(learner, X, y, epochs, theorems=theorems, audit=audit, **settings)
    is_ours = isinstance(learner, ol.Learner | ol.StructuredPerceptron | mixing.Mixed)
    title, running = (repr(learner), learner.base) if is_ours else (type(learner).__name__, learner)
    if theorems is None and not (is_ours and _is_built_in(learner)):
        raise ol.ParameterError(f'name the theorems that {title} should keep, as in theorems="novikoff"')
    names = [theorems] if isinstance(theorems, str) else theorems
    chosen = about(running) if names is None else [look_up(name) for name in names]
    notes = _notes(learner, running, chosen) if names is None else []
    player = {ol.StructuredPerceptron: collins.play, mixing.Mixed: mixing.play}.get(type(running), play)
    try:
        run = player(running, X, y, epochs, settings, audit and bool(chosen))
    except NotApplicable as obstacle:
        results = [Result(theorem.name, "not-applicable", str(obstacle)) for theorem in chosen]
        return Report(title, len(y) * epochs, results + notes)
    return Report(title, run.n_rounds, [theorem.judge(run) for theorem in chosen] + notes)


def about(learner: Any) -> list[Theorem]:
    """The theorems about an onlinelin learner."""
    running = learner.base
    rule = running.learner if isinstance(running, ol.Multiclass | ol.OneVsRest) else running
    kind = "multiclass" if isinstance(running, ol.Multiclass) else None
    return [t for t in all_theorems().values() if t.is_about(rule) and kind in (None, *t.kinds)]


def _is_built_in(learner: Any) -> bool:
    return type(getattr(learner, "learner", learner)).__module__.startswith("onlinelin.")


def _notes(learner: Any, running: Any, chosen: list[Theorem]) -> list[Result]:
    """Why a part of this learner, or all of it, has no theorem."""
    rule = getattr(learner, "learner", learner)
    if not chosen:
        return [Result("none", "not-applicable", f"no mistake bound for {running!r} can be checked on a single run")]
    if running is learner:
        return []
    name = {ol.VotedPerceptron: "vote", ol.PocketPerceptron: "pocket"}.get(type(rule), "average")
    return [Result(name, "not-applicable", _OBSERVERS[name])]


def _check_each_class(learner: ol.OneVsRest, X: Any, y: Any, epochs: int, **options: Any) -> Report:
    X = as_matrix(X)
    codes, classes = as_codes(y, X.shape[0], learner.classes)
    binary = learner.learner.fresh(classes=None)
    results = [
        replace(result, theorem=f"{name}[{label}]")
        for code, label in enumerate(classes)
        for name, result in check(binary, X, np.where(codes == code, 1, -1), epochs, **options).items()
    ]
    return Report(repr(learner), len(codes) * epochs, results)


class Margin(NamedTuple):
    gamma: float
    """The geometric margin of `u`, measured on the data: the best is at least this."""
    radius: float
    """The largest ‖x‖, with the constant feature if there is an intercept."""
    u: Floats
    """A separator with y·u·x ≥ 1, and so with ‖u‖ = 1/gamma. An intercept is its last entry."""


def margin(X: Any, y: Any, fit_intercept: bool = True) -> Margin | None:
    """The hard margin of two classes, or None if no separator is found, which does not prove that there is none.

    An intercept is a constant feature 1, so it counts in ‖u‖ and in the radius, as the theorems need.
    """
    X = as_matrix(X)
    problem = problems.binary(X, as_signs(y, X.shape[0]), fit_intercept)
    u = problem.separator
    return None if u is None else Margin(float(1 / np.linalg.norm(u)), problem.radius, u)
