"""What is found out about another library's learner, from its scores alone."""

from functools import partial

import numpy as np
import pytest

import bounds
import onlinelin as ol
from bounds import streams
from tests.bounds import outside
from tests.bounds.outside import Guessing, Hidden, variant

SEPARABLE = streams.separable(500, 5, 0.2)
QUICK = {"streams": 40, "length": 400, "width": 40}


def result_of(learner, stream=SEPARABLE, theorem="novikoff", **options):
    return bounds.check(learner, *stream, theorems=theorem, **options)[theorem]


def guessing(kind, label):
    return lambda: variant(Guessing, "Textbook", on_a_tie=label)(kind())


def test_the_textbook_perceptron_holds_on_rows_that_it_gets_right():
    report = bounds.check(guessing(outside.Perceptron, 1), [[1.0], [1.0]], [1, 1], theorems="novikoff")
    assert report["novikoff"].verdict == "holds"
    assert report["novikoff"].observed == 0
    assert "a score of 0 predicts +1" in str(report)


@pytest.mark.parametrize(("label", "ties"), [(0, "mistake"), (1, "positive"), (-1, "negative")])
@pytest.mark.parametrize(
    ("kind", "theorem"),
    [(outside.Perceptron, "novikoff"), (outside.Perceptron, "linear-hinge"), (outside.Winnow, "littlestone")],
)
def test_each_tie_rule_is_found_and_holds(kind, theorem, label, ties):
    bounds.assert_holds(guessing(kind, label), theorem, **QUICK)
    assert bounds.check(guessing(kind, label), *streams.disjunction(50, 8), theorems=theorem).ties == ties


def test_a_tie_that_no_fresh_learner_can_meet_is_read_from_the_run():
    shifted = variant(
        outside.Perceptron, "Shifted", score_one=lambda self, x: outside.Perceptron.score_one(self, x) - 1
    )
    report = bounds.check(guessing(shifted, 1), [[1.0]] * 4, [1] * 4, theorems="relative-margin")
    assert report.ok
    assert report.ties == "positive"


def test_the_tie_rule_can_be_stated():
    textbook = guessing(outside.Perceptron, 1)
    assert result_of(textbook, ([[1.0], [1.0]], [1, 1]), ties="positive").verdict == "holds"
    assert result_of(textbook, ([[1.0], [1.0]], [1, 1]), ties="mistake").verdict == "violated"
    with pytest.raises(ol.ParameterError, match="ties must be one of"):
        result_of(textbook, ties="up")


@pytest.mark.parametrize("ties", [None, "mistake", "positive", "negative"])
def test_a_learner_that_updates_on_neither_tie_fails(ties):
    assert result_of(outside.TestsStrictly, ties=ties).verdict == "violated"


def test_scores_that_leak_the_label_are_not_those_of_zero_weights():
    X, y = SEPARABLE
    answers = {x.tobytes(): label for x, label in zip(X, y, strict=True)}
    cheat = variant(outside.Perceptron, "Cheat", score_one=lambda self, x: answers.get(x.tobytes(), 0.0))
    result = result_of(cheat)
    assert result.verdict == "violated"
    assert "that of its weights" in result.reason
    assert not bounds.check(lambda: Hidden(cheat()), X, y, theorems="novikoff").ok


@pytest.mark.parametrize("audit", [True, False])
def test_the_step_of_a_margin_perceptron_is_found(audit):
    slow = variant(outside.Perceptron, "Slow", step=0.1, fires=lambda self, margin: margin <= 1)
    stream = streams.separable(3000, 5, 0.4)
    assert result_of(lambda: Hidden(slow(), margin=1.0), stream, "fixed-margin", audit=audit).verdict == "holds"


@pytest.mark.parametrize("X", [[[1, 1, 1, 1]], [[1, 0, 0, 0]]], ids=["demotion", "promotion"])
@pytest.mark.parametrize("factor", [1.5, 2.0, 3.0])
def test_winnows_factor_is_found(X, factor):
    winnow = variant(outside.Winnow, "Unstated", factor=factor)
    stream = (X * 20, [-1 if all(X[0]) else 1] * 20)
    assert result_of(winnow, stream, "littlestone").bound == pytest.approx(
        result_of(winnow, stream, "littlestone", alpha=factor).bound
    )
    assert "pass alpha=" in result_of(winnow, stream, "littlestone", audit=False).reason


def bias_of_two(self, x, size):
    self.weights = self.weights + size * x
    self.bias += size * 2 * 2


@pytest.mark.parametrize("stated", [True, None])
@pytest.mark.parametrize("wrap", [lambda inner, **_: inner, Hidden], ids=["shown", "hidden"])
def test_a_constant_feature_of_two_is_found(stated, wrap):
    kind = variant(outside.Perceptron, "BiasOfTwo", fit_intercept=stated, move=bias_of_two)
    bounds.assert_holds(lambda: wrap(kind(), fit_intercept=stated), "novikoff", **QUICK)
    assert "constant=2" in str(bounds.check(kind, *SEPARABLE, theorems="novikoff"))


def test_an_intercept_that_is_denied_is_a_violation():
    kind = variant(outside.Perceptron, "BiasOfTwo", move=bias_of_two)
    assert result_of(kind, fit_intercept=False).verdict == "violated"


@pytest.mark.parametrize("audit", [True, False])
@pytest.mark.parametrize("wrap", [lambda inner: inner, Hidden], ids=["shown", "hidden"])
def test_a_trained_instance_is_not_blamed(wrap, audit):
    trained = outside.Perceptron()
    trained.learn_one(SEPARABLE[0][0] * 100, -SEPARABLE[1][0])
    result = result_of(wrap(trained), audit=audit)
    assert result.verdict == "not-applicable"
    assert "pass its class" in result.reason


class InADict:
    def __init__(self, keep=1.0):
        self.keep = keep
        self.weights = {}

    def score_one(self, x):
        return sum(weight * x[j] for j, weight in self.weights.items())

    def learn_one(self, x, y):
        if y * self.score_one(x) <= 0:
            self.weights = {j: self.keep * self.weights.get(j, 0.0) + y * value for j, value in enumerate(x)}


def test_weights_that_are_not_shown_are_audited_all_the_same():
    assert result_of(InADict).audited_rounds == 500
    assert result_of(partial(InADict, 0.99)).proof_failure
    assert result_of(lambda: Hidden(outside.Perceptron())).audited_rounds == 500
    assert result_of(lambda: Hidden(outside.Decays())).proof_failure


class TextbookBalancedWinnow:
    """Its weights are never normalised, which changes no prediction."""

    rate = 0.1

    def __init__(self):
        self.theta = 0.0

    def score_one(self, x):
        return float((np.exp(self.theta) - np.exp(-self.theta)) * np.ones(len(x)) @ x)

    def learn_one(self, x, y):
        if y * self.score_one(x) <= 0:
            self.theta = self.theta + self.rate * y * x


def test_a_bound_on_mistakes_allows_any_scale_of_the_weights():
    stream = streams.separable(2000, 5, 0.5)
    assert result_of(TextbookBalancedWinnow, stream, "balanced-winnow").verdict == "holds"
    assert result_of(TextbookBalancedWinnow, stream, "balanced-winnow", rate=0.2).verdict == "violated"


@pytest.mark.parametrize(
    "true_kernel",
    [
        lambda self, rows, x: (1 + rows @ x) ** 3,
        lambda self, rows, x: (1 + 1.1 * rows @ x) ** 2,
        lambda self, rows, x: (rows @ x) ** 2,
    ],
    ids=["degree", "gamma", "coef0"],
)
def test_a_kernel_other_than_the_one_stated_is_caught(true_kernel):
    wrong = variant(outside.KernelPerceptron, "Wrong", true_kernel=true_kernel)
    assert result_of(wrong, streams.circles(200), "hinge").verdict == "violated"
    assert result_of(outside.KernelPerceptron, streams.circles(200), "hinge").audited_rounds == 200


def test_a_kernel_learner_that_rescales_is_followed():
    romma = partial(ol.ROMMA, aggressive=True, kernel=ol.kernels.Polynomial())
    result = result_of(
        lambda: Hidden(romma(), kernel=ol.kernels.Polynomial()), streams.circles(200), "aggressive-romma"
    )
    assert result.verdict == "holds"
    assert result.audited_rounds == 200


@pytest.mark.parametrize("kernel", ["rbf", lambda a, b: np.exp(-np.sum((a - b) ** 2))], ids=["name", "of two rows"])
def test_a_kernel_that_cannot_be_read_is_asked_for(kernel):
    assert "pass one as kernel=" in result_of(lambda: Hidden(outside.KernelPerceptron(), kernel=kernel)).reason


def test_with_no_audit_to_be_had_a_test_fails_unless_it_asks_for_none():
    class Squashed(Hidden):
        def score_one(self, x):
            return np.tanh(self.inner.score_one(x))

    with pytest.raises(AssertionError, match="audit=False"):
        bounds.assert_holds(lambda: Squashed(outside.Perceptron()), "novikoff", **QUICK)
    bounds.assert_holds(lambda: Squashed(outside.Perceptron()), "novikoff", audit=False, **QUICK)


def test_a_report_says_why_there_was_no_audit():
    X = np.zeros((3, 20_000))
    X[:, 0] = 1.0
    report = bounds.check(lambda: Hidden(outside.Winnow(), alpha=2), X, [1] * 3, theorems="littlestone")
    assert report["littlestone"].audited_rounds == 0
    assert "no audit" in str(report)


def test_a_wrapper_that_hands_on_attributes_is_itself_what_is_checked():
    class Lazy(Hidden):
        def __getattr__(self, name):
            if name.startswith("_"):
                raise AttributeError(name)
            return getattr(self.inner, name)

        def learn_one(self, x, y):
            pass

    assert result_of(Lazy(ol.Perceptron())).verdict == "violated"
