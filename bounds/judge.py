"""The one procedure that gives a verdict on any theorem."""

from collections.abc import Iterable, Iterator

import numpy as np

from bounds.geometry.rows import Floats
from bounds.recording.players import Breakdown
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.result import ProofFailure, Result, Verdict
from bounds.theorem import ProofStep, Sides, Theorem

SCORES_FOLLOW_WEIGHTS = "the learner's margin is that of its weights"
_COUNTS = ("mistakes", "updates")


def judge(theorem: Theorem, run: Run) -> Result:
    """Check the bound on every prefix of a run, and each step of its proof on every audited round."""
    try:
        _require_covered(theorem, run)
        if misscored := _misscored(run):
            audited_rounds = run.weights.n_rounds
            return Result(
                theorem.name, "violated", str(misscored), theorem.observed,
                audited_rounds=audited_rounds, proof_failure=misscored,
            )  # fmt: skip
        theorem.require_start(run)
        u = theorem.comparator(run)
        sides = theorem.sides(run, u)
        if run.path:
            failure, audited_rounds = _audit(run.audited, _steps(theorem, run.audited, u))
        else:
            failure = _audit(run, theorem.audit_scores(run, u))[0]
            audited_rounds = 0
    except NotApplicable as obstacle:
        return Result(theorem.name, "not-applicable", str(obstacle), theorem.observed)
    return _result(theorem, run, u, sides, failure, audited_rounds)


def judge_breakdown(theorem: Theorem, breakdown: Breakdown) -> Result:
    """A learner whose arithmetic fails has no bound, unless any rule's floats might have given way there."""
    account = f"at round {breakdown.round}, {breakdown.cause}"
    is_excused = breakdown.is_near_overflow or (theorem.may_overflow and not breakdown.is_on_zero_row)
    if is_excused:
        return Result(theorem.name, "not-applicable", f"the arithmetic overflows: {account}", theorem.observed)
    reason = f"the bound is broken: {account}"
    return Result(theorem.name, "violated", reason, theorem.observed, broken_at=breakdown.round)


def _require_covered(theorem: Theorem, run: Run) -> None:
    if run.kind not in theorem.kinds:
        raise NotApplicable(f"it is not stated for {run.kind} learners")
    if run.settings.flag("budget"):
        raise NotApplicable("a budget evicts at random, and its guarantee holds only in expectation")
    if run.is_weighted and not theorem.covers_importance:
        raise NotApplicable("it is not stated for importance weights")
    if run.path and run.settings.has("kernel") and not theorem.has_additive_steps:
        raise NotApplicable("its rule cannot be audited under a kernel; pass audit=False to check the bound alone")


def _misscored(run: Run) -> ProofFailure | None:
    """Every proof takes the score to be w·x. Without this check, weights and scores could each tell their own tale."""
    t = run.first_misscored_round if run.path else None
    if t is None:
        return None
    return ProofFailure(t + 1, SCORES_FOLLOW_WEIGHTS, float(run.margins[t]), float(run.implied_margins[t]), True)


def _steps(theorem: Theorem, run: Run, u: Floats) -> Iterator[ProofStep]:
    is_weightless = run.importance == 0
    if is_weightless.any():
        path = run.weights
        distances = np.append(0.0, np.linalg.norm(np.diff(path.states, axis=0), axis=1))
        moves = path.moved * distances[path.at[1:]]
        yield ProofStep(
            "‖w′ − w‖ = 0 on a round of weight 0", moves, 0.0, np.sqrt(path.squares[0]), is_weightless, True
        )
    yield from theorem.audit(run, u)


def _audit(run: Run, steps: Iterable[ProofStep]) -> tuple[ProofFailure | None, int]:
    """The earliest failure, and how many rounds were audited before any step's own arithmetic overflowed."""
    failures = []
    audited_rounds = run.n_rounds
    for step in steps:
        left = np.broadcast_to(step.left, run.n_rounds)
        right = np.broadcast_to(step.right, run.n_rounds)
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
    theorem: Theorem, run: Run, u: Floats, sides: Sides, failure: ProofFailure | None, audited_rounds: int
) -> Result:
    observed = np.broadcast_to(sides.observed, run.n_rounds)
    bound = np.broadcast_to(np.where(np.isnan(sides.bound), np.inf, sides.bound), run.n_rounds)
    slack = run.tolerance * (np.abs(bound) + sides.scale) + 1e-9
    broken = np.flatnonzero(observed > bound + slack)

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

    is_attained = u.any() and observed[-1] >= bound[-1] - slack[-1]  # at u = 0, erring every time attains it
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

    return Result(
        theorem.name,
        verdict,
        "; ".join(reasons),
        quantity=theorem.observed,
        observed=observed[shown_round].item(),
        bound=float(bound[shown_round]),
        comparator=theorem.published(run, u),
        observed_by_round=observed,
        bound_by_round=bound,
        audited_rounds=audited_rounds,
        broken_at=broken_at,
        proof_failure=failure,
    )
