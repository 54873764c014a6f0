import numpy as np
import pytest

import bounds
import onlinelin as ol
from bounds import adversary
from tests.bounds import outside

pytestmark = pytest.mark.xdist_group("bounds")


@pytest.mark.parametrize(
    "learner",
    [
        ol.Perceptron(),
        ol.Perceptron(classes=("no", "yes")),
        ol.PassiveAggressive(fit_intercept=False),
        ol.KernelPerceptron(),
        ol.Winnow(),
        ol.Multiclass(),
        ol.Committee([ol.Kalman(), ol.FTRL()]),
    ],
    ids=repr,
)
def test_any_learner_errs_on_every_row_of_a_separable_stream(learner):
    X, y, errors, u = bounds.lower_bound(learner, margin=0.3, radius=3)
    assert errors == learner.fresh().learn_many(X, y).errors.sum() == len(y) == 100
    assert np.linalg.norm(X, axis=1) == pytest.approx(3)
    assert u @ u == pytest.approx(1)
    assert (np.where(np.isin(y.astype(str), ["1", "yes"]), 1, -1) * (X @ u)).min() == pytest.approx(0.3)


@pytest.mark.parametrize(("margin", "n"), [(0.1, 100), (0.3, 11), (1, 1)])
def test_it_meets_novikoffs_bound(margin, n):
    learner = ol.Perceptron(fit_intercept=False)
    forced = bounds.lower_bound(learner, margin)
    result = bounds.check(learner, forced.X, forced.y, theorems="novikoff")["novikoff"]
    assert forced.errors == result.observed == result.bound == n


@pytest.mark.parametrize("on_a_tie", [-1, 1])
def test_another_librarys_guess_at_a_tie_is_opposed(on_a_tie):
    kind = outside.variant(outside.Guessing, "Guesses", on_a_tie=on_a_tie)
    assert bounds.lower_bound(lambda: kind(outside.Perceptron()), 0.25).y.tolist() == [-on_a_tie] * 16


def test_a_learner_that_guesses_at_random_escapes_about_half():
    rng = np.random.default_rng(0)
    coin = outside.variant(
        outside.Perceptron, "Coin", score_one=lambda self, x: rng.normal(), learn_one=lambda *_: None
    )
    assert 35 < bounds.lower_bound(coin).errors < 65


def test_a_long_stream_is_sparse():
    forced = bounds.lower_bound(ol.Perceptron(), 0.02)
    assert forced.X.nnz == forced.errors == 2500


@pytest.mark.parametrize(
    ("learner", "margin", "cause"),
    [
        (ol.Perceptron(), 0, "above 0"),
        (ol.Perceptron(), 2, "at most the radius"),
        (ol.Perceptron(), 1e-200, f"at most {adversary.MAX_ROUNDS:,}"),
        (ol.SGDRegressor(), 0.5, "for a classifier"),
    ],
)
def test_bad_requests_are_refused(learner, margin, cause):
    with pytest.raises(ol.ParameterError, match=cause):
        bounds.lower_bound(learner, margin)
