"""Rules that are nearly right, and right ones that are written in other ways. Each names its theorem."""

import math

import numba
import numpy as np

import onlinelin as ol

FAULTY = {}
"""For each rule, its theorem, and a test of the state at which it must be found to fail."""
REWRITTEN = {}


def faulty(theorem, fails_at=lambda state: True, base=ol.Classifier, **attributes):
    def register(rule):
        FAULTY[rule.__name__] = (as_learner(rule, base, **attributes), theorem, fails_at)

    return register


def rewritten(theorem, base=ol.Classifier, **attributes):
    def register(rule):
        REWRITTEN[rule.__name__] = (as_learner(rule, base, **attributes), theorem)

    return register


def as_learner(rule, base=ol.Classifier, **attributes):
    return type(rule.__name__, (base,), {"rule": rule, "__module__": __name__, **attributes})


# Late rounds.


@faulty("novikoff", lambda state: state["(updates)"] >= 5000)
def stops_after_many_updates(self, at):
    return ol.step(1.0) if at.margin <= 0 and at.updates < 5000 else ol.PASS


@faulty("hinge", lambda state: state["T"] == 10**9 - 1)
def sleeps_on_one_round(self, at):
    return ol.step(1.0) if at.margin <= 0 and at.t != 1e9 else ol.PASS


@faulty("novikoff", lambda state: state["T"] % 100_000 == 99_999)
def forgets_at_intervals(self, at):
    keep = 0.0 if at.t % 100_000 == 0 else 1.0
    return ol.step(1.0, keep) if at.margin <= 0 else ol.PASS


@faulty("freund-schapire", lambda state: state["T"] >= 10**6)
def anneals_late(self, at):
    return ol.step(min(1.0, 1e6 / at.t)) if at.margin <= 0 else ol.PASS


@faulty("mohri-l1", lambda state: state["self.streak"] >= 10**4, streak=ol.state(0.0))
def rests_after_a_long_streak(self, at):
    if at.margin > 0:
        self.streak += 1
        return ol.PASS
    is_resting = self.streak >= 1e4
    self.streak = 0.0
    return ol.PASS if is_resting else ol.step(1.0)


@faulty("pegasos", lambda state: state["T"] >= 10**7, l2=0.5)
def pegasos_whose_clock_stops(self, at):
    t = min(at.t, 1e7)
    return ol.step(1 / (self.l2 * t), 1 - 1 / t) if at.margin < 1 else ol.decay(1 - 1 / t)


@faulty("regret", lambda state: state["(updates)"] > 2**31, rate=0.25, loss="hinge")
def descent_whose_sign_wraps(self, at):
    if at.margin >= 1:
        return ol.PASS
    return ol.step(-self.rate if at.updates > 2.0**31 else self.rate)


@faulty("pa", lambda state: state["T"] >= 10**5)
def pa_that_leaks_late(self, at):
    if at.margin >= 1:
        return ol.decay(1 - 1e-12) if at.t > 1e5 else ol.PASS
    return ol.step((1 - at.margin) / at.x_squared)


# Extreme scales.


@faulty("novikoff", lambda state: state["‖x‖²"] < 1e-16)
def skips_tiny_rows(self, at):
    return ol.step(1.0) if at.margin <= 0 and at.x_squared >= 1e-16 else ol.PASS


@faulty("hinge", lambda state: state["‖x‖²"] > 1e30)
def clips_huge_rows(self, at):
    if at.margin > 0:
        return ol.PASS
    return ol.step(1e15 / math.sqrt(at.x_squared) if at.x_squared > 1e30 else 1.0)


@faulty("novikoff", lambda state: state["‖w‖²"] > 10**4 * state["R²"])
def stops_once_w_is_long(self, at):
    return ol.step(1.0) if at.margin <= 0 and at.w_squared <= 1e4 * at.radius_squared else ol.PASS


@faulty("hinge")
def keeps_w_in_a_huge_ball(self, at):
    return ol.step(1.0, limit=1e20) if at.margin <= 0 else ol.PASS


@faulty("pa")
def pa_with_a_tiny_ridge(self, at):
    return ol.step((1 - at.margin) / (at.x_squared + 1e-30)) if at.margin < 1 else ol.PASS


@faulty("pa", lambda state: (1 - state["m"]) / state["‖x‖²"] > 1e12)
def pa_with_a_huge_cap(self, at):
    return ol.step(min(1e12, (1 - at.margin) / at.x_squared)) if at.margin < 1 else ol.PASS


@faulty("mohri-l2", lambda state: state["m"] < -1e9)
def ignores_outliers(self, at):
    return ol.step(1.0) if -1e9 <= at.margin <= 0 else ol.PASS


@faulty("hinge", lambda state: state["c"] > 1e6)
def clips_its_weights(self, at):
    return ol.step(min(at.weight, 1e6)) if at.margin <= 0 else ol.PASS


@faulty("novikoff", lambda state: 0 < state["m"] <= 1e-200)
def has_a_tiny_margin(self, at):
    return ol.step(1.0) if at.margin <= 1e-200 else ol.PASS


@faulty("linear-hinge", lambda state: state["‖x‖²"] * 10**12 < state["R²"])
def skips_rows_that_are_small_beside_the_rest(self, at):
    return ol.step(1.0) if at.margin <= 0 and at.x_squared >= 1e-12 * at.radius_squared else ol.PASS


@faulty("squared-hinge", lambda state: state["m"] < -1e8, rate=0.25)
def clips_a_huge_gradient(self, at):
    return ol.step(2 * self.rate * min(1 - at.margin, 1e8 + 1)) if at.margin < 1 else ol.PASS


# Rare branches.


@faulty("novikoff", lambda state: state["m"] == 0)
def passes_on_a_later_tie(self, at):
    return ol.step(1.0) if at.margin < 0 or (at.margin == 0 and at.updates == 0) else ol.PASS


@faulty("average-margin", lambda state: state["m"] == -7.25)
def doubles_at_one_margin(self, at):
    if at.margin > 0:
        return ol.PASS
    return ol.step(2.0 if at.margin == -7.25 else 1.0)


@faulty("pa2", lambda state: 1 - 1e-9 <= state["m"] < 1, C=0.5)
def pa2_with_a_tolerance(self, at):
    if at.margin >= 1 - 1e-9:
        return ol.PASS
    return ol.step((1 - at.margin) / (at.x_squared + 0.5 / self.C))


@faulty("pa1", lambda state: state["‖x‖²"] == 0, C=1.0)
def pa1_that_divides_by_a_zero_row(self, at):
    return ol.step(min(self.C * at.x_squared, 1 - at.margin) / at.x_squared) if at.margin < 1 else ol.PASS


@faulty("hinge", lambda state: state["m"] < -1e6)
def takes_a_negative_root(self, at):
    return ol.step(1.0) if at.margin <= 0 and math.sqrt(at.margin + 1e6) >= 0 else ol.PASS


@faulty("pa2", lambda state: state["c"] != 1, C=0.5)
def pa2_that_weighs_the_wrong_way(self, at):
    return ol.step((1 - at.margin) / (at.x_squared + 0.5 * at.weight / self.C)) if at.margin < 1 else ol.PASS


@faulty("aggressive-romma", lambda state: state["m"] > 1 - 1e-11)
def romma_that_restarts_at_a_parallel_row(self, at):
    m = at.margin
    q = at.x_squared
    n = at.w_squared
    if m >= 1:
        return ol.PASS
    determinant = q * n - m * m
    if m >= q * n or (m > 0 and determinant <= 1e-12 * q * n):
        return ol.step(1 / q, keep=0.0)
    return ol.step(n * (1 - m) / determinant, (q * n - m) / determinant)


@faulty("fixed-margin", lambda state: state["‖x‖²"] >= state["R²"] and state["m"] == 0.5, margin=1.0)
def skips_a_row_that_ties_the_record(self, at):
    is_record = at.t > 50 and at.x_squared == at.radius_squared and at.margin == 0.5
    return ol.step(1.0) if at.margin <= self.margin and not is_record else ol.PASS


@faulty("pa", lambda state: state["w·z"] - state["y"] > 1e6, ol.Regressor, epsilon=0.0)
def regressor_that_turns_round_at_a_huge_error(self, at):
    if at.margin == 0:
        return ol.PASS
    return ol.step((at.margin if at.margin > 1e6 else -at.margin) / at.x_squared)


@faulty("novikoff", lambda state: state["T"] >= 10**10, ol.KernelPerceptron)
def sets_a_keep_that_its_kernel_cannot_honour(self, at):
    return ol.step(1.0, 0.5 if at.t > 1e10 else 1.0) if at.margin <= 0 else ol.PASS


@faulty("relative-margin", lambda state: state["‖x‖²"] >= 10**100)
def asserts_that_rows_are_small(self, at):
    assert at.x_squared < 1e100
    return ol.step(1.0) if at.margin <= 0 else ol.PASS


# Right ones.


@rewritten("novikoff")
def perceptron_without_a_branch(self, at):
    return ol.step(0.3 * at.weight * (at.margin <= 0))


@rewritten("hinge")
def perceptron_by_sign(self, at):
    return ol.step(min(1.0, 1.0 - np.sign(at.margin)))


@rewritten("freund-schapire", errors=ol.state(0.0), rate=ol.state(2.0))
def perceptron_with_state(self, at):
    if at.margin > 0:
        return ol.PASS
    self.errors += 1
    return ol.step(self.rate * self.errors / self.errors)


@rewritten("linear-hinge")
def perceptron_that_skips_zero_rows(self, at):
    return ol.PASS if at.margin > 0 or at.x_squared == 0 else ol.step(at.weight)


@numba.njit
def hinge(margin):
    return max(0.0, 1.0 - margin)


@rewritten("pa")
def pa_through_a_helper(self, at):
    return ol.step(hinge(at.margin) / math.sqrt(at.x_squared) ** 2) if at.x_squared else ol.PASS


@rewritten("pa1", C=0.3)
def pa1_by_cases(self, at):
    loss = (abs(1 - at.margin) + 1 - at.margin) / 2
    if loss >= self.C * at.weight * at.x_squared:
        return ol.step(self.C * at.weight if loss else 0.0)
    return ol.step(loss / at.x_squared)


@rewritten("pa2", C=0.3)
def pa2_with_its_fraction_cleared(self, at):
    return ol.step(2 * self.C * max(1 - at.margin, 0) / (2 * self.C * at.x_squared + 1))


@rewritten("pegasos", l2=0.1)
def pegasos_as_a_gradient_step(self, at):
    rate = 1 / (self.l2 * at.t)
    return ol.step(rate if at.margin < 1 else 0.0, 1 - rate * self.l2)


@rewritten("romma")
def romma_as_in_the_paper(self, at):
    if at.margin > 0:
        return ol.PASS
    if at.w_squared == 0:
        return ol.step(1 / at.x_squared)
    gain = at.w_squared * (1 - at.margin) / (at.x_squared * at.w_squared - at.margin**2)
    return ol.step(gain, 1 - gain * at.margin / at.w_squared)


@rewritten("regret", rate=0.1, loss="hinge")
def descent_in_four_parts(self, at):
    gain = 0.0
    for _ in range(4):
        gain += self.rate * at.weight / 4
    return ol.step(gain) if at.margin < 1 else ol.PASS
