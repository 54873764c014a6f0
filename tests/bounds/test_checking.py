import json
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse

import bounds
import onlinelin as ol
from bounds import streams
from bounds.geometry import kernel_space
from onlinelin import catalog
from tests.bounds import outside
from tests.zoo import as_dicts, as_frame, with_one

pytestmark = pytest.mark.xdist_group("bounds")
PLAIN = ol.Perceptron(fit_intercept=False)
NOISY = streams.noisy(streams.separable(600, 6, 0.2), 0.03)


@pytest.mark.parametrize("scale", [1, 3, 0.1, 1e-6, 1e6])
def test_on_basis_vectors_the_count_equals_novikoffs_bound(scale):
    X, y = streams.basis(37)
    result = bounds.check(PLAIN, scale * X, y)["novikoff"]
    assert result.verdict == "holds"
    assert result.observed == 37
    assert result.bound == (37 if scale == 1 else pytest.approx(37, rel=1e-11))


def test_other_extremal_streams_attain_their_bounds():
    simplex = 4 * (np.eye(16) - 1 / 16), np.resize([1, -1], 16)
    cases = [
        (PLAIN, streams.spiral(PLAIN), "novikoff"),
        (ol.Perceptron(), simplex, "novikoff"),
        (ol.KernelPerceptron(ol.kernels.RBF(1e3), fit_intercept=False), streams.basis(20), "novikoff"),
        (ol.Multiclass(PLAIN, classes=(-1, 1)), streams.basis(20), "novikoff"),
        (PLAIN, (np.eye(20), [-1] * 20), "average-margin"),
    ]
    assert [bounds.check(learner, *stream)[name].ratio for learner, stream, name in cases] == pytest.approx(
        [1] * 5, abs=0.002
    )


def test_the_comparator_lets_anyone_recompute_the_bound():
    X, y = NOISY
    report, Z = bounds.check(ol.Perceptron(), X, y, epochs=2), with_one(X) * y[:, None]
    u, radius = report["hinge"].comparator, np.sqrt(2)
    loss, a = 2 * np.maximum(0, 1 - Z @ u).sum(), radius * np.linalg.norm(u)
    assert report["hinge"].bound == pytest.approx(loss + a * a / 2 + a * np.sqrt(a * a / 4 + loss))
    assert report["hinge"].observed == ol.Perceptron().learn_many(X, y, epochs=2).mistakes.sum()
    assert report.ok
    assert report["novikoff"].verdict == "not-applicable"
    assert report["hinge"].audited_rounds == 1200
    assert "not separable" in report["novikoff"].reason in str(report)

    def freund_schapire(v):
        return (radius * np.linalg.norm(v) + np.sqrt(2) * np.linalg.norm(np.maximum(0, 1 - Z @ v))) ** 2

    assert report["freund-schapire"].bound == pytest.approx(optimize.minimize(freund_schapire, u).fun, rel=1e-3)


def test_a_report_is_not_ok_on_nothing():
    report = bounds.check(PLAIN, [[1, 0.01], [-1, 0.01]] * 2, [1] * 4, theorems="novikoff")
    assert (report["novikoff"].verdict, report.ok, bool(report)) == ("vacuous", False, False)


def test_every_prefix_is_checked():
    """Late large rows would excuse the early mistakes, if only the end were checked."""
    stubborn = outside.variant(
        outside.Perceptron, "Stubborn", update=lambda self, x, y, m: self.move(x, y * (self.count > 3))
    )
    result = bounds.check(stubborn, [[1.0]] * 9 + [[100.0]], [1] * 10, theorems="novikoff", audit=False)["novikoff"]
    assert (result.verdict, result.broken_at) == ("violated", 2)


@pytest.mark.parametrize("layout", [sparse.csr_array, as_dicts, as_frame])
def test_layouts_and_labels_give_the_same_report(layout):
    X, y = NOISY
    expected, report = (
        bounds.check(ol.Perceptron(), X, y),
        bounds.check(ol.Perceptron(), layout(X), np.where(y > 0, "b", "a")),
    )
    assert [r.observed for r in report.values()] == pytest.approx([r.observed for r in expected.values()])
    assert report["hinge"].bound == pytest.approx(expected["hinge"].bound)


@pytest.mark.parametrize("name", [name for name in catalog.LEARNERS if name != "structured-perceptron"])
def test_every_learner_has_a_theorem_or_a_reason(name):
    learner = catalog.make(name, {"gamma": 0.1} if name == "margin-perceptron" else {})
    report = bounds.check(learner, *streams.disjunction(100, 8))
    assert len(report) > 0
    assert all(r.verdict == "holds" or (r.verdict != "violated" and r.reason) for r in report.values())
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["ok"] == report.ok


@pytest.mark.parametrize(
    ("learner", "word"),
    [
        (ol.AROW(), "diagonal"),
        (ol.PocketPerceptron(), "pocket"),
        (ol.KernelPerceptron(budget=5), "budget"),
        (ol.ROMMA(noise=1e-13), "ceiling"),
        (ol.KernelPerceptron(lambda A, B: np.tanh(A @ B.T - 1), fit_intercept=False), "semidefinite"),
    ],
)
def test_the_report_says_why_no_theorem_applies(learner, word):
    assert any(
        r.verdict == "not-applicable" and word in r.reason
        for r in bounds.check(learner, *streams.noisy(streams.circles(300), 0.4)).values()
    )


def test_one_vs_rest_is_checked_class_by_class():
    X, y = streams.separable(200, 4)
    report = bounds.check(ol.OneVsRest(), X, np.where(y > 0, "up", np.where(X[:, 0] > 0, "left", "right")))
    assert {"hinge[up]", "hinge[left]", "hinge[right]"} <= set(report)
    assert report.ok


def test_a_kernel_comparator_on_a_subset_is_still_sound(monkeypatch):
    (X, y), learner = streams.circles(300), ol.KernelPerceptron(ol.kernels.RBF(2.0))
    whole = bounds.check(learner, X, y)["novikoff"]
    monkeypatch.setattr(kernel_space, "MAX_BASIS", 25)
    result = bounds.check(learner, X, y)["novikoff"]
    beta, gram = result.comparator, np.exp(-2 * ((X[:, None] - X) ** 2).sum(axis=2)) + 1
    assert np.count_nonzero(beta) == 25
    assert (y * (gram @ beta)).min() == pytest.approx(1, abs=1e-6)
    assert result.bound == pytest.approx(2 * beta @ gram @ beta, rel=1e-4)
    assert result.bound >= whole.bound


def test_kernel_features_that_hold_only_a_part_of_the_learner_raise_no_alarm(monkeypatch):
    monkeypatch.setattr(kernel_space, "MAX_BASIS", 10)
    report = bounds.check(ol.KernelPerceptron(ol.kernels.RBF(20.0)), *streams.circles(300))
    assert report.ok
    assert "no audit" in str(report)


def test_a_small_row_among_large_ones_is_audited_under_a_kernel():
    report = bounds.check(ol.KernelPerceptron(), 1000 * np.diag([1, 0, 1, 1]), [-1, 1, 1, 1])
    assert report.ok
    assert report["relative-margin"].audited_rounds == 4


def test_wide_sparse_data_is_never_made_dense():
    rng = np.random.default_rng(0)
    X = sparse.random_array((4000, 47_000), density=4e-4, format="csr", random_state=rng)
    y = np.where(X @ rng.normal(size=47_000) > 0, 1, -1)
    bounds.check(PLAIN, X[:5], y[:5])
    tracemalloc.start()
    report = bounds.check(PLAIN, X, y, epochs=3, audit=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert report.ok
    assert peak < 4000 * 47_000 * 8 / 10


@pytest.mark.parametrize("fit_intercept", [False, True])
def test_the_margin_is_the_optimum(fit_intercept):
    X, y = streams.separable(3000, 5, 0.05, radius=3)
    found, Z = bounds.margin(X, y, fit_intercept), (with_one(X) if fit_intercept else X) * y[:, None]
    assert (Z @ found.u).min() == pytest.approx(1)
    assert (found.gamma, found.radius) == pytest.approx((1 / np.linalg.norm(found.u), np.sqrt(9 + fit_intercept)))
    # u is optimal exactly if it is a non-negative sum of the rows on the margin.
    assert optimize.nnls(Z[Z @ found.u < 1 + 1e-7].T, found.u)[1] < 1e-7
    assert bounds.margin(*streams.gate("xor"), fit_intercept) is None


def test_streams_are_seeded_and_as_promised():
    X, y = streams.separable(500, 7, margin=0.6, radius=2, seed=4)
    assert_allclose(np.linalg.norm(X, axis=1), 2)
    assert 0.6 <= bounds.margin(X, y, fit_intercept=False).gamma < 0.65
    assert np.array_equal(X, streams.separable(500, 7, 0.6, 2, 4)[0])
    assert 25 < (streams.noisy((X, y), 0.1)[1] != y).sum() < 75
    assert bounds.margin(*streams.drifting(500, 3, turn=3)) is None
    pool = streams.separable(200, 5, 0.05)
    assert (
        PLAIN.fresh().learn_many(*streams.greedy(PLAIN, pool, 200)).mistakes.sum()
        > PLAIN.fresh().learn_many(*pool).mistakes.sum()
    )


def test_bad_input_is_named():
    with pytest.raises(ol.InputError, match="row 1"):
        bounds.check(PLAIN, [[1], [np.nan]], [1, 1])
    with pytest.raises(ol.InputError, match=r"row 3.*Multiclass"):
        bounds.check(PLAIN, np.eye(4), list("aabc"))
    with pytest.raises(ol.ParameterError, match="theorems="):
        bounds.check(outside.Perceptron, np.eye(2), [1, 1])


@pytest.mark.parametrize(
    ("theorem", "claims"),
    [
        ("alma", {"alpha": 0.9}),
        ("noisy-alma", {"alpha": 0.5, "B": 1.5, "C": 0.5}),
        ("normalised-margin", {"gamma": 0.3, "epsilon": 0.5}),
        ("noisy-romma", {"noise": 1.0}),
        ("arow", {"r": 1.0}),
        ("linear-hinge", {}),
    ],
)
@pytest.mark.parametrize("audit", [True, False])
def test_a_learners_own_count_of_updates_is_not_trusted(theorem, claims, audit):
    report = bounds.check(
        outside.AlwaysPasses, *streams.separable(3000, 5, 0.4), theorems=theorem, audit=audit, **claims
    )
    assert report[theorem].verdict == "violated"


def test_erring_on_every_round_of_pure_noise_does_not_hold():
    """The best comparator is then zero, whose bound allows every round."""
    X, y = [[1.0]] * 20, [1, -1] * 10
    assert bounds.check(outside.AlwaysPasses, X, y, theorems="hinge")["hinge"].verdict == "violated"
    assert bounds.check(outside.AlwaysPasses, X, y, theorems="hinge", audit=False)["hinge"].verdict == "vacuous"


def test_a_learner_cannot_excuse_itself_from_rommas_theorem():
    idle = outside.variant(outside.Perceptron, "Idle", n_capped=1, fires=lambda self, margin: False)
    assert bounds.check(idle, *streams.separable(100, 5, 0.4), theorems="romma")["romma"].verdict == "violated"


def test_the_linear_hinge_bound_is_not_taken_against_zero():
    X, y = NOISY
    result = bounds.check(PLAIN, X, y)["linear-hinge"]
    assert result.verdict == "holds"
    assert 0.95 < (y * (X @ result.comparator) > 0).mean() < 1


def test_an_update_that_no_score_shows_is_no_alarm():
    """At k = 8 this ALMA wants a margin of exactly 1, which w = x already has."""
    X = [[1.0, 0.0]] * 12 + [[1.0, 1.0], [0.1, -1.0]] * 10
    learner = ol.ALMA(0.5, fit_intercept=False)
    assert bounds.check(learner, X, [1] * len(X), theorems="alma")["alma"].verdict != "violated"


def test_overflow_that_any_rule_would_meet_is_no_violation():
    report = bounds.check(ol.SGDRegressor(rate=1.0), [[100.0]] * 200, [1.0] * 200)
    assert report["regret"].verdict == "not-applicable"
    assert "overflows" in report["regret"].reason


def test_a_smooth_kernel_on_close_rows_is_audited_to_the_end():
    X = np.random.default_rng(0).normal(size=(500, 2))
    report = bounds.check(ol.KernelPerceptron(ol.kernels.RBF(2.0)), X, X[:, 0] * X[:, 1] > 0, theorems="hinge")
    assert report["hinge"].audited_rounds == 500
