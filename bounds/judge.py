"""The one procedure that gives a verdict on any theorem."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

import numpy as np

import onlinelin as ol
from bounds import expectation
from bounds.geometry.moving import Moving
from bounds.geometry.rows import Flags, Floats
from bounds.recording.players import Breakdown
from bounds.recording.rows import Stopped
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable, Settings
from bounds.result import ProofFailure, Result, Verdict
from bounds.theorem import ProofStep, Sides, Theorem

SCORES_FOLLOW_WEIGHTS = "the learner's margin is that of its weights"
_COUNTS = ("mistakes", "updates")
_TAME = 1e50


class _Standing(NamedTuple):
    """A bound on each prefix."""

    observed: Floats
    bound: Floats
    slack: Floats
    is_broken: Flags
    n_seeds: int = 0
    """How many runs `observed` is the mean of, for a bound in expectation."""


def judge(theorem: Theorem, run: Run, audit: bool = True) -> Result:
    """Check the bound on every prefix of a run, and each step of its proof on every audited round."""
    try:
        _require_covered(theorem, run)
        u = theorem.comparator(run)
        _require_fitting(theorem, run, u)
        if misscored := _misscored(theorem, run):
            audited_rounds = run.weights.n_rounds
            return Result(
                theorem.name, "violated", str(misscored), theorem.observed,
                audited_rounds=audited_rounds, proof_failure=misscored,
            )  # fmt: skip
        theorem.require_start(run)
        standing = _standing_in_expectation(theorem, run, u) if theorem.seeds else _standing(theorem, run, u)
        if theorem.reads_weights and run.path:
            failure, audited_rounds = _audit(run.audited, _steps(theorem, run.audited, u))
        elif audit and theorem.has_audit and not theorem.reads_weights:
            failure, audited_rounds = _audit(run, _vetted(theorem, run, theorem.audit(run, u)))
        else:
            failure = _audit(run, _vetted(theorem, run, theorem.audit_scores(run, u)))[0]
            audited_rounds = 0
    except NotApplicable as obstacle:
        return Result(theorem.name, "not-applicable", str(obstacle), theorem.observed)
    except Breakdown as breakdown:  # of a run that the theorem asked for
        return judge_breakdown(theorem, breakdown)
    return _result(theorem, run, u, standing, failure, audited_rounds)


def judge_breakdown(theorem: Theorem, breakdown: Breakdown) -> Result:
    """A learner whose arithmetic fails has no bound, unless any rule's floats might have given way there."""
    if isinstance(breakdown, Stopped):
        try:
            _require_options_covered(theorem, breakdown.settings)
            theorem.require_stream(breakdown.problem, breakdown.settings)
        except NotApplicable as obstacle:
            return Result(theorem.name, "not-applicable", str(obstacle), theorem.observed)
    account = f"at round {breakdown.round}, {breakdown.cause}"
    is_excused = breakdown.is_near_overflow or (theorem.may_overflow and not breakdown.is_on_zero_row)
    if is_excused:
        return Result(theorem.name, "not-applicable", f"the arithmetic overflows: {account}", theorem.observed)
    reason = f"the bound is broken: {account}"
    return Result(theorem.name, "violated", reason, theorem.observed, broken_at=breakdown.round)


def _require_covered(theorem: Theorem, run: Run) -> None:
    if run.kind not in theorem.kinds:
        raise NotApplicable(f"it is not stated for {run.kind} learners")
    _require_options_covered(theorem, run.settings)
    if run.is_weighted and not theorem.covers_importance:
        raise NotApplicable("it is not stated for importance weights")
    theorem.require_stream(run.problem, run.settings)


def _require_options_covered(theorem: Theorem, settings: Settings) -> None:
    """An option that changes the rule is covered only by a theorem that reads it."""
    if settings.flag("budget") and "budget" not in theorem.settings:
        raise NotApplicable("it is not stated for a learner with a budget")
    is_about_descent = "schedule" in theorem.settings  # elsewhere, a radius may mean anything
    if is_about_descent and "radius" not in theorem.settings and settings.flag("radius"):
        raise NotApplicable("its proof does not include the projection onto a radius")


def _require_fitting(theorem: Theorem, run: Run, u: Floats | Moving) -> None:
    if isinstance(u, Moving) and (len(u.at) != run.n_rounds or u.vectors.shape[1:] != (run.problem.width,)):
        raise ol.ParameterError(
            f"the comparator of {theorem.name} must have a vector of {run.problem.width:,} weights for each of "
            f"{run.n_rounds:,} rounds, but is {u!r}, in an array of shape {u.vectors.shape}"
        )


def _by_round(values: Floats | Flags | float, run: Run, what: str) -> Floats:
    if np.shape(values) not in ((), (run.n_rounds,)):
        raise ol.ParameterError(
            f"{what} must be one number, or one for each of the {run.n_rounds:,} rounds, "
            f"but has shape {np.shape(values)}"
        )
    return np.broadcast_to(values, run.n_rounds)


def _standing(theorem: Theorem, run: Run, u: Floats | Moving) -> _Standing:
    sides = theorem.sides(run, u)
    if not isinstance(sides, Sides):
        raise ol.ParameterError(f"sides of {theorem.name} must return bounds.Sides(observed, bound)")
    _require_no_nan(theorem, run, sides.bound, "the bound")
    observed = _by_round(sides.observed, run, f"what {theorem.name} observes")
    bound = _by_round(np.where(np.isnan(sides.bound), np.inf, sides.bound), run, f"the bound of {theorem.name}")
    if not np.ndim(sides.observed):  # nothing is claimed before the end
        bound = np.append(np.full(run.n_rounds - 1, np.inf), bound[-1])
    if np.isnan(observed).any():
        raise NotApplicable(f"what it observes is not a number at round {np.isnan(observed).argmax() + 1}")
    slack = run.tolerance * (np.abs(bound) + _by_round(sides.scale, run, f"the scale of {theorem.name}")) + 1e-9
    slack = np.where(np.isfinite(bound), slack, 0.0)
    return _Standing(observed, bound, slack, observed > bound + slack)


def _standing_in_expectation(theorem: Theorem, run: Run, u: Floats | Moving) -> _Standing:
    """The seeds start at 1, so that the runs are not the one that u may have been fitted to."""
    first = _standing(theorem, run, u)

    def sample(seed: int) -> Floats:
        found = _standing(theorem, theorem.rerun(run, seed), u)
        if (found.observed < 0).any() or not np.allclose(found.bound, first.bound, rtol=run.tolerance, atol=0):
            raise ol.ParameterError(
                f"{theorem.name} holds in expectation, so what it observes must not be negative, and its bound must "
                "be the same for every seed"
            )
        return found.observed

    estimate = expectation.estimate(map(sample, range(1, theorem.seeds + 1)), first.bound + first.slack, theorem.seeds)
    is_broken = estimate.is_refuted & (estimate.mean > first.bound + first.slack)
    return _Standing(estimate.mean, first.bound, first.slack, is_broken, estimate.n_seeds)


def _misscored(theorem: Theorem, run: Run) -> ProofFailure | None:
    """A proof about weights takes the score to be w·x. Without this check, each could tell its own tale."""
    t = run.first_misscored_round if theorem.reads_weights and run.path else None
    if t is None:
        return None
    learner = run.settings.learner
    is_built_in = isinstance(learner, ol.Learner) and type(learner).__module__.startswith("onlinelin.")
    if is_built_in and not theorem.is_about(cast(ol.Learner, learner)):
        raise NotApplicable(f"its proof takes the score to be w·x, and that of {learner!r} is not")
    return ProofFailure(t + 1, SCORES_FOLLOW_WEIGHTS, float(run.margins[t]), float(run.implied_margins[t]), True)


def _steps(theorem: Theorem, run: Run, u: Floats | Moving) -> Iterator[ProofStep]:
    is_weightless = run.importance == 0
    if is_weightless.any():
        path = run.weights
        yield ProofStep(
            "‖w′ − w‖ = 0 on a round of weight 0", path.distances, 0.0, np.sqrt(path.squares[0]), is_weightless, True
        )
    yield from _vetted(theorem, run, theorem.audit(run, u))


def _vetted(theorem: Theorem, run: Run, steps: object) -> Iterator[ProofStep]:
    if isinstance(steps, ProofStep) or not isinstance(steps, Iterable):
        raise ol.ParameterError(f"audit of {theorem.name} must yield each bounds.ProofStep")
    for step in steps:
        if not isinstance(step, ProofStep):
            raise ol.ParameterError(f"audit of {theorem.name} must yield each bounds.ProofStep, not {step!r:.60}")
        for side in (step.left, step.right, step.scale):
            _require_no_nan(theorem, run, side, f"the step {step.name!r}", step.where)
        yield step


def _require_no_nan(theorem: Theorem, run: Run, values: Floats | float, what: str, where: Flags | bool = True) -> None:
    """A NaN would pass for an overflow, which ends the audit. In a user's theorem on tame numbers, it is a slip."""
    if type(theorem).__module__.startswith("bounds.") or not np.abs(run.margins).max() < _TAME:
        return
    is_nan = _by_round(np.isnan(values), run, what).astype(bool) & where
    if is_nan.any():
        cause = f"{what} of {theorem.name} is NaN at round {is_nan.argmax() + 1}"
        raise ol.ParameterError(f"{cause}; it may take the root of a negative number, or divide 0 by 0")


def _audit(run: Run, steps: Iterable[ProofStep]) -> tuple[ProofFailure | None, int]:
    """The earliest failure, and how many rounds were audited before any step's own arithmetic overflowed."""
    failures = []
    audited_rounds = run.n_rounds
    for step in steps:
        left = _by_round(step.left, run, f"the left side of {step.name!r}")
        right = _by_round(step.right, run, f"the right side of {step.name!r}")
        excess = np.abs(left - right) if step.is_identity else left - right
        allowance = run.tolerance * (step.scale + np.abs(left) + np.abs(right))
        undecided = np.flatnonzero(step.where & ~np.isfinite(excess + allowance))
        audited_rounds = int(undecided.min(initial=audited_rounds))
        failed = np.flatnonzero(step.where & (excess > allowance))
        if len(failed):
            t = int(failed[0])
            failures.append(ProofFailure(t + 1, step.name, float(left[t]), float(right[t]), step.is_identity))
    return min(failures, key=lambda failure: failure.round, default=None), audited_rounds


def _result(
    theorem: Theorem,
    run: Run,
    u: Floats | Moving,
    standing: _Standing,
    failure: ProofFailure | None,
    audited_rounds: int,
) -> Result:
    observed, bound, slack, is_broken, n_seeds = standing
    broken = np.flatnonzero(is_broken)

    reasons = []
    shown_round = -1
    broken_at = None
    if len(broken):
        t = int(broken[0])
        broken_at = t + 1
        shown_round = broken[np.argmax((observed - bound)[broken])]
        reasons.append(
            f"the bound is broken at round {broken_at}: {theorem.observed} {observed[t]:.10g} > {bound[t]:.10g}"
        )
    if failure:
        reasons.append(str(failure))

    is_zero = not np.any(u.vectors if isinstance(u, Moving) else u)  # at which erring every time attains the bound
    is_attained = not is_zero and observed[-1] >= bound[-1] - slack[-1]
    allows_every_round = theorem.observed in _COUNTS and bound[-1] >= run.importance.sum()
    verdict: Verdict = "holds"
    if reasons:
        verdict = "violated"
    elif allows_every_round and not is_attained:
        verdict = "vacuous"
        reasons.append(f"the bound allows all {run.n_rounds:,} rounds")
    elif bound[-1] == np.inf:
        verdict = "vacuous"
        reasons.append("the bound overflows")
    if n_seeds:
        reasons.append(f"what is observed is the mean of {n_seeds:,} seeded runs")

    return Result(
        theorem.name,
        verdict,
        "; ".join(reasons),
        quantity=theorem.observed,
        observed=observed[shown_round].item(),
        bound=float(bound[shown_round]),
        comparator=theorem.published(run, u),
        comparator_at=u.at if isinstance(u, Moving) else None,
        observed_by_round=observed,
        bound_by_round=bound,
        audited_rounds=audited_rounds,
        broken_at=broken_at,
        proof_failure=failure,
    )
