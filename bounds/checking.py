"""`check` and `margin`."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

import onlinelin as ol
from bounds import catalog
from bounds.geometry import problem as problems
from bounds.geometry.rows import Floats
from bounds.inputs import (
    GivenLabels,
    GivenLearner,
    GivenRows,
    Model,
    OnlineLearner,
    as_codes,
    as_importance,
    as_matrix,
    as_signs,
    is_one_vs_rest,
    new_learner,
)
from bounds.judge import judge, judge_breakdown
from bounds.libraries import Adapter
from bounds.recording import committees, mixed, rows, sentences
from bounds.recording.players import Breakdown
from bounds.recording.probing import takes_importance
from bounds.recording.run import Run
from bounds.recording.settings import RECORDER_SETTINGS, NotApplicable, Request
from bounds.report import Report
from bounds.result import Result
from bounds.theorem import GivenTheorem, Theorem
from onlinelin.features import Pipeline

_Ours = ol.Learner | ol.Committee | ol.StructuredPerceptron | mixed.Mixed | Adapter
_OBSERVERS = {
    "average": "no theorem limits the average's own mistakes; the others are about `model.base`",
    "vote": "the vote's guarantee holds only in expectation; the others are about `model.base`",
    "pocket": "the pocket has no finite-time bound; the others are about `model.base`",
}


def check(
    learner: GivenLearner,
    X: GivenRows,
    y: GivenLabels,
    epochs: int = 1,
    *,
    theorems: GivenTheorem | Iterable[GivenTheorem] | None = None,
    audit: bool = True,
    weight: ArrayLike | None = None,
    **settings: object,
) -> Report:
    """Run a fresh copy of a learner, and check theorems on every prefix of the stream.

    Args:
        learner: An onlinelin learner, or any object with `learn_one(x, y)` and `score_one(x)`, or its class.
        X: An array, a sparse matrix, a data frame or a list of dicts.
        y: The labels.
        epochs: Passes over the rows. They form one long stream.
        theorems: Names, or `Theorem`s of your own. For an onlinelin learner, the default is all that are about it.
        audit: Whether to check each round of the proofs too.
        weight: One importance weight, or one for each row.
        settings: What the theorems must know, such as `C`, `rate` or `ties`, in place of the learner's
            attributes and of what probing it finds. They are claims about the learner, and do not change it.
    """
    if not isinstance(epochs, int | np.integer) or epochs < 1:
        raise ol.ParameterError(f"epochs must be 1 or more, not {epochs!r}")
    chosen = None if theorems is None else catalog.look_up_all(theorems)
    if isinstance(y, Iterator):
        y = list(y)
    report = examine(learner, Request(X, y, weight, epochs, audit, settings), chosen)
    if isinstance(learner, Pipeline) and type(learner) is not Pipeline:  # its own name is shorter than its parts'
        report.learner = repr(learner)
    return report


def examine(given: GivenLearner, request: Request, chosen: Sequence[Theorem] | None) -> Report:
    """`check`, for theorems that are objects. With None, they are all that are about the learner."""
    require_known_settings(request.keywords, chosen or ())
    learner = new_learner(given)
    if isinstance(learner, Pipeline):  # the theorems are about the rows that its learner gets
        return examine(learner.learner, replace(request, X=learner.absorb(request.X)), chosen)
    if is_one_vs_rest(learner, request.y):
        return _examine_each_class(learner, request, chosen)

    title = repr(learner) if isinstance(learner, _Ours) else type(learner).__name__
    n = len(cast(Sized, request.y))
    if (as_importance(request.weight, n) != 1).any() and not takes_importance(learner):
        raise ol.InputError(f"{title} takes no importance weights")
    remarks = []
    if chosen is None:
        if not (isinstance(learner, _Ours) and _is_built_in(learner)):
            raise ol.ParameterError(f'name the theorems that {title} should keep, as in theorems="novikoff"')
        chosen = about(learner)
        remarks = _parts_without_theorems(learner, chosen)

    n_rounds = request.epochs * n
    recording = replace(
        request,
        keywords=with_implied(request.keywords, learner, chosen),
        audit=request.audit and any(theorem.reads_weights for theorem in chosen),
        has_additive_steps=all(theorem.has_additive_steps for theorem in chosen),
    )
    with np.errstate(all="ignore"):
        try:
            run = record(given, recording)
        except NotApplicable as obstacle:
            results = [Result(theorem.name, "not-applicable", str(obstacle)) for theorem in chosen]
            return Report(title, n_rounds, results + remarks, can_be_audited=not isinstance(obstacle, rows.CannotAudit))
        except Breakdown as breakdown:
            return Report(title, n_rounds, [judge_breakdown(theorem, breakdown) for theorem in chosen] + remarks)
        results = [replace(judge(theorem, run, request.audit), inequality=theorem.inequality) for theorem in chosen]
    return Report(title, run.n_rounds, results + remarks, run.notes, run.ties)


def record(given: GivenLearner, request: Request) -> Run:
    """Train a fresh copy of a learner, or of the running learner behind an averaged one, and return the record."""
    learner = new_learner(given)
    if isinstance(learner, mixed.Mixed):
        return mixed.record(learner, request)
    if isinstance(learner, ol.StructuredPerceptron):
        return sentences.record(learner.base, request)
    if isinstance(learner, ol.Committee):
        return committees.record(learner, request)
    return rows.record(partial(_untrained, learner.base if isinstance(learner, ol.Learner) else given), request)


def _untrained(given: GivenLearner, seed: int | None = None) -> OnlineLearner:
    if seed is None:
        return cast(OnlineLearner, new_learner(given))
    if isinstance(given, ol.Multiclass):
        return given.fresh(learner=_untrained(given.learner, seed))
    if isinstance(given, ol.Learner) and "seed" in given.parameters:
        return given.fresh(seed=seed)
    if callable(given) and "seed" in inspect.signature(given).parameters:
        return cast(OnlineLearner, new_learner(partial(given, seed=seed)))  # type: ignore[call-arg]
    raise NotApplicable("it holds in expectation over seeds, so it needs a class or a function that takes seed=")


def with_implied(keywords: Mapping[str, object], learner: Model, chosen: Sequence[Theorem]) -> Mapping[str, object]:
    """The keywords, with regression=True for a learner of unknown kind if the theorems are only about regressors."""
    if isinstance(learner, ol.Model | Adapter) or {theorem.kinds for theorem in chosen} != {("regression",)}:
        return keywords
    return {"regression": True, **keywords}


def require_known_settings(keywords: Mapping[str, object], chosen: Iterable[Theorem]) -> None:
    """Refuse a keyword that nothing would read, since it was most likely meant for the learner."""
    known = set(RECORDER_SETTINGS)
    for theorem in (*catalog.theorems().values(), *chosen):
        known.update(theorem.settings)
    for name in keywords:
        if name not in known:
            listed = ", ".join(sorted(known, key=str.lower))
            raise ol.ParameterError(
                f"no theorem reads {name}=, and keywords do not reach the learner; they are: {listed}"
            )


def about(learner: _Ours | Pipeline) -> list[Theorem]:
    """The theorems about an onlinelin learner."""
    if isinstance(learner, Pipeline):
        return about(cast(_Ours, learner.learner))
    running = learner.base
    found = [theorem for theorem in catalog.theorems().values() if theorem.is_about(_rule_of(running))]
    if isinstance(running, ol.Multiclass):
        return [theorem for theorem in found if "multiclass" in theorem.kinds]
    return found


def _rule_of(learner: Model) -> Model:
    if isinstance(learner, Adapter):
        return learner.rule or learner
    return learner.learner if isinstance(learner, ol.Multiclass | ol.OneVsRest) else learner


def _is_built_in(learner: Model) -> bool:
    rule = learner.learner if isinstance(learner, mixed.Mixed) else _rule_of(learner)
    return type(rule).__module__.startswith("onlinelin.") or (isinstance(rule, Adapter) and rule.is_known)


def _parts_without_theorems(learner: _Ours, chosen: Sequence[Theorem]) -> list[Result]:
    """Why a part of this learner, or all of it, has no theorem."""
    running = learner.base
    if not chosen:
        return [Result("none", "not-applicable", f"no theorem here is about {running!r}")]
    if running is learner:
        return []
    name = "average"
    if isinstance(_rule_of(learner), ol.VotedPerceptron):
        name = "vote"
    elif isinstance(_rule_of(learner), ol.PocketPerceptron):
        name = "pocket"
    return [Result(name, "not-applicable", _OBSERVERS[name])]


def _examine_each_class(learner: ol.OneVsRest | Adapter, request: Request, chosen: Sequence[Theorem] | None) -> Report:
    X = as_matrix(request.X)
    codes, classes = as_codes(request.y, X.shape[0], learner.classes)
    binary = learner.learner.fresh(classes=None)
    results = []
    notes: dict[str, None] = {}
    for code, label in enumerate(classes):
        report = examine(binary, replace(request, X=X, y=np.where(codes == code, 1, -1)), chosen)
        results += [replace(result, theorem=f"{name}[{label}]", label=str(label)) for name, result in report.items()]
        notes.update(dict.fromkeys(report.notes))
    return Report(repr(learner), len(codes) * request.epochs, results, list(notes), report.ties)


class Margin(NamedTuple):
    """The hard margin of two classes, with the separator that has it."""

    gamma: float
    """The geometric margin of `u`, measured on the data: the best is at least this."""
    radius: float
    """The largest ‖x‖, with the constant feature if there is an intercept."""
    u: Floats
    """A separator with y·u·x ≥ 1, and so with ‖u‖ = 1/gamma. An intercept is its last entry."""


def margin(X: GivenRows, y: GivenLabels, fit_intercept: bool = True) -> Margin | None:
    """The hard margin of two classes, or None if no separator is found, which does not prove that there is none.

    An intercept is a constant feature 1, so it counts in ‖u‖ and in the radius, as the theorems need.
    """
    matrix = as_matrix(X)
    problem = problems.binary(matrix, as_signs(y, matrix.shape[0]), float(fit_intercept))
    u = problem.separator
    if u is None:
        return None
    return Margin(float(1 / np.linalg.norm(u)), problem.radius, u)
